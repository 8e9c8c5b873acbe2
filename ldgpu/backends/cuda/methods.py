"""Launching the methods' kernels, which share the layouts of ``kernels/aperture.cuh``."""

from typing import Any

import numpy as np

from ldgpu.backends.cuda.runtime import blocks, cupy, launch
from ldgpu.core.arrays import Array

_THREADS = 128


def das(aperture: Array, weights: Array) -> Array:
    """Delay and sum."""
    return _image("das", aperture, weights)


def cf(aperture: Array, weights: Array, bare: bool) -> Array:
    """The coherence factor, times `das` unless `bare`."""
    return _image("cf", aperture, weights, int(bare))


def dmas(aperture: Array, weights: Array) -> Array:
    """Delay, multiply and sum."""
    return _image("dmas", aperture, weights)


def compound(aperture: Array, weights: Array, parts: int) -> Array:
    """The sum of the envelopes of `parts` subapertures."""
    return _image("compound", aperture, weights, parts)


def slsc(aperture: Array, weights: Array, lags: int, fraction: float, half_kernel: int) -> Array:
    """Short-lag spatial coherence over `lags` lags or, if that is 0, `fraction` of the aperture."""
    norms = cupy().empty(aperture.shape, np.float32)
    _each_pixel("slsc.cu", "slsc_norms", aperture, weights, half_kernel, norms)
    return _image("slsc", aperture, weights, norms, lags, np.float64(fraction), half_kernel)


def _image(method: str, aperture: Array, weights: Array, *options: Any) -> Array:
    frames, rows, _, columns = aperture.shape
    image = cupy().empty((frames, rows, columns), np.float32)
    _each_pixel(f"{method}.cu", method, aperture, weights, *options, image)
    return image


def _each_pixel(file: str, kernel: str, aperture: Array, weights: Array, *rest: Any) -> None:
    grid = (blocks(aperture.size // aperture.shape[2], _THREADS),)
    launch(file, kernel, grid, (_THREADS,), aperture, weights, *aperture.shape, *rest)
