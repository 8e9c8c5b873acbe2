"""The neural method: against a float64 oracle, under changes of gain and grid, and on lesions."""

import math
from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage

import ldgpu
from ldgpu.beamforming.methods.neural_network import WEIGHTS
from ldgpu.scoring.gcnr import gcnr
from ldgpu.scoring.lowpass import lowpass
from ldgpu.simulation.phantoms import LesionPhantom, Scatterers
from ldgpu.simulation.simulator import Simulation, simulate
from ldgpu.workflows.loading import load
from tests import echoes, oracle

PLANES = ldgpu.PlaneWaves([-0.05, 0.0, 0.08])
PROBE = ldgpu.Probe.preset("L12-3v")
WAVELENGTH = 1540 / PROBE.frequency

# The oracle


def ratio(numerator, denominator):
    return numerator / np.where(denominator > 0, denominator, np.inf)


def envelopes(y, w):
    y, w = y[w > 0], w[w > 0]
    part = 4 * np.arange(len(y)) // max(len(y), 1)
    runs = [(0, 4), (0, 2), (1, 3), (2, 4), (0, 1), (1, 2), (2, 3), (3, 4)]
    return [abs((w * y)[(a <= part) & (part < b)].sum()) * 4 / (b - a) for a, b in runs]


def b_spline(t):
    return np.select([t < 1, t < 2], [2 / 3 - t**2 + t**3 / 2, (2 - t) ** 3 / 6])


def catmull_rom(t):
    pieces = [1.5 * t**3 - 2.5 * t**2 + 1, -0.5 * t**3 + 2.5 * t**2 - 4 * t + 2]
    return np.select([t < 1, t < 2], pieces)


def resampling(wavelengths):
    """Dense matrices from the pixels of a rising axis to its nodes, and back."""
    places = [2 * wavelengths[0]]
    for step in np.diff(wavelengths):
        places.append(places[-1] + min(2 * step, 1))
    nodes = np.arange(math.floor(places[0]) - 1, math.ceil(places[-1]) + 2)
    distances = abs(nodes[:, None] - places)
    widths = np.gradient(places) if len(places) > 1 else 1
    return b_spline(distances) * widths, catmull_rom(distances).T


def network(values):
    with WEIGHTS.open("rb") as file, np.load(file) as stored:
        weights = {name: stored[name].astype(float) for name in stored.files}
    for index, step in enumerate([1, 2, 4, 8, 2, 1]):
        sums = np.zeros((*values.shape[:2], 1)) + weights[f"bias{index}"]
        for row, column, i, j in np.ndindex(*values.shape[:2], 3, 3):
            z, x = row + (i - 1) * step, column + (j - 1) * step
            if 0 <= z < values.shape[0] and 0 <= x < values.shape[1]:
                sums[row, column] += values[z, x] @ weights[f"kernel{index}"][i, j]
        values = np.maximum(sums, 0) + (values if index else 0)
    return values @ weights["output"]


def naive_image(aperture, weights, depths, across):
    """One frame, from its rising axes in wavelengths."""
    pixels = np.ndindex(aperture.shape[:2])
    amplitudes = np.reshape(
        [envelopes(aperture[p], weights[p]) for p in pixels], (*aperture.shape[:2], 8)
    ).transpose(2, 0, 1)
    peak, recorded = amplitudes.max(), amplitudes.any(axis=0)
    (down_z, up_z), (down_x, up_x) = resampling(depths), resampling(across)
    cover = down_z @ recorded @ down_x.T
    powers = ratio(down_z @ (amplitudes / peak) ** 2 @ down_x.T, cover)
    levels = np.log(powers + 1e-3 * powers.mean(axis=0) + 1e-30) / 2

    def blur(sigma):
        parts = cover * levels.mean(axis=0), cover
        return ratio(
            *(ndimage.gaussian_filter(p, sigma, mode="constant", truncate=3) for p in parts)
        )

    inputs = [*((level - blur(2)) * cover for level in [*levels, blur(1), blur(4)]), cover]
    level = up_z @ (blur(2) + network(np.stack(inputs, axis=-1))) @ up_x.T
    return np.minimum(np.exp(level), 1) * peak * recorded


def naive(data, grid, f_number):
    if isinstance(grid, ldgpu.Grid):
        axes = grid.z / data.wavelength, grid.x / data.wavelength
    else:
        radius = 64 + math.hypot(*grid.apex) / data.wavelength
        axes = grid.ranges / data.wavelength, grid.angles * radius
    frames = zip(*oracle.focus(data, grid, f_number), strict=True)
    return np.array([naive_image(*frame, *axes) for frame in frames])


def neural(data, grid, **options):
    return ldgpu.beamform(data, grid, "neural", **options)["neural"]


GRIDS = {
    "even": echoes.grid(21, 18),
    "uneven": ldgpu.Grid(np.geomspace(0.1e-3, 1.4e-3, 9), np.geomspace(5.5e-3, 6.5e-3, 12)),
    "coarse": echoes.grid(7, 6, step=1.3 * echoes.WAVELENGTH),
    "long": echoes.grid(150, 2),
    "sector": ldgpu.SectorGrid(np.linspace(-0.02, 0.03, 9), np.linspace(8e-3, 9e-3, 9), (0, -2e-3)),
    "one row": echoes.grid(1, 9),
    "one pixel": echoes.grid(1, 1),
}


@pytest.mark.parametrize("name", GRIDS)
def test_it_matches_the_oracle_on_any_grid(device, name):
    data = echoes.speckle(echoes.probe(13), PLANES)
    data.samples[:] += np.random.default_rng(0).normal(0, 0.1, data.shape)
    image = neural(data, GRIDS[name], device=device)
    assert oracle.relative_error(image, naive(data, GRIDS[name], 1)) < 1e-4


@pytest.mark.parametrize(("elements", "f_number"), [(14, 0), (13, 2.5), (3, 0), (9, 25)])
def test_it_matches_the_oracle_for_any_aperture(device, elements, f_number):
    data, grid = echoes.speckle(echoes.probe(elements, 0.2e-3), frames=2), echoes.grid(6, 5)
    data.samples[1, :, 2] = 0
    image = neural(data, grid, f_number=f_number, device=device)
    assert oracle.relative_error(image, naive(data, grid, f_number)) < 1e-4


def test_it_is_zero_outside_the_record_and_in_silence(device):
    data = echoes.speckle(echoes.probe(5), PLANES, frames=2, start_time=7e-6, duration=2e-6)
    data.samples[1] = 0
    grid = echoes.grid(90, 3)
    das, image = ldgpu.beamform(data, grid, ["das", "neural"], device=device).values()
    assert 0.2 < np.mean(das[0] == 0) < 0.8
    assert np.array_equal(image > 0, das > 0)
    assert oracle.relative_error(image[:1], naive(data.select(frames=0), grid, 1)) < 1e-4


@pytest.mark.parametrize("gain", [1e-25, 0.37, 1e9])
def test_the_image_is_proportional_to_the_echoes(device, gain):
    data, grid = echoes.speckle(echoes.probe(8), PLANES), echoes.grid(9, 9)
    scaled = neural(replace(data, samples=gain * data.samples), grid, device=device)
    np.testing.assert_allclose(scaled / gain, neural(data, grid, device=device), rtol=1e-4)


def test_the_weights_are_small_plain_arrays():
    assert len(WEIGHTS.read_bytes()) < 200_000
    with WEIGHTS.open("rb") as file, np.load(file, allow_pickle=False) as stored:
        assert {stored[name].dtype for name in stored.files} == {np.dtype(np.float32)}


# Simulated and measured scenes


def square(pixels_per_wavelength=4.0, half=3.4e-3, shift=0.0):
    count = round(half / WAVELENGTH * pixels_per_wavelength)
    axis = np.arange(-count, count + 1) * WAVELENGTH / pixels_per_wavelength + shift
    return ldgpu.Grid(axis, 20e-3 + axis)


def radii(grid):
    x, z = grid.points()
    return np.hypot(x, z - 20e-3)


def decibels(ratio):
    return 20 * np.log10(ratio)


@pytest.fixture(scope="module")
def lesions():
    """Three realizations of the paper's phantom, each at -6 dB and with no lesion."""
    simulation = Simulation(LesionPhantom(), PROBE, seed=7)
    return [simulation.contrasts([-6, 0], index, device="cpu") for index in range(3)]


@pytest.fixture(scope="module", params=[0, 1])
def images(request, lesions):
    """(contrast, realization, z, x) images by DAS and by the network."""
    options = {"f_number": request.param, "device": "cpu"}
    made = [ldgpu.beamform(data, square(), ["das", "neural"], **options) for data in lesions]
    return [np.stack([each[name] for each in made], axis=1) for name in ("das", "neural")]


RADIUS = radii(square())
LESION, RING = RADIUS < 1.2e-3, (RADIUS > 1.8e-3) & (RADIUS < 3.2e-3)


def contrast(frames):
    return decibels(frames[:, LESION].mean(axis=1) / frames[:, RING].mean(axis=1))


def edge_width(frames):
    """The width of the rings in which the mean image is 20% to 80% of the way up the edge."""
    rings = (RADIUS / 0.02e-3).astype(int)
    profile = ndimage.mean(frames.mean(axis=0), rings, np.arange(40, 110))
    low, high = frames[:, RADIUS < 0.7e-3].mean(), frames[:, RING & (RADIUS > 2.3e-3)].mean()
    return 0.02e-3 * np.sum(abs((profile - low) / (high - low) - 0.5) < 0.3)


def test_a_6_db_lesion_is_separated_and_keeps_its_contrast(images):
    frames = images[1][0]
    assert gcnr(frames, LESION, RING).min() > 0.95
    assert contrast(frames) == pytest.approx(-6, abs=1.5)


def test_the_edge_is_sharper_than_that_of_das_blurred_to_the_same_gcnr(images):
    das, frames = (each[0] for each in images)
    blurred = [lowpass(das, square(), sigma) for sigma in np.arange(0.05e-3, 0.41e-3, 0.025e-3)]
    wanted = gcnr(frames, LESION, RING).mean()
    not_yet = [each for each in blurred if gcnr(each, LESION, RING).mean() < wanted]
    assert edge_width(frames) < edge_width(not_yet[-1])


def test_uniform_speckle_shows_no_lesion_and_reads_the_rms_of_das(images):
    das, frames = (each[1] for each in images)
    assert contrast(frames) == pytest.approx(0, abs=1)
    levels = decibels(frames[:, RADIUS < 3.2e-3] / np.sqrt(np.mean(das[:, RADIUS < 3.2e-3] ** 2)))
    assert abs(levels.mean()) < 1
    assert np.mean(abs(levels) > 3) < 0.002  # half-way to a 6 dB lesion


@pytest.mark.parametrize(("density", "shift"), [(3, 0), (4, 0.03e-3), (6.3, 0.01e-3)])
def test_any_adequately_sampled_grid_gives_the_same_picture(lesions, density, shift):
    data, grid, fine = (
        lesions[0].select(frames=0),
        square(density, 4.9e-3, shift),
        square(8, 4.9e-3),
    )
    places = [np.interp(a, b, np.arange(len(b))) for a, b in ((grid.z, fine.z), (grid.x, fine.x))]
    expected = ndimage.map_coordinates(neural(data, fine)[0], np.meshgrid(*places, indexing="ij"))
    errors = decibels(neural(data, grid)[0] / expected)[radii(grid) < 2e-3]
    assert errors.std() < 0.1
    assert abs(errors.mean()) < 0.1


def test_descending_axes_and_tiling_change_nothing(lesions):
    data, grid = lesions[0].select(frames=0, transmits=[60]), square(half=1.5e-3)
    image = neural(data, grid)
    flipped = neural(data, ldgpu.Grid(grid.x[::-1], grid.z[::-1]))
    np.testing.assert_allclose(flipped[:, ::-1, ::-1], image, rtol=1e-3)
    np.testing.assert_allclose(neural(data, grid, memory_budget=4 << 20), image, rtol=1e-4)


def test_a_pixel_depends_on_nothing_past_17_wavelengths():
    random = np.random.default_rng(0)
    targets = random.uniform([-1e-3, 4e-3], [1e-3, 19e-3], (150, 2))
    amplitudes = np.where(targets[:, 1] > 16e-3, 1e4, 1)[None]
    data = echoes.record(echoes.probe(8), PLANES, targets, amplitudes, duration=22e-6)
    whole = ldgpu.Grid(echoes.grid().x, np.arange(4e-3, 19e-3, echoes.WAVELENGTH / 4))
    part = neural(data, ldgpu.Grid(whole.x, whole.z[:108]))
    np.testing.assert_allclose(part[:, :40], neural(data, whole)[:, :40], rtol=1e-4)


def test_a_lone_point_stays_in_place_and_is_dimmed_as_the_manual_says():
    data, grid = simulate(Scatterers([(0, 20e-3)]), PROBE, device="cpu"), square(half=2e-3)
    das, image = (each[0] for each in ldgpu.beamform(data, grid, ["das", "neural"]).values())
    assert radii(grid).flat[image.argmax()] < WAVELENGTH / 2
    assert decibels(image.max() / das.max()) == pytest.approx(-6, abs=1)  # a known limit


def test_the_measured_disc_keeps_its_contrast_and_loses_its_speckle(public_data):
    data = load(public_data / "real" / "must_PWI_disk.mat").select(frames=0)
    grid = ldgpu.Grid(np.linspace(-12.5e-3, 12.5e-3, 251), np.linspace(10e-3, 35e-3, 251))
    das, image = (each[0] for each in ldgpu.beamform(data, grid, ["das", "neural"]).values())
    x, z = grid.points()
    inside, outside = (radius := np.hypot(x + 1e-3, z - 22.5e-3)) < 8e-3, radius > 12e-3
    gain = [image[region].mean() / das[region].mean() for region in (inside, outside)]
    assert decibels(gain[0] / gain[1]) == pytest.approx(0, abs=1.5)
    assert gcnr(image, inside, outside) > 0.99
    assert decibels(image[inside]).std() < decibels(das[inside]).std() / 2
