"""The verdict: a method's gCNR beside that of DAS, once both have the same resolution.

Along an axis where the method is blurrier, DAS is filtered. Where it is sharper, the method is.
No grey map can sway this. Widths are measured on the normal scores of ranks, and a method is put
on DAS's scale before it is filtered.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ldgpu.backends.device import Device
from ldgpu.core.arrays import Array, to_host
from ldgpu.scoring.lowpass import lowpass
from ldgpu.scoring.matching import match_histogram
from ldgpu.scoring.resolution import SpeckleRegion

_TOLERANCE = 5e-4  # of the width; gCNR then agrees to about as much
_MOST_STEPS = 16
_GROWTH = 16 * np.log(2)  # of a Gaussian autocovariance's squared FWHM, with a filter's variance

# The variance of a sampled Gaussian, which is far less than sigma^2 below half a pixel.
_SIGMAS = np.concatenate([[0], np.linspace(0.13, 1.2, 200), [1e4]])
_TAPS = np.exp(-0.5 * (np.arange(-6, 7) / _SIGMAS[1:-1, None]) ** 2)
_SPREADS = np.concatenate([[0], np.sqrt(_TAPS @ np.arange(-6, 7) ** 2 / _TAPS.sum(axis=1)), [1e4]])


@dataclass(frozen=True, eq=False)
class Matched:
    """Two (z, x) images of one speckle size.

    Attributes:
        method: The method's image, filtered where it was sharper.
        das: The DAS image, filtered where it was sharper.
        sigmas: (axial, lateral) in metres: positive where DAS was filtered, negative otherwise.
        widths: Their (axial, lateral) FWHM, in metres.
    """

    method: Array
    das: Array
    sigmas: np.ndarray
    widths: np.ndarray


@dataclass(frozen=True, eq=False)
class Reference:
    """One (z, x) DAS image, against which any number of methods are matched."""

    image: Array
    speckle: SpeckleRegion
    device: Device

    @cached_property
    def widths(self) -> np.ndarray:
        """(axial, lateral) FWHM on ranks, in metres."""
        return self.widths_of(self.image)

    def widths_of(self, image: Array) -> np.ndarray:
        """(axial, lateral) FWHM on ranks of any image on the same grid."""
        widths = self.speckle.fwhm(image, ranks=True, device=self.device)
        return np.array([float(to_host(width)) for width in widths])

    def match(self, image: Array, widths: np.ndarray) -> Matched:
        """Find the sigma per axis that equalizes the widths, by Broyden's method.

        The unknowns are the filters' signed variances in pixels, in which squared widths are
        nearly linear. `widths` are those of `image`.
        """
        pixel, sigmas = self.speckle.spacing, np.zeros(2)
        best = Matched(image, self.image, sigmas, widths)
        variances, slopes, rescaled = np.zeros(2), _GROWTH * np.eye(2), None
        gap = (self.widths**2 - widths**2) / pixel**2
        least = np.abs(self.widths / widths - 1).max()
        for _ in range(_MOST_STEPS):
            if least < _TOLERANCE:
                break
            step = -np.linalg.lstsq(slopes, gap)[0]
            variances += step
            sigmas = np.sign(variances) * np.interp(np.sqrt(abs(variances)), _SPREADS, _SIGMAS)
            sigmas *= self.speckle.grid.spacing
            if rescaled is None and (sigmas < 0).any():
                rescaled = match_histogram(image, self.image, device=self.device)
            das, das_widths = self._filtered(self.image, self.widths, sigmas)
            own, own_widths = self._filtered(
                rescaled if (sigmas < 0).any() else image, widths, -sigmas
            )
            before, gap = gap, (das_widths**2 - own_widths**2) / pixel**2
            slopes += np.outer(gap - before - slopes @ step, step) / (step @ step)
            if (misfit := np.abs(das_widths / own_widths - 1).max()) < least:
                least, best = misfit, Matched(own, das, sigmas, own_widths)
        return best

    def _filtered(
        self, image: Array, widths: np.ndarray, sigmas: np.ndarray
    ) -> tuple[Array, np.ndarray]:
        if (sigmas <= 0).all():
            return image, widths
        blurred = lowpass(image, self.speckle.grid, np.maximum(sigmas, 0), device=self.device)
        return blurred, self.widths_of(blurred)
