"""The echoes between every pair of elements, group by group.

Scatterers are summed for the few pairs of a group's skeleton, at the few frequencies that its short
echo needs. Only then is the sum spread to all pairs, turned into samples and delayed.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from ldgpu.backends.cpu.device import Cpu
from ldgpu.backends.device import Device
from ldgpu.backends.responses import Spectra
from ldgpu.core.arrays import Array
from ldgpu.simulation.acoustics import Acoustics
from ldgpu.simulation.groups import Group
from ldgpu.simulation.responses import ResponseTable
from ldgpu.simulation.skeleton import find_skeleton
from ldgpu.simulation.time_axis import TimeAxis

_GROUPS_AT_ONCE = 32
_RAYS_AT_ONCE = {"cpu": 1 << 16, "cuda": 1 << 19}
_PAIRS_AT_ONCE = {"cpu": 1 << 10, "cuda": 1 << 16}  # on the CPU, what the cache holds


class _Echo(NamedTuple):
    """One group's echoes, before they are spread."""

    spectra: Array  # (rank, rank, 2 * frequency) float32 pairs, between the skeleton's elements
    weights: Array  # (element, rank) float32
    shifts: Array  # (element,) int32 whole samples of each element's bulk delay
    factors: Array  # (element, frequency) complex64: the rest of that delay, and attenuation


def pair_echoes(
    groups: Sequence[Group],
    acoustics: Acoustics,
    axis: TimeAxis,
    firing: np.ndarray,
    dev: Device,
    advance: Callable[[int], None],
) -> Array:
    """(firing element, element, time) echoes. `advance` is told how many scatterers were added.

    `firing` holds rising indices. No sum's order depends on the number of threads.
    """
    count, host = len(acoustics.probe), Cpu()
    traces = dev.xp.zeros((len(firing), count, axis.samples), axis.dtype)
    step = max(_PAIRS_AT_ONCE[dev.kind] // count, 1)
    blocks = [slice(first, first + step) for first in range(0, len(firing), step)]
    for combs in sorted({group.combs for group in groups}):
        alike = [group for group in groups if group.combs == combs]
        table = ResponseTable.covering(alike, acoustics)
        spectra = Spectra(*map(dev.asarray, table.spectra))
        synthesis = dev.asarray(_synthesis(table, axis))
        for first in range(0, len(alike), _GROUPS_AT_ONCE):
            batch = alike[first : first + _GROUPS_AT_ONCE]
            skeletons = host.map(partial(find_skeleton, table=table, host=host), batch)
            work = zip(batch, skeletons, strict=True)
            echoes = dev.map(partial(_echo, table, spectra, axis, dev), work)
            dev.map(partial(_spread, echoes, synthesis, traces, firing, dev), blocks)
            advance(sum(len(group.positions) for group in batch))
    if len(firing) == count:
        for row in range(1, count):  # reciprocity
            traces[row, :row] = traces[:row, row]
    return traces


def _echo(
    table: ResponseTable,
    spectra: Spectra,
    axis: TimeAxis,
    dev: Device,
    work: tuple[Group, tuple[np.ndarray, np.ndarray]],
) -> _Echo:
    group, (elements, weights) = work
    # Each way takes the root of an amplitude, which makes the sum over scatterers symmetric.
    roots = np.sqrt(group.amplitudes.astype(np.complex128))
    step = max(_RAYS_AT_ONCE[dev.kind] // (len(elements) * group.strips), 1)
    total: Array = 0
    for first in range(0, len(roots), step):
        rays = table.rays(group, group.positions[first : first + step], elements, dev)
        some = dev.asarray(roots[first : first + step], np.complex64)
        total = total + dev.loops("echoes").pair_spectra(spectra, rays, some)
    shifts, factors = _bulk_paths(group, table, axis)
    return _Echo(total.view(np.float32), *map(dev.asarray, (weights, shifts, factors)))


def _bulk_paths(group: Group, table: ResponseTable, axis: TimeAxis) -> tuple[np.ndarray, ...]:
    """Each element's share of the delay from the record's start to the group's onset."""
    acoustics, rate, frequencies = table.acoustics, axis.sampling_frequency, table.frequencies
    delays = group.ranges / acoustics.sound_speed + (group.onset - axis.start_time) / 2
    shifts = np.floor(delays * rate)
    turns = np.outer(group.onset / 2 - (delays - shifts / rate), frequencies)
    turns -= (axis.carrier or 0) * shifts[:, None] / rate
    phases = (2 * np.pi * (turns - np.rint(turns))).astype(np.float32)
    losses = np.outer(group.ranges, acoustics.loss * np.abs(frequencies)).astype(np.float32)
    return shifts.astype(np.int32), np.exp(-losses) * (np.cos(phases) + 1j * np.sin(phases))


def _synthesis(table: ResponseTable, axis: TimeAxis) -> np.ndarray:
    """The real matrix that applies the pulse to a spectrum, and takes one period's samples."""
    frequencies, carrier = table.frequencies.ravel(), axis.carrier or 0
    times = np.arange(int(table.period * axis.sampling_frequency) + 1) / axis.sampling_frequency
    waves = np.exp(
        2j * np.pi * (np.outer(frequencies, times) - carrier * (axis.start_time + times))
    )
    waves *= table.acoustics.pulse.spectrum(frequencies)[:, None] / table.period
    rows = np.stack([waves, 1j * waves], axis=1).reshape(-1, len(times))
    return rows.astype(np.complex64).view(np.float32) if carrier else rows.real.astype(np.float32)


def _spread(
    echoes: Sequence[_Echo],
    synthesis: Array,
    traces: Array,
    firing: np.ndarray,
    dev: Device,
    block: slice,
) -> None:
    """Add groups' echoes to a block of rows. Where all elements fire, half of the pairs do."""
    rows = dev.asarray(firing[block])
    first = block.start if len(firing) == traces.shape[1] else 0
    floats = traces.dtype.itemsize // 4
    for spectra, weights, shifts, factors in echoes:
        rank = len(spectra)
        halfway = (weights[rows] @ spectra.reshape(rank, -1)).view(np.complex64)
        halfway = halfway.reshape(len(rows), rank, -1) * factors[rows][:, None]
        pairs = (weights[first:] @ halfway.view(np.float32)).view(np.complex64)
        pairs *= factors[first:]
        windows = pairs.view(np.float32).reshape(-1, len(synthesis)) @ synthesis
        starts = (shifts[rows][:, None] + shifts[first:]) * floats
        windows = windows.reshape(*starts.shape, -1)
        dev.loops("echoes").add_windows(traces[block].view(np.float32), windows, starts)
