"""A CUDA GPU as a device."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from ldgpu.backends.cuda import runtime
from ldgpu.backends.device import Device, Item, Result, native
from ldgpu.core.arrays import Array, on_device


class Cuda(Device):
    """CuPy arrays on the GPU of the given index."""

    kind = "cuda"
    workers = 1

    def __init__(self, index: int) -> None:
        self.index = index
        self.xp = runtime.cupy()

    @property
    def name(self) -> str:
        return self.xp.cuda.runtime.getDeviceProperties(self.index)["name"].decode()

    def scipy(self, module: str) -> Any:
        return runtime.cupy(f"cupyx.scipy.{module}")

    def asarray(self, array: Any, dtype: Any = None) -> Array:
        if not on_device(array):
            array = np.asarray(array)
            array = np.asarray(array, dtype or native(array.dtype), order="C")
        with self.active():
            return self.xp.asarray(array, dtype=dtype, order="C")

    def free_memory(self) -> int:
        with self.active():
            free, _ = self.xp.cuda.runtime.memGetInfo()
            return free + self.xp.get_default_memory_pool().free_bytes()

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        return [function(item) for item in items]

    @contextmanager
    def active(self) -> Iterator[object]:
        with runtime.reporting_failures(), self.xp.cuda.Device(self.index):
            yield self

    def synchronize(self) -> None:
        self.xp.cuda.Device(self.index).synchronize()
