"""Pulse-echo point responses, as real RF pictures (z, x) with their origin at (z // 2, x // 2)."""

import math
from typing import Any

import numpy as np
from scipy import fft

from ldgpu.core import checks
from ldgpu.core.errors import InputError
from ldgpu.core.grid import Grid

_FWHM = math.sqrt(8 * math.log(2))  # of a Gaussian, in standard deviations
_MOST_AT_NYQUIST = 0.1  # of the peak of the amplitude spectrum
_ABOVE_NOISE = 20  # noise exceeds this multiple of its median power once in a million


def frequencies(grid: Grid) -> tuple[np.ndarray, np.ndarray]:
    """Axial (z, 1) and lateral (x,) frequencies of the grid's Fourier transform, in cycles/m."""
    (rows, columns), (axial, lateral) = grid.shape, grid.spacing
    return fft.fftfreq(rows, axial)[:, None], fft.fftfreq(columns, lateral)


def gaussian_pulse(
    grid: Grid, center_frequency: float, bandwidth: float, lateral_width: float, sound_speed: float
) -> np.ndarray:
    """A zero-phase pulse whose fractional `bandwidth` and `lateral_width` are amplitude FWHMs."""
    carrier = 2 * center_frequency / sound_speed
    axial_sigma, lateral_sigma = bandwidth * carrier / _FWHM, _FWHM / (2 * np.pi * lateral_width)
    reach = math.sqrt(-2 * math.log(_MOST_AT_NYQUIST))
    _check_sampled(grid, carrier + reach * axial_sigma, reach * lateral_sigma)
    _check_fits(grid, _FWHM / (2 * np.pi * axial_sigma), lateral_width)
    kz, kx = frequencies(grid)
    axial = sum(np.exp(-0.5 * ((kz - k) / axial_sigma) ** 2) for k in (carrier, -carrier))
    return _picture(axial * np.exp(-0.5 * (kx / lateral_sigma) ** 2))


def resampled_pulse(grid: Grid, samples: Any, spacing: tuple[float, float]) -> np.ndarray:
    """A measured RF response (z, x) with its own (axial, lateral) `spacing`, centred on `grid`.

    An ideal observer would take the measurement's noise for signal at every frequency. So the
    noise is read off the highest axial frequencies, and what does not rise above it is dropped.
    """
    pulse = checks.finite_array("The pulse", samples)
    if pulse.ndim != 2 or len(pulse) < 8 or pulse.shape[1] < 2 or not np.ptp(pulse):
        raise InputError(
            "The pulse must be a (z, x) picture of RF samples, at least 8 x 2 and not flat, but "
            f"has shape {pulse.shape}."
        )
    pulse = (pulse - np.median(pulse)) / np.abs(pulse).max()
    if len(steps := checks.finite_vector("The pulse's spacing", spacing)) != 2 or min(steps) <= 0:
        raise InputError(f"The pulse's spacing must be (axial, lateral) in metres, not {spacing}.")
    spectrum = fft.fft2(pulse)
    power = np.abs(spectrum) ** 2
    kz, kx = (fft.fftfreq(n, step) for n, step in zip(pulse.shape, spacing, strict=True))
    floor = _ABOVE_NOISE * np.median(power[np.abs(kz) * spacing[0] >= 0.4])
    band = power > _MOST_AT_NYQUIST**2 * power.max()
    if band[0].any() or floor > 0.25 * power.max():
        raise InputError(
            "The pulse has no clear axial carrier. Give RF samples, not an envelope, with depth "
            "down the rows and the noise well below the echo."
        )
    band &= power > floor
    _check_sampled(grid, np.abs(kz[band.any(1)]).max(), np.abs(kx[band.any(0)]).max())

    energy = np.abs(fft.ifft2(spectrum * (band & (kz > 0)[:, None]))) ** 2
    profiles = energy.sum(axis=1), energy.sum(axis=0)
    _check_fits(
        grid,
        *((own > own.max() / 4).sum() * step for own, step in zip(profiles, spacing, strict=True)),
    )
    axial, lateral = map(_transform, map(np.ravel, frequencies(grid)), profiles, spacing)
    transfer = axial @ pulse @ lateral.T
    return _picture(np.where(np.abs(transfer) ** 2 > floor, transfer, 0))


def _transform(wanted: np.ndarray, energy: np.ndarray, step: float) -> np.ndarray:
    """(frequency, sample) Fourier sums about the energy's centre, zero where samples alias."""
    position = np.arange(len(energy)) * step
    position -= np.average(position, weights=energy * (energy > energy.max() / 4))
    return np.exp(-2j * np.pi * wanted[:, None] * position) * (np.abs(wanted) * step < 0.5)[:, None]


def _picture(transfer: np.ndarray) -> np.ndarray:
    return fft.fftshift(fft.ifft2(transfer).real)


def _check_sampled(grid: Grid, axial: float, lateral: float) -> None:
    """Refuse a grid too coarse for a pulse that reaches these frequencies, in cycles/m."""
    for name, reach, step in zip(("axial", "lateral"), (axial, lateral), grid.spacing, strict=True):
        if 2 * reach * step > 1:
            raise InputError(
                f"The grid's {name} spacing of {step * 1e6:.3g} um is too coarse for this pulse. "
                f"It must be under {0.5e6 / reach:.3g} um."
            )


def _check_fits(grid: Grid, length: float, width: float) -> None:
    """Refuse a pulse of these FWHMs, in metres, if it would wrap round the periodic grid."""
    sides = np.multiply(grid.shape, grid.spacing)
    for name, size, side in zip(("longer", "wider"), (length, width), sides, strict=True):
        if size > side / 2:
            raise InputError(
                f"The pulse, at {size * 1e3:.3g} mm, is {name} than the grid's {side * 1e3:.3g} mm "
                "can hold. Check its units, or use a larger grid."
            )
