"""Launching the sums over subapertures."""

import numpy as np

from ldgpu.backends.cuda.per_pixel import each_pixel
from ldgpu.backends.cuda.runtime import cupy
from ldgpu.core.arrays import Array


def quarters(aperture: Array, weights: Array) -> Array:
    """(4, frame, z, x) complex weighted sums. Active element k is in part floor(4 k / N)."""
    frames, rows, _, columns = aperture.shape
    sums = cupy().empty((4, frames, rows, columns), np.complex64)
    return each_pixel("subapertures.cu", "quarters", aperture, weights, sums)
