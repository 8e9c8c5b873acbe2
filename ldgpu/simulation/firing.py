"""Any transmit, as a delayed and weighted sum of the echoes between pairs of elements."""

import math
from dataclasses import dataclass

import numpy as np

from ldgpu.backends.device import Device
from ldgpu.core.arrays import Array
from ldgpu.core.errors import InputError
from ldgpu.core.transmits import Transmits
from ldgpu.simulation.acoustics import Acoustics
from ldgpu.simulation.time_axis import TimeAxis, lossless_rate

_MARGIN = 32  # samples at each end, over which echoes that the record cuts off are faded
_RECEIVERS_AT_ONCE = 16


@dataclass(frozen=True, eq=False)
class Firing:
    """How the elements fire.

    Attributes:
        elements: Rising indices of those that ever do.
        strengths, times: (transmit, one of those elements). A silent one has the earliest time.
    """

    elements: np.ndarray
    strengths: np.ndarray
    times: np.ndarray

    @classmethod
    def of(cls, transmits: Transmits, acoustics: Acoustics) -> "Firing":
        if not isinstance(transmits, Transmits):
            raise InputError("transmits must be such as SyntheticAperture() or PlaneWaves(angles).")
        strengths = transmits.amplitudes(acoustics.probe)
        times = transmits.firing_times(acoustics.probe, acoustics.sound_speed)
        times = np.where(strengths != 0, times, times[strengths != 0].min())
        elements = np.flatnonzero(strengths.any(axis=0))
        return cls(elements, strengths[:, elements], times[:, elements])

    @property
    def span(self) -> tuple[float, float]:
        """The earliest and the latest firing time."""
        return float(self.times.min()), float(self.times.max())

    @property
    def _one_by_one(self) -> bool:
        """Whether every transmit is one pair's echo as it is."""
        alone = (np.count_nonzero(self.strengths, axis=1) == 1) & (self.strengths.sum(axis=1) == 1)
        return bool(alone.all() and not self.times.any())

    def pair_axis(self, axis: TimeAxis, acoustics: Acoustics) -> TimeAxis:
        """The axis that pairs' echoes need: free of aliasing, and long enough for every delay."""
        if self._one_by_one:
            return axis
        from scipy.fft import next_fast_len

        factor = math.ceil(lossless_rate(acoustics, axis.carrier) / axis.sampling_frequency)
        rate, (earliest, latest) = factor * axis.sampling_frequency, self.span
        needed = factor * axis.samples + math.ceil((latest - earliest) * rate) + 2 * _MARGIN
        start = axis.start_time - latest - _MARGIN / rate
        return TimeAxis(start, rate, next_fast_len(needed, real=True), axis.carrier)

    def combine(self, pairs: Array, given: TimeAxis, wanted: TimeAxis, dev: Device) -> Array:
        """(transmit, element, time) echoes on the axis `wanted`, from those of `pair_echoes`."""
        if self._one_by_one:
            rows = self.strengths.argmax(axis=1)
            return pairs if np.array_equal(rows, range(len(pairs))) else pairs[dev.asarray(rows)]
        xp, fft, length = dev.xp, dev.scipy("fft"), given.samples
        forward, backward = (fft.fft, fft.ifft) if given.carrier else (fft.rfft, fft.irfft)
        steering = dev.asarray(self._steering(given, wanted))
        edge = np.minimum(np.arange(length), np.arange(length)[::-1]) / _MARGIN
        fade = dev.asarray(np.sin(np.pi / 2 * np.minimum(edge, 1)) ** 2, np.float32)
        factor = round(given.sampling_frequency / wanted.sampling_frequency)
        result = xp.empty((len(self.times), pairs.shape[1], wanted.samples), wanted.dtype)

        def receive(first: int) -> None:
            some = slice(first, first + _RECEIVERS_AT_ONCE)
            spectra = xp.ascontiguousarray(forward(pairs[:, some] * fade).transpose(2, 0, 1))
            echoes = backward((steering @ spectra).transpose(1, 2, 0), n=length)
            result[:, some] = echoes[..., : factor * wanted.samples : factor]

        dev.map(receive, range(0, pairs.shape[1], _RECEIVERS_AT_ONCE))
        return result

    def _steering(self, given: TimeAxis, wanted: TimeAxis) -> np.ndarray:
        """(frequency, transmit, element) factors that weight, delay and move to the new start."""
        bins = np.fft.fftfreq if given.carrier else np.fft.rfftfreq
        frequencies = bins(given.samples, 1 / given.sampling_frequency)
        delays = self.times + given.start_time - wanted.start_time
        carried = self.strengths * np.exp(-2j * np.pi * (given.carrier or 0) * self.times)
        steering = np.empty((len(frequencies), *delays.shape), np.complex64)
        for factors, frequency in zip(steering, frequencies, strict=True):
            factors[...] = carried * np.exp(-2j * np.pi * frequency * delays)
        return steering
