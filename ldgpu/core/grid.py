"""Where the pixels are. Rows run away from the probe, and columns across it."""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from ldgpu.core import checks
from ldgpu.core.errors import InputError

SAME_PLACE = 1e-7
"""Metres by which pixel positions in single precision may miss their grid."""


@dataclass(frozen=True, eq=False)
class Grid:
    """A rectangular grid in the plane y = 0. Images on it have shape (z, x).

    Attributes:
        x: Lateral position of each column, in metres.
        z: Depth of each row, in metres.
    """

    x: np.ndarray
    z: np.ndarray

    def __post_init__(self) -> None:
        checks.assign(self, x=_axis("The grid's x", self.x), z=_axis("The grid's z", self.z))

    def __repr__(self) -> str:
        return f"<Grid: x {_span(self.x * 1e3, 'mm')}, z {_span(self.z * 1e3, 'mm')}>"

    @property
    def shape(self) -> tuple[int, int]:
        """(rows, columns)."""
        return len(self.z), len(self.x)

    @property
    def spacing(self) -> tuple[float, float]:
        """Mean (axial, lateral) distance between pixels, in metres; 0 along a single pixel."""
        return _step(self.z), _step(self.x)

    def points(
        self, rows: slice = slice(None), columns: slice = slice(None)
    ) -> tuple[np.ndarray, np.ndarray]:
        """x and z of the pixels, as 2-D arrays that broadcast to (rows, columns)."""
        return self.x[None, columns], self.z[rows, None]


@dataclass(frozen=True, eq=False)
class SectorGrid:
    """A fan of lines from an apex, for phased and convex probes. Images are (range, angle).

    Attributes:
        angles: Of each column, from z towards x, in radians.
        ranges: Distance of each row from the apex, in metres.
        apex: Its (x, z), in metres. That of a convex probe lies at z = -radius.
    """

    angles: np.ndarray
    ranges: np.ndarray
    apex: tuple[float, float] = (0.0, 0.0)

    def __post_init__(self) -> None:
        angles = _axis("The grid's angles", self.angles)
        if np.abs(angles).max() > np.pi:
            raise InputError("The grid's angles go past half a turn. Give them in radians.")
        apex = checks.points("The grid's apex", self.apex)[0]
        ranges = _axis("The grid's ranges", self.ranges)
        checks.assign(self, angles=angles, ranges=ranges, apex=(float(apex[0]), float(apex[2])))

    def __repr__(self) -> str:
        angles, ranges = _span(np.degrees(self.angles), "deg"), _span(self.ranges * 1e3, "mm")
        return f"<SectorGrid: angles {angles}, ranges {ranges}>"

    @property
    def shape(self) -> tuple[int, int]:
        """(rows, columns)."""
        return len(self.ranges), len(self.angles)

    @property
    def spacing(self) -> tuple[float, float]:
        """Mean (axial, lateral) distance between pixels, in metres. The lateral one varies."""
        return _step(self.ranges), _step(self.angles) * float(self.ranges.mean())

    def points(
        self, rows: slice = slice(None), columns: slice = slice(None)
    ) -> tuple[np.ndarray, np.ndarray]:
        """x and z of the pixels, as (rows, columns) arrays."""
        ranges, angles = self.ranges[rows, None], self.angles[columns]
        return self.apex[0] + ranges * np.sin(angles), self.apex[1] + ranges * np.cos(angles)


AnyGrid: TypeAlias = Grid | SectorGrid


def checked_grid(grid: Any) -> AnyGrid:
    """`grid`, which must be one."""
    if not isinstance(grid, AnyGrid):
        raise InputError(f"Expected a Grid(x=..., z=...), not {grid!r:.60}.")
    return grid


def same_grid(one: AnyGrid, other: AnyGrid) -> bool:
    """Whether each pixel of one grid lies where the other's does."""
    pairs = zip(one.points(), other.points(), strict=True)
    return one.shape == other.shape and all(np.abs(a - b).max() < SAME_PLACE for a, b in pairs)


def _axis(name: str, values: Any) -> np.ndarray:
    axis = checks.finite_vector(name, values)
    steps = np.diff(axis)
    if not ((steps > 0).all() or (steps < 0).all()):
        raise InputError(f"{name} must rise or fall strictly from one pixel to the next.")
    return axis


def _step(axis: np.ndarray) -> float:
    return float(np.ptp(axis)) / max(len(axis) - 1, 1)


def _span(axis: np.ndarray, unit: str) -> str:
    return f"{axis[0]:.4g} to {axis[-1]:.4g} {unit} in {len(axis)}"
