"""Outputs that appear whole or not at all, and never replace a file by accident."""

import os
import secrets
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

from ldgpu.core.errors import InputError

AnyPath: TypeAlias = str | os.PathLike[str]

PICTURE_SUFFIXES = (".png", ".pdf")


def as_path(path: AnyPath) -> Path:
    """The file or folder that a user means, whether to read or to write. ``~`` is their home."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"A path must be a string or a Path, not {path!r:.60}.")
    return Path(os.path.expanduser(path))  # noqa: PTH111  (pathlib fails on ~scan.h5)


def checked_suffix(path: AnyPath, suffixes: Sequence[str]) -> str:
    """An output's extension in lower case, which must be one of `suffixes`."""
    if (suffix := as_path(path).suffix.lower()) not in suffixes:
        listed = f"{', '.join(suffixes[:-1])} or {suffixes[-1]}"
        raise InputError(f"The output {path} must be a file that ends in {listed}.")
    return suffix


def check_outputs(
    outputs: Iterable[AnyPath], *, overwrite: bool, inputs: Iterable[AnyPath] = ()
) -> None:
    """Refuse, before any work is done, outputs that could not or may not be written."""
    sources = [source for source in map(as_path, inputs) if source.exists()]
    for path in map(as_path, outputs):
        if not (folder := next((p for p in path.absolute().parents if p.exists()), path)).is_dir():
            raise InputError(f"Cannot write {path}: {folder} is a file, not a folder.")
        if not path.exists():
            continue
        if any(path.samefile(source) for source in sources):
            raise InputError(f"The output {path} is an input. Choose another name.")
        if not path.is_file():
            raise InputError(f"The output {path} exists and is not a file. Choose another name.")
        if not overwrite:
            raise InputError(
                f"{path} exists. Choose another name, or replace it with --overwrite "
                "(overwrite=True in Python)."
            )


@contextmanager
def whole_file(path: AnyPath, *, overwrite: bool) -> Iterator[Path]:
    """A hidden path to write to, which takes the name `path` once the block has succeeded."""
    check_outputs([path], overwrite=overwrite)
    target = as_path(path).resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{target.name[:100]}.{secrets.token_hex(4)}.partial")
    try:
        yield partial
        with partial.open("rb+") as file:
            os.fsync(file.fileno())
        check_outputs([path], overwrite=overwrite)  # another run may have finished meanwhile
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: AnyPath, text: str, *, overwrite: bool) -> None:
    """Write a whole UTF-8 file."""
    with whole_file(path, overwrite=overwrite) as partial:
        partial.write_text(text, encoding="utf-8", newline="")
