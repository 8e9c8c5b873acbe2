"""An imaging system whose pulse comes from ldgpu's own simulator and delay-and-sum."""

import math
from dataclasses import replace

import numpy as np

from ldgpu.beamforming.beamformer import beamform
from ldgpu.beamforming.methods.custom import Method
from ldgpu.core import checks
from ldgpu.core.arrays import Array
from ldgpu.core.errors import InputError
from ldgpu.core.grid import Grid
from ldgpu.core.probe import Probe
from ldgpu.observers.maps import centred, even_grid, task_grid
from ldgpu.observers.system import SNR_DB, ImagingSystem
from ldgpu.simulation.phantoms import Scatterers
from ldgpu.simulation.simulator import simulate

_OVERSAMPLING = 32  # an ideal observer would take errors of interpolation for bandwidth
_AXIAL_STEP, _LATERAL_STEP = 1 / 10, 1 / 4  # in wavelengths, whatever the object's grid
_AXIAL_REACH = 12  # wavelengths from the point, within which its echo ends
_LATERAL_REACH = 16  # widths of the beam, within which its side lobes have faded


def simulated_system(
    probe: Probe,
    grid: Grid | None = None,
    *,
    depth: float = 20e-3,
    f_number: float = 1.0,
    snr_db: float = SNR_DB,
    device: str = "auto",
) -> ImagingSystem:
    """The system that images every point as `probe` images one on its axis.

    The pulse is the RF delay-and-sum image of that point, from a synthetic aperture, and so is
    in focus on transmit and on receive.

    Args:
        probe: Such as ``Probe.preset("L12-3v")``.
        grid: Of the object. By default that of `task_grid`.
        depth: Of the point, in metres.
        f_number: As for `beamform`. 0 is the whole aperture.
        snr_db: The variance of the background's echo over that of the noise.
        device: "auto", "cpu" or "cuda".
    """
    grid = even_grid(grid or task_grid())
    depth, f_number = checks.positive("The depth", depth), checks.non_negative("f_number", f_number)
    data = simulate(Scatterers([[0, 0, depth]], [1.0]), probe, device=device)
    # The taper at this field's edges widens the band, so the field follows the beam, not the grid.
    aperture = np.ptp(probe.positions[:, 0]) + probe.pitch
    width = 2 * min(_LATERAL_REACH * data.wavelength * max(f_number, depth / aperture, 1), depth)
    height = 2 * _AXIAL_REACH * data.wavelength
    if depth <= height / 2:
        raise InputError(f"The depth must be over {height * 500:.2g} mm, not {depth * 1e3:g} mm.")
    z, axial_window = _axis(height, _AXIAL_STEP * data.wavelength)
    x, lateral_window = _axis(width, _LATERAL_STEP * data.wavelength)
    pixels = Grid(x=x, z=depth + z)
    methods = {"rf": Method(_rf_sum, device_arrays=True)}
    images = beamform(
        data, pixels, methods, f_number=f_number, oversampling=_OVERSAMPLING, device=device
    )
    pulse = images["rf"][0] * axial_window[:, None] * lateral_window
    if np.allclose(pulse, pulse[:, ::-1], rtol=0, atol=1e-3 * np.abs(pulse).max()):
        pulse = (pulse + pulse[:, ::-1]) / 2  # exact symmetry makes the exact RF observer fast
    origin = {"pulse": "simulated", "probe": repr(probe), "depth_m": depth, "f_number": f_number}
    return replace(
        ImagingSystem.measured(pulse, pixels.spacing, grid, snr_db=snr_db), origin=origin
    )


def _rf_sum(aperture: Array, weights: Array) -> Array:
    return (aperture.real * weights).sum(axis=-1)


def _axis(extent: float, step: float) -> tuple[np.ndarray, np.ndarray]:
    """Positions about 0, and a taper over their outer half: a cut has every frequency."""
    positions = centred(2 * math.floor(extent / step / 2)) * step
    return positions, np.sin(np.pi * np.minimum(1 - np.abs(positions) * 2 / extent, 0.5)) ** 2
