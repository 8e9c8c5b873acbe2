import numpy as np
import pytest

from ldgpu.core.errors import InputError
from ldgpu.core.probe import Probe
from ldgpu.workflows.loading import load
from tests.io import scenes
from tests.io.scenes import CENTER, FLAT, PITCH, Scene, assert_in_focus
from tests.io.writers import write_zea, zea_track, zea_tree


@pytest.fixture
def reread(tmp_path):
    return lambda tree, **options: load(write_zea(tmp_path / "a.hdf5", tree), **options)


@pytest.mark.parametrize("iq", [False, True])
def test_the_carrier_restarts_with_each_transmit_and_the_pulse_lags_a_period(reread, iq):
    data = reread(zea_tree(zea_track(iq=iq)))
    assert data.is_iq == iq  # both state a demodulation frequency
    assert_in_focus(data)


def test_the_older_layout_has_no_lag(reread):
    assert_in_focus(reread({"@probe": "generic"} | zea_track(lag=0, probe_geometry=FLAT)))


def test_a_stored_waveform_gives_the_lag(reread):
    late = np.arange(500) / 250e6 - 0.9e-6
    waveform = np.exp(-((late * CENTER) ** 2)) * np.sin(2 * np.pi * CENTER * late)
    assert_in_focus(reread(zea_tree(zea_track(lag=0.9e-6, waveforms_two_way=[waveform] * 3))))


def test_tracks_and_events_are_separate_acquisitions(reread):
    tracks = zea_tree(zea_track(), zea_track(iq=True))
    with pytest.raises(InputError, match="track_0, track_1"):
        reread(tracks)
    assert reread(tracks, dataset="track_1").is_iq
    event = zea_track(lag=0, probe_geometry=FLAT)
    events = {"@event_structure": True, "event_10": event, "event_2": event}
    with pytest.raises(InputError, match="event_2, event_10"):
        reread(events)
    assert_in_focus(reread(events, dataset="event_10"))


@pytest.mark.parametrize("depth", [-4e-3, 2.5e-3, 25e-3])
def test_delays_of_part_of_the_aperture_diverge_or_focus(reread, depth):
    times = scenes.spherical_waves([(0.5e-3, depth), (0.7e-3, depth)]).times
    times[0, :5] = times[1, :7] = np.nan
    assert_in_focus(reread(zea_tree(zea_track(Scene(times, FLAT)))))


def test_a_convex_probes_elements_face_away_from_its_curve(reread):
    probe = Probe.convex(24, PITCH, 8e-3)
    track = zea_track(scenes.single_elements([2, 11, 20], probe.positions))
    data = reread(zea_tree(track, positions=probe.positions))
    assert data.probe.azimuths == pytest.approx(probe.azimuths, abs=1e-4)
    assert_in_focus(data)


def test_receive_apertures_put_each_channel_on_its_element(reread):
    listening = np.array([np.arange(0, 16), np.arange(4, 20), np.roll(np.arange(8, 24), 5)])
    track = zea_track(rx_aperture_indices=listening)
    full = track["data"]["raw_data"]
    track["data"]["raw_data"] = np.take_along_axis(full, listening[None, :, None, :, None], axis=3)
    data = reread(zea_tree(track))
    np.testing.assert_array_equal(data.samples[0, 2, 8:], full[0, 2, :, 8:, 0].T)
    assert not data.samples[0, 2, :8].any()
    assert_in_focus(data)


def test_iq_mixed_down_at_several_frequencies_is_refused(reread):
    with pytest.raises(InputError, match="different frequencies"):
        reread(zea_tree(zea_track(iq=True, demodulation_frequency=[4e6, 4e6, 4.1e6])))
