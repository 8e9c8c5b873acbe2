import tomllib
from pathlib import Path

import numpy as np
import pytest
import scipy.signal

from ldgpu.core.errors import InputError
from ldgpu.io.signals import envelope_peak
from ldgpu.workflows.loading import load
from tests.io import scenes
from tests.io.scenes import ANGLES, CENTER, FLAT, PITCH, RATE, SPEED, assert_in_focus
from tests.io.writers import START, write_hdf5, write_mat

EXAMPLES = Path(__file__).parents[2] / "examples"
PLAIN = {
    "samples": "rf",
    "axes": ["transmit", "element", "time"],
    "sampling_frequency": "16 MHz",
    "start_time": "5 us",
    "sound_speed": "1480 m/s",
    "probe": {"pitch": "0.2 mm", "center_frequency": "4 MHz"},
    "transmits": {"kind": "plane_waves", "angles": "angles in deg", "time_zero": "origin"},
    "pulse": {"lag": 0},
}


@pytest.fixture
def reread(tmp_path):
    def write_and_load(arrays=(), **items):
        tree = {"rf": scenes.plane_waves().rf(START), "angles": np.degrees(ANGLES)} | dict(arrays)
        description = {key: value for key, value in (PLAIN | items).items() if value is not None}
        return load(write_hdf5(tmp_path / "lab.h5", tree), description=description)

    return write_and_load


def field_ii_pulse(rate):
    """The responses, and their lag by the closed form for symmetric pulses."""
    burst = np.sin(2 * np.pi * CENTER * np.arange(2 * rate / CENTER + 1) / rate)
    response = burst * np.hanning(len(burst))
    return {"excitation": burst, "impulse_response": response}, 3 * (len(burst) - 1) / 2 / rate


@pytest.mark.parametrize("version", ["7", "7.3"])
def test_calc_scat_all_runs_receiver_fastest_and_is_decimated_lagged_and_tiny(tmp_path, version):
    pulse, lag = field_ii_pulse(4 * RATE)
    traces = 1e-25 * scenes.single_elements([3, 20]).rf(-1e-6, lag=lag, length=320)
    variables = {"v": traces.reshape(48, -1).T, "t": -1e-6, "fs": 4 * RATE, "c": np.int16(SPEED)}
    variables |= pulse | {"N": 24, "pitch": PITCH, "f0": CENTER, "decimation": 4}
    description = tomllib.loads((EXAMPLES / "field_ii.toml").read_text())
    description["transmits"]["elements"], description["count_from"] = [4, 21], 1
    data = load(write_mat(tmp_path / "a.mat", variables, version), description=description)
    assert data.start_time == pytest.approx(-1e-6 - lag, abs=2e-9)
    assert_in_focus(data)


@pytest.mark.parametrize("version", ["7", "7.3"])
def test_each_calc_scat_multi_call_has_its_own_start_and_length(tmp_path, version):
    starts = START + 0.13e-6 * np.arange(12)
    cube = scenes.single_elements(np.arange(0, 24, 2)).rf(starts)
    shots = {"v": [shot.T[: 256 - 3 * n] for n, shot in enumerate(cube)], "t": list(starts)}
    description = PLAIN | {
        "samples": "run.v/{transmit}",
        "axes": "time,element",
        "start_time": "run.t/{transmit} in s",
        "transmits": {"kind": "synthetic_aperture", "elements": list(range(0, 24, 2))},
        "count_from": 0,
    }
    data = load(write_mat(tmp_path / "a.mat", {"run": shots}, version), description=description)
    assert data.start_times == pytest.approx(starts)
    assert_in_focus(data)


def test_the_lag_of_an_uneven_pulse_is_at_its_envelopes_peak():
    time = np.arange(400)
    pulse = time**2 * np.exp(-time / 30) * np.sin(time / 2)
    expected = np.abs(scipy.signal.hilbert(pulse, 4096)).argmax()
    assert envelope_peak(pulse) == pytest.approx(expected, abs=1.5)


def test_numbered_arrays_are_ordered_by_number_not_as_text(reread):
    arrays = {
        f"f{f}": {f"shot_{s}": np.full((4, 9), 100 * f + s) for s in (1, 2, 10)} for f in (9, 10)
    }
    data = reread(arrays, samples="f{frame}/shot_{transmit}", axes=["element", "time"])
    assert data.samples[:, :, 0, 0].tolist() == [[901, 902, 910], [1001, 1002, 1010]]


def test_axes_of_equal_length_are_taken_as_named(reread):
    cube = np.arange(3**4).reshape(3, 3, 3, 3)
    data = reread({"rf": cube}, axes=["time", "frame", "element", "transmit"])
    np.testing.assert_array_equal(data.samples[:], cube.transpose(1, 3, 2, 0))


@pytest.mark.parametrize("carrier_zero", ["first_sample", "time_zero"])
def test_iq_is_restored_on_the_clock_that_is_named(reread, carrier_zero):
    starts = START + np.array([0, 0.31e-6, 0.57e-6])
    clock = starts * (carrier_zero == "time_zero")
    iq = scenes.plane_waves().from_first_firing().iq(starts, clock)
    items = {
        "imaginary": "q",
        "start_time": "-early[:, 1] in us",
        "demodulation_frequency": "4MHz",
        "transmits": PLAIN["transmits"] | {"time_zero": "first_firing"},
    }
    arrays = {"rf": iq.real, "q": iq.imag, "early": -1e6 * np.outer(starts, [7, 1])}
    assert_in_focus(reread(arrays, carrier_zero=carrier_zero, **items))
    with pytest.raises(InputError, match="carrier_zero"):
        reread(arrays, **items)


def test_sources_and_delays_describe_the_same_waves(reread):
    scene = scenes.spherical_waves([(-1e-3, -5e-3), (1e-3, -5e-3)]).from_first_firing()
    arrays = {"rf": scene.rf(START), "table": 1e9 * scene.times.T}
    sources = {"x": "-1mm to 1mm", "z": "-5 mm", "time_zero": "first_firing"}
    assert_in_focus(reread(arrays, transmits={"kind": "virtual_sources"} | sources))
    delays = {"kind": "element_delays", "delays": "table.T in ns"}
    assert_in_focus(reread(arrays, transmits=delays))


def test_channels_go_to_the_elements_that_are_listed(reread):
    arrays = {"rf": scenes.plane_waves().rf(START)[:, 20:3:-1], "map": np.arange(21, 4, -1)}
    probe = PLAIN["probe"] | {"elements": 24}
    assert_in_focus(reread(arrays, receive_elements="map", count_from=1, probe=probe))


def test_the_cubdl_example_reads_a_file_in_that_layout(tmp_path):
    starts = START + np.array([0, 0.2e-6, 0.4e-6])
    tree = {
        "channel_data": scenes.plane_waves().rf(starts),
        "sampling_frequency": [RATE],
        "modulation_frequency": [CENTER],
        "sound_speed": [SPEED],
        "angles": ANGLES,
        "element_positions": FLAT[:, 0] + 0.01,
        "time_zero": starts,
    }
    path = write_hdf5(tmp_path / "JHU.hdf5", tree)
    assert_in_focus(load(path, description=EXAMPLES / "cubdl_jhu.toml"))


@pytest.mark.parametrize(
    ("items", "message"),
    [
        ({"axes": None}, "must give axes"),
        ({"axes": ["?", "?", "?"]}, "Unknown axis"),
        ({"axes": ["element", "time"]}, r"shape \(3, 24, 256\)"),
        ({"axes": ["frame", "element", "time"]}, "3 values.*1 transmits"),
        ({"sound_speed": None}, "must give sound_speed"),
        ({"start_time": None}, "must give start_time"),
        ({"pulse": None}, "pulse.lag"),
        ({"pulse": {"lag": "1us", "excitation": "angles"}}, "count twice"),
        ({"sampling_frequency": 16e6}, "number and its unit"),
        ({"sampling_frequency": "angles"}, "which unit"),
        ({"sampling_frequency": "16 mm"}, "frequency"),
        ({"samples": "rff"}, "mean 'rf'"),
        ({"sound_sped": "1 m/s"}, "mean 'sound_speed'"),
        ({"probe": {"pich": "1 mm"}}, r"\[probe\].*mean 'pitch'"),
        ({"probe": {"pitch": "0.2 mm", "z": "5 mm"}}, "not as both"),
        ({"probe": "L12"}, "must be a table"),
        ({"transmits": {"kind": "plane_waves", "angles": "angles in deg"}}, "time_zero"),
        ({"transmits": PLAIN["transmits"] | {"angles": "angles in rad"}}, "radians"),
        ({"transmits": {"kind": "synthetic_aperture", "elements": [1, 2, 3]}}, "count_from"),
        ({"demodulation_frequency": "4 MHz"}, "real"),
    ],
)
def test_nothing_is_guessed_and_each_mistake_is_named(reread, items, message):
    with pytest.raises(InputError, match=message):
        reread(**items)


SHOT, RANGE = np.ones((4, 9)), PLAIN["transmits"] | {"angles": "-10deg to 10deg"}


def test_a_range_is_never_spread_over_shots_with_one_missing(reread):
    items = {"samples": "shot_{transmit}", "axes": ["element", "time"]}
    even, gapped = ({f"shot_{n}": SHOT for n in numbers} for numbers in ((0, 10, 20), (1, 2, 4)))
    data = reread(even, transmits=RANGE, **items)
    assert np.degrees(data.transmits.angles) == pytest.approx([-10, 0, 10]) and not data.notes
    assert "missing" in reread(gapped, **items).notes[0]
    with pytest.raises(InputError, match="angles cannot be a range"):
        reread(gapped, transmits=RANGE, **items)


@pytest.mark.parametrize("version", ["7", "7.3"])
@pytest.mark.parametrize("empty", [0, 1, 3])
def test_an_empty_cell_is_a_missing_shot(tmp_path, version, empty):
    cells = [np.zeros((0, 0)) if index == empty else SHOT for index in range(4)]
    items = {"samples": "v/{transmit}", "axes": ["element", "time"], "transmits": RANGE}
    with pytest.raises(InputError, match="cannot be a range"):
        load(write_mat(tmp_path / "a.mat", {"v": cells}, version), description=PLAIN | items)


@pytest.mark.parametrize("write", [write_hdf5, write_mat])
def test_an_index_into_a_list_is_one_value(tmp_path, write):
    tree = {"rf": np.ones((3, 4, 9)), "t0": np.array([1, 2, 3]), "p": np.array([9, 8, 1500])}
    items = {"start_time": "t0[0] in us", "sound_speed": "p[2] in m/s", "transmits": RANGE}
    data = load(write(tmp_path / "a.mat", tree), description=PLAIN | items)
    assert (data.start_time, data.sound_speed) == (1e-6, 1500)


def test_attributes_are_variables(reread):
    arrays = {"@fs": 20.0, "medium": {"@c": [1500]}}
    data = reread(arrays, sampling_frequency="@fs in MHz", sound_speed="medium/@c in m/s")
    assert (data.sampling_frequency, data.sound_speed) == (20e6, 1500)
    with pytest.raises(InputError, match="mean '@fs'"):
        reread(arrays, sampling_frequency="fs in MHz")


def test_the_receiving_elements_may_be_a_column(reread):
    arrays = {"rf": np.arange(12.0).repeat(9).reshape(12, 9), "map": np.c_[[3, 2, 1, 0]]}
    data = reread(arrays, axes=["transmit*element", "time"], receive_elements="map", count_from=0)
    assert data.samples[0, 1, :, 0].tolist() == [7, 6, 5, 4]
