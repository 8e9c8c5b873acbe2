"""NumPy's .npy and .npz files. Nothing in them is ever unpickled."""

import math
import zipfile
from functools import cache, partial

import numpy as np

from ldgpu.core.checks import fits_in_memory
from ldgpu.core.errors import InputError
from ldgpu.io import limits
from ldgpu.io.sources import Source
from ldgpu.io.tree import Group, Node, StoredArray

SOLE_ARRAY = "array"
"""The name of the one array in a .npy file."""


def open_npy(source: Source) -> Node:
    """A tree with one array, which is mapped anew for each read."""

    def mapped() -> np.ndarray:
        with source.reading():
            return np.load(source.location, mmap_mode="r", allow_pickle=False)

    array = mapped()
    if array.dtype.kind not in "biufc":
        raise InputError(f"It holds {array.dtype}, not numbers.")
    stored = StoredArray.whole(SOLE_ARRAY, array.shape, array.dtype, mapped)
    return Group("", {SOLE_ARRAY: Group(SOLE_ARRAY, numbers=stored)})


def open_npz(source: Source) -> Node:
    """The arrays of numbers in an archive. Each is read whole when it is first used."""
    members: dict[str, Node] = {}
    with zipfile.ZipFile(source.location) as archive:
        for entry in archive.namelist():
            if not entry.endswith(".npy"):
                continue
            with archive.open(entry) as file:
                if np.lib.format.read_magic(file) == (1, 0):
                    shape, _, dtype = np.lib.format.read_array_header_1_0(file)
                else:
                    shape, _, dtype = np.lib.format.read_array_header_2_0(file)
            if dtype.kind in "biufc":
                name = entry.removesuffix(".npy").replace("/", "_")
                limits.check_declared(name, shape, dtype, source.size)
                load = cache(partial(_member, source, entry, math.prod(shape) * dtype.itemsize))
                members[name] = Group(name, numbers=StoredArray.whole(name, shape, dtype, load))
    return Group("", members)


def _member(source: Source, entry: str, size: int) -> np.ndarray:
    fits_in_memory(entry, size, "Save it as .npy or HDF5, which are read a frame at a time.")
    with source.reading(), zipfile.ZipFile(source.location) as archive, archive.open(entry) as file:
        return np.lib.format.read_array(file, allow_pickle=False)
