"""Tests that take `cuda` state what a GPU does, so a real one checks the emulator against them."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from ldgpu.core.errors import DeviceError
from tests.kernels.planted import launch

ORDER = "depends on the order of the threads, or on uninitialised shared memory"


def test_every_thread_of_a_three_dimensional_grid_runs_once(cuda):
    out = cuda.ones(24 * 105, "int32")
    launch("coordinates", (2, 3, 4), (3, 5, 7), out)
    assert_array_equal(out.get(), 1 + np.arange(out.size))


def test_shuffles_votes_and_barriers_give_what_cuda_defines(cuda):
    out = cuda.empty((64, 12), "int32")
    launch("cooperate", (1,), (64,), out)
    i = np.arange(64)
    expected = np.broadcast_arrays(
        i // 8 * 8 + 3,
        np.where(i % 16 >= 2, i - 2, i),
        np.where(i % 32 < 27, i + 5, i),
        i ^ 9,
        np.where(i < 32, 32, 8),
        i >= 32,
        i < 32,
        i % 32 // 4 * 4 + 1,
        22,
        1,
        0,
        i // 32 * 32 + 2 - i % 2,
    )
    assert_array_equal(out.get().T, expected)


def test_intrinsics_match_their_definitions(cuda):
    x = np.float32([-2.75, -1, -0.5, 0.25, 0.9, 1.5, 1000.125, 7])
    out = cuda.empty((8, 8), "float32")
    launch("functions", (1,), (8,), cuda.asarray(x), out)
    out, x = out.get().T, x.astype(float)
    assert_allclose(out[:3], [np.sin(np.pi * x), np.cos(np.pi * x), abs(x) ** -0.5], atol=3e-7)
    exact = [x.clip(0, 1), np.floor(x), -x, np.floor(x) + 12582912, x * np.tile([0.5, 4], 4)]
    assert_array_equal(out[3:], exact)


def test_kernels_flush_subnormal_numbers_to_zero_and_the_host_does_not(cuda):
    smallest = np.finfo(np.float32).tiny
    out = cuda.empty(8, "float32")
    launch("functions", (1,), (1,), cuda.asarray([smallest]), out)
    assert out.get()[7] == 0
    assert smallest * np.float32(0.5) > 0


def test_atomic_sums_may_round_differently_in_each_order(cuda):
    values = np.random.default_rng(0).random(4096, np.float32)
    total, counts = cuda.zeros(1, "float32"), cuda.zeros(2, "int32")
    launch("totals", (4,), (1024,), cuda.asarray(values), total, counts)
    assert_allclose(total.get(), values.sum(dtype=float), rtol=1e-5)
    assert_array_equal(counts.get(), np.bincount(values > 0.5))


def test_a_barrier_makes_shared_memory_visible(cuda):
    values, out = cuda.arange(64, dtype="float32"), cuda.empty(64, "float32")
    launch("neighbour", (1,), (64,), values, out, 33, 1, shared_bytes=256)
    assert_array_equal(out.get(), np.minimum(np.arange(64) + 33, 63))


@pytest.mark.parametrize("step", [-32, -1, 1, 32])
def test_a_missing_barrier_is_caught_within_and_between_warps(emulated, step):
    values, out = emulated.arange(64, dtype="float32"), emulated.empty(64, "float32")
    with pytest.raises(DeviceError, match=ORDER):
        launch("neighbour", (1,), (64,), values, out, step, 0, shared_bytes=256)


def test_a_race_between_blocks_is_caught(emulated):
    with pytest.raises(DeviceError, match=ORDER):
        launch("last_writer", (2,), (1,), emulated.zeros(1, "int32"))


@pytest.mark.parametrize(
    ("source", "target", "message"),
    [
        (1, 0, r"read of 4 bytes in thread \(7, 0, 0\) .* byte 32 of argument 1, which has 32"),
        (-1, 0, r"read of 4 bytes in thread \(0, 0, 0\) .* byte -4 of argument 1"),
        (0, 1, r"write of 4 bytes .* byte 32 of argument 2.*\nline 6: out\[threadIdx.x \+ to\]"),
        (0, 2**30, "write of 4 bytes"),
    ],
)
def test_an_overrun_is_stopped_before_it_does_harm(emulated, source, target, message):
    values, around = emulated.ones(100, "float32"), emulated.zeros(100, "float32")
    with pytest.raises(DeviceError, match=f"out-of-bounds {message}"):
        launch("gather<float>", (1,), (8,), values[40:48], around[40:48], source, target)
    assert not around[48:].any()
    launch("gather<float>", (1,), (8,), values[40:48], around[40:48], 0, 0)
    assert around.sum() == 8


def test_an_overrun_of_dynamic_shared_memory_is_caught(emulated):
    values = emulated.ones(64, "float32")
    with pytest.raises(DeviceError, match="byte 252 of dynamic shared memory, which has 252"):
        launch("neighbour", (1,), (64,), values, values.copy(), 0, 1, shared_bytes=252)


@pytest.mark.parametrize("through_pointer", [0, 1, 2])
@pytest.mark.parametrize("index", [-1, 32])
def test_an_overrun_of_static_shared_memory_is_caught(emulated, index, through_pointer):
    with pytest.raises(DeviceError, match="out-of-bounds"):
        launch("lookup", (1,), (32,), emulated.zeros(1, "int32"), 1, index, through_pointer)


def test_shared_memory_is_uninitialised_in_every_block(emulated):
    out = emulated.zeros(3, "int32")
    launch("lookup", (3,), (32,), out, 3, 5, 0)
    assert out.tolist() == [5, 5, 5]
    with pytest.raises(DeviceError, match=f"{ORDER}: 2 values differ"):
        launch("lookup", (3,), (32,), out, 1, 5, 0)


def test_an_uninitialised_array_spoils_the_result(emulated):
    out = emulated.zeros(8, "float32")
    launch("gather<float>", (1,), (8,), emulated.empty(8, "float32"), out, 0, 0)
    assert np.isnan(out.get()).all()


@pytest.mark.parametrize(("width", "offset"), [(2, 1), (4, 1), (4, 2)])
def test_a_misaligned_vector_is_caught(emulated, width, offset):
    values, out = emulated.arange(16, dtype="float32"), emulated.empty(width, "float32")
    launch(f"gather<float{width}>", (1,), (1,), values, out, width, 0)
    assert_array_equal(out.get(), width + np.arange(width))
    with pytest.raises(DeviceError, match="misaligned"):
        launch(f"gather<float{width}>", (1,), (1,), values, out, offset, 0)


@pytest.mark.parametrize(
    ("kernel", "message"),
    [("divergent", "divergent barrier"), ("deadlock", "deadlock"), ("absent_lane", ORDER)],
)
def test_threads_that_do_not_meet_are_caught(emulated, kernel, message):
    with pytest.raises(DeviceError, match=message):
        launch(kernel, (1,), (32,), emulated.zeros(32, "int32"))


@pytest.mark.parametrize(
    ("numbers", "message"), [((64, 2**25, 1), "signed overflow"), ((1, 1, 0), "division by zero")]
)
def test_undefined_integer_arithmetic_is_caught(emulated, numbers, message):
    with pytest.raises(DeviceError, match=message):
        launch("arithmetic", (1,), (1,), emulated.zeros(1, "int64"), *numbers)
