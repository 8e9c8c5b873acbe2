"""Stacks of frames that are read, or computed, only when they are asked for."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ldgpu.core.checks import fits_in_memory


@dataclass(frozen=True, eq=False)
class LazyFrames:
    """Stands in for an array whose first axis is frames. Indexing it yields a NumPy array.

    Attributes:
        shape: Of the whole array.
        dtype: Of what `read` returns.
        read: Returns one frame, of shape ``shape[1:]``, given its index.
    """

    shape: tuple[int, ...]
    dtype: np.dtype
    read: Callable[[int], np.ndarray] = field(repr=False)

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, key: Any) -> np.ndarray:
        first, *rest = key if isinstance(key, tuple) else (key,)
        if first is Ellipsis or first is None:
            return self[:][key]
        indices = np.arange(len(self))[first]
        if indices.ndim == 0:
            return self.read(int(indices))[tuple(rest)]
        if len(indices) == 1:
            return self.read(int(indices[0]))[None][(slice(None), *rest)]
        size = len(indices) * math.prod(self.shape[1:]) * self.dtype.itemsize
        fits_in_memory(f"Reading {len(indices)} frames", size, "Take fewer at a time.")
        frames = np.empty((len(indices), *self.shape[1:]), self.dtype)
        for frame, index in zip(frames, indices, strict=True):
            frame[...] = self.read(int(index))
        return frames[(slice(None), *rest)]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.asarray(self[:], dtype)

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        return self.size * self.dtype.itemsize
