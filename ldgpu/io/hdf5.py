"""HDF5 files, MATLAB v7.3 included, read without ever following a pointer to another file."""

import math
from collections.abc import Hashable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from typing import Any

import h5py
import hdf5plugin  # noqa: F401  (registers Blosc and the other compression filters)
import numpy as np

from ldgpu.core.errors import InputError
from ldgpu.io import limits
from ldgpu.io.hdf5_heaps import HeapCheckingFile
from ldgpu.io.interrupts import interrupt_afterwards
from ldgpu.io.sources import Source
from ldgpu.io.tree import Group, Node, StoredArray, as_complex, complex_type, working_type

_MOST_SOFT_LINKS = 16
_COMPLEX_MEMBERS = (("real", "imag"), ("r", "i"), ("re", "im"))


class ExternalDataError(InputError):
    """Something in the file points to another file, and the user has not allowed that."""

    def __init__(self, path: str, kind: str) -> None:
        super().__init__(
            f"{path} is {kind}, which reads from another file. If you trust it, pass "
            "--allow-external (allow_external=True in Python)."
        )


@contextmanager
def open_hdf5(source: Source, *, is_matlab: bool, allow_external: bool) -> Iterator[Node]:
    """The root of an HDF5 file."""
    with interrupt_afterwards(), ExitStack() as stack:
        file = stack.enter_context(_open(source))
        if not allow_external:  # through a Python file, HDF5 cannot reach the other files
            checked = HeapCheckingFile(source.location, file.id.get_create_plist().get_sizes()[1])
            file = stack.enter_context(h5py.File(stack.enter_context(checked)))
        yield Hdf5Node(file["/"], "", source, is_matlab, allow_external)


def _open(source: Source) -> h5py.File:
    return h5py.File(source.location, "r")


@dataclass(eq=False)
class Hdf5Node(Node):
    """A group or a dataset of an open file."""

    item: Any
    path: str
    source: Source
    is_matlab: bool
    allow_external: bool

    def names(self) -> list[str]:
        if count := self.cell_count():
            return [str(number) for number in range(1, count + 1)]
        if not isinstance(self.item, h5py.Group):
            return []
        names = (name for name in self.item if isinstance(name, str))
        return [name for name in names if not (self.is_matlab and name.startswith("#"))]

    def child(self, name: str) -> Node | None:
        path = self.path_to(name)
        if count := self.cell_count():
            if not (name.isdecimal() and 1 <= int(name) <= count):
                return None
            self._check_contained()
            item = self.item.file[self.item[np.unravel_index(int(name) - 1, self.item.shape)]]
        else:
            item = self._follow(self.item, name, path, [])
        if item is None:
            return None
        node = replace(self, item=item, path=path)
        return None if self.is_matlab and node.attribute("MATLAB_empty") else node

    def cell_count(self) -> int:
        if not (self.is_matlab and isinstance(self.item, h5py.Dataset)):
            return 0
        is_cell = h5py.check_ref_dtype(self.item.dtype) is h5py.Reference
        return min(self.item.size or 0, limits.MOST_ENTRIES + 1) if is_cell else 0

    def _follow(self, group: Any, name: str, path: str, followed: list[str]) -> Any:
        """Resolve one link by hand, because HDF5 would follow a soft link out of the file."""
        if name == "." or isinstance(group, h5py.ExternalLink):
            return group
        if not isinstance(group, h5py.Group) or not group.id.links.exists(name.encode()):
            return None
        link = group.get(name, getlink=True)
        if isinstance(link, h5py.SoftLink):
            followed.append(name)
            if len(followed) > _MOST_SOFT_LINKS:
                return None
            item = group.file["/"] if link.path.startswith("/") else group
            for part in filter(None, link.path.split("/")):
                item = self._follow(item, part, path, followed)
            return item
        if isinstance(link, h5py.ExternalLink) and not self.allow_external:
            return link
        return group[name]

    def attribute(self, name: str) -> Any:
        if isinstance(self.item, h5py.ExternalLink) or name not in self.item.attrs:
            return None
        # HDF5 can crash on reading a damaged type of variable length that is not text.
        dtype = self.item.attrs.get_id(name).dtype
        is_plain = dtype.kind in "biufS" or h5py.check_string_dtype(dtype)
        return self.item.attrs[name] if is_plain else None

    def numeric_attributes(self) -> dict[str, Node]:
        if self.is_matlab or isinstance(self.item, h5py.ExternalLink):
            return {}
        found: dict[str, Node] = {}
        for name in self.item.attrs:
            if (value := np.asarray(self.attribute(name))).dtype.kind in "biuf":
                path = self.path_to(f"@{name}")
                numbers = StoredArray.whole(path, value.shape, value.dtype, value.view)
                found[f"@{name}"] = Group(path, numbers=numbers)
        return found

    def get(self, path: str) -> Node | None:
        node: Node | None = self
        for name in filter(None, path.split("/")):
            node = node.child(name) if node else None
            if isinstance(node, Hdf5Node) and isinstance(node.item, h5py.ExternalLink):
                node._check_contained()
        return node

    def identity(self) -> Hashable:
        return self.item.id if isinstance(self.item, h5py.Group) else self.path

    def _check_contained(self) -> None:
        if self.allow_external:
            return
        if isinstance(self.item, h5py.ExternalLink):
            raise ExternalDataError(self.path, "an external link")
        if self.item.is_virtual:
            raise ExternalDataError(self.path, "a virtual dataset")
        if self.item.external:
            raise ExternalDataError(self.path, "in external storage")

    def stored(self) -> StoredArray | None:
        if isinstance(self.item, h5py.Group):
            return self._split_complex()
        if isinstance(self.item, h5py.Datatype):
            return None
        self._check_contained()
        dtype = _number_type(self.item.dtype)
        if dtype is None or self.item.shape is None or self.text("MATLAB_class") == "char":
            return None
        array = self._lazy(dtype)
        return array.transposed() if self.is_matlab else array

    def _split_complex(self) -> StoredArray | None:
        """A group of two datasets, real and imag, is a complex array."""
        if len(self.item) != 2 or sorted(self.names()) != ["imag", "real"]:
            return None
        real, imaginary = self["real"], self["imag"]
        if real.names() or imaginary.names():
            return None
        return replace(real.array().with_imaginary(imaginary.array()), name=self.path)

    def _lazy(self, dtype: np.dtype) -> StoredArray:
        dataset, source = self.item, self.source
        if self.allow_external:
            source = Source.at(dataset.file.filename)
        size = _pointed_to_size(dataset, source) if self.allow_external else source.size
        for shape in filter(None, (dataset.shape, dataset.chunks)):
            limits.check_declared(self.path, shape, dataset.dtype, size)
        reference = dataset.ref

        @interrupt_afterwards()
        def read(key: tuple[slice, ...]) -> np.ndarray:
            if dataset.id.valid:
                return _as_numbers(dataset[key], dtype)
            with source.reading(), _open(source) as file:
                return _as_numbers(file[reference][key], dtype)

        return StoredArray(self.path, dataset.shape, dtype, read, _grain(dataset))


def _pointed_to_size(dataset: h5py.Dataset, source: Source) -> float:
    """Bytes in the files that hold a dataset. HDF5 would read a missing one as zeros."""
    if dataset.external:
        return math.inf
    names = {part.file_name for part in dataset.virtual_sources()} if dataset.is_virtual else set()
    others = (Source.at(source.location.parent / name) for name in names - {"."})
    return source.size + sum(other.size for other in others)


def _grain(dataset: h5py.Dataset) -> tuple[int, ...]:
    if dataset.chunks:
        return dataset.chunks
    # One index of an inner axis of a contiguous array is scattered all over it.
    shape = dataset.shape
    return tuple(1 if math.prod(shape[:axis]) == 1 else n for axis, n in enumerate(shape))


def _number_type(dtype: np.dtype) -> np.dtype | None:
    if dtype.kind in "biufc":
        return working_type(dtype)
    if dtype.names in _COMPLEX_MEMBERS and dtype[0].kind in "iuf" and dtype[1].kind in "iuf":
        return complex_type(dtype[0])
    return None


def _as_numbers(block: Any, dtype: np.dtype) -> np.ndarray:
    block = np.asarray(block)
    if members := block.dtype.names:
        return as_complex(block[members[0]], block[members[1]])
    return block.astype(dtype, copy=False)
