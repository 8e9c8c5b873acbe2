"""``ldgpu bench``: how fast this machine beamforms."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from ldgpu.cli import imaging, options, terminal
from ldgpu.cli.groups import with_options
from ldgpu.cli.reading import reading_options


@with_options(grid=imaging.grid_options, focusing=imaging.focusing_options, reading=reading_options)
def bench(
    grid: dict[str, Any],
    focusing: dict[str, float],
    reading: dict[str, Any],
    file: Annotated[Path | None, typer.Argument(help="Instead of the standard workload.")] = None,
    methods: imaging.Methods = None,
    repeats: Annotated[int, typer.Option(help="Timed calls, after one that is not.")] = 5,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    device: options.Device = "auto",
) -> None:
    """Time the beamformer, on a file or on full synthetic aperture data from 128 elements."""
    from ldgpu.workflows import bench as workflow
    from ldgpu.workflows.grids import GridRequest

    with terminal.progress_bars() as progress:
        result = workflow.bench(
            file,
            reading=reading,
            grid=GridRequest(**grid),
            methods=methods,
            focusing=focusing,
            repeats=repeats,
            device=device,
            progress=progress,
        )
    if as_json:
        print(json.dumps(result, indent=2))
        return
    print(f"{result['device']}, {result['peak_flops'] / 1e9:,.0f} GFLOP/s in a matrix product")
    print(result["data"].strip("<>"), result["grid"].strip("<>"), "", sep="\n")
    header = ("methods", "frames", "ms [range]", "G points/s", "folded", "of limit", "memory")
    terminal.print_table(header, map(_cells, result["runs"]))
    print(
        "\nA point is a pixel, transmit, receiver and frame inside the aperture. Times are of "
        "whole calls, from and to the host's memory. Folded runs add reciprocal traces first."
    )


def _cells(run: dict[str, Any]) -> tuple[str, ...]:
    median, low, high = (1e3 * run[key] for key in ("seconds", "fastest", "slowest"))
    return (
        ", ".join(run["methods"]),
        str(run["frames"]),
        f"{median:.1f} [{low:.1f}, {high:.1f}]",
        f"{run['points_per_second'] / 1e9:.2f}",
        "yes" if run["folded"] else "no",
        f"{run['share_of_limit']:.0%}",
        f"{run['peak_bytes'] / 1e6:.0f} MB",
    )
