"""The generalized contrast-to-noise ratio."""

from typing import Any

from ldgpu.backends.device import Device
from ldgpu.backends.selection import use_device
from ldgpu.core.arrays import Array
from ldgpu.scoring.histograms import Bins, batches, histograms
from ldgpu.scoring.pixels import RegionPair, as_rows, checked_images, per_image


def gcnr(
    images: Array,
    lesion: Array,
    background: Array,
    *,
    bins: Any = None,
    binning: str = "equal-share",
    device: str | Device = "auto",
) -> Array:
    """gCNR: the total variation distance between the histograms of two regions, from 0 to 1.

    By default the bins hold equal shares of the two regions, pooled with equal weight. A value
    goes to bin ``floor(k F)``, where F is the pooled share below it plus half the share equal to
    it. The score then ignores outliers and rising grey maps, and -inf is just the lowest value.

    Args:
        images: Real, (..., z, x).
        lesion: Boolean mask, (z, x).
        background: Boolean mask, (z, x), which shares no pixel with the lesion.
        bins: Their number k, or their rising edges; values beyond those join the outer bins. By
            default k is the cube root of the smaller region's size, rounded up to an even number.
        binning: "equal-share", or "uniform" for equal widths over each image's two regions.
        device: "auto", "cpu", "cuda" or "cuda:N".

    Returns:
        A float64 score for each image, of shape (...).

    References:
        Hyun et al., IEEE TUFFC 69(2), 2022, equation 2 and Theorem 1.
    """
    images = checked_images(images)
    regions = RegionPair.from_masks(lesion, background, images.shape[-2:])
    chosen = Bins.choose(bins, binning, regions)
    with use_device(device, like=images) as dev:
        pieces = batches(dev, as_rows(images), 16 * (len(regions.pixels) + chosen.count))
        scores = [histograms(dev, rows, regions, chosen).total_variation for rows in pieces]
        return per_image(dev, dev.xp.concatenate(scores), images)
