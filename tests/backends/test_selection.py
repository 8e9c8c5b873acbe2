from importlib import import_module
from types import SimpleNamespace

import numpy as np
import pytest
from cuda.pathfinder import DynamicLibNotFoundError

from ldgpu.backends.cuda import runtime
from ldgpu.backends.selection import use_device
from ldgpu.core.arrays import on_device, to_host
from ldgpu.core.errors import DeviceError, InputError
from tests.kernels.stand_in.machine import CUDARuntimeError


def chosen(choice="auto", like=None):
    with use_device(choice, like) as device:
        return "cpu" if device.kind == "cpu" else f"cuda:{device.xp.ones(1).device.id}"


def broken_import(name):
    def cupy():
        raise ModuleNotFoundError(f"No module named {name!r}", name=name)

    return cupy


def broken_driver(status, version):
    def count():
        raise CUDARuntimeError(status)

    calls = SimpleNamespace(
        getDeviceCount=count, driverGetVersion=lambda: version, CUDARuntimeError=CUDARuntimeError
    )
    return lambda: SimpleNamespace(cuda=SimpleNamespace(runtime=calls))


def test_auto_follows_the_real_machine_unless_a_fixture_emulates_a_gpu():
    assert runtime.import_module is import_module
    assert chosen() == ("cuda:0" if runtime.device_count() else "cpu")


@pytest.mark.parametrize(
    "cupy",
    [broken_import("cupy"), broken_driver(35, 0), broken_driver(34, 0), broken_driver(100, 13000)],
    ids=["no CuPy", "no driver", "a stub library", "no device"],
)
def test_without_a_gpu_auto_is_the_cpu_and_cuda_says_what_to_install(monkeypatch, cupy):
    monkeypatch.setattr(runtime, "cupy", cupy)
    assert chosen() == "cpu"
    with pytest.raises(InputError, match="pip install"):
        chosen("cuda")


@pytest.mark.parametrize(
    "cupy",
    [broken_import("cupy_backends"), broken_driver(35, 11000), broken_driver(999, 13000)],
    ids=["a damaged CuPy", "an outdated driver", "an unknown error"],
)
def test_a_gpu_that_fails_is_never_replaced_by_the_cpu_in_silence(monkeypatch, cupy):
    monkeypatch.setattr(runtime, "cupy", cupy)
    with pytest.raises(DeviceError, match='choose the device "cpu"'):
        chosen()
    assert chosen("cpu") == "cpu"


@pytest.mark.parametrize("choice", ["gpu", "CUDA", "cuda:", "cuda:-1", "cpu:0", "", None, 0])
def test_an_unknown_device_lists_the_choices(choice):
    with pytest.raises(InputError, match="auto, cpu, cuda, cuda:N"):
        chosen(choice)


def test_a_gpu_is_chosen_by_index_then_by_the_array_then_as_the_current_one(emulated):
    with emulated.cuda.Device(1):
        array = emulated.ones(1)
        assert chosen() == chosen("cuda") == "cuda:1"
    assert chosen() == "cuda:0"
    assert chosen("auto", array) == chosen("cuda", array) == "cuda:1"
    assert chosen("cuda:0", array) == "cuda:0"
    assert chosen("cpu", array) == "cpu"


def test_a_missing_gpu_lists_those_that_exist(emulated):
    with pytest.raises(InputError, match="cuda:0 to cuda:1"):
        chosen("cuda:2")


def test_the_callers_gpu_is_current_again_after_an_error(emulated):
    with pytest.raises(KeyError), use_device("cuda:1"):
        raise KeyError
    assert emulated.cuda.runtime.getDevice() == 0


@pytest.mark.parametrize("choice", ["cpu", "cuda:0", "cuda:1"])
def test_results_return_to_where_the_input_came_from(emulated, choice):
    with emulated.cuda.Device(1):
        array = emulated.arange(3)
    with use_device(choice, like=array) as device:
        result = device.asarray(array) * 2
        on_gpu, on_host = device.deliver(result, array), device.deliver(result, np.zeros(3))
    assert on_gpu.device.id == 1
    assert isinstance(on_host, np.ndarray)
    assert on_gpu.tolist() == on_host.tolist() == [0, 2, 4]


def test_arrays_arrive_contiguous_and_in_native_byte_order(device):
    stored = np.arange(6, dtype=">i2").reshape(2, 3).T
    with use_device(device) as dev:
        array = dev.asarray(stored)
        assert dev.asarray(array.T, np.float32).flags.c_contiguous
    assert on_device(array) == (device == "cuda")
    assert array.flags.c_contiguous
    assert array.dtype == np.int16
    assert to_host(array).tolist() == stored.tolist()


def test_the_memory_budget_is_half_of_what_is_free(emulated):
    emulated.set_free_memory(1000)
    with use_device("cuda") as device:
        assert device.memory_budget() == 500


def test_a_fault_that_shows_after_its_launch_is_a_device_error():
    calls = pytest.importorskip("cupy").cuda.runtime
    with pytest.raises(DeviceError, match="IllegalAddress"), runtime.reporting_failures():
        raise calls.CUDARuntimeError(700)


@pytest.mark.parametrize(
    "error",  # as CuPy 14 raises them
    [
        ImportError('Failure finding "libcufft.so.12 or libcufft.so.11": No such file'),
        ImportError("libcufft.so.12: cannot open shared object file: No such file or directory"),
        DynamicLibNotFoundError('Failure finding "libcufft.so.12": No such file'),
    ],
)
def test_a_missing_cuda_library_is_named_with_the_extra_that_brings_it(emulated, error):
    with pytest.raises(DeviceError, match=r"cufft cannot .*\[cuda13\]"), use_device("cuda"):
        raise error


def test_another_missing_module_is_not_blamed_on_the_gpu(emulated):
    with pytest.raises(ImportError), use_device("cuda"):
        import_module("no_such_module")
