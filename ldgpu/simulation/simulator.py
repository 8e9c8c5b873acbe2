"""Linear pulse-echo simulation from point scatterers."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import partial
from typing import TypeAlias

import numpy as np

from ldgpu.backends.cluster import Cluster, job_reader
from ldgpu.backends.device import Device
from ldgpu.backends.selection import use_device
from ldgpu.core import checks
from ldgpu.core.arrays import Array, to_host
from ldgpu.core.channel_data import ChannelData
from ldgpu.core.errors import InputError
from ldgpu.core.lazy import LazyFrames
from ldgpu.core.probe import Probe
from ldgpu.core.progress import Progress, silent
from ldgpu.core.transmits import SyntheticAperture, Transmits
from ldgpu.simulation.acoustics import Acoustics
from ldgpu.simulation.echoes import pair_echoes
from ldgpu.simulation.firing import Firing
from ldgpu.simulation.groups import make_groups
from ldgpu.simulation.phantoms import LesionPhantom, Phantom
from ldgpu.simulation.pulses import Pulse
from ldgpu.simulation.time_axis import TimeAxis, choose_axis

Realizations: TypeAlias = int | Sequence[int] | np.ndarray

_EVERY_ELEMENT = SyntheticAperture()
_SCATTERERS, _NOISE = 0, 1  # a realization's two streams of random numbers
_STEPS = 100  # of progress, for each realization
_ADVICE = "Use a smaller phantom, fewer samples or fewer elements."


@dataclass(frozen=True, eq=False)
class Simulation:
    """A checked experiment, whose realizations are computed on request. See `simulate`."""

    phantom: Phantom
    probe: Probe
    transmits: Transmits = _EVERY_ELEMENT
    _: KW_ONLY
    seed: int = 0
    signal: str = "iq"
    sampling_frequency: float | None = None
    start_time: float | None = None
    samples: int | None = None
    pulse: Pulse | None = None
    sound_speed: float = 1540.0
    attenuation: float = 0.0
    baffle: str = "rigid"
    snr_db: float | None = None
    acoustics: Acoustics = field(init=False, repr=False)
    axis: TimeAxis = field(init=False, repr=False)
    _firing: Firing = field(init=False, repr=False)

    def __post_init__(self) -> None:
        if not isinstance(self.phantom, Phantom):
            raise InputError("The phantom must be Scatterers, a LesionPhantom or EchogenicityMap.")
        model = Acoustics.of(
            self.probe, self.pulse, self.sound_speed, self.attenuation, self.baffle
        )
        self.phantom.check(model)
        firing = Firing.of(self.transmits, model)
        axis = choose_axis(
            model,
            self.phantom.extent,
            firing.span,
            signal=self.signal,
            sampling_frequency=self.sampling_frequency,
            start_time=self.start_time,
            samples=self.samples,
        )
        seed = checks.whole_number("seed", self.seed, minimum=0)
        checks.assign(self, acoustics=model, axis=axis, _firing=firing, seed=seed)
        if self.snr_db is not None and abs(checks.number("snr_db", self.snr_db)) > 200:
            raise InputError(f"snr_db must lie between -200 and 200, not {self.snr_db:g}.")
        self._check_memory(frames=0)

    def run(
        self,
        realizations: Realizations = 1,
        *,
        device: str | Device = "auto",
        client: Cluster = None,
        progress: Progress = silent,
    ) -> ChannelData:
        """A frame for each realization, in a NumPy array."""
        data = self.lazy(realizations, device=device, client=client, progress=progress)
        advice = "Save Simulation(...).lazy(realizations) to a file."
        self._check_memory(data.shape[0], advice if data.shape[0] > 1 else _ADVICE)
        return replace(data, samples=data.samples[:])

    def lazy(
        self,
        realizations: Realizations = 1,
        *,
        device: str | Device = "auto",
        client: Cluster = None,
        progress: Progress = silent,
    ) -> ChannelData:
        """The same frames, each simulated whenever it is read: for `ldgpu.save`."""
        indices = _indices(realizations)
        with use_device("cpu" if client else device):  # refuses a missing GPU before any work
            remote = job_reader(partial(self._frame, device=device), indices, client)

        def read(frame: int) -> np.ndarray:
            def report(task: str, done: int, total: int) -> None:
                progress(task, frame * total + done, len(indices) * total)

            samples = remote(frame) if client else self._frame(indices[frame], device, report)
            report("Simulating", _STEPS, _STEPS)
            return samples

        return self._data(LazyFrames((len(indices), *self._shape), self.axis.dtype, read))

    def contrasts(
        self,
        contrasts_db: Iterable[float],
        realization: int = 0,
        *,
        device: str | Device = "auto",
        progress: Progress = silent,
    ) -> ChannelData:
        """A frame for each contrast of a `LesionPhantom`, for the cost of one.

        The frames share their scatterers and their noise. The samples stay on the device.
        """
        if not isinstance(self.phantom, LesionPhantom):
            raise InputError("Only a LesionPhantom has a contrast to vary.")
        gains = [replace(self.phantom, contrast_db=value).gains for value in contrasts_db]
        if not gains:
            raise InputError("Give at least one contrast.")
        with use_device(device) as dev:
            return self._data(self._frames(_indices([realization])[0], gains, dev, progress))

    @property
    def _shape(self) -> tuple[int, int, int]:
        return len(self._firing.times), len(self.probe), self.axis.samples

    def _check_memory(self, frames: int, advice: str = _ADVICE, free: int | None = None) -> None:
        """Refuse to keep this many frames beside the arrays that one of them needs.

        `free` is the bytes that there are, by default on the host.
        """
        pairs = self._firing.pair_axis(self.axis, self.acoustics)
        values = math.prod(self._shape) * (frames + len(self.phantom.gains) + 1)
        if pairs != self.axis:
            values += len(self._firing.elements) * sum(self._shape[:2]) * pairs.samples
        what = f"Simulating {max(frames, 1):,} x {self._shape} samples"
        checks.fits_in_memory(what, values * self.axis.dtype.itemsize, advice, free)

    def _random(self, realization: int, stream: int) -> np.random.Generator:
        key = (realization, stream)
        return np.random.default_rng(np.random.SeedSequence(self.seed, spawn_key=key))

    def _parts(self, realization: int, dev: Device, progress: Progress) -> list[Array]:
        """The (transmit, element, time) echoes of each part of the phantom."""
        from threadpoolctl import threadpool_limits

        clouds = self.phantom.parts(self.acoustics, self._random(realization, _SCATTERERS))
        firing, done = self._firing, 0
        total = sum(np.count_nonzero(amplitudes) for _, amplitudes in clouds)
        axis = firing.pair_axis(self.axis, self.acoustics)

        def advance(scatterers: int) -> None:
            nonlocal done
            done += scatterers
            progress("Simulating", int(_STEPS * done // max(total, 1)), _STEPS)

        advance(0)
        parts = []
        with threadpool_limits(1, user_api="blas"):  # the device's own threads fill the cores
            for cloud in clouds:
                groups = make_groups(cloud, self.acoustics, axis.sampling_frequency)
                pairs = pair_echoes(groups, self.acoustics, axis, firing.elements, dev, advance)
                parts.append(firing.combine(pairs, axis, self.axis, dev))
                del pairs
        return parts

    def _frame(
        self, realization: int, device: str | Device, progress: Progress = silent
    ) -> np.ndarray:
        with use_device(device) as dev:
            return to_host(self._frames(realization, [self.phantom.gains], dev, progress)[0])

    def _frames(
        self, realization: int, gains: Sequence[Sequence[float]], dev: Device, progress: Progress
    ) -> Array:
        """One realization, with a frame for each set of gains on its parts."""
        advice = _ADVICE if dev.kind == "cpu" else f'{_ADVICE} Or choose the device "cpu".'
        self._check_memory(len(gains), advice, dev.free_memory())
        first, *others = self._parts(realization, dev, progress)
        frames = first[None] if len(gains) == 1 else dev.xp.stack([first] * len(gains))
        noise = self._noise(realization, [first, *others], dev)
        for frame, (_, *factors) in zip(frames, gains, strict=True):
            for factor, part in zip(factors, others, strict=True):
                frame += factor * part
            if noise is not None:
                frame += noise
        return frames

    def _noise(self, realization: int, parts: Sequence[Array], dev: Device) -> Array | None:
        """White noise, set against the phantom with no lesion, so that it tells of no contrast."""
        if self.snr_db is None:
            return None
        total: Array = sum(parts)
        echoes = total.view(np.float32)
        peak = float(dev.xp.abs(echoes).max()) or 1.0
        power = float(dev.xp.square(echoes / peak).mean(dtype=np.float64))
        noise = self._random(realization, _NOISE).standard_normal(echoes.shape, np.float32)
        noise *= peak * math.sqrt(power) * 10 ** (-self.snr_db / 20)
        return dev.asarray(noise.view(self.axis.dtype))

    def _data(self, samples: Array) -> ChannelData:
        probe = self.acoustics.probe
        noise = "no noise" if self.snr_db is None else f"noise at an SNR of {self.snr_db:g} dB"
        notes = [
            f"Simulated from {self.phantom!r} with seed {self.seed}, a {self.baffle} baffle, "
            f"{self.attenuation:g} dB/cm/MHz and {noise}."
        ]
        if probe.assumed:
            figures = ", ".join(f"{name} = {getattr(probe, name):.4g}" for name in probe.assumed)
            notes.append(f"The probe's assumed figures are, in SI units: {figures}.")
        return ChannelData(
            samples,
            probe,
            self.transmits,
            sampling_frequency=self.axis.sampling_frequency,
            start_time=self.axis.start_time,
            sound_speed=self.sound_speed,
            notes=tuple(notes),
        )


def simulate(
    phantom: Phantom,
    probe: Probe,
    transmits: Transmits = _EVERY_ELEMENT,
    *,
    realizations: Realizations = 1,
    seed: int = 0,
    signal: str = "iq",
    sampling_frequency: float | None = None,
    start_time: float | None = None,
    samples: int | None = None,
    pulse: Pulse | None = None,
    sound_speed: float = 1540.0,
    attenuation: float = 0.0,
    baffle: str = "rigid",
    snr_db: float | None = None,
    device: str | Device = "auto",
    client: Cluster = None,
    progress: Progress = silent,
) -> ChannelData:
    """The channel data that a probe records from a phantom, with a frame for each realization.

    Args:
        phantom: `Scatterers`, a `LesionPhantom` or an `EchogenicityMap`.
        probe: Figures that it lacks are assumed, and the result's probe lists them in `assumed`.
        transmits: By default, each element fires in turn.
        realizations: How many, or their indices. Each depends only on `seed` and its index.
        seed: Fixes the scatterers and the noise.
        signal: "iq", mixed down at the centre frequency, or "rf".
        sampling_frequency: In hertz. The default is the least multiple of the centre frequency
            that holds the pulse, and at least 2 for IQ and 4 for RF.
        start_time: Of the first sample, in seconds. By default, before any echo from the extent.
        samples: In a trace. By default, enough for every echo from the phantom's extent.
        pulse: A two-way `Waveform`. The default is Gaussian, with the probe's bandwidth.
        sound_speed: In metres a second.
        attenuation: One way, in dB/cm/MHz.
        baffle: "rigid" or "soft".
        snr_db: The record's mean echo power over that of added white noise. None adds none.
        device: "auto", "cpu", "cuda" or "cuda:N".
        client: A Dask client, or a scheduler's address, whose workers share the realizations.
        progress: Told how far the work is.
    """
    simulation = Simulation(
        phantom,
        probe,
        transmits,
        seed=seed,
        signal=signal,
        sampling_frequency=sampling_frequency,
        start_time=start_time,
        samples=samples,
        pulse=pulse,
        sound_speed=sound_speed,
        attenuation=attenuation,
        baffle=baffle,
        snr_db=snr_db,
    )
    return simulation.run(realizations, device=device, client=client, progress=progress)


def _indices(realizations: Realizations) -> Sequence[int]:
    if np.ndim(realizations) == 0:
        return range(checks.whole_number("realizations", realizations))
    values = checks.finite_vector("realizations", realizations)
    return [checks.whole_number("A realization's index", value, minimum=0) for value in values]
