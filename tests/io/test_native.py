import json
from dataclasses import fields, replace

import h5py
import numpy as np
import pytest

from ldgpu.core.channel_data import ChannelData
from ldgpu.core.errors import InputError
from ldgpu.core.grid import Grid, SectorGrid
from ldgpu.core.images import Images
from ldgpu.core.probe import Probe
from ldgpu.core.transmits import ElementDelays, PlaneWaves, SyntheticAperture, VirtualSources
from ldgpu.core.version import VERSION
from ldgpu.io.image_files import read_images
from ldgpu.io.saving import save, save_batches
from ldgpu.workflows.loading import load
from tests.io import scenes
from tests.io.writers import START, native_tree, write_hdf5

FIGURES = {"element_width": 2e-4, "element_height": 5e-3, "elevation_focus": 0.02, "bandwidth": 0.6}
PROBE = Probe.convex(3, 3e-4, 0.05, 5e6, name="C5-2 é", assumed=("bandwidth", "name"), **FIGURES)
APODIZATION = [[1, -0.5, 0], [0, 1, 1], [1, 1, 1]]
GRID = Grid([0, 1e-3, 2e-3], [5e-3, 6e-3])


def assert_same(first, second):
    assert type(first) is type(second)
    for item in fields(first):
        if item.name in ("probe", "transmits"):
            assert_same(getattr(first, item.name), getattr(second, item.name))
        else:
            np.testing.assert_array_equal(getattr(first, item.name), getattr(second, item.name))


@pytest.mark.parametrize("dtype", ["i2", "f4", "c16"])
@pytest.mark.parametrize(
    "transmits",
    [
        SyntheticAperture(),
        SyntheticAperture([2, 0, 0]),
        PlaneWaves([-0.1, 0, 0.2], apodization=APODIZATION),
        VirtualSources([[0, -0.01], [0, 0.02], [0.01, 0.02]]),
        ElementDelays([[0, np.nan, 1e-7], [0, 0, 0], [2e-7, 1e-7, 0]]),
    ],
)
def test_every_field_of_channel_data_comes_back(tmp_path, transmits, dtype):
    data = ChannelData(
        np.arange(90).reshape(2, 3, 3, 5).astype(dtype),
        PROBE,
        transmits,
        sampling_frequency=2e7,
        start_time=[1e-6, 2e-6, -3e-6],
        sound_speed=1480,
        demodulation_frequency=4e6 if dtype == "c16" else None,
        notes=("One.", "Two é."),
    )
    save(tmp_path / "a.h5", data, provenance={"seed": np.int64(3)})
    assert_same(load(tmp_path / "a.h5"), data)
    assert load(tmp_path / "a.h5").samples.dtype == dtype
    with h5py.File(tmp_path / "a.h5") as file:
        assert (file.attrs["ldgpu_version"], file.attrs["format_version"]) == (VERSION, 1)
        assert json.loads(file.attrs["provenance"]) == {"seed": 3}


@pytest.mark.parametrize("grid", [GRID, SectorGrid([-0.1, 0, 0.1], [0.05, 0.06], (1e-3, -0.04))])
def test_batches_of_images_come_back_in_order_with_their_names_and_settings(tmp_path, grid):
    names = ["z", "compound:subapertures=8", "a/b %2F é", "."]
    stack = np.arange(120, dtype="f4").reshape(4, 5, 2, 3)
    settings = {"methods": {name: {"display": "decibel"} for name in names}, "notes": ["x" * 99999]}
    parts = (dict(zip(names, part, strict=True)) for part in np.split(stack, [2, 3], axis=1))
    save_batches(tmp_path / "a.h5", (Images(part, grid, settings) for part in parts))
    images = read_images(tmp_path / "a.h5")
    assert (list(images), images.settings) == (names, settings)
    np.testing.assert_array_equal(list(images.values()), stack)
    assert_same(images.grid, grid)
    assert list(read_images(tmp_path / "a.h5", name=".")) == ["."]


def test_version_1_written_with_plain_h5py_always_opens(tmp_path):
    scenes.assert_in_focus(load(write_hdf5(tmp_path / "a.h5", native_tree())))
    pixels = np.arange(6.0).reshape(1, 2, 3)
    tree = {
        "@ldgpu_format": "images",
        "@format_version": 1,
        "grid": {"@kind": "rectangular", "x": GRID.x, "z": GRID.z},
        "images": {"mine": pixels},
    }
    np.testing.assert_array_equal(read_images(write_hdf5(tmp_path / "b.h5", tree))["mine"], pixels)


def test_what_matlab_writes_opens(tmp_path):
    """Fixed-length text, doubles throughout, no frame axis, and IQ as two arrays."""
    iq = scenes.plane_waves().iq(START, START)
    tree = native_tree() | {
        "@ldgpu_format": np.bytes_(b"channel_data\0"),
        "@format_version": [1.0],
        "samples": {"real": iq.real, "imag": iq.imag},
        "sound_speed": [[scenes.SPEED]],
        "transmits": {"@kind": np.bytes_("plane_waves"), "angles": scenes.ANGLES[:, None]},
    }
    scenes.assert_in_focus(load(write_hdf5(tmp_path / "a.h5", tree)))


def test_receive_elements_place_the_channels(tmp_path):
    tree = native_tree()
    tree |= {"samples": tree["samples"][:, :, :5:-1], "receive_elements": np.arange(24)[:5:-1]}
    scenes.assert_in_focus(load(write_hdf5(tmp_path / "a.h5", tree)))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"@format_version": 2, "@ldgpu_version": "3.0"}, "version 2.*Upgrade ldgpu to 3.0"),
        ({"probe": {"positions": scenes.FLAT, "centre_frequency": 4e6}}, "mean 'center_frequency'"),
        ({"sound_speed": None}, "sound_speed is missing"),
    ],
)
def test_a_newer_or_mistyped_file_is_refused(tmp_path, change, message):
    with pytest.raises(InputError, match=message):
        load(write_hdf5(tmp_path / "a.h5", native_tree() | change))


def test_batches_must_agree_and_exist(tmp_path):
    batch = Images({"das": np.ones((1, 2, 3))}, GRID)
    with pytest.raises(InputError, match="share"):
        save_batches(tmp_path / "a.h5", [batch, replace(batch, grid=Grid(GRID.x, 2 * GRID.z))])
    with pytest.raises(InputError, match="no images"):
        save_batches(tmp_path / "a.h5", [])
    assert not list(tmp_path.iterdir())
