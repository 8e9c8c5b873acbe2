"""Echoes against a brute-force Rayleigh-Sommerfeld sum."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ldgpu.core.presets import PRESETS
from ldgpu.core.probe import Probe
from ldgpu.simulation.phantoms import Scatterers
from ldgpu.simulation.pulses import Waveform
from ldgpu.simulation.simulator import simulate
from tests.simulation import oracle

L12 = Probe.preset("L12-3v")
SMALL = Probe.linear(9, 0.3e-3, 5e6, element_height=3e-3, elevation_focus=12e-3)


def error(scatterers, probe, *, baffle="rigid", attenuation=0.0, device="cpu"):
    """Relative L2 error over the pairs of four elements, the two outermost among them."""
    elements = [0, len(probe) // 4, len(probe) // 2, len(probe) - 1]
    data = simulate(
        scatterers, probe, signal="rf", baffle=baffle, attenuation=attenuation, device=device
    )
    expected = oracle.echoes(
        data, scatterers, elements, soft=baffle == "soft", attenuation=attenuation
    )
    return oracle.relative_error(data.samples[0][np.ix_(elements, elements)], expected)


def cloud(count, center, size):
    random = np.random.default_rng(1)
    positions = center + random.uniform(-0.5, 0.5, (count, 3)) * size
    return Scatterers(positions * 1e-3, random.standard_normal(count))


@pytest.mark.parametrize("z", [5, 20, 60])
@pytest.mark.parametrize(
    ("x", "y", "baffle"), [(0, 0, "rigid"), (4, 0, "soft"), (0, -1.5, "soft"), (-6, 3, "rigid")]
)
def test_a_point_echoes_as_rayleigh_sommerfeld_says(x, y, z, baffle):
    assert error(Scatterers(np.array([x, y, z]) * 1e-3), L12, baffle=baffle) < 0.03


@pytest.mark.parametrize("name", PRESETS)
def test_every_preset_is_accurate_near_and_far_with_attenuation(name):
    for point in ([-3e-3, 1e-3, 5e-3], [15e-3, 0, 60e-3]):
        assert error(Scatterers(point), Probe.preset(name), attenuation=0.7) < 0.03


@pytest.mark.parametrize(("name", "z"), [("L12-3v", 5), ("L12-3v", 20), ("C5-2v", 20)])
def test_a_dense_cloud_is_accurate_at_elements_that_are_only_interpolated(name, z):
    assert error(cloud(60, [2, 0, z], [0.8, 3, 0.8]), Probe.preset(name)) < 0.01


def test_both_devices_are_accurate_for_wide_elements_and_attenuation(device):
    wide = Probe.linear(5, 1.5e-3, 5e6, element_height=3e-3)
    scatterers = cloud(35, [1, 0, 9], [1, 2, 1])
    assert error(scatterers, wide, baffle="soft", attenuation=1.0, device=device) < 0.01


def test_elements_off_the_image_plane_tell_y_from_minus_y():
    x, y = np.meshgrid(np.arange(-2, 3) * 0.3e-3, np.arange(4) * 0.3e-3)
    positions = np.column_stack([x.ravel(), y.ravel(), 0 * x.ravel()])
    matrix = Probe(positions, 5e6, element_width=0.25e-3, element_height=0.25e-3)
    assert error(cloud(40, [0, -1, 8], [1, 4, 1]), matrix) < 0.01


@given(st.floats(-8, 8), st.floats(-2, 2), st.floats(2, 40), st.floats(0.3, 1.1))
def test_any_point_and_bandwidth_is_accurate(x, y, z, bandwidth):
    assert error(Scatterers(np.array([x, y, z]) * 1e-3), replace(SMALL, bandwidth=bandwidth)) < 0.03


def test_a_users_waveform_is_used_with_its_lag_taken_out():
    def burst(time):
        return np.sin(2 * np.pi * 5e6 * time) * np.cos(np.pi * np.clip(time / 1e-6, -0.5, 0.5)) ** 2

    waveform = Waveform(burst(np.arange(-90, 60) / 100e6), 100e6)
    assert waveform.lag == pytest.approx(0.9e-6, abs=1e-9)
    point = Scatterers([1e-3, 0, 10e-3])
    data = simulate(point, SMALL, signal="rf", pulse=waveform, device="cpu")
    expected = oracle.echoes(data, point, range(9), pulse=burst)
    assert oracle.relative_error(data.samples[0], expected) < 0.02
