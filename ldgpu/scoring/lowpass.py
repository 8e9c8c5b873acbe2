"""Gaussian low-pass filtering: the simplest way to buy detectability with resolution."""

from typing import Any

import numpy as np

from ldgpu.backends.device import Device
from ldgpu.backends.selection import use_device
from ldgpu.core import checks
from ldgpu.core.arrays import Array
from ldgpu.core.errors import InputError
from ldgpu.core.grid import AnyGrid
from ldgpu.scoring.pixels import exact_float, images_on, refuse_non_finite

_REACH = 4.0  # standard deviations at which the Gaussian is cut
_BLOCK = 64  # outputs of one matrix product: few of the band's zeros are multiplied


def lowpass(images: Array, grid: AnyGrid, sigma: Any, *, device: str | Device = "auto") -> Array:
    """Blur (..., z, x) images with a Gaussian, mirroring them at their edges.

    Args:
        images: Real and finite. They are filtered on the scale on which they come.
        grid: Gives the mean size of a pixel. A sector is blurred along range and angle.
        sigma: The standard deviation in metres: one number, or (axial, lateral). Zero is no blur.
        device: "auto", "cpu", "cuda" or "cuda:N".

    Returns:
        New images: float32, or float64 if float32 could not hold the input.
    """
    images = images_on(grid, images)
    axial, lateral = _in_pixels(sigma, grid)
    with use_device(device, like=images) as dev:
        result = dev.asarray(images, exact_float(images.dtype))
        refuse_non_finite(dev, result, "the images", "a filter")
        if axial:
            result = _blur_columns(dev, result, axial)
        if lateral:
            result = _blur_rows(dev, result, lateral)
        return dev.deliver(result if axial or lateral else result.copy(), like=images)


def _in_pixels(sigma: Any, grid: AnyGrid) -> list[float]:
    if len(sigmas := checks.finite_vector("sigma", sigma)) > 2 or (sigmas < 0).any():
        raise InputError("sigma must be one length or (axial, lateral), and not negative.")
    lengths = np.broadcast_to(sigmas, 2)
    pixels = [each / step if step else 0 for each, step in zip(lengths, grid.spacing, strict=True)]
    if any(width > size for width, size in zip(pixels, grid.shape, strict=True)):
        raise InputError(f"sigma is {sigmas.max():g} m, which is wider than the image, {grid}.")
    return [width if _REACH * width >= 0.5 else 0.0 for width in pixels]


def _blur_columns(device: Device, images: Array, sigma: float) -> Array:
    result = device.xp.empty_like(images)
    for outputs, inputs, matrix in _band(images.shape[-2], sigma):
        result[..., outputs, :] = device.asarray(matrix, images.dtype) @ images[..., inputs, :]
    return result


def _blur_rows(device: Device, images: Array, sigma: float) -> Array:
    rows = images.reshape(-1, images.shape[-1])
    result = device.xp.empty_like(rows)
    for outputs, inputs, matrix in _band(rows.shape[1], sigma):
        result[:, outputs] = rows[:, inputs] @ device.asarray(matrix.T, images.dtype)
    return result.reshape(images.shape)


def _band(size: int, sigma: float) -> list[tuple[slice, slice, np.ndarray]]:
    """The filter's banded matrix in dense blocks, since both devices multiply those fastest."""
    radius = int(_REACH * sigma + 0.5)
    offsets = np.arange(-radius, radius + 1)
    taps = np.exp(-0.5 * (offsets / sigma) ** 2)
    mirrored = np.pad(np.arange(size), radius, mode="symmetric")
    blocks = []
    for start in range(0, size, _BLOCK):
        outputs = np.arange(min(_BLOCK, size - start))[:, None]
        sources = mirrored[start + radius + outputs + offsets]
        first, span = int(sources.min()), int(np.ptp(sources)) + 1
        cells = (outputs * span + sources - first).ravel()
        matrix = np.bincount(cells, np.tile(taps / taps.sum(), len(outputs)), len(outputs) * span)
        blocks.append(
            (slice(start, start + _BLOCK), slice(first, first + span), matrix.reshape(-1, span))
        )
    return blocks
