"""Changing what a file says about its acquisition, without changing what the probe did."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ldgpu.core.channel_data import ChannelData
from ldgpu.core.probe import Probe
from ldgpu.core.transmits import (
    ON_THE_FACE,
    ElementDelays,
    PlaneWaves,
    SyntheticAperture,
    Transmits,
)


def with_sound_speed(data: ChannelData, sound_speed: float) -> ChannelData:
    """The same acquisition in a medium of another speed. The elements fire when they did."""
    changed = replace(data, sound_speed=sound_speed)
    transmits = refracted(data.transmits, data.probe, data.sound_speed, changed.sound_speed)
    return replace(changed, transmits=transmits)


def refracted(transmits: Transmits, probe: Probe, designed: float, actual: float) -> Transmits:
    """What transmits that were timed for the speed `designed` do at the speed `actual`."""
    if designed == actual or isinstance(transmits, SyntheticAperture | ElementDelays):
        return transmits
    if isinstance(transmits, PlaneWaves) and np.abs(probe.positions[:, 2]).max() < ON_THE_FACE:
        sines = np.sin(transmits.angles) * actual / designed  # Snell's law
        if np.abs(sines).max() < 1:
            return replace(transmits, angles=np.arcsin(sines))
    return as_element_delays([transmits], probe, [designed])


def as_element_delays(
    parts: Sequence[Transmits], probe: Probe, sound_speeds: Sequence[float]
) -> ElementDelays:
    """One sequence from several of any kinds, each timed for its own speed, on its own clock."""
    times = [part.firing_times(probe, c) for part, c in zip(parts, sound_speeds, strict=True)]
    amplitudes = [part.amplitudes(probe) for part in parts]
    return ElementDelays(np.concatenate(times), apodization=np.concatenate(amplitudes))


def first_firing(data: ChannelData) -> np.ndarray:
    """(transmit,) time at which each transmit's first element fires, on the data's clock."""
    times = data.transmits.firing_times(data.probe, data.sound_speed)
    return np.where(data.transmits.amplitudes(data.probe) != 0, times, np.inf).min(axis=1)


def with_stated_frequency(data: ChannelData, center_frequency: float) -> ChannelData:
    """With another centre frequency. IQ keeps the frequency at which it was mixed down."""
    return replace(data, probe=replace(data.probe, center_frequency=center_frequency))
