"""Images in files that do not say where their pixels are: bare arrays, and pictures."""

import math
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from ldgpu.core import checks
from ldgpu.core.errors import InputError
from ldgpu.core.grid import AnyGrid, Grid
from ldgpu.core.images import Images
from ldgpu.io import limits
from ldgpu.io.frames import IMAGE_AXES, arranged
from ldgpu.io.numpy_files import SOLE_ARRAY
from ldgpu.io.sources import Source
from ldgpu.io.tree import Node, StoredArray, choose, working_type

GridSource: TypeAlias = AnyGrid | Callable[[tuple[int, int]], AnyGrid] | None

_PICTURE_FORMATS = ("PNG", "TIFF", "JPEG")
_GREY_MODES = ("L", "I", "F", "I;16", "I;16L", "I;16B", "I;16N")


@dataclass(frozen=True)
class Extent:
    """The first and last column (`x`) and row (`z`) of a grid, in metres. A shape completes it."""

    x: Sequence[float]
    z: Sequence[float]

    def __call__(self, shape: tuple[int, int]) -> Grid:
        (left, right), (top, bottom) = self.x, self.z
        return Grid(np.linspace(left, right, shape[1]), np.linspace(top, bottom, shape[0]))


def spanning(x: Sequence[float] | None, z: Sequence[float] | None) -> Extent | None:
    """What the options --x and --z say; None if neither is given."""
    if x is None and z is None:
        return None
    if x is None or z is None:
        raise InputError("Give both --x and --z, or neither.")
    if len(x) != 2 or len(z) != 2:
        raise InputError("--x and --z take no step here: the image's size sets it.")
    return Extent(x, z)


def read_plain_array(
    root: Node, source: Source, name: str | None, grid: GridSource, axes: str | None
) -> Images:
    """The file's only array with two or three long axes, or the one called `name`."""
    if name is not None and checks.text("name", name) in root:
        array = root[name].array()
    else:
        arrays = filter(None, (node.stored() for node in root.walk(lambda n: not n.stored())))
        found = {array.name: array for array in arrays if len(_long_axes(array)) in (2, 3)}
        if not found:
            raise InputError("It holds no array of two or three axes that could be an image.")
        array = choose(found, name, "array", "name")
    order = _named_axes(axes) if axes else _usual_axes(array, grid, root.is_matlab)
    frames = arranged(array, _with_short_axes(array, order), IMAGE_AXES)
    label = source.location.stem if array.name == SOLE_ARRAY else array.name
    notes = [] if axes else [f"{label} {array.shape} was read as ({', '.join(order)})."]
    return Images({label: frames}, _grid_for(grid, frames.shape[1:]), {"notes": notes})


def _long_axes(array: StoredArray) -> list[int]:
    return [length for length in array.shape if length != 1]


def _with_short_axes(array: StoredArray, order: list[str]) -> list[str]:
    """`order`, with a placeholder for each further axis, which must have length 1."""
    if len(order) == array.ndim:
        return order
    if len(order) == len(_long_axes(array)) + 1 and "frame" in order:
        order = [axis for axis in order if axis != "frame"]
    if len(order) != len(_long_axes(array)):
        raise InputError(f"{array.name} has shape {array.shape}, not ({', '.join(order)}).")
    names = iter(order)
    return ["" if length == 1 else next(names) for length in array.shape]


def _named_axes(text: str) -> list[str]:
    names = checks.text("axes", text).split(",")
    order = [checks.one_of("axis", name.strip(), IMAGE_AXES) for name in names]
    if sorted(order) not in (["x", "z"], ["frame", "x", "z"]):
        raise InputError(f"The axes {text!r} must name z, x and perhaps frame, once each.")
    return order


def _usual_axes(array: StoredArray, grid: GridSource, is_matlab: bool) -> list[str]:
    """The order that is customary in the file's language, unless the shape speaks against it."""
    lengths = _long_axes(array)
    if len(lengths) != 3:
        return ["z", "x"]
    if is_matlab:
        lengths = [lengths[2], *lengths[:2]]
    order = ["z", "x", "frame"] if is_matlab else ["frame", "z", "x"]
    fits = isinstance(grid, AnyGrid) and tuple(lengths[1:]) == grid.shape
    if not fits and lengths[0] > min(lengths[1:]):
        raise InputError(
            f"It is not clear which axis of {array.name} {array.shape} holds the frames. Say so "
            "with --axes frame,z,x or --axes z,x,frame (axes= in Python)."
        )
    return order


def _grid_for(grid: GridSource, shape: tuple[int, ...]) -> AnyGrid:
    rows, columns = shape
    if grid is None:
        raise InputError(
            f"It does not say where its {rows} by {columns} pixels are. Give their extent with "
            "--x and --z (grid= in Python)."
        )
    grid = grid((rows, columns)) if callable(grid) else grid
    if grid.shape != shape:
        hint = " If x runs down its rows, give axes='x,z'." * (grid.shape == shape[::-1])
        raise InputError(
            f"Its images have {rows} rows and {columns} columns, but the grid has {grid.shape[0]} "
            f"and {grid.shape[1]}.{hint}"
        )
    return grid


@contextmanager
def _open_picture(source: Source) -> Iterator[tuple[Any, tuple[int, int, int]]]:
    from PIL import Image

    with source.reading(), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Pillow warns of odd tags, and of sizes checked below
        try:
            with Image.open(source.location, formats=_PICTURE_FORMATS) as picture:
                shape = (getattr(picture, "n_frames", 1), picture.height, picture.width)
                limits.check_declared("The picture", shape, np.dtype(np.uint8), source.size)
                yield picture, shape
        except (Image.DecompressionBombError, IndexError) as error:
            raise InputError(f"It is damaged or too large ({error}).") from error


def picture_shape(source: Source) -> tuple[int, int, int]:
    """(pages, rows, columns)."""
    with _open_picture(source) as (_, shape):
        return shape


def read_picture(source: Source, grid: GridSource, axes: str | None = None) -> Images:
    """The grey levels of a picture, with a frame per page. Depth runs down it by default."""
    from PIL.ImageSequence import Iterator as pages_of

    with _open_picture(source) as (picture, shape):
        checks.fits_in_memory("The picture", 8 * math.prod(shape), "Use fewer pages.")
        frames = np.stack([_grey_levels(page, shape[1:]) for page in pages_of(picture)])
        if axes and [axis for axis in _named_axes(axes) if axis != "frame"] == ["x", "z"]:
            frames = frames.transpose(0, 2, 1)
        name = source.location.stem
        settings = {"methods": {name: {"display": "linear"}}}
        return Images({name: frames}, _grid_for(grid, frames.shape[1:]), settings)


def _grey_levels(page: Any, shape: tuple[int, ...]) -> np.ndarray:
    if (page.height, page.width) != shape:
        raise InputError("Its pages differ in size.")
    if page.mode in _GREY_MODES:
        levels = np.asarray(page)
        return levels.astype(working_type(levels.dtype))
    colours = np.asarray(page.convert("RGBA"))
    if (colours[..., 1:3] != colours[..., :1]).any():
        raise InputError(
            "It is in colour, from which the image's values cannot be recovered. Save it in grey, "
            "with nothing drawn on it."
        )
    return colours[..., 0]
