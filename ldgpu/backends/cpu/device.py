"""The CPU as a device."""

import os
import platform
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from importlib import import_module
from typing import Any

import numpy as np
import psutil

from ldgpu.backends.device import Device, Item, Result, native
from ldgpu.core.arrays import Array, to_host
from ldgpu.core.errors import InputError

_WORKER = "ldgpu-worker"

# Once it has freed a block this large, glibc keeps smaller ones for the next tile, instead of
# returning them to the system and faulting every page in again.
np.empty(31 << 20, np.uint8)


class Cpu(Device):
    """NumPy arrays, with a thread per core or as many as ``LDGPU_THREADS`` says."""

    kind = "cpu"
    xp = np

    def __init__(self) -> None:
        self.workers = _thread_count()

    @property
    def name(self) -> str:
        return f"{platform.machine()} CPU, {self.workers} threads"

    def scipy(self, module: str) -> Any:
        return import_module(f"scipy.{module}")

    def asarray(self, array: Any, dtype: Any = None) -> Array:
        array = np.asarray(to_host(array))
        return np.asarray(array, dtype or native(array.dtype), order="C")

    def free_memory(self) -> int:
        return psutil.virtual_memory().available

    def memory_budget(self) -> int:
        return min(640 << 20, super().memory_budget())

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        items = list(items)
        nested = threading.current_thread().name.startswith(_WORKER)
        if nested or min(self.workers, len(items)) < 2:
            return [function(item) for item in items]
        pool = ThreadPoolExecutor(self.workers, _WORKER)
        try:
            return list(pool.map(function, items))
        finally:
            pool.shutdown(cancel_futures=True)

    def active(self) -> AbstractContextManager[object]:
        return nullcontext()

    def synchronize(self) -> None:
        """Nothing on the CPU outlives its call."""


def _thread_count() -> int:
    if setting := os.environ.get("LDGPU_THREADS"):
        if not setting.isdecimal() or int(setting) < 1:
            raise InputError(f"LDGPU_THREADS must be a whole number above 0, not {setting!r}.")
        return int(setting)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
