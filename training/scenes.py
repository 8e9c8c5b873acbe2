"""Random probes, transmits and shapes, simulated and focused a part at a time.

Focusing is linear, so the parts of one scene can be mixed into many examples with any contrasts.
Lengths are in wavelengths, unless they are multiplied by `WAVELENGTH`.
"""

from dataclasses import dataclass, field, replace

import numpy as np

import ldgpu
from ldgpu.beamforming.methods.base import Beamformer
from ldgpu.core.transmits import Transmits
from ldgpu.simulation.phantoms import Scatterers
from ldgpu.simulation.simulator import Simulation

FREQUENCY = 6e6
WAVELENGTH = 1540 / FREQUENCY
AXIS = (np.arange(160) - 79.5) / 4
"""The pixels along either axis, from the middle of the scene."""
LAYOUTS, PARTS = 2, 5
"""A scene holds this many independent clouds of scatterers, each cut into this many parts."""

_HALF_WIDTH = 24  # of the scatterers, which reach past the pixels
_POINTS = 4


@dataclass(frozen=True)
class Parts:
    """One scene. Its complex fields end in (4, z, x): the sums over quarters of the aperture.

    Attributes:
        speckle: (layout, part, 4, z, x) echoes of each part.
        labels: (layout, z, x) the part in which each pixel lies.
        points: Echoes of a few point targets, and perhaps of a smooth reflector.
        near_points: (z, x) window, 1 on each of those and 0 away from its main lobe.
        noise: Focused white noise.
    """

    speckle: np.ndarray
    labels: np.ndarray
    points: np.ndarray
    near_points: np.ndarray
    noise: np.ndarray


def simulate_parts(random: np.random.Generator) -> Parts:
    """A new scene."""
    probe, transmits, center, f_number = _setting(random)
    thickness = random.choice([0, random.uniform(4, 20)])
    corner = np.array([_HALF_WIDTH, thickness / 2, _HALF_WIDTH])
    pixels = (AXIS + 1j * AXIS[:, None]).ravel()
    clouds, labels = [], []
    for _ in range(LAYOUTS):
        count = int(random.uniform(6, 12) * (2 * _HALF_WIDTH) ** 2)
        positions = random.uniform(-corner, corner, (count, 3))
        signs = random.choice([-1, 1], count) / np.sqrt(count)
        label = _layout(np.concatenate([positions[:, 0] + 1j * positions[:, 2], pixels]), random)
        clouds += [(positions, signs * (label[:count] == part)) for part in range(PARTS)]
        labels.append(label[count:].reshape(len(AXIS), -1))
    points, strengths = _targets(random)
    clouds.append((points, strengths))

    phantoms = [Scatterers((where + center) * WAVELENGTH, values) for where, values in clouds]
    box = Scatterers((center + np.array([-corner, corner])) * WAVELENGTH)
    axis = Simulation(box, probe, transmits).axis
    options = {"start_time": axis.start_time, "samples": axis.samples}
    records = [Simulation(each, probe, transmits, **options).run(device="cpu") for each in phantoms]
    noise = random.standard_normal((*records[0].shape, 2), np.float32).view(np.complex64)[..., 0]
    data = replace(records[0], samples=np.concatenate([*(r.samples for r in records), noise]))
    grid = ldgpu.Grid((AXIS + center[0]) * WAVELENGTH, (AXIS + center[2]) * WAVELENGTH)
    method = _Quarters()
    ldgpu.beamform(data, grid, method, f_number=f_number, device="cpu")
    sums = np.moveaxis(np.concatenate(method.batches).view(np.complex64), -1, 1).copy()
    distances = abs(pixels[:, None] - (points[:, 0] + 1j * points[:, 2])).min(axis=1)
    window = np.exp(-((distances / 2) ** 4)).reshape(len(AXIS), -1).astype(np.float32)
    speckle = sums[:-2].reshape(LAYOUTS, PARTS, *sums.shape[1:])
    return Parts(speckle, np.array(labels), sums[-2], window, sums[-1])


def _setting(random: np.random.Generator) -> tuple[ldgpu.Probe, Transmits, np.ndarray, float]:
    """A linear array, its transmits, the middle of the scene and the f-number."""
    elements, pitch = int(random.choice([64, 96, 128])), random.uniform(0.8, 1.35)
    width = elements * pitch
    depth = max(width * random.choice([0.6, 0.75, 0.9, 1.1, 1.5]), 50)
    probe = ldgpu.Probe.linear(
        elements,
        pitch * WAVELENGTH,
        FREQUENCY,
        bandwidth=random.choice([random.uniform(0.25, 0.8), random.uniform(0.5, 0.8)]),
        element_width=0.87 * pitch * WAVELENGTH,
        element_height=random.uniform(18, 30) * WAVELENGTH,
        elevation_focus=depth * random.uniform(0.8, 1.3) * WAVELENGTH,
    )
    transmits: Transmits = ldgpu.SyntheticAperture()
    if random.random() < 0.35:
        angles = int(random.choice([1, 1, 5, 11]))
        transmits = ldgpu.PlaneWaves((np.arange(angles) - angles // 2) * 0.03)
    center = np.array([random.uniform(-1, 1) * max(width / 2 - 35, 0), 0, depth])
    return probe, transmits, center, random.choice([0, 0, 0, 1, 1, 1.5, 2])


def _targets(random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Positions and amplitudes of point targets, and in some scenes of a dense, tilted line."""
    points = random.uniform(-18, 18, (_POINTS, 3)) * [1, 0, 1]
    strengths = 10 ** random.uniform(-0.6, 0, _POINTS)
    if random.random() > 0.3:
        return points, strengths
    along = np.arange(-1, 1, 0.01) * random.uniform(4, 22)
    line = np.outer(along, [1, 0, random.uniform(-0.2, 0.2)])
    line[:, 2] += random.uniform(-15, 15)
    return np.vstack([points, line]), np.append(strengths, np.gradient(along) / 2)


def _layout(places: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """The part of each place x + iz, under overlapping ellipses, boxes, lobed blobs and layers."""
    labels = np.zeros(len(places), np.int8)
    radii = np.sort(np.exp(random.uniform(np.log(2), np.log(16), random.integers(5, 9))))[::-1]
    for index, radius in enumerate(radii):
        turned = (places - complex(*random.uniform(-18, 18, 2))) * np.exp(7j * random.random())
        stretch = np.exp(random.normal(0, 0.3))
        u, v = turned.real / stretch, turned.imag * stretch
        lobes = 1 + 0.25 * np.cos(random.integers(3, 7) * np.arctan2(u, v))
        sizes = [np.hypot(u, v), np.maximum(abs(u), abs(v)), np.hypot(u, v) / lobes, 2 * abs(u)]
        inside = sizes[random.choice(4, p=[0.5, 0.15, 0.2, 0.15])] < radius
        labels[inside] = 1 + index % (PARTS - 1)
    return labels


@dataclass(frozen=True)
class _Quarters(Beamformer):
    """Keeps the complex sums of which the neural method takes envelopes."""

    name = "quarters"
    features = (8,)
    parameters = {}  # noqa: RUF012
    batches: list[np.ndarray] = field(default_factory=list)

    def reduce(self, tile):
        sums = tile.device.loops("subapertures").quarters(tile.aperture, tile.weights)
        return tile.in_input_units(np.moveaxis(sums, 0, -1).copy().view(np.float32))

    def finish(self, reduced, scene, device):
        self.batches.append(reduced)
        return reduced[..., 0]
