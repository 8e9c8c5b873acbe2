"""Distances between a lesion's values and its background's, from one sort of each image.

They are those of Table I in Hyun et al., IEEE TUFFC 69(2), 2022, and a few of their kin. f and g
are the shares of the lesion and of the background in each bin, and F and G their exact CDFs.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ldgpu.backends.cpu.device import Cpu
from ldgpu.backends.device import Device
from ldgpu.backends.selection import use_device
from ldgpu.core import checks
from ldgpu.core.arrays import Array, to_host
from ldgpu.core.errors import InputError
from ldgpu.scoring.histograms import Bins, Histograms, batches, histograms
from ldgpu.scoring.pixels import RegionPair, as_rows, checked_images, per_image, refuse_non_finite


@dataclass(frozen=True, eq=False)
class Samples:
    """The sorted and binned regions of a batch of images, and what several distances share."""

    device: Device
    binned: Histograms
    n: int
    m: int
    p: float | None

    @property
    def xp(self) -> Any:
        """NumPy or CuPy."""
        return self.device.xp

    @cached_property
    def shares(self) -> tuple[Array, Array]:
        """f and g, (image, bin)."""
        counts = self.binned.counts
        return counts[:, 0] / self.n, counts[:, 1] / self.m

    @cached_property
    def values(self) -> tuple[Array, Array]:
        """The lesion's and the background's sorted values, in float64."""
        refuse_non_finite(self.device, self.binned.ordered, "a region", "a mean or a variance")
        values = self.binned.ordered.astype(np.float64)
        return values[:, : self.n], values[:, self.n :]

    @cached_property
    def cdf_gap(self) -> tuple[Array, Array]:
        """F - G after each pooled value, and whether that value is the last of its ties."""
        xp, order = self.xp, self.xp.argsort(self.binned.ordered, axis=1, kind="stable")
        pooled = xp.take_along_axis(self.binned.ordered, order, axis=1)
        is_last = xp.ones(pooled.shape, bool)
        is_last[:, :-1] = pooled[:, :-1] != pooled[:, 1:]
        steps = (order < self.n).astype(np.int64) * (self.n + self.m) - self.n
        return xp.cumsum(steps, axis=1) / (self.n * self.m), is_last


def total_variation(samples: Samples) -> Array:
    """gCNR: half the sum of abs(f - g)."""
    return samples.binned.total_variation


def contrast_db(samples: Samples) -> Array:
    """20 log10 of the ratio of the means: negative for a dark lesion, NaN if a mean is negative."""
    lesion, background = (samples.xp.log10(each.mean(axis=1)) for each in samples.values)
    return 20 * (lesion - background)


def contrast_ratio(samples: Samples) -> Array:
    """The size of the contrast, in decibels."""
    return abs(contrast_db(samples))


def cnr(samples: Samples) -> Array:
    """The difference of the means, over the root of the sum of the variances."""
    lesion, background = samples.values
    difference = abs(lesion.mean(axis=1) - background.mean(axis=1))
    noise = samples.xp.sqrt(lesion.var(axis=1) + background.var(axis=1))
    return samples.xp.where(difference > 0, difference / noise, 0.0)


def snr(samples: Samples) -> Array:
    """The background's mean over its standard deviation: 1.91 for Rayleigh speckle."""
    return samples.values[1].mean(axis=1) / samples.values[1].std(axis=1)


def kolmogorov(samples: Samples) -> Array:
    """The largest abs(F - G)."""
    gap, is_last = samples.cdf_gap
    return (abs(gap) * is_last).max(axis=1)


def kullback_leibler(samples: Samples) -> Array:
    """The sum of f log(f / g), in nats.

    0 log 0 is 0. A bin with lesion pixels alone is given half a background pixel, and g is scaled
    to a sum of 1 again, so that the divergence stays finite.
    """
    xp, (f, g) = samples.xp, samples.shares
    g = xp.where((g == 0) & (f > 0), 0.5 / samples.m, g)
    g = g / g.sum(axis=1, keepdims=True)
    return (f * xp.log(xp.where(f > 0, f / g, 1.0))).sum(axis=1)


def hellinger(samples: Samples) -> Array:
    """The root of half the sum of (sqrt(f) - sqrt(g))^2."""
    xp, (f, g) = samples.xp, samples.shares
    return xp.sqrt(((xp.sqrt(f) - xp.sqrt(g)) ** 2).sum(axis=1) / 2)


def lp(samples: Samples) -> Array:
    """The p-th root of the sum of abs(f - g)^p, with p = 2 by default."""
    f, g = samples.shares
    return _norm(samples.xp, abs(f - g), 1.0, samples.p or 2)


def wasserstein(samples: Samples) -> Array:
    """The Lp distance between the two quantile functions, with p = 1 by default."""
    n, m, send = samples.n, samples.m, samples.device.asarray
    steps = np.union1d(np.arange(n + 1) * m, np.arange(m + 1) * n)  # of either, times n m
    lesion, background = samples.values
    gaps = lesion.take(send(steps[:-1] // m), 1) - background.take(send(steps[:-1] // n), 1)
    return _norm(samples.xp, abs(gaps), send(np.diff(steps) / (n * m)), samples.p or 1)


def roc_area(samples: Samples) -> Array:
    """The area under the ROC curve of a threshold on one pixel, dark or bright: 0.5 to 1."""
    n, m, device = samples.n, samples.m, samples.device
    shares = device.asarray(np.arange(2 * (n + m)) - (n + m), np.float32)
    centred_ranks = device.loops("ranks").look_up_ranks(samples.binned.ordered, shares)
    return 0.5 + abs(centred_ranks[:, :n].sum(axis=1, dtype=np.float64)) / (2 * n * m)


def minimum_error(samples: Samples) -> Array:
    """The ideal observer's false positive plus false negative rate (Theorem 2): 1 - gCNR."""
    return 1 - total_variation(samples)


def gcnr_ecdf(samples: Samples) -> Array:
    """gCNR without bins: the maxima of F - G, less its minima.

    Only extrema more prominent than the 95% band of the lesion's CDF count, or else the global
    one (Schlunk and Byram, IEEE TUFFC, 2023). The search for them runs on the host.
    """
    (gaps, is_last), band = map(to_host, samples.cdf_gap), 0.98 / np.sqrt(samples.n)
    peaks = Cpu().loops("extrema").sum_of_peaks
    total = peaks(gaps, is_last, band) + peaks(-gaps, is_last, band)
    return samples.device.asarray(np.minimum(total, 1.0))


DISTANCES: dict[str, Callable[[Samples], Array]] = {
    "gcnr": total_variation,
    "gcnr_ecdf": gcnr_ecdf,
    "minimum_error": minimum_error,
    "roc_area": roc_area,
    "kolmogorov": kolmogorov,
    "kullback_leibler": kullback_leibler,
    "hellinger": hellinger,
    "lp": lp,
    "contrast_db": contrast_db,
    "contrast_ratio": contrast_ratio,
    "cnr": cnr,
    "snr": snr,
    "wasserstein": wasserstein,
}

ON_VALUES = ("contrast_db", "contrast_ratio", "cnr", "snr", "wasserstein")
"""The distances that change with the grey scale. The others depend on ranks alone."""


def distances(
    images: Array,
    lesion: Array,
    background: Array,
    names: str | Iterable[str] = tuple(DISTANCES),
    *,
    p: float | None = None,
    bins: Any = None,
    binning: str = "equal-share",
    device: str | Device = "auto",
) -> dict[str, Array]:
    """Several scores of each image, by name. The other arguments are those of `ldgpu.gcnr`.

    Args:
        names: Which of `DISTANCES` to compute. By default, all.
        p: The order, 1 or more, of "lp" (by default 2) and of "wasserstein" (by default 1).
    """
    wanted = [names] if isinstance(names, str) else names
    scores: dict[str, list[Array]] = {checks.one_of("score", n, DISTANCES): [] for n in wanted}
    if p is not None and (p := checks.number("p", p)) < 1:
        raise InputError(f"p must be 1 or more, not {p:g}.")
    images = checked_images(images)
    regions = RegionPair.from_masks(lesion, background, images.shape[-2:])
    chosen = Bins.choose(bins, binning, regions)
    with use_device(device, like=images) as dev, np.errstate(divide="ignore", invalid="ignore"):
        for rows in batches(dev, as_rows(images), 128 * (len(regions.pixels) + chosen.count)):
            binned = histograms(dev, rows, regions, chosen, keep_values=True)
            samples = Samples(dev, binned, *regions.sizes, p)
            for name, pieces in scores.items():
                pieces.append(DISTANCES[name](samples))
        return {n: per_image(dev, dev.xp.concatenate(each), images) for n, each in scores.items()}


def _norm(xp: Any, gaps: Array, weights: Array, p: float) -> Array:
    largest = gaps.max(axis=1)  # taken out, so that no power underflows
    scaled = gaps / xp.where(largest > 0, largest, 1.0)[:, None]
    return largest * (weights * scaled**p).sum(axis=1) ** (1 / p)
