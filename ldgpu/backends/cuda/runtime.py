"""The one place where ldgpu meets CuPy: finding GPUs, compiling kernels and launching them."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module, resources
from typing import Any

import numpy as np

from ldgpu.core.arrays import on_device
from ldgpu.core.errors import DeviceError

OPTIONS = ("--std=c++17",)
"""What NVRTC is given, beside the options that CuPy adds."""

INSTALL_ADVICE = (
    'Install ldgpu with the extra for your driver: pip install ".[cuda13]" or ".[cuda12]".'
)

_LIBRARY = re.compile(r"cublas|cudart|cufft|curand|cusolver|cusparse|nvjitlink|nvrtc", re.I)
_NO_GPU = (34, 35, 100)  # CUDA's errors for a stub library, no usable driver and no device
_SURE_SHARED_BYTES = 32 << 10  # of the 48 KB that a kernel has unasked, static arrays may take some


def cupy(module: str = "cupy") -> Any:
    """CuPy, or one of its modules, such as "cupyx.scipy.fft"."""
    return import_module(module)


def device_count() -> int:
    """How many GPUs CuPy can use: 0 without CuPy, a driver or a GPU."""
    try:
        runtime = cupy().cuda.runtime
    except ImportError as error:
        if error.name == "cupy":
            return 0
        raise _failure("CuPy is installed but cannot be imported", error) from error
    try:
        return runtime.getDeviceCount()
    except runtime.CUDARuntimeError as error:
        outdated_driver = error.status == 35 and runtime.driverGetVersion() > 0
        if error.status in _NO_GPU and not outdated_driver:
            return 0
        raise _failure("CUDA cannot start", error) from error


def shared_memory_limit() -> int:
    """The most bytes of shared memory that the current GPU gives one block."""
    return cupy().cuda.Device().attributes["MaxSharedMemoryPerBlockOptin"]


@cache
def source(file: str) -> str:
    """The text of a file in ``kernels/``, with the project's headers pasted in.

    CuPy keys its disk cache on this text alone, so an included file could change unnoticed.
    """
    text = resources.files("ldgpu.kernels").joinpath(file).read_text(encoding="utf-8")
    return re.sub(r'^#include "(.+)"$', lambda match: source(match[1]), text, flags=re.MULTILINE)


@cache
def _module(library: Any, file: str, kernel: str) -> Any:
    return library.RawModule(code=source(file), options=OPTIONS, name_expressions=[kernel])


def launch(
    file: str,
    kernel: str,
    grid: tuple[int, ...],
    block: tuple[int, ...],
    *arguments: Any,
    shared_bytes: int = 0,
) -> None:
    """Start a kernel, such as ``"focus<4>"`` of ``"focus.cu"``, on the current stream.

    CuPy checks no argument, so a Python int is passed as an ``int`` and a Python float as a
    ``float`` here. Any other C type takes the NumPy scalar of that type.
    """
    if 0 in grid:
        return
    values = tuple(_c_value(argument) for argument in arguments)
    try:
        function = _module(cupy(), file, kernel).get_function(kernel)
        if shared_bytes > _SURE_SHARED_BYTES:
            function.max_dynamic_shared_size_bytes = shared_bytes
        function(grid, block, values, shared_mem=shared_bytes)
    except Exception as error:
        raise _failure(f"The kernel {kernel} failed", error) from error


@contextmanager
def reporting_failures() -> Iterator[None]:
    """Turn CUDA's errors into `DeviceError`. A kernel's fault shows only at some later call."""
    try:
        yield
    except Exception as error:
        kind = type(error).__name__
        if re.fullmatch(r"(CU|CuFFT|NVRTC)\w*Error|CompileException", kind) or _missing(error):
            raise _failure("The GPU failed", error) from error
        raise


def blocks(count: int, per_block: int) -> int:
    """How many blocks cover `count` items."""
    return -(-count // per_block)


def _c_value(argument: Any) -> Any:
    if on_device(argument):
        if not argument.flags.c_contiguous:
            raise ValueError("A kernel sees only an array's pointer, so it must be contiguous.")
        return argument
    if isinstance(argument, np.generic):
        return argument
    return np.int32(argument) if isinstance(argument, int) else np.float32(argument)


def _missing(error: Exception) -> str | None:
    """The CUDA library that `error` failed to load. CuPy loads each when it is first used."""
    is_loading = isinstance(error, ImportError) or type(error).__name__ == "DynamicLibNotFoundError"
    return match[0] if is_loading and (match := _LIBRARY.search(str(error))) else None


def _failure(what: str, error: Exception) -> DeviceError:
    library = _missing(error)
    cause = f"CUDA's library {library} cannot be loaded. {INSTALL_ADVICE}" if library else error
    return DeviceError(f'{what}: {cause}\nTo work without the GPU, choose the device "cpu".')
