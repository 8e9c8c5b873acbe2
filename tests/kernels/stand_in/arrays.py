"""Device arrays: NumPy arrays behind CuPy's rules for what may be mixed with them."""

import operator
from functools import partial
from types import SimpleNamespace

import numpy as np

from tests.kernels.stand_in.machine import COUNTERS, Device
from tests.kernels.stand_in.signatures import bind, real_module

_SCALARS = (bool, int, float, complex, np.generic)
_ARRAY_PARAMETERS = {"a", "b", "x", "y", "x1", "x2", "ary", "array", "condition", "input", "v"}
_HOST_PARAMETERS = {"shape", "pad_width", "q", "seed", "sigma", "size", "axes", "indices"}
_VIEWS = {"reshape", "ravel", "squeeze", "swapaxes", "transpose", "view", "moveaxis"}
_TRUTHS_AND_COUNTS = {"allclose", "array_equal", "count_nonzero"}  # not Python's numbers in CuPy
_TRANSFORMS = {"fft", "ifft", "rfft", "irfft"}
_SYNCHRONIZING = {  # the size of the result depends on the data
    *("nonzero", "flatnonzero", "argwhere", "unique", "bincount", "histogram", "compress"),
    *("extract", "trim_zeros"),
}


class ndarray:
    """An array on one of the pretended GPUs. Kernels and tests reach its values as `memory`."""

    __slots__ = ("__weakref__", "device", "memory")
    __array_priority__ = 100
    __hash__ = None

    def __init__(self, memory, device=None):
        if memory.dtype.char not in "?bhilqBHILQefdFD" or not memory.dtype.isnative:
            raise ValueError(f"Unsupported dtype {memory.dtype}")
        self.memory = memory
        self.device = device or Device()
        if memory.base is None:
            COUNTERS.largest_array = max(COUNTERS.largest_array, memory.nbytes)

    def __getattr__(self, name):
        if name.startswith("_") or not hasattr(real_module("cupy").ndarray, name):
            raise AttributeError(f"CuPy's ndarray has no attribute {name!r}")
        if name in ("flat", "base") or not hasattr(self.memory, name):
            raise NotImplementedError(f"The stand-in does not emulate ndarray.{name}.")
        value = getattr(self.memory, name)
        if isinstance(value, np.ndarray):
            return ndarray(value, self.device)
        if not callable(value):
            return value
        real = getattr(real_module("cupy").ndarray, name)
        return partial(forward, getattr(np.ndarray, name), real, name, self)

    def __setattr__(self, name, value):
        if name in ("real", "imag"):
            getattr(self, name)[...] = value
        else:
            object.__setattr__(self, name, value)

    @property
    def __cuda_array_interface__(self):
        return {**self.memory.__array_interface__, "version": 3}

    @property
    def data(self):
        return SimpleNamespace(ptr=self.memory.ctypes.data, device_id=self.device.id)

    @property
    def flags(self):
        names = ("c_contiguous", "f_contiguous", "owndata", "fnc", "forc")  # all that CuPy has
        return SimpleNamespace(**{name: getattr(self.memory.flags, name) for name in names})

    def get(self, stream=None, order="C", out=None, blocking=True):
        COUNTERS.downloads += 1
        COUNTERS.downloaded_bytes += self.nbytes
        COUNTERS.synchronizations += blocking
        if out is None:
            return self.memory.copy(order)
        self._check_transfer(out)
        if not (out.flags.c_contiguous or out.flags.f_contiguous):
            raise RuntimeError("`out` cannot be specified when copying to non-contiguous ndarray")
        out[...] = self.memory
        return out

    def set(self, arr, stream=None):
        self._check_transfer(arr)
        if not (self.memory.flags.c_contiguous or self.memory.flags.f_contiguous):
            raise RuntimeError("Cannot set to non-contiguous array")
        self.memory[...] = count_upload(arr)

    def _check_transfer(self, host):
        if not isinstance(host, np.ndarray):
            raise TypeError("Only numpy.ndarray can be copied to or from cupy.ndarray")
        if host.dtype != self.dtype:
            raise TypeError(f"{host.dtype} array cannot be copied to or from {self.dtype} array")
        if host.shape != self.shape:
            raise ValueError(f"Shape mismatch: {host.shape} on the host, {self.shape} on the GPU")

    def item(self):
        return self.get().item()

    def tolist(self):
        return self.get().tolist()

    def tobytes(self, order="C"):
        return self.get().tobytes(order)

    def __bool__(self):
        return bool(self.get())

    def __int__(self):
        return int(self.get())

    def __float__(self):
        return float(self.get())

    def __complex__(self):
        return complex(self.get())

    def __format__(self, specification):
        return format(self.get(), specification)

    def __repr__(self):
        return f"<on GPU {self.device.id}: {self.memory!r}>"

    def __len__(self):
        return len(self.memory)

    def __iter__(self):
        return (self[i] for i in range(len(self)))

    def __array__(self, dtype=None, copy=None):
        raise TypeError(
            "Implicit conversion to a NumPy array is not allowed. "
            "Please use `.get()` to construct a NumPy array explicitly."
        )

    def __array_ufunc__(self, ufunc, method, *inputs, **keywords):
        if method != "__call__" or not hasattr(real_module("cupy"), ufunc.__name__):
            return NotImplemented
        # NumPy turns its scalar into an array before it compares.
        inputs = [x[()] if isinstance(x, np.ndarray) and not x.ndim else x for x in inputs]
        return _call(ufunc, *inputs, **keywords)

    def __array_function__(self, function, types, arguments, keywords):
        module = real_module(function.__module__.replace("numpy", "cupy"))
        if not hasattr(module, name := function.__name__):
            return NotImplemented
        return forward(function, getattr(module, name), name, *arguments, **keywords)

    def __getitem__(self, key):
        return ndarray(self.memory[self._index(key)], self.device)

    def __setitem__(self, key, value):
        if not isinstance(value, (ndarray, *_SCALARS)):
            raise TypeError(f"Unsupported type {type(value)} for the values of a device array")
        _memory(self)
        with np.errstate(all="ignore"):
            self.memory[self._index(key)] = _memory(value)

    def _index(self, key):
        """The ellipsis makes one element a view without dimensions, as it is in CuPy."""
        parts = list(key) if isinstance(key, tuple) else [key]
        for i, part in enumerate(parts):
            if isinstance(part, (list, np.ndarray)):
                parts[i] = part = ndarray(count_upload(np.array(part, None if len(part) else int)))
            if isinstance(part, ndarray):
                _memory(self)
                COUNTERS.synchronizations += part.dtype == bool
                parts[i] = _memory(part)
        return (*parts,) if any(part is ... for part in parts) else (*parts, ...)


def count_upload(host):
    COUNTERS.uploads += 1
    COUNTERS.uploaded_bytes += host.nbytes
    return host


def forward(function, real, name, /, *arguments, **keywords):
    """Call NumPy's `function` on device arrays, if CuPy's `real` would take these arguments."""
    given = bind(real, name, arguments, keywords)
    for parameter, value in given.items():
        if parameter not in _HOST_PARAMETERS:
            _refuse_host_arrays(value, name)
        if parameter == "shape" and _on_device(value):
            raise TypeError(f"The shape for CuPy's {name} must be numbers on the host")
        if parameter in _ARRAY_PARAMETERS and isinstance(value, (list, tuple, range)):
            raise TypeError(f"Unsupported type {type(value)} for CuPy's {name}")
    if name in _VIEWS:
        with (*arguments, *keywords.values())[0].device:
            return _evaluate(function, arguments, keywords)
    COUNTERS.synchronizations += name in _SYNCHRONIZING or (name, len(arguments)) == ("where", 1)
    result = _evaluate(function, arguments, keywords, numbers=name in _TRUTHS_AND_COUNTS)
    if name in _TRANSFORMS:  # CuPy swaps the axis to the end, and returns a view swapped back
        axis = given.get("axis", -1)
        return result.swapaxes(axis, -1).copy().swapaxes(axis, -1)
    return result


def _evaluate(function, arguments, keywords, *, numbers=False):
    given = [a for a in (*arguments, *keywords.values()) if isinstance(a, ndarray)]
    with np.errstate(all="ignore"):  # a GPU does not warn
        result = function(*_memory(arguments), **{k: _memory(v) for k, v in keywords.items()})
    same = [array for array in given if array.memory is result]
    return same[0] if same else _wrap(result, numbers)


def _wrap(result, numbers):
    if isinstance(result, (np.ndarray, np.generic)) or (numbers and isinstance(result, _SCALARS)):
        return ndarray(np.asarray(result))
    if isinstance(result, (list, tuple)):
        items = [_wrap(item, False) for item in result]
        return result._make(items) if hasattr(result, "_make") else type(result)(items)
    return result


def _memory(value):
    if isinstance(value, ndarray):
        if value.device != Device():
            raise ValueError(
                f"The device where the array resides ({value.device.id}) is different from the "
                f"current device ({Device().id})."
            )
        return value.memory
    return type(value)(map(_memory, value)) if type(value) in (list, tuple) else value


def _on_device(value):
    return any(map(_on_device, value)) if type(value) in (list, tuple) else type(value) is ndarray


def _refuse_host_arrays(value, name):
    if isinstance(value, np.ndarray):
        raise TypeError(f"Unsupported type {type(value)} for CuPy's {name}: upload it first")
    if isinstance(value, (list, tuple, dict)):
        for item in value.values() if isinstance(value, dict) else value:
            _refuse_host_arrays(item, name)


def _call(ufunc, *inputs, **keywords):
    name = ufunc.__name__
    return forward(ufunc, getattr(real_module("cupy"), name), name, *inputs, **keywords)


def _operator(function, *, reflected=False):
    def method(*operands):
        for operand in operands:
            if isinstance(operand, (np.ndarray, list, tuple)):
                raise TypeError(f"Unsupported type {type(operand)} beside a device array")
            if not isinstance(operand, (ndarray, *_SCALARS)):
                return NotImplemented
        return _evaluate(function, operands[::-1] if reflected else operands, {})

    return method


for _name in ("lt", "le", "eq", "ne", "gt", "ge", "neg", "pos", "abs", "invert"):
    setattr(ndarray, f"__{_name}__", _operator(getattr(operator, _name)))
for _name in "add sub mul truediv floordiv mod pow matmul and or xor lshift rshift".split():  # noqa: SIM905
    _function = getattr(operator, f"__{_name}__")
    setattr(ndarray, f"__{_name}__", _operator(_function))
    setattr(ndarray, f"__r{_name}__", _operator(_function, reflected=True))
    setattr(ndarray, f"__i{_name}__", _operator(getattr(operator, f"__i{_name}__")))
ndarray.__divmod__ = _operator(divmod)
