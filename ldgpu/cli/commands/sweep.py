"""``ldgpu sweep``: is a method better, or only blurrier?"""

from fractions import Fraction
from pathlib import Path
from typing import Annotated, Any

import typer

from ldgpu.cli import imaging, options, simulating, terminal
from ldgpu.cli.groups import with_options
from ldgpu.cli.option_files import files_or_toml
from ldgpu.cli.options import option
from ldgpu.cli.reading import reading_options
from ldgpu.core.errors import InputError
from ldgpu.core.keywords import given

Files = Annotated[
    list[Path] | None,
    typer.Argument(
        help="Channel data, or one TOML file of these options. With none, a phantom is simulated.",
        callback=files_or_toml,
        is_eager=True,
    ),
]
Lowpass = Annotated[
    str, option("--lowpass", "LIST", "Gaussians' standard deviations, in wavelengths.", "Scoring")
]
Bins = Annotated[int | None, option("--bins", "N", "For gCNR, of equal share.", "Scoring")]
Independent = Annotated[
    bool | None,
    option("--independent/--cine", None, "Whether a file's frames are realizations.", "Scoring"),
]
Region = str | None


def _regions(
    lesion: Annotated[Region, option("--lesion", "REGION", "As for score.", "Scoring")] = None,
    background: Annotated[Region, option("--background", "REGION", "Likewise.", "Scoring")] = None,
    speckle: Annotated[
        Region, option("--speckle", "REGION", "Where resolution is measured.", "Scoring")
    ] = None,
) -> dict[str, str]:
    return given(lesion=lesion, background=background, speckle=speckle)


def _realizations(
    contrast: Annotated[
        list[str] | None,
        option("--contrast", "-12,-6", "Of the lesion, in dB.", simulating.PHANTOM),
    ] = None,
    realizations: Annotated[
        int | None, option("--realizations", "8", "Of the speckle.", simulating.PHANTOM)
    ] = None,
    probe: simulating.Probe = None,
    seed: options.Seed = 0,
) -> dict[str, Any]:
    from ldgpu.core.probe import Probe

    contrasts = [simulating.decibels(part) for text in contrast or () for part in text.split(",")]
    preset = Probe.preset(probe) if probe else None
    return given(contrasts_db=contrasts or None, realizations=realizations, probe=preset, seed=seed)


@with_options(
    regions=_regions,
    frames=_realizations,
    shape=simulating.shape_options,
    waves=simulating.transmit_options,
    medium=simulating.medium_options,
    grid=imaging.grid_options,
    focusing=imaging.focusing_options,
    reading=reading_options,
)
def sweep(
    output: options.OutputFolder,
    regions: dict[str, str],
    frames: dict[str, Any],
    shape: dict[str, Any],
    waves: dict[str, Any],
    medium: dict[str, Any],
    grid: dict[str, Any],
    focusing: dict[str, float],
    reading: dict[str, Any],
    files: Files = None,
    methods: imaging.Methods = None,
    lowpass: Lowpass = "0,1/3,2/3,1",
    bins: Bins = None,
    independent: Independent = None,
    device: options.Device = "auto",
    scheduler: options.Scheduler = None,
    resume: Annotated[
        bool, option("--resume", None, "Replace the report, but keep finished realizations.")
    ] = False,
    overwrite: Annotated[
        bool, option("--overwrite", None, "Replace the report, and discard finished realizations.")
    ] = False,
) -> None:
    """Score methods x low-pass widths x realizations, and compare them at equal resolution.

    The methods are by default the five of Hyun 2022. compound:subapertures=2,4,8 stands for
    three. An interrupted sweep resumes when the same command is repeated.
    """
    from ldgpu.report.sweep import VERDICT_TEXT, summary_table, verdict_table
    from ldgpu.simulation.phantoms import LesionPhantom
    from ldgpu.studies.sweep_summary import summarize, verdict
    from ldgpu.workflows.grids import GridRequest
    from ldgpu.workflows.sweep import sweep_to_folder

    if not files:
        medium |= given(sound_speed=reading.pop("sound_speed", None))
    if unused := (shape if files else reading):
        purpose = "a phantom, not for files" if files else "files, and none was given"
        raise InputError(f"{', '.join(unused)}: this is for {purpose}.")
    chosen = given(methods=methods, bins=bins, independent=independent, client=scheduler)
    with terminal.progress_bars() as progress:
        page, table = sweep_to_folder(
            files or LesionPhantom(**shape),
            output,
            reading=reading,
            frames=frames | given(simulation=waves | medium or None),
            grid=GridRequest(**grid),
            regions=regions,
            options=chosen | focusing | {"lowpass": _widths(lowpass), "device": device},
            overwrite=overwrite,
            resume=resume,
            progress=progress,
        )
    shown = summary_table(summarize(table))
    terminal.print_table(list(shown.frame), shown.cells())
    if len(judged := verdict(table)):
        shown = verdict_table(judged)
        print("\nAt equal resolution:\n")
        terminal.print_table(list(shown.frame), shown.cells())
        print(f"\n{VERDICT_TEXT}")
    print("", *table.attrs["notes"], f"Wrote {page}", sep="\n")


def _widths(text: str) -> list[float]:
    try:
        return [float(Fraction(part)) for part in text.split(",")]
    except (ValueError, ArithmeticError) as error:
        message = f"Cannot read --lowpass {text!r}. Write wavelengths, as in 0,1/3,0.5."
        raise InputError(message) from error
