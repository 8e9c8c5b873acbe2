"""An element's response to a point: a table for its height and lens, and rays for its width."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ldgpu.backends.device import Device
from ldgpu.backends.responses import COMB, Rays, Spectra
from ldgpu.core import checks
from ldgpu.simulation.acoustics import Acoustics
from ldgpu.simulation.groups import Group

_PHASE_STEP = 0.3  # radians between nodes, at the element's end and the highest frequency
_LARGEST_STEP = 0.02  # for low elements, whose table would otherwise have too few nodes
_BLOCK = 1 << 16  # terms of the integrals that are formed at once


@dataclass(frozen=True, eq=False)
class ResponseTable:
    """The Rayleigh-Sommerfeld integral along an element's height, less the direct path's share.

    It depends only on a point's range r and its elevation angle, and varies evenly with that angle
    (columns) and with the nearness ``knee / (r + knee)`` (rows), from the face to the far field.

    Attributes:
        frequencies: (comb, COMB) in hertz. Together they are evenly spaced; each comb spans them.
        period: One over their spacing: the longest echo that they can hold, in seconds.
        spectra: The table, on the host.
        origin, steps: The first node, and the spacing of nodes, in nearness and angle.
    """

    acoustics: Acoustics
    frequencies: np.ndarray
    period: float
    spectra: Spectra
    origin: tuple[float, float]
    steps: tuple[float, float]

    @classmethod
    def covering(cls, groups: Sequence[Group], acoustics: Acoustics) -> "ResponseTable":
        """The table for groups that need the same number of frequencies."""
        count, (lowest, highest) = groups[0].combs * COMB, acoustics.pulse.band
        spacing = (highest - lowest) / count
        frequencies = (round(lowest / spacing) + 0.5 + np.arange(count)) * spacing
        wavenumber, height = 2 * np.pi * highest / acoustics.sound_speed, acoustics.height
        slopes = wavenumber * np.array([height**2 / 8 / _knee(acoustics), height / 2])
        steps = np.minimum(_PHASE_STEP / slopes, _LARGEST_STEP)
        low, high = _bounds(groups, acoustics)
        first, last = np.floor(low / steps) - 1, np.ceil(high / steps) + 1
        size = 16 * count * np.prod(last - first + 1)
        checks.fits_in_memory("The elements' responses", size, "Use a shorter, smoother pulse.")
        nearness, angles = (np.arange(first[i], last[i] + 1) * steps[i] for i in (0, 1))
        values = _integrals(acoustics, nearness, angles, frequencies)
        combs = values.view(np.float32).reshape(COMB, -1, len(nearness), len(angles), 2)
        frequencies = np.ascontiguousarray(frequencies.reshape(COMB, -1).T)
        spectra = Spectra(
            np.ascontiguousarray(combs.transpose(1, 2, 3, 4, 0)),
            (frequencies / acoustics.sound_speed).astype(np.float32),
            (np.abs(frequencies) * acoustics.loss).astype(np.float32),
        )
        origin = (float(nearness[0]), float(angles[0]))
        return cls(acoustics, frequencies, 1 / spacing, spectra, origin, tuple(steps.tolist()))

    def rays(self, group: Group, points: np.ndarray, elements: np.ndarray, dev: Device) -> Rays:
        """The rays from some elements, by index, to (n, 3) points in the group's box."""
        xp, acoustics = dev.xp, self.acoustics
        probe, knee, width = acoustics.probe, _knee(acoustics), acoustics.width / group.strips
        normals = np.sin(probe.azimuths[elements]), np.cos(probe.azimuths[elements])
        figures = np.array([*probe.positions[elements].T, *normals, group.ranges[elements]])
        x0, y0, z0, sine, cosine, bulk = dev.asarray(figures[..., None, None], np.float32)
        middles = (np.arange(group.strips)[:, None] - (group.strips - 1) / 2) * width
        x, y, z = dev.asarray(points.T, np.float32)
        x, y, z = x - x0, xp.abs(y - y0), z - z0
        along = xp.abs(x * cosine - z * sine - dev.asarray(middles, np.float32))
        depth = x * sine + z * cosine
        in_plane = along * along + depth * depth
        distance = xp.sqrt(in_plane + y * y)
        inverse, tangent = 1 / distance, y / xp.sqrt(in_plane)
        slant, nearness = along * inverse, knee / (distance + knee)
        spread = slant * (width / 2) + 1e-10
        bend = (1 - slant * slant) * inverse * (width**2 / 24)  # its mean over the strip
        obliquity = xp.maximum(depth * inverse, 0) if acoustics.soft else depth > 0
        stretch = spread * inverse
        return Rays(
            row=(nearness - self.origin[0]) * (1 / self.steps[0]),
            column=(xp.arctan(tangent) - self.origin[1]) * (1 / self.steps[1]),
            path=distance - bulk + bend,
            spread=spread,
            gain=inverse * obliquity * (1 / group.strips),
            row_step=spread * nearness * nearness * (-1 / (knee * self.steps[0])),
            column_step=stretch * tangent * (-1 / self.steps[1]),
            gain_step=stretch * (-1.0 - acoustics.soft),
        )


def _knee(acoustics: Acoustics) -> float:
    """The range at which the path to an element's end stops growing like 1 / range."""
    return acoustics.height / math.sqrt(8)


def _bounds(groups: Sequence[Group], acoustics: Acoustics) -> tuple[np.ndarray, np.ndarray]:
    """The least and greatest nearness and elevation angle of any ray to the groups."""
    boxes, knee = np.array([group.box for group in groups]), _knee(acoustics)
    nearest, farthest = acoustics.reach(boxes[:, 0], boxes[:, 1])
    nearest = np.maximum(nearest - acoustics.width / 2, 1e-9)
    farthest += acoustics.width / 2
    offsets = boxes[:, :, 1, None] - acoustics.probe.positions[:, 1]
    least = np.maximum(np.maximum(offsets[:, 0], -offsets[:, 1]), 0) / farthest
    greatest = np.minimum(np.abs(offsets).max(axis=1) / nearest, 1)
    low = knee / (farthest.max() + knee), np.arcsin(least.min())
    return np.array(low), np.array([knee / (nearest.min() + knee), np.arcsin(greatest.max())])


def _integrals(
    acoustics: Acoustics, nearness: np.ndarray, angles: np.ndarray, frequencies: np.ndarray
) -> np.ndarray:
    """(frequency, nearness, angle) by Gauss-Legendre quadrature. The frequencies are even steps."""
    ranges = _knee(acoustics) * (1 / np.clip(nearness, 1e-9, 1 - 1e-4) - 1)
    half, wavenumbers = acoustics.height / 2, 2 * np.pi * frequencies / acoustics.sound_speed
    closest = max(ranges.min() * np.cos(angles[-1]), acoustics.wavelength)
    bending = max(half / closest, half / (acoustics.probe.elevation_focus or np.inf))
    steepest = min(np.sin(angles[-1]) + bending, 2)  # path per height
    order = math.ceil(0.6 * wavenumbers[-1] * half * steepest + 2 * half / closest) + 6
    nodes, weights = np.polynomial.legendre.leggauss(order)
    heights, sines = nodes * half, np.sin(angles)[:, None]
    values = np.empty((len(frequencies), len(ranges), len(angles)), np.complex64)
    rows = max(_BLOCK // (len(angles) * order), 1)
    for first in range(0, len(ranges), rows):
        direct = ranges[first : first + rows, None, None]
        slant = np.sqrt(direct**2 - 2 * direct * sines * heights + heights**2 + 1e-12)
        excess = slant - direct - acoustics.lens(heights)
        terms = weights / 2 * (direct / slant) ** (1 + acoustics.soft)
        terms = (terms * np.exp(-1j * wavenumbers[0] * excess)).astype(np.complex64)
        turn = np.exp(-1j * (wavenumbers[1] - wavenumbers[0]) * excess).astype(np.complex64)
        fading, ones = (acoustics.loss * (direct - slant)).astype(np.float32), np.ones(order, "F")
        for index, frequency in enumerate(np.abs(frequencies).tolist()):
            faded = terms * np.exp(fading * frequency) if acoustics.loss else terms
            values[index, first : first + rows] = (faded.reshape(-1, order) @ ones).reshape(
                -1, len(angles)
            )
            terms *= turn
    return values
