"""Launching the measures of coherence."""

import numpy as np

from ldgpu.backends.cuda import runtime
from ldgpu.backends.cuda.per_pixel import each_pixel, new_images
from ldgpu.core.arrays import Array


def cf(aperture: Array, weights: Array, bins: int) -> Array:
    """The coherence factor, generalized to `bins` spatial frequencies on each side of zero."""
    return each_pixel("cf.cu", "cf", aperture, weights, bins, new_images(aperture))


def phase_spread(aperture: Array, weights: Array) -> Array:
    """The phases' standard deviation, with their cut at pi or at 0, whichever makes it less."""
    return each_pixel("pcf.cu", "phase_spread", aperture, weights, new_images(aperture))


def slsc(aperture: Array, weights: Array, lags: int, fraction: float, half_kernel: int) -> Array:
    """Short-lag spatial coherence over `lags` lags or, if that is 0, `fraction` of the aperture."""
    norms = runtime.cupy().empty(aperture.shape, np.float32)
    each_pixel("slsc.cu", "slsc_norms", aperture, weights, half_kernel, norms)
    options = (norms, lags, fraction, half_kernel)
    return each_pixel("slsc.cu", "slsc", aperture, weights, *options, new_images(aperture))
