"""Stored samples to baseband traces, (frame, element, transmit, real or imaginary, time).

Traces are filtered 64 at a time, side by side in the lanes, so that every tap is one broadcast.
"""

from typing import Any

import numpy as np

from ldgpu.backends.cpu.compiler import aligned, compiled, inlined
from ldgpu.backends.cpu.device import Cpu
from ldgpu.backends.cpu.interpolation import GROUP
from ldgpu.backends.cpu.lanes import (
    WIDTH,
    evens,
    full,
    interleave,
    join,
    load,
    odds,
    pointer,
    store,
    swap_pairs,
)
from ldgpu.backends.tables import GUARD, Filter

_TRACES = 64
_FLOATS = 2 * _TRACES
_OUTPUTS = WIDTH  # filtered before they are written out, which keeps them in the first-level cache


def upload(samples: np.ndarray) -> np.ndarray:
    """The loops read the samples where they lie."""
    return samples


def trace_bytes(length: int) -> int:
    """Memory that one resampled trace of `length` samples takes."""
    return 8 * _padded(length)


def resample(
    samples: np.ndarray,
    offsets: np.ndarray,
    scales: np.ndarray,
    fir: Filter,
    fold: bool,
    spent: Any,
) -> np.ndarray:
    """Filter ``(samples - offsets) * scales`` into traces between two guards of zeros.

    Args:
        samples: (frame, transmit, element, time).
        offsets: (frame, transmit, element) float64.
        scales: (frame,) float64.
        fir: The filter.
        fold: Add trace (i, j) to trace (j, i) for i > j. What is left of (i, j) is not focused.
        spent: Traces that are done with, or None. Reusing their memory saves faulting it in.
    """
    frames, transmits, elements, length = samples.shape
    shape = (frames, elements, transmits, 2, _padded(len(fir.starts)))
    fits = spent is not None and spent.shape[1:] == shape[1:] and len(spent) >= frames
    traces = spent[:frames] if fits else aligned(shape)
    receivers, senders = np.divmod(np.arange(elements * transmits), transmits)
    if fold:
        receivers, senders = receivers[senders <= receivers], senders[senders <= receivers]
        for element in range(elements):  # a group of receivers sums as far as its last does
            traces[:, element, element + 1 : element + GROUP] = 0
    pairs = np.column_stack([senders, receivers])

    def run(job: tuple[int, np.ndarray]) -> None:
        frame, share = job
        inputs = aligned((length, _TRACES), np.complex64)
        outputs = aligned((_OUTPUTS + 2, _TRACES), np.complex64)
        inputs[:] = 0
        for first in range(0, len(share), _TRACES):
            group = share[first : first + _TRACES]
            _gather(samples[frame], offsets[frame], scales[frame], group, fold, inputs)
            _filter(inputs, *fir, outputs, group, traces[frame])

    shares = np.split(pairs, range(16 * _TRACES, len(pairs), 16 * _TRACES))
    Cpu().map(run, [(frame, share) for frame in range(frames) for share in shares])
    return traces


def _padded(length: int) -> int:
    """An odd number of cache lines, so that neighbouring traces fall in different cache sets."""
    return 16 * ((length + 2 * GUARD + 15) // 16 | 1)


@compiled
def _gather(samples: Any, offsets: Any, scale: float, pairs: Any, fold: bool, inputs: Any) -> None:
    is_real = np.isrealobj(samples)
    for lane in range(len(pairs)):
        sender, receiver = pairs[lane, 0], pairs[lane, 1]
        trace, offset = samples[sender, receiver], offsets[sender, receiver]
        if fold and sender != receiver:
            twin, offset = samples[receiver, sender], offset + offsets[receiver, sender]
            for time in range(len(trace)):
                real = (trace[time].real - offset + twin[time].real) * scale
                imag = (np.float64(trace[time].imag) + twin[time].imag) * scale
                inputs[time, lane] = complex(real, real if is_real else imag)
        else:
            for time in range(len(trace)):
                real, imag = (trace[time].real - offset) * scale, trace[time].imag * scale
                inputs[time, lane] = complex(real, real if is_real else imag)


@compiled
def _filter(
    inputs: Any,
    starts: Any,
    phases: Any,
    taps: Any,
    mixers: Any,
    outputs: Any,
    pairs: Any,
    traces: Any,
) -> None:
    source, weights, turns, sink = pointer(inputs), pointer(taps), pointer(mixers), pointer(outputs)
    count, length = len(starts), taps.shape[1]
    signs = join(full(-1, 1), full(1, 1))
    for first in range(0, count, _OUTPUTS):
        for output in range(first, min(first + _OUTPUTS, count)):
            start, total = starts[output], full(0, _FLOATS)
            for tap in range(max(0, -start), min(length, len(inputs) - start)):
                weight = load(weights, 2 * (phases[output] * length + tap), 2)
                total += weight * load(source, (start + tap) * _FLOATS, _FLOATS)
            turn = load(turns, 2 * output, 2)
            mixed = total * evens(turn) + swap_pairs(total) * (signs * odds(turn))
            store(sink, (output - first) * _FLOATS, mixed)
        _lay_out(sink, pairs, pointer(traces), traces.shape, GUARD + first)
    for lane in range(len(pairs)):
        traces[pairs[lane, 1], pairs[lane, 0], :, :GUARD] = 0
        traces[pairs[lane, 1], pairs[lane, 0], :, GUARD + count :] = 0


@inlined
def _lay_out(outputs: Any, pairs: Any, traces: Any, shape: Any, time: int) -> None:
    """Turn 16 times of all traces into 16 numbers of each, a square at a time.

    The square passes through the two spare rows that follow the outputs.
    """
    for square in range(0, 2 * len(pairs), WIDTH):
        rows = _transposed(outputs, square)
        store(outputs, _OUTPUTS * _FLOATS, rows)
        for part in range(square, min(square + WIDTH, 2 * len(pairs))):
            trace = pairs[part // 2, 1] * shape[1] + pairs[part // 2, 0]
            row = load(outputs, _OUTPUTS * _FLOATS + (part - square) * WIDTH, WIDTH)
            store(traces, (2 * trace + part % 2) * shape[3] + time, row)


@inlined
def _four_rows(start: Any, at: int) -> Any:
    upper = join(load(start, at, WIDTH), load(start, at + _FLOATS, WIDTH))
    return join(
        upper, join(load(start, at + 2 * _FLOATS, WIDTH), load(start, at + 3 * _FLOATS, WIDTH))
    )


@inlined
def _transposed(start: Any, at: int) -> Any:
    """Four perfect shuffles transpose a square of 16 x 16."""
    upper = join(_four_rows(start, at), _four_rows(start, at + 4 * _FLOATS))
    lower = join(_four_rows(start, at + 8 * _FLOATS), _four_rows(start, at + 12 * _FLOATS))
    square = join(upper, lower)
    for _ in range(4):
        square = interleave(square)
    return square
