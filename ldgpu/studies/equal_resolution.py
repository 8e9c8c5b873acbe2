"""The verdict: a method's gCNR beside that of DAS, once both have the same resolution.

Along an axis where the method is blurrier, DAS is filtered. Where it is sharper, the method is.
No grey map can sway this. Widths are measured on the normal scores of ranks, and a method is put
on DAS's scale before it is filtered. Where a map has made values equal, as clipping does, DAS is
given the same ties before it is measured.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ldgpu.backends.device import Device
from ldgpu.core.arrays import Array
from ldgpu.scoring.lowpass import lowpass
from ldgpu.scoring.matching import match_histogram
from ldgpu.scoring.resolution import SpeckleRegion, UnmeasurableSpeckle

_TOLERANCE = 5e-4  # of the width; gCNR then agrees to about as much
_WORST_MATCH = 0.02
_TIED = 0.01  # the share of tied pixels from which ties matter
_MOST_STEPS = 16
_GROWTH = 16 * np.log(2)  # of a Gaussian autocovariance's squared FWHM, with a filter's variance

# The variance of a sampled Gaussian, which is far less than sigma^2 below half a pixel.
_SIGMAS = np.concatenate([[0], np.linspace(0.13, 1.2, 200), [1e4]])
_TAPS = np.exp(-0.5 * (np.arange(-6, 7) / _SIGMAS[1:-1, None]) ** 2)
_SPREADS = np.concatenate([[0], np.sqrt(_TAPS @ np.arange(-6, 7) ** 2 / _TAPS.sum(axis=1)), [1e4]])


class Measured(NamedTuple):
    """A (z, x) image, the normal scores of its speckle, and their FWHM per axis in pixels."""

    image: Array
    scores: Array
    widths: np.ndarray


@dataclass(frozen=True, eq=False)
class Matched:
    """Two images of one speckle size, each filtered where it was the sharper.

    Attributes:
        sigmas: (axial, lateral) in metres: positive where DAS was filtered, negative otherwise.
    """

    method: Measured
    das: Measured
    sigmas: np.ndarray

    @property
    def misfit(self) -> float:
        """The larger relative difference in width."""
        return float(np.abs(self.das.widths / self.method.widths - 1).max())

    def coarse_share(self, device: Device) -> float:
        """The method's variance at scales well above the FWHM, over that of DAS.

        A blend of an image and a blurred copy keeps its FWHM, but stands out here.
        """
        sizes = zip(self.das.scores.shape[1:], 2 * self.das.widths, strict=True)
        down, across = (device.asarray(_smoother(*size), np.float32) for size in sizes)
        fields = self.method.scores[0], self.das.scores[0]
        own, das = (float(((down @ f @ across.T) ** 2).sum() / (f**2).sum()) for f in fields)
        return own / das


class Reference:
    """One (z, x) DAS image, against which any number of methods are matched."""

    def __init__(self, image: Array, speckle: SpeckleRegion, device: Device) -> None:
        self.image, self.speckle, self.device = image, speckle, device
        self.measured = self.measure(image)

    def measure(self, image: Array, tied_like: Array = None) -> Measured:
        """Any image on the same grid, if need be with the ties of another."""
        device, region, seen = self.device, self.speckle, image
        if tied_like is not None:
            ranks = device.xp.searchsorted(device.xp.sort(tied_like.ravel()), tied_like)
            seen = match_histogram(image, ranks.astype(np.float32), device=device)
        scores = region.speckle(device, seen.reshape(1, -1), ranks=True)
        return Measured(image, scores, region.checked(region.pixel_widths(device, scores))[0])

    def match(self, method: Measured) -> Matched:
        """Find the sigma per axis that equalizes the widths, by Broyden's method.

        The unknowns are the filters' signed variances in pixels, in which squared widths are
        nearly linear.
        """
        ties = method.image if self._has_ties(method.image) else None
        das = self.measured if ties is None else self.measure(self.image, ties)
        best = trial = Matched(method, das, np.zeros(2))
        variances, slopes, rescaled = np.zeros(2), _GROWTH * np.eye(2), None
        for _ in range(_MOST_STEPS):
            if best.misfit < _TOLERANCE:
                break
            gap = trial.das.widths**2 - trial.method.widths**2
            step = -np.linalg.lstsq(slopes, gap)[0]
            variances += step
            sigmas = np.sign(variances) * np.interp(np.sqrt(abs(variances)), _SPREADS, _SIGMAS)
            sigmas *= self.speckle.grid.spacing
            if rescaled is None and (sigmas < 0).any():
                rescaled = match_histogram(method.image, self.image, device=self.device)
            own = self._filtered(rescaled, -sigmas) or method
            trial = Matched(own, self._filtered(self.image, sigmas, ties) or das, sigmas)
            change = trial.das.widths**2 - own.widths**2 - gap
            slopes += np.outer(change - slopes @ step, step) / max(step @ step, 1e-30)
            best = min(best, trial, key=lambda matched: matched.misfit)
        if best.misfit > _WORST_MATCH:
            raise UnmeasurableSpeckle("No Gaussian filter gives it and DAS the same speckle size.")
        return best

    def _filtered(self, image: Array, sigmas: np.ndarray, ties: Array = None) -> Measured | None:
        if (sigmas <= 0).all():
            return None
        blurred = lowpass(image, self.speckle.grid, np.maximum(sigmas, 0), device=self.device)
        return self.measure(blurred, ties)

    def _has_ties(self, image: Array) -> bool:
        values = self.device.xp.sort(image[self.speckle.window].ravel())
        return bool((values[1:] == values[:-1]).mean() > _TIED)


def _smoother(size: int, sigma: float) -> np.ndarray:
    """Rows that take Gaussian means along an axis, a standard deviation apart."""
    lags = np.arange(size) - np.arange(sigma / 2 % size, size, sigma)[:, None]
    return np.exp(-0.5 * (lags / sigma) ** 2)
