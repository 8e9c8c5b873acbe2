"""A sweep of a phantom or of files, into a folder that it can resume from."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from ldgpu.core.errors import InputError
from ldgpu.core.images import Images
from ldgpu.core.progress import Progress, silent
from ldgpu.io.outputs import as_path
from ldgpu.report.page import PAGE, check_report, write_report
from ldgpu.report.sweep import FILES, PLOTS, sweep_report
from ldgpu.scoring.lesions import Lesion
from ldgpu.simulation.phantoms import LesionPhantom
from ldgpu.studies.sweep import sweep
from ldgpu.studies.sweep_sources import as_source
from ldgpu.workflows.grids import GridRequest
from ldgpu.workflows.loading import description_files, load
from ldgpu.workflows.regions import read_regions, region_files

CHECKPOINT = "checkpoint"


def sweep_to_folder(
    source: LesionPhantom | Sequence[Path],
    folder: Path,
    *,
    reading: Mapping[str, Any],
    frames: Mapping[str, Any],
    grid: GridRequest,
    regions: Mapping[str, str],
    options: Mapping[str, Any],
    overwrite: bool = False,
    resume: bool = False,
    progress: Progress = silent,
) -> tuple[Path, pd.DataFrame]:
    """Write a sweep's report and tables. Returns the page and the table.

    Args:
        source: A phantom, or files of channel data.
        folder: For the report, and for `CHECKPOINT`.
        reading: For files, the keywords of `load`.
        frames: For a phantom, the keywords of `sweep` that say what is simulated.
        grid: What is left open suits the source.
        regions: The text of the "lesion", "background" and "speckle", where given.
        options: Further keywords of `sweep`.
        overwrite: Discard the checkpoint, and replace the report.
        resume: Keep the checkpoint, and replace the report.
        progress: Told of each realization.
    """
    files = [] if isinstance(source, LesionPhantom) else source
    inputs = [*files, *description_files(reading), *grid.files, *region_files(regions.values())]
    replaces = overwrite or resume
    if not replaces and (as_path(folder) / PAGE).exists():
        raise InputError(
            f"{folder} holds a finished study. Choose another name, keep its realizations with "
            "--resume, or discard them with --overwrite."
        )
    check_report(folder, plots=PLOTS, files=FILES, overwrite=replaces, inputs=inputs)
    distinct = {as_path(file).resolve(): file for file in files}.values()
    loaded = {str(file): load(file, **reading) for file in distinct} or source
    pixels = grid.completed_by(as_source(loaded, **frames).default_grid)
    shapes: dict[str, Any] = {role: read_regions([text], pixels) for role, text in regions.items()}
    kept: list[tuple[Images, Lesion]] = []
    table = sweep(
        loaded,
        grid=pixels,
        checkpoint=folder / CHECKPOINT,
        overwrite=not resume and overwrite,
        on_images=lambda *given: kept.append(given),
        progress=progress,
        **shapes,
        **frames,
        **options,
    )
    report = sweep_report(table, *kept[0])
    return write_report(report, folder, overwrite=replaces, progress=progress), table
