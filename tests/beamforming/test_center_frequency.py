"""The centre frequency of RF that states none."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.io import loadmat, savemat

import ldgpu
from ldgpu.beamforming.center_frequency import with_center_frequency
from tests import echoes


def unstated(data):
    return replace(data, probe=replace(data.probe, center_frequency=None))


@pytest.mark.parametrize("per_period", [0.8, 4 / 3, 3, 4, 10])
@pytest.mark.parametrize("transmits", [ldgpu.PlaneWaves([0]), ldgpu.SyntheticAperture()])
def test_the_carrier_is_found_whichever_zone_it_was_sampled_in(per_period, transmits):
    options = {"per_period": per_period, "bandwidth": 0.3, "duration": 12e-6}
    data = echoes.speckle(echoes.probe(32), transmits, count=40, **options)
    data = with_center_frequency(unstated(replace(data, samples=data.samples + 100)))
    assert data.probe.center_frequency == pytest.approx(echoes.CENTER, rel=0.05)
    assert ("alias" in data.notes[0]) == (per_period < 2)


def test_noise_keeps_its_spectral_peak():
    data = echoes.speckle(echoes.probe(32), ldgpu.PlaneWaves([0]), per_period=4 / 3)
    noise = np.random.default_rng(0).standard_normal(data.shape)
    estimate = with_center_frequency(unstated(replace(data, samples=noise)))
    assert estimate.probe.center_frequency < data.sampling_frequency / 2


def test_the_must_disc_without_fc_is_found_at_five_megahertz(public_data, tmp_path):
    content = loadmat(public_data / "real" / "must_PWI_disk.mat", simplify_cells=True)
    del content["param"]["fc"]
    savemat(tmp_path / "disc.mat", {name: content[name] for name in ("RF", "param")})
    data = ldgpu.load(tmp_path / "disc.mat")
    assert data.probe.center_frequency == pytest.approx(5e6, rel=0.03)
    assert "alias" in " ".join(data.notes)
    assert ldgpu.load(tmp_path / "disc.mat", center_frequency=4.8e6).probe.frequency == 4.8e6


@pytest.mark.parametrize("name", ["sta_rf", "diverging_rf", "focused_rf", "pw_single_wave"])
def test_well_sampled_files_keep_their_spectral_peak(public_data, name):
    data = with_center_frequency(unstated(ldgpu.load(public_data / "made" / f"uff_{name}.uff")))
    assert data.probe.center_frequency == pytest.approx(data.sampling_frequency / 4, rel=0.1)
