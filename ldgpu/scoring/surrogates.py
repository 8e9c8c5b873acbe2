"""Random fields that look, to a score on ranks, like an image's own lesion-free speckle."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

import numpy as np

from ldgpu.backends.cpu.device import Cpu
from ldgpu.scoring.curves import full_width, gaussians
from ldgpu.scoring.pixels import as_rows, gather
from ldgpu.scoring.resolution import SpeckleRegion

Result = TypeVar("Result")

_SCALES = np.array([1, 0.7, 0.5, 0.35, 0.25, 0.12, 0.06, 0.001])  # of the Gaussians in the mixture
_MOST_LOST = 0.5  # to rows' means; a floor can do with a rougher width than a report of it can
_CHANCE_TREND = 9.2  # the 99th percentile of chi-square with a parabola's two degrees of freedom
_DRAWS = (400, 1000)  # the fewest and the most
_PLACES = np.array([[0, 0], [0.5, 0], [0.25, 0.5], [0.75, 0.5]])  # in periods
_PIXEL_BUDGET = 20_000_000  # of all fields together, while their number is within those limits
_CHUNK_PIXELS = 1 << 18


@dataclass(frozen=True, eq=False)
class Surrogate:
    """A Gaussian field of unit variance on a smooth trend. Its correlation is a sum of Gaussians.

    Attributes:
        fwhm: The speckle's (axial, lateral) width, in pixels.
        widths: (component, axis), the FWHM of each Gaussian, in pixels.
        weights: Each component's share of the variance.
        trend: (z, x) the mean of each pixel.
    """

    fwhm: np.ndarray
    widths: np.ndarray
    weights: np.ndarray
    trend: np.ndarray

    @classmethod
    def fit(cls, frames: np.ndarray, region: SpeckleRegion, realizations: int) -> "Surrogate":
        """Fit to (frame, z, x) speckle, which holds so many independent `realizations`.

        The correlation is followed only as far as it stands clear of its own noise, since a tail
        fitted to noise would make floors and intervals erratic.
        """
        from scipy.optimize import nnls

        cpu, rows = Cpu(), as_rows(frames)
        speckle = region.speckle(cpu, rows, ranks=True)

        def curves(level: float) -> list[np.ndarray]:
            return [region.correlations(cpu, speckle, a, level).mean(axis=0) for a in (0, 1)]

        measured = np.stack([full_width(each[None]) for each in curves(0.3)], axis=1)
        fwhm = region.checked(measured, _MOST_LOST)[0]
        speckles = realizations * len(region.pixels) / np.maximum(fwhm, 1).prod()
        level = float(np.clip(3 / np.sqrt(speckles), 0.03, 0.4))
        profiles = curves(level / 2)
        reach = np.array([np.fmin(full_width(c[None], level)[0], 2 * len(c)) for c in profiles])
        widths = _SCALES[:, None] * reach
        lags = [np.arange(len(c))[: int(r / 2) + 2] for c, r in zip(profiles, reach, strict=True)]
        design = np.vstack([gaussians(lags[axis], widths[:, axis]).T for axis in (0, 1)])
        weights = nnls(design, np.concatenate([profiles[a][lags[a]] for a in (0, 1)]))[0]
        used = weights > 0
        trend = _trend(rows, region, speckles)
        return cls(fwhm, widths[used], weights[used] / weights.sum(), trend)

    def map_draws(
        self, function: Callable[[np.ndarray], Result], pixels: np.ndarray, columns: int, seed: int
    ) -> list[Result]:
        """Apply `function` to chunks of (draw, pixel) values at the flat `pixels` of an image."""
        from scipy import fft

        places = np.array(np.divmod(pixels, columns))
        trend = self.trend[tuple(places)].astype(np.float32)
        places -= places.min(axis=1, keepdims=True)
        margins = np.ceil(1.5 * self.widths.max(axis=0))  # so that opposite edges are unrelated
        shape = [fft.next_fast_len(int(size)) for size in places.max(axis=1) + 1 + margins]
        axial, lateral = (
            abs(fft.fft(gaussians(fft.fftfreq(size, 1 / size), self.widths[:, axis])))
            for axis, size in enumerate(shape)
        )
        gain = np.sqrt((axial.T * self.weights) @ lateral).astype(np.float32)
        # A field is periodic, so the regions are laid on it at each of a few far-apart places.
        moved = places[:, None] + (_PLACES * shape).astype(int).T[..., None]
        wanted = np.ravel_multi_index(tuple(moved), shape, mode="wrap")
        pairs = max(1, min(_CHUNK_PIXELS // gain.size, _DRAWS[0] // 32))

        def draw(generator: np.random.Generator) -> Result:
            picks = np.frombuffer(generator.bytes(2 * pairs * gain.size), "<u2")
            noise = _complex_normals().take(picks).reshape(pairs, *shape)
            noise *= gain
            fields = fft.ifft2(noise, norm="ortho", overwrite_x=True)
            values = as_rows(fields).take(wanted, axis=1).reshape(-1, len(pixels))
            # Their two parts are independent fields.
            return function(np.concatenate([values.real, values.imag]) + trend)

        draws = int(np.clip(_PIXEL_BUDGET * len(_PLACES) // gain.size, *_DRAWS))
        chunks = -(-draws // (2 * pairs * len(_PLACES)))
        return Cpu().map(draw, np.random.default_rng(seed).spawn(chunks))


@cache
def _complex_normals() -> np.ndarray:
    """256 x 256 equally likely values. Picking among them is far quicker than drawing anew."""
    from scipy.special import ndtri

    parts = ndtri((np.arange(256) + 0.5) / 256)
    return ((parts[:, None] + 1j * parts) / parts.std()).astype(np.complex64).ravel()


def _trend(rows: np.ndarray, region: SpeckleRegion, speckles: float) -> np.ndarray:
    """(z, x) a parabola through the normal scores by depth, held level beyond the region.

    Its ends are its least certain part, so they are carried on only as far as it is significant.
    Where a second parabola, across, is significant too, the two are fitted together.
    """
    cpu, places = Cpu(), list[Any](np.indices(region.mask.shape))
    scores = region.normal_scores(cpu, gather(cpu, rows, region.pixels))
    down, across = (
        np.interp(a, (a[region.mask].min(), a[region.mask].max()), (-1, 1)) for a in places
    )
    terms = np.stack([np.ones_like(down), down, down**2, across, across**2], axis=-1)

    def fit(count: int) -> np.ndarray:
        some = terms[..., :count]
        return some @ np.linalg.lstsq(some[region.mask], scores.mean(axis=0, dtype=np.float64))[0]

    by_depth, both = fit(3), fit(5)
    spread = (scores - both[region.mask]).std()
    if speckles * (both - by_depth)[region.mask].var() > _CHANCE_TREND * spread**2:
        return both / spread
    by_depth /= (scores - by_depth[region.mask]).std()
    chi_square = max(speckles * by_depth[region.mask].var(), _CHANCE_TREND)
    by_depth[: region.window[0].start] *= 1 - _CHANCE_TREND / chi_square
    by_depth[region.window[0].stop :] *= 1 - _CHANCE_TREND / chi_square
    return by_depth
