"""Random fields whose statistics are known."""

import numpy as np
from scipy import fft

from ldgpu.core.grid import Grid

PIXEL = 1e-4


def grid_of(rows, columns):
    return Grid(x=(np.arange(columns) - (columns - 1) / 2) * PIXEL, z=np.arange(rows) * PIXEL)


def complex_field(seed, shape, fwhm):
    """Circular Gaussian noise whose correlation is a Gaussian of (axial, lateral) FWHM pixels."""
    rng = np.random.default_rng(seed)
    lags = [fft.fftfreq(size, 1 / size) for size in shape[-2:]]
    correlation = 0.5 ** ((2 * lags[0][:, None] / fwhm[0]) ** 2 + (2 * lags[1] / fwhm[1]) ** 2)
    noise = rng.standard_normal((*shape, 2), np.float32).view(np.complex64)[..., 0]
    gain = np.sqrt(abs(fft.fft2(correlation))).astype(np.float32)
    return fft.ifft2(noise * gain, norm="ortho")


def envelope(seed, shape, fwhm=(3, 3)):
    """Rayleigh speckle whose intensity has an autocovariance of the given FWHM."""
    return abs(complex_field(seed, shape, np.multiply(fwhm, np.sqrt(2))))


def side_by_side(lesion, background):
    """(..., n) and (..., m) values as images of one row, with their two masks."""
    images = np.concatenate([lesion, background], axis=-1)[..., None, :]
    mask = (np.arange(images.shape[-1]) < np.shape(lesion)[-1])[None]
    return images, mask, ~mask


def rayleigh(seed, decibels, trials=(), size=3000):
    """Independent Rayleigh pixels, with the lesion's contrast in decibels."""
    lesion, background = np.random.default_rng(seed).rayleigh(size=(2, *trials, size))
    return side_by_side(lesion * 10 ** (decibels / 20), background)


def true_gcnr(decibels):
    ratio = 10 ** (decibels / 10)
    return ratio ** (ratio / (1 - ratio)) - ratio ** (1 / (1 - ratio))
