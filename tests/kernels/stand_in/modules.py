"""CuPy's modules: NumPy and SciPy, cut down to the names and keywords of the installed CuPy."""

from functools import cache, partial
from types import ModuleType

import numpy as np

from tests.kernels.stand_in import machine
from tests.kernels.stand_in.arrays import count_upload, forward, ndarray
from tests.kernels.stand_in.launching import RawModule
from tests.kernels.stand_in.signatures import HAS_CUPY, host_module, real_module

_UFUNC_METHODS = {  # every ufunc has these methods, but CuPy implements them for a few
    "at": ("add", "subtract", "maximum", "minimum", "bitwise_and", "bitwise_or", "bitwise_xor"),
    "reduce": ("add", "multiply"),
    "accumulate": ("add", "multiply"),
    "reduceat": ("add",),
}


class Twin:
    """Offers what `real`, a part of CuPy, has, and does it with `host`, its twin on the CPU."""

    def __init__(self, name, real, host, **special):
        vars(self).update(special, __name__=name, _real=real, _host=host)

    def __getattr__(self, name):
        if name.startswith("__") and name != "__version__":
            raise AttributeError(name)
        if not hasattr(self._real, name):
            raise AttributeError(f"{self.__name__} has no attribute {name!r} in CuPy")
        real = getattr(self._real, name)
        if isinstance(real, ModuleType):
            return cupy(f"{self.__name__}.{name}")
        host = getattr(self._host, name, None)
        is_plain = HAS_CUPY or isinstance(real, type) or not callable(real)
        if (real is host and is_plain) or isinstance(real, (str, int, float)):
            return real
        if not callable(host) or isinstance(real, type):
            raise NotImplementedError(f"The stand-in does not emulate {self.__name__}.{name}.")
        return Function(f"{self.__name__}.{name}", real, host)

    def __repr__(self):
        return f"<stand-in for {self.__name__}>"


class Function(Twin):
    """A function, whose attributes, such as ``add.at``, are cut down likewise."""

    def __call__(self, *arguments, **keywords):
        *_, owner, name = self.__name__.split(".")
        if name in _UFUNC_METHODS and owner not in _UFUNC_METHODS[name]:
            raise NotImplementedError(f"`{self.__name__}` is not supported yet")
        return forward(self._host, self._real, name, *arguments, **keywords)


@cache
def cupy(module="cupy"):
    """Takes the place of `ldgpu.backends.cuda.runtime.cupy`."""
    real = real_module(module)
    return Twin(module, real, host_module(module), **_special(module, real))


def _special(module, real):
    """What has no twin on the CPU, or differs from it."""
    if module == "cupyx":
        return {"empty_pinned": _poisoned, "zeros_pinned": np.zeros}
    if module == "cupy.random":
        return {"default_rng": _Generator}
    if module != "cupy":
        return {}
    return {
        "ndarray": ndarray,
        "array": _array,
        "asarray": _asarray,
        "asanyarray": _asarray,
        "asnumpy": _asnumpy,
        "empty": partial(forward, _poisoned, real.empty, "empty"),
        "empty_like": partial(forward, _poisoned_like, real.empty_like, "empty_like"),
        "RawModule": RawModule,
        "cuda": machine.cuda_module(),
        "get_default_memory_pool": machine.memory_pool,
        "get_default_pinned_memory_pool": machine.memory_pool,
        "get_array_module": _get_array_module,
        # For tests alone:
        "counters": machine.COUNTERS,
        "set_free_memory": partial(setattr, machine.MACHINE, "free_bytes"),
    }


def _array(obj, dtype=None, copy=True, order="K", subok=False, ndmin=0, *, blocking=False):
    if isinstance(obj, (list, tuple)) and obj and all(isinstance(x, ndarray) for x in obj):
        obj = cupy().stack(obj)
    if not isinstance(obj, ndarray):
        host = np.array(obj, dtype, order=order, ndmin=ndmin)
        return ndarray(count_upload(host.astype(host.dtype.newbyteorder("="), copy=False)))
    copy = True if obj.device != machine.Device() else copy
    with np.errstate(all="ignore"):
        memory = np.array(obj.memory, dtype, copy=copy, order=order, ndmin=ndmin)
    return obj if memory is obj.memory else ndarray(memory)


def _asarray(a, dtype=None, order=None, *, copy=None, blocking=False):
    return _array(a, dtype, copy, order or "K")


def _asnumpy(a, stream=None, order="C", out=None, *, blocking=True):
    return a.get(stream, order, out, blocking) if isinstance(a, ndarray) else np.asarray(a)


def _get_array_module(*arrays):
    return cupy() if any(isinstance(array, ndarray) for array in arrays) else np


class _Generator:
    """CuPy's generators have fewer methods than NumPy's, and draw other numbers."""

    def __init__(self, seed=None):
        self._host = np.random.default_rng(seed)

    def __getattr__(self, name):
        real = getattr(real_module("cupy.random").Generator, name)
        return partial(forward, getattr(np.random.Generator, name), real, name, self._host)


def _poisoned(shape, dtype=float, order="C"):
    return _poison(np.empty(shape, dtype, order))


def _poisoned_like(prototype, dtype=None, order="K", subok=None, shape=None):
    return _poison(np.empty_like(prototype, dtype, order, shape=shape))


def _poison(array):
    """Fills with NaN, with True, or with an integer that is far out of range as an index."""
    kind = array.dtype.kind
    poison = {"f": np.nan, "c": complex(np.nan, np.nan), "b": True}
    array.fill(poison[kind] if kind in poison else np.iinfo(array.dtype).max // 3)
    return array
