"""Transmits, sampling, realizations, noise and refusals."""

import pickle
from dataclasses import replace

import numpy as np
import pytest

from ldgpu.beamforming.beamformer import beamform
from ldgpu.core.arrays import on_device, to_host
from ldgpu.core.errors import InputError
from ldgpu.core.grid import Grid
from ldgpu.core.probe import Probe
from ldgpu.core.transmits import ElementDelays, PlaneWaves, SyntheticAperture, VirtualSources
from ldgpu.simulation.acoustics import Acoustics
from ldgpu.simulation.phantoms import EchogenicityMap, LesionPhantom, Scatterers
from ldgpu.simulation.pulses import Waveform
from ldgpu.simulation.simulator import Simulation, simulate
from tests.simulation.oracle import relative_error

PROBE = Probe.linear(12, 0.3e-3, 5e6)
PHANTOM = LesionPhantom(size=(3e-3, 1e-3, 3e-3), radius=1e-3, center=(0, 0, 12e-3))
POINTS = Scatterers([[1e-3, 0.5e-3, 10e-3], [-2e-3, 0, 13e-3]], [1, -2])


@pytest.mark.parametrize(
    ("name", "transmits", "x", "z"),
    [
        ("L12-3v", SyntheticAperture(), 2e-3, 20e-3),
        ("L11-5v", PlaneWaves([-0.1, 0.2]), -3e-3, 18e-3),
        ("L7-4", VirtualSources([[0, 40e-3]]), 1e-3, 25e-3),
        ("P4-2v", VirtualSources([[0, -10e-3]]), 20e-3, 56e-3),
        ("C5-2v", SyntheticAperture(range(0, 128, 4)), 15e-3, 58e-3),
    ],
)
def test_a_point_images_within_a_tenth_of_a_wavelength(name, transmits, x, z):
    data = simulate(Scatterers([x, z]), Probe.preset(name), transmits, device="cpu")
    offsets = np.linspace(-1, 1, 81) * data.wavelength
    image = beamform(data, Grid(x + offsets, z + offsets), f_number=0, device="cpu")["das"][0]
    row, column = np.unravel_index(image.argmax(), image.shape)
    assert np.hypot(offsets[row], offsets[column]) < 0.1 * data.wavelength


@pytest.mark.parametrize(("signal", "rate"), [("iq", 10e6), ("iq", 4e6), ("rf", 20e6), ("rf", 7e6)])
def test_a_transmit_is_the_sum_of_its_delayed_elements(signal, rate, device):
    delays, strengths = np.full(12, np.nan), np.linspace(1, 2, 12)
    delays[[2, 7]] = -0.33e-6, 1.21e-6
    options = {"signal": signal, "sampling_frequency": rate}
    transmits = ElementDelays(delays, apodization=strengths)
    data = simulate(POINTS, PROBE, transmits, device=device, **options)
    expected = 0
    for element in (2, 7):
        axis = {"start_time": data.start_time - delays[element], "samples": data.shape[3]}
        alone = simulate(
            POINTS, PROBE, SyntheticAperture([element]), device="cpu", **options, **axis
        )
        turn = np.exp(-2j * np.pi * 5e6 * delays[element]) if signal == "iq" else 1
        expected = expected + strengths[element] * turn * alone.samples
    assert relative_error(data.samples, expected) < 0.005


def test_iq_is_rf_mixed_down_on_the_transmits_clock():
    axis = {"sampling_frequency": 17e6, "start_time": 11.13e-6, "samples": 150, "device": "cpu"}
    rf, iq = (simulate(POINTS, PROBE, signal=kind, **axis).samples for kind in ("rf", "iq"))
    carrier = np.exp(2j * np.pi * 5e6 * (11.13e-6 + np.arange(150) / 17e6))
    assert relative_error((iq * carrier).real, rf) < 1e-4


@pytest.mark.parametrize("transmits", [SyntheticAperture([5, 1]), PlaneWaves([0.3])])
def test_the_default_record_holds_every_echo_and_a_shorter_one_is_a_cut(transmits):
    whole = simulate(POINTS, PROBE, transmits, device="cpu")
    assert np.abs(whole.samples[..., [0, -1]]).max() < 2e-3 * np.abs(whole.samples).max()
    start = whole.start_time + 12 / whole.sampling_frequency
    cut = simulate(POINTS, PROBE, transmits, start_time=start, samples=40, device="cpu")
    assert relative_error(cut.samples, whole.samples[..., 12:52]) < 2e-3


def test_a_realization_depends_only_on_the_seed_and_its_index(monkeypatch):
    probe, options = Probe.linear(48, 0.3e-3, 5e6), {"snr_db": 20, "device": "cpu"}
    monkeypatch.setenv("LDGPU_THREADS", "1")
    three = simulate(PHANTOM, probe, realizations=3, seed=4, **options).samples
    monkeypatch.setenv("LDGPU_THREADS", "3")
    two = simulate(PHANTOM, probe, realizations=[2, 0], seed=4, **options).samples
    np.testing.assert_array_equal(two, three[[2, 0]])
    other = simulate(PHANTOM, probe, seed=5, **options).samples[0]
    assert min(relative_error(other, frame) for frame in three) > 1


def test_contrasts_stay_on_the_device_and_equal_separate_simulations(device):
    contrasts = [-np.inf, -6, 9]
    frames = Simulation(PHANTOM, PROBE, snr_db=30).contrasts(contrasts, 1, device=device).samples
    assert on_device(frames) == (device == "cuda")
    for frame, contrast in zip(to_host(frames), contrasts, strict=True):
        phantom = replace(PHANTOM, contrast_db=contrast)
        alone = simulate(phantom, PROBE, realizations=[1], snr_db=30, device="cpu")
        assert relative_error(frame, alone.samples[0]) < 1e-4


@pytest.mark.parametrize("signal", ["iq", "rf"])
@pytest.mark.parametrize("scale", [1e-25, 1e9])
def test_noise_has_the_stated_snr_at_any_scale(signal, scale):
    points = Scatterers(POINTS.positions, scale)
    clean, noisy = (
        simulate(points, PROBE, signal=signal, snr_db=snr).samples.astype(complex)
        for snr in (None, 12)
    )
    assert -20 * np.log10(relative_error(noisy, clean)) == pytest.approx(12, abs=0.2)


def test_unknown_figures_are_assumed_and_recorded():
    probe = simulate(POINTS, Probe.linear(128, 0.2e-3, 8e6, bandwidth=0.7)).probe
    assert probe.assumed == ("element_width", "element_height", "elevation_focus")
    figures = (probe.bandwidth, probe.element_height, probe.elevation_focus)
    assert figures == pytest.approx((0.7, 5e-3, 20e-3), rel=0.01)


def test_the_papers_phantom_is_a_small_value_of_about_320_000_scatterers():
    acoustics = Acoustics.of(Probe.preset("L12-3v"), None, 1540, 0, "rigid")
    assert LesionPhantom().count(acoustics) == pytest.approx(320_000, rel=0.02)
    assert pickle.loads(pickle.dumps(PHANTOM)) == PHANTOM != replace(PHANTOM, density=10)


def test_a_map_has_depth_down_its_rows_and_x_along_them():
    acoustics = Acoustics.of(PROBE, None, 1540, 0, "rigid")
    phantom = EchogenicityMap([[0, 0, 1], [0, 0, 0]], size=(6e-3, 0, 4e-3))
    [(positions, amplitudes)] = phantom.parts(acoustics, np.random.default_rng(0))
    corner = (positions[:, 0] > 1e-3) & (positions[:, 2] < 20e-3)
    np.testing.assert_array_equal(amplitudes != 0, corner)
    assert not simulate(replace(phantom, amplitudes=[[0]]), PROBE).samples.any()


def test_progress_rises_to_its_total_over_all_realizations():
    calls = []
    simulate(PHANTOM, PROBE, realizations=2, progress=lambda *call: calls.append(call))
    done = [call[1] for call in calls]
    assert done == sorted(done)
    assert done[-1] == calls[0][2]


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        (lambda: simulate(Scatterers([0, 0, 0]), PROBE), "on or behind"),
        (lambda: simulate(Scatterers([[0, 9e-3], [1e-3, -5e-3]]), PROBE), "z = -5 mm"),
        (lambda: simulate(Scatterers([20e-3, -6e-3]), Probe.preset("C5-2v")), "on or behind"),
        (lambda: simulate(LesionPhantom(center=(0, 0, 4e-3)), PROBE), "on or behind"),
        (lambda: Scatterers([0, np.nan, 0.02]), "NaN"),
        (lambda: Scatterers([0, 0, 20]), "in metres"),
        (lambda: Scatterers([[0, 0.02]], [1, 2]), "2 amplitudes"),
        (lambda: LesionPhantom(contrast_db=np.nan), "NaN"),
        (lambda: LesionPhantom(radius=6e-3), "does not fit"),
        (lambda: EchogenicityMap([[-6.0]]), "not decibels"),
        (lambda: Waveform(np.hanning(30), 100e6), "not its envelope"),
        (lambda: simulate(LesionPhantom(density=1e12), PROBE), "memory"),
        (lambda: simulate(POINTS, PROBE, realizations=10**9), "lazy"),
        (lambda: simulate(POINTS, PROBE, samples=10**12), "memory"),
        (lambda: simulate(POINTS, PROBE, start_time=18), "misses the echoes"),
        (lambda: simulate(POINTS, PROBE, sampling_frequency=32), "in hertz"),
        (lambda: simulate(POINTS, PROBE, realizations=[-1]), "index"),
        (lambda: simulate(POINTS, Probe.linear(8, 0.3e-3)), "centre frequency"),
        (lambda: simulate(PROBE, POINTS), "phantom must be"),
    ],
)
def test_a_bad_request_is_refused_with_its_cause(request_, message):
    with pytest.raises(InputError, match=message):
        request_()


def test_what_a_gpu_cannot_hold_is_refused_before_any_work(emulated):
    emulated.set_free_memory(1000)
    with pytest.raises(InputError, match=r'memory.*device "cpu"'):
        simulate(POINTS, PROBE, device="cuda")
    with pytest.raises(InputError, match="memory"):
        Simulation(PHANTOM, PROBE).contrasts([-6], device="cuda")
    assert emulated.counters.largest_array == 0
