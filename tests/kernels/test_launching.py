"""`runtime.launch`, and the checks that the stand-in puts behind it."""

from types import SimpleNamespace

import numpy as np
import pytest

from ldgpu.backends.cuda import runtime
from ldgpu.core.errors import DeviceError
from tests.kernels.planted import launch


def test_numpy_scalars_arrive_as_their_c_types(cuda):
    out = cuda.empty(5)
    scalars = np.int64(2**40), np.float64(0.1), np.complex64(1 + 2j), np.True_
    launch("scalars", (1,), (1,), out, np.uint64(0), *scalars)
    assert out.tolist() == [-1, 2**40, 0.1, 2, 1]


def test_a_pointer_to_pairs_of_floats_takes_complex_numbers(cuda):
    out = cuda.empty(2, "complex64")
    launch("gather<float2>", (1,), (2,), cuda.arange(4, dtype="float32"), out, 0, 0)
    assert out.tolist() == [1j, 2 + 3j]


def test_an_empty_grid_launches_nothing(emulated):
    launch("last_writer", (4, 0), (1,), emulated.zeros(1, "int32"))
    assert emulated.counters.launches == 0


def test_an_integer_beyond_32_bits_is_not_truncated(emulated):
    with pytest.raises(OverflowError):
        launch("arithmetic", (1,), (1,), emulated.zeros(1, "int64"), 2**31, 1, 1)


def test_a_strided_view_is_refused(cuda):
    with pytest.raises(ValueError, match="contiguous"):
        launch("last_writer", (1,), (1,), cuda.zeros(8, "int32")[::2])


def test_a_failed_launch_names_the_kernel_and_the_way_out(cuda):
    with pytest.raises(DeviceError, match=r'(?s)last_writer failed.*choose the device "cpu"'):
        launch("last_writer", (1,), (2048,), cuda.zeros(1, "int32"))


def test_a_source_that_does_not_compile_gives_the_compilers_message(cuda, monkeypatch):
    monkeypatch.setattr(runtime, "source", lambda file: "__global__ void broken() { missing(); }")
    with pytest.raises(DeviceError, match='"missing" is undefined'):
        runtime.launch("broken.cu", "broken", (1,), (1,))


def test_headers_are_pasted_into_the_source(monkeypatch, tmp_path):
    (tmp_path / "outer.cu").write_text('#include "middle.cuh"\n#include <cuda_fp16.h>\n')
    (tmp_path / "middle.cuh").write_text('#include "inner.cuh"\n// middle')
    (tmp_path / "inner.cuh").write_text(r"// inner \1")
    monkeypatch.setattr(runtime, "resources", SimpleNamespace(files=lambda package: tmp_path))
    assert runtime.source("outer.cu") == "// inner \\1\n// middle\n#include <cuda_fp16.h>\n"


def test_shared_memory_beyond_48_kilobytes_is_asked_for(cuda):
    values, out = cuda.ones(32, "float32"), cuda.empty(32, "float32")
    launch("neighbour", (1,), (32,), values, out, 0, 1, shared_bytes=60 << 10)
    assert out.sum() == 32


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda xp, x: (x, x, 0), "takes 4 arguments, not 3"),
        (lambda xp, x: (x, x, 0.0, 0), "Argument 3 is int, but was given a scalar of float32"),
        (lambda xp, x: (x, x, np.int64(0), 0), "is int, but was given a scalar of int64"),
        (lambda xp, x: (x, x, xp.zeros((), "int32"), 0), "Argument 3 is int, but was given <on"),
        (lambda xp, x: (x.astype(float), x, 0, 0), "but was given an array of float64"),
        (lambda xp, x: (x.astype("complex64"), x, 0, 0), "but was given an array of complex64"),
        (lambda xp, x: (x.get(), x, 0, 0), "was given a host array"),
        (lambda xp, x: (None, x, 0, 0), r"Argument 1 is const float\*, but was given"),
    ],
)
def test_arguments_must_match_the_kernels_signature(emulated, change, message):
    with pytest.raises(DeviceError, match=message):
        launch("gather<float>", (1,), (1,), *change(emulated, emulated.ones(4, "float32")))


@pytest.mark.parametrize(
    ("grid", "block", "shared_bytes", "message"),
    [
        ((1, 65536), (1,), 4, "The grid"),
        ((1,), (1, 1, 65), 4, "The block"),
        ((1,), (257,), 4, "at most 256 fit"),
        ((1,), (1,), (64 << 10) + 1, "65536 are allowed"),
    ],
)
def test_launches_keep_to_the_limits_of_a_gpu(emulated, grid, block, shared_bytes, message):
    values = emulated.ones(4, "float32")
    with pytest.raises(DeviceError, match=message):
        launch("neighbour", grid, block, values, values, 0, 1, shared_bytes=shared_bytes)


def test_a_block_must_fit_in_the_registers(emulated):
    with pytest.raises(DeviceError, match="registers do not fit"):
        launch("hungry", (1,), (1024,), emulated.ones(96, "float32"))


def test_an_instance_that_is_not_declared_is_not_launched(emulated):
    with pytest.raises(DeviceError, match="gather<int> is not declared"):
        launch("gather<int>", (1,), (1,))


def test_an_array_on_another_gpu_is_refused(emulated):
    out = emulated.zeros(1, "int32")
    with emulated.cuda.Device(1), pytest.raises(DeviceError, match="on GPU 1, but is on GPU 0"):
        launch("last_writer", (1,), (1,), out)
