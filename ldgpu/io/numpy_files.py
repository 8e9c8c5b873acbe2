"""NumPy's .npy and .npz files. Nothing in them is ever unpickled."""

import math
import zipfile
from functools import cache, partial
from typing import IO

import numpy as np

from ldgpu.core.checks import fits_in_memory
from ldgpu.core.errors import InputError
from ldgpu.io import limits
from ldgpu.io.sources import Source
from ldgpu.io.tree import Group, Node, StoredArray

SOLE_ARRAY = "array"
"""The name of the one array in a .npy file."""

_PICKLED = (
    "It holds pickled Python objects, which ldgpu never opens because they can run code. Save "
    "arrays by name instead: numpy.savez(path, **arrays)."
)


def open_npy(source: Source) -> Node:
    """A tree with one array, which is mapped anew for each read."""

    def mapped() -> np.ndarray:
        with source.reading():
            return np.load(source.location, mmap_mode="r", allow_pickle=False)

    with source.location.open("rb") as file:
        _, dtype = _header(file)
    if dtype.kind not in "biufc":
        raise InputError(_PICKLED if dtype.hasobject else f"It holds {dtype}, not numbers.")
    stored = StoredArray.whole(SOLE_ARRAY, mapped().shape, dtype, mapped)
    return Group("", {SOLE_ARRAY: Group(SOLE_ARRAY, numbers=stored)})


def open_npz(source: Source) -> Node:
    """The arrays of numbers in an archive. Each is read whole when it is first used."""
    members: dict[str, Node] = {}
    has_pickles = False
    with zipfile.ZipFile(source.location) as archive:
        for entry in archive.namelist():
            if not entry.endswith(".npy"):
                continue
            with archive.open(entry) as file:
                shape, dtype = _header(file)
            has_pickles |= dtype.hasobject
            if dtype.kind in "biufc":
                name = entry.removesuffix(".npy").replace("/", "_")
                limits.check_declared(name, shape, dtype, source.size)
                load = cache(partial(_member, source, entry, math.prod(shape) * dtype.itemsize))
                members[name] = Group(name, numbers=StoredArray.whole(name, shape, dtype, load))
    if has_pickles and not members:
        raise InputError(_PICKLED)
    return Group("", members)


def _header(file: IO[bytes]) -> tuple[tuple[int, ...], np.dtype]:
    if np.lib.format.read_magic(file) == (1, 0):
        shape, _, dtype = np.lib.format.read_array_header_1_0(file)
    else:
        shape, _, dtype = np.lib.format.read_array_header_2_0(file)
    return shape, dtype


def _member(source: Source, entry: str, size: int) -> np.ndarray:
    fits_in_memory(entry, size, "Save it as .npy or HDF5, which are read a frame at a time.")
    with source.reading(), zipfile.ZipFile(source.location) as archive, archive.open(entry) as file:
        return np.lib.format.read_array(file, allow_pickle=False)
