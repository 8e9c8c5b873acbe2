import h5py
import numpy as np
import pytest

from ldgpu.core.errors import InputError
from ldgpu.core.grid import Grid, SectorGrid
from ldgpu.core.probe import Probe
from ldgpu.core.transmits import ElementDelays, SyntheticAperture
from ldgpu.io.containers import open_tree
from ldgpu.io.image_files import read_images
from ldgpu.io.uff_waves import members
from ldgpu.workflows.loading import load
from tests.io import scenes
from tests.io.scenes import ANGLES, CENTER, FLAT, PITCH, SPEED, Scene, assert_in_focus
from tests.io.writers import START, uff_plane_waves, uff_point, uff_tree, uff_wave, write_hdf5

CONVEX = Probe.convex(24, 2 * PITCH, 8e-3)


@pytest.fixture
def reread(tmp_path):
    return lambda tree, **options: load(write_hdf5(tmp_path / "scan.uff", tree), **options)


@pytest.mark.parametrize("iq", [False, True])
def test_each_steered_wave_has_its_own_delay_and_iq_is_on_the_recording_clock(reread, iq):
    assert_in_focus(reread(uff_plane_waves(iq)))


@pytest.mark.parametrize("depth", [-4e-3, 4e-3, 25e-3])
def test_spherical_waves_cross_the_origin_at_time_zero(reread, depth):
    sources = [(-0.2e-3, depth), (0.8e-3, depth)]
    samples = scenes.spherical_waves(sources).rf(START)
    assert_in_focus(reread(uff_tree(samples, [uff_wave(source) for source in sources])))


def test_a_single_element_source_in_float32_is_not_taken_to_diverge(reread):
    waves = [uff_wave((x, 0.0), abs(x) / SPEED) for x in FLAT[:, 0]]
    for wave in waves:
        wave["source"]["azimuth"] = np.float32(wave["source"]["azimuth"])
    data = reread(uff_tree(scenes.single_elements().rf(START), waves))
    assert isinstance(data.transmits, SyntheticAperture)
    assert data.start_times == pytest.approx(START, abs=1e-12)
    assert_in_focus(data)


@pytest.mark.parametrize("diverges_below", [0, -1e-3, -np.inf])
def test_convex_single_elements_are_timed_by_whichever_rule_the_writer_used(reread, diverges_below):
    points = CONVEX.positions[:, ::2]
    delays = np.where(points[:, 1] < diverges_below, -1, 1) * np.hypot(*points.T) / SPEED
    samples = scenes.single_elements(positions=CONVEX.positions).rf(START)
    tree = uff_tree(samples, list(map(uff_wave, points, delays)), CONVEX.positions, CONVEX.azimuths)
    data = reread(tree)
    assert data.start_times == pytest.approx(START, abs=1e-12)
    assert data.probe.azimuths == pytest.approx(CONVEX.azimuths)


def test_a_convex_probe_without_a_geometry_is_built_from_its_radius(reread):
    chord = 2 * 8e-3 * np.sin(PITCH / 8e-3)
    probe = {"@class": "uff.curvilinear_array", "N": 24, "pitch": chord, "radius": 8e-3}
    samples = scenes.spherical_waves([(0, -8e-3)], CONVEX.positions).rf(START)[0]
    data = reread(uff_tree(samples, [uff_wave((0, -8e-3))], probe=probe))
    assert data.probe.positions == pytest.approx(CONVEX.positions)
    assert_in_focus(data)


def test_a_sequence_may_mix_plane_diverging_and_single_element_waves(reread):
    parts = scenes.plane_waves([0.1]), scenes.spherical_waves([(1e-3, -5e-3)])
    times = np.concatenate([part.times for part in (*parts, scenes.single_elements([3]))])
    x = FLAT[3, 0]
    waves = [uff_wave(0.1), uff_wave((1e-3, -5e-3)), uff_wave((x, 0.0), abs(x) / SPEED)]
    data = reread(uff_tree(Scene(times, FLAT).rf(START), waves))
    assert isinstance(data.transmits, ElementDelays)
    assert_in_focus(data)


def test_waves_that_were_timed_for_another_speed_refract(reread):
    samples = scenes.plane_waves(timed_for=1900).rf(START)
    data = reread(uff_tree(samples, [uff_wave(angle, sound_speed=1900) for angle in ANGLES]))
    assert np.sin(data.transmits.angles) == pytest.approx(np.sin(ANGLES) * SPEED / 1900)
    assert_in_focus(data)


@pytest.mark.parametrize("stored", [None, 1540.0])
def test_the_default_speed_left_in_the_waves_is_not_believed(reread, stored):
    waves = [uff_wave((x, 0.0), abs(x) / SPEED, sound_speed=stored) for x in FLAT[:, 0]]
    data = reread(uff_tree(scenes.single_elements().rf(START), waves))
    assert data.start_times == pytest.approx(START, abs=1e-12)
    assert "1480 m/s" in data.notes[0]


@pytest.mark.parametrize("listed", [True, False])
def test_a_walking_aperture_comes_from_its_vector_or_its_f_number(reread, listed):
    sources = [(x, 18e-3) for x in FLAT[[13, 16], 0]]
    fires = np.abs(FLAT[:, 0] - np.array(sources)[:, :1]) <= 18e-3 / 7 / 2
    scene = Scene(np.where(fires, scenes.spherical_waves(sources).times, np.nan), FLAT)
    rules = [{"apodization_vector": row * 1.0} for row in fires]
    rules = rules if listed else [{"window": 5, "f_number": [7.0, 7.0]}] * 2
    waves = [uff_wave(at, apodization=rule) for at, rule in zip(sources, rules, strict=True)]
    data = reread(uff_tree(scene.rf(START), waves))
    np.testing.assert_array_equal(data.transmits.apodization, fires)
    assert_in_focus(data)


def test_frames_of_one_wave_are_not_taken_for_waves(reread):
    frame = scenes.plane_waves([0.1]).rf(START)
    old_plane_wave = uff_wave(0.1, wavefront=None)  # spherical, from infinitely far
    data = reread(uff_tree(np.stack([frame, 2 * frame, 3 * frame]), [old_plane_wave]))
    assert data.shape[:2] == (3, 1)
    assert_in_focus(data)


def test_a_modulation_frequency_does_not_make_real_samples_iq(reread):
    tree = uff_plane_waves()
    tree["scan_17"] |= {"modulation_frequency": CENTER, "pulse": None}
    assert_in_focus(reread(tree))


def test_complex_samples_with_no_carrier_are_analytic_rf_or_an_error(reread):
    waves = list(map(uff_wave, ANGLES))
    assert_in_focus(
        reread(uff_tree(scenes.plane_waves().analytic(START), waves, modulation_frequency=0))
    )
    with pytest.raises(InputError, match="modulation_frequency"):
        reread(uff_tree(scenes.plane_waves().iq(START, START), waves, modulation_frequency=0))


def test_objects_are_ordered_by_number_past_four_digits(tmp_path):
    names = ["w_0002", "w_9999", "w_10000"]
    path = write_hdf5(tmp_path / "a", {"w": {"@array": 1} | {name: {} for name in names}})
    with open_tree(path) as root:
        assert [node.path for node in members(root["w"])] == [f"w/{name}" for name in names]


def test_of_several_acquisitions_the_user_chooses(reread):
    tree = {"rf": uff_plane_waves()["scan_17"], "old": {"iq": uff_plane_waves(True)["scan_17"]}}
    with pytest.raises(InputError, match=r"rf, old/iq.*--dataset"):
        reread(tree)
    assert reread(tree, dataset="old/iq").is_iq


@pytest.mark.parametrize(
    ("wave", "message"),
    [
        (uff_wave(0.1, wavefront=2), "photoacoustic"),
        (uff_wave(0.1) | {"source": {"azimuth": 0, "elevation": 0.2}}, "elevation"),
        (uff_wave(12.0), "radians"),
    ],
)
def test_waves_that_cannot_be_imaged_are_refused(reread, wave, message):
    with pytest.raises(InputError, match=message):
        reread(uff_tree(np.ones((24, 64)), [wave]))


GRID = Grid(np.linspace(-2e-3, 2e-3, 4), np.linspace(5e-3, 9e-3, 4))
IMAGES = np.arange(1.0, 33.0).reshape(2, 4, 4)
PIXELS = IMAGES.swapaxes(1, 2).reshape(2, 1, 1, 16)


def beamformed(tmp_path, data, **scan):
    tree = {"b": {"@class": "uff.beamformed_data", "@array": 0, "data": data, "scan": scan}}
    return read_images(write_hdf5(tmp_path / "b.uff", tree))


@pytest.mark.parametrize("pixels", [PIXELS, PIXELS.T], ids=["MATLAB", "pyuff_ustb"])
def test_depth_runs_fastest_in_a_square_complex_image(tmp_path, pixels):
    data = {"real": 0.6 * pixels, "imag": -0.8 * pixels}
    assert beamformed(tmp_path, data, x_axis=GRID.x, z_axis=GRID.z)["b"] == pytest.approx(IMAGES)


@pytest.mark.parametrize("order", "CF")
def test_listed_pixel_positions_decide_which_axis_runs_fastest(tmp_path, order):
    x, z = (axis.ravel(order).astype("f4") for axis in np.broadcast_arrays(*GRID.points()))
    images = beamformed(tmp_path, IMAGES[0].ravel(order)[None], x=x, z=z)
    np.testing.assert_array_equal(images["b"], IMAGES[:1])
    assert images.grid.x == pytest.approx(GRID.x)


def test_lines_from_the_face_of_a_convex_probe_are_a_sector(tmp_path):
    angles, radius = np.linspace(-0.3, 0.3, 4), 40e-3
    starts = radius * np.column_stack([np.sin(angles), np.cos(angles) - 1])
    origin = {"@array": 1} | {f"origin_{n}": uff_point(*at) for n, at in enumerate(starts, 1)}
    grid = beamformed(tmp_path, PIXELS, azimuth_axis=angles, depth_axis=GRID.z, origin=origin).grid
    assert isinstance(grid, SectorGrid)
    assert grid.apex == pytest.approx((0, -radius))
    assert grid.ranges == pytest.approx(radius + GRID.z)


def test_waves_that_are_not_yet_summed_are_not_frames(tmp_path):
    with pytest.raises(InputError, match="2 waves"):
        beamformed(tmp_path, PIXELS[:, 0], x_axis=GRID.x, z_axis=GRID.z)


def test_a_file_with_channel_data_and_images_gives_either(tmp_path):
    beamformed(tmp_path, PIXELS, x_axis=GRID.x, z_axis=GRID.z)
    path = write_hdf5(tmp_path / "both.uff", uff_plane_waves())
    with h5py.File(path, "a") as file, h5py.File(tmp_path / "b.uff") as other:
        file.copy(other["b"], "b")
    assert load(path).shape[1] == 3
    assert list(read_images(path)) == ["b"]
