"""The ideal observer of single pixels: Theorem 2 of Hyun et al., IEEE TUFFC 69(2), 2022."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ldgpu.backends.device import Device
from ldgpu.backends.selection import use_device
from ldgpu.core.arrays import Array
from ldgpu.scoring.histograms import Bins, histograms
from ldgpu.scoring.pixels import RegionPair, as_rows, checked_images, per_image


@dataclass(frozen=True, eq=False)
class IdealObserver:
    """What the best rule on a pixel's bin decides, and how often it errs.

    Attributes:
        decisions: (..., z, x), true where a pixel is called lesion. NaN is never called lesion.
        false_positive: (...), the share of the background that is called lesion.
        false_negative: (...), the share of the lesion that is not.
    """

    decisions: Array
    false_positive: Array
    false_negative: Array

    @property
    def error(self) -> Array:
        """The paper's P_min, which is 1 - gCNR. The chance of a wrong call is half of it."""
        return self.false_positive + self.false_negative


def ideal_observer(
    images: Array,
    lesion: Array,
    background: Array,
    *,
    bins: Any = None,
    binning: str = "equal-share",
    device: str | Device = "auto",
) -> IdealObserver:
    """Call a pixel lesion where its bin has f > g (equation 29). Arguments are as for `gcnr`."""
    images = checked_images(images)
    regions = RegionPair.from_masks(lesion, background, images.shape[-2:])
    chosen, (n, m) = Bins.choose(bins, binning, regions), regions.sizes
    with use_device(device, like=images) as dev:
        xp, rows = dev.xp, as_rows(images)
        binned = histograms(dev, rows, regions, chosen)
        counts = binned.counts.astype(np.int64)
        is_lesion = counts[:, 0] * m > counts[:, 1] * n
        decisions = xp.empty(rows.shape, bool)

        def decide(image: int) -> None:
            values = dev.asarray(rows[image], np.float64)
            found = xp.searchsorted(binned.edges[image, 1:-1], values, side="right")
            decisions[image] = is_lesion[image][found] & ~xp.isnan(values)

        dev.map(decide, range(len(rows)))
        return IdealObserver(
            dev.deliver(decisions.reshape(images.shape), like=images),
            per_image(dev, (counts[:, 1] * is_lesion).sum(axis=1) / m, images),
            per_image(dev, (counts[:, 0] * ~is_lesion).sum(axis=1) / n, images),
        )
