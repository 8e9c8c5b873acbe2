"""The generalized and phase coherence factors, minimum variance, and the per-transmit forms."""

import numpy as np
import pytest

import ldgpu
from tests import echoes, oracle
from tests.kernels.stand_in.machine import PROPERTIES

ONE_WAVE = ldgpu.PlaneWaves([0.0])
PLANES = ldgpu.PlaneWaves([-0.05, 0.0, 0.08])


@pytest.mark.parametrize(("elements", "f_number"), [(14, 0), (13, 2.5), (45, 1), (9, 25)])
def test_the_adaptive_methods_match_the_oracle(device, elements, f_number):
    data, grid = echoes.speckle(echoes.probe(elements, 0.2e-3), PLANES, frames=2), echoes.grid(5, 5)
    data.samples[1, :, 2] = 0
    signals = oracle.focus(data, grid, f_number)
    expected = {
        "gcf": oracle.image(oracle.gcf, *signals),
        "gcf:bins=99": oracle.image(oracle.gcf, *signals, bins=99),
        "pcf": oracle.image(oracle.pcf, *signals),
        "pcf:gamma=0.6": oracle.image(oracle.pcf, *signals, gamma=0.6),
        "mv": oracle.mv(*signals, 5),
        "mv:subarray=6,loading=0.1,kernel_wavelengths=0": oracle.mv(*signals, 1, 6, 0.1),
    }
    images = ldgpu.beamform(data, grid, list(expected), f_number=f_number, device=device)
    for name, image in images.items():
        assert oracle.relative_error(image, expected[name]) < 1e-4, name


def test_subarrays_longer_than_a_warp_match_the_oracle(device):
    data, grid = echoes.speckle(echoes.probe(75, 0.1e-3), PLANES), echoes.grid(3, 2)
    image = ldgpu.beamform(data, grid, {"mv": "mv:subarray=37"}, f_number=0, device=device)["mv"]
    assert oracle.relative_error(image, oracle.mv(*oracle.focus(data, grid, 0), 5, 37)) < 1e-4


@pytest.mark.parametrize("transmits", [PLANES, ldgpu.SyntheticAperture()])
def test_the_per_transmit_forms_match_the_oracle_and_are_recorded(device, transmits):
    data, grid = echoes.speckle(echoes.probe(5), transmits, frames=2), echoes.grid(5, 3)
    cf = dmas = 0
    for transmit in range(data.shape[1]):
        y, w = oracle.focus(data.select(transmits=transmit), grid, 1)
        cf += (w * y).sum(-1) * oracle.image(oracle.coherence_factor, y, w)
        a = w * y / np.sqrt(abs(w * y))
        dmas += (a.sum(-1) ** 2 - (a**2).sum(-1)) / 2
    methods = {"cf": ldgpu.CF(per_transmit=True), "dmas": "dmas:per_transmit=true"}
    images = ldgpu.beamform(data, grid, methods, device=device)
    for name, expected in (("cf", cf), ("dmas", dmas)):
        assert oracle.relative_error(images[name], abs(expected)) < 1e-4
        assert images.settings["methods"][name]["per_transmit"] is True


@pytest.mark.parametrize("taper", [0, 0.25, 1])
def test_gcf_with_no_extra_bins_is_cf_under_any_taper(taper):
    images = ldgpu.beamform(
        echoes.speckle(), echoes.grid(), ["cf", "gcf:bins=0"], f_number=2, taper=taper
    )
    assert np.array_equal(*images.values())


def test_mv_keeps_a_points_amplitude_and_narrows_it():
    data = echoes.record(echoes.probe(32, 0.15e-3), ldgpu.PlaneWaves([0]), [(0, 6e-3)])
    grid = ldgpu.Grid(np.linspace(-0.5e-3, 0.5e-3, 101), echoes.grid().z)
    das, mv = (image[0, 5] for image in ldgpu.beamform(data, grid, ["das", "mv"]).values())
    assert mv[50] == mv.max() == pytest.approx(das[50], rel=0.02)
    assert np.sum(mv > mv.max() / 2) < np.sum(das > das.max() / 2) / 2


def test_silence_gives_zero_in_every_adaptive_method(device):
    data = echoes.speckle(echoes.probe(5), PLANES, start_time=7.6e-6, duration=1e-6)
    methods = ["gcf:bare=1", "pcf:bare=1", "mv"]
    images = ldgpu.beamform(data, echoes.grid(41, 1), methods, device=device)
    for image in images.values():
        assert np.isfinite(image).all() and image.any() and not image[0, [0, -1]].any()


def test_subarrays_past_a_gpus_shared_memory_are_refused(emulated):
    data = echoes.speckle(echoes.probe(140), ONE_WAVE, count=1)
    with pytest.raises(ldgpu.InputError, match="this GPU has 64 KB"):
        ldgpu.beamform(data, echoes.grid(1, 1), "mv:subarray=130", f_number=0, device="cuda")


def test_a_gpu_with_more_shared_memory_takes_longer_subarrays(emulated, monkeypatch):
    monkeypatch.setitem(PROPERTIES, "sharedMemPerBlockOptin", 99 << 10)
    data, grid = echoes.record(echoes.probe(140, 0.05e-3), ONE_WAVE, [(0, 6e-3)]), echoes.grid(1, 1)
    image = ldgpu.beamform(data, grid, {"mv": "mv:subarray=130"}, f_number=0, device="cuda")["mv"]
    assert oracle.relative_error(image, oracle.mv(*oracle.focus(data, grid, 0), 1, 130)) < 1e-4


def test_only_active_elements_count_against_shared_memory(device):
    data, grid = echoes.speckle(echoes.probe(512), ONE_WAVE), echoes.grid(1, 2)
    image = ldgpu.beamform(data, grid, "mv", device=device)["mv"]
    assert oracle.relative_error(image, oracle.mv(*oracle.focus(data, grid, 1), 1)) < 1e-4
