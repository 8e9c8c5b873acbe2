"""The lattice on which the network works, and the way there and back from any grid.

Its nodes are half a wavelength apart and fixed in space, so neither the size of the pixels nor
the place where the grid starts changes what the network sees.
"""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from ldgpu.backends.device import Device
from ldgpu.beamforming.tile import Scene
from ldgpu.core.arrays import Array
from ldgpu.core.grid import Grid

SPACING = 0.5
"""Wavelengths between nodes."""
BLURS = (1, 2, 4)
"""Standard deviations, in nodes, of the Gaussian filters. Each ends at three times that."""

_SECTOR_DEPTH = 64  # wavelengths past the origin, where a sector's nodes are `SPACING` apart
_BLOCK = 64  # outputs of one matrix product, which keeps the cost linear in the pixels

Kernel = Callable[[np.ndarray], np.ndarray]
Axes = list[np.ndarray]
"""Rising positions of the rows and of the columns, in nodes."""


class Filter:
    """A separable kernel, from values at `sources` to sums at `targets`."""

    def __init__(
        self, kernel: Kernel, reach: float, sources: Axes, targets: Axes, device: Device
    ) -> None:
        self._xp = device.xp
        self._rows, self._columns = (
            [(span, device.asarray(kernel(gaps), np.float32)) for span, gaps in _gaps(*axis, reach)]
            for axis in zip(sources, targets, strict=True)
        )

    def __call__(self, values: Array) -> Array:
        """Filter the last two axes."""
        join = self._xp.concatenate
        values = join([block @ values[..., span, :] for span, block in self._rows], axis=-2)
        return join([values[..., span] @ block.T for span, block in self._columns], axis=-1)


class Lattice:
    """The nodes under a grid, and one more on every side.

    Attributes:
        order: Slices that make both axes of an image rise. All else here takes them so.
        areas: (z, x) size of each pixel, where a node's is 1.
        to_nodes: Sums of pixels under a cubic B-spline, which keeps powers positive.
        to_pixels: Cubic interpolation between nodes.
        blurs: Gaussian sums of nodes, one for each of `BLURS`.
    """

    def __init__(self, scene: Scene, device: Device) -> None:
        axes = _in_wavelengths(scene)
        self.order = tuple(slice(None, None, 1 if axis[0] <= axis[-1] else -1) for axis in axes)
        pixels = [_in_nodes(np.sort(axis)) for axis in axes]
        nodes = [np.arange(math.floor(axis[0]) - 1.0, math.ceil(axis[-1]) + 2) for axis in pixels]
        widths = (np.gradient(axis) if len(axis) > 1 else np.ones(1) for axis in pixels)
        self.areas = device.asarray(np.outer(*widths), np.float32)
        self.to_nodes = Filter(_b_spline, 2, pixels, nodes, device)
        self.to_pixels = Filter(_catmull_rom, 2, nodes, pixels, device)
        self.blurs = [Filter(partial(_gaussian, s), 3 * s, nodes, nodes, device) for s in BLURS]


def _in_wavelengths(scene: Scene) -> Axes:
    grid, wavelength = scene.grid, scene.wavelength
    if isinstance(grid, Grid):
        return [grid.z / wavelength, grid.x / wavelength]
    radius = math.hypot(*grid.apex) / wavelength + _SECTOR_DEPTH
    return [grid.ranges / wavelength, grid.angles * radius]


def _in_nodes(axis: np.ndarray) -> np.ndarray:
    """Pixels that are more than a node apart count as one apart, so that no node is left empty."""
    steps = np.minimum(np.diff(axis) / SPACING, 1)
    return axis[0] / SPACING + np.concatenate([[0], np.cumsum(steps)])


def _gaps(sources: np.ndarray, targets: np.ndarray, reach: float) -> list[tuple[slice, np.ndarray]]:
    """For each block of targets, the sources in reach and the (target, source) distances."""
    blocks = []
    for block in np.array_split(targets, math.ceil(len(targets) / _BLOCK)):
        first, last = np.searchsorted(sources, [block[0] - reach - 1, block[-1] + reach + 1])
        span = slice(int(first), int(last))
        blocks.append((span, abs(block[:, None] - sources[span])))
    return blocks


def _b_spline(distance: np.ndarray) -> np.ndarray:
    outer, inner = np.maximum(2 - distance, 0), np.maximum(1 - distance, 0)
    return (outer * outer * outer - 4 * inner * inner * inner) / 6


def _catmull_rom(distance: np.ndarray) -> np.ndarray:
    inner = 1 + distance**2 * (1.5 * distance - 2.5)
    return np.where(distance < 1, inner, np.maximum(2 - distance, 0) ** 2 * (1 - distance) / 2)


def _gaussian(deviation: float, distance: np.ndarray) -> np.ndarray:
    return np.exp(-0.5 * (distance / deviation) ** 2) * (distance <= 3 * deviation)
