"""Running a kernel on NumPy arrays, once in each order of its threads and blocks."""

import ctypes
from ctypes import c_char, c_int, c_size_t, c_uint, c_void_p

import numpy as np

from tests.kernels.emulator.building import scheduler

_ROUNDINGS = 256
"""How far reordered atomic sums may differ, in float32 roundings of the array's largest value."""


class KernelFault(Exception):
    """A kernel did something whose result on a GPU is undefined."""


class _Region(ctypes.Structure):
    _fields_ = (("start", c_void_p), ("size", c_size_t), ("shared", c_int), ("poisoned", c_int))


class _Launch(ctypes.Structure):
    _fields_ = (
        ("kernel", c_void_p),
        ("arguments", ctypes.POINTER(c_void_p)),
        ("regions", ctypes.POINTER(_Region)),
        ("region_count", c_int),
        ("backwards", c_int),
        ("grid", c_uint * 3),
        ("block", c_uint * 3),
        ("float_atomics", c_int),
        ("fault_code", c_void_p),
        ("fault_address", c_void_p),
        ("fault", c_char * 200),
    )


def execute(kernel, grid, block, arguments, shared_bytes):
    """Run `kernel` backwards and forwards from the same memory, and require the same result.

    An argument is a contiguous array, passed by pointer, or a NumPy scalar, passed by value.
    """
    outputs = {
        number: argument
        for number, (argument, parameter) in enumerate(
            zip(arguments, kernel.parameters, strict=True), 1
        )
        if isinstance(argument, np.ndarray) and not parameter.type.startswith("const ")
    }
    before = {number: array.copy() for number, array in outputs.items()}
    _run(kernel, grid, block, arguments, shared_bytes, backwards=True)
    backwards = {number: array.copy() for number, array in outputs.items()}
    for number, array in outputs.items():
        array[...] = before[number]
    float_atomics = _run(kernel, grid, block, arguments, shared_bytes, backwards=False)
    for number, array in outputs.items():
        if (differing := np.flatnonzero(~_agree(array, backwards[number], float_atomics))).size:
            first = differing[0]
            raise KernelFault(
                f"argument {number} of {kernel.name} depends on the order of the threads, or on "
                f"uninitialised shared memory: {differing.size} values differ, and at {first} "
                f"{array.flat[first]} is {backwards[number].flat[first]} backwards"
            )


def _agree(forwards, backwards, float_atomics):
    same = (forwards == backwards) | ((forwards != forwards) & (backwards != backwards))
    if not float_atomics or forwards.dtype.kind not in "fc":
        return same
    with np.errstate(all="ignore"):
        scale = np.abs(forwards[np.isfinite(forwards)]).max(initial=0)
        return same | (np.abs(forwards - backwards) <= _ROUNDINGS * 2.0**-24 * scale)


def _run(kernel, grid, block, arguments, shared_bytes, *, backwards):
    memory = [
        (f"argument {number}", argument.ctypes.data, argument.nbytes, False)
        for number, argument in enumerate(arguments, 1)
        if isinstance(argument, np.ndarray)
    ]
    memory.append(("dynamic shared memory", scheduler().dynamic_shared_start(), shared_bytes, True))
    memory += [(f"__shared__ {name}", *extent, True) for name, *extent in kernel.library.shared]
    memory.append(("the constants", *kernel.library.constants, False))
    values = [np.array(a.ctypes.data if isinstance(a, np.ndarray) else a) for a in arguments]
    launch = _Launch(
        kernel=kernel.address,
        arguments=(c_void_p * len(values))(*(value.ctypes.data for value in values)),
        regions=(_Region * len(memory))(*(region[1:] for region in memory)),
        region_count=len(memory),
        backwards=backwards,
        grid=grid,
        block=block,
    )
    scheduler().run_grid(ctypes.byref(launch))
    if launch.fault:
        raise KernelFault(_explain(launch, kernel, memory))
    return bool(launch.float_atomics)


def _explain(launch, kernel, memory):
    message = f"{launch.fault.decode()} of {kernel.name}"
    if address := launch.fault_address:
        name, start, size, _ = min(memory, key=lambda r: max(r[1] - address, address - r[1] - r[2]))
        message += f", at byte {address - start} of {name}, which has {size}"
    if launch.fault_code:
        message += f"\n{kernel.library.line_at(launch.fault_code)}"
    return message
