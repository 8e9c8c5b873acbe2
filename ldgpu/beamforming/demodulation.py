"""The filter that takes RF or IQ, at any rate, to baseband traces fit for linear interpolation.

It is a windowed sinc that depends on the acquisition's figures alone, never on the samples. So
beamforming stays linear, and a frame's image does not depend on the other frames.
"""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Self

import numpy as np

from ldgpu.backends.tables import Filter
from ldgpu.core.channel_data import ChannelData
from ldgpu.core.errors import InputError

_BANDWIDTH = 0.75  # assumed at the least, whatever the probe states
_TOP_OF_BAND = 2.5  # in centre frequencies; RF above it is noise, and the second harmonic below
_EDGE_ERROR = 0.005  # relative L2 error allowed for cutting the sinc short
_SHORTEST = 8  # periods
_MOST_TAPS = 1024  # for a band of half the sampling rate or more; a narrower one's sinc is wider
_MOST_PER_PERIOD = 2000  # samples of RF
_MOST_DECIMATION = 32


@dataclass(frozen=True)
class Demodulator:
    """Keeps the band `low` to `high`, mixes it down by `shift`, and resamples it by `ratio`.

    Frequencies are in cycles per input sample. Output j lies at input position ``j / ratio``.
    """

    low: float
    high: float
    shift: float
    ratio: Fraction
    length: int  # of the filter, in input samples; even
    is_iq: bool
    notch: float  # input samples over which the taps are made to cancel DC; 0 for none

    @classmethod
    def design(cls, data: ChannelData, oversampling: float) -> Self:
        """For `oversampling` outputs a period, or more where the band is wide or off centre."""
        center = data.probe.frequency / data.sampling_frequency
        bandwidth = max(data.probe.bandwidth or 0, _BANDWIDTH)
        rate = oversampling * center * bandwidth / _BANDWIDTH
        if data.demodulation_frequency is None:
            low, high = nyquist_zone(center)
            if not is_separable(center):
                raise InputError(
                    f"RF at {data.probe.frequency / 1e6:g} MHz that is sampled at "
                    f"{data.sampling_frequency / 1e6:g} MHz overlaps its own mirror image, and "
                    "cannot be demodulated. Check both frequencies."
                )
            if center < 1 / _MOST_PER_PERIOD:
                raise InputError(
                    f"RF at {data.probe.frequency:g} Hz that is sampled at "
                    f"{data.sampling_frequency:g} Hz has {1 / center:,.0f} samples a period, and "
                    f"{_MOST_PER_PERIOD:,} is the most. Check both frequencies, or decimate it."
                )
            high, peak, shift = min(high, _TOP_OF_BAND * center), center, center
        else:
            low, high, shift = -0.5, 0.5, 0.0
            peak = center - data.demodulation_frequency / data.sampling_frequency
            # A band that is off centre by f leaves an error of 1.5 (f / rate)^2.
            rate = max(math.hypot(rate, 4 * oversampling * peak), 1.0)
        if rate > 256:
            raise InputError(
                f"oversampling={oversampling:g} would make {rate:,.0f} samples of each recorded "
                "one, and 256 is the most. Lower it, unless a sampling frequency of "
                f"{data.sampling_frequency:g} Hz is far too low for a centre frequency of "
                f"{data.probe.frequency:g} Hz."
            )
        gap = min(peak - low, high - peak) / center
        length = min(_periods(gap, bandwidth) / center, _MOST_TAPS / min(2 * (high - low), 1))
        notch = min(_periods(1, bandwidth) / center, length) if low == 0 else 0.0
        taps = 2 * math.ceil(length / 2)
        return cls(low, high, shift, _simple_ratio(rate), taps, data.is_iq, notch)

    def outputs(self, samples: int) -> int:
        """How many outputs lie within a record of `samples` inputs."""
        return math.floor((samples - 1) * self.ratio) + 1

    def inputs(self, outputs: range, samples: int) -> slice:
        """The inputs on which `outputs` depend."""
        first = math.floor(outputs.start / self.ratio) - self.length // 2 + 1
        last = math.floor((outputs.stop - 1) / self.ratio) + self.length // 2
        return slice(max(first, 0), min(last + 1, samples))

    def filter(self, outputs: range, first_input: int) -> Filter:
        """The tables that give `outputs` from the inputs that start at `first_input`."""
        index = np.arange(outputs.start, outputs.stop)
        whole, phases = np.divmod(index * self.ratio.denominator, self.ratio.numerator)
        starts = whole - self.length // 2 + 1 - first_input
        mixers = np.exp(-2j * np.pi * self.shift / float(self.ratio) * index)
        return Filter(
            starts.astype(np.int32), phases.astype(np.int32), self._taps, mixers.astype("c8")
        )

    @cached_property
    def _taps(self) -> np.ndarray:
        phases, step = self.ratio.numerator, 1 / float(self.ratio)
        lag = np.arange(phases)[:, None] / phases + self.length // 2 - 1 - np.arange(self.length)
        # Linear interpolation droops as 1 - (pi f)^2 / 3. Less a twelfth of its second
        # difference, the baseband signal rises by as much.
        turn = np.exp(2j * np.pi * self.shift * step)
        neighbours = turn * self._ideal(lag - step) + self._ideal(lag + step) / turn
        taps = (self._ideal(lag) * 7 / 6 - neighbours / 12) * self._window(lag)
        if self.notch:
            # What is left of an offset, or of the recovery from firing, is coherent at any delay.
            hann = np.cos(np.pi * np.clip(lag / self.notch, -0.5, 0.5)) ** 2
            taps -= hann * taps.sum(axis=1, keepdims=True) / hann.sum(axis=1, keepdims=True)
        return (taps.real * (1 + 1j) if self.is_iq else 2 * taps).astype(np.complex64)

    def _ideal(self, lag: np.ndarray) -> np.ndarray:
        width = self.high - self.low
        return width * np.sinc(width * lag) * np.exp(1j * np.pi * (self.high + self.low) * lag)

    def _window(self, lag: np.ndarray) -> np.ndarray:
        """Tukey. A long filter is flat but for its ends, to stay as near the sinc as it can."""
        half = self.length / 2
        ramp = min(half, max(half / 4, 8 / (self.high - self.low)))
        return np.sin(np.pi / 2 * np.clip((half - np.abs(lag)) / ramp, 0, 1)) ** 2


def nyquist_zone(frequency: float) -> tuple[float, float]:
    """The half of the sampling rate that holds `frequency`; all in cycles per sample."""
    low = math.floor(2 * frequency) / 2
    return low, low + 0.5


def is_separable(frequency: float) -> bool:
    """Whether RF at this many cycles per sample stands clear of its mirror image."""
    low, high = nyquist_zone(frequency)
    return min(frequency - low, high - frequency) >= min(0.05, frequency)


def _periods(gap: float, bandwidth: float) -> float:
    """The sinc's length for a Gaussian pulse `gap` centre frequencies from the band's end.

    Cutting a sinc at n periods loses about 0.4 / n of the power density at each end of its band.
    """
    sigma = bandwidth / (4 * math.sqrt(math.log(2)))  # of the power spectrum
    density = math.exp(-0.5 * (max(gap, 0) / sigma) ** 2) / (sigma * math.sqrt(2 * math.pi))
    return max(0.8 * density / _EDGE_ERROR**2, _SHORTEST)


def _simple_ratio(least: float) -> Fraction:
    """A fraction of few phases that is at most an eighth above `least`, or a hair below it."""
    least = max(0.99 * least, 1 / _MOST_DECIMATION)
    candidates = (Fraction(math.ceil(least * down), down) for down in range(1, 400))
    return next(ratio for ratio in candidates if ratio <= 1.125 * least)
