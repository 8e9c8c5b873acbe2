"""When a simulation's samples are taken."""

import math
from dataclasses import dataclass

import numpy as np

from ldgpu.core import checks
from ldgpu.core.errors import InputError
from ldgpu.simulation.acoustics import Acoustics


@dataclass(frozen=True)
class TimeAxis:
    """Sample n lies at ``start_time + n / sampling_frequency``.

    Attributes:
        carrier: The frequency at which IQ is mixed down, in hertz. None for RF.
    """

    start_time: float
    sampling_frequency: float
    samples: int
    carrier: float | None

    @property
    def dtype(self) -> np.dtype:
        return np.dtype(np.float32 if self.carrier is None else np.complex64)


def lossless_rate(acoustics: Acoustics, carrier: float | None) -> float:
    """The lowest sampling frequency at which none of the pulse's positive frequencies aliases."""
    lowest, highest = acoustics.pulse.band
    return 2 * max(abs(edge - (carrier or 0)) for edge in (max(lowest, 0), highest))


def choose_axis(
    acoustics: Acoustics,
    extent: np.ndarray,
    firing: tuple[float, float],
    *,
    signal: str,
    sampling_frequency: float | None,
    start_time: float | None,
    samples: int | None,
) -> TimeAxis:
    """The axis that was asked for. What was left open is set to hold every echo from a box.

    `firing` holds the earliest and the latest time at which an element fires.
    """
    frequency = acoustics.probe.frequency
    carrier = frequency if checks.one_of("signal", signal, ("iq", "rf")) == "iq" else None
    if sampling_frequency is None:
        multiple = math.ceil(lossless_rate(acoustics, carrier) / frequency)
        sampling_frequency = frequency * max(multiple, 2 if carrier else 4)
    rate = checks.positive("sampling_frequency", sampling_frequency)
    if rate < (least := frequency * (acoustics.probe.bandwidth or 0) * (1 if carrier else 2)):
        raise InputError(
            f"A sampling frequency of {rate:g} Hz is too low to hold even the pulse's -6 dB band, "
            f"which needs {least:g} Hz. Give it in hertz."
        )
    shortest, longest = acoustics.paths(*extent)
    span = acoustics.span(longest.max())
    first = 2 * shortest.min() / acoustics.sound_speed + span[0] + firing[0]
    last = 2 * longest.max() / acoustics.sound_speed + span[1] + firing[1]
    if start_time is None:
        start_time = math.floor(first * rate) / rate
    start = checks.number("start_time", start_time)
    if samples is None:
        samples = max(math.ceil((last - start) * rate) + 1, 1)
    count = checks.whole_number("samples", samples)
    if start > last or start + count / rate < first:
        raise InputError(
            f"The record, {start * 1e6:.4g} to {(start + count / rate) * 1e6:.4g} us, misses the "
            f"echoes, which arrive from {first * 1e6:.4g} to {last * 1e6:.4g} us."
        )
    return TimeAxis(start, rate, count, carrier)
