"""The imaging chain of Abbey 2006, Figure 1: object, RF data, envelope, grey levels."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from ldgpu.backends.cpu.device import Cpu
from ldgpu.backends.device import Device, Result
from ldgpu.backends.selection import use_device
from ldgpu.core import checks
from ldgpu.core.arrays import Array, on_device, to_host
from ldgpu.core.errors import InputError
from ldgpu.core.progress import Progress, silent
from ldgpu.observers.maps import VarianceMaps, variance_map
from ldgpu.observers.system import ImagingSystem

PROCESSINGS = ("standard", "wiener")
"""Envelope images come from RF data as they are, or after the Wiener filter."""

WHITE = 3.5
"""The envelope that gets grey level 255, in units of the background's RMS envelope."""

_AXES = (-1, -2)  # the axis named last, depth, keeps only its positive frequencies
_CACHED_PIXELS = 1 << 17  # a batch's arrays then stay within a core's cache
_BYTES_PER_PIXEL = 128


@dataclass(frozen=True, eq=False)
class Draws:
    """The random part of some frames, which every class and contrast can share.

    Attributes:
        scattering: (frame, z, x) objects of variance 1.
        noise: (frame, z // 2 + 1, x) spectra of the noise.
    """

    scattering: Array
    noise: Array


class Chain:
    """One system's filters on one device. Spectra have shape (frame, z // 2 + 1, x)."""

    def __init__(self, system: ImagingSystem, device: Device, precision: Any = np.float32) -> None:
        self.system, self.device, self.precision = system, device, precision
        self._fft = device.scipy("fft")
        self._transfer = self.filter(system.transfer)
        self._analytic = {
            "standard": self._envelope_filter(np.ones(system.grid.shape)),
            "wiener": self._envelope_filter(system.wiener_filter),
        }

    def filter(self, response: np.ndarray) -> Array:
        """A (z, x) frequency response, ready to multiply spectra by."""
        half = response[: len(response) // 2 + 1]
        return self.device.asarray(half, np.result_type(self.precision, np.complex64))

    def forward(self, frames: Array) -> Array:
        """The spectra of real (frame, z, x) arrays."""
        return self._fft.rfftn(frames, axes=_AXES)

    def inverse(self, spectra: Array) -> Array:
        """The real (frame, z, x) arrays that have these spectra."""
        return self._fft.irfftn(spectra, s=self.system.grid.shape[::-1], axes=_AXES)

    def draw(self, frames: slice, seed: int) -> Draws:
        """Frames of the endless series that `seed` fixes, the same on any device, in any batch."""
        values = np.empty((2, frames.stop - frames.start, *self.system.grid.shape), np.float32)

        def fill(index: int) -> None:
            generator = np.random.default_rng([seed, frames.start + index])
            for part in values[:, index]:
                generator.standard_normal(dtype=np.float32, out=part)

        Cpu().map(fill, range(values.shape[1]))
        scattering, noise = self.device.asarray(values, self.precision)
        return Draws(scattering, self.forward(noise * self.system.noise_variance**0.5))

    def deviation(self, variance: np.ndarray) -> Array:
        """The (z, x) standard deviation by which to scale the draws' scattering."""
        return self.device.asarray(np.sqrt(variance), self.precision)

    def echoes(self, draws: Draws, deviation: Array) -> Array:
        """Spectra of the RF data g = Hf + n (eq. 2.1)."""
        spectra = self.forward(draws.scattering * deviation)
        spectra *= self._transfer
        spectra += draws.noise
        return spectra

    def envelope(self, spectra: Array, processing: str) -> Array:
        """The (frame, z, x) envelope before decimation (eq. 2.4). The background's RMS is 1.

        Mixing down leaves a magnitude unchanged, so keeping the positive axial frequencies does
        the work of the paper's mixer and low-pass filter, whatever the carrier.
        """
        lines = self._fft.ifft(spectra * self._analytic[processing], axis=-1, overwrite_x=True)
        rows = self.system.grid.shape[0]
        return self.device.xp.abs(self._fft.ifft(lines, n=rows, axis=-2, overwrite_x=True))

    def grey_levels(self, envelope: Array) -> Array:
        """Every second row of the envelope, as whole numbers from 0 to 255 (eq. 2.3)."""
        xp = self.device.xp
        levels = envelope[:, ::2] * (255 / WHITE)
        return xp.minimum(xp.rint(levels, out=levels), 255, out=levels)

    def in_batches(
        self,
        function: Callable[[slice], Result],
        count: int,
        *,
        progress: Progress = silent,
        activity: str = "Imaging",
    ) -> list[Result]:
        """Apply `function` to `count` frames, in slices of the size that suits the device."""
        pixels = self.system.pulse.size
        if self.device.kind == "cpu":
            size = max(_CACHED_PIXELS // pixels, 1)
        else:
            size = max(min(self.device.memory_budget() // _BYTES_PER_PIXEL, 1 << 24) // pixels, 1)
        batches = [slice(first, min(first + size, count)) for first in range(0, count, size)]
        results: list[Result] = []
        step = 16 * self.device.workers
        with threadpool_limits(1, user_api="blas"):  # the batches already fill the cores
            for first in range(0, len(batches), step):
                progress(activity, batches[first].start, count)
                results += self.device.map(function, batches[first : first + step])
        progress(activity, count, count)
        return results

    def _envelope_filter(self, response: np.ndarray) -> Array:
        response = response.copy()
        response[(len(response) + 1) // 2 :] = 0
        return self.filter(response / np.sqrt(np.mean(np.abs(response) ** 2 * self.system.power)))


def rf_frames(
    system: ImagingSystem, variance: Any, count: int, *, seed: int = 0, device: str = "auto"
) -> Array:
    """RF data (count, z, x) in float32, from random objects with a (z, x) map of `variance`.

    The same `seed` draws the same scattering and the same noise under any map.
    """
    checked = variance_map("The map", variance, system.grid)
    count, seed = checks.whole_number("count", count), checks.whole_number("seed", seed, 0)
    checks.fits_in_memory(f"{count} frames", 8 * count * checked.size, "Ask for fewer.")
    with use_device(device, like=variance) as dev:
        chain = Chain(system, dev)
        deviation = chain.deviation(checked)
        parts = chain.in_batches(
            lambda frames: chain.inverse(chain.echoes(chain.draw(frames, seed), deviation)), count
        )
        return dev.deliver(dev.xp.concatenate(parts), like=variance)


def envelope_images(
    system: ImagingSystem, frames: Array, *, processing: str = "standard", device: str = "auto"
) -> Array:
    """8-bit images on ``system.image_grid``, from RF data (frame, z, x) as `rf_frames` makes them.

    `processing` is "standard", or "wiener" to filter the RF data first.
    """
    checks.one_of("processing", processing, PROCESSINGS)
    stack = frame_stack("The RF frames", frames, system.grid.shape)
    with use_device(device, like=frames) as dev:
        chain = Chain(system, dev)

        def images(batch: slice) -> Array:
            spectra = chain.forward(dev.asarray(stack[batch], np.float32))
            return chain.grey_levels(chain.envelope(spectra, processing)).astype(np.uint8)

        return dev.deliver(dev.xp.concatenate(chain.in_batches(images, len(stack))), like=frames)


def image_pairs(chain: Chain, maps: VarianceMaps, cases: range, seed: int) -> dict[str, np.ndarray]:
    """By processing, 8-bit images (case, class, z, x) for people to look at, benign first.

    The two classes of a case share no draws. Its two processings are of the same RF data.
    """
    deviations = [chain.deviation(variance) for variance in (maps.benign, maps.malignant)]
    both = chain.device.xp.stack(deviations)

    def pair(case: int) -> list[np.ndarray]:
        spectra = chain.echoes(chain.draw(slice(2 * case, 2 * case + 2), seed), both)
        images = (chain.grey_levels(chain.envelope(spectra, name)) for name in PROCESSINGS)
        return [to_host(image).astype(np.uint8) for image in images]

    return dict(zip(PROCESSINGS, np.stack(chain.device.map(pair, cases), axis=1), strict=True))


def frame_stack(name: str, frames: Any, shape: tuple[int, int]) -> Array:
    """`frames`, which must be real, finite and (frame, z, x) with the given (z, x)."""
    stack = frames if on_device(frames) else np.asarray(frames)
    if stack.shape[1:] != shape or not len(stack):
        raise InputError(
            f"{name} must have shape (frames, {shape[0]}, {shape[1]}) to match their grid, not "
            f"{stack.shape}."
        )
    if (
        stack.dtype.kind not in "iuf"
        or not np.isfinite([float(stack.min()), float(stack.max())]).all()
    ):
        raise InputError(f"{name} must be real numbers, with no NaN or infinity.")
    return stack
