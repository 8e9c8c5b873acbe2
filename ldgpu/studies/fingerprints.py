"""Summaries that change when a study's parameters do: its arrays, and the user's own code."""

import dis
import sys
import zlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import fields, is_dataclass
from functools import cached_property, partial
from importlib.util import find_spec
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
    if isinstance(value, np.ndarray) and value.dtype.hasobject:
        return inner(value.tolist())
    if isinstance(value, LazyFrames | np.ndarray) or on_device(value):
        return _checksum(value)
    if isinstance(value, Mapping):
        return {str(inner(name)): inner(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [inner(item) for item in value]
    if isinstance(value, set | frozenset):
        return sorted(str(inner(item)) for item in value)
    if isinstance(value, ModuleType):
        return [value.__name__, _own_sources([value.__name__])]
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
        names = (name for code in _with_nested(value.__code__) for name in code.co_names)
        used = [value.__globals__.get(name) for name in names]
        theirs = [item for item in used if not _is_installed(getmodule(item))]
        cells = [cell.cell_contents for cell in value.__closure__ or ()]
        imported = _own_sources(_imports(value.__code__, value.__module__ or ""))
        return [value.__code__, value.__defaults__, value.__kwdefaults__, cells, theirs, imported]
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
        return [type(value), call, _state(value)]
    if not _is_installed(getmodule(type(value))):
        return [type(value), _state(value)]
    return None


def _members(kind: type) -> dict[str, Any]:
    """A class's methods and constants, without what Python notes down about it."""
    return {
        name: member
        for name, member in vars(kind).items()
        if isinstance(member, FunctionType) or not name.startswith("__")
    }


def _state(value: Any) -> dict[str, Any]:
    """An object's attributes, but for those that it has merely cached."""
    return {
        name: item
        for name, item in getattr(value, "__dict__", {}).items()
        if not isinstance(getattr(type(value), name, None), cached_property)
    }


def _with_nested(code: CodeType) -> list[CodeType]:
    nested = (constant for constant in code.co_consts if isinstance(constant, CodeType))
    return [code, *(each for inner in nested for each in _with_nested(inner))]


def _imports(code: CodeType, package: str) -> list[str]:
    """The modules that `code` imports. A relative import stands for its own `package`."""
    found = []
    for each in _with_nested(code):
        steps = [step for step in dis.get_instructions(each) if step.opname != "EXTENDED_ARG"]
        for level, step in zip(steps, steps[2:], strict=False):
            if step.opname == "IMPORT_NAME":
                found.append(package if level.argval else step.argval)
    return found


def _own_sources(modules: list[str]) -> dict[str, list[int]]:
    """Checksums of the user's own modules among these, of their packages, and of their imports."""
    checksums: dict[str, list[int]] = {}
    while modules:
        if (name := modules.pop().partition(".")[0]) in checksums:
            continue
        sources = [file.read_bytes() for file in _own_files(name)]
        if sources:
            checksums[name] = list(map(zlib.crc32, sources))
        for source in sources:
            with suppress(SyntaxError, ValueError):  # a file that nothing imports
                modules += _imports(compile(source, name, "exec"), name)
    return checksums


def _own_files(name: str) -> list[Path]:
    spec = sys.modules[name].__spec__ if name in sys.modules else name and find_spec(name)
    if not spec:
        return []
    folders = [Path(folder) for folder in spec.submodule_search_locations or ()]
    if _is_library(name, str(spec.origin or folders)):
        return []
    inside = sorted(file for folder in folders for file in folder.rglob("*.py"))
    return inside or ([Path(str(spec.origin))] if spec.has_location else [])


def _is_installed(module: ModuleType | None) -> bool:
    return module is not None and _is_library(module.__name__, getattr(module, "__file__", ""))


def _is_library(name: str, place: str | None) -> bool:
    is_known = name.partition(".")[0] in {"ldgpu", *sys.stdlib_module_names}
    return name != "__main__" and (is_known or "-packages" in (place or ""))


def _checksum(array: Any) -> str:
    checksum = 0
    for index in range(len(array)) if array.ndim > 3 else [...]:
        checksum = zlib.crc32(np.ascontiguousarray(to_host(array[index])).data, checksum)
    return f"{array.dtype} {tuple(array.shape)} {checksum:08x}"
