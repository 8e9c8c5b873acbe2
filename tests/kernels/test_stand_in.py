"""Tests that take `cuda` state what CuPy does, so a real GPU checks the stand-in against them."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from ldgpu.backends.cuda import runtime
from tests.kernels.planted import launch
from tests.kernels.stand_in.signatures import HAS_CUPY

VALUES = np.random.default_rng(0).standard_normal((4, 6), np.float32)

needs_cupy = pytest.mark.skipif(not HAS_CUPY, reason="only CuPy itself can tell what it lacks")


@pytest.mark.parametrize(
    "work",
    [
        lambda xp, x: 1 - 2 * x**2 / np.float32(3),
        lambda xp, x: np.float32(0.5) < x,
        lambda xp, x: x.sum(),
        lambda xp, x: x[1, 2],
        lambda xp, x: x.T.reshape(3, 8).mean(axis=0, keepdims=True),
        lambda xp, x: x[np.array([2, 0]), 1:],
        lambda xp, x: x[:, [5, 5]],
        lambda xp, x: x[x > 0],
        lambda xp, x: xp.take(x, np.array([3, 1]), axis=1),
        lambda xp, x: xp.where(x > 0, x, 0),
        lambda xp, x: xp.count_nonzero(x > 0),
        lambda xp, x: xp.allclose(x, x),
        lambda xp, x: xp.concatenate([x, x], axis=1),
        lambda xp, x: xp.nonzero(x > 0)[1],
        lambda xp, x: xp.fft.fft(x, axis=0).imag,
        lambda xp, x: xp.add.accumulate(x),
        lambda xp, x: np.abs(x),
        lambda xp, x: np.cumsum(x, axis=1),
    ],
)
def test_results_are_numpys_and_stay_on_the_device(cuda, work):
    result, expected = work(cuda, cuda.asarray(VALUES)), np.asarray(work(np, VALUES))
    assert isinstance(result, cuda.ndarray)
    assert_allclose(result.get(), expected, atol=1e-5, strict=True)


@pytest.mark.parametrize(
    "work",
    [
        lambda xp, x: np.asarray(x),
        lambda xp, x: x + VALUES,
        lambda xp, x: VALUES * x,
        lambda xp, x: x * [1, 2, 3, 4, 5, 6],
        lambda xp, x: xp.sqrt(VALUES),
        lambda xp, x: xp.sqrt([1.0, 4.0]),
        lambda xp, x: xp.stack([x, VALUES]),
        lambda xp, x: VALUES[xp.arange(2)],
        lambda xp, x: range(x.argmax()),
        lambda xp, x: x.set(VALUES.astype(float)),
    ],
)
def test_host_arrays_do_not_mix_with_device_arrays(cuda, work):
    with pytest.raises(TypeError):
        work(cuda, cuda.asarray(VALUES))


@needs_cupy
@pytest.mark.parametrize(
    "work",
    [
        lambda xp, x: x.max(initial=0),
        lambda xp, x: xp.sum(x, where=x > 0),
        lambda xp, x: xp.divide(x, x, where=x > 0),
        lambda xp, x: xp.random.default_rng(0).standard_normal(shape=3),
        lambda xp, x: runtime.cupy("cupyx.scipy.fft").fft(x, workers=2),
    ],
)
def test_keywords_that_cupy_lacks_are_refused(cuda, work):
    with pytest.raises(TypeError):
        work(cuda, cuda.asarray(VALUES))


@needs_cupy
def test_names_that_cupy_lacks_are_missing(cuda):
    assert not hasattr(cuda, "errstate")
    assert not hasattr(cuda.ones(1), "ctypes")
    assert not hasattr(cuda.ones(1).flags, "writeable")
    assert not hasattr(cuda.random.default_rng(0), "spawn")
    assert not hasattr(runtime.cupy("cupyx.scipy.special"), "mathieu_a")
    with pytest.raises(NotImplementedError):
        cuda.maximum.accumulate(cuda.ones(3))


def test_views_share_memory_and_uploads_do_not(cuda):
    host = np.zeros((2, 2), np.complex64)
    array = cuda.asarray(host)
    row = array[1]
    row += 1
    array.imag[0, 0] = 2
    assert array.tolist() == [[2j, 0], [1, 1]]
    assert not host.any()
    assert cuda.asarray(array) is array


def test_a_transform_along_an_inner_axis_is_not_contiguous(cuda):
    assert not cuda.fft.fft(cuda.asarray(VALUES), axis=0).flags.c_contiguous
    assert cuda.fft.fft(cuda.asarray(VALUES), axis=1).flags.c_contiguous


def test_arithmetic_does_not_warn(cuda):
    assert (1 / cuda.zeros(1)).item() == np.inf


def test_scipys_twins_work_on_device_arrays(cuda):
    full = runtime.cupy("cupyx.scipy.signal").fftconvolve(cuda.ones(3), cuda.ones(2))
    assert_allclose(full.get(), [1, 2, 2, 1])
    assert runtime.cupy("cupyx.scipy.fft").next_fast_len(31) == 32


@needs_cupy
def test_what_is_not_emulated_fails_instead_of_giving_host_arrays(emulated):
    with pytest.raises(NotImplementedError, match="RandomState"):
        emulated.random.RandomState(0)
    with pytest.raises(TypeError, match="numbers on the host"):
        emulated.zeros((emulated.ones(2, int).sum(), 3))


def test_fresh_memory_is_poisoned(emulated):
    assert np.isnan(emulated.empty(3, "complex64").get().view("float32")).all()
    assert emulated.empty_like(emulated.zeros(3, "int32")).min() > 10**8
    assert np.isnan(runtime.cupy("cupyx").empty_pinned(3, "float32")).all()


def test_two_gpus_do_not_mix_without_a_copy(emulated):
    first = emulated.ones(2)
    with emulated.cuda.Device(1):
        with pytest.raises(ValueError, match="different from the current device"):
            first + 1
        assert first[:1].reshape(1, 1).device.id == 0
        assert (emulated.asarray(first) + 1).device.id == 1
        with ThreadPoolExecutor(1) as pool:
            assert pool.submit(emulated.cuda.runtime.getDevice).result() == 0
    assert emulated.cuda.runtime.getDevice() == 0


def test_traffic_waits_and_launches_are_counted(emulated):
    counters = emulated.counters
    array = emulated.asarray(np.zeros(4, np.int32))
    launch("coordinates", (1,), (4,), array)
    total = (array * 2).sum()
    assert (counters.uploads, counters.uploaded_bytes, counters.launches) == (1, 16, 1)
    assert (counters.downloads, counters.synchronizations) == (0, 0)
    assert int(total) == 12
    assert_array_equal(array[array > 1].get(), [2, 3])
    assert (counters.downloads, counters.synchronizations) == (2, 3)
    with emulated.cuda.Stream(non_blocking=True) as stream:
        assert emulated.cuda.get_current_stream() is stream
        stream.record().synchronize()
    assert counters.stream_calls == ["Stream.record", "Event.synchronize"]
