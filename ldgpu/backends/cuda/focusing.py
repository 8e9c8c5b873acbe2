"""Launching ``kernels/tabulate.cu`` and ``kernels/focus.cu``."""

import numpy as np

from ldgpu.backends.cuda import runtime
from ldgpu.backends.cuda.resampling import Traces
from ldgpu.backends.cuda.runtime import blocks, launch
from ldgpu.backends.tables import Clock
from ldgpu.core.arrays import Array

TILE_SHAPE = (4096, 4096)
"""Only memory limits a tile."""

FRAMES_TOGETHER = 8
"""Frames that one call of `focus` should be given: a multiple of the four that share a load."""

BATCH_FRAMES = 32
"""Frames past which a larger batch would only delay the first upload's overlap."""

PATCH = (16, 8)
"""Columns and rows of pixels to a block. ``benchmarks/gpu_check.py`` tries others."""

RECEIVERS = {1: 8, 4: 4}
"""Elements to a thread, by the frames to a thread. ``benchmarks/gpu_check.py`` tries others."""

_THREADS = 256


def tabulate(paths: Array, weights: Array, clock: Clock, weighted: bool) -> Array:
    """Turn (z, n, x) paths in metres into delays, and phasors that carry `weights` if asked."""
    entries = runtime.cupy().empty((*paths.shape, 4), np.float32)
    launch(
        "tabulate.cu",
        "tabulate",
        (blocks(paths.size, _THREADS),),
        (_THREADS,),
        *(paths, weights, *map(np.float64, clock[:2]), clock.offsets, clock.turns, int(weighted)),
        *(*paths.shape[1:], np.int64(paths.size), entries),
    )
    return entries


def focus(
    traces: Traces,
    frames: range,
    transmit: Array,
    receive: Array,
    transmits: range,
    halo: int,
    fold: bool,
) -> Array:
    """Aperture data (frame, z, element, x), as on the CPU."""
    rows, elements, columns, _ = receive.shape
    together, receivers = traces.together, RECEIVERS[traces.together]
    aperture = runtime.cupy().empty((len(frames), rows, elements, columns), np.complex64)
    patches = blocks(columns, PATCH[0]) * blocks(rows, PATCH[1])
    groups = blocks(frames.stop, together) - frames.start // together
    launch(
        "focus.cu",
        f"focus<{together}, {receivers}>",
        (patches, blocks(elements, receivers), groups),
        PATCH,
        *(traces.array, transmit, receive, rows, columns, *traces.array.shape[1:4]),
        *(frames.start, len(frames), transmits.start, transmits.stop, halo, int(fold), aperture),
    )
    return aperture
