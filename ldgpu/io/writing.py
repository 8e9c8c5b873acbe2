"""What the writers of every layout share."""

import json
import math
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from ldgpu.core.arrays import Array, to_host
from ldgpu.core.errors import InputError
from ldgpu.core.progress import Progress
from ldgpu.core.version import VERSION
from ldgpu.io.interrupts import interrupt_afterwards
from ldgpu.io.outputs import AnyPath, as_path, whole_file

_HEADROOM = 2**20
"""Bytes left free for the file's own structure."""

_CHUNK_BYTES = 2**22


@contextmanager
def new_hdf5(path: AnyPath, *, overwrite: bool, provenance: Any) -> Iterator[h5py.File]:
    """An HDF5 file that takes the name `path` once the block has succeeded."""
    with whole_file(path, overwrite=overwrite) as partial:
        try:
            file = _create(partial)
            try:
                file.attrs["ldgpu_version"] = VERSION
                if provenance is not None:
                    file.attrs["provenance"] = json_text(provenance)
                yield file
            except BaseException:
                with suppress(OSError, RuntimeError):  # the first failure is the one to report
                    file.close()
                raise
            _close(file)
        except OSError as error:
            if error.filename is not None or not error.errno:
                raise
            reason = os.strerror(error.errno)
            raise OSError(f"Could not write {path}: {reason}. Nothing was replaced.") from error


def _create(path: Path) -> h5py.File:
    """A file with no write cache: HDF5 does not survive a failure to flush one on closing."""
    access = h5py.h5p.create(h5py.h5p.FILE_ACCESS)
    access.set_sieve_buf_size(0)
    access.set_cache(0, 0, 0, 0.0)
    access.set_libver_bounds(h5py.h5f.LIBVER_EARLIEST, h5py.h5f.LIBVER_V18)
    return h5py.File(h5py.h5f.create(os.fsencode(path), h5py.h5f.ACC_EXCL, fapl=access))


@interrupt_afterwards()
def _close(file: h5py.File) -> None:
    try:
        file.close()
    except RuntimeError as error:
        raise OSError(f"Could not finish writing. Is the disk full? ({error})") from error


def check_room(path: AnyPath, size: int) -> None:
    """Refuse to write `size` more bytes where they do not fit."""
    folder = next(parent for parent in as_path(path).resolve().parents if parent.exists())
    if size + _HEADROOM > (free := shutil.disk_usage(folder).free):
        raise InputError(
            f"{path} needs {size / 1e9:,.3g} GB more, and its disk has {free / 1e9:,.3g} GB free. "
            "Make room, write elsewhere, or select fewer frames."
        )


def each_frame(frames: Array, progress: Progress) -> Iterator[tuple[int, np.ndarray]]:
    """The frames of a host, device or lazy array, one at a time and on the host."""
    for index in range(len(frames)):
        progress("Writing", index, len(frames))
        yield index, to_host(frames[index])
    progress("Writing", len(frames), len(frames))


@interrupt_afterwards()
def append_frames(group: h5py.Group, name: str, frames: Array) -> h5py.Dataset:
    """Lengthen a dataset, which is made on first use, along its first axis."""
    shape = tuple(frames.shape[1:])
    if name not in group:
        rows = _CHUNK_BYTES // (math.prod(shape[1:]) * frames.dtype.itemsize)
        chunks = (1, min(max(rows, 1), shape[0]), *shape[1:])
        group.create_dataset(
            name, (0, *shape), frames.dtype, maxshape=(None, *shape), chunks=chunks
        )
    dataset = group[name]
    start = len(dataset)
    dataset.resize(start + len(frames), axis=0)
    for index in range(len(frames)):
        dataset[start + index] = to_host(frames[index])
    return dataset


def dataset_name(name: str) -> str:
    """`name`, with what HDF5 would read as a path escaped as in a URL."""
    if not name:
        raise InputError("Images need a name to be saved under.")
    escaped = name.replace("%", "%25").replace("/", "%2F").replace("\0", "%00")
    return "%2E" if escaped == "." else escaped


def json_text(value: Any) -> str:
    """JSON, in which NumPy's numbers and arrays become plain ones and anything else its text."""
    return json.dumps(value, default=_plain)


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):
        return value.tolist()
    return dict(value) if hasattr(value, "keys") else str(value)
