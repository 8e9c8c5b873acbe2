import numpy as np
import pytest
from scipy import signal

from ldgpu.core.errors import InputError
from ldgpu.observers.chain import PROCESSINGS, envelope_images, rf_frames
from ldgpu.observers.maps import task_grid
from ldgpu.observers.system import ImagingSystem
from tests.observers import dense

PAPER = ImagingSystem.gaussian()
UNIFORM = np.ones(PAPER.grid.shape)


def gaussian_echo(z, x):
    """The default pulse in closed form, from its carrier and its two FWHMs."""
    carrier = 2 * 7.2e6 / 1540
    axial = np.exp(-((np.pi * 0.517 * carrier * z) ** 2) / np.log(16))
    return axial * np.cos(2 * np.pi * carrier * z) * 2 ** -((2 * x / 0.38e-3) ** 2)


def test_the_default_system_has_the_stated_pulse_and_noise():
    z, x = (np.arange(256)[:, None] - 128) * 25e-6, (np.arange(128) - 64) * 50e-6
    np.testing.assert_allclose(PAPER.pulse / PAPER.pulse.max(), gaussian_echo(z, x), atol=1e-5)
    noisy = ImagingSystem.gaussian(snr_db=0)
    clean, both = (rf_frames(system, UNIFORM, 4) for system in (PAPER, noisy))
    assert np.var(both - clean) == pytest.approx(np.var(clean), rel=0.05)


def test_rf_frames_have_the_covariance_of_equation_2_8():
    system, maps = dense.skewed_system(), dense.small_task(2).maps_at(0.3)
    frames = rf_frames(system, maps.malignant, 200).reshape(200, -1)
    white = np.linalg.solve(np.linalg.cholesky(dense.covariances(system, maps)[1]), frames.T)
    assert white.var() == pytest.approx(1, abs=0.015)
    assert np.abs(white.var(axis=1) - 1).max() < 0.5


def test_the_envelope_is_that_of_the_papers_mixer_and_low_pass_filter(device):
    frames = rf_frames(PAPER, UNIFORM, 2, device=device)
    mixed = frames * np.exp(-2j * np.pi * (2 * 7.2e6 / 1540) * PAPER.grid.z[:, None])
    mixed *= signal.windows.tukey(256, 0.2)[:, None]  # the carrier is not periodic on the grid
    envelope = np.abs(signal.resample(mixed, 128, axis=1))
    expected = np.minimum(envelope * 255 / 3.5 / np.sqrt(PAPER.power.mean() / 2), 255)
    images = envelope_images(PAPER, frames, device=device)
    assert images.dtype == np.uint8
    assert np.abs(images - expected)[:, 20:-20].max() < 2


@pytest.mark.parametrize("processing", PROCESSINGS)
def test_background_speckle_is_rayleigh_with_white_at_three_and_a_half_times_its_rms(processing):
    images = envelope_images(PAPER, rf_frames(PAPER, UNIFORM, 12), processing=processing) * 1.0
    assert np.sqrt(np.mean(images**2)) == pytest.approx(255 / 3.5, rel=0.02)
    assert images.mean() / images.std() == pytest.approx(1.91, rel=0.02)


def test_the_wiener_filter_undoes_the_pulses_phase():
    system = dense.skewed_system()
    np.testing.assert_allclose(system.wiener_filter * system.transfer, system.passband, atol=1e-12)


def test_frames_depend_on_neither_the_device_nor_how_many_are_drawn(device):
    few = rf_frames(PAPER, UNIFORM, 5, seed=3, device=device)
    np.testing.assert_allclose(
        few, rf_frames(PAPER, UNIFORM, 9, seed=3, device="cpu")[:5], atol=1e-5
    )
    assert abs(np.corrcoef(few[0].ravel(), few[4].ravel())[0, 1]) < 0.1


def measurement(noise):
    z, x = (np.arange(150)[:, None] - 61.3) * 19e-6, (np.arange(41) - 22.4) * 70e-6
    echo = gaussian_echo(z, x)
    return 1e-20 * (echo + np.random.default_rng(0).normal(0, noise, echo.shape))


def test_a_measured_pulse_is_centred_and_resampled():
    system = ImagingSystem.measured(measurement(0), (19e-6, 70e-6))
    np.testing.assert_allclose(np.abs(system.transfer), np.abs(PAPER.transfer), atol=1e-4)
    assert np.corrcoef(system.pulse.ravel(), PAPER.pulse.ravel())[0, 1] > 0.995


def test_noise_in_a_measured_pulse_does_not_pass_for_bandwidth():
    system = ImagingSystem.measured(measurement(1e-3), (19e-6, 70e-6))
    assert 0.4 < system.passband.mean() / PAPER.passband.mean() < 1
    assert system.passband[PAPER.passband < 0.01].max() < 0.01


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: ImagingSystem.gaussian(center_frequency=20e6), "axial spacing.*too coarse"),
        (lambda: ImagingSystem.gaussian(lateral_width=3e-5), "lateral spacing.*too coarse"),
        (lambda: ImagingSystem.gaussian(center_frequency=7.2), "longer than the grid"),
        (lambda: ImagingSystem.gaussian(lateral_width=0.38), "wider than the grid"),
        (lambda: ImagingSystem.gaussian(bandwidth=51.7), "a share"),
        (lambda: ImagingSystem.measured(measurement(0), (5e-6, 70e-6)), "too coarse"),
        (lambda: ImagingSystem.measured(measurement(0), (19e-3, 70e-3)), "than the grid"),
        (lambda: ImagingSystem.measured(np.abs(measurement(0)), (19e-6, 70e-6)), "carrier"),
        (lambda: ImagingSystem.measured(measurement(0).T, (19e-6, 70e-6)), "carrier"),
        (lambda: ImagingSystem(task_grid(), 0 * UNIFORM), "zero everywhere"),
        (lambda: rf_frames(PAPER, 0 * UNIFORM, 1), "positive variance"),
        (lambda: envelope_images(PAPER, UNIFORM), "must have shape"),
    ],
)
def test_impossible_systems_are_refused(make, message):
    with pytest.raises(InputError, match=message):
        make()
