"""What the elements recorded, with everything needed to beamform it."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import partial
from typing import Self, TypeAlias

import numpy as np

from ldgpu.core import checks
from ldgpu.core.arrays import Array, on_device, where_it_lies
from ldgpu.core.errors import InputError
from ldgpu.core.lazy import LazyFrames
from ldgpu.core.probe import Probe
from ldgpu.core.transmits import Transmits

Selection: TypeAlias = int | slice | Sequence[int] | np.ndarray | None


@dataclass(frozen=True, eq=False)
class ChannelData:
    """Echoes per frame, transmit and receive element.

    Sample n lies at ``start_time + n / sampling_frequency`` on the transmits' clock, and an echo
    peaks at its geometric travel time. Use `dataclasses.replace` to change a field.

    Attributes:
        samples: (frame, transmit, element, time), real for RF and complex for IQ. A NumPy or CuPy
            array, or frames that are read on demand. It is neither copied nor changed. An element
            that did not listen to a transmit holds zeros.
        probe: The array.
        transmits: How it fired.
        sampling_frequency: In hertz; for IQ, the rate of complex samples.
        start_time: In seconds; one value, or one per transmit.
        sound_speed: In metres a second.
        demodulation_frequency: For IQ, the frequency in hertz at which it was mixed down, on the
            transmits' clock. The default is the probe's centre frequency. None for RF.
        notes: What a reader had to assume or estimate, in sentences for the user.
    """

    samples: Array
    probe: Probe
    transmits: Transmits
    _: KW_ONLY
    sampling_frequency: float
    start_time: float | np.ndarray = 0.0
    sound_speed: float = 1540.0
    demodulation_frequency: float | None = None
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if not isinstance(self.probe, Probe) or not isinstance(self.transmits, Transmits):
            raise InputError(
                "ChannelData takes samples, a Probe, and transmits such as SyntheticAperture() "
                "or PlaneWaves(angles), in that order."
            )
        checks.assign(
            self,
            samples=self._checked_samples(),
            sampling_frequency=checks.positive("sampling_frequency", self.sampling_frequency),
            sound_speed=checks.positive("sound_speed", self.sound_speed),
            notes=tuple(self.notes),
        )
        if self.sampling_frequency < 1e3:
            raise InputError(
                f"A sampling frequency of {self.sampling_frequency:g} Hz is too low for "
                "ultrasound. Give it in hertz."
            )
        if not 50 <= self.sound_speed <= 50_000:
            raise InputError(f"A sound speed of {self.sound_speed:g} is not in metres a second.")
        start = checks.finite_vector("start_time", self.start_time)
        if len(start) not in (1, self.shape[1]):
            raise InputError(f"{len(start)} start times do not fit {self.shape[1]} transmits.")
        if np.abs(start).max() * self.sound_speed > 50:
            raise InputError(f"A start time of {start[0]:g} s is no echo's. Give it in seconds.")
        checks.assign(self, start_time=start if np.ptp(start) else float(start[0]))
        self._settle_carrier()

    def _checked_samples(self) -> Array:
        samples = self.samples
        if not (isinstance(samples, LazyFrames) or on_device(samples)):
            samples = np.asarray(samples)
        if samples.dtype.kind not in "iufc":
            raise InputError(f"The samples must be real or complex numbers, not {samples.dtype}.")
        expected = (self.transmits.count(self.probe), len(self.probe))
        if samples.ndim != 4 or tuple(samples.shape[1:3]) != expected or not samples.size:
            raise InputError(
                f"The samples have shape {samples.shape}, but these transmits and this probe need "
                f"(frame, transmit, element, time) = (frames, {expected[0]}, {expected[1]}, "
                "samples)."
            )
        return samples

    def _settle_carrier(self) -> None:
        """For IQ, let either of the two frequencies stand in for the other."""
        carrier = self.demodulation_frequency
        if not self.is_iq:
            if carrier:
                raise InputError("The samples are real, so RF, and have no demodulation_frequency.")
            checks.assign(self, demodulation_frequency=None)
            return
        if carrier is None:
            carrier = self.probe.center_frequency
        if carrier is None or not (carrier or self.probe.center_frequency):
            raise InputError("IQ samples need a centre frequency or a demodulation_frequency.")
        carrier = checks.non_negative("demodulation_frequency", carrier)
        checks.assign(self, demodulation_frequency=carrier)
        if self.probe.center_frequency is None:
            checks.assign(self, probe=replace(self.probe, center_frequency=carrier))

    def __repr__(self) -> str:
        return (
            f"<ChannelData: {'IQ' if self.is_iq else 'RF'} {self.shape} at "
            f"{self.sampling_frequency / 1e6:g} MHz, {type(self.transmits).__name__}, {self.probe}>"
        )

    @property
    def shape(self) -> tuple[int, int, int, int]:
        """(frames, transmits, elements, samples)."""
        return tuple(self.samples.shape)

    @property
    def is_iq(self) -> bool:
        """Whether the samples are complex."""
        return self.samples.dtype.kind == "c"

    @property
    def start_times(self) -> np.ndarray:
        """(transmit,) time of each transmit's first sample, in seconds."""
        return np.broadcast_to(self.start_time, self.shape[1])

    @property
    def wavelength(self) -> float:
        """At the centre frequency, in metres."""
        return self.sound_speed / self.probe.frequency

    def select(self, *, frames: Selection = None, transmits: Selection = None) -> Self:
        """Some frames and transmits, by zero-based index; None is all. Lazy samples stay lazy."""
        source, frames = self.samples, slice(None) if frames is None else frames
        kept = _indices("frame", frames, self.shape[0])
        shots = _indices("transmit", transmits, self.shape[1])
        every_shot = np.array_equal(shots, np.arange(self.shape[1]))
        shot_key = slice(None) if every_shot else shots.tolist()
        if isinstance(source, LazyFrames):
            shape = (len(kept), len(shots), *self.shape[2:])
            samples = LazyFrames(shape, source.dtype, lambda i: source.read(int(kept[i]))[shot_key])
        else:
            with where_it_lies(source):
                samples = source[frames if isinstance(frames, slice) else kept.tolist()]
                samples = samples[:, shot_key]
        return replace(
            self,
            samples=samples,
            transmits=self.transmits if every_shot else self.transmits.select(shots),
            start_time=self.start_times[shots],
        )

    def delayed(self, delay: float | np.ndarray) -> Self:
        """The same samples, for echoes that peak `delay` seconds after their travel time.

        This takes out a pulse lag or the two-way delay of a lens, one value or one per transmit.
        IQ is turned by a phase per transmit, so that its carrier stays on the new clock.
        """
        delays = checks.finite_vector("The delay", delay)
        shifted = replace(self, start_time=self.start_times - delays)
        if not self.demodulation_frequency or not delays.any():
            return shifted
        turns = np.exp(2j * np.pi * self.demodulation_frequency * delays)
        source, turn = self.samples, partial(_turned, np.broadcast_to(turns, self.shape[1]))
        if isinstance(source, LazyFrames):
            return replace(shifted, samples=replace(source, read=lambda i: turn(source.read(i))))
        return replace(shifted, samples=turn(source))


def _turned(phasors: np.ndarray, samples: Array) -> Array:
    """A copy of (..., transmit, element, time) IQ, times a phasor per transmit."""
    # Infinite samples are refused later, with their place.
    with where_it_lies(samples), np.errstate(invalid="ignore"):
        result = samples.copy()
        for transmit, phasor in enumerate(phasors.tolist()):
            result[..., transmit, :, :] *= phasor
    return result


def _indices(name: str, selection: Selection, count: int) -> np.ndarray:
    if selection is None:
        return np.arange(count)
    refusal = InputError(f"The {name}s are 0 to {count - 1}, so {selection!r} is none.")
    try:
        indices = np.atleast_1d(
            np.arange(count)[list(selection) if isinstance(selection, tuple) else selection]
        )
    except (IndexError, TypeError, ValueError) as error:
        raise refusal from error
    if indices.ndim > 1:
        raise refusal
    if not len(indices):
        raise InputError(f"The selection holds none of the {count} {name}s.")
    return indices
