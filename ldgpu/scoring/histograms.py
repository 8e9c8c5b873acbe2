"""The histograms of a lesion and its background, on bins that the two share."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ldgpu.backends.device import Device
from ldgpu.core import checks
from ldgpu.core.arrays import Array, on_device
from ldgpu.core.errors import InputError
from ldgpu.scoring.pixels import RegionPair, exact_float, gather, refuse_nan, refuse_non_finite

BINNINGS = ("equal-share", "uniform")
MAX_BINS = 1 << 24


@dataclass(frozen=True, eq=False)
class Bins:
    """How values are binned: `count` bins, by one of `BINNINGS` or by "given" `edges`."""

    count: int
    binning: str
    edges: np.ndarray | None = None

    @classmethod
    def choose(cls, bins: Any, binning: str, regions: RegionPair) -> "Bins":
        """The bins that a user's `bins` and `binning` ask for."""
        checks.one_of("binning", binning, BINNINGS)
        if bins is None:
            return cls(default_bin_count(min(regions.sizes)), binning)
        if checks.finite_array("bins", bins).ndim == 0:
            if (count := checks.whole_number("bins", bins)) > MAX_BINS:
                raise InputError(f"bins must be at most {MAX_BINS:,}, not {count:,}.")
            return cls(count, binning)
        edges = checks.finite_vector("bins", bins)
        if len(edges) < 2 or (np.diff(edges) <= 0).any():
            raise InputError("The edges of the bins must be two or more rising numbers.")
        return cls(len(edges) - 1, "given", edges)


@dataclass(frozen=True, eq=False)
class Histograms:
    """Both regions' histograms for a batch of images, on a device.

    Attributes:
        edges: (image, bins + 1). A bin holds its lower edge, and the outer bins are open.
        below: (image, region, bins + 1), how many pixels lie below each edge. The lesion is first.
        total_variation: (image,), half the L1 distance between the two histograms.
        ordered: (image, pixel), the lesion's sorted values and then the background's, if kept.
    """

    edges: Array
    below: Array
    total_variation: Array
    ordered: Array

    @property
    def counts(self) -> Array:
        """(image, region, bin)."""
        return self.below[:, :, 1:] - self.below[:, :, :-1]


def default_bin_count(pixels: int) -> int:
    """The cube root of `pixels`, rounded up to an even number. An odd k caps gCNR at 1 - 1/k."""
    count = 2
    while count**3 < pixels:
        count += 2
    return count


def histograms(
    device: Device, rows: Array, regions: RegionPair, bins: Bins, *, keep_values: bool = False
) -> Histograms:
    """Sort and bin the regions of (image, pixel) `rows`, which may be on any device."""
    xp, pixels = device.xp, regions.pixels
    if rows.dtype == exact_float(rows.dtype) and on_device(rows) == (device.kind == "cuda"):
        rows = device.asarray(rows)
    else:
        rows, pixels = gather(device, rows, pixels), np.arange(len(pixels), dtype=np.int64)
    edges = xp.empty((len(rows), bins.count + 1), np.float64)
    if bins.edges is not None:
        edges[:] = device.asarray(bins.edges)
    ordered = xp.empty((len(rows), len(pixels)), rows.dtype) if keep_values else None
    below, distance = device.loops("histograms").histograms(
        rows, device.asarray(pixels), regions.lesion_size, bins.count, bins.binning, edges, ordered
    )
    if bool(xp.isnan(distance).any()):
        _explain_failure(device, gather(device, rows, pixels), regions.lesion_size)
    return Histograms(edges, below, distance, ordered)


def batches(device: Device, rows: Array, bytes_per_image: int) -> list[Array]:
    """`rows` in runs of images whose working memory fits the device. There is always one."""
    step = max(1, device.memory_budget() // bytes_per_image)
    return [rows[start : start + step] for start in range(0, max(len(rows), 1), step)]


def _explain_failure(device: Device, values: Array, lesion_size: int) -> None:
    refuse_nan(device, values[:, :lesion_size], "the lesion")
    refuse_nan(device, values[:, lesion_size:], "the background")
    refuse_non_finite(device, values, "a region", "equal-width bins")
    raise InputError("The values span too wide a range for equal-width bins.")
