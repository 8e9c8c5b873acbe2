"""Where the transmitted waves go, and when they arrive."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ldgpu
from ldgpu.beamforming.geometry import element_rays, transmit_rays
from ldgpu.beamforming.options import Focusing
from tests import echoes, oracle

FLAT = echoes.probe(48)
CONVEX = ldgpu.Probe.convex(48, 0.3e-3, radius=40e-3, center_frequency=echoes.CENTER)


def rays(probe, transmits, x, z):
    """Whole paths and weights, (z, transmit, x)."""
    x, z = ldgpu.Grid(x, z).points()
    waves = transmits.wavefronts(probe, 1540)
    receive = element_rays(np, probe, Focusing(1), x, z)
    paths, weights = transmit_rays(np, probe, waves, echoes.WAVELENGTH, x, z, receive)
    return paths + waves.lead[:, None], weights


def fired(probe, transmits, targets, amplitudes=None):
    """Echoes of waves that the elements really add up to, by Huygens' principle."""
    amplitudes = np.ones((1, len(targets))) if amplitudes is None else amplitudes
    options = {"start_time": 0, "duration": 40e-6}
    single = echoes.record(probe, ldgpu.SyntheticAperture(), targets, amplitudes, **options)
    frequencies = np.fft.rfftfreq(single.shape[3], 1 / single.sampling_frequency)
    phases = np.exp(-2j * np.pi * frequencies * transmits.firing_times(probe, 1540)[..., None])
    drive = transmits.amplitudes(probe)[..., None] * phases
    spectra = np.einsum("tek,ferk->ftrk", drive, np.fft.rfft(single.samples))
    return replace(single, samples=np.fft.irfft(spectra), transmits=transmits)


sources = st.tuples(st.floats(-8e-3, 8e-3), st.floats(-40e-3, -5e-3) | st.floats(8e-3, 60e-3))
schemes = st.floats(-0.7, 0.7).map(ldgpu.PlaneWaves) | sources.map(ldgpu.VirtualSources)


@given(st.sampled_from([FLAT, CONVEX]), schemes, st.floats(-5e-6, 5e-6))
def test_firing_times_give_back_the_wave_that_they_came_from(probe, transmits, offset):
    delays = ldgpu.ElementDelays(transmits.firing_times(probe, 1540) + offset)
    x, z = np.linspace(-9e-3, 9e-3, 7), np.linspace(3e-3, 70e-3, 9)
    (expected, weights), (paths, fitted) = rays(probe, transmits, x, z), rays(probe, delays, x, z)
    assert paths - 1540 * offset == pytest.approx(expected, abs=1e-7)
    assert fitted == pytest.approx(weights, abs=1e-3)


def test_one_firing_element_among_delays_is_a_spherical_wave():
    delays = np.full((2, len(FLAT)), np.nan)
    delays[0, 7], delays[1] = 1e-6, 0
    paths, _ = rays(FLAT, ldgpu.ElementDelays(delays), [2e-3], [9e-3])
    distance = oracle.distances(FLAT.positions, 2e-3, 9e-3)[7]
    assert paths.ravel() == pytest.approx([distance + 1540e-6, 9e-3])


def test_delays_that_form_no_wave_are_refused():
    delays = np.random.default_rng(0).uniform(0, 1e-6, len(FLAT))
    with pytest.raises(ldgpu.InputError, match="no one arrival time"):
        ldgpu.ElementDelays(delays).wavefronts(FLAT, 1540)


def test_a_steered_plane_wave_has_no_weight_where_it_does_not_go():
    _, weights = rays(FLAT, ldgpu.PlaneWaves([0.5]), [-2e-3, 10e-3, 16e-3, 30e-3], [20e-3])
    assert weights.ravel() == pytest.approx([0, 1, 1, 0])


def test_a_focused_wave_is_spherical_far_from_its_focus_and_continuous_through_it():
    focused = ldgpu.VirtualSources([[1e-3, 15e-3]])
    z = np.linspace(5e-3, 25e-3, 2001)
    paths, weights = (table.ravel() for table in rays(FLAT, focused, [1.3e-3], z))
    data = echoes.record(FLAT, focused, [])
    for row in (0, 700, 1300, 2000):
        assert paths[row] == pytest.approx(oracle.transmit_paths(data, 1.3e-3, z[row])[0])
    assert np.diff(paths).max() < 2 * (z[1] - z[0])
    assert np.abs(np.diff(weights)).max() < 0.1 * weights.max()


@pytest.mark.parametrize(
    "transmits",
    [
        ldgpu.PlaneWaves([-0.2, 0.2]),
        ldgpu.VirtualSources([[3e-3, -9e-3]]),
        ldgpu.VirtualSources([[x, 15e-3] for x in np.linspace(-3e-3, 3e-3, 21)]),
    ],
    ids=["plane", "diverging", "focused"],
)
@pytest.mark.parametrize("probe", [FLAT, CONVEX], ids=["flat", "convex"])
def test_points_image_where_they_are_above_at_and_below_the_focus(probe, transmits):
    targets = [(-1e-3, 9e-3), (1.1e-3, 15e-3), (0.4e-3, 22e-3)]
    data = fired(probe, transmits, targets)
    for x, z in targets:
        steps = np.linspace(-0.4e-3, 0.4e-3, 81)
        grid = ldgpu.Grid(x + steps, z + steps)
        found = echoes.peak(ldgpu.beamform(data, grid)["das"][0], grid)
        assert found == pytest.approx([x, z], abs=echoes.WAVELENGTH / 8)


def test_a_focused_sequence_draws_no_seam_at_its_focal_depth():
    focused = ldgpu.VirtualSources([[x, 15e-3] for x in np.linspace(-4e-3, 4e-3, 27)])
    depths = np.linspace(12e-3, 18e-3, 13)
    data = fired(FLAT, focused, [(0.13e-3, z) for z in depths], np.eye(len(depths)))
    image = ldgpu.beamform(data, ldgpu.Grid([0.13e-3], depths), f_number=0)["das"]
    levels = 20 * np.log10(np.diagonal(image[..., 0]))
    trend = np.polynomial.Polynomial.fit(depths, levels, 1)(depths)
    assert np.abs(levels - trend).max() < 1.5


def test_the_default_aperture_has_no_hard_edge():
    x, z = ldgpu.Grid([0], np.linspace(1e-3, 20e-3, 2000)).points()
    weights = element_rays(np, FLAT, Focusing(1), x, z).weights[:, 5, 0]
    assert (weights[0], weights[-1]) == (0, 1)
    assert np.abs(np.diff(weights)).max() < 0.01


def test_elements_that_did_not_listen_to_a_pixels_beams_are_inactive_there(device):
    halves = np.repeat(np.eye(2), 16, axis=1)
    waves = ldgpu.PlaneWaves([0, 0], apodization=halves)
    data = echoes.record(echoes.probe(32), waves, [(-3e-3, 6e-3)])
    data.samples[:] *= halves[..., None]
    data.samples[0, 1, 16:] += echoes.speckle(echoes.probe(16), ldgpu.PlaneWaves([0])).samples[0, 0]
    methods = ["cf:bare=1", "slsc", "pcf:bare=1"]
    images = ldgpu.beamform(data, ldgpu.Grid([-3e-3], [6e-3]), methods, f_number=0, device=device)
    assert [image.item() for image in images.values()] == pytest.approx([1, 1, 1], abs=0.01)


def test_an_inverted_transmit_adds_unless_it_is_half_of_a_pulse_inversion_pair():
    def brightness(angles, signs):
        apodization = np.outer(signs, np.ones(len(FLAT)))
        data = echoes.record(FLAT, ldgpu.PlaneWaves(angles, apodization=apodization), [(0, 6e-3)])
        data.samples[:] *= apodization[..., None]
        return ldgpu.beamform(data, echoes.grid(1, 1))["das"].item()

    assert brightness([0, 0.1], [1, -1]) == pytest.approx(brightness([0, 0.1], [1, 1]), rel=1e-4)
    assert brightness([0, 0], [1, -1]) < 1e-4


def test_a_coded_transmit_is_refused():
    coded = ldgpu.PlaneWaves([0], apodization=(-1) ** np.arange(len(FLAT)))
    with pytest.raises(ldgpu.InputError, match="both signs"):
        ldgpu.beamform(echoes.record(FLAT, coded, []), echoes.grid())


@pytest.mark.parametrize(("x", "f_number"), [(-7e-3, 0), (0.07e-3, 1e9)])
def test_a_grid_beside_the_beam_or_the_aperture_is_refused(x, f_number):
    data = echoes.speckle(None, ldgpu.PlaneWaves([0.3]), count=1)
    with pytest.raises(ldgpu.InputError, match="No recorded echo"):
        ldgpu.beamform(data, ldgpu.Grid([x], [5e-3, 6e-3]), f_number=f_number)


def test_a_focused_sequence_is_no_blurrier_at_its_focal_depth_than_beside_it():
    focused = ldgpu.VirtualSources([[x, 24e-3] for x in np.linspace(-4e-3, 4e-3, 41)])
    depths = np.array([21e-3, 24e-3, 27e-3])
    data = fired(FLAT, focused, [(0, z) for z in depths], np.eye(3))
    images = ldgpu.beamform(data, ldgpu.Grid(np.linspace(-1e-3, 1e-3, 201), depths), f_number=0)
    above, at, below = (np.sum(row > row.max() / 2) for row in np.diagonal(images["das"]).T)
    assert at < 1.05 * (above + below) / 2
