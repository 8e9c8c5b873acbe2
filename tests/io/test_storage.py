"""However the numbers are stored, they give the same image, and no other file is pulled in."""

import os
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import h5py
import numpy as np
import pytest

from ldgpu.core.errors import InputError
from ldgpu.io.frames import CHANNEL_AXES, arranged
from ldgpu.io.saving import save
from ldgpu.io.tree import StoredArray
from ldgpu.workflows.loading import load
from tests.io import scenes, writers
from tests.io.writers import native_tree, write_hdf5

TREES = {
    "ldgpu": native_tree,
    "UFF": writers.uff_plane_waves,
    "PICMUS": writers.picmus_tree,
    "zea": writers.zea_tree,
}
GRID = scenes.around(*scenes.TARGET[::2], step=5e-5)


def changed(tree, change):
    return {
        name: changed(value, change) if isinstance(value, dict) else change(name, value)
        for name, value in tree.items()
    }


def samples_as(dtype):
    def change(name, value):
        return (3000 * value).round().astype(dtype) if np.ndim(value) > 2 else value

    return change


def as_matlab_would(name, value):
    if isinstance(value, str):
        return np.bytes_(value + "\0")
    return np.atleast_2d(samples_as("f4")(name, value)).astype(">f4")


@pytest.mark.parametrize("layout", TREES)
@pytest.mark.parametrize(
    ("name", "change", "options"),
    [
        ("a.h5", samples_as("f4"), {}),
        ("A.UFF", samples_as("i2"), {}),
        ("no extension", samples_as(">i2"), {"chunks": True}),
        ("écho à 5 MHz.mat", samples_as(">f8"), {"compression": "gzip", "shuffle": True}),
        ("a.hdf5", as_matlab_would, {"compression": "lzf"}),
    ],
)
def test_storage_does_not_change_the_image(tmp_path, layout, name, change, options):
    plain = write_hdf5(tmp_path / "plain", changed(TREES[layout](), samples_as("f8")))
    other = write_hdf5(tmp_path / name, changed(TREES[layout](), change), **options)
    expected = scenes.das(load(plain), GRID)
    np.testing.assert_allclose(scenes.das(load(other), GRID), expected, atol=1e-4 * expected.max())


def point_elsewhere(tmp_path, how):
    other = write_hdf5(tmp_path / "other.h5", native_tree())
    samples = native_tree()["samples"]
    with h5py.File(write_hdf5(tmp_path / "a.h5", native_tree() | {"samples": None}), "a") as file:
        if how == "link":
            file["samples"] = h5py.ExternalLink(other.name, "samples")
        elif how == "soft link":
            file["far"] = h5py.ExternalLink(other.name, "/")
            file["samples"] = h5py.SoftLink("/far/samples")
        elif how == "virtual":
            layout = h5py.VirtualLayout(samples.shape, "f8")
            layout[...] = h5py.VirtualSource(other.name, "samples", samples.shape)
            file.create_virtual_dataset("samples", layout)
        else:
            samples.tofile(tmp_path / "raw")
            storage = [(tmp_path / "raw", 0, samples.nbytes)]
            file.create_dataset("samples", samples.shape, "f8", external=storage)
    return tmp_path / "a.h5"


@pytest.mark.parametrize("how", ["link", "soft link", "virtual", "storage"])
def test_another_file_is_read_only_when_the_user_asks(tmp_path, how):
    path = point_elsewhere(tmp_path, how)
    with pytest.raises(InputError, match="--allow-external"):
        load(path)
    data = load(path, allow_external=True)
    np.testing.assert_array_equal(data.samples[:], native_tree()["samples"])


def test_a_missing_virtual_source_is_not_read_as_zeros(tmp_path):
    path = point_elsewhere(tmp_path, "virtual")
    (tmp_path / "other.h5").unlink()
    with pytest.raises(InputError, match=r"other\.h5 does not exist"):
        load(path, allow_external=True)


def test_links_within_the_file_work_and_unused_ones_do_no_harm(tmp_path):
    with h5py.File(write_hdf5(tmp_path / "a.uff", writers.uff_plane_waves()), "a") as file:
        file.move("scan_17/data", "elsewhere")
        file["scan_17/data"] = h5py.SoftLink("/elsewhere")
        file["unused"] = h5py.ExternalLink("missing.h5", "/")
    scenes.assert_in_focus(load(tmp_path / "a.uff"))


@pytest.mark.parametrize(
    ("name", "shape", "dtype"),
    [
        ("samples", (10**6, 3, 24, 256), "f4"),
        ("samples", (1, 3, 24, 2**40), "f4"),
        ("samples", (1, 1, 10**7, 1), "u1"),
        ("probe/positions", (2**40, 3), "f8"),
        ("transmits/angles", (10**8,), "u1"),
        ("transmits/angles", (10**7,), "u1"),
        ("sound_speed", (2**31, 2**31), "u1"),
    ],
)
def test_a_small_file_that_declares_an_enormous_array_is_refused(tmp_path, name, shape, dtype):
    with h5py.File(write_hdf5(tmp_path / "a.h5", native_tree()), "a") as file:
        del file[name]
        file.create_dataset(name, shape, dtype, chunks=True)
    with pytest.raises(InputError, match="limit"):
        load(tmp_path / "a.h5")


def test_a_10_gb_file_is_opened_and_read_a_frame_at_a_time(tmp_path):
    frame = native_tree()["samples"][0]
    count = 10**10 // frame.nbytes
    with h5py.File(write_hdf5(tmp_path / "a.h5", native_tree() | {"samples": None}), "a") as file:
        file.create_dataset("samples", (count, *frame.shape), "f8")[-1] = frame  # a sparse file
    tracemalloc.start()
    last = load(tmp_path / "a.h5").samples[count - 1]
    _, most = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    (tmp_path / "a.h5").unlink()
    np.testing.assert_array_equal(last, frame)
    assert most < 2e7


def test_frames_that_share_chunks_are_unpacked_once():
    cube, reads = np.arange(10 * 24.0).reshape(10, 2, 3, 4), []

    def read(key):
        reads.append(key[0].start)
        return cube[key]

    frames = arranged(StoredArray("a", cube.shape, cube.dtype, read, (4, 1, 1, 4)), CHANNEL_AXES)
    frames[0][...] = -1  # which must not reach what is kept
    np.testing.assert_array_equal(frames[:], cube)
    assert reads == [0, 4, 8]


def test_threads_read_frames_and_no_file_stays_open(tmp_path, monkeypatch):
    data = scenes.plane_wave_data(frames=12)
    write_hdf5(tmp_path / "a.h5", native_tree() | {"samples": data.samples}, chunks=True)
    monkeypatch.chdir(tmp_path)
    lazy = load("a.h5").samples
    monkeypatch.chdir("/")
    with ThreadPoolExecutor(4) as pool:
        np.testing.assert_array_equal(list(pool.map(lazy.read, range(12))), data.samples)
    h5py.File(tmp_path / "a.h5", "w").close()  # which HDF5 refuses while the file is open


def test_a_file_that_was_replaced_is_not_read_with_the_old_parameters(tmp_path):
    save(tmp_path / "a.h5", scenes.plane_wave_data(frames=2))
    data = load(tmp_path / "a.h5")
    save(tmp_path / "a.h5", data.select(frames=1), overwrite=True)
    with pytest.raises(InputError, match="has changed"):
        data.samples[0]


def test_what_is_not_a_data_file_gets_its_own_message(tmp_path):
    (tmp_path / "empty").touch()
    (tmp_path / "text.uff").write_text("    -1\n    58\n" * 50)
    os.mkfifo(tmp_path / "pipe")
    causes = {"missing": "not exist", ".": "folder", "empty": "empty", "pipe": "not a file"}
    for name, message in (causes | {"text.uff": "not an HDF5"}).items():
        with pytest.raises(InputError, match=message):
            load(tmp_path / name)
