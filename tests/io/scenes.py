"""Echoes of one point, from the elements' firing times alone, and a check of where they image."""

from dataclasses import dataclass

import numpy as np

from ldgpu.beamforming.beamformer import beamform
from ldgpu.core.channel_data import ChannelData
from ldgpu.core.grid import Grid
from ldgpu.core.probe import Probe
from ldgpu.core.transmits import PlaneWaves

CENTER, RATE, SPEED, PITCH = 4e6, 16e6, 1480.0, 0.2e-3
TARGET = np.array([0.7e-3, 0.0, 9e-3])
FLAT = Probe.linear(24, PITCH, CENTER).positions
ANGLES = np.radians([-7.0, 2.0, 12.0])
LENGTH = 256


@dataclass(frozen=True)
class Scene:
    """Elements at `positions` fire at `times` (transmit, element); NaN is silent."""

    times: np.ndarray
    positions: np.ndarray
    speed: float = SPEED

    def analytic(self, start, length=LENGTH, rate=RATE, lag=0.0):
        """(transmit, element, time), with sample 0 at `start` on the clock of `times`."""
        travel = np.linalg.norm(self.positions - TARGET, axis=1) / self.speed
        arrivals = np.array([_stationary(row + travel) for row in self.times])
        clock = np.reshape(start, (-1, 1, 1)) + np.arange(length) / rate
        late = clock - lag - arrivals[:, None, None] - travel[:, None]
        return np.exp(-((late * CENTER / 0.9) ** 2) + 2j * np.pi * CENTER * late)

    def rf(self, start, **options):
        return self.analytic(start, **options).real

    def iq(self, start, carrier_start, **options):
        """Mixed down on a clock that reads `carrier_start` at sample 0."""
        echoes = self.analytic(start, **options)
        clock = np.arange(echoes.shape[-1]) / options.get("rate", RATE)
        return echoes * np.exp(
            -2j * np.pi * CENTER * (np.reshape(carrier_start, (-1, 1, 1)) + clock)
        )

    def from_first_firing(self):
        times = self.times - np.nanmin(self.times, axis=1, keepdims=True)
        return Scene(times, self.positions, self.speed)


def _stationary(times):
    """By Fermat's principle: the earliest arrival from any element, or the latest past a focus."""
    times = times[np.isfinite(times)]
    inner = [at for at in (times.argmin(), times.argmax()) if 0 < at < len(times) - 1]
    assert inner or len(times) == 1, "the target lies outside the beam"
    return times[inner[0] if inner else 0]


def plane_waves(angles=ANGLES, positions=FLAT, timed_for=SPEED):
    """On the clock on which each wave crosses the origin at zero."""
    paths = np.outer(np.sin(angles), positions[:, 0]) + np.outer(np.cos(angles), positions[:, 2])
    return Scene(paths / timed_for, positions)


def spherical_waves(sources, positions=FLAT, timed_for=SPEED):
    """From (x, z) sources, on the same clock."""
    sources = np.asarray(sources)
    distances = np.linalg.norm(sources[:, None] - positions[:, ::2], axis=2)
    paths = np.sign(sources[:, 1:]) * (np.linalg.norm(sources, axis=1)[:, None] - distances)
    return Scene(paths / timed_for, positions)


def single_elements(elements=None, positions=FLAT):
    """On the clock of the firing."""
    elements = np.arange(len(positions)) if elements is None else np.asarray(elements)
    return Scene(np.where(elements[:, None] == np.arange(len(positions)), 0, np.nan), positions)


def plane_wave_data(frames=1, iq=False):
    starts, scene = np.array([5e-6, 5.31e-6, 4.42e-6]), plane_waves()
    frame = scene.iq(starts, starts) if iq else scene.rf(starts)
    return ChannelData(
        frame * np.arange(1, frames + 1)[:, None, None, None],
        Probe.linear(24, PITCH, CENTER),
        PlaneWaves(ANGLES),
        sampling_frequency=RATE,
        start_time=starts,
        sound_speed=SPEED,
    )


def around(x, z, half_width=1e-3, half_depth=0.5e-3, step=1e-5):
    across, down = (np.arange(-half, half + step / 2, step) for half in (half_width, half_depth))
    return Grid(x + across[::2], z + down)


def das(data, grid, f_number=0):
    return beamform(data.select(frames=0), grid, ["das"], f_number=f_number, device="cpu")["das"][0]


def peak(image, grid):
    row, column = np.unravel_index(image.argmax(), image.shape)
    return np.array([grid.x[column], grid.z[row]])


def assert_in_focus(data):
    """The point is in its place, and every transmit adds to it in phase."""
    grid = around(*TARGET[::2], step=2e-5)
    image = das(data, grid)
    error = np.abs(peak(image, grid) - TARGET[::2])
    assert (error <= [0.1e-3, 0.05e-3]).all(), error
    pixel = Grid(TARGET[:1], TARGET[2:])
    shots = np.unique(np.linspace(0, data.shape[1] - 1, 5).astype(int))
    apart = sum(das(data.select(transmits=[shot]), pixel).item() for shot in shots)
    assert das(data.select(transmits=shots), pixel).item() > 0.99 * apart
