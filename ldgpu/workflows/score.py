"""From a file of images to files of scores."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ldgpu.core.errors import InputError
from ldgpu.core.grid import Grid
from ldgpu.core.images import Images
from ldgpu.core.progress import Progress, silent
from ldgpu.io.image_files import read_images
from ldgpu.io.outputs import check_outputs, write_text
from ldgpu.report.scores import score_json, with_settings
from ldgpu.report.tables import csv_text
from ldgpu.scoring.lesions import paired_regions
from ldgpu.scoring.table import score
from ldgpu.workflows.regions import read_regions, region_files

if TYPE_CHECKING:
    import pandas as pd

Extent = tuple[float, ...]
_PICTURES = (".png", ".pdf")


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
    if (x is None) != (z is None):
        raise InputError("Give both --x and --z, or neither.")
    if x and z and len(x + z) != 4:
        raise InputError("--x and --z take no step here: the image's size sets it.")
    made: list[Grid] = []

    def grid(shape: tuple[int, int]) -> Grid:
        assert x is not None and z is not None
        made.append(Grid(x=np.linspace(x[0], x[1], shape[1]), z=np.linspace(z[0], z[1], shape[0])))
        return made[-1]

    source = grid if x else None
    names: Sequence[str | None] = methods or [None]
    parts = [
        read_images(path, name=name, grid=source, axes=axes, allow_external=allow_external)
        for name in names
    ]
    if x and not made:
        raise InputError(f"{path} states its own grid, {parts[0].grid}. Leave out --x and --z.")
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
        if output.suffix.lower() not in (*_TEXTS, *_PICTURES):
            raise InputError(f"The output {output} must end in .csv, .json, .png or .pdf.")
    outputs = list({output.resolve(): output for output in outputs}.values())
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
