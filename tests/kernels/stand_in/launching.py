"""``RawModule``: launches on the emulator, with the checks that CuPy leaves out."""

import math
import re

import numpy as np

from tests.kernels.compilation import ARCHITECTURES, compile_source
from tests.kernels.emulator.building import build_library
from tests.kernels.emulator.execution import execute
from tests.kernels.sources import spelling
from tests.kernels.stand_in.arrays import ndarray
from tests.kernels.stand_in.machine import COUNTERS, PROPERTIES, Device

_SCALARS = (int, float, complex, np.number, np.bool_)
_MAX_GRID = (2**31 - 1, 65535, 65535)
_MAX_BLOCK = (1024, 1024, 64)
_DTYPES = {  # by g++'s spelling, and then by the stems of the vector types
    "bool": "bool",
    "char": "int8",
    "signed char": "int8",
    "unsigned char": "uint8",
    "short int": "int16",
    "short unsigned int": "uint16",
    "int": "int32",
    "unsigned int": "uint32",
    "long int": "int64",
    "long unsigned int": "uint64",
    "long long int": "int64",
    "long long unsigned int": "uint64",
    "float": "float32",
    "double": "float64",
    "uchar": "uint8",
    "short": "int16",
    "ushort": "uint16",
    "uint": "uint32",
    "longlong": "int64",
    "ulonglong": "uint64",
}


class RawModule:
    def __init__(self, *, code, options=(), name_expressions=()):
        self._code, self._options, self._names = code, options, list(name_expressions)

    def get_function(self, name):
        if name not in self._names and not re.search(rf'extern "C"[^;{{]*\b{name}\(', self._code):
            raise ValueError(f"{name} is neither among the name_expressions nor extern C.")
        builds = [compile_source(self._code, target, self._options) for target in ARCHITECTURES]
        if (name := spelling(name)) not in builds[0]:
            raise ValueError(
                f"{name} is not declared on an `// Instances:` line, so nothing tests that it "
                f"compiles. The source has {', '.join(builds[0])}."
            )
        return RawKernel(build_library(self._code).kernels[name], [b[name] for b in builds])


class RawKernel:
    def __init__(self, kernel, builds):
        self._kernel, self._builds = kernel, builds
        self.max_dynamic_shared_size_bytes = None

    def __call__(self, grid, block, args, *, shared_mem=0):
        grid, block = _extent("grid", grid, _MAX_GRID), _extent("block", block, _MAX_BLOCK)
        for build in self._builds:
            self._check_resources(build, math.prod(block), shared_mem)
        parameters = self._kernel.parameters
        if len(args) != len(parameters):
            raise TypeError(f"It takes {len(parameters)} arguments, not {len(args)}.")
        values = [
            _value(argument, parameter, f"Argument {number} is {parameter.type}")
            for number, (argument, parameter) in enumerate(zip(args, parameters, strict=True), 1)
        ]
        COUNTERS.launches += 1
        COUNTERS.kernels.append(self._kernel.name)
        execute(self._kernel, grid, block, values, shared_mem)

    def _check_resources(self, build, threads, shared_bytes):
        if threads > build.max_threads:
            raise ValueError(f"A block has {threads} threads, and at most {build.max_threads} fit.")
        # Registers go to whole warps in eights, and warps to the four quarters of a processor.
        registers = math.ceil(build.registers / 8) * 8 * math.ceil(threads / 128) * 128
        if registers > PROPERTIES["regsPerBlock"]:
            raise ValueError(
                f"{threads} threads of {build.registers} registers do not fit in a block. "
                "Give the kernel __launch_bounds__."
            )
        limit = PROPERTIES["sharedMemPerBlock"] - build.static_shared
        if (raised := self.max_dynamic_shared_size_bytes) is not None:
            limit = min(raised, PROPERTIES["sharedMemPerBlockOptin"] - build.static_shared)
        if not 0 <= shared_bytes <= limit:
            raise ValueError(
                f"It asks for {shared_bytes} bytes of dynamic shared memory, and {limit} are "
                f"allowed beside its {build.static_shared} static bytes."
            )


def _extent(what, sizes, limits):
    if not isinstance(sizes, tuple) or not 1 <= len(sizes) <= 3:
        raise TypeError(f"The {what} must be a tuple of one to three sizes, not {sizes!r}.")
    sizes = (*sizes, 1, 1)[:3]
    if not all(1 <= size <= limit for size, limit in zip(sizes, limits, strict=True)):
        raise ValueError(f"The {what} {sizes} must lie between (1, 1, 1) and {limits}.")
    return sizes


def _value(argument, parameter, expected):
    if isinstance(argument, np.ndarray):
        raise TypeError(f"{expected}, but was given a host array.")
    if not parameter.type.endswith("*"):
        return _scalar(argument, parameter, expected)
    if argument is None or (isinstance(argument, (np.int64, np.uint64)) and argument == 0):
        return np.uint64(0)
    if not isinstance(argument, ndarray):
        raise TypeError(f"{expected}, but was given {argument!r}.")
    if not _holds(re.sub(r"\b(const|volatile) |\*$", "", parameter.type), argument.dtype):
        raise TypeError(f"{expected}, but was given an array of {argument.dtype}.")
    if not argument.flags.c_contiguous:
        raise ValueError(f"{expected}, but was given an array that is not contiguous.")
    if argument.device != Device():
        raise ValueError(f"{expected} on GPU {Device().id}, but is on GPU {argument.device.id}.")
    return argument.memory


def _scalar(argument, parameter, expected):
    if not isinstance(argument, _SCALARS):
        raise TypeError(f"{expected}, but was given {argument!r}.")
    value = np.array(argument)[()]  # as in CuPy, an int is 64 bits and a float is a double
    if not _holds(parameter.type, value.dtype) or value.nbytes != parameter.size:
        raise TypeError(f"{expected}, but was given a scalar of {value.dtype}.")
    return value


def _holds(c_type, dtype):
    """Whether memory of this dtype can be read as `c_type`. Any can as void or a structure."""
    if vector := re.fullmatch(r"([a-z]+)[234]", c_type):
        c_type, dtype = vector[1], np.empty(0, dtype).real.dtype
    return c_type not in _DTYPES or dtype == _DTYPES[c_type]
