"""Sorting scatterers into compact groups, whose echoes are short and smooth across the array."""

import math
from dataclasses import dataclass

import numpy as np

from ldgpu.backends.responses import COMB
from ldgpu.simulation.acoustics import Acoustics
from ldgpu.simulation.phantoms import Cloud

_SIDES = (3, 4, 6, 8, 12, 16, 24)  # candidates for a group's width and depth, in wavelengths
_THICKNESS = 16  # wavelengths: elevation changes the range far less than width and depth do
_STRIP_PHASE = 0.05  # radians by which a wavefront may bend away from one strip of an element


@dataclass(frozen=True, eq=False)
class Group:
    """Scatterers that are simulated together.

    Attributes:
        positions, amplitudes: (n, 3) and (n,).
        box: (2, 3) corners of the least box around them.
        ranges: (element,) distance to the middle of that box: each element's bulk path.
        onset: When the first echo starts, in seconds after the bulk paths' travel time.
        combs: How many sets of `COMB` frequencies the echoes' duration needs.
        strips: Into how many strips an element is cut, so that each sees a plane wave.
    """

    positions: np.ndarray
    amplitudes: np.ndarray
    box: np.ndarray
    ranges: np.ndarray
    onset: float
    combs: int
    strips: int


def make_groups(cloud: Cloud, acoustics: Acoustics, sampling_frequency: float) -> list[Group]:
    """The scatterers that are not silent, by the cell of a lattice in which they lie."""
    positions, amplitudes = (values[cloud[1] != 0] for values in cloud)
    if not len(positions):
        return []
    if not acoustics.probe.positions[:, 1].any():
        positions[:, 1] = np.abs(positions[:, 1])  # the probe cannot tell y from -y
    columns = np.ascontiguousarray(positions.T)
    low, size = columns.min(axis=1), np.ptp(columns, axis=1)
    counts = _lattice(low, size, len(positions), acoustics)
    scale = counts / (size + 1e-9)
    cells = np.ravel_multi_index(((columns - low[:, None]) * scale[:, None]).astype(int), counts)
    order = np.argsort(cells.astype(np.min_scalar_type(cells.max())), kind="stable")
    members = np.split(order, np.flatnonzero(np.diff(cells[order])) + 1)
    return [_group(columns[:, m].T, amplitudes[m], acoustics, sampling_frequency) for m in members]


def _lattice(low: np.ndarray, size: np.ndarray, scatterers: int, acoustics: Acoustics) -> list[int]:
    """Cells along x, y and z. Small cells cost less per scatterer, and few cells less in all."""
    elements = acoustics.probe.positions
    offsets = low + size / 2 - elements
    sines = np.ptp(offsets[:, 0] / np.maximum(np.linalg.norm(offsets, axis=1), 1e-9))

    def cells(side: int) -> list[int]:
        sides = acoustics.wavelength * np.array([side, max(side, _THICKNESS), side])
        return (size // sides + 1).astype(int).tolist()

    def operations(side: int) -> float:
        """Per frequency, in vector instructions, times a window that grows with the side."""
        rank = min(len(elements), 7 + 1.8 * side * sines)
        per_group = (side + 8) * 10 * len(elements) ** 2 + 4000 * len(elements)
        groups = min(scatterers, math.prod(cells(side)))
        return (side + 5) * (scatterers * (120 * rank + 2 * rank**2) + groups * per_group)

    return cells(min(_SIDES, key=operations))


def _group(
    positions: np.ndarray, amplitudes: np.ndarray, acoustics: Acoustics, sampling_frequency: float
) -> Group:
    box = np.array([positions.min(axis=0), positions.max(axis=0)])
    ranges = np.linalg.norm(box.mean(axis=0) - acoustics.probe.positions, axis=1)
    shortest, longest = acoustics.paths(*box)
    span, speed = acoustics.span(ranges.max()), acoustics.sound_speed
    onset = 2 * (shortest - ranges).min() / speed + span[0]
    end = 2 * (longest - ranges).max() / speed + span[1]
    duration = end - onset + 2 / sampling_frequency  # both bulk delays are rounded to a sample
    combs = math.ceil(duration * np.ptp(acoustics.pulse.band) / COMB)
    nearest = max(acoustics.reach(*box)[0].min(), acoustics.wavelength)
    bend = np.pi * acoustics.width**2 / (4 * acoustics.wavelength * nearest)
    strips = math.ceil(math.sqrt(bend / _STRIP_PHASE))
    return Group(positions, amplitudes, box, ranges, float(onset), combs, strips)
