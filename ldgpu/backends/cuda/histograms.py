"""Histograms of two regions of many images, in one launch with a block per image."""

import numpy as np

from ldgpu.backends.cuda import runtime
from ldgpu.core.arrays import Array

C_TYPES = {4: "float", 8: "double"}
"""The kernels' template argument, by the size of a pixel in bytes."""

_BINNINGS = ("equal-share", "uniform", "given")  # in the order of the kernel's enum
_STATIC_SHARED_BYTES = 1024  # more than the kernel declares


def histograms(
    images: Array,
    pixels: Array | None,
    lesion_size: int,
    bins: int,
    binning: str,
    edges: Array,
    ordered: Array | None,
) -> tuple[Array, Array]:
    """See `ldgpu.backends.cpu.histograms.histograms`."""
    cupy, count = runtime.cupy(), len(images)
    if pixels is None:
        pixels = cupy.arange(images.shape[1], dtype=np.int64)
    size = len(pixels)
    below, distance = cupy.empty((count, 2, bins + 1), np.int32), cupy.empty(count, np.float64)
    shared_bytes = size * images.itemsize
    in_shared = shared_bytes + _STATIC_SHARED_BYTES <= runtime.shared_memory_limit()
    keep = ordered is not None
    if ordered is None:
        ordered = cupy.empty((1, 1) if in_shared else (count, size), images.dtype)
    runtime.launch(
        "histograms.cu",
        f"histograms<{C_TYPES[images.itemsize]}, {str(in_shared).lower()}>",
        (count,),
        (_threads(size),),
        *(images, np.int64(images.shape[1]), pixels, lesion_size, size - lesion_size),
        *(bins, _BINNINGS.index(binning), int(keep), ordered, edges, below, distance),
        shared_bytes=shared_bytes if in_shared else 0,
    )
    return below, distance


def _threads(size: int) -> int:
    """Whole warps, with about eight comparisons a thread between barriers."""
    return min(1024, 32 * runtime.blocks(size, 16 * 32))
