"""Ranks of the pixels of many images."""

import numpy as np

from ldgpu.backends.cuda import runtime
from ldgpu.backends.cuda.histograms import C_TYPES
from ldgpu.core.arrays import Array

_THREADS = 256


def look_up_ranks(values: Array, table: Array) -> Array:
    """See `ldgpu.backends.cpu.ranks.look_up_ranks`."""
    cupy = runtime.cupy()
    result = cupy.empty(values.shape, np.float32)
    runtime.launch(
        "ranks.cu",
        f"look_up_ranks<{C_TYPES[values.itemsize]}>",
        (runtime.blocks(values.size, _THREADS),),
        (_THREADS,),
        *(values, cupy.ascontiguousarray(cupy.sort(values, axis=1)), table, result),
        *(np.int64(values.size), values.shape[1]),
    )
    return result
