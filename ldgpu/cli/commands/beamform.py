"""``ldgpu beamform``: images from channel data."""

from pathlib import Path
from typing import Annotated, Any

import typer

from ldgpu.cli import imaging, options, terminal
from ldgpu.cli.groups import with_options
from ldgpu.cli.reading import reading_options
from ldgpu.core.errors import InputError

Output = Annotated[
    Path,
    options.option(
        "--output -o",
        "OUT",
        "A folder; or, for one file, NAME.h5 or NAME.uff (with NAME.png beside it), or NAME.png.",
    ),
]


@with_options(grid=imaging.grid_options, focusing=imaging.focusing_options, reading=reading_options)
def beamform(
    files: Annotated[
        list[Path], typer.Argument(help="Channel data in any format that info knows.")
    ],
    output: Output,
    grid: dict[str, Any],
    focusing: dict[str, float],
    reading: dict[str, Any],
    methods: imaging.Methods = None,
    picture: Annotated[bool, typer.Option(help="Draw the first frame.")] = True,
    dynamic_range: Annotated[str, typer.Option(help="Of the picture.")] = "60dB",
    device: options.Device = "auto",
    scheduler: options.Scheduler = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Beamform files by any number of methods, from one focusing pass. The default is das."""
    from ldgpu.beamforming.options import Focusing
    from ldgpu.core.checks import positive
    from ldgpu.workflows.beamform import Request, beamform_files, plan_tasks
    from ldgpu.workflows.grids import GridRequest

    request = Request(
        methods=methods or ["das"],
        grid=GridRequest(**grid),
        focusing=Focusing(**focusing),
        reading=reading,
        dynamic_range=positive("--dynamic-range", options.quantity(dynamic_range, "level")),
        device=device,
        overwrite=overwrite,
    )
    tasks, failures = plan_tasks(files, output, picture=picture), 0
    with terminal.progress_bars() as progress:
        for outcome in beamform_files(tasks, request, cluster=scheduler, progress=progress):
            if outcome.error and len(tasks) == 1:
                raise InputError(outcome.error)
            if outcome.error:
                failures += 1
                terminal.note(f"Error: {outcome.error}")
                continue
            for note in outcome.notes:
                terminal.note(f"{outcome.task.source}: {note}")
            print(f"Wrote {' and '.join(map(str, outcome.task.outputs))}: {outcome.summary}")
    if failures:
        others = " The others were written." * (failures < len(tasks))
        raise InputError(f"{failures} of {len(tasks)} files failed.{others}")
