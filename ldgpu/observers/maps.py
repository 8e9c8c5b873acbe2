"""Two classes of lesion, which differ only in their maps of scattering variance."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ldgpu.core import checks
from ldgpu.core.errors import InputError
from ldgpu.core.grid import Grid

SQUARE_MILLIMETRE = 1e-6
"""The unit in which tables give contrasts, in square metres."""

SPACING = (25e-6, 50e-6)
"""The default (axial, lateral) size of an object's pixels, in metres."""

_MOST_PIXELS = 1 << 22


def task_grid(
    shape: tuple[int, int] = (256, 128), spacing: tuple[float, float] = SPACING, *, depth: float = 0
) -> Grid:
    """A grid of (rows, columns) at an (axial, lateral) spacing in metres, centred at `depth`."""
    rows, columns = (checks.whole_number("The grid's shape", count, 8) for count in shape)
    _check_size(rows, columns)
    axial, lateral = (checks.positive("The grid's spacing", step) for step in spacing)
    return Grid(x=centred(columns) * lateral, z=centred(rows) * axial + depth)


def centred(count: int) -> np.ndarray:
    """`count` positions, one apart, that mirror exactly about zero."""
    return np.arange(count) - (count - 1) / 2


def even_grid(grid: Any) -> Grid:
    """`grid`, which must be rectangular, evenly spaced and rising, as Fourier transforms need."""
    if not isinstance(grid, Grid) or min(grid.shape) < 8:
        raise InputError(f"Observers need a Grid of at least 8 x 8 pixels, not {grid!r:.80}.")
    _check_size(*grid.shape)
    for axis, step in zip((grid.z, grid.x), grid.spacing, strict=True):
        if not np.allclose(np.diff(axis), step, rtol=1e-3, atol=0):
            raise InputError("Observers need a grid whose x and z rise in even steps.")
    return grid


def grid_values(name: str, value: Any, grid: Grid) -> np.ndarray:
    """`value` as a finite (z, x) array on `grid`."""
    array = checks.finite_array(name, value)
    if array.shape != grid.shape:
        raise InputError(f"{name} has shape {array.shape}, but its grid has {grid.shape}.")
    return array


def variance_map(name: str, value: Any, grid: Grid) -> np.ndarray:
    """`value` as a (z, x) array of variances above zero."""
    variance = grid_values(name, value, grid)
    if variance.min() <= 0:
        row, column = np.unravel_index(variance.argmin(), variance.shape)
        raise InputError(
            f"{name} must be a positive variance everywhere, but is {variance.min():g} in row "
            f"{row}, column {column}. Give an echo-free region a small variance, such as 0.01 "
            "of the background's."
        )
    return variance


@dataclass(frozen=True, eq=False)
class VarianceMaps:
    """The variance of each pixel's scattering in the two classes (Abbey 2006, eq. 2.5).

    Both maps are divided by the background's variance, which is the median along the edge of
    the benign map. So they may come in any unit.

    Attributes:
        benign: (z, x) variances of class 0, the paper's 1 + S0.
        malignant: (z, x) variances of class 1, the paper's 1 + S1.
        grid: Where the pixels are.
    """

    benign: np.ndarray
    malignant: np.ndarray
    grid: Grid

    def __post_init__(self) -> None:
        benign = variance_map("The benign map", self.benign, even_grid(self.grid))
        malignant = variance_map("The malignant map", self.malignant, self.grid)
        background = np.median(np.r_[benign[0], benign[-1], benign[:, 0], benign[:, -1]])
        checks.assign(self, benign=benign / background, malignant=malignant / background)

    @property
    def difference(self) -> np.ndarray:
        """(z, x) malignant less benign."""
        return self.malignant - self.benign

    @property
    def contrast(self) -> float:
        """Object contrast (eq. 2.6): the integral of the absolute difference, in square metres."""
        return float(np.abs(self.difference).sum() * np.prod(self.grid.spacing))

    def difference_on(self, grid: Grid) -> np.ndarray:
        """The difference on another grid: averaged over larger pixels, and zero off the maps."""
        axial = _resampling(self.grid.z, grid.z)
        return axial @ self.difference @ _resampling(self.grid.x, grid.x).T


def _resampling(source: np.ndarray, target: np.ndarray) -> np.ndarray:
    """(target, source) weights of a tent as wide as the larger pixel: 1/4, 1/2, 1/4 to halve."""
    step = source[1] - source[0]
    width = max(step, target[1] - target[0])
    return np.maximum(1 - np.abs(target[:, None] - source) / width, 0) * step / width


def _check_size(rows: int, columns: int) -> None:
    if rows * columns > _MOST_PIXELS:
        raise InputError(
            f"Observers take grids of up to {_MOST_PIXELS:,} pixels, not {rows} x {columns}. "
            "Crop the grid to the lesion and its surroundings."
        )
