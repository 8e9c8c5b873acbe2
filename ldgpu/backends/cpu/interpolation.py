"""The innermost loop of focusing: the echoes of one block of 16 pixels, from a few traces.

A block's echoes lie close together in any trace, usually within 16 or 32 samples. With AVX-512
those are loaded once, and each pixel picks its two by a permutation. Otherwise each pixel loads its
own. The guards of zeros around a trace answer for all times outside it.
"""

from typing import Any

import numpy as np

from ldgpu.backends.cpu import lanes
from ldgpu.backends.cpu.compiler import inlined
from ldgpu.backends.cpu.lanes import (
    PAIRS,
    WIDTH,
    evens,
    gather_pairs,
    join,
    load,
    odds,
    permute,
    prefetch,
    store,
)

GROUP = 4
"""Receivers that share each load of a transmit's entry."""

ENTRY = 3 * WIDTH
"""Floats in a table's entry for one block: delays from its base, cosines and sines."""

_MARGIN = 1.01  # a window also holds the sample after the last echo, whatever the rounding


@inlined
def add_echoes(
    traces: Any, sizes: Any, transmit: Any, receive: Any, reach: float, sums: Any
) -> None:
    """Add some transmits' echoes to the sums of a group of receivers.

    Args:
        traces: A pointer, and the offset of the first receiver's first trace.
        sizes: Samples in a trace, whose real parts precede its imaginary ones, and
            floats from one receiver's traces to the next's.
        transmit: Pointers to a table's bases and entries, the first index, and a count.
        receive: The same.
        reach: The most samples from the sum of two bases to an echo.
        sums: A pointer, and the offset of the first receiver's sums.
    """
    if not lanes.can_permute() or receive[3] < GROUP or reach > PAIRS - _MARGIN:
        for member in range(receive[3]):
            _add_scattered(traces, sizes, transmit, receive, sums, member)
    elif reach > WIDTH - _MARGIN:
        _add_close(traces, sizes, transmit, receive, sums, True)
    else:
        _add_close(traces, sizes, transmit, receive, sums, False)


@inlined
def load_pair(start: Any, offset: int) -> tuple[Any, Any]:
    """Two vectors that follow each other."""
    return load(start, offset, WIDTH), load(start, offset + WIDTH, WIDTH)


@inlined
def add_turned(total: Any, echo: Any, cosine: Any, sine: Any) -> tuple[Any, Any]:
    """total + echo * (cosine + i sine)."""
    real, imag = echo
    return total[0] + real * cosine - imag * sine, total[1] + real * sine + imag * cosine


@inlined
def _between(delay: Any, real0: Any, real1: Any, imag0: Any, imag1: Any) -> tuple[Any, Any]:
    fraction = lanes.fraction(delay)
    return real0 + fraction * (real1 - real0), imag0 + fraction * (imag1 - imag0)


@inlined
def _picked(x: Any, y: Any, delay: Any) -> tuple[Any, Any]:
    x0, x1 = permute(x, delay, 0), permute(x, delay, 1)
    return _between(delay, x0, x1, permute(y, delay, 0), permute(y, delay, 1))


@inlined
def _close_echo(start: Any, trace: int, length: int, base: int, delay: Any, wide: bool) -> Any:
    # Unsigned, a time before the trace lies after it, where there are zeros too.
    at = trace + np.int64(min(np.uint64(base), np.uint64(length - PAIRS)))
    prefetch(start, at + PAIRS)  # for the rows below
    prefetch(start, at + PAIRS + length)
    if wide:
        return _picked(load(start, at, PAIRS), load(start, at + length, PAIRS), delay)
    return _picked(load(start, at, WIDTH), load(start, at + length, WIDTH), delay)


@inlined
def _add_close(traces: Any, sizes: Any, transmit: Any, receive: Any, sums: Any, wide: bool) -> None:
    (start, trace), (length, stride), (sum_at, at) = traces, sizes, sums
    (tx_bases, tx_at, first, count), (rx_bases, rx_at, r, _) = transmit, receive
    b0, b1, b2, b3 = rx_bases[r], rx_bases[r + 1], rx_bases[r + 2], rx_bases[r + 3]
    d0, d1 = load(rx_at, r * ENTRY, WIDTH), load(rx_at, (r + 1) * ENTRY, WIDTH)
    d2, d3 = load(rx_at, (r + 2) * ENTRY, WIDTH), load(rx_at, (r + 3) * ENTRY, WIDTH)
    s0, s1 = load_pair(sum_at, at), load_pair(sum_at, at + PAIRS)
    s2, s3 = load_pair(sum_at, at + 2 * PAIRS), load_pair(sum_at, at + 3 * PAIRS)
    for t in range(first, first + count):
        base, delay = tx_bases[t], load(tx_at, t * ENTRY, WIDTH)
        cosine, sine = load_pair(tx_at, t * ENTRY + WIDTH)
        e0 = _close_echo(start, trace, length, base + b0, delay + d0, wide)
        e1 = _close_echo(start, trace + stride, length, base + b1, delay + d1, wide)
        e2 = _close_echo(start, trace + 2 * stride, length, base + b2, delay + d2, wide)
        e3 = _close_echo(start, trace + 3 * stride, length, base + b3, delay + d3, wide)
        s0, s1 = add_turned(s0, e0, cosine, sine), add_turned(s1, e1, cosine, sine)
        s2, s3 = add_turned(s2, e2, cosine, sine), add_turned(s3, e3, cosine, sine)
        trace += 2 * length
    store(sum_at, at, join(join(s0[0], s0[1]), join(s1[0], s1[1])))
    store(sum_at, at + 2 * PAIRS, join(join(s2[0], s2[1]), join(s3[0], s3[1])))


@inlined
def _add_scattered(
    traces: Any, sizes: Any, transmit: Any, receive: Any, sums: Any, member: int
) -> None:
    (start, trace), (length, stride), (sum_at, at) = traces, sizes, sums
    (tx_bases, tx_at, first, count), (rx_bases, rx_at, r, _) = transmit, receive
    own_base, own_delay = rx_bases[r + member], load(rx_at, (r + member) * ENTRY, WIDTH)
    trace, at = trace + member * stride, at + member * PAIRS
    total = load_pair(sum_at, at)
    for t in range(first, first + count):
        delay = load(tx_at, t * ENTRY, WIDTH) + own_delay
        index = lanes.floor(delay) + (tx_bases[t] + own_base)
        index = lanes.minimum(lanes.maximum(index, 0), length - 2)
        x, y = gather_pairs(start, trace, index), gather_pairs(start, trace + length, index)
        cosine, sine = load_pair(tx_at, t * ENTRY + WIDTH)
        total = add_turned(
            total, _between(delay, evens(x), odds(x), evens(y), odds(y)), cosine, sine
        )
        trace += 2 * length
    store(sum_at, at, join(total[0], total[1]))
