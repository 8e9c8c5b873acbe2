"""What `beamform` and `focus` accept, refuse and return."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ldgpu
from ldgpu.core.lazy import LazyFrames
from tests import echoes, oracle

FIVE = ["das", "cf", "slsc", "dmas", "compound"]


@pytest.fixture(scope="module")
def data():
    return echoes.speckle(echoes.probe(6), frames=3)


def test_cupy_in_gives_cupy_out_whichever_device_works(data, cuda):
    resident, grid = replace(data, samples=cuda.asarray(data.samples)), echoes.grid()
    expected = ldgpu.beamform(data, grid, device="cuda")["das"]
    assert type(expected) is np.ndarray
    for device in ("auto", "cpu"):
        image = ldgpu.beamform(resident, grid, device=device)["das"]
        assert oracle.relative_error(image.get(), expected) < 1e-4
        assert isinstance(ldgpu.focus(resident, grid, device=device), cuda.ndarray)


@pytest.mark.parametrize("worker", ["auto", "cpu", "cuda:0", "cuda:1"])
@pytest.mark.parametrize("home", [0, 1])
def test_results_return_to_the_samples_gpu_whichever_of_two_works(data, emulated, home, worker):
    with emulated.cuda.Device(home):
        resident, grid = replace(data, samples=emulated.asarray(data.samples)), echoes.grid(3, 3)
    for work in (lambda *a, **k: ldgpu.beamform(*a, **k)["das"], ldgpu.focus):
        result = work(resident, grid, device=worker)
        assert result.device.id == home
        assert oracle.relative_error(result.get(), work(data, grid, device="cpu")) < 1e-4


def test_samples_on_a_gpu_that_is_not_current_can_be_selected_and_delayed(data, emulated):
    data = replace(data, samples=data.samples * 1j)
    with emulated.cuda.Device(1):
        resident = replace(data, samples=emulated.asarray(data.samples))
    there, here = (each.select(frames=[1, 0]).delayed(1e-7).samples for each in (resident, data))
    assert data.is_iq and there.device.id == 1
    np.testing.assert_allclose(there.get(), here, rtol=1e-6)


@pytest.mark.parametrize("threads", ["1", "3"])
def test_images_depend_on_neither_threads_nor_batches_nor_memory_order(data, monkeypatch, threads):
    grid = echoes.grid(70, 40)
    expected = ldgpu.beamform(data, grid, FIVE, device="cpu")
    monkeypatch.setenv("LDGPU_THREADS", threads)
    lazy = LazyFrames(data.shape, data.samples.dtype, data.samples.__getitem__)
    for samples in (lazy, np.asfortranarray(data.samples)):
        images = ldgpu.beamform(replace(data, samples=samples), grid, FIVE, device="cpu")
        alone = ldgpu.beamform(data.select(frames=1), grid, FIVE, device="cpu")
        for name in FIVE:
            assert np.array_equal(images[name], expected[name])
            assert np.array_equal(alone[name][0], expected[name][1])


def test_the_samples_are_left_unchanged(data):
    samples = data.samples + 5
    samples.flags.writeable = False
    ldgpu.beamform(replace(data, samples=samples), echoes.grid(), FIVE)
    assert np.array_equal(samples, data.samples + 5)


@given(st.integers(0, 2**32 - 1), st.floats(0, 3), st.integers(1, 9))
def test_the_methods_are_ordered_by_their_inequalities(seed, f_number, parts):
    data = echoes.speckle(echoes.probe(9), ldgpu.PlaneWaves([0]), seed=seed, count=5)
    methods = {"das": "das", "cf": "cf", "slsc": "slsc", "sc": ldgpu.Compound(parts)}
    images = ldgpu.beamform(data, echoes.grid(), methods, f_number=f_number, device="cpu")
    rounding = 1e-5 * images["sc"].max()
    assert (images["cf"] <= images["das"] + rounding).all()
    assert (images["das"] <= images["sc"] + rounding).all()
    assert (abs(images["slsc"]) <= 1 + 1e-5).all()


def test_a_large_grid_stays_within_the_memory_budget():
    data = echoes.speckle(echoes.probe(64), ldgpu.PlaneWaves([0]), count=2)
    grid = echoes.grid(600, 600, step=3e-5, depth=10e-3)
    ldgpu.beamform(data, echoes.grid(), FIVE, device="cpu")  # compiles
    tracemalloc.start()
    ldgpu.beamform(data, grid, FIVE, device="cpu", memory_budget=20 << 20)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < (20 << 20) + 5 * 4 * 600**2  # the aperture data alone would take 184 MB


def test_aperture_data_larger_than_memory_is_refused_at_once(data):
    with pytest.raises(ldgpu.InputError, match="aperture data would take"):
        ldgpu.focus(data, echoes.grid(200_000, 200_000, step=1e-8))


@pytest.mark.parametrize(
    ("x", "z", "message"),
    [
        ((-1, 1), (5, 7), "outside the record"),
        ((-1, 1), (0, 7), "outside the record"),
        ((-1, 1), (5e-3, 7e-3), "outside the record"),
        ((-1e-3, 1e-3), (10.5e-3, 100e-3), "outside the record"),
        ((-1e-3, 1e-3), (20e-3, 22e-3), "outside the record"),
        ((-1e-6, 1e-6), (5e-6, 7e-6), "outside the record"),
        ((-1e-3, 1e-3), (-7e-3, -5e-3), "behind the probe"),
    ],
)
def test_a_grid_that_the_record_cannot_fill_is_refused(data, x, z, message):
    with pytest.raises(ldgpu.InputError, match=message):
        ldgpu.beamform(data, ldgpu.Grid(np.linspace(*x, 9), np.linspace(*z, 9)))


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("dtype", [float, complex])
def test_a_sample_that_is_not_finite_is_located(data, device, bad, dtype):
    samples = data.samples.astype(dtype)
    samples[2, 1, 4, 0] = bad
    with pytest.raises(ldgpu.InputError, match="frame 2, transmit 1, element 4"):
        ldgpu.beamform(replace(data, samples=samples), echoes.grid(), device=device)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"f_number": -1}, "f_number"),
        ({"f_number": np.nan}, "f_number"),
        ({"taper": 25}, "taper"),
        ({"oversampling": 0}, "oversampling"),
        ({"memory_budget": 0}, "memory_budget"),
        ({"grid": "das"}, "Expected a Grid"),
        ({"data": "scan.uff"}, "Expected ChannelData"),
    ],
)
def test_a_bad_option_is_named(data, options, message):
    with pytest.raises(ldgpu.InputError, match=message):
        ldgpu.beamform(**{"data": data, "grid": echoes.grid()} | options)


def test_the_default_grid_spans_the_probe_and_the_record(data):
    grid = ldgpu.beamform(data).grid
    assert grid.x[[0, -1]] == pytest.approx([-0.75e-3, 0.75e-3])
    assert grid.z[[0, -1]] == pytest.approx([4e-6 * 770, 13e-6 * 770])
    assert max(grid.spacing) <= data.wavelength / 4


def test_the_default_grid_of_a_convex_probe_fans_out_from_its_centre_of_curvature():
    probe = ldgpu.Probe.convex(21, 0.3e-3, radius=8e-3, center_frequency=echoes.CENTER)
    grid = ldgpu.default_grid(echoes.speckle(probe, count=1))
    assert grid.apex == pytest.approx((0, -8e-3))
    assert grid.angles[[0, -1]] == pytest.approx([-3 / 8, 3 / 8])


def test_the_default_grid_of_a_phased_array_spans_its_steering():
    waves = ldgpu.PlaneWaves([-0.6, 0, 0.5])
    grid = ldgpu.default_grid(echoes.speckle(echoes.probe(16, 0.15e-3), waves, count=1))
    assert grid.angles[[0, -1]] == pytest.approx([-0.6, 0.5])


def test_by_default_a_phased_array_sees_the_whole_of_its_sector():
    target = 9e-3 * np.array([np.sin(0.7), np.cos(0.7)])
    waves, times = ldgpu.PlaneWaves([-0.7, 0, 0.7]), {"start_time": 0, "duration": 16e-6}
    data = echoes.record(echoes.probe(16, 0.15e-3), waves, [target], **times)
    images = ldgpu.beamform(data)
    assert ldgpu.beamform(data, ldgpu.Grid(*target))["das"].item() == pytest.approx(16, rel=0.1)
    assert images["das"].max() == pytest.approx(16, rel=0.1)
    assert echoes.peak(images["das"][0], images.grid) == pytest.approx(target, abs=0.2e-3)
    assert images.settings["f_number"] == 0
