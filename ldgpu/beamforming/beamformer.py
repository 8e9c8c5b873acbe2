"""`beamform` and `focus`."""

import math
from collections.abc import Iterator
from dataclasses import asdict
from functools import partial
from typing import Any

import numpy as np

from ldgpu.backends.device import Device
from ldgpu.backends.selection import device_of, use_device
from ldgpu.beamforming.default_grid import default_grid
from ldgpu.beamforming.focusing import Focuser, Needs
from ldgpu.beamforming.methods.base import Beamformer
from ldgpu.beamforming.methods.catalogue import AnyMethods, resolve_methods
from ldgpu.beamforming.options import Focusing
from ldgpu.beamforming.tile import Scene, Tile
from ldgpu.beamforming.tiling import Stretch
from ldgpu.core import checks
from ldgpu.core.arrays import Array
from ldgpu.core.channel_data import ChannelData
from ldgpu.core.errors import InputError
from ldgpu.core.grid import AnyGrid, checked_grid
from ldgpu.core.images import Images
from ldgpu.core.progress import Progress, silent
from ldgpu.core.version import VERSION


def beamform(
    data: ChannelData,
    grid: AnyGrid | None = None,
    methods: AnyMethods = "das",
    *,
    f_number: float | None = None,
    taper: float = Focusing.taper,
    oversampling: float = Focusing.oversampling,
    device: str | Device = "auto",
    memory_budget: int | None = None,
    progress: Progress = silent,
) -> Images:
    """Images of every frame by every method, from one focusing pass.

    Args:
        data: The echoes.
        grid: The pixels. The default covers the record.
        methods: A method, a list of them, or a dict that names them. A method is a name such as
            "das" or "compound:subapertures=8", an object such as ``Compound(subapertures=8)``,
            or your own function; see `Method`.
        f_number: Depth over aperture width, on receive and on single-element transmits.
            0 is the whole aperture, untapered. The default is 1, or 0 for a phased array's sector.
        taper: The share of that aperture under a Tukey taper.
        oversampling: Baseband samples per period on which echoes are interpolated linearly.
            The default keeps DAS within 1% of sinc interpolation; doubling it quarters the error.
        device: "auto", "cpu", "cuda" or "cuda:N".
        memory_budget: Bytes of working memory. It changes the tiling, and never the result.
        progress: Told of each batch of frames.

    Returns:
        (frame, z, x) float32 images by name, on a linear scale and in the input's units.
        They are CuPy arrays if the samples were, and NumPy arrays otherwise.
    """
    with use_device(device, like=getattr(data, "samples", None)) as chosen:
        job = Job(
            data, grid, methods, Focusing(f_number, taper, oversampling), chosen, memory_budget
        )
        return job.images(progress)


def focus(
    data: ChannelData,
    grid: AnyGrid,
    *,
    f_number: float | None = None,
    taper: float = Focusing.taper,
    oversampling: float = Focusing.oversampling,
    device: str | Device = "auto",
    memory_budget: int | None = None,
) -> Array:
    """Aperture data: each element's analytic signal, delayed and summed over the transmits.

    The options are those of `beamform`. `f_number` weights single-element transmits, and no
    receive weight is applied.

    Returns:
        (frame, z, x, element) complex64, in the input's units.
    """
    with use_device(device, like=getattr(data, "samples", None)) as chosen:
        grid = _checked_grid(data, grid)
        frames, _, elements, _ = data.shape
        needs = Needs(every_element=True, result_bytes=0)
        focusing = Focusing(f_number, taper, oversampling)
        focuser = Focuser(data, grid, focusing, needs, chosen, memory_budget)
        advice = "Focus fewer frames or pixels, or pass your method to beamform, which tiles."
        shape = (frames, *grid.shape, elements)
        result = _result(data, shape, np.complex64, 1, "The aperture data", advice)[0]
        for batch in focuser.batches():
            focuser.run(batch, partial(_keep, result[batch.frames.start : batch.frames.stop]))
        return result


def _keep(result: Array, tile: Tile, frames: slice, rows: Stretch, columns: Stretch) -> None:
    _write(result[frames, rows.own, columns.own], tile.by_pixel())


def _write(target: Array, values: Array) -> None:
    """Copy from any device to any other. A GPU's array can be written only while it is current."""
    home = device_of(target)
    with home.active():
        target[...] = home.asarray(values)


class Job:
    """A checked request to beamform, whose images can be had whole or a batch at a time."""

    def __init__(
        self,
        data: ChannelData,
        grid: AnyGrid | None,
        methods: AnyMethods,
        focusing: Focusing,
        device: Device,
        memory_budget: int | None = None,
    ) -> None:
        self.methods = resolve_methods(methods)
        grid = _checked_grid(data, grid)
        self.data, self.grid, self.device = data, grid, device
        needs = _needs(list(self.methods.values()), Scene(grid, data.wavelength))
        checks.fits_in_memory(
            f"One frame of {grid.shape[0]:,} x {grid.shape[1]:,} pixels",
            math.prod(grid.shape) * needs.result_bytes,
            "Choose a coarser grid.",
        )
        self.focuser = Focuser(data, grid, focusing, needs, device, memory_budget)
        self.settings: dict[str, Any] = {
            "ldgpu_version": VERSION,
            "device": device.kind,
            **asdict(self.focuser.focusing),
            "folded": self.focuser.folded,
            "center_frequency": data.probe.frequency,
            "sound_speed": data.sound_speed,
            "notes": list(data.notes),
            "methods": {name: method.settings for name, method in self.methods.items()},
        }

    def images(self, progress: Progress = silent) -> Images:
        """All frames, as the kind of array that the samples are."""
        shape = (self.data.shape[0], *self.grid.shape)
        advice = "Beamform fewer frames at a time, or from file to file on the command line."
        stacks = _result(self.data, shape, np.float32, len(self.methods), "The images", advice)
        done = 0
        for batch in self.batches(progress):
            for stack, images in zip(stacks, batch.values(), strict=True):
                _write(stack[done : done + len(images)], images)
            done += len(images)
        return Images(dict(zip(self.methods, stacks, strict=True)), self.grid, self.settings)

    def batches(self, progress: Progress = silent) -> Iterator[Images]:
        """Consecutive frames, left on the device."""
        progress("Beamforming", 0, self.data.shape[0])
        for batch in self.focuser.batches():
            shape = (len(batch.frames), *self.grid.shape)
            reduced = {
                name: self.device.xp.empty((*shape, *method.features), np.float32)
                for name, method in self.methods.items()
            }
            self.focuser.run(batch, partial(self._reduce, reduced))
            images = {
                name: method.finish(reduced[name], self.focuser.scene, self.device)
                for name, method in self.methods.items()
            }
            progress("Beamforming", batch.frames.stop, self.data.shape[0])
            yield Images(images, self.grid, self.settings)

    def _reduce(
        self, reduced: dict[str, Array], tile: Tile, frames: slice, rows: Stretch, columns: Stretch
    ) -> None:
        for name, method in self.methods.items():
            pixels = method.reduce(tile)[:, rows.inner, columns.inner]
            reduced[name][frames, rows.own, columns.own] = pixels


def _checked_grid(data: ChannelData, grid: AnyGrid | None) -> AnyGrid:
    if not isinstance(data, ChannelData):
        raise InputError(f"Expected ChannelData, not {type(data).__name__}. Read files with load.")
    return default_grid(data) if grid is None else checked_grid(grid)


def _needs(methods: list[Beamformer], scene: Scene) -> Needs:
    rows, columns = zip(*(method.overlap(scene) for method in methods), strict=True)
    return Needs(
        margin=(max(rows), max(columns)),
        every_element=any(method.every_element for method in methods),
        sum_only=all(method.sum_only for method in methods),
        result_bytes=sum(4 * math.prod(method.features) for method in methods),
    )


def _result(
    data: ChannelData, shape: tuple[int, ...], dtype: Any, count: int, what: str, advice: str
) -> list[Array]:
    """`count` empty arrays where the samples are, if they fit there."""
    size = count * math.prod(shape) * np.dtype(dtype).itemsize
    home = device_of(data.samples)
    checks.fits_in_memory(what, size, advice, home.free_memory())
    with home.active():
        return [home.xp.empty(shape, dtype) for _ in range(count)]
