"""Seeded damage to a file of each format gives an InputError or a right image."""

from contextlib import suppress
from copy import deepcopy
from functools import partial

import h5py
import numpy as np
import pytest
from PIL import Image

from ldgpu.core.errors import InputError
from ldgpu.core.grid import Grid
from ldgpu.io.containers import open_tree
from ldgpu.io.image_files import read_images
from ldgpu.workflows.loading import load
from tests.io import scenes, writers

FORMATS = {
    "ldgpu": (writers.native_tree, writers.write_hdf5),
    "UFF": (partial(writers.uff_plane_waves, iq=True), writers.write_hdf5),
    "PICMUS": (partial(writers.picmus_tree, iq=True), writers.write_hdf5),
    "zea": (lambda: writers.zea_tree(writers.zea_track(iq=True)), writers.write_zea),
    "MUST": (writers.must_variables, writers.write_mat),
    "MUST v7.3": (writers.must_variables, partial(writers.write_mat, version="7.3")),
    "BRAIN": (writers.brain_variables, partial(writers.write_mat, version="6")),
}
CHANGES = {
    "missing": lambda value: None,
    "empty": lambda value: np.zeros((0, 0)),
    "text": lambda value: "text",
    "group": lambda value: {"x": 1.0},
    "NaN": lambda value: np.nan * np.asarray(value),
    "infinite": lambda value: np.full(np.shape(value), np.inf),
    "doubled": lambda value: np.concatenate([np.atleast_1d(value)] * 2, axis=-1),
    "extra axes": lambda value: np.stack([np.atleast_3d(value)] * 2)[None],
    "negative": lambda value: -np.asarray(value),
}
# A format gives these a default, so a file without one is a sound file of another acquisition.
DEFAULTED = {"delay", "sound_speed", "c", "t0"}
RATES = {"sampling_frequency", "fs", "sound_speed", "c", "ph_velocity", "pitch", "fc"}


def leaves(tree, path=()):
    for name, value in tree.items():
        if not name.startswith("@"):
            yield (*path, name)
        if isinstance(value, dict):
            yield from leaves(value, (*path, name))


def mutants(tree):
    for *parents, name in leaves(tree):
        for kind, change in CHANGES.items():
            mutant = parent = deepcopy(tree)
            for key in parents:
                parent = parent[key]
            if isinstance(parent[name], dict) and kind not in ("missing", "text"):
                continue
            is_removed = kind in ("missing", "empty", "text")
            if (kind == "negative" and name not in RATES) or (is_removed and name in DEFAULTED):
                continue
            with np.errstate(invalid="ignore"):
                parent[name] = change(parent[name])
            yield mutant, f"{'/'.join([*parents, name])}: {kind}"


@pytest.mark.parametrize("layout", FORMATS)
def test_a_damaged_field_is_refused_or_does_no_harm(tmp_path, layout):
    make, write = FORMATS[layout]
    cases, grid = list(mutants(make())), scenes.around(*scenes.TARGET[::2], step=4e-5)
    for index in np.random.default_rng(0).permutation(len(cases))[:60]:
        mutant, what = cases[index]
        with suppress(InputError):
            image = scenes.das(load(write(tmp_path / "a", mutant)), grid)
            assert np.abs(scenes.peak(image, grid) - scenes.TARGET[::2]).max() < 0.1e-3, what


@pytest.mark.parametrize("layout", FORMATS)
def test_a_file_that_is_cut_short_is_refused(tmp_path, layout):
    make, write = FORMATS[layout]
    content = write(tmp_path / "a", make()).read_bytes()
    for length in [
        *np.random.default_rng(0).integers(len(content), size=12),
        130,
        len(content) - 9,
    ]:
        (tmp_path / "a").write_bytes(content[:length])
        with pytest.raises(InputError):
            load(tmp_path / "a").samples[:]


@pytest.mark.parametrize("layout", ["ldgpu", "UFF", "zea"])
def test_a_changed_size_of_stored_text_is_refused_and_never_hangs(tmp_path, layout):
    make, write = FORMATS[layout]
    content = bytearray(write(tmp_path / "a", make()).read_bytes())
    first_size = content.index(b"GCOL") + 24
    for size in (3000, 2**64 - 16):  # into the zeros of the free space; a step that wraps to none
        content[first_size : first_size + 8] = size.to_bytes(8, "little")
        (tmp_path / "a").write_bytes(content)
        with pytest.raises(InputError, match=r"damaged.*impossible size"):
            load(tmp_path / "a")


@pytest.mark.parametrize("length", [4, 8])
def test_text_that_was_rewritten_many_times_is_not_taken_for_damage(tmp_path, length):
    creation = h5py.h5p.create(h5py.h5p.FILE_CREATE)
    creation.set_sizes(length, length)
    creation.set_userblock(512)
    texts, rng = {}, np.random.default_rng(0)
    with h5py.File(h5py.h5f.create(bytes(tmp_path / "a"), fcpl=creation)) as file:
        for name, size in zip(rng.choice(list("abcdef"), 99), rng.geometric(1e-3, 99), strict=True):
            file.attrs[name] = texts[name] = "x" * size
    with open_tree(tmp_path / "a") as root:
        assert {name: root.text(name) for name in texts} == texts


def save_pages(path, pixels):
    page = Image.fromarray(pixels.astype("u2"))
    page.save(path, save_all=True, append_images=[page])


@pytest.mark.parametrize(
    ("suffix", "write"),
    [
        ("mat", lambda path, pixels: writers.write_mat(path, {"s": {"a": [pixels, 1]}}, "6")),
        ("mat", lambda path, pixels: writers.write_mat(path, {"s": {"a": 1j * pixels}})),
        ("npy", np.save),
        ("npz", np.savez_compressed),
        ("png", lambda path, pixels: Image.fromarray(pixels.astype("u1")).save(path)),
        ("tif", save_pages),
    ],
)
def test_changed_bytes_never_crash_a_reader(tmp_path, suffix, write):
    path, rng, refused = tmp_path / f"a.{suffix}", np.random.default_rng(0), 0
    write(path, np.arange(12.0).reshape(4, 3))
    content = np.frombuffer(path.read_bytes(), np.uint8)
    for _ in range(200):
        mutant = content.copy()
        mutant[rng.integers(len(content), size=2)] = rng.choice([0, 1, 14, 127, 255], 2)
        path.write_bytes(mutant)
        try:
            read_images(path, grid=lambda shape: Grid(np.arange(shape[1]), np.arange(shape[0])))
        except InputError:
            refused += 1
    assert refused > 20
