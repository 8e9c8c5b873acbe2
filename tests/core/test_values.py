"""Probes, grids, transmits and channel data check what they are given."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ldgpu
from ldgpu.core.lazy import LazyFrames
from ldgpu.core.units import parse_quantity, parse_span
from tests import echoes, oracle

PROBE = echoes.probe(4)
SAMPLES = np.arange(3 * 4 * 4 * 5.0).reshape(3, 4, 4, 5)


def channel_data(samples=SAMPLES, transmits=None, **options):
    options = {"sampling_frequency": 20e6} | options
    return ldgpu.ChannelData(samples, PROBE, transmits or ldgpu.SyntheticAperture(), **options)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: ldgpu.Probe.linear(128, pitch=0.2, center_frequency=8e6), "in metres"),
        (lambda: ldgpu.Probe.linear(128, pitch=2e-4, center_frequency=8), "in hertz"),
        (lambda: ldgpu.Probe.linear(128, 2e-4, 8e6, bandwidth=60), "fraction"),
        (lambda: ldgpu.Probe.linear(0, 2e-4), "whole number"),
        (lambda: ldgpu.Probe(np.zeros((3, 128))), r"shape \(n, 3\)"),
        (lambda: ldgpu.Probe.preset("L12-4v"), "Did you mean"),
        (lambda: ldgpu.Grid([0, 2, 1], [1]), "rise or fall"),
        (lambda: ldgpu.Grid([], [1]), "list of numbers"),
        (lambda: ldgpu.Grid(*np.meshgrid([0, 1], [1, 2])), "list of numbers"),
        (lambda: ldgpu.Grid([0], [np.nan]), "finite"),
        (lambda: ldgpu.SectorGrid([-40, 40], [0.01]), "radians"),
        (lambda: ldgpu.PlaneWaves([-10, 0, 10]), "not degrees"),
        (lambda: ldgpu.PlaneWaves([0], apodization=[0, 0]), "No element fires"),
        (lambda: ldgpu.VirtualSources([[0, 1e-3, 0.01]]), "image plane"),
        (lambda: channel_data(SAMPLES[0]), r"need \(frame, transmit, element, time\)"),
        (lambda: channel_data(SAMPLES.swapaxes(2, 3)), r"\(frames, 4, 4, samples\)"),
        (lambda: channel_data(SAMPLES[:0]), "have shape"),
        (lambda: channel_data(SAMPLES.astype(str)), "real or complex"),
        (lambda: channel_data(transmits=ldgpu.PlaneWaves([0])), r"\(frames, 1, 4, samples\)"),
        (lambda: channel_data(transmits=ldgpu.ElementDelays(np.zeros((4, 5)))), "5 elements"),
        (lambda: channel_data(transmits=ldgpu.SyntheticAperture([1, 2, 3, 4])), "Element 4"),
        (lambda: channel_data(sampling_frequency=20), "in hertz"),
        (lambda: channel_data(sampling_frequency=-20e6), "positive"),
        (lambda: channel_data(sound_speed=1.54), "metres a second"),
        (lambda: channel_data(start_time=[0, 1e-6]), "2 start times"),
        (lambda: channel_data(demodulation_frequency=5e6), "so RF"),
        (lambda: channel_data().select(frames=3), "frames are 0 to 2"),
        (lambda: channel_data().select(transmits=slice(9, 12)), "none of the 4"),
    ],
)
def test_a_wrong_value_is_refused_where_it_enters(build, message):
    with pytest.raises(ldgpu.InputError, match=message):
        build()


def test_a_convex_probes_elements_lie_on_its_arc_and_face_outwards():
    probe = ldgpu.Probe.convex(5, pitch=1e-3, radius=10e-3)
    outwards = probe.positions - [0, 0, -10e-3]
    assert np.linalg.norm(outwards, axis=1) == pytest.approx(10e-3)
    assert np.arctan2(outwards[:, 0], outwards[:, 2]) == pytest.approx(probe.azimuths)
    assert probe.azimuths == pytest.approx([-0.2, -0.1, 0, 0.1, 0.2])


@given(st.floats(-8e-3, 8e-3), st.floats(-30e-3, -1e-3) | st.floats(2e-3, 50e-3))
def test_every_elements_wavelet_meets_a_virtual_source_at_once(x, z):
    times = ldgpu.VirtualSources([[x, z]]).firing_times(PROBE, 1540)[0]
    at_source = times + np.sign(z) * oracle.distances(PROBE.positions, x, z) / 1540
    assert at_source == pytest.approx(np.sign(z) * np.hypot(x, z) / 1540, abs=1e-13)


def test_a_plane_wave_steered_towards_positive_x_fires_its_negative_end_first():
    times = ldgpu.PlaneWaves([0.2]).firing_times(PROBE, 1540)[0]
    assert times == pytest.approx(PROBE.positions[:, 0] * np.sin(0.2) / 1540, abs=1e-15)


def test_a_selection_keeps_each_transmit_with_its_element_and_start_time():
    lazy = LazyFrames(SAMPLES.shape, SAMPLES.dtype, SAMPLES.__getitem__)
    for samples in (SAMPLES, lazy):
        data = channel_data(samples, start_time=np.arange(4) * 1e-6)
        some = data.select(frames=[2, 0], transmits=[3, 1]).select(transmits=1)
        assert np.array_equal(some.samples, SAMPLES[[2, 0], 1:2])
        assert (some.transmits.elements.tolist(), some.start_time) == ([1], 1e-6)


@pytest.mark.parametrize("key", [1, -1, slice(1, None), [2, 0], (1, 2), (..., 3), (slice(2), 0)])
def test_lazy_frames_index_like_the_array(key):
    lazy = LazyFrames(SAMPLES.shape, SAMPLES.dtype, SAMPLES.__getitem__)
    assert np.array_equal(lazy[key], SAMPLES[key])


@pytest.mark.parametrize("lag", [0.33e-6, np.array([0.1e-6, 0.23e-6])])
def test_taking_a_lag_out_of_iq_keeps_its_carrier_on_the_clock(lag):
    data = echoes.speckle(PROBE, ldgpu.PlaneWaves([0, 0.02]), iq=True)
    turn = np.exp(-2j * np.pi * echoes.CENTER * np.broadcast_to(lag, 2))[:, None, None]
    late = replace(data, samples=data.samples * turn, start_time=data.start_time + lag)
    apertures = [ldgpu.focus(each, echoes.grid(3, 3)) for each in (late.delayed(lag), data)]
    assert oracle.relative_error(*apertures) < 1e-5


@pytest.mark.parametrize(
    ("text", "dimension", "value"),
    [
        ("20mm", "length", 0.02),
        (" \N{MINUS SIGN}.5 \N{MICRO SIGN}m ", "length", -0.5e-6),
        ("0", "length", 0),
        ("8mhz", "frequency", 8e6),
        ("1.54mm/us", "speed", 1540),
        ("90\N{DEGREE SIGN}", "angle", np.pi / 2),
        ("1e-3s", "time", 1e-3),
    ],
)
def test_quantities_are_read_as_people_type_them(text, dimension, value):
    assert parse_quantity(text, dimension) == pytest.approx(value)


@pytest.mark.parametrize("text", ["5:20mm", "5MHz:6MHz", "1,5mm:2mm", "5mm", "0:1e999mm", "nan:0"])
def test_a_span_needs_two_ends_with_their_units(text):
    with pytest.raises(ldgpu.InputError, match="Cannot read"):
        parse_span(text, "length")
