"""Closed-form echoes of point targets, which owe nothing to the simulator."""

from dataclasses import replace

import numpy as np

import ldgpu
from tests import oracle

CENTER = 5e6
WAVELENGTH = 1540 / CENTER


def probe(elements=13, pitch=0.3e-3):
    return ldgpu.Probe.linear(elements, pitch, CENTER)


def grid(rows=11, columns=7, step=WAVELENGTH / 4.3, depth=6e-3):
    def axis(count):
        return (np.arange(count) - (count - 1) / 2) * step

    return ldgpu.Grid(x=axis(columns), z=depth + axis(rows))


def record(
    array,
    transmits,
    targets,
    amplitudes=None,
    *,
    per_period=4,
    iq=False,
    start_time=4e-6,
    duration=9e-6,
    bandwidth=0.6,
    carrier=CENTER,
):
    """Gaussian pulses from (x, z) `targets`, whose `amplitudes` are (frame, target)."""
    rate = per_period * CENTER
    amplitudes = np.ones((1, len(targets))) if amplitudes is None else amplitudes
    shape = (len(amplitudes), transmits.count(array), len(array), round(duration * rate))
    data = ldgpu.ChannelData(
        np.zeros(shape, complex),
        array,
        transmits,
        sampling_frequency=rate,
        start_time=start_time,
        demodulation_frequency=carrier,
    )
    times = data.start_times[:, None, None] + np.arange(shape[3]) / rate
    sigma = np.sqrt(2 * np.log(2)) / (np.pi * bandwidth * CENTER)
    analytic = data.samples
    for (x, z), strengths in zip(targets, amplitudes.T, strict=True):
        paths = oracle.transmit_paths(data, x, z)[:, None] + oracle.distances(array.positions, x, z)
        lag = times - paths[..., None] / data.sound_speed
        pulse = np.exp(-0.5 * (lag / sigma) ** 2 + 2j * np.pi * CENTER * lag)
        analytic += strengths[:, None, None, None] * pulse
    if iq:
        return replace(data, samples=analytic * np.exp(-2j * np.pi * carrier * times))
    return replace(data, samples=analytic.real.copy(), demodulation_frequency=None)


def speckle(array=None, transmits=None, *, frames=1, count=60, seed=0, **options):
    """Echoes of random targets around a depth of 6 mm."""
    random = np.random.default_rng(seed)
    targets = random.uniform([-1.5e-3, 4.5e-3], [1.5e-3, 7.5e-3], (count, 2))
    amplitudes = random.standard_normal((frames, count))
    array, transmits = array or probe(), transmits or ldgpu.SyntheticAperture()
    return record(array, transmits, targets, amplitudes, **options)


def peak(image, pixels):
    """(x, z) of an image's brightest pixel."""
    index = np.unravel_index(np.argmax(image), image.shape)
    return np.array([axis[index] for axis in np.broadcast_arrays(*pixels.points())])
