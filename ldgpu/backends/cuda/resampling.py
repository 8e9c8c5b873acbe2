"""Uploading samples, and launching ``kernels/resample.cu``."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from ldgpu.backends.cpu.device import Cpu
from ldgpu.backends.cuda import runtime
from ldgpu.backends.cuda.runtime import blocks, launch
from ldgpu.backends.tables import GUARD, Filter
from ldgpu.core.arrays import Array

_THREADS = 128
_TAPS_AT_ONCE = 1024  # with the inputs that a block spans at the most decimation, under 48 KB
_C_TYPES = {"h": "short", "f": "float", "d": "double", "F": "float2", "D": "double2"}
_STAGING_BYTES = 32 << 20


class Traces(NamedTuple):
    """Baseband traces (frame group, element, transmit, time, slot), and the frames to a group."""

    array: Array
    together: int


def upload(samples: np.ndarray) -> Array:
    """Copy (frame, transmit, element, time) samples to the GPU, while its kernels keep running.

    Two pinned buffers take turns: the host fills one while the other is sent. Only this thread
    waits. The copy must be kept until the work that reads it has finished.
    """
    xp, host = runtime.cupy(), Cpu()
    stream = _copy_stream(xp, xp.cuda.runtime.getDevice())
    step = max(_STAGING_BYTES // samples[0, 0].nbytes, 1)
    shape = (min(step, samples.shape[1]), *samples.shape[2:])
    buffers = [runtime.cupy("cupyx").empty_pinned(shape, samples.dtype) for _ in range(2)]
    with stream:
        result = xp.empty(samples.shape, samples.dtype)
        for frame in range(len(samples)):
            for first in range(0, samples.shape[1], step):
                piece = samples[frame, first : first + step]
                buffers.reverse()
                staged = buffers[0][: len(piece)]
                shares = (np.array_split(part, min(host.workers, 8)) for part in (staged, piece))
                host.map(lambda pair: np.copyto(*pair), zip(*shares, strict=True))
                stream.synchronize()  # frees the other buffer for the next piece
                result[frame, first : first + step].set(staged, stream=stream)
    stream.synchronize()
    return result


@cache
def _copy_stream(xp: Any, device: int) -> Any:
    """One per device: CuPy pools memory by stream, and a new one would reuse none."""
    return xp.cuda.Stream(non_blocking=True)


def trace_bytes(length: int) -> int:
    """Memory that one resampled trace of `length` samples takes, in the larger layout."""
    return 16 * (length + 2 * GUARD)


def resample(
    samples: Array, offsets: Array, scales: np.ndarray, fir: Filter, fold: bool, spent: Any
) -> Traces:
    """As on the CPU, in the layout that suits the number of frames.

    CuPy's pool reuses memory by itself, so nothing is made of `spent`.
    """
    xp = runtime.cupy()
    frames, transmits, elements, inputs = samples.shape
    outputs, taps = len(fir.starts), fir.taps.shape[1]
    together, length = 4 if frames >= 4 else 1, outputs + 2 * GUARD
    groups = blocks(frames, together)
    traces = xp.empty((groups, elements, transmits, length, max(together, 2)), np.complex64)
    last = np.minimum(np.arange(outputs) + _THREADS - 1, outputs - 1)
    staged = int((fir.starts[last] - fir.starts).max()) + min(taps, _TAPS_AT_ONCE)
    launch(
        "resample.cu",
        f"resample<{_C_TYPES[samples.dtype.char]}, {together}>",
        (elements * transmits, blocks(length, _THREADS), groups),
        (_THREADS,),
        *(samples, offsets, *map(xp.asarray, (scales, *fir))),
        *(frames, transmits, elements, inputs, outputs, taps, _TAPS_AT_ONCE),
        *(GUARD, int(fold), traces),
        shared_bytes=8 * staged,
    )
    return Traces(traces, together)
