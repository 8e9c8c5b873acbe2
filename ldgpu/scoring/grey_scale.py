"""An image's own grey scale laid over surrogate speckle, for bins that depend on values."""

from dataclasses import dataclass

import numpy as np

from ldgpu.scoring.histograms import Bins


@dataclass(frozen=True, eq=False)
class GreyScale:
    """The rising map that gives Gaussian surrogates the distribution of the real background.

    Attributes:
        levels: The background's sorted values.
        steps: The surrogate values between which each level applies, from -inf to inf.
    """

    levels: np.ndarray
    steps: np.ndarray

    @classmethod
    def of(cls, background: np.ndarray, trend: np.ndarray) -> "GreyScale":
        """From its (frame, pixel) values, and the surrogates' mean at those pixels."""
        from scipy.special import ndtri

        levels = np.sort(np.sort(background, axis=1), axis=0)[len(background) // 2]
        normal = ndtri(np.linspace(0, 1, len(levels) + 1))
        return cls(levels.astype(np.float64), trend.mean() + np.sqrt(1 + trend.var()) * normal)

    def edges(self, bins: Bins, values: np.ndarray, lesion_size: int) -> np.ndarray:
        """Where `bins` cut (draw, pixel) surrogate `values`, of which each region is sorted."""
        edges = bins.edges
        if edges is None:
            ends = values[:, [0, lesion_size - 1, lesion_size, -1]]
            grey = self.levels[np.searchsorted(self.steps[1:-1], ends)]
            edges = np.linspace(grey.min(axis=1), grey.max(axis=1), bins.count + 1, axis=1)
        return self.steps[np.searchsorted(self.levels, edges)]
