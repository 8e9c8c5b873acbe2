"""Delay, interpolate and sum over transmits.

A vector holds a block of 4 x 4 pixels. Their echoes lie close together in any trace, usually within
16 samples. Those are then loaded once, and each pixel picks its two with a permutation.
"""

from typing import Any, NamedTuple

import numpy as np

from ldgpu.backends.cpu import lanes
from ldgpu.backends.cpu.compiler import aligned, compiled, inlined
from ldgpu.backends.cpu.lanes import (
    PAIRS,
    WIDTH,
    evens,
    high,
    join,
    load,
    low,
    odds,
    pointer,
    store,
)
from ldgpu.backends.cpu.trigonometry import phasor
from ldgpu.backends.tables import Clock

TILE_SHAPE = (64, 32)
"""Rows and columns whose tables and aperture data stay in a core's caches."""

FRAMES_TOGETHER = 1
"""Frames that one call of `focus` should be given."""

BATCH_FRAMES = 64
"""Frames past which a larger batch saves no more on the tables."""

_SIDE = 4  # pixels along a block's side
_GROUP = 4  # receivers that share each load of a transmit's table
_CHUNK = 16  # transmits whose traces, for one group, fit the first-level cache
_ENTRY = 3 * WIDTH


class Table(NamedTuple):
    """Delays and phasors by block of pixels, and by transmit or element."""

    bases: np.ndarray  # (block, n) a whole sample at or before the block's echoes
    reaches: np.ndarray  # (block, n) samples from there to the last echo; -1 if no weight
    entries: np.ndarray  # (block, n, 3, 16) samples from the base, and the phasor's two parts
    shape: tuple[int, int]


def tabulate(paths: np.ndarray, weights: np.ndarray, clock: Clock, weighted: bool) -> Table:
    """Turn (z, n, x) paths in metres into delays, and phasors that carry `weights` if asked."""
    rows, count, columns = paths.shape
    blocks = -(-rows // _SIDE) * (columns // _SIDE)
    bases, reaches = np.empty((blocks, count), np.int32), np.empty((blocks, count), np.float32)
    table = Table(bases, reaches, aligned((blocks, count, 3, WIDTH)), (rows, columns))
    _tabulate(paths, weights, *clock, weighted, *table[:3])
    return table


def focus(
    traces: np.ndarray,
    frames: range,
    transmit: Table,
    receive: Table,
    transmits: range,
    halo: int,
    fold: bool,
) -> np.ndarray:
    """Aperture data (frame, z, element, x), summed over `transmits`.

    An element may be left zero at a pixel unless it has weight within `halo` rows of it.
    A negative `halo` asks for every element. With `fold`, receiver r sums transmits 0 to r.
    """
    (rows, columns), (blocks, elements) = receive.shape, receive.bases.shape
    groups = -(-elements // _GROUP)
    wanted = np.ones((groups, blocks), bool)
    if halo >= 0:
        _find_wanted(receive.reaches, columns // _SIDE, -(-halo // _SIDE), wanted)
    aperture = aligned((len(frames), rows, elements, columns), np.complex64)
    sums = aligned((blocks, _GROUP, 2, WIDTH))
    span = (transmits.start, transmits.stop)
    for frame, out in zip(frames, aperture, strict=True):
        _focus(traces[frame], transmit[:3], receive[:3], wanted, span, fold, sums, out)
    return aperture


@inlined
def _load_block(start: Any, offset: int, stride: int, rows_below: int) -> Any:
    """Four numbers from each of four rows. Past the tile's last row, that row repeats."""
    second, third, fourth = min(1, rows_below), min(2, rows_below), min(3, rows_below)
    return join(
        join(load(start, offset, _SIDE), load(start, offset + second * stride, _SIDE)),
        join(load(start, offset + third * stride, _SIDE), load(start, offset + fourth * stride, 4)),
    )


@compiled
def _tabulate(
    paths: Any,
    weights: Any,
    samples_per_metre: float,
    turns_per_sample: float,
    offsets: Any,
    turns: Any,
    weighted: bool,
    bases: Any,
    reaches: Any,
    entries: Any,
) -> None:
    rows, count, columns = paths.shape
    across, stride = columns // _SIDE, count * columns
    path_at, weight_at, entry_at = pointer(paths), pointer(weights), pointer(entries)
    for row in range(0, rows, _SIDE):
        for index in range(count):
            for column in range(across):
                block, at = row // _SIDE * across + column, row * stride + index * columns
                path = _load_block(path_at, at + _SIDE * column, stride, rows - 1 - row)
                weight = _load_block(weight_at, at + _SIDE * column, stride, rows - 1 - row)
                sample = path * samples_per_metre + offsets[index]
                base = np.floor(lanes.smallest(sample))
                delay = lanes.single(sample - base)
                turn = base * turns_per_sample + turns[index]
                cosine, sine = phasor(delay * turns_per_sample + (turn - np.floor(turn)))
                if weighted:
                    cosine, sine = cosine * weight, sine * weight
                bases[block, index] = base
                reaches[block, index] = lanes.largest(delay)
                if lanes.largest(weight) == 0:
                    reaches[block, index] = -1 - reaches[block, index]
                entry = (block * count + index) * _ENTRY
                store(entry_at, entry, delay)
                store(entry_at, entry + WIDTH, join(cosine, sine))


@compiled
def _find_wanted(reaches: Any, across: int, halo: int, wanted: Any) -> None:
    """Mark (group, block) where the group has weight within `halo` blocks above or below."""
    blocks, elements = reaches.shape
    wanted[:] = False
    for block in range(blocks):
        for element in range(elements):
            if reaches[block, element] >= 0:
                for other in range(block - halo * across, block + halo * across + 1, across):
                    if 0 <= other < blocks:
                        wanted[element // _GROUP, other] = True


@inlined
def _echo(
    start: Any, trace: int, length: int, base: int, delay: Any, close: bool
) -> tuple[Any, Any]:
    """A trace, interpolated linearly at `base + delay` samples. Its guards answer for outside."""
    if close:
        window = load(start, trace + 2 * min(max(base, 0), length - WIDTH), PAIRS)
        real, imag = evens(window), odds(window)
        real0, real1 = lanes.permute(real, delay, 0), lanes.permute(real, delay, 1)
        imag0, imag1 = lanes.permute(imag, delay, 0), lanes.permute(imag, delay, 1)
    else:
        index = lanes.minimum(lanes.maximum(lanes.floor(delay) + base, 0), length - 2)
        fours = lanes.gather_fours(start, trace, index)
        real, imag = evens(fours), odds(fours)
        real0, real1, imag0, imag1 = evens(real), odds(real), evens(imag), odds(imag)
    fraction = delay - lanes.floor(delay)
    return real0 + fraction * (real1 - real0), imag0 + fraction * (imag1 - imag0)


@inlined
def _add_turned(total: Any, echo: Any, cosine: Any, sine: Any) -> tuple[Any, Any]:
    real, imag = echo
    return total[0] + real * cosine - imag * sine, total[1] + real * sine + imag * cosine


@inlined
def _load_pair(start: Any, offset: int) -> tuple[Any, Any]:
    return load(start, offset, WIDTH), load(start, offset + WIDTH, WIDTH)


@compiled
def _focus(
    traces: Any,
    transmit: Any,
    receive: Any,
    wanted: Any,
    span: tuple[int, int],
    fold: bool,
    sums: Any,
    aperture: Any,
) -> None:
    elements, transmits, length = traces.shape
    tx_bases, tx_reaches, tx_entries = transmit
    rx_bases, rx_reaches, rx_entries = receive
    start, tx_at, rx_at, sum_at = (
        pointer(traces),
        pointer(tx_entries),
        pointer(rx_entries),
        pointer(sums),
    )
    step = 2 * length
    for group in range(len(wanted)):
        # A last, short group repeats the last element.
        r0 = group * _GROUP
        r1, r2, r3 = min(r0 + 1, elements - 1), min(r0 + 2, elements - 1), min(r0 + 3, elements - 1)
        t0, t1, t2, t3 = r0 * transmits, r1 * transmits, r2 * transmits, r3 * transmits
        stop = min(span[1], r3 + 1) if fold else span[1]
        sums[:] = 0
        for first in range(span[0], stop, _CHUNK):
            for block in range(len(tx_bases)):
                if not wanted[group, block]:
                    continue
                row, at = block * elements, block * _GROUP * 2 * WIDTH
                d0, d1 = load(rx_at, (row + r0) * _ENTRY, 16), load(rx_at, (row + r1) * _ENTRY, 16)
                d2, d3 = load(rx_at, (row + r2) * _ENTRY, 16), load(rx_at, (row + r3) * _ENTRY, 16)
                b0, b1 = rx_bases[block, r0], rx_bases[block, r1]
                b2, b3 = rx_bases[block, r2], rx_bases[block, r3]
                reach = np.float32(0)
                for element in range(r0, r3 + 1):
                    reach = max(reach, rx_reaches[block, element], -1 - rx_reaches[block, element])
                s0, s1 = _load_pair(sum_at, at), _load_pair(sum_at, at + 32)
                s2, s3 = _load_pair(sum_at, at + 64), _load_pair(sum_at, at + 96)
                for t in range(first, min(first + _CHUNK, stop)):
                    if tx_reaches[block, t] < 0:
                        continue
                    close = lanes.can_permute() and tx_reaches[block, t] + reach < WIDTH - 1.01
                    entry, base = (block * transmits + t) * _ENTRY, tx_bases[block, t]
                    delay = load(tx_at, entry, WIDTH)
                    cosine, sine = _load_pair(tx_at, entry + WIDTH)
                    if not fold or t <= r0:
                        echo = _echo(start, (t0 + t) * step, length, base + b0, delay + d0, close)
                        s0 = _add_turned(s0, echo, cosine, sine)
                    if not fold or t <= r1:
                        echo = _echo(start, (t1 + t) * step, length, base + b1, delay + d1, close)
                        s1 = _add_turned(s1, echo, cosine, sine)
                    if not fold or t <= r2:
                        echo = _echo(start, (t2 + t) * step, length, base + b2, delay + d2, close)
                        s2 = _add_turned(s2, echo, cosine, sine)
                    echo = _echo(start, (t3 + t) * step, length, base + b3, delay + d3, close)
                    s3 = _add_turned(s3, echo, cosine, sine)
                store(sum_at, at, join(join(s0[0], s0[1]), join(s1[0], s1[1])))
                store(sum_at, at + 64, join(join(s2[0], s2[1]), join(s3[0], s3[1])))
        _finish(sums, rx_entries, r0, r3 + 1, aperture)


@compiled
def _finish(sums: Any, entries: Any, first: int, stop: int, aperture: Any) -> None:
    """Turn a group's sums by their receive phasors, and lay the blocks out as rows."""
    rows, elements, columns = aperture.shape
    sum_at, entry_at, out = pointer(sums), pointer(entries), pointer(aperture)
    zero, stride = lanes.full(0, WIDTH), 2 * elements * columns
    for row in range(0, rows, _SIDE):
        for element in range(first, stop):
            for column in range(0, columns, _SIDE):
                block = (row * (columns // _SIDE) + column) // _SIDE
                total = _load_pair(sum_at, (block * _GROUP + element - first) * 2 * WIDTH)
                cosine, sine = _load_pair(entry_at, (block * elements + element) * _ENTRY + WIDTH)
                real, imag = _add_turned((zero, zero), total, cosine, sine)
                pixels = lanes.interleave(join(real, imag))
                at = row * stride + 2 * (element * columns + column)
                store(out, at, low(low(pixels)))
                if row + 1 < rows:
                    store(out, at + stride, high(low(pixels)))
                if row + 2 < rows:
                    store(out, at + 2 * stride, low(high(pixels)))
                if row + 3 < rows:
                    store(out, at + 3 * stride, high(high(pixels)))
