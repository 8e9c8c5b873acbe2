"""Both devices against the float64 oracle."""

from dataclasses import replace

import numpy as np
import pytest

import ldgpu
from tests import echoes, oracle

FIVE = ["das", "cf", "slsc", "dmas", "compound"]
PLANES = ldgpu.PlaneWaves([-0.05, 0.0, 0.08])


def assert_matches_oracle(data, grid, device, f_number=1.0, **options):
    expected = oracle.five_methods(data, grid, f_number)
    images = ldgpu.beamform(data, grid, FIVE, f_number=f_number, device=device, **options)
    alone = ldgpu.beamform(data, grid, "das", f_number=f_number, device=device, **options)
    for name, image in [*images.items(), *alone.items()]:
        assert image.dtype == np.float32
        assert oracle.relative_error(image, expected[name]) < 1e-4, name


@pytest.mark.parametrize("frames", [1, 3, 8, 33])
def test_every_method_matches_the_oracle_for_any_number_of_frames(device, frames):
    data = echoes.speckle(echoes.probe(7), frames=frames, iq=True, per_period=2)
    assert_matches_oracle(data, echoes.grid(7, 3), device, f_number=0)


@pytest.mark.parametrize("f_number", [0, 1.0, 2.7])
@pytest.mark.parametrize(
    "transmits",
    [
        ldgpu.SyntheticAperture(),
        ldgpu.SyntheticAperture([11, 2, 5]),
        PLANES,
        ldgpu.VirtualSources([[-1e-3, -4e-3], [0.5e-3, -6e-3]]),
    ],
    ids=["synthetic", "sparse", "plane", "diverging"],
)
def test_every_method_matches_the_oracle_for_any_transmits(device, transmits, f_number):
    assert_matches_oracle(echoes.speckle(None, transmits), echoes.grid(), device, f_number)


@pytest.mark.parametrize("iq", [False, True])
def test_each_transmit_may_have_its_own_start_time(device, iq):
    starts = 4e-6 + np.arange(5) * 0.137e-6
    data = echoes.speckle(echoes.probe(5), start_time=starts, iq=iq, per_period=3)
    assert_matches_oracle(data, echoes.grid(), device)


@pytest.mark.parametrize("step", [0.11e-3, 0.15e-3, 0.25e-3, 0.37e-3, 0.9e-3])
def test_pixels_of_any_size_match_the_oracle(device, step):
    data = echoes.speckle()  # with noise, or SLSC would correlate rounding errors between echoes
    data.samples[:] += 0.01 * np.random.default_rng(0).standard_normal(data.shape)
    assert_matches_oracle(data, echoes.grid(9, 9, step=step), device)


def test_wide_apertures_with_many_lags_match_the_oracle(device):
    data = echoes.speckle(echoes.probe(61, 0.1e-3), PLANES)
    assert_matches_oracle(data, echoes.grid(5, 18), device, f_number=1.1)


def test_samples_outside_the_record_are_zero(device):
    data = echoes.speckle(start_time=7.6e-6, duration=1e-6)
    grid = echoes.grid(41, 3)
    assert_matches_oracle(data, grid, device, f_number=0)
    assert not ldgpu.beamform(data, grid, device=device)["das"][0, [0, -1]].any()


def test_a_convex_aperture_opens_about_each_elements_normal(device):
    probe = ldgpu.Probe.convex(21, 0.3e-3, radius=8e-3, center_frequency=echoes.CENTER)
    grid = ldgpu.SectorGrid(np.linspace(-0.1, 0.1, 5), np.linspace(13.6e-3, 14.3e-3, 9), (0, -8e-3))
    assert_matches_oracle(echoes.speckle(probe), grid, device)


def test_a_silent_channel_is_inactive_in_its_frame_alone(device):
    data = echoes.speckle(None, PLANES, frames=5)
    data.samples[1:3, :, 4] = 0
    data.samples[2, :, 9] = 0
    assert_matches_oracle(data, echoes.grid(), device, f_number=0)


@pytest.mark.parametrize("budget", [1, 300_000, 3_000_000])
def test_no_result_depends_on_the_tiling(device, budget):
    data = echoes.speckle(echoes.probe(5), frames=2)
    assert_matches_oracle(data, echoes.grid(23, 35), device, memory_budget=budget)


@pytest.mark.parametrize("shape", [(1, 1), (1, 5), (5, 1)])
def test_a_single_row_or_column_is_a_grid(device, shape):
    assert_matches_oracle(echoes.speckle(None, PLANES), echoes.grid(*shape), device)


def test_focus_returns_every_element_before_its_receive_weight(device):
    data, grid = echoes.speckle(frames=2), echoes.grid()
    aperture = ldgpu.focus(data, grid, f_number=3, device=device)
    assert aperture.dtype == np.complex64
    assert oracle.relative_error(aperture, oracle.focus(data, grid, 3)[0]) < 1e-4


def test_the_methods_parameters_match_the_oracle(device):
    data, grid = echoes.speckle(), echoes.grid()
    aperture, weights = oracle.focus(data, grid, 1.5)
    expected = {
        "cf:bare=true": oracle.image(oracle.coherence_factor, aperture, weights),
        "compound:subapertures=1": oracle.image(oracle.das, aperture, weights),
        "compound:subapertures=5": oracle.image(oracle.compound, aperture, weights, parts=5),
        "compound:subapertures=99": oracle.image(oracle.compound, aperture, weights, parts=99),
        "slsc:lags=9,kernel_wavelengths=0": oracle.slsc(aperture, weights, 1, lags=9),
        "slsc:lags=99,kernel_wavelengths=2": oracle.slsc(aperture, weights, 9, lags=99),
    }
    images = ldgpu.beamform(data, grid, list(expected), f_number=1.5, device=device)
    for name, image in images.items():
        assert oracle.relative_error(image, expected[name]) < 1e-4, name


@pytest.mark.parametrize("dtype", ["u1", "i1", "i2", ">i2", "u2", "i4", "i8", "f2", "f4", ">f8"])
def test_any_real_type_with_any_dc_offset_gives_the_same_image(device, dtype):
    data, grid = echoes.speckle(echoes.probe(5), PLANES, frames=4), echoes.grid(5, 3)
    levels = np.round(data.samples * 50 / np.abs(data.samples).max())
    offsets = 60 + 3 * np.arange(5)[:, None]
    stored = replace(data, samples=(levels + offsets).astype(dtype))
    expected = oracle.image(oracle.das, *oracle.focus(replace(data, samples=levels), grid, 1))
    for frames in (slice(1), slice(4)):
        image = ldgpu.beamform(stored.select(frames=frames), grid, device=device)["das"]
        assert oracle.relative_error(image, expected[frames]) < 1e-4


@pytest.mark.parametrize("scale", [1e-25, 1e9])
@pytest.mark.parametrize("dtype", [np.float32, np.complex64])
def test_amplitude_changes_the_units_and_not_the_picture(device, scale, dtype):
    data = echoes.speckle(None, PLANES, frames=4, iq=dtype is np.complex64)
    gains = np.array([scale, 1, scale, 0])[:, None, None]
    scaled = replace(data, samples=(data.samples * gains[..., None]).astype(dtype))
    plain, images = (ldgpu.beamform(d, echoes.grid(), FIVE, device=device) for d in (data, scaled))
    for name in FIVE:
        units = 1 if name == "slsc" else gains[:3]
        assert oracle.relative_error(images[name][:3] / units, plain[name][:3]) < 1e-4
        assert not images[name][3].any()
