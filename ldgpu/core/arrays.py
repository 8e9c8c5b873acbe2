"""Arrays that may live on the host or on a GPU."""

from typing import Any, TypeAlias

Array: TypeAlias = Any
"""A NumPy or a CuPy array."""


def on_device(array: object) -> bool:
    """Whether `array` lives on a GPU."""
    return hasattr(array, "__cuda_array_interface__")


def to_host(array: Array) -> Array:
    """A NumPy copy of a CuPy array. Anything else is returned as it is."""
    return array.get() if on_device(array) else array
