"""Checking the heaps in which HDF5 keeps text, before the library parses them.

A global heap has no checksum. The library steps through it by its objects' sizes, and after a
damaged size it can land on zeros, where it steps on the spot for ever.
"""

import io
from pathlib import Path
from typing import Any

_SIGNATURE = b"GCOL\x01\0\0\0"
_HEADER = 16  # bytes, of a heap and of an object alike. The second eight hold its size.


class HeapCheckingFile(io.FileIO):
    """A file for h5py to read from. The HDF5 superblock says how many bytes a `length` takes."""

    def __init__(self, path: Path, length: int) -> None:
        super().__init__(path)
        self._size_field = slice(8, 8 + min(length, 8))

    def readinto(self, buffer: Any) -> int:
        start, view = self.tell(), memoryview(buffer)
        count = 0
        while count < len(view) and (more := super().readinto(view[count:])):
            count += more  # one system call moves 2 GB at most
        if view[: len(_SIGNATURE)].tobytes() == _SIGNATURE:
            self._check_heap(start)
            self.seek(start + count)
        return count

    def _check_heap(self, start: int) -> None:
        end, at = start + self._header(start)[1], start + _HEADER
        while at + _HEADER <= end:
            is_free_space, size = self._header(at)
            step = size if is_free_space else _HEADER + size + -size % 8
            if not _HEADER <= step <= end - at:
                raise OSError(f"the text stored at byte {at} has an impossible size")
            at += step

    def _header(self, at: int) -> tuple[bool, int]:
        self.seek(at)
        header = self.read(_HEADER)
        return header[:2] == b"\0\0", int.from_bytes(header[self._size_field], "little")
