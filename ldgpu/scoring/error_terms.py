"""What the pattern of the ideal observer's errors says about gCNR's scatter.

gCNR is that observer's hit rate less its false alarm rate: a sum over pixels. How those terms
cluster therefore gives its variance, and how two methods' terms agree gives their correlation.
"""

from dataclasses import dataclass

import numpy as np

from ldgpu.backends.cpu.device import Cpu
from ldgpu.scoring.histograms import Bins, default_bin_count, histograms
from ldgpu.scoring.pixels import RegionPair, as_rows

_SLICES = 4  # of a bin; the two that touch an edge give the regions' densities there


@dataclass(frozen=True, eq=False)
class ErrorTerms:
    """Each pixel's part in the deviation of gCNR from its mean.

    Attributes:
        terms: (frame, row, column), in a box around both regions.
        gcnr: The frames' mean.
        wrong_pixels: How many pixels of a frame the observer gets wrong.
        pixels: The size of one region that would scatter as these two do. The smaller dominates.
    """

    terms: np.ndarray
    gcnr: float
    wrong_pixels: float
    pixels: float

    @classmethod
    def of(cls, frames: np.ndarray, lesion: np.ndarray, background: np.ndarray) -> "ErrorTerms":
        """The terms of (frame, z, x) images."""
        box = tuple(slice(each.min(), each.max() + 1) for each in np.nonzero(lesion | background))
        frames = frames[:, *box]
        regions = RegionPair.from_masks(lesion[box], background[box], frames.shape[1:])
        rows, sizes = as_rows(frames), np.array(regions.sizes, float)
        bins = Bins(_SLICES * default_bin_count(min(regions.sizes)), "equal-share")
        binned = histograms(Cpu(), rows, regions, bins)
        terms, rates = np.zeros(rows.shape), np.zeros(2)
        for row, edges, counts, out in zip(rows, binned.edges, binned.counts, terms, strict=True):
            effects, wrong = _effects(counts / sizes[:, None])
            rates += wrong / len(rows)
            regions_pixels = np.split(regions.pixels, [regions.lesion_size])
            for pixels, effect in zip(regions_pixels, effects, strict=True):
                found = effect[np.searchsorted(edges[_SLICES:-1:_SLICES], row[pixels], "right")]
                out[pixels] = (found - found.mean()) / len(pixels)
        equivalent = (1 / sizes).sum() ** 2 / (sizes**-3).sum()
        return cls(terms.reshape(frames.shape), 1 - rates.sum(), rates @ sizes, equivalent)

    def variance(self, fwhm: np.ndarray) -> tuple[float, float]:
        """gCNR's variance in speckle of `fwhm` pixels, and that estimate's relative variance."""
        from scipy.ndimage import uniform_filter

        window = 2 * np.ceil(1.2 * fwhm).astype(int) + 1
        nearby = uniform_filter(self.terms, (1, *window), mode="constant") * window.prod()
        share = min(window.prod() / self.pixels, 0.5)  # of the variance, lost with the means
        variance = (self.terms * nearby).sum() / len(self.terms) / (1 - share)
        return variance, 2 * (window.prod() / self.pixels + fwhm.prod() / max(self.wrong_pixels, 1))

    def correlation(self, other: "ErrorTerms", fwhm: np.ndarray) -> float:
        """How two methods' gCNR vary together. Noise in the terms makes it err on the low side."""
        from scipy.ndimage import gaussian_filter

        sigma = np.maximum(0.6 * fwhm, 0.5)
        first, second = (
            gaussian_filter(each.terms, (0, *sigma), mode="constant").ravel()
            for each in (self, other)
        )
        if not (scale := np.linalg.norm(first) * np.linalg.norm(second)):
            return 0.0
        return float(np.clip(first @ second / scale, 0, 1))


def _effects(slices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """What a pixel of each (region, bin) adds to gCNR, and the error rate in each region.

    `slices` holds the regions' shares in thin slices of the bins. An equal-share edge moves with
    the data, and so undoes more of a change in the region that is denser there.
    """
    f, g = slices.reshape(2, -1, _SLICES).sum(axis=2)
    is_lesion = f > g
    near = slices[:, _SLICES - 1 : -1 : _SLICES] + slices[:, _SLICES::_SLICES] + 1e-12
    steps = np.diff(is_lesion.astype(float)) * 2 * near[::-1] / near.sum(axis=0)
    effects = np.cumsum(np.pad(steps, ((0, 0), (1, 0))), axis=1) * [[1], [-1]]
    return effects, np.array([f[~is_lesion].sum(), g[is_lesion].sum()])
