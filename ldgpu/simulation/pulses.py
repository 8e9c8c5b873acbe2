"""Two-way pulses: the echo of a point, before diffraction and attenuation shape it."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, field

import numpy as np

from ldgpu.core import checks
from ldgpu.core.errors import InputError

_REACH = 3.5  # standard deviations of a Gaussian that are kept; the rest is 0.09% of it, in L2
_LOST_ENERGY = 2e-6  # at each end of a waveform, and of its spectrum


class Pulse(ABC):
    """A complex signal whose envelope peaks at time zero. Its real part is the RF pulse."""

    @abstractmethod
    def spectrum(self, frequencies: np.ndarray) -> np.ndarray:
        """Its Fourier transform, at frequencies in hertz."""

    @property
    @abstractmethod
    def band(self) -> tuple[float, float]:
        """The frequencies between which it lies, in hertz."""

    @property
    @abstractmethod
    def span(self) -> tuple[float, float]:
        """The times between which it lies, in seconds."""


@dataclass(frozen=True)
class GaussianPulse(Pulse):
    """A cosine under a Gaussian of height 1, whose -6 dB `bandwidth` is a fraction."""

    center_frequency: float
    bandwidth: float

    @property
    def _deviation(self) -> float:
        return self.center_frequency * self.bandwidth / math.sqrt(8 * math.log(2))

    def spectrum(self, frequencies: np.ndarray) -> np.ndarray:
        offsets = (frequencies - self.center_frequency) / self._deviation
        return np.exp(-(offsets**2) / 2) / (self._deviation * math.sqrt(2 * math.pi))

    @property
    def band(self) -> tuple[float, float]:
        # Outside the beam only low frequencies are left, so more of their tail is kept.
        center, deviation = self.center_frequency, self._deviation
        return center - (_REACH + 1.2) * deviation, center + _REACH * deviation

    @property
    def span(self) -> tuple[float, float]:
        reach = _REACH / (2 * math.pi * self._deviation)
        return -reach, reach


@dataclass(frozen=True, eq=False)
class Waveform(Pulse):
    """A two-way pulse given by real samples. Its lag, the peak of its envelope, is taken out.

    Attributes:
        samples: (time,) the excitation, convolved with the element's impulse response twice.
        sampling_frequency: Of these samples, in hertz.
        lag: Seconds from the first sample to the peak of the envelope.
    """

    samples: np.ndarray
    sampling_frequency: float
    lag: float = field(init=False)
    _peak_frequency: float = field(init=False, repr=False)
    _band: tuple[float, float] = field(init=False, repr=False)
    _span: tuple[float, float] = field(init=False, repr=False)

    def __post_init__(self) -> None:
        samples = checks.finite_vector("The waveform", self.samples)
        rate = checks.positive("The waveform's sampling_frequency", self.sampling_frequency)
        length = 16 * len(samples)
        frequencies = np.fft.fftshift(np.fft.fftfreq(length, 1 / rate))
        spectrum = np.fft.fftshift(np.fft.fft(samples / (np.abs(samples).max() or 1), length))
        peak = abs(frequencies[np.abs(spectrum).argmax()])
        if not samples.any() or peak < 1e3:
            raise InputError(
                "The waveform does not oscillate at an ultrasonic frequency. Give the RF pulse, "
                "not its envelope, and its sampling frequency in hertz."
            )
        checks.assign(self, samples=samples, sampling_frequency=rate, _peak_frequency=peak)
        spectrum *= self._one_sided(frequencies)
        envelope = np.abs(np.fft.fftshift(np.fft.ifft(spectrum, 16 * length)))
        times = (np.arange(16 * length) - 8 * length) / (16 * rate)
        top = np.flatnonzero(envelope >= 0.9999 * envelope.max())
        lag = float(times[top[len(top) // 2]])  # the middle of a flat top
        band, span = _support(frequencies, spectrum), _support(times - lag, envelope)
        checks.assign(self, lag=lag, _band=band, _span=span)

    def _one_sided(self, frequencies: np.ndarray) -> np.ndarray:
        """A step from 0 to 2 that keeps the real part. It is smooth, so the pulse stays short."""
        return 1 + np.tanh(8 * frequencies / self._peak_frequency)

    def spectrum(self, frequencies: np.ndarray) -> np.ndarray:
        times = np.arange(len(self.samples)) / self.sampling_frequency - self.lag
        transform = np.exp(-2j * np.pi * frequencies[..., None] * times) @ self.samples
        held = np.abs(frequencies) < self.sampling_frequency / 2
        return transform * held * self._one_sided(frequencies) / self.sampling_frequency

    @property
    def band(self) -> tuple[float, float]:
        return self._band

    @property
    def span(self) -> tuple[float, float]:
        return self._span


def _support(axis: np.ndarray, signal: np.ndarray) -> tuple[float, float]:
    energy = np.cumsum(np.abs(signal) ** 2)
    first, last = np.searchsorted(energy / energy[-1], [_LOST_ENERGY, 1 - _LOST_ENERGY])
    return float(axis[first]), float(axis[last])
