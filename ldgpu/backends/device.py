"""The narrow interface behind which the CPU and a CUDA device look alike."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from importlib import import_module
from types import ModuleType
from typing import Any, TypeVar

import numpy as np

from ldgpu.core.arrays import Array, on_device, to_host

Item = TypeVar("Item")
Result = TypeVar("Result")


class Device(ABC):
    """Where work is done.

    Attributes:
        kind: "cpu" or "cuda", which is also the package that holds its hot loops.
        xp: NumPy or CuPy.
        workers: How many pieces of work `map` runs at once.
    """

    kind: str
    xp: Any
    workers: int

    def loops(self, topic: str) -> ModuleType:
        """The hot loops of one topic. A GPU's have the signatures of the CPU's."""
        return import_module(f"ldgpu.backends.{self.kind}.{topic}")

    @property
    @abstractmethod
    def name(self) -> str:
        """The hardware, in words."""

    @abstractmethod
    def scipy(self, module: str) -> Any:
        """A module of SciPy, such as "fft" or "ndimage", or its twin in CuPy."""

    @abstractmethod
    def asarray(self, array: Any, dtype: Any = None) -> Array:
        """`array` on this device, C-contiguous, copied only if it has to be."""

    @abstractmethod
    def free_memory(self) -> int:
        """Bytes that new arrays can take."""

    def memory_budget(self) -> int:
        """Bytes of working memory that one call should stay under."""
        return self.free_memory() // 2

    @abstractmethod
    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        """Apply `function` to independent items: on threads, or in turn on a GPU's stream."""

    @abstractmethod
    def active(self) -> AbstractContextManager[object]:
        """A context within which new arrays and launches go to this device."""

    @abstractmethod
    def synchronize(self) -> None:
        """Wait for all work that was started."""

    def deliver(self, result: Array, like: object) -> Array:
        """`result` as the kind of array that `like` is: CuPy for CuPy, otherwise NumPy."""
        if not on_device(like):
            return to_host(result)
        from ldgpu.backends.selection import device_of

        return device_of(like).asarray(result)


def native(dtype: np.dtype) -> np.dtype:
    """`dtype` in this machine's byte order, which compiled code needs."""
    return dtype.newbyteorder("=")
