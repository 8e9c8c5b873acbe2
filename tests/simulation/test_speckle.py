"""The statistics of simulated speckle, against what theory says of fully developed speckle."""

import numpy as np
import pytest

from ldgpu.beamforming.beamformer import beamform, focus
from ldgpu.core.grid import Grid
from ldgpu.core.probe import Probe
from ldgpu.core.regions import Disc, Ring
from ldgpu.scoring.gcnr import gcnr
from ldgpu.simulation.phantoms import LesionPhantom
from ldgpu.simulation.simulator import Simulation, simulate

PROBE = Probe.linear(48, 0.2e-3, 8e6)
GRID = Grid(np.linspace(-3e-3, 3e-3, 48), np.linspace(17e-3, 23e-3, 72))
SIZE = (8e-3, 3e-3, 7e-3)


def envelopes(data):
    return beamform(data, GRID, f_number=0, device="cpu")["das"]


def speckle(density, realizations):
    phantom = LesionPhantom(0, size=SIZE, density=density)
    return simulate(phantom, PROBE, realizations=realizations, device="cpu")


def snr(data):
    images = envelopes(data)
    trend = np.polynomial.Polynomial.fit(GRID.z, images.mean(axis=(0, 2)), 2)
    images = images / trend(GRID.z)[:, None]
    return images.mean() / images.std()


@pytest.fixture(scope="module")
def uniform():
    return speckle(20, 12)


def test_speckle_snr_is_near_rayleighs_at_20_scatterers_a_cell(uniform):
    assert 1.80 < snr(uniform) < 1.95


def test_speckle_snr_nears_rayleighs_as_density_rises():
    sparse, dense = snr(speckle(1, 8)), snr(speckle(80, 8))
    assert sparse < 1.7
    assert dense == pytest.approx(1.913, abs=0.04)


def test_coherence_falls_with_lag_as_van_cittert_zernike_predicts(uniform):
    grid = Grid(np.linspace(-1.5e-3, 1.5e-3, 16), GRID.z)
    aperture = focus(uniform, grid, f_number=0, device="cpu").reshape(-1, len(PROBE))
    aperture = aperture / np.linalg.norm(aperture, axis=0)
    correlations = (aperture.conj().T @ aperture).real
    lags = np.arange(len(PROBE))
    measured = [np.diagonal(correlations, lag).mean() for lag in lags]
    np.testing.assert_allclose(measured, 1 - lags / len(PROBE), atol=0.05)


def test_lesions_measure_their_contrast_and_the_gcnr_of_rayleigh_speckle():
    contrasts = np.array([6, -6, -12])
    simulation = Simulation(LesionPhantom(size=SIZE, radius=2e-3), PROBE)
    images = np.array(
        [envelopes(simulation.contrasts(contrasts, i, device="cpu")) for i in range(8)]
    )
    inside, outside = Disc(0, 20e-3, 1.4e-3).mask(GRID), Ring(0, 20e-3, 2.3e-3, 3e-3).mask(GRID)
    powers = [(images[..., mask] ** 2).mean(axis=(0, 2)) for mask in (inside, outside)]
    np.testing.assert_allclose(10 * np.log10(powers[0] / powers[1]), contrasts, atol=1)
    np.testing.assert_allclose(
        gcnr(images, inside, outside).mean(axis=0), [0.471, 0.471, 0.778], atol=0.05
    )
