"""Regions of an image, in metres, and their masks on a grid."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, fields
from typing import Any, ClassVar

import numpy as np

from ldgpu.core import checks
from ldgpu.core.arrays import to_host
from ldgpu.core.errors import InputError
from ldgpu.core.grid import AnyGrid, Grid
from ldgpu.core.units import parse_quantity

_EDGE = 1 + 1e-9  # a pixel on the edge is inside, whichever way its position was rounded
_TURN = np.linspace(0, 2 * np.pi, 361)


class Region(ABC):
    """A part of the image plane. ``str(region)`` is text that `parse_region` reads back."""

    @abstractmethod
    def mask(self, grid: AnyGrid) -> np.ndarray:
        """The (z, x) boolean mask of the pixels whose centres lie in the region."""

    def is_clipped(self, grid: AnyGrid) -> bool:
        """Whether part of the region lies off the grid."""
        return False


class Shape(Region):
    """A region with an outline. One that leaves the grid is refused, unless it is `Clipped`."""

    may_be_clipped: ClassVar[bool] = False

    @abstractmethod
    def contains(self, x: np.ndarray, z: np.ndarray) -> np.ndarray:
        """Which of the points lie inside or on the edge."""

    @abstractmethod
    def outline(self) -> tuple[np.ndarray, np.ndarray]:
        """x and z of closely spaced points on the outer edge."""

    def mask(self, grid: AnyGrid) -> np.ndarray:
        mask = self.visible_part(grid)
        if self.is_clipped(grid) and not self.may_be_clipped:
            raise InputError(
                f"The region {self} lies partly off the grid, {grid}. Move or shrink it, or use "
                f"the part on the grid: clipped:{self} (ldgpu.Clipped in Python)."
            )
        return mask

    def visible_part(self, grid: AnyGrid) -> np.ndarray:
        """The mask of whatever part lies on the grid, which must hold a pixel."""
        if (mask := self.contains(*np.broadcast_arrays(*grid.points()))).any():
            return mask
        if _on_grid(*self.outline(), grid).all():
            raise InputError(f"The region {self} is too small to hold a pixel of {grid}.")
        hint = " Lengths in Python are in metres." if np.abs(self.outline()).max() >= 1 else ""
        raise InputError(f"The region {self} lies off the grid, {grid}.{hint}")

    def is_clipped(self, grid: AnyGrid) -> bool:
        return not _on_grid(*self.outline(), grid).all()


@dataclass(frozen=True)
class _Centred(Shape):
    x: float
    z: float

    def __post_init__(self) -> None:
        rules = {"x": checks.number, "z": checks.number, "angle": checks.number}
        rules["inner"] = checks.non_negative
        for name in (field.name for field in fields(self)):
            check = rules.get(name, checks.positive)
            value = check(f"The {type(self).__name__.lower()}'s {name}", getattr(self, name))
            checks.assign(self, **{name: value})

    def __str__(self) -> str:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        angle = values.pop("angle", 0)
        text = f"{type(self).__name__.lower()}:{_millimetres(list(values.values()))}"
        return f"{text},{np.degrees(angle):.10g}deg" if angle else text

    def _within(self, radius: float, x: np.ndarray, z: np.ndarray) -> np.ndarray:
        return np.hypot(x - self.x, z - self.z) <= radius * _EDGE

    def _circle(self, radius: float) -> tuple[np.ndarray, np.ndarray]:
        return self.x + radius * np.cos(_TURN), self.z + radius * np.sin(_TURN)


@dataclass(frozen=True)
class Disc(_Centred):
    """The points within `radius` of (x, z)."""

    radius: float

    def contains(self, x: np.ndarray, z: np.ndarray) -> np.ndarray:
        return self._within(self.radius, x, z)

    def outline(self) -> tuple[np.ndarray, np.ndarray]:
        return self._circle(self.radius)


@dataclass(frozen=True)
class Ring(_Centred):
    """The points beyond `inner` and within `outer` of (x, z).

    Any part of a lesion's surroundings serves as its background, so the grid may clip a ring.
    """

    inner: float
    outer: float
    may_be_clipped: ClassVar[bool] = True

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.inner >= self.outer:
            raise InputError(f"The inner radius of {self} must be less than the outer one.")

    def contains(self, x: np.ndarray, z: np.ndarray) -> np.ndarray:
        return self._within(self.outer, x, z) & ~self._within(self.inner, x, z)

    def outline(self) -> tuple[np.ndarray, np.ndarray]:
        return self._circle(self.outer)


@dataclass(frozen=True)
class _Box(_Centred):
    width: float
    height: float
    angle: float = 0.0

    def _to_unit(self, x: np.ndarray, z: np.ndarray) -> np.ndarray:
        """Points as complex numbers, in a frame where the box runs from -1 - 1j to 1 + 1j."""
        turned = (x - self.x + 1j * (z - self.z)) * np.exp(-1j * self.angle)
        return 2 * (turned.real / self.width + 1j * turned.imag / self.height)

    def _from_unit(self, unit: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        turned = (unit.real * self.width + 1j * unit.imag * self.height) * np.exp(1j * self.angle)
        return self.x + turned.real / 2, self.z + turned.imag / 2


@dataclass(frozen=True)
class Rectangle(_Box):
    """`width` by `height` about (x, z), turned by `angle` radians from x towards z."""

    def contains(self, x: np.ndarray, z: np.ndarray) -> np.ndarray:
        unit = self._to_unit(x, z)
        return np.maximum(abs(unit.real), abs(unit.imag)) <= _EDGE

    def outline(self) -> tuple[np.ndarray, np.ndarray]:
        return self._from_unit(_sides(np.array([-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j])))


@dataclass(frozen=True)
class Ellipse(_Box):
    """The ellipse that fits in the `Rectangle` of the same arguments."""

    def contains(self, x: np.ndarray, z: np.ndarray) -> np.ndarray:
        return abs(self._to_unit(x, z)) <= _EDGE

    def outline(self) -> tuple[np.ndarray, np.ndarray]:
        return self._from_unit(np.exp(1j * _TURN))


@dataclass(frozen=True, eq=False)
class Polygon(Shape):
    """The inside of (n, 2) `vertices`, rows of x and z, by the even-odd rule."""

    vertices: np.ndarray

    def __post_init__(self) -> None:
        vertices = checks.finite_array("A polygon's vertices", self.vertices)
        if vertices.ndim != 2 or vertices.shape[1] != 2 or len(vertices) < 3:
            raise InputError("A polygon needs three or more vertices, each an x and a z.")
        checks.assign(self, vertices=vertices)

    def __str__(self) -> str:
        return f"polygon:{_millimetres(self.vertices.ravel())}"

    def contains(self, x: np.ndarray, z: np.ndarray) -> np.ndarray:
        inside, on_edge = np.zeros((2, *x.shape), bool)
        for (x0, z0), (x1, z1) in zip(self.vertices, np.roll(self.vertices, 1, 0), strict=True):
            across = (x1 - x0) * (z - z0) - (z1 - z0) * (x - x0)
            inside ^= ((z0 > z) != (z1 > z)) & ((across > 0) == (z1 > z0))
            slack = (_EDGE - 1) * ((x1 - x0) ** 2 + (z1 - z0) ** 2)
            between = (x - x0) * (x - x1) + (z - z0) * (z - z1) <= slack
            on_edge |= between & (abs(across) <= slack)
        return inside | on_edge

    def outline(self) -> tuple[np.ndarray, np.ndarray]:
        points = _sides(self.vertices @ np.array([1, 1j]))
        return points.real, points.imag


@dataclass(frozen=True)
class Clipped(Region):
    """The part of `shape` that lies on the grid."""

    shape: Shape

    def __str__(self) -> str:
        return f"clipped:{self.shape}"

    def mask(self, grid: AnyGrid) -> np.ndarray:
        return self.shape.visible_part(grid)


@dataclass(frozen=True)
class Outside(Region):
    """Every pixel of the grid that is not in `shape`, which may reach off the grid."""

    shape: Shape

    def __str__(self) -> str:
        return f"outside:{self.shape}"

    def mask(self, grid: AnyGrid) -> np.ndarray:
        if (inside := self.shape.visible_part(grid)).all():
            raise InputError(f"No pixel is {self}: the shape covers the grid, {grid}.")
        return ~inside


@dataclass(frozen=True, eq=False)
class Mask(Region):
    """A region given pixel by pixel, as a (z, x) boolean array."""

    pixels: np.ndarray
    name: str = "mask"

    def __str__(self) -> str:
        return self.name

    def mask(self, grid: AnyGrid) -> np.ndarray:
        return checked_mask(f"region {self}", self.pixels, grid.shape)


SHAPES: dict[str, tuple[type[Shape], str]] = {
    "disc": (Disc, "X,Z,RADIUS"),
    "ring": (Ring, "X,Z,INNER,OUTER"),
    "rectangle": (Rectangle, "X,Z,WIDTH,HEIGHT[,ANGLE]"),
    "ellipse": (Ellipse, "X,Z,WIDTH,HEIGHT[,ANGLE]"),
    "polygon": (Polygon, "X1,Z1,X2,Z2,X3,Z3,..."),
}
_MODIFIERS: dict[str, type[Clipped | Outside]] = {"clipped": Clipped, "outside": Outside}


def parse_region(text: str) -> Region:
    """The region that text such as ``disc:0mm,20mm,1.2mm`` or ``outside:disc:...`` describes."""
    first, _, rest = text.partition(":")
    if modifier := _MODIFIERS.get(first.strip().lower()):
        return modifier(_parse_shape(rest))
    return _parse_shape(text)


def as_region(region: Any) -> Region:
    """A `Region` from itself, from its text, or from a boolean mask."""
    if isinstance(region, Region):
        return region
    return parse_region(region) if isinstance(region, str) else Mask(region)


def checked_mask(name: str, mask: Any, shape: tuple[int, ...]) -> np.ndarray:
    """`mask` as a NumPy boolean array of `shape` that holds a pixel. 0 with 1 or 255 will do."""
    if isinstance(mask, Region | str):
        raise InputError(f"The {name} must be a boolean mask. Use region.mask(grid).")
    array = np.asarray(to_host(mask))
    if array.shape != tuple(shape):
        raise InputError(f"The {name} has shape {array.shape}, but an image has shape {shape}.")
    if array.dtype != bool:
        if array.dtype.kind not in "iuf" or not np.isin(array, (0, abs(array.max()))).all():
            raise InputError(f"The {name} must be a boolean mask, or hold 0 and one other value.")
        array = array != 0
    if not array.any():
        raise InputError(f"The {name} is empty: it holds no pixel.")
    return array


def _parse_shape(text: str) -> Shape:
    name, _, rest = text.partition(":")
    name = checks.one_of("region shape", name.strip().lower(), SHAPES)
    kind, form = SHAPES[name]
    words = rest.split(",") if rest.strip() else []
    turned = issubclass(kind, _Box) and len(words) == 5
    angle = [parse_quantity(words.pop(), "angle")] if turned else []
    if len(words) % 2 if kind is Polygon else len(words) != form.split("[")[0].count(",") + 1:
        raise InputError(f"Cannot read the region {text!r}. Write {name}:{form}, with units.")
    lengths = [parse_quantity(word, "length") for word in words]
    return Polygon(np.reshape(lengths, (-1, 2))) if kind is Polygon else kind(*lengths, *angle)


def _on_grid(x: np.ndarray, z: np.ndarray, grid: AnyGrid) -> np.ndarray:
    """Which points lie on the grid, or so near that no further pixel would have held them."""
    if isinstance(grid, Grid):
        return _on_axis(x, grid.x) & _on_axis(z, grid.z)
    x, z = x - grid.apex[0], z - grid.apex[1]
    return _on_axis(np.arctan2(x, z), grid.angles) & _on_axis(np.hypot(x, z), grid.ranges)


def _on_axis(values: np.ndarray, axis: np.ndarray) -> np.ndarray:
    step = np.ptp(axis) / max(len(axis) - 1, 1) * _EDGE
    return (values >= axis.min() - step) & (values <= axis.max() + step)


def _sides(corners: np.ndarray) -> np.ndarray:
    return np.linspace(corners, np.roll(corners, 1), 33).ravel()


def _millimetres(lengths: Any) -> str:
    return ",".join(f"{length * 1e3:.10g}mm" for length in lengths)
