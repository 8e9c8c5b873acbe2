"""Finished pieces of a study, kept on disk so that an interrupted one can resume."""

import json
import sys
import zlib
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from functools import partial
from inspect import getmodule
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any
from zipfile import BadZipFile

import numpy as np

from ldgpu.core.arrays import on_device, to_host
from ldgpu.core.errors import InputError
from ldgpu.core.lazy import LazyFrames
from ldgpu.io.outputs import AnyPath, whole_file, write_text

_MANIFEST = "study.json"
_PIECES = "piece-*.npz"


class Checkpoints:
    """A folder that belongs to one study. Each piece appears whole or not at all."""

    def __init__(self, folder: AnyPath, study: Mapping[str, Any], *, overwrite: bool) -> None:
        """Claim `folder` for the `study`'s parameters. `overwrite` discards what it holds."""
        self.folder = Path(folder)
        wanted, pieces = fingerprint(study), list(self.folder.glob(_PIECES))
        found = self._manifest() if pieces and not overwrite else {}
        if not (changed := [name for name in wanted if wanted[name] != found.get(name)]):
            return
        if pieces and not overwrite:
            raise InputError(
                f"{folder} holds a sweep with other parameters: {', '.join(changed)}. Repeat its "
                "parameters to resume it, choose another folder, or discard it with --overwrite."
            )
        for piece in pieces:
            piece.unlink()
        write_text(self.folder / _MANIFEST, json.dumps(wanted, indent=1), overwrite=True)

    def _manifest(self) -> dict[str, Any]:
        try:
            return dict(json.loads((self.folder / _MANIFEST).read_bytes()))
        except (OSError, ValueError, TypeError):
            return {}  # nothing vouches for the pieces, so every parameter counts as changed

    def has(self, index: int) -> bool:
        """Whether a piece was finished."""
        return self._path(index).exists()

    def load(self, index: int) -> dict[str, np.ndarray]:
        """A finished piece."""
        try:
            with self._path(index).open("rb") as file:
                return dict(np.load(file, allow_pickle=False))
        except (OSError, ValueError, EOFError, BadZipFile) as error:
            raise InputError(f"{self._path(index)} is damaged. Delete it, and resume.") from error

    def save(self, index: int, arrays: Mapping[str, Any]) -> None:
        """Keep a piece."""
        with whole_file(self._path(index), overwrite=True) as path, path.open("wb") as file:
            np.savez(file, **arrays)

    def _path(self, index: int) -> Path:
        return self.folder / _PIECES.replace("*", f"{index:06}")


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
    if isinstance(value, ModuleType) and not _is_installed(value):
        return (
            zlib.crc32(Path(str(value.__file__)).read_bytes()) if hasattr(value, "__file__") else 0
        )
    if isinstance(value, type | ModuleType):
        return value.__name__
    if is_dataclass(value):
        return [
            type(value).__name__,
            {f.name: inner(getattr(value, f.name)) for f in fields(value)},
        ]
    if (parts := _parts_of_callable(value)) is not None:
        return inner(parts)
    return type(value).__name__ if " at 0x" in repr(value) else repr(value)


def _parts_of_callable(value: Any) -> list[Any] | None:
    """What decides the behaviour of a user's method, as far as it can be seen."""
    if isinstance(value, CodeType):
        return [zlib.crc32(value.co_code), value.co_consts, value.co_names]
    if isinstance(value, FunctionType):
        # The user's own constants, functions and modules count, but not installed libraries.
        used = [value.__globals__.get(name) for name in _names(value.__code__)]
        own = [item for item in used if not _is_installed(getmodule(item))]
        cells = [cell.cell_contents for cell in value.__closure__ or ()]
        return [value.__code__, value.__defaults__, value.__kwdefaults__, cells, own]
    if isinstance(value, partial):
        return [value.func, value.args, value.keywords]
    if isinstance(value, MethodType):
        return [value.__func__, value.__self__]
    if isinstance(call := vars(type(value)).get("__call__"), FunctionType):
        return [call, getattr(value, "__dict__", None)]
    return None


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
