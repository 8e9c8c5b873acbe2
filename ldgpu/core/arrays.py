"""Arrays that may live on the host or on a GPU."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any, TypeAlias

from ldgpu.core.errors import InputError

Array: TypeAlias = Any
"""A NumPy or a CuPy array."""


def on_device(array: object) -> bool:
    """Whether `array` lives on a GPU."""
    if (found := hasattr(array, "__cuda_array_interface__")) and not hasattr(array, "get"):
        raise InputError("Arrays on a GPU must be CuPy's. cupy.asarray(array) makes no copy.")
    return found


def to_host(array: Array) -> Array:
    """A NumPy copy of a CuPy array. Anything else is returned as it is."""
    return array.get() if on_device(array) else array


def where_it_lies(array: Array) -> AbstractContextManager[object]:
    """A context in which the GPU that holds `array`, if one does, is current."""
    return array.device if on_device(array) else nullcontext()
