"""Launching the kernels that share the layouts of ``kernels/aperture.cuh``."""

from typing import Any

import numpy as np

from ldgpu.backends.cuda import runtime
from ldgpu.backends.cuda.runtime import blocks, launch
from ldgpu.core.arrays import Array

_THREADS = 128


def new_images(aperture: Array, dtype: type = np.float32) -> Array:
    """Empty (frame, z, x) images for aperture data."""
    frames, rows, _, columns = aperture.shape
    return runtime.cupy().empty((frames, rows, columns), dtype)


def each_pixel(file: str, kernel: str, aperture: Array, weights: Array, *rest: Any) -> Array:
    """Run a thread per pixel. The last argument is the kernel's output, and is returned."""
    grid = (blocks(aperture.size // aperture.shape[2], _THREADS),)
    launch(file, kernel, grid, (_THREADS,), aperture, weights, *aperture.shape, *rest)
    return rest[-1]
