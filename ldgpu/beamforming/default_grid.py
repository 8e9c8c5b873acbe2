"""A sensible grid for data whose user gave none, or only part of one."""

import math
from typing import TypeAlias

import numpy as np

from ldgpu.beamforming.reach import recorded_depths
from ldgpu.core import checks
from ldgpu.core.channel_data import ChannelData
from ldgpu.core.errors import InputError
from ldgpu.core.grid import AnyGrid, Grid, SectorGrid

Span: TypeAlias = tuple[float, ...]
"""The first and last pixel along an axis, and perhaps the step between pixels."""

PIXELS_PER_WAVELENGTH = 4
MOST_DEFAULT_PIXELS = 2048
"""Along one axis. A longer default axis takes coarser pixels."""
MOST_PIXELS = 1_000_000
"""Along one axis, whatever was asked for."""

_SECTOR = math.radians(45)


def default_grid(
    data: ChannelData,
    *,
    x: Span | None = None,
    z: Span | None = None,
    angles: Span | None = None,
) -> AnyGrid:
    """A grid over what the probe saw, with pixels of a quarter wavelength.

    It is a sector for a convex probe, for a small flat one that steers or spreads its waves, and
    whenever `angles` is given. Giving `x` asks for a rectangle. On a sector, `z` is the depth
    along the middle line. All spans are in metres or radians.
    """
    if x is not None and angles is not None:
        raise InputError("Give x for a rectangular grid or angles for a sector, not both.")
    step = data.wavelength / PIXELS_PER_WAVELENGTH
    near, far = recorded_depths(data)
    if z is None and far <= near + step:
        raise InputError("The record ends before any echo can arrive. Check the start time.")
    depths = _axis("z", z or (max(near, step), far), step)
    positions = data.probe.positions
    angles = angles or (None if x else _natural_sector(data, far))
    if angles is None:
        return Grid(_axis("x", x or (positions[:, 0].min(), positions[:, 0].max()), step), depths)
    apex = _apex(data)
    ranges = depths - apex[1]
    # Resolution is angular far from the probe: a quarter of the main lobe, at most f/1's.
    lobe = data.wavelength / min(np.ptp(positions[:, 0]) + data.probe.pitch, abs(ranges).max())
    return SectorGrid(_axis("angles", angles, lobe / PIXELS_PER_WAVELENGTH), ranges, apex)


def is_steered(data: ChannelData, grid: AnyGrid) -> bool:
    """Whether a flat probe is used as a phased array, to look far to its sides."""
    if data.probe.is_convex:
        return False
    return isinstance(grid, SectorGrid) or bool(_natural_sector(data, recorded_depths(data)[1]))


def _natural_sector(data: ChannelData, depth: float) -> Span | None:
    """The angles that the transmits cover, if a rectangle under the probe would lose much."""
    probe = data.probe
    if probe.is_convex:
        return float(probe.azimuths.min()), float(probe.azimuths.max())
    waves = data.transmits.wavefronts(probe, data.sound_speed)
    width = np.ptp(probe.positions[:, 0])
    if waves.single_element.any() or probe.pitch > 0.75 * data.wavelength or depth < 2 * width:
        return None
    spread = np.arctan(np.maximum(-waves.curvature, 0) * width / 2)
    first, last = (waves.angle - spread).min(), (waves.angle + spread).max()
    if last - first < _SECTOR:
        return None
    return max(float(first), -_SECTOR * 4 / 3), min(float(last), _SECTOR * 4 / 3)


def _apex(data: ChannelData) -> tuple[float, float]:
    """The x and z at which the elements' normals meet, or the middle of a flat array."""
    probe = data.probe
    points = probe.positions[:, ::2]
    if probe.is_convex:
        normals = np.column_stack([np.sin(probe.azimuths), np.cos(probe.azimuths)])
        spread = normals - normals.mean(axis=0)
        points = points - normals * (spread * points).sum() / (spread**2).sum()
    x, z = points.mean(axis=0)
    return float(x), float(z)


def _axis(name: str, span: Span, default_step: float) -> np.ndarray:
    first, last = (checks.number(name, end) for end in span[:2])
    if last < first:
        raise InputError(f"The span of {name} must run from low to high.")
    if len(span) == 2:
        steps = min(math.ceil((last - first) / default_step - 1e-9), MOST_DEFAULT_PIXELS - 1)
        return np.linspace(first, last, steps + 1)
    step = checks.positive(f"The step of {name}", span[2])
    if (last - first) / step > MOST_PIXELS:
        raise InputError(f"That step gives {name} over {MOST_PIXELS:,} pixels. Check its unit.")
    return first + step * np.arange(math.floor((last - first) / step + 1e-6) + 1)
