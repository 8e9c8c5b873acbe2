import h5py
import numpy as np
import pytest
from PIL import Image

from ldgpu.core.errors import InputError
from ldgpu.core.grid import Grid
from ldgpu.core.images import Images
from ldgpu.io.image_files import read_images
from ldgpu.io.saving import save
from tests.io.writers import native_tree, write_hdf5, write_mat

STACK = np.arange(1.0, 41.0).reshape(2, 5, 4)


def unit_grid(shape):
    return Grid(np.arange(shape[1]), np.arange(shape[0]))


def only(path, **options):
    (frames,) = read_images(path, grid=unit_grid, **options).values()
    return frames


def test_each_language_keeps_its_usual_axis_order_and_says_so(tmp_path):
    np.save(tmp_path / "a.npy", np.asfortranarray(STACK.astype(">f4")))
    np.savez_compressed(tmp_path / "a.npz", image=STACK, x=np.arange(4))
    write_hdf5(tmp_path / "a.h5", {"deep": {"image": STACK[:, None]}, "x": [[1, 2, 3]]})
    for version in ("7", "7.3"):
        write_mat(tmp_path / f"{version}.mat", {"s": {"image": STACK.transpose(1, 2, 0)}}, version)
    for path in tmp_path.iterdir():
        np.testing.assert_array_equal(only(path), STACK)
        assert "was read as" in read_images(path, grid=unit_grid).settings["notes"][0]


def test_a_shape_that_speaks_against_the_usual_order_needs_axes(tmp_path):
    np.save(tmp_path / "a.npy", STACK.T)
    with pytest.raises(InputError, match="--axes"):
        only(tmp_path / "a.npy")
    np.testing.assert_array_equal(only(tmp_path / "a.npy", axes="x,z,frame"), STACK)


def test_a_grid_is_required_and_an_image_is_never_turned_to_fit_it(tmp_path):
    np.save(tmp_path / "a.npy", STACK[0])
    with pytest.raises(InputError, match="where its 5 by 4 pixels are"):
        read_images(tmp_path / "a.npy")
    with pytest.raises(InputError, match="5 rows and 4 columns"):
        read_images(tmp_path / "a.npy", grid=unit_grid((4, 5)))


def test_of_several_arrays_the_user_chooses(tmp_path):
    np.savez(tmp_path / "a.npz", das=STACK, mine=3j * STACK)
    with pytest.raises(InputError, match="das, mine"):
        only(tmp_path / "a.npz")
    np.testing.assert_array_equal(only(tmp_path / "a.npz", name="mine"), 3 * STACK)


def test_decibels_and_grey_levels_are_not_compressed_a_second_time(tmp_path):
    np.savez(tmp_path / "a.npz", decibel=STACK, linear=STACK - 41)
    Image.fromarray(STACK[0].astype("u1")).save(tmp_path / "linear.png")
    for file, name in [("a.npz", "decibel"), ("a.npz", "linear"), ("linear.png", "linear")]:
        assert read_images(tmp_path / file, name=name, grid=unit_grid).display(name) == name


@pytest.mark.parametrize(
    ("suffix", "dtype", "mode"),
    [("png", "u1", mode) for mode in ("L", "P", "RGB", "RGBA", "LA")]
    + [("png", "u2", None), ("tif", "u2", None), ("tif", ">u2", None), ("tif", "f4", None)],
)
def test_pictures_keep_every_grey_level_and_page(tmp_path, suffix, dtype, mode):
    levels = (STACK * (5 if dtype == "u1" else 1501)).astype(dtype)[: 1 + (suffix == "tif")]
    first, *others = (Image.fromarray(page) for page in levels)
    first = first.convert(mode) if mode else first
    first.save(tmp_path / f"a.{suffix}", save_all=bool(others), append_images=others)
    np.testing.assert_array_equal(only(tmp_path / f"a.{suffix}"), levels)


def test_a_colour_map_is_refused(tmp_path):
    Image.new("RGB", (4, 5), (68, 1, 84)).save(tmp_path / "a.png")
    with pytest.raises(InputError, match="colour"):
        only(tmp_path / "a.png")


def test_pickles_are_never_opened(tmp_path):
    np.save(tmp_path / "a.npy", np.array([[{}, {}], [{}, {}]]))
    np.savez(tmp_path / "a.npz", image=np.array([[{}, {}], [{}, {}]]))
    for path in tmp_path.iterdir():
        with pytest.raises(InputError, match="pickled"):
            only(path)


def test_channel_data_are_not_an_image(tmp_path):
    with pytest.raises(InputError, match="ldgpu beamform"):
        only(write_hdf5(tmp_path / "a.h5", native_tree()))


def test_a_group_that_holds_itself_is_walked_once(tmp_path):
    with h5py.File(write_hdf5(tmp_path / "a.h5", {"g": {"image": STACK}}), "a") as file:
        file["g/again"], file["loop"] = file["g"], h5py.SoftLink("/loop")
    np.testing.assert_array_equal(only(tmp_path / "a.h5"), STACK)


@pytest.mark.parametrize(
    "options", [{"grid": (range(4), range(5))}, {"axes": ("z", "x")}, {"name": 1}]
)
def test_an_argument_of_the_wrong_type_is_named(tmp_path, options):
    np.save(tmp_path / "a.npy", STACK[0])
    with pytest.raises(InputError, match=f"{next(iter(options))} must be"):
        read_images(tmp_path / "a.npy", **{"grid": unit_grid} | options)


def test_beamformed_rf_becomes_its_envelope_and_a_bare_array_like_it_gets_a_note(tmp_path):
    depth = np.arange(200.0)[None, :, None]
    envelope = np.exp(-(((depth - 100) / 25) ** 2)) * [1, 2, 3]
    rf = envelope * np.cos(1.5 * depth)
    save(tmp_path / "a.uff", Images({"rf": rf, "db": -envelope}, unit_grid((200, 3))))
    parts = {"x_axis": np.arange(3), "z_axis": np.arange(200), "data": {"real": rf, "imag": 0 * rf}}
    write_hdf5(tmp_path / "picmus.h5", {"US": {"US_DATASET0000": parts}})
    assert only(tmp_path / "a.uff", name="rf") == pytest.approx(envelope, abs=1e-4)
    assert only(tmp_path / "picmus.h5") == pytest.approx(envelope, abs=1e-4)
    assert only(tmp_path / "a.uff", name="rf", envelope=False) == pytest.approx(rf, abs=1e-6)
    assert only(tmp_path / "a.uff", name="db") == pytest.approx(-envelope, abs=1e-6)
    np.save(tmp_path / "a.npy", rf[0])
    assert "envelope first" in read_images(tmp_path / "a.npy", grid=unit_grid).settings["notes"][1]
