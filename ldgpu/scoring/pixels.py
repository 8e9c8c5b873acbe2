"""Images and masks as they enter scoring: checked once, and laid out as rows of pixels."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ldgpu.backends.device import Device
from ldgpu.core.arrays import Array, on_device, to_host
from ldgpu.core.errors import InputError
from ldgpu.core.grid import checked_grid
from ldgpu.core.images import Images
from ldgpu.core.regions import checked_mask


@dataclass(frozen=True, eq=False)
class RegionPair:
    """A lesion and its background.

    Attributes:
        pixels: Flat indices of the lesion's pixels, then of the background's.
        lesion_size: How many of them are the lesion's.
    """

    pixels: np.ndarray
    lesion_size: int

    @classmethod
    def from_masks(cls, lesion: Any, background: Any, shape: tuple[int, ...]) -> "RegionPair":
        """Check two masks against each other and against an image's (z, x) `shape`."""
        lesion = checked_mask("lesion", lesion, shape)
        background = checked_mask("background", background, shape)
        if shared := np.count_nonzero(lesion & background):
            raise InputError(
                f"The lesion and the background overlap in {shared} pixels. Move them apart."
            )
        inside, outside = np.flatnonzero(lesion), np.flatnonzero(background)
        return cls(np.concatenate([inside, outside]).astype(np.int64), len(inside))

    @property
    def sizes(self) -> tuple[int, int]:
        """Pixels in the lesion and in the background."""
        return self.lesion_size, len(self.pixels) - self.lesion_size

    @property
    def granularity(self) -> float:
        """What one pixel can change gCNR by. No interval is narrower."""
        return 1 / min(self.sizes)


def checked_images(images: Any) -> Array:
    """`images` as a real (..., z, x) array, wherever it lives."""
    if isinstance(images, Images):
        raise InputError(f"Choose one method's images, such as images[{next(iter(images))!r}].")
    if np.ma.isMaskedArray(images) and images.dtype.kind != "c":
        images = np.ma.filled(images.astype(exact_float(images.dtype)), np.nan)
    try:
        array = images if on_device(images) else np.asarray(images)
    except ValueError as error:
        raise InputError("The images must all have the same shape.") from error
    if array.dtype.kind == "c":
        raise InputError("The images are complex. Score their envelope: abs(images).")
    if array.dtype.kind not in "biuf" or array.ndim < 2:
        raise InputError(
            f"The images must be real numbers of shape (..., z, x), not {array.dtype} of shape "
            f"{array.shape}."
        )
    return array


def images_on(grid: Any, images: Any) -> Array:
    """`checked_images`, which must have the pixels of `grid`."""
    grid = checked_grid(grid)
    if (images := checked_images(images)).shape[-2:] != grid.shape or not images.size:
        raise InputError(f"The images have shape {images.shape}, but their grid is {grid.shape}.")
    return images


def exact_float(dtype: np.dtype) -> np.dtype:
    """float32 if it keeps all values of `dtype` apart, and otherwise float64."""
    return np.dtype(np.float32 if np.can_cast(dtype, np.float32) else np.float64)


def as_rows(images: Array) -> Array:
    """(..., z, x) images as (image, pixel)."""
    return images.reshape(math.prod(images.shape[:-2]), math.prod(images.shape[-2:]))


def gather(device: Device, rows: Array, pixels: np.ndarray) -> Array:
    """Some `pixels` of (image, pixel) `rows`, as floats on `device`. Only those travel."""
    if on_device(rows) and device.kind == "cuda":
        values = device.asarray(rows).take(device.asarray(pixels), axis=1)
    else:
        values = to_host(rows).take(pixels, axis=1)
    return device.asarray(values, exact_float(rows.dtype))


def refuse_nan(device: Device, values: Array, where: str) -> None:
    """NaN has no rank, so no score takes it."""
    if bool(device.xp.isnan(values).any()):
        raise InputError(f"There is NaN in {where}. Leave those pixels out of the region.")


def refuse_non_finite(device: Device, values: Array, where: str, what: str) -> None:
    """Refuse NaN and infinity, on behalf of `what`, which works on values and not on ranks."""
    if not bool(device.xp.isfinite(values).all()):
        refuse_nan(device, values, where)
        raise InputError(
            f"There is an infinite value (the log of zero?) in {where}, which {what} cannot "
            "take. Use the linear image, or clip it to a dynamic range."
        )


def per_image(device: Device, result: Array, images: Array) -> Array:
    """(image, ...) `result` with the leading axes and the kind of array of `images`."""
    shaped = device.deliver(result.reshape(images.shape[:-2] + result.shape[1:]), like=images)
    return shaped if on_device(shaped) else shaped[()]
