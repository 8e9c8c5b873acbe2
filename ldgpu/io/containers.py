"""Opening a file by what it holds, whatever it is called."""

from collections.abc import Iterator
from contextlib import contextmanager

import h5py

from ldgpu.core.errors import InputError
from ldgpu.io.hdf5 import open_hdf5
from ldgpu.io.mat5 import open_mat5
from ldgpu.io.numpy_files import open_npy, open_npz
from ldgpu.io.outputs import AnyPath
from ldgpu.io.sources import Source
from ldgpu.io.tree import Node

_SIGNATURES = {
    b"\x93NUMPY": "NumPy",
    b"PK\x03\x04": "NumPy archive",
    b"\x89PNG": "picture",
    b"II*\0": "picture",
    b"MM\0*": "picture",
    b"II+\0": "picture",
    b"\xff\xd8\xff": "picture",
}
_MAT5_ORDERS = {b"\x00\x01IM": "<", b"\x01\x00MI": ">"}


def _head(source: Source) -> bytes:
    with source.location.open("rb") as file:
        return file.read(128)


def container_of(source: Source) -> str:
    """One of "HDF5", "MATLAB v7.3", "MATLAB v5", "NumPy", "NumPy archive" and "picture"."""
    with source.reading():
        if not (head := _head(source)):
            raise InputError("It is empty.")
        for signature, container in _SIGNATURES.items():
            if head.startswith(signature):
                return container
        if head.startswith(b"MATLAB 7.3"):
            return "MATLAB v7.3"
        if h5py.is_hdf5(source.location):
            return "HDF5"
        if head[124:] in _MAT5_ORDERS:
            return "MATLAB v5"
        raise InputError(
            "It is not an HDF5, MATLAB (v5 to v7.3), NumPy, PNG, TIFF or JPEG file, or its start "
            "is damaged."
        )


@contextmanager
def open_tree(path: AnyPath, *, allow_external: bool = False) -> Iterator[Node]:
    """The root of a file's tree. Whatever goes wrong in the block names the file."""
    source = Source.at(path)
    container = container_of(source)
    with source.reading():
        if container == "picture":
            raise InputError("It is a picture, with no channel data or variables in it.")
        if container == "NumPy":
            yield open_npy(source)
        elif container == "NumPy archive":
            yield open_npz(source)
        elif container == "MATLAB v5":
            yield open_mat5(source, _MAT5_ORDERS[_head(source)[124:]])
        else:
            is_matlab = container == "MATLAB v7.3"
            with open_hdf5(source, is_matlab=is_matlab, allow_external=allow_external) as root:
                yield root
