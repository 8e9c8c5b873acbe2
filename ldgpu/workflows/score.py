"""From a file of images to files of scores."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ldgpu.core.errors import InputError
from ldgpu.core.grid import same_grid
from ldgpu.core.images import Images
from ldgpu.core.progress import Progress, silent
from ldgpu.io.image_files import read_images
from ldgpu.io.outputs import PICTURE_SUFFIXES, as_path, check_outputs, checked_suffix, write_text
from ldgpu.io.plain_images import spanning
from ldgpu.report.scores import score_json, with_settings
from ldgpu.report.tables import csv_text
from ldgpu.scoring.lesions import paired_regions
from ldgpu.scoring.table import score
from ldgpu.workflows.regions import read_regions, region_files

if TYPE_CHECKING:
    import pandas as pd

Extent = tuple[float, ...]


def score_csv(table: "pd.DataFrame") -> str:
    """The table as CSV, with its settings in further columns."""
    return csv_text(with_settings(table))


_TEXTS = {".csv": score_csv, ".json": score_json}


def read_for_scoring(
    path: Path,
    *,
    methods: Sequence[str] = (),
    x: Extent | None = None,
    z: Extent | None = None,
    axes: str | None = None,
    allow_external: bool = False,
) -> Images:
    """Some `methods` of a file, or all. `x` and `z` place a bare array's first and last pixels."""
    grid = spanning(x, z)
    names: Sequence[str | None] = methods or [None]
    parts = [
        read_images(path, name=name, grid=grid, axes=axes, allow_external=allow_external)
        for name in names
    ]
    for name, part in zip(names, parts, strict=True):
        if not same_grid(part.grid, parts[0].grid):
            raise InputError(
                f"{path}: {names[0]} and {name} have different grids, {parts[0].grid} and "
                f"{part.grid}. Score them one at a time."
            )
    settings = dict(parts[0].settings) | {
        "notes": [note for part in parts for note in part.settings.get("notes", [])],
        "methods": {name: {"display": part.display(name)} for part in parts for name in part},
    }
    return Images({name: part[name] for part in parts for name in part}, parts[0].grid, settings)


def score_file(
    path: Path,
    regions: Mapping[str, Sequence[str]],
    outputs: Sequence[Path] = (),
    *,
    reading: dict[str, Any],
    scoring: dict[str, Any],
    overwrite: bool = False,
    progress: Progress = silent,
) -> "pd.DataFrame":
    """Score a file's images, and write the table (.csv, .json) or a picture (.png, .pdf).

    Args:
        path: The images.
        regions: For "lesion", "background" and "speckle", each region's text; see `read_regions`.
        outputs: The files to write, each in the format of its extension.
        reading: The keywords of `read_for_scoring`.
        scoring: The keywords of `ldgpu.score`.
        overwrite: Whether outputs that exist are replaced.
        progress: Told of each method that is done.
    """
    for output in outputs:
        checked_suffix(output, (*_TEXTS, *PICTURE_SUFFIXES))
    outputs = list({as_path(output).resolve(): output for output in outputs}.values())
    masks = region_files(text for texts in regions.values() for text in texts)
    check_outputs(outputs, overwrite=overwrite, inputs=[path, *masks])
    images = read_for_scoring(path, **reading)
    lesion, background, speckle = (
        read_regions(regions[role], images.grid, reading.get("axes"))
        for role in ("lesion", "background", "speckle")
    )
    table = score(images, lesion, background, speckle=speckle or None, progress=progress, **scoring)
    table.attrs["settings"]["images"] = str(path)
    table.attrs["notes"] += list(dict.fromkeys(images.settings["notes"]))
    for output in outputs:
        if as_text := _TEXTS.get(output.suffix.lower()):
            write_text(output, as_text(table), overwrite=overwrite)
        else:
            from ldgpu.report.figures import save_figure
            from ldgpu.report.regions import regions_figure

            lesions = paired_regions(lesion, background, None, images.grid)
            save_figure(regions_figure(images, lesions), output, overwrite=overwrite)
    return table
