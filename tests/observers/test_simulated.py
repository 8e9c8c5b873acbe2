"""Observers fed by the simulator and the beamformer."""

import re
import runpy
from pathlib import Path

import numpy as np
import pytest

from ldgpu.core.errors import InputError
from ldgpu.core.probe import Probe
from ldgpu.observers.maps import task_grid
from ldgpu.observers.phantoms import phantom_pair
from ldgpu.observers.point_response import simulated_system
from ldgpu.observers.pulses import frequencies
from ldgpu.observers.sampling import sampled_performance
from ldgpu.observers.tasks import LesionTask
from ldgpu.simulation.simulator import Simulation

EXAMPLES = Path(__file__).parents[2] / "examples"
GRID = task_grid((96, 64))
# Small elements: a tall one with no lens weakens the upper part of the band.
PROBE = Probe.linear(112, 0.15e-3, 5e6, bandwidth=0.5, element_height=0.1e-3)
WAVELENGTH = 1540 / 5e6


@pytest.fixture(scope="module")
def systems():
    # Deep enough for both apertures to span more than a Fresnel zone, and so to focus.
    return {f: simulated_system(PROBE, GRID, depth=20e-3, f_number=f) for f in (1.5, 3)}


def test_the_pulse_has_the_probes_carrier_and_the_band_that_diffraction_allows(systems):
    kz, kx = np.broadcast_arrays(*frequencies(GRID))
    for f_number, system in systems.items():
        power = np.abs(system.transfer) ** 2
        on_axis = np.abs(system.transfer.sum(axis=1)) ** 2
        assert np.average(abs(kz[:, 0]), weights=on_axis) == pytest.approx(2 / WAVELENGTH, rel=0.06)
        # The two-way spectrum of an aperture is a triangle in kx / kz, out to 1 / 2F, less the
        # eighth that the taper takes. The mean distance from its middle, by power, is a quarter.
        spread = np.average(abs(kx)[1:] / abs(kz)[1:], weights=power[1:])
        assert spread == pytest.approx(0.875 / (2 * f_number) / 4, rel=0.15)


def test_a_wider_aperture_shows_spicules_better_in_standard_images(systems):
    maps = LesionTask("spiculation", GRID, radius=0.8e-3, spicules=8).maps(0.3e-6)
    wide, narrow = (
        sampled_performance(maps, own, "hotelling", pairs=600) for own in systems.values()
    )
    assert wide.low > narrow.high


def test_scatterers_have_the_variance_of_their_place():
    maps = LesionTask("interior_level", task_grid((96, 64), depth=9e-3), radius=0.8e-3).maps_at(0.2)
    for phantom, interior in zip(phantom_pair(maps, density=400), (0.01, 0.21), strict=True):
        ((positions, amplitudes),) = phantom.parts(
            Simulation(phantom, PROBE).acoustics, np.random.default_rng(0)
        )
        distance, power = np.hypot(positions[:, 0], positions[:, 2] - 9e-3), amplitudes**2
        assert power[distance < 0.7e-3].mean() == pytest.approx(interior, rel=0.05)
        assert power[distance > 0.9e-3].mean() == pytest.approx(1, rel=0.05)
    with pytest.raises(InputError, match="depth"):
        phantom_pair(LesionTask(1).maps_at(0.1))


def test_the_example_finds_higher_thresholds_at_a_higher_f_number(capsys):
    runpy.run_path(str(EXAMPLES / "observe_f_numbers.py"))
    wide, narrow = map(float, re.findall(r"rf +([\d.]+)", capsys.readouterr().out))
    assert narrow > 1.2 * wide


def test_the_example_tells_ovals_from_discs_in_das_images(capsys):
    runpy.run_path(str(EXAMPLES / "observe_beamformers.py"))
    lowest = re.search(r"das, Smith-Wagner: .*\(([\d.]+)%", capsys.readouterr().out)[1]
    assert float(lowest) > 50
