"""Probes from the partial accounts that files give of them."""

from dataclasses import replace

import numpy as np

from ldgpu.core import checks
from ldgpu.core.errors import InputError
from ldgpu.core.probe import Probe
from ldgpu.core.transmits import ON_THE_FACE
from ldgpu.io import limits


def probe_at(positions: np.ndarray) -> Probe:
    """Elements at (n, 3) `positions`. Along a curved row, each faces away from the curve."""
    probe = Probe(positions)
    limits.check_channels(1, len(probe))
    if len(probe) > 1 and not probe.pitch:
        raise InputError("Most of the probe's elements lie at the same place.")
    x, y, z = probe.positions.T
    steps = np.diff(x)
    is_row = len(x) > 2 and np.ptp(y) < ON_THE_FACE and ((steps > 0).all() or (steps < 0).all())
    if not is_row or np.ptp(z) < ON_THE_FACE:
        return probe
    slopes = np.gradient(z, edge_order=2), np.gradient(x, edge_order=2)
    side = np.sign(steps[0])
    return replace(probe, azimuths=np.arctan2(-side * slopes[0], side * slopes[1]))


def regular_probe(elements: int, pitch: float, radius: float = np.inf) -> Probe:
    """A flat or convex array. As in USTB and MUST, `pitch` is the chord between neighbours."""
    limits.check_channels(1, checks.whole_number("The number of elements", elements))
    if radius == np.inf:
        return Probe.linear(elements, pitch)
    if checks.positive("radius", radius) * np.pi < (elements - 1) * pitch or pitch > radius:
        raise InputError(f"{elements} elements of {pitch:g} m do not fit a radius of {radius:g} m.")
    return Probe.convex(elements, 2 * radius * np.arcsin(pitch / 2 / radius), radius)


def as_rows(name: str, table: np.ndarray, columns: int) -> np.ndarray:
    """`table` with `columns` columns. It is transposed only where that alone can fit."""
    table = np.atleast_2d(table)
    if table.ndim != 2 or columns not in table.shape:
        raise InputError(f"{name} has shape {table.shape}, but needs {columns} values a row.")
    return table if table.shape[1] == columns else table.T
