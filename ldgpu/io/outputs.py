"""Outputs that appear whole or not at all, and never replace a file by accident."""

import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

from ldgpu.core.errors import InputError

AnyPath: TypeAlias = str | os.PathLike[str]


def check_outputs(
    outputs: Iterable[AnyPath], *, overwrite: bool, inputs: Iterable[AnyPath] = ()
) -> None:
    """Refuse, before any work is done, outputs that could not or may not be written."""
    sources = [Path(source) for source in inputs if Path(source).exists()]
    for path in map(Path, outputs):
        if not (folder := next(p for p in path.absolute().parents if p.exists())).is_dir():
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
    target = Path(path).resolve()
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
