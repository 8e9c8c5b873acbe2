"""Default DAS against sinc interpolation of the given samples."""

from dataclasses import replace

import numpy as np
import pytest

import ldgpu
from tests import echoes, oracle

ONE_WAVE = ldgpu.PlaneWaves([0.0])


def error_from_sinc(data, **options):
    grid = echoes.grid(15, 9)
    expected = oracle.image(oracle.das, *oracle.focus(data, grid, 1, oracle.sinc_interpolation))
    return oracle.relative_error(ldgpu.beamform(data, grid, **options)["das"], expected)


@pytest.mark.parametrize("bandwidth", [0.4, 0.6, 0.8])
@pytest.mark.parametrize(
    ("iq", "per_period"),
    [(False, n) for n in (0.8, 4 / 3, 2.5, 3, 4, 5, 7.3, 20)]
    + [(True, n) for n in (0.5, 1, 1.5, 2, 3, 4, 9)],
)
def test_das_is_within_one_percent_of_sinc_interpolation_at_any_rate(iq, per_period, bandwidth):
    data = echoes.speckle(None, ONE_WAVE, iq=iq, per_period=per_period, bandwidth=bandwidth)
    assert error_from_sinc(data) < 0.01


@pytest.mark.parametrize("carrier", [0, 4e6, 5.6e6])
def test_iq_may_have_been_mixed_down_at_any_frequency(carrier):
    assert error_from_sinc(echoes.speckle(None, ONE_WAVE, iq=True, carrier=carrier)) < 0.01


def test_a_stated_wide_bandwidth_is_interpolated_more_finely():
    probe = replace(echoes.probe(), bandwidth=1.1)
    assert error_from_sinc(echoes.speckle(probe, ONE_WAVE, bandwidth=1.1)) < 0.01


@pytest.mark.parametrize(
    ("iq", "per_period", "bandwidth"),
    [(False, 250, 0.6), (False, 500, 0.8), (False, 2000, 0.6), (False, 60, 1.1), (True, 500, 0.6)],
)
def test_heavily_oversampled_echoes_are_as_accurate(device, iq, per_period, bandwidth):
    probe, grid = replace(echoes.probe(2), bandwidth=bandwidth), echoes.grid(15, 3)
    options = {"iq": iq, "bandwidth": bandwidth, "count": 20}
    data = echoes.speckle(probe, ONE_WAVE, per_period=per_period, **options)
    expected = oracle.image(oracle.das, *oracle.focus(data, grid, 1, oracle.sinc_interpolation))
    assert oracle.relative_error(ldgpu.beamform(data, grid, device=device)["das"], expected) < 0.01


def test_rf_of_over_2000_samples_a_period_is_refused():
    with pytest.raises(ldgpu.InputError, match="2,001 samples a period"):
        ldgpu.beamform(echoes.speckle(echoes.probe(1), per_period=2001, count=1), echoes.grid())


def test_too_much_oversampling_is_refused_by_name():
    with pytest.raises(ldgpu.InputError, match="oversampling=2000 would make 500 samples"):
        ldgpu.beamform(echoes.speckle(count=1), echoes.grid(), oversampling=2000)


def test_more_oversampling_is_more_accurate():
    data = echoes.speckle(None, ONE_WAVE)
    assert error_from_sinc(data, oversampling=8) < error_from_sinc(data) / 2


@pytest.mark.parametrize(("iq", "per_period"), [(False, 4 / 3), (False, 4), (True, 2)])
def test_a_point_of_unit_echoes_sums_to_the_number_of_traces(iq, per_period):
    options = {"iq": iq, "per_period": per_period, "bandwidth": 0.25}
    data = echoes.record(echoes.probe(), ldgpu.SyntheticAperture(), [(0, 6e-3)], **options)
    image = ldgpu.beamform(data, echoes.grid(9, 9), f_number=0)["das"][0]
    assert image[4, 4] == image.max() == pytest.approx(13 * 13, rel=0.005)


def test_an_echo_peaks_at_its_travel_time_not_half_a_sample_off():
    data = echoes.record(echoes.probe(), ONE_WAVE, [(0, 6e-3)], iq=True, per_period=1.5)
    grid = echoes.grid(201, 1, step=2e-6)
    power = ldgpu.beamform(data, grid)["das"][0, :, 0] ** 2
    assert np.average(grid.z, weights=power) == pytest.approx(6e-3, abs=1e-6)


def test_a_strong_first_echo_does_not_wrap_to_the_deepest_rows():
    data = echoes.record(echoes.probe(), ONE_WAVE, [(0, 3.1e-3)])
    grid = ldgpu.Grid([0], np.linspace(3e-3, 10e-3, 200))
    line = ldgpu.beamform(data, grid)["das"][0, :, 0]
    assert line[-20:].max() < 2e-3 * line.max()


def test_the_envelope_has_no_ripple_at_twice_the_carrier():
    data = echoes.record(echoes.probe(1), ONE_WAVE, [(0, 6e-3)])
    grid = echoes.grid(81, 1, step=5e-6)
    sigma = 1540 / 2 * np.sqrt(2 * np.log(2)) / (np.pi * 0.6 * echoes.CENTER)
    line = ldgpu.beamform(data, grid, f_number=0)["das"][0, :, 0]
    assert oracle.relative_error(line, np.exp(-0.5 * ((grid.z - 6e-3) / sigma) ** 2)) < 0.01


def test_rf_that_overlaps_its_mirror_image_is_refused():
    with pytest.raises(ldgpu.InputError, match="mirror image"):
        ldgpu.beamform(echoes.speckle(per_period=2), echoes.grid())


def test_a_transmit_pulse_at_the_records_start_does_not_fog_the_image():
    options = {"start_time": 0, "duration": 120e-6}
    data, grid = echoes.speckle(None, ONE_WAVE, **options), echoes.grid(depth=60e-3)
    data.samples[..., :3] = 100
    assert ldgpu.beamform(data, grid)["das"].max() < 0.01


def test_an_offset_that_ends_in_zero_padding_does_not_fog_the_image():
    data, grid = echoes.speckle(None, ONE_WAVE, duration=20e-6), echoes.grid()
    padded = data.samples.copy()
    padded[..., :250] += 100
    images = [ldgpu.beamform(replace(data, samples=s), grid)["das"] for s in (padded, data.samples)]
    assert oracle.relative_error(*images) < 1e-3
