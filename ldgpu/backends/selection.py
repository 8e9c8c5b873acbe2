"""Choosing a device."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from ldgpu.backends.cpu.device import Cpu
from ldgpu.backends.cuda import runtime
from ldgpu.backends.cuda.device import Cuda
from ldgpu.backends.device import Device
from ldgpu.core.arrays import Array, on_device
from ldgpu.core.errors import InputError


@contextmanager
def use_device(choice: str | Device = "auto", like: object = None) -> Iterator[Device]:
    """Work on "cpu", "cuda", "cuda:1" or "auto".

    "auto" is the GPU that holds the array `like`, or else the current GPU if there is one.
    """
    device = choice if isinstance(choice, Device) else _choose(choice, like)
    with device.active():
        yield device


def device_of(array: Array) -> Device:
    """The device that holds `array`."""
    return Cuda(array.device.id) if on_device(array) else Cpu()


def _choose(choice: str, like: object) -> Device:
    if not (match := re.fullmatch(r"cpu|auto|cuda(?::(\d+))?", str(choice))):
        raise InputError(f"Unknown device {choice!r}. Choose from: auto, cpu, cuda, cuda:N.")
    if choice == "cpu":
        return Cpu()
    if on_device(like) and match[1] is None:
        return device_of(like)
    if not (count := runtime.device_count()):
        if choice == "auto":
            return Cpu()
        raise InputError(
            f"The device {choice!r} needs an NVIDIA GPU, its driver and CuPy. "
            + runtime.INSTALL_ADVICE
        )
    index = runtime.cupy().cuda.runtime.getDevice() if match[1] is None else int(match[1])
    if index >= count:
        raise InputError(f"There is no {choice}. The GPUs are cuda:0 to cuda:{count - 1}.")
    return Cuda(index)
