"""Histogram matching: putting images on the grey scale of others."""

from typing import Any

import numpy as np

from ldgpu.backends.device import Device
from ldgpu.backends.selection import use_device
from ldgpu.core import checks
from ldgpu.core.arrays import Array
from ldgpu.core.errors import InputError
from ldgpu.core.regions import checked_mask
from ldgpu.scoring.pixels import as_rows, checked_images, exact_float, refuse_nan, refuse_non_finite


def match_histogram(
    images: Array,
    reference: Array,
    *,
    kind: str = "full",
    region: Array | None = None,
    device: str | Device = "auto",
) -> Array:
    """Map each image's values, by one rising function, onto the scale of its reference.

    Args:
        images: Real, (..., z, x).
        reference: One image for each of them, or one (z, x) image for all.
        kind: "full" gives each value the reference's value of the same rank, and keeps ties
            tied. "affine" matches the mean and the standard deviation.
        region: A boolean mask in which the map is fitted, before it is applied everywhere. By
            default, the whole image. NaN outside the region stays NaN.
        device: "auto", "cpu", "cuda" or "cuda:N".

    References:
        Bottenus, Byram and Hyun, IEEE TUFFC, 2021; Hyun et al., IEEE TUFFC 69(2), 2022, IV-E.
    """
    match = _KINDS[checks.one_of("kind of matching", kind, _KINDS)]
    images, reference = checked_images(images), checked_images(reference)
    shape = images.shape[-2:]
    if reference.shape not in (images.shape, shape, (1, *shape)):
        raise InputError(f"The reference has shape {reference.shape}, the images {images.shape}.")
    mask = np.ones(shape, bool) if region is None else checked_mask("region", region, shape)
    rows, targets = as_rows(images), as_rows(reference)
    with use_device(device, like=images) as dev:
        pixels = dev.asarray(np.flatnonzero(mask))
        dtype = np.promote_types(exact_float(images.dtype), exact_float(reference.dtype))
        matched = dev.xp.empty(rows.shape, dtype)

        def match_one(image: int) -> None:
            source = dev.asarray(rows[image], np.float64)
            target = dev.asarray(targets[image % len(targets)], np.float64)
            refuse_non_finite(dev, target[pixels], "the reference", "histogram matching")
            matched[image] = match(dev, source, target, pixels)

        dev.map(match_one, range(len(rows)))
        return dev.deliver(matched.reshape(images.shape), like=images)


def _affine(device: Device, source: Array, target: Array, pixels: Array) -> Array:
    x, y = source[pixels], target[pixels]
    refuse_non_finite(device, x, "the images", "affine matching")
    gain = y.std() / x.std() if bool(x.max() > x.min()) else 0.0
    return (source - x.mean()) * gain + y.mean()


def _full(device: Device, source: Array, target: Array, pixels: Array) -> Array:
    """Interpolation is between ranks in the whole image, so the source's scale plays no part."""
    xp, known = device.xp, ~device.xp.isnan(source)
    refuse_nan(device, source[pixels], "the images")
    table = device.asarray(np.arange(2 * len(source)), np.float32)
    ranks = device.loops("ranks").look_up_ranks(xp.where(known, source, np.inf)[None], table)[0]
    ranks = ranks.astype(np.float64)
    knots, counts = xp.unique(ranks[pixels], return_counts=True)
    ends, ordered = xp.cumsum(counts), xp.sort(target[pixels])
    levels = (ordered[ends - 1 - counts // 2] + ordered[ends - (counts + 1) // 2]) / 2
    knots, levels = _reach_extremes(xp, knots, levels, ranks[known], target[xp.isfinite(target)])
    return xp.where(known, xp.interp(ranks, knots, levels), np.nan)


def _reach_extremes(
    xp: Any, knots: Array, levels: Array, ranks: Array, target: Array
) -> tuple[Array, Array]:
    """Past the region's range, the map runs on to the darkest and brightest reference pixels."""
    if bool(ranks.min() < knots[0]):
        knots, levels = xp.append(ranks.min(), knots), xp.append(target.min(), levels)
    if bool(ranks.max() > knots[-1]):
        knots, levels = xp.append(knots, ranks.max()), xp.append(levels, target.max())
    return knots, levels


_KINDS = {"full": _full, "affine": _affine}
