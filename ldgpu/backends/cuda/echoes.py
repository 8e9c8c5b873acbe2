"""The simulator's loops: kernels form the responses and add the windows, and cuBLAS sums."""

import numpy as np

from ldgpu.backends.cuda import runtime
from ldgpu.backends.responses import COMB, Rays, Spectra
from ldgpu.core.arrays import Array

_THREADS = 256


def pair_spectra(spectra: Spectra, rays: Rays, roots: Array) -> Array:
    """(element, element, frequency) sums over scatterers of ``(root H_i) (root H_j)``."""
    values = _respond(spectra, rays, roots)
    sums = values @ values.transpose(0, 2, 1)
    return runtime.cupy().ascontiguousarray(sums.transpose(1, 2, 0))


def add_windows(traces: Array, windows: Array, starts: Array) -> None:
    """Add (row, column, time) windows, from `starts` on, to the last columns of the traces."""
    grid = (runtime.blocks(windows.size, _THREADS),)
    arguments = (traces, windows, starts, *windows.shape, *traces.shape[1:])
    runtime.launch("windows.cu", "add_windows", grid, (_THREADS,), *arguments)


def _respond(spectra: Spectra, rays: Rays, roots: Array) -> Array:
    """(frequency, element, scatterer) ``root * response``."""
    cupy = runtime.cupy()
    elements, _, scatterers = rays.row.shape
    combs, rows, columns = spectra.table.shape[:3]
    result = cupy.empty((combs * COMB, elements, scatterers), np.complex64)
    grid = (runtime.blocks(elements * scatterers, _THREADS), combs)
    arrays = (result, *spectra, *map(cupy.ascontiguousarray, rays), roots)
    sizes = (*rays.row.shape, rows, columns)
    runtime.launch("responses.cu", "responses", grid, (_THREADS,), *arrays, *sizes)
    return result
