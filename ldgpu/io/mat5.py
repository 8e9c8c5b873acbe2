"""MATLAB files of version 5, which is also what ``save -v6`` and ``save -v7`` write.

SciPy's reader trusts the sizes and type codes in a file, so that a damaged one can crash the
process or exhaust its memory. Here each is checked against the bytes that are really there, and
a variable is unpacked only when it is used.

A file is a 128-byte header and a run of elements. An element is a type code, a byte count and
the bytes. A variable is an element, perhaps deflated, made of further elements: its class, its
shape, its name, and then its numbers or its members.
"""

import math
import struct
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property, partial
from itertools import islice
from typing import TypeAlias

import numpy as np

from ldgpu.core.checks import fits_in_memory
from ldgpu.core.errors import InputError
from ldgpu.io import limits
from ldgpu.io.sources import Source
from ldgpu.io.tree import Group, Node, StoredArray

_HEADER_BYTES, _PREVIEW_BYTES, _PIECE_BYTES = 128, 1024, 2**16
_MATRIX, _DEFLATED = 14, 15
_CELL, _STRUCT, _COMPLEX_FLAG = 1, 2, 0x800
_STORED_TYPES = {1: "i1", 2: "u1", 3: "i2", 4: "u2", 5: "i4", 6: "u4", 7: "f4", 9: "f8"}
_STORED_TYPES |= {12: "i8", 13: "u8"}
_CLASS_TYPES = dict(enumerate(["f8", "f4", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8"], 6))

_Element: TypeAlias = tuple[int, memoryview]


def open_mat5(source: Source, order: str) -> Node:
    """The variables of a file whose byte order is "<" or ">"."""
    variables: dict[str, Node] = {}
    with source.location.open("rb") as file:
        start = _HEADER_BYTES
        while start + 8 <= source.size and len(variables) < limits.MOST_ENTRIES:
            file.seek(start)
            code, size = struct.unpack(f"{order}II", file.read(8))
            if code not in (_MATRIX, _DEFLATED) or start + 8 + size > source.size:
                raise ValueError(f"no whole variable at byte {start}")
            load = partial(_variable_bytes, source, order, start + 8, size, code == _DEFLATED)
            variable = _Matrix.parse("", order, source, load(_PREVIEW_BYTES), cache(load))
            if variable is not None and variable.path:
                variables[variable.path] = variable
            start += 8 + size
    return Group("", variables, is_matlab=True)


def _variable_bytes(
    source: Source, order: str, start: int, size: int, deflated: bool, most: int = 2**32
) -> memoryview:
    """The inside of a top-level variable, or its first `most` bytes."""
    advice = "Save the file with -v7.3, which is read a frame at a time."
    with source.reading(), source.location.open("rb") as file:
        file.seek(start)
        if not deflated:
            fits_in_memory("A variable", min(size, most), advice)
            return memoryview(file.read(min(size, most)))
        inflater, content = zlib.decompressobj(), bytearray()
        for done in range(0, size, _PIECE_BYTES):
            piece = file.read(min(_PIECE_BYTES, size - done))
            content += inflater.decompress(piece, most + 8 - len(content))
            if len(content) >= most + 8:
                return memoryview(content)[8:]
            declared = struct.unpack_from(f"{order}I", content, 4)[0]
            if len(content) > declared + 16:
                raise ValueError("a variable is longer than it declares")
            if not done:
                fits_in_memory("A variable", min(declared, most), advice)
        if not inflater.eof:  # which is also where the checksum is compared
            raise ValueError("a compressed variable ends early")
        return memoryview(content)[8:]


def _elements(content: memoryview, order: str) -> Iterator[_Element]:
    start = 0
    while start + 8 <= len(content):
        code, size = struct.unpack_from(f"{order}II", content, start)
        if code >> 16:  # up to four bytes share a word with their code and count
            yield code & 0xFFFF, content[start + 4 : start + 4 + min(code >> 16, 4)]
            start += 8
            continue
        if start + 8 + size > len(content):
            raise ValueError("an element runs past the end of its variable")
        yield code, content[start + 8 : start + 8 + size]
        start += 8 + size + -size % 8


def _numbers(element: _Element, order: str) -> np.ndarray:
    code, content = element
    if code not in _STORED_TYPES:
        raise ValueError(f"unknown number type {code}")
    return np.frombuffer(content, order + _STORED_TYPES[code])


@dataclass(eq=False)
class _Matrix(Node):
    """A variable, or a member of one. `load` returns its elements' bytes."""

    path: str
    order: str
    source: Source
    flags: int
    shape: tuple[int, ...]
    load: Callable[[], memoryview]
    is_matlab = True

    @classmethod
    def parse(
        cls, path: str, order: str, source: Source, head: memoryview, load: Callable[[], memoryview]
    ) -> "_Matrix | None":
        """From its first bytes. None if it is empty, or an object that only MATLAB can read."""
        elements = _elements(head, order)
        if (first := next(elements, None)) is None:
            return None
        (flags,) = struct.unpack_from(f"{order}I", first[1])
        if flags & 0xFF not in (_CELL, _STRUCT, *_CLASS_TYPES):
            return None
        lengths, (_, name) = islice(elements, 2)
        shape = tuple(int(length) for length in _numbers(lengths, order)[:33])
        if not 2 <= len(shape) <= 32 or min(shape) < 0:
            raise ValueError(f"a variable has shape {shape}")
        path = path or bytes(name).decode(errors="replace")
        return cls(path, order, source, flags, shape, load) if min(shape) else None

    def _body(self) -> Iterator[_Element]:
        return islice(_elements(self.load(), self.order), 3, None)

    def _members(self, path: str, names: list[str], body: Iterator[_Element]) -> dict[str, Node]:
        members: dict[str, Node] = {}
        for name, (_, content) in zip(names, islice(body, len(names)), strict=True):
            load = content.toreadonly
            if member := _Matrix.parse(f"{path}/{name}", self.order, self.source, content, load):
                members[name] = member
        return members

    @cached_property
    def _children(self) -> dict[str, Node]:
        kind, count = self.flags & 0xFF, math.prod(self.shape)
        if kind not in (_CELL, _STRUCT):
            return {}
        if count > limits.MOST_ENTRIES:
            raise InputError(f"{self.path} has over {limits.MOST_ENTRIES:,} entries, the limit.")
        body, numbers = self._body(), [str(number) for number in range(1, count + 1)]
        if kind == _CELL:
            return self._members(self.path, numbers, body)
        (_, width), (_, packed) = islice(body, 2)
        padded = np.frombuffer(packed, f"S{max(struct.unpack(f'{self.order}i', width)[0], 1)}")
        fields = [name.split(b"\0")[0].decode(errors="replace") for name in padded]
        if count == 1:
            return self._members(self.path, fields, body)
        paths = {number: self.path_to(number) for number in numbers}
        return {
            number: Group(path, self._members(path, fields, body), is_matlab=True)
            for number, path in paths.items()
        }

    def names(self) -> list[str]:
        return list(self._children)

    def cell_count(self) -> int:
        count = math.prod(self.shape) if self.flags & 0xFF == _CELL else 0
        return min(count, limits.MOST_ENTRIES + 1)

    def child(self, name: str) -> Node | None:
        return self._children.get(name)

    def stored(self) -> StoredArray | None:
        if self.flags & 0xFF not in _CLASS_TYPES:
            return None
        # Whole-valued doubles are packed into small integers, so the class gives the type.
        dtype = np.dtype(_CLASS_TYPES[self.flags & 0xFF])
        limits.check_declared(self.path, self.shape, np.dtype(np.uint8), self.source.size)
        real = StoredArray.whole(self.path, self.shape, dtype, cache(partial(self._part, 0)))
        if not self.flags & _COMPLEX_FLAG:
            return real
        imaginary = StoredArray.whole(self.path, self.shape, dtype, cache(partial(self._part, 1)))
        return real.with_imaginary(imaginary)

    def _part(self, index: int) -> np.ndarray:
        with self.source.reading():
            (element,) = islice(self._body(), index, index + 1)
            return _numbers(element, self.order).reshape(self.shape, order="F")
