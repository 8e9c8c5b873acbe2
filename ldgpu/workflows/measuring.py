"""Measuring a call's time and memory, and the machine's limit."""

import statistics
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import psutil

from ldgpu.backends.device import Device
from ldgpu.beamforming.geometry import element_rays, transmit_rays
from ldgpu.beamforming.options import Focusing
from ldgpu.core.channel_data import ChannelData
from ldgpu.core.grid import AnyGrid

FLOPS_PER_POINT = 12
"""The least arithmetic in a point: two multiply-adds to interpolate, and four to turn and sum."""

_POLL = 0.005  # seconds between looks at the memory


@dataclass(frozen=True)
class Measurement:
    """The median, least and most seconds of repeated calls, and the host memory they add."""

    seconds: float
    fastest: float
    slowest: float
    repeats: int
    peak_bytes: int


def measure(call: Callable[[], object], device: Device, repeats: int = 5) -> Measurement:
    """Time a `call` that has been made before, so that its code is compiled."""
    seconds = []
    with _resident_memory() as sizes:
        for _ in range(repeats):
            device.synchronize()
            start = time.perf_counter()
            call()
            device.synchronize()
            seconds.append(time.perf_counter() - start)
    median, added = statistics.median(seconds), max(sizes) - sizes[0]
    return Measurement(median, min(seconds), max(seconds), repeats, added)


def peak_flops(device: Device) -> float:
    """Float32 operations a second in a large matrix product, which is near the machine's limit."""
    size = 2048 if device.kind == "cpu" else 8192
    matrix = device.xp.ones((size, size), np.float32)
    return 2 * size**3 / measure(lambda: matrix @ matrix, device, repeats=4).fastest


def count_points(data: ChannelData, grid: AnyGrid, focusing: Focusing) -> int:
    """Pixels x transmits x receivers x frames, counting only those that have weight."""
    waves, total = data.transmits.wavefronts(data.probe, data.sound_speed), 0
    for row in range(0, grid.shape[0], 8):
        x, z = grid.points(slice(row, row + 8))
        receive = element_rays(np, data.probe, focusing, x, z)
        transmit = transmit_rays(np, data.probe, waves, data.wavelength, x, z, receive)
        total += ((receive.weights > 0).sum(axis=1) * (transmit.weights > 0).sum(axis=1)).sum()
    return int(total) * data.shape[0]


@contextmanager
def _resident_memory() -> Iterator[list[int]]:
    process, finished = psutil.Process(), threading.Event()
    sizes = [process.memory_info().rss]

    def watch() -> None:
        while not finished.wait(_POLL):
            sizes.append(process.memory_info().rss)

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield sizes
    finally:
        finished.set()
        watcher.join()
