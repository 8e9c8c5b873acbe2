"""Path lengths and weights per pixel, for either device. The hot loops know no other geometry."""

import math
from typing import Any, NamedTuple

import numpy as np

from ldgpu.beamforming.options import Focusing
from ldgpu.core.arrays import Array
from ldgpu.core.probe import Probe
from ldgpu.core.wavefronts import Wavefronts

_FOCAL_ZONE = 3.0
"""Half the depth, in wavelengths times f-number squared, over which a focusing wave is flat."""


class Rays(NamedTuple):
    """(z, n, x) tables, n being transmits or elements."""

    paths: Array  # float64, in metres
    weights: Array  # float32


def element_rays(xp: Any, probe: Probe, focusing: Focusing, x: Array, z: Array) -> Rays:
    """From each element to the pixels at `x` and `z`, which broadcast to (z, x).

    The aperture is measured from each element's normal.
    """
    at_x, at_y, at_z = (_column(xp, axis) for axis in probe.positions.T)
    across, along = x[:, None] - at_x, z[:, None] - at_z
    paths = across**2 + (along**2 + at_y**2)
    xp.sqrt(paths, out=paths)
    if not focusing.f_number:
        return Rays(paths, xp.ones(paths.shape, np.float32))
    across, along = across.astype(np.float32), along.astype(np.float32)
    if probe.azimuths.any():
        along, across = _rotate(xp, across, along, probe.azimuths.astype(np.float32))
    # The edge of the aperture is where 2 f_number |across| = along.
    steepness = np.float32(2 * focusing.f_number) / xp.maximum(along, np.float32(1e-12))
    inside = (abs(across) + np.float32(1e-12)) * -steepness + np.float32(1)
    return Rays(paths, _ramp(xp, inside, max(focusing.taper, 1e-9)))


def transmit_rays(
    xp: Any, probe: Probe, waves: Wavefronts, wavelength: float, x: Array, z: Array, receive: Rays
) -> Rays:
    """From each transmit's time zero to the pixels, less the wave's lead, which is a constant.

    A single element transmits as it receives, so its rays are taken from `receive`.
    """
    single, elements = waves.single_element, waves.ends[:, 0]
    if not single.any():
        return _wave_rays(xp, probe, waves, wavelength, x, z)
    if single.all() and np.array_equal(elements, np.arange(len(probe))):
        return receive
    own = Rays(*(xp.take(table, xp.asarray(elements), axis=1) for table in receive))
    if single.all():
        return own
    shared = _wave_rays(xp, probe, waves, wavelength, x, z)
    return Rays(*(xp.where(_column(xp, single), *pair) for pair in zip(own, shared, strict=True)))


def _wave_rays(
    xp: Any, probe: Probe, waves: Wavefronts, wavelength: float, x: Array, z: Array
) -> Rays:
    """Plane, diverging and focused waves, in coordinates along and across each beam."""
    origin_x, origin_z = (_column(xp, axis) for axis in waves.origin.T)
    along, across = _rotate(xp, x[:, None] - origin_x, z[:, None] - origin_z, waves.angle)
    curvature = _column(xp, waves.curvature)
    focuses = waves.curvature > 0

    # The beam's edges are the rays through the aperture's ends, here traced back to along = 0.
    end_along, end_across = waves.beam_coordinates(probe.positions[waves.ends])
    edges = end_across / np.maximum(1 - waves.curvature[:, None] * end_along, 1e-3)
    width = np.ptp(edges, axis=1) + probe.pitch + 1e-9

    paths, narrowing, curved = along, xp.ones_like(curvature), None
    if waves.curvature.any():
        narrowing = 1 - curvature * along  # of the beam; negative past the focus
        distance = xp.sqrt(narrowing**2 + (curvature * across) ** 2)
        sag = curvature * across**2 / (abs(narrowing) + distance + 1e-12)
        if focuses.any():
            # The wavefront flips from concave to convex. A real one is flat in between, and
            # a model that flipped at once would draw a seam along the focal depth.
            zone = _FOCAL_ZONE * wavelength / (np.where(focuses, waves.curvature, 1e12) * width**2)
            curved = _ramp(xp, abs(narrowing) / _column(xp, zone), 1.0)
            sag *= xp.sign(narrowing) * curved
        paths = along - sag

    depth, across, narrowing = (v.astype(np.float32) for v in (along, across, narrowing))
    depth = xp.maximum(depth, np.float32(wavelength))
    middle, widths = (_column(xp, v.astype(np.float32)) for v in (edges.mean(axis=1), width))
    # Diffraction blurs each edge by a Fresnel zone, and leaves a focus as wide as its main lobe.
    lobe = wavelength * depth / widths
    waist = lobe * depth * xp.maximum(curvature, 0).astype(np.float32) / widths
    breadth = xp.sqrt(narrowing**2 + waist**2)  # of the beam, in aperture widths
    off_axis = abs(across - middle * narrowing)
    outside = off_axis - widths / 2 * abs(narrowing)
    weights = _ramp(xp, 1 - outside / (xp.sqrt(wavelength * depth * breadth) + lobe), 1.0)
    if curved is not None:
        # Flat beams that were summed across their whole width would lose lateral resolution. So
        # near the focus only the nearest count, and they stand in for the others.
        spacing = _column(xp, _focus_spacing(waves, wavelength, width).astype(np.float32))
        reach = xp.maximum(lobe / 2, 2 * spacing - lobe / 2)
        falloff = xp.sqrt(1 + (math.pi**2 / 9 - 2 / 3) * (reach / lobe) ** 2)  # of a sinc there
        nearest = _ramp(xp, 1 - off_axis / reach, 1.0) * (widths * breadth / reach * falloff)
        narrows = _column(xp, np.clip(2 - 2 * zone, 0, 1))  # unless the focus is too weak for that
        weights += (nearest - weights) * ((1 - curved) * narrows).astype(np.float32)
        # Fewer beams overlap where they are narrow. Weighting each by its amplitude, which
        # energy conservation gives, keeps the focal depth as bright as the rest.
        weights /= xp.where(_column(xp, focuses), xp.sqrt(breadth), np.float32(1))
    return Rays(paths, weights)


def _focus_spacing(waves: Wavefronts, wavelength: float, width: np.ndarray) -> np.ndarray:
    """(transmit,) gap to the next focus, up to four main lobes, which the weights bridge."""
    focuses = waves.curvature > 0
    depth = focuses / np.where(focuses, waves.curvature, 1)
    foci = waves.origin @ [1, 1j] + 1j * depth * np.exp(-1j * waves.angle)
    gaps = np.abs(foci[:, None] - foci)
    nearest = np.where(gaps > wavelength / 100, gaps, np.inf).min(axis=1)
    return np.where(np.isfinite(nearest), np.minimum(nearest, 4 * wavelength * depth / width), 0)


def _column(xp: Any, values: np.ndarray) -> Array:
    """A value per transmit or element, shaped to broadcast over (z, n, x)."""
    return xp.asarray(np.ascontiguousarray(values)[None, :, None])


def _rotate(xp: Any, x: Array, z: Array, angles: np.ndarray) -> tuple[Array, Array]:
    """Components along and across directions at `angles` from z."""
    sine, cosine = _column(xp, np.sin(angles)), _column(xp, np.cos(angles))
    return x * sine + z * cosine, x * cosine - z * sine


def _ramp(xp: Any, values: Array, end: float) -> Array:
    """A raised cosine, from 0 where `values` is 0 to 1 where it is `end`. Overwrites `values`."""
    xp.clip(values, 0, end, out=values)
    values *= math.pi / 2 / end
    xp.sin(values, out=values)
    values *= values
    return values
