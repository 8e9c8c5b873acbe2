"""Mixing the parts of a scene into examples, each with its true echogenicity."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter

import ldgpu
from ldgpu.backends.cpu.device import Cpu
from ldgpu.beamforming.methods.neural_lattice import Lattice
from ldgpu.beamforming.methods.neural_network import envelopes, network_inputs
from ldgpu.beamforming.tile import Scene
from training.scenes import AXIS, LAYOUTS, PARTS, Parts

_NEPERS = np.log(10) / 20  # in a decibel
_SIDE_LOBES = 0.1  # of their power is kept, so that a target with no speckle has a surrounding
_GAIN_BLUR = 36  # pixels over which uniform speckle is averaged to find the system's gain


class Examples(NamedTuple):
    """(example, row, column) float16 arrays on the lattice.

    Attributes:
        inputs: With a last axis of channels, the last of which is the share of recorded pixels.
        answers: The true level above the reference, in nepers.
    """

    inputs: np.ndarray
    answers: np.ndarray


def mix_examples(parts: Parts, count: int, random: np.random.Generator) -> Examples:
    """Examples with random contrasts, gain, noise, point targets and borders."""
    cpu = Cpu()
    lattice = Lattice(Scene(ldgpu.Grid(AXIS, AXIS), wavelength=1), cpu)
    uniform = _smooth(_power(parts.speckle.sum(axis=1)).mean(axis=0))
    noise = _smooth(_power(parts.noise))
    examples = []
    for _ in range(count):
        quarters, power = _mix(parts, uniform, noise, random)
        recorded = _recorded(random)
        if random.random() < 0.5:
            quarters, power = quarters[::-1, :, ::-1], power[:, ::-1]
        amplitudes = envelopes(quarters * recorded, cpu)
        peak = amplitudes.max()
        inputs, reference = network_inputs(amplitudes / peak, lattice, cpu)
        level = lattice.to_nodes(recorded * np.log(np.sqrt(power) / peak))
        answer = level / np.maximum(lattice.to_nodes(recorded), 1e-20) - reference
        examples.append((np.moveaxis(inputs, 0, -1), answer))
    return Examples(*(np.array(values, np.float16) for values in zip(*examples, strict=True)))


def _mix(
    parts: Parts, uniform: np.ndarray, noise: np.ndarray, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """(4, z, x) sums over the quarters, and the (z, x) power that DAS is expected to have."""
    gains = _contrasts(random)
    turns = np.exp(2j * np.pi * random.random((LAYOUTS, 1)))  # new speckle from the same clouds
    quarters = np.tensordot((gains * turns).astype(np.complex64), parts.speckle, 2)
    power = uniform * sum(g[labels] ** 2 for g, labels in zip(gains, parts.labels, strict=True))

    share = _amplitude(random.uniform(-60, -8)) ** 2 * uniform.mean() / noise.mean()
    quarters += np.complex64(np.sqrt(share) * np.exp(7j * random.random())) * parts.noise
    power += share * noise
    if random.random() < 0.4:
        peak = (
            _amplitude(random.uniform(10, random.choice([30, 35, 60, 130]))) ** 2 * uniform.mean()
        )
        points = parts.points * np.float32(np.sqrt(peak / _power(parts.points).max()))
        quarters += points
        lobes = _power(points) * parts.near_points
        power += lobes + _SIDE_LOBES * gaussian_filter(_power(points) - lobes, 3)

    slopes = random.normal(0, [0.1, 0.04])  # decibels a wavelength
    gain = _amplitude(slopes[0] * AXIS[:, None] + slopes[1] * AXIS).astype(np.float32)
    return quarters * gain, (power * gain**2).astype(np.float32)


def _contrasts(random: np.random.Generator) -> np.ndarray:
    """(layout, part) amplitudes. Part 0 is the background, from which many others do not differ."""
    shape = (LAYOUTS, PARTS)
    kinds = [0, random.uniform(-12, 10, shape), random.uniform(-30, 20, shape), -np.inf]
    decibels = np.choose(random.choice(4, shape, p=[0.3, 0.47, 0.18, 0.05]), kinds)
    decibels[:, 0] = 0
    if random.random() < 0.08:
        decibels[:] = 0
    decibels[random.integers(LAYOUTS)] -= random.choice([0, random.uniform(0, 15), np.inf])
    return _amplitude(decibels)


def _recorded(random: np.random.Generator) -> np.ndarray:
    """(z, x) ones, with zeros now and then past a slanted edge or on both sides of a strip."""
    angle, kind = random.choice([0, np.pi / 2, random.uniform(0, 2 * np.pi)]), random.random()
    across = np.cos(angle) * AXIS + np.sin(angle) * AXIS[:, None]
    low, high = (-np.inf, np.inf) if kind > 0.12 else (-np.inf, random.uniform(0, 15))
    if kind < 0.04:
        low, high = 0, random.uniform(0.3, 6)
    return ((across > low) & (across < high)).astype(np.float32)


def _amplitude(decibels: float | np.ndarray) -> np.ndarray:
    return np.exp(_NEPERS * decibels)


def _power(quarters: np.ndarray) -> np.ndarray:
    return abs(quarters.sum(axis=-3)) ** 2


def _smooth(power: np.ndarray) -> np.ndarray:
    return gaussian_filter(power, _GAIN_BLUR)
