"""Delay, interpolate and sum over transmits. A vector holds a block of 4 x 4 pixels."""

from typing import Any, NamedTuple

import numpy as np

from ldgpu.backends.cpu import lanes
from ldgpu.backends.cpu.compiler import aligned, compiled, inlined
from ldgpu.backends.cpu.interpolation import ENTRY, GROUP, add_echoes, add_turned, load_pair
from ldgpu.backends.cpu.lanes import (
    PAIRS,
    WIDTH,
    high,
    join,
    load,
    low,
    pointer,
    prefetch,
    store,
)
from ldgpu.backends.cpu.trigonometry import phasor
from ldgpu.backends.tables import Clock

TILE_SHAPE = (128, 32)
"""Rows and columns whose tables and aperture data stay in a core's caches."""

FRAMES_TOGETHER = 1
"""Frames that one call of `focus` should be given."""

BATCH_FRAMES = 64
"""Frames past which a larger batch saves no more on the tables."""

_SIDE = 4  # pixels along a block's side
_CHUNK = 8  # transmits whose traces, for one group, fit the first-level cache
_TEAM = 4  # groups that use a chunk's tables while those are in the second-level cache


class Table(NamedTuple):
    """Delays and phasors by block of pixels, and by transmit or element."""

    bases: np.ndarray  # (block, n) a whole sample at or before the block's echoes
    entries: np.ndarray  # (block, n, 3, 16) samples from the base, and the phasor's two parts
    reach: np.ndarray  # (block,) the most samples from a base to an echo
    spans: np.ndarray  # (block, 2) the range of n outside which there is no weight
    active: np.ndarray  # (block, n) whether there is weight
    shape: tuple[int, int]


def tabulate(paths: np.ndarray, weights: np.ndarray, clock: Clock, weighted: bool) -> Table:
    """Turn (z, n, x) paths in metres into delays, and phasors that carry `weights` if asked."""
    rows, count, columns = paths.shape
    blocks = -(-rows // _SIDE) * (columns // _SIDE)
    padded = count | 1  # so that the blocks' entries fall in different cache sets
    table = Table(
        bases=np.empty((blocks, padded), np.int32),
        entries=aligned((blocks, padded, 3, WIDTH)),
        reach=np.zeros(blocks, np.float32),
        spans=np.tile([count, 0], (blocks, 1)),
        active=np.empty((blocks, count), bool),
        shape=(rows, columns),
    )
    _tabulate(paths, weights, *clock, weighted, *table[:5])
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
    (rows, columns), (blocks, elements) = receive.shape, receive.active.shape
    groups = -(-elements // GROUP)
    wanted = np.ones((groups, blocks), bool)
    if halo >= 0:
        _find_wanted(receive.active, columns // _SIDE, -(-halo // _SIDE), wanted)
    aperture = aligned((len(frames), rows, elements, columns), np.complex64)
    sums = aligned((_TEAM, blocks, GROUP, 2, WIDTH))
    span = (transmits.start, transmits.stop)
    for frame, out in zip(frames, aperture, strict=True):
        _focus(traces[frame], transmit[:4], receive[:4], wanted, span, fold, sums, out)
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
    entries: Any,
    reach: Any,
    spans: Any,
    active: Any,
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
                reach[block] = max(reach[block], lanes.largest(delay))
                active[block, index] = lanes.largest(weight) > 0
                if active[block, index]:
                    spans[block, 0], spans[block, 1] = min(spans[block, 0], index), index + 1
                entry = (block * entries.shape[1] + index) * ENTRY
                store(entry_at, entry, delay)
                store(entry_at, entry + WIDTH, join(cosine, sine))


@compiled
def _find_wanted(active: Any, across: int, halo: int, wanted: Any) -> None:
    """Mark (group, block) where the group has weight within `halo` blocks above or below."""
    blocks, elements = active.shape
    wanted[:] = False
    for block in range(blocks):
        for element in range(elements):
            if active[block, element]:
                for other in range(block - halo * across, block + halo * across + 1, across):
                    if 0 <= other < blocks:
                        wanted[element // GROUP, other] = True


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
    elements = len(traces)
    for leader in range(0, len(wanted), _TEAM):
        team = range(leader, min(leader + _TEAM, len(wanted)))
        sums[:] = 0
        for first in range(span[0], span[1], _CHUNK):
            for group in team:
                members = group * GROUP, min((group + 1) * GROUP, elements)
                stop = min(first + _CHUNK, span[1], members[1] if fold else span[1])
                if first < stop:
                    chunk, own = (first, stop), sums[group - leader]
                    _add_chunk(traces, transmit, receive, chunk, members, wanted[group], own)
        for group in team:
            stop = min((group + 1) * GROUP, elements)
            _finish(sums[group - leader], receive[1], group * GROUP, stop, aperture)


@compiled
def _add_chunk(
    traces: Any, transmit: Any, receive: Any, chunk: Any, members: Any, wanted: Any, sums: Any
) -> None:
    """Add a range of transmits to the sums of a range of receivers, in each wanted block."""
    _, transmits, _, length = traces.shape
    tx_bases, tx_entries, tx_reach, tx_spans = transmit
    rx_bases, rx_entries, rx_reach, _ = receive
    for block in range(len(wanted)):
        first, stop = max(chunk[0], tx_spans[block, 0]), min(chunk[1], tx_spans[block, 1])
        if first < stop and wanted[block]:
            tx_at, rx_at = block * tx_bases.shape[1] + first, block * rx_bases.shape[1] + members[0]
            for entry in range(GROUP):  # the next block's, which lie too far off to be foreseen
                prefetch(pointer(rx_entries), (rx_at + rx_bases.shape[1] + entry) * ENTRY)
            for line in range(0, _CHUNK * ENTRY, WIDTH):
                prefetch(pointer(tx_entries), (tx_at + tx_bases.shape[1]) * ENTRY + line)
            add_echoes(
                (pointer(traces), 2 * length * (members[0] * transmits + first)),
                (length, 2 * length * transmits),
                (pointer(tx_bases), pointer(tx_entries), tx_at, stop - first),
                (pointer(rx_bases), pointer(rx_entries), rx_at, members[1] - members[0]),
                tx_reach[block] + rx_reach[block],
                (pointer(sums), block * GROUP * PAIRS),
            )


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
                total = load_pair(sum_at, (block * GROUP + element - first) * 2 * WIDTH)
                entry = (block * entries.shape[1] + element) * ENTRY
                cosine, sine = load_pair(entry_at, entry + WIDTH)
                real, imag = add_turned((zero, zero), total, cosine, sine)
                pixels = lanes.interleave(join(real, imag))
                at = row * stride + 2 * (element * columns + column)
                store(out, at, low(low(pixels)))
                if row + 1 < rows:
                    store(out, at + stride, high(low(pixels)))
                if row + 2 < rows:
                    store(out, at + 2 * stride, low(high(pixels)))
                if row + 3 < rows:
                    store(out, at + 3 * stride, high(high(pixels)))
