"""UFF that ldgpu writes is read by pyuff_ustb, and imaged in the same place by ustb."""

import warnings
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from ldgpu.core.channel_data import ChannelData
from ldgpu.core.grid import Grid, SectorGrid
from ldgpu.core.images import Images
from ldgpu.core.probe import Probe
from ldgpu.core.transmits import ElementDelays, SyntheticAperture, VirtualSources
from ldgpu.io.image_files import read_images
from ldgpu.io.saving import save, save_batches
from ldgpu.workflows.loading import load
from tests.io import scenes
from tests.io.scenes import CENTER, PITCH, RATE, SPEED, TARGET, around, das, peak

pyuff = pytest.importorskip("pyuff_ustb")

FLAT, CONVEX = Probe.linear(24, PITCH, CENTER), Probe.convex(24, PITCH, 8e-3, CENTER)


def acquired(scene, transmits=None, probe=FLAT):
    transmits = transmits or ElementDelays(scene.times)
    figures = {"sampling_frequency": RATE, "start_time": 5e-6, "sound_speed": SPEED}
    return ChannelData(scene.rf(5e-6)[None], probe, transmits, **figures)


def sources(depth):
    return [(-0.2e-3, depth), (0.8e-3, depth)]


def unsigned():
    data = scenes.plane_wave_data()
    return replace(data, samples=(120 + 9 * data.samples).round().astype("u1"))


CASES = {
    "plane": lambda: scenes.plane_wave_data(frames=2),
    "plane IQ": lambda: scenes.plane_wave_data(iq=True),
    "unsigned": unsigned,
    "single elements": lambda: acquired(scenes.single_elements(), SyntheticAperture()),
    "convex single elements": lambda: acquired(
        scenes.single_elements(positions=CONVEX.positions), SyntheticAperture(), CONVEX
    ),
    "diverging": lambda: acquired(
        scenes.spherical_waves(sources(-4e-3)), VirtualSources(sources(-4e-3))
    ),
    "plane delays": lambda: acquired(scenes.plane_waves().from_first_firing()),
    "focused delays": lambda: acquired(scenes.spherical_waves(sources(25e-3)).from_first_firing()),
}


@pytest.mark.parametrize("case", CASES)
def test_ustb_puts_the_target_where_ldgpu_does(tmp_path, monkeypatch, case):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        module = pytest.importorskip("ustb.midprocess.das")
    monkeypatch.setattr(module, "das_kernel", None)  # its NumPy loop needs no compiling
    data, grid = CASES[case](), around(*TARGET[::2], step=4e-5)
    save(tmp_path / "a.uff", data)
    x, z = (axis.ravel() for axis in np.broadcast_arrays(*grid.points()))
    peer = module.DAS()
    peer.channel_data = pyuff.Uff(str(tmp_path / "a.uff")).read("channel_data")
    peer.scan = SimpleNamespace(x=x, y=0 * x, z=z, N_pixels=len(x))
    with np.errstate(invalid="ignore"):  # pyuff_ustb multiplies a plane wave's distance by zero
        theirs = np.abs(peer.go().data[:, 0, 0, 0]).reshape(grid.shape)
    ours = das(data, grid)
    assert (np.abs(peak(theirs, grid) - TARGET[::2]) <= [0.1e-3, 0.05e-3]).all()
    assert np.corrcoef(theirs.ravel(), ours.ravel())[0, 1] > 0.98
    np.testing.assert_allclose(das(load(tmp_path / "a.uff"), grid), ours, atol=0.01 * ours.max())


@pytest.mark.parametrize(
    ("frames", "transmits", "shape"),
    [(1, [0], (256, 24)), (1, [0, 1], (256, 24, 2)), (2, [0], (256, 24, 1, 2))],
)
def test_trailing_axes_are_dropped_as_matlab_drops_them(tmp_path, frames, transmits, shape):
    data = scenes.plane_wave_data(frames).select(transmits=transmits)
    save(tmp_path / "a.UFF", data)
    assert pyuff.Uff(str(tmp_path / "a.UFF")).read("channel_data").data.shape == shape
    np.testing.assert_array_equal(load(tmp_path / "a.UFF").samples[:], data.samples.astype("f4"))


@pytest.mark.parametrize(
    "grid",
    [Grid([0, 1e-3, 2e-3], [5e-3, 6e-3]), SectorGrid([-0.1, 0, 0.1], [0.05, 0.06], (0, -0.04))],
)
def test_images_keep_each_value_at_its_position(tmp_path, grid):
    x, z = np.broadcast_arrays(*grid.points())
    settings = {"methods": {"a/b": {"display": "linear"}}}
    batch = Images({"a/b": (1 + x + 7 * z)[None], "das": (2 + x)[None]}, grid, settings)
    save_batches(tmp_path / "a.uff", [batch, batch])
    theirs = pyuff.Uff(str(tmp_path / "a.uff")).read("das")
    assert theirs.data[1].ravel() == pytest.approx(2 + theirs.scan.x.ravel())
    ours = read_images(tmp_path / "a.uff")
    assert ours["a/b"] == pytest.approx(np.repeat(batch["a/b"], 2, axis=0))
    assert (type(ours.grid), ours.display("a/b")) == (type(grid), "linear")


@pytest.mark.parametrize("apodization", [None, np.hamming(24)])
def test_stated_apertures_are_kept_where_the_foci_sweep_the_probe(tmp_path, apodization):
    foci = VirtualSources([(x, 5e-3) for x in np.linspace(-2e-3, 2e-3, 9)], apodization=apodization)
    save(
        tmp_path / "a.uff",
        ChannelData(np.ones((1, 9, 24, 20)), FLAT, foci, sampling_frequency=RATE),
    )
    data = load(tmp_path / "a.uff")
    np.testing.assert_array_equal(data.transmits.amplitudes(FLAT), foci.amplitudes(FLAT))
    assert not data.notes
