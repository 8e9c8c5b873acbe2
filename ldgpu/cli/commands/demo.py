"""``ldgpu demo``: the main job, with nothing to download."""

from pathlib import Path

from ldgpu.cli import options, terminal


def demo(
    output: options.OutputFolder = Path("ldgpu-demo"),
    device: options.Device = "auto",
    overwrite: options.Overwrite = False,
) -> None:
    """Simulate a -12 dB lesion, beamform it five ways, and score it."""
    from ldgpu.report.scores import score_notes, score_rows
    from ldgpu.workflows import demo as workflow

    with terminal.progress_bars() as progress:
        table = workflow.demo(output, device=device, overwrite=overwrite, progress=progress)
    terminal.print_table(*score_rows(table))
    print("", *score_notes(table), sep="\n")
    print(f"\nWrote {', '.join(workflow.FILES)} in {output}")
