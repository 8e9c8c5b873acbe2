import numpy as np
import pytest

from ldgpu.core.errors import InputError
from ldgpu.workflows.loading import load
from tests.io import scenes
from tests.io.scenes import ANGLES, FLAT, PITCH, Scene, assert_in_focus
from tests.io.writers import START, must_variables, write_mat


@pytest.fixture(params=["7", "7.3"])
def reread(tmp_path, request):
    def write_and_load(variables, **options):
        return load(write_mat(tmp_path / "a.mat", variables, request.param), **options)

    return write_and_load


def test_a_row_of_delays_for_each_slice_makes_the_third_axis_transmits(reread):
    data = reread(must_variables(comment="text", radius=np.inf, TXapodization=np.zeros((0, 0))))
    assert data.shape[:2] == (1, 3)
    assert_in_focus(data)


def test_one_row_of_delays_makes_the_third_axis_frames(reread):
    variables = must_variables(scenes.plane_waves([0.15]))
    data = reread(variables | {"RF": variables["RF"] * [1, 2, 3]})
    assert data.shape[:2] == (3, 1)
    assert_in_focus(data)


@pytest.mark.parametrize("iq", [False, True])
def test_angles_are_timed_from_the_first_firing(reread, iq):
    variables = must_variables(TXdelay=None, TXangle=ANGLES)
    if iq:
        variables["RF"] = scenes.plane_waves().from_first_firing().iq(START, START).T
    assert_in_focus(reread(variables))


def test_unsigned_samples_and_integer_parameters_image_alike(reread):
    variables = must_variables(c=np.int16(1480), fs=np.int32(16_000_000), bandwidth=np.uint8(60))
    data = reread(variables | {"RF": (121.5 + 9 * variables["RF"]).round().astype("u1")})
    assert data.probe.bandwidth == 0.6
    assert_in_focus(data)


def test_focused_delays_may_leave_elements_silent(reread):
    times = scenes.spherical_waves([(0.5e-3, 20e-3), (0.9e-3, 20e-3)]).times
    times[:, :6] = np.nan
    assert_in_focus(reread(must_variables(Scene(times, FLAT))))


def test_a_convex_probe_is_where_pymust_puts_it(reread):
    parameters = pytest.importorskip("pymust").utils.Param()
    parameters.update(Nelements=24, pitch=PITCH, radius=6e-3)
    x, z, azimuths, _ = (np.ravel(values) for values in parameters.getElementPositions())
    positions = np.column_stack([x, 0 * x, z])
    data = reread(must_variables(Scene(np.zeros((1, 24)), positions), radius=6e-3))
    assert data.probe.positions == pytest.approx(positions)
    assert data.probe.azimuths == pytest.approx(azimuths)
    assert_in_focus(data)


def test_cells_hold_a_transmit_each_and_may_differ_in_length(reread):
    variables = must_variables()
    delays, cube = variables["param"]["TXdelay"], variables["RF"]
    variables["param"]["TXdelay"] = delays[-1]  # as a loop leaves it
    cells = [cube[: 256 - 9 * shot, :, shot] for shot in range(3)]
    assert_in_focus(reread(variables | {"RF": cells, "txdel": list(delays)}))


def test_names_are_free_and_numbered_ones_pair_up(reread):
    first, second = must_variables(), must_variables(scenes.plane_waves([0.1]), c=1600)
    other = {"image": np.ones((50, 60)), "x": np.arange(60.0)}
    assert_in_focus(reread({"echoes": first["RF"], "P": first["param"]} | other))
    assert_in_focus(reread({"saved": first}))
    both = {f"{k}{n}": v for n, part in ((1, first), (2, second)) for k, v in part.items()}
    with pytest.raises(InputError, match="RF1, RF2"):
        reread(both)
    assert reread(both, dataset="RF2").sound_speed == 1600


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"TXdelay": None}, "neither TXdelay nor TXangle"),
        ({"TXdelay": None, "TXangle": np.degrees(ANGLES)}, "radians"),
        ({"TXdelay": None, "TXangle": ANGLES[:2]}, "3 transmits"),
        ({"fs": 16.0}, "hertz"),
        ({"fc": 4.0}, "hertz"),
        ({"pitch": 0.2}, "metres"),
        ({"c": 1.48}, "metres a second"),
    ],
)
def test_missing_transmits_and_wrong_units_are_refused(reread, change, message):
    with pytest.raises(InputError, match=message):
        reread(must_variables(**change))


def test_the_start_and_the_sound_speed_may_lie_beside_the_struct(reread):
    assert_in_focus(reread(must_variables(t0=None, c=None) | {"t0": START, "c": scenes.SPEED}))
    starts = START + np.array([2e-6, 1e-6, 0])  # a loop leaves the last in the struct
    assert reread(must_variables() | {"t0": starts}).start_times == pytest.approx(starts)
    assert reread(must_variables() | {"t0": 0.0}).start_time == START


@pytest.mark.parametrize("value", [3, 12.3, np.uint64(2**50), np.ones(99) / 1e6, {"a": 1}, 1j])
def test_unrelated_variables_of_a_saved_workspace_are_ignored(reread, value):
    data = reread(must_variables(t0=None, c=None) | {"t0": value, "c": value, "T0": 2e-7})
    assert (data.start_time, data.sound_speed) == (0, 1540)
    assert "c cannot be MUST's c" in " ".join(data.notes)


def test_a_centre_frequency_beside_the_struct_is_taken_with_a_note(reread):
    data = reread(must_variables(fc=None) | {"fc": 5.1e6})
    assert data.probe.center_frequency == 5.1e6 and "fc was taken" in data.notes[-1]


@pytest.mark.parametrize("name", ["fs", "fc", "c", "pitch"])
def test_the_structs_of_one_acquisition_must_agree(reread, name):
    variables = must_variables()
    structs = [variables["param"] | {"TXdelay": row} for row in variables["param"]["TXdelay"]]
    assert reread(variables | {"param": structs}).shape[1] == 3
    structs[2][name] *= 1.1
    with pytest.raises(InputError, match=f"param/1 and param/3 differ in {name}"):
        reread(variables | {"param": structs})
