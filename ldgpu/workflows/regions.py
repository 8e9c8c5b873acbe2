"""Regions as users type them, including those that lie in files."""

from collections.abc import Iterable
from pathlib import Path

from ldgpu.core.errors import InputError
from ldgpu.core.grid import AnyGrid
from ldgpu.core.regions import Disc, Mask, Region, Ring, parse_region
from ldgpu.io.image_files import read_images
from ldgpu.io.outputs import as_path
from ldgpu.io.phantom_files import read_cysts

IN_FILES = ("mask", "cysts", "around")


def read_regions(texts: Iterable[str], grid: AnyGrid, axes: str | None = None) -> list[Region]:
    """The regions of `parse_region`, and these:

    - ``mask:FILE``: an image in which the region is not zero. `axes` is the order of its axes.
    - ``cysts:FILE``: a disc in each cyst of a PICMUS phantom, out to 0.8 of its radius.
    - ``around:FILE``: a ring about each, from 1.2 to 1.8 of its radius.
    """
    regions: list[Region] = []
    for text in texts:
        kind, file = _in_file(text)
        if file is None:
            regions.append(parse_region(text))
        elif kind == "mask":
            regions.append(_mask(file, grid, axes))
        elif kind == "cysts":
            regions += [Disc(c.x, c.z, 0.8 * c.radius) for c in read_cysts(file)]
        else:
            regions += [Ring(c.x, c.z, 1.2 * c.radius, 1.8 * c.radius) for c in read_cysts(file)]
    return regions


def region_files(texts: Iterable[str]) -> list[Path]:
    """The files that `read_regions` reads."""
    return [file for _, file in map(_in_file, texts) if file]


def _in_file(text: str) -> tuple[str, Path | None]:
    """``mask:`` may be left out before the name of a file that exists."""
    kind, colon, name = text.partition(":")
    if colon and kind.lower() in IN_FILES:
        return kind.lower(), as_path(name)
    return "mask", as_path(text) if "," not in text and as_path(text).is_file() else None


def _mask(file: Path, grid: AnyGrid, axes: str | None) -> Mask:
    order = axes and ",".join(axis for axis in axes.split(",") if axis.strip() != "frame")
    stacks = read_images(file, grid=grid, axes=order).values()
    if len(masks := [mask for frames in stacks for mask in frames]) != 1:
        raise InputError(f"The mask file {file} holds {len(masks)} images. It must hold one.")
    return Mask(masks[0], f"mask:{file}")
