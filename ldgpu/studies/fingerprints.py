"""Summaries that change when a study's parameters do: its arrays, and the user's own code."""

import sys
import zlib
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from functools import cached_property, partial
from inspect import getmodule
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from ldgpu.core.arrays import on_device, to_host
from ldgpu.core.lazy import LazyFrames


def fingerprint(value: Any, within: tuple[int, ...] = ()) -> Any:
    """JSON that changes when `value` does: arrays by their content, and functions by their code."""
    if value is None or isinstance(value, str | int):
        return value
    if id(value) in within:  # a function that calls itself, say
        return "..."
    inner = partial(fingerprint, within=(*within, id(value)))
    if isinstance(value, LazyFrames | np.ndarray) or on_device(value):
        return _checksum(value)
    if isinstance(value, Mapping):
        return {str(name): inner(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [inner(item) for item in value]
    if isinstance(value, set | frozenset):
        return sorted(map(repr, value))
    if isinstance(value, ModuleType):
        file = None if _is_installed(value) else getattr(value, "__file__", None)
        return zlib.crc32(Path(file).read_bytes()) if file else value.__name__
    if (parts := _parts(value)) is not None:
        return inner(parts)
    return type(value).__name__ if " at 0x" in repr(value) else repr(value)


def _parts(value: Any) -> list[Any] | None:
    """What decides the behaviour of a function, class or object, as far as it can be seen."""
    if isinstance(value, type):
        own = (each for each in value.__mro__ if not _is_installed(getmodule(each)))
        return [value.__name__, *map(_members, own)]
    if isinstance(value, CodeType):
        return [zlib.crc32(value.co_code), value.co_consts, value.co_names]
    if isinstance(value, FunctionType):
        # The user's own constants, functions and modules count, but not installed libraries.
        used = [value.__globals__.get(name) for name in _names(value.__code__)]
        theirs = [item for item in used if not _is_installed(getmodule(item))]
        cells = [cell.cell_contents for cell in value.__closure__ or ()]
        return [value.__code__, value.__defaults__, value.__kwdefaults__, cells, theirs]
    if isinstance(value, partial):
        return [value.func, value.args, value.keywords]
    if isinstance(value, MethodType):
        return [value.__func__, value.__self__]
    if isinstance(value, property | cached_property):
        return [value.fget if isinstance(value, property) else value.func]
    if hasattr(value, "__wrapped__"):  # compiled, cached or static
        return [value.__wrapped__]
    if is_dataclass(value):
        return [type(value), {f.name: getattr(value, f.name) for f in fields(value)}]
    if isinstance(call := vars(type(value)).get("__call__"), FunctionType):
        return [type(value), call, getattr(value, "__dict__", None)]
    if not _is_installed(getmodule(type(value))):
        return [type(value), getattr(value, "__dict__", None)]
    return None


def _members(kind: type) -> dict[str, Any]:
    """A class's methods and constants, without what Python notes down about it."""
    return {
        name: member
        for name, member in vars(kind).items()
        if isinstance(member, FunctionType) or not name.startswith("__")
    }


def _names(code: CodeType) -> list[str]:
    nested = (constant for constant in code.co_consts if isinstance(constant, CodeType))
    return [*code.co_names, *(name for inner in nested for name in _names(inner))]


def _is_installed(module: ModuleType | None) -> bool:
    if module is None or module.__name__ == "__main__":
        return False
    is_library = module.__name__.partition(".")[0] in {"ldgpu", *sys.stdlib_module_names}
    return is_library or "-packages" in str(getattr(module, "__file__", ""))


def _checksum(array: Any) -> str:
    checksum = 0
    for index in range(len(array)) if array.ndim > 3 else [...]:
        checksum = zlib.crc32(np.ascontiguousarray(to_host(array[index])).data, checksum)
    return f"{array.dtype} {tuple(array.shape)} {checksum:08x}"
