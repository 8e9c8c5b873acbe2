"""The focusing pass: batches of frames, bands of depth and tiles, within a memory budget."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ldgpu.backends.device import Device
from ldgpu.backends.tables import COLUMN_MULTIPLE, GUARD, Clock
from ldgpu.beamforming.batches import Batch, batches
from ldgpu.beamforming.default_grid import is_steered
from ldgpu.beamforming.demodulation import Demodulator
from ldgpu.beamforming.geometry import element_rays, transmit_rays
from ldgpu.beamforming.options import Focusing
from ldgpu.beamforming.polarity import inverted_transmits
from ldgpu.beamforming.reach import check_grid, echo_times
from ldgpu.beamforming.tile import Scene, Tile
from ldgpu.beamforming.tiling import Stretch, stretches, tile_points
from ldgpu.core import checks
from ldgpu.core.channel_data import ChannelData
from ldgpu.core.grid import AnyGrid
from ldgpu.core.lazy import LazyFrames

Consumer: TypeAlias = Callable[[Tile, slice, Stretch, Stretch], None]
"""Takes a tile, with its frames within the batch, its rows and its columns."""

_TABLE_BYTES = 64  # per pixel and transmit or element, with the temporaries of the geometry
_ROW_MULTIPLE = 4


@dataclass(frozen=True)
class Needs:
    """What the methods ask of the focusing pass.

    Attributes:
        margin: Rows and columns of neighbours.
        every_element: Whether elements without weight must be focused too.
        sum_only: Whether only the weighted sum over elements is used.
        result_bytes: Memory that the results take per pixel and frame.
    """

    margin: tuple[int, int] = (0, 0)
    every_element: bool = False
    sum_only: bool = False
    result_bytes: int = 4


class _Band(NamedTuple):
    """Rows whose traces are resampled together, and the resampled times that they need."""

    rows: list[Stretch]
    outputs: range


class Focuser:
    """A plan for focusing `data` on `grid`. Making one checks both, and reads no samples."""

    def __init__(
        self,
        data: ChannelData,
        grid: AnyGrid,
        focusing: Focusing,
        needs: Needs,
        device: Device,
        budget: int | None = None,
    ) -> None:
        budget = device.memory_budget() if budget is None else budget
        budget = checks.whole_number("memory_budget", budget)
        self.data, self.grid, self.device = data, grid, device
        self.focusing, self.needs = focusing.settled(steers=is_steered(data, grid)), needs
        self.demodulator = Demodulator.design(data, focusing.oversampling)
        self.waves = data.transmits.wavefronts(data.probe, data.sound_speed)
        self.inverted = inverted_transmits(data)
        check_grid(data, self.waves, grid, self.focusing)
        self.scene = Scene(grid, data.wavelength)
        self.loops = device.loops("focusing")
        self.folded = needs.sum_only and self._is_reciprocal()
        rows, self.columns = self._tiles(budget // 4)
        self.bands = self._bands(rows, 3 * budget // 4)
        outputs = [band.outputs for band in self.bands]
        span = range(min(o.start for o in outputs), max(o.stop for o in outputs))
        self.times = self.demodulator.inputs(span, data.shape[3])
        self._spent: Any = None
        self.batch_size = self._batch_size(3 * budget // 4)

    def batches(self) -> Iterator[Batch]:
        """The frames, in order, ready for `run`."""
        return batches(self.data, self.batch_size, self.times, self.device)

    def run(self, batch: Batch, consume: Consumer) -> None:
        """Focus a batch, handing each tile to `consume`, perhaps from several threads."""
        device = self.device
        scales = np.exp2(-batch.exponents.astype(np.float64))
        for band in self.bands:
            fir = self.demodulator.filter(band.outputs, self.times.start)
            traces = device.loops("resampling").resample(
                batch.samples, device.asarray(batch.offsets), scales, fir, self.folded, self._spent
            )
            work = partial(self._run_tile, batch, traces, self._clocks(band), consume)
            device.map(work, [(rows, columns) for rows in band.rows for columns in self.columns])
            self._spent = traces if device.kind == "cpu" and len(self.bands) == 1 else None
            del traces, work  # before the next band's are made
        device.synchronize()  # the batch's memory may now take the next upload

    def _run_tile(
        self,
        batch: Batch,
        traces: Any,
        clocks: tuple[Clock, Clock],
        consume: Consumer,
        place: tuple[Stretch, Stretch],
    ) -> None:
        data, device, loops = self.data, self.device, self.loops
        x, z = map(device.asarray, tile_points(self.grid, *place))
        receive = element_rays(device.xp, data.probe, self.focusing, x, z)
        transmit = transmit_rays(device.xp, data.probe, self.waves, data.wavelength, x, z, receive)
        tables = (
            loops.tabulate(*transmit, clocks[0], True),
            loops.tabulate(*receive, clocks[1], False),
        )
        units = device.asarray(np.exp2(batch.exponents), np.float32)
        halo = -1 if self.needs.every_element else self.needs.margin[0]
        for frames in _runs(batch.live, loops.FRAMES_TOGETHER):
            live, weights = batch.live[frames.start], receive.weights
            if not (live.all() or self.needs.sum_only):
                # An element is active where it listened to some transmit that reaches the pixel.
                listened = device.asarray(live.T, np.float32) @ abs(transmit.weights)
                weights = weights * (listened > 0)
            focus = partial(loops.focus, traces, frames, *tables, halo=halo, fold=self.folded)
            span = slice(frames.start, frames.stop)
            tile = Tile(
                device,
                self.scene,
                weights,
                place[1].size,
                batch.exponents[span],
                units[span],
                data.shape[1],
                focus,
            )
            consume(tile, span, *place)

    def _is_reciprocal(self) -> bool:
        """Whether traces (i, j) and (j, i) have the same delay and weight at every pixel."""
        waves, data = self.waves, self.data
        starts = data.start_times - waves.lead / data.sound_speed
        in_order = np.array_equal(waves.ends[:, 0], np.arange(len(data.probe)))
        same_carrier = not data.is_iq or not np.ptp(data.start_times)
        alike = waves.single_element.all() and not self.inverted.any() and not np.ptp(starts)
        return bool(in_order and alike and same_carrier)

    def _clocks(self, band: _Band) -> tuple[Clock, Clock]:
        """Of the transmits, which carry every constant, and of the elements."""
        data, device = self.data, self.device
        rate = data.sampling_frequency * float(self.demodulator.ratio)
        carrier = data.demodulation_frequency if data.is_iq else data.probe.frequency
        assert carrier is not None
        first = band.outputs.start - GUARD
        offsets = (self.waves.lead / data.sound_speed - data.start_times) * rate - first
        # RF was mixed down from its first sample on, and IQ on the transmits' clock.
        turns = carrier * (first / rate + data.start_times * data.is_iq) + self.inverted / 2
        zeros = device.xp.zeros(len(data.probe))
        scale = rate / data.sound_speed, carrier / rate
        transmit = Clock(*scale, device.asarray(offsets), device.asarray(turns))
        return transmit, Clock(*scale, zeros, zeros)

    def _tiles(self, budget: int) -> tuple[list[Stretch], list[Stretch]]:
        _, transmits, elements, _ = self.data.shape
        per_pixel = (
            _TABLE_BYTES * (transmits + elements) + 32 * elements * self.loops.FRAMES_TOGETHER
        )
        pixels = budget // (per_pixel * self.device.workers)
        most_rows, most_columns = self.loops.TILE_SHAPE
        width = max(min(most_columns, self.grid.shape[1], 2 * math.isqrt(pixels)), COLUMN_MULTIPLE)
        width += -width % COLUMN_MULTIPLE
        height = min(most_rows, pixels // width)
        return (
            stretches(self.grid.shape[0], height, self.needs.margin[0], _ROW_MULTIPLE),
            stretches(self.grid.shape[1], width, self.needs.margin[1], COLUMN_MULTIPLE),
        )

    def _bands(self, rows: list[Stretch], budget: int) -> list[_Band]:
        """Halve the rows until one frame's traces fit the budget."""
        span = slice(rows[0].computed.start, rows[-1].computed.stop)
        rate = self.data.sampling_frequency * float(self.demodulator.ratio)
        first, last = echo_times(self.data, self.waves, self.grid, span)
        count = self.demodulator.outputs(self.data.shape[3])
        start = min(max(math.floor(first * rate) - 1, 0), count - 1)
        band = _Band(rows, range(start, max(min(math.ceil(last * rate) + 2, count), start + 1)))
        if len(rows) == 1 or self._trace_bytes(band) <= budget:
            return [band]
        half = len(rows) // 2
        return self._bands(rows[:half], budget) + self._bands(rows[half:], budget)

    def _trace_bytes(self, band: _Band) -> int:
        one_trace = self.device.loops("resampling").trace_bytes(len(band.outputs))
        return math.prod(self.data.shape[1:3]) * one_trace

    def _batch_size(self, budget: int) -> int:
        frames, samples = self.data.shape[0], self.data.samples
        per_frame = max(map(self._trace_bytes, self.bands))
        per_frame += math.prod(self.grid.shape) * self.needs.result_bytes
        as_it_lies = self.device.kind == "cpu" and not isinstance(samples, LazyFrames)
        if not (as_it_lies and samples.flags.c_contiguous):
            per_frame += 3 * samples.nbytes // frames  # this batch, the next, and a conversion
        most = min(max(budget // per_frame, 1), self.loops.BATCH_FRAMES)
        even = math.ceil(frames / math.ceil(frames / most))
        return min(even + -even % self.loops.FRAMES_TOGETHER, most)


def _runs(live: np.ndarray, longest: int) -> Iterator[range]:
    """Consecutive frames that have the same live elements, and so the same receive weights."""
    for _, group in groupby(range(len(live)), key=lambda frame: live[frame].tobytes()):
        frames = list(group)
        for first in range(frames[0], frames[-1] + 1, longest):
            yield range(first, min(first + longest, frames[-1] + 1))
