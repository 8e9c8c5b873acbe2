from dataclasses import replace

import numpy as np
import pytest

from ldgpu.core.channel_data import ChannelData
from ldgpu.core.errors import InputError
from ldgpu.core.probe import Probe
from ldgpu.core.transmits import PlaneWaves, VirtualSources
from ldgpu.io.saving import save
from ldgpu.workflows.loading import load
from tests.io import scenes
from tests.io.scenes import ANGLES, CENTER, PITCH, RATE, SPEED, assert_in_focus

FLAT, CONVEX = Probe.linear(24, PITCH, CENTER), Probe.convex(24, PITCH, 0.02, CENTER)
SOURCES = [(-1e-3, -5e-3), (2e-3, -6e-3)]


@pytest.fixture
def reread(tmp_path):
    def write_and_load(data, **options):
        save(tmp_path / "a.h5", data, overwrite=True)
        return load(tmp_path / "a.h5", **options)

    return write_and_load


@pytest.mark.parametrize(
    ("probe", "transmits", "scene"),
    [
        (FLAT, PlaneWaves(ANGLES), scenes.plane_waves(timed_for=1800)),
        (CONVEX, PlaneWaves(ANGLES), scenes.plane_waves(ANGLES, CONVEX.positions, 1800)),
        (FLAT, VirtualSources(SOURCES), scenes.spherical_waves(SOURCES, timed_for=1800)),
    ],
)
def test_another_sound_speed_leaves_the_firing_times_as_they_were(reread, probe, transmits, scene):
    figures = {"sampling_frequency": RATE, "start_time": 5e-6, "sound_speed": 1800}
    data = reread(ChannelData(scene.rf(5e-6)[None], probe, transmits, **figures), sound_speed=SPEED)
    assert data.transmits.firing_times(probe, SPEED) == pytest.approx(scene.times, abs=1e-12)
    assert_in_focus(data)


def test_another_centre_frequency_leaves_the_demodulation_frequency(reread):
    data = reread(scenes.plane_wave_data(iq=True), center_frequency=4.5e6)
    assert (data.probe.frequency, data.demodulation_frequency) == (4.5e6, CENTER)
    assert_in_focus(data)


@pytest.mark.parametrize("iq", [False, True])
def test_a_lens_delay_is_taken_out_once(reread, iq):
    data = scenes.plane_wave_data(iq=iq)
    assert_in_focus(reread(replace(data, start_time=data.start_times + 0.4e-6), lens_delay=0.4e-6))


def test_selected_transmits_keep_their_own_angles_and_start_times(reread):
    whole = scenes.plane_wave_data(frames=4)
    data = reread(whole, frames=slice(1, None, 2), transmits=[2, 0])
    np.testing.assert_array_equal(data.samples[:], whole.samples[1::2, [2, 0]])
    assert_in_focus(data)
    with pytest.raises(InputError, match="frames are 0 to 3"):
        reread(whole, frames=4)


def test_a_missing_centre_frequency_is_estimated_and_said_to_be(reread):
    unstated = replace(scenes.plane_wave_data(), probe=Probe.linear(24, PITCH))
    assert reread(unstated).probe.frequency == pytest.approx(CENTER, rel=0.03)
    assert "not stated" in reread(unstated).notes[0]
    assert not reread(unstated, center_frequency=CENTER).notes


def test_no_selection_is_every_frame_and_transmit(reread):
    whole = scenes.plane_wave_data(frames=2)
    data = reread(whole, frames=None, transmits=None)
    np.testing.assert_array_equal(data.samples[:], whole.samples)


@pytest.mark.parametrize("options", [{"dataset": 1}, {"frames": True}, {"frames": slice(0, 2.5)}])
def test_an_argument_of_the_wrong_type_is_an_input_error(reread, options):
    with pytest.raises(InputError, match=r"dataset must be a string|frames are 0 to"):
        reread(scenes.plane_wave_data(), **options)
