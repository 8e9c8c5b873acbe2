"""Speckle resolution: the full width at half maximum of the autocovariance."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ldgpu.backends.device import Device
from ldgpu.backends.selection import use_device
from ldgpu.core.arrays import Array, to_host
from ldgpu.core.errors import InputError
from ldgpu.core.grid import AnyGrid
from ldgpu.core.regions import as_region
from ldgpu.scoring.curves import RowsOfMask, full_width
from ldgpu.scoring.pixels import (
    as_rows,
    gather,
    images_on,
    per_image,
    refuse_nan,
    refuse_non_finite,
)

AXES = ("axial", "lateral")
_CHUNK_PIXELS = {"cpu": 1 << 17, "cuda": 1 << 25}  # what a core's cache holds; what fills a GPU
_GAIN_NODES = 6  # depths between which the speckle's strength is interpolated
_MOST_LOST = 0.35  # the largest share of the variance that rows' means may take with them
_FEWEST_PAIRS = 0.25  # a lag counts while this share of the pixels has a partner in the region


class Widths(NamedTuple):
    """Full widths at half maximum in metres, one for each image."""

    axial: Array
    lateral: Array


class UnmeasurableSpeckle(InputError):
    """The region is too small for its speckle, or holds none."""


def speckle_fwhm(
    images: Array,
    grid: AnyGrid,
    region: object,
    *,
    ranks: bool = False,
    device: str | Device = "auto",
) -> Widths:
    """The axial and lateral FWHM of the autocovariance of speckle, whatever its depth trend.

    Args:
        images: Real, (..., z, x).
        grid: Where their pixels are.
        region: Lesion-free speckle of any shape, as a region, its text or a mask.
        ranks: Measure on the normal scores of the pixels' ranks, which no grey map can change.
        device: "auto", "cpu", "cuda" or "cuda:N".
    """
    images, speckle = images_on(grid, images), SpeckleRegion(as_region(region).mask(grid), grid)
    return speckle.fwhm(images, ranks=ranks, device=device)


@dataclass(frozen=True, eq=False)
class SpeckleRegion:
    """A boolean mask on a grid, with all that depends on them alone. Keep it for many calls."""

    mask: np.ndarray
    grid: AnyGrid

    def fwhm(self, images: Array, *, ranks: bool = False, device: str | Device = "auto") -> Widths:
        """See `speckle_fwhm`."""

        def widths(dev: Device, rows: Array) -> np.ndarray:
            return self.pixel_widths(dev, self.speckle(dev, rows, ranks=ranks))

        return self.measure(images, device, widths)

    def measure(
        self, images: Array, device: str | Device, widths: Callable[[Device, Array], np.ndarray]
    ) -> Widths:
        """Run `widths`, which turns (image, pixel) rows into (image, axis) pixels, in chunks."""
        images = images_on(self.grid, images)
        rows = as_rows(images)
        with use_device(device, like=images) as dev:
            step = max(1, _CHUNK_PIXELS[dev.kind] // self.box.size)
            chunks = [rows[start : start + step] for start in range(0, len(rows), step)]
            pixels = np.concatenate(dev.map(lambda each: widths(dev, each), chunks))
            metres = self.checked(pixels) * self.spacing
            return Widths(*(per_image(dev, axis, images) for axis in metres.T))

    @cached_property
    def window(self) -> tuple[slice, slice]:
        """The rows and columns of the bounding box."""
        rows, columns = np.nonzero(self.mask)
        return slice(rows.min(), rows.max() + 1), slice(columns.min(), columns.max() + 1)

    @cached_property
    def box(self) -> np.ndarray:
        """The mask within its bounding box."""
        return np.ascontiguousarray(self.mask[self.window])

    @cached_property
    def pixels(self) -> np.ndarray:
        """Flat indices of the region in an image."""
        return np.flatnonzero(self.mask)

    @cached_property
    def spacing(self) -> np.ndarray:
        """The mean (axial, lateral) size of the region's pixels, in metres."""
        x, z = self.grid.points()
        places = (x + 1j * z)[self.window]
        if min(places.shape) < 2:
            return np.array(self.grid.spacing)
        return np.array([abs(np.gradient(places, axis=axis))[self.box].mean() for axis in (0, 1)])

    @cached_property
    def pairs(self) -> list[np.ndarray]:
        """For each axis, how many pairs of the region's pixels lie at each usable lag."""
        counts = RowsOfMask(self.box.T).pairs, self._rows.pairs
        return [each[np.minimum.accumulate(each) >= _FEWEST_PAIRS * each[0]] for each in counts]

    def in_box(self, device: Device, values: Array) -> Array:
        """The region's (image, pixel) `values` as (image, row, column), with zeros around them."""
        if len(self.pixels) < self.box.size:
            values = values.take(device.asarray(self._sources), axis=1)
            values *= device.asarray(self.box.ravel(), values.dtype)
        return values.reshape(-1, *self.box.shape)

    def normal_scores(self, device: Device, values: Array) -> Array:
        """The standard normal quantile of the rank of each of the (image, pixel) `values`."""
        return device.loops("ranks").look_up_ranks(values, device.asarray(self._quantiles))

    def speckle(self, device: Device, rows: Array, *, ranks: bool) -> Array:
        """(image, row, column) speckle with no depth trend in mean or strength, in the box."""
        values = gather(device, rows, self.pixels)
        if not ranks:
            refuse_non_finite(device, values, "the speckle region", "an autocovariance")
            peak = device.xp.maximum(values.max(axis=1), -values.min(axis=1))[:, None]
            values /= device.xp.where(peak > 0, peak, 1)  # so that squares cannot underflow
            return self._level(device, values)
        refuse_nan(device, values, "the speckle region")
        # A trend bends the first scores away from normal, so they are taken again without it.
        levelled = self._level(device, self.normal_scores(device, values))
        values = as_rows(levelled).take(device.asarray(self._box_pixels), axis=1)
        return self.in_box(device, self.normal_scores(device, values))

    def correlations(self, device: Device, speckle: Array, axis: int, level: float) -> np.ndarray:
        """(image, lag) autocorrelation along `axis`, as far as it takes to fall below `level`."""
        pairs, sums = self.pairs[axis], np.empty((len(speckle), 0))
        lines = speckle if axis == 0 else speckle.swapaxes(1, 2)
        while True:
            lags = range(sums.shape[1], min(sums.shape[1] * 5 // 4 + 4, len(pairs)))
            products = [
                device.xp.einsum("bij,bij->b", lines[:, lag:], lines[:, : lines.shape[1] - lag])
                for lag in lags
            ]
            sums = np.hstack([sums, to_host(device.xp.stack(products, axis=1))])
            curves = sums / pairs[: lags.stop] / (sums[:, :1] / pairs[0])
            is_last = lags.stop == len(pairs)
            if is_last or (curves.min(axis=1) < level).all():
                curves = self._rows.restore(curves) if axis == 1 else curves
                if is_last or (curves.min(axis=1) < level).all():
                    return curves

    def checked(self, widths: np.ndarray, most_lost: float = _MOST_LOST) -> np.ndarray:
        """(image, axis) `widths` in pixels, if the region is large enough to have measured them.

        The median decides, so that one frame's chance does not refuse a long series.
        """
        axial, lateral = np.median(widths, axis=0, keepdims=True).T
        fits = [axial <= len(self.pairs[0]), self._rows.loss(lateral) <= most_lost]
        for axis, name in enumerate(AXES):
            if not fits[axis].all() or len(self.pairs[axis]) < 3:
                size = self.box.shape[axis] * self.spacing[axis] * 1e3
                raise UnmeasurableSpeckle(
                    f"The speckle region is too small for its {name} FWHM: it spans "
                    f"{size:.3g} mm, and must hold several speckles side by side. Choose a larger "
                    "region of uniform speckle."
                )
        return widths

    def pixel_widths(self, device: Device, speckle: Array) -> np.ndarray:
        """(image, axis) FWHM in pixels of what `speckle` returned, not yet `checked`."""
        curves = [self.correlations(device, speckle, axis, 0.5) for axis in (0, 1)]
        return np.stack([full_width(each) for each in curves], axis=1)

    def _level(self, device: Device, values: Array) -> Array:
        """Take out each row's mean, and divide by the speckle's strength at that depth.

        Strength is judged by steps between neighbours, which a short row's mean does not weaken.
        """
        field, adjacent = self.in_box(device, values), self.box[:, 1:] & self.box[:, :-1]
        steps = field[:, :, 1:] - field[:, :, :-1]
        steps *= device.asarray(adjacent, field.dtype)
        energy = to_host(device.xp.einsum("bij,bij->bi", steps, steps)).astype(np.float64)
        if not energy.any(axis=1).all():
            raise UnmeasurableSpeckle(
                "The speckle region holds no speckle, or is too small: its rows are flat."
            )
        hats = self._hats
        strength = energy @ hats / np.maximum(adjacent.sum(axis=1) @ hats, 1) @ hats.T
        gain = 1 / np.sqrt(strength + 1e-8 * strength.max(axis=1, keepdims=True))
        counts = np.maximum(self.box.sum(axis=1), 1)
        field -= (field.sum(axis=2) / device.asarray(counts, field.dtype))[:, :, None]
        field *= device.asarray(self.box, field.dtype)
        field *= device.asarray(gain, field.dtype)[:, :, None]
        return field

    @cached_property
    def _rows(self) -> RowsOfMask:
        return RowsOfMask(self.box)

    @cached_property
    def _hats(self) -> np.ndarray:
        """(row, node) weights of linear interpolation."""
        position = np.linspace(0, _GAIN_NODES - 1, len(self.box))
        return np.maximum(1 - abs(position[:, None] - np.arange(_GAIN_NODES)), 0)

    @cached_property
    def _box_pixels(self) -> np.ndarray:
        return np.flatnonzero(self.box)

    @cached_property
    def _sources(self) -> np.ndarray:
        return np.maximum(np.cumsum(self.box) - 1, 0)

    @cached_property
    def _quantiles(self) -> np.ndarray:
        from scipy.special import ndtri

        steps = 2 * len(self.pixels)
        return ndtri(np.maximum(np.arange(steps), 1) / steps).astype(np.float32)
