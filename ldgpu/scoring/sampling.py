"""How gCNR scatters from one speckle pattern to the next: its floor, and one image's interval."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from ldgpu.backends.cpu.device import Cpu
from ldgpu.core import checks
from ldgpu.core.arrays import Array, to_host
from ldgpu.core.grid import AnyGrid
from ldgpu.core.regions import as_region
from ldgpu.scoring.error_terms import ErrorTerms
from ldgpu.scoring.grey_scale import GreyScale
from ldgpu.scoring.histograms import Bins
from ldgpu.scoring.pixels import RegionPair, images_on
from ldgpu.scoring.resolution import SpeckleRegion
from ldgpu.scoring.surrogates import Surrogate

SAMPLED_FRAMES = 8
"""How many frames of a long series are enough to learn about its speckle."""

# The contrasts of the trial lesions, in standard deviations: from none to a gCNR of 1.
_SHIFTS = np.concatenate([[0, 0.1, 0.2, 0.35], np.arange(0.5, 2, 0.25), np.arange(2, 9.1, 0.5)])
_MODEL_ERROR = 0.4  # how far off the surrogates' variance typically is, as a natural logarithm
_LEAST_SPREAD = 0.7  # that of unfiltered Rayleigh speckle at high contrast


class Interval(NamedTuple):
    """An estimate and the ends of its 95% confidence interval."""

    estimate: Any
    low: Any
    high: Any


@dataclass(frozen=True, eq=False)
class SamplingModel:
    """gCNR on surrogate speckle, for trial lesions of rising contrast. The first has none.

    Attributes:
        scores: (lesion, draw).
        fwhm: The speckle's (axial, lateral) width, in pixels.
        granularity: What one pixel can change the score by. No interval is narrower.
        spread: How much more the images' own gCNR scatters than the surrogates'.
    """

    scores: np.ndarray
    fwhm: np.ndarray
    granularity: float
    spread: float = 1.0

    @property
    def floor(self) -> float:
        """The 95th percentile of gCNR with no lesion. A lesion is detectable above it."""
        return float(np.quantile(self.scores[0], 0.95))

    @property
    def floor_mean(self) -> float:
        """The mean of gCNR with no lesion."""
        return float(self.scores[0].mean())

    def deviation(self, score: float) -> float:
        """The standard deviation between realizations whose mean gCNR is `score`."""
        return self.spread * float(np.interp(score, self._means, self.scores.std(axis=1)))

    def interval(self, score: Any) -> Interval:
        """The long-run means that could well have given one image this `score` (Neyman's rule)."""
        least, most = np.maximum.accumulate(np.quantile(self.scores, [0.025, 0.975], axis=1), 1)

        def invert(quantiles: np.ndarray, beyond: float | None) -> Any:
            # Below the floor the scatter is taken to stay as it is, since the floor is an estimate.
            known, means = (np.append(each[0] - 1, each) for each in (quantiles, self._means))
            return np.interp(score, known[known < 1], means[known < 1], right=beyond)

        down = np.maximum(self.spread * (score - invert(most, None)), self.granularity)
        up = np.maximum(self.spread * (invert(least, 1.0) - score), self.granularity)
        return Interval(score, np.maximum(score - down, 0), np.minimum(score + up, 1))

    def adapted(self, errors: ErrorTerms) -> "SamplingModel":
        """The model with its `spread` moved towards what the images' own `errors` show.

        Speckle is not Gaussian (its nulls are smaller than its peaks), and a lesion's may differ
        from the background's. The errors see that, but are noisy, so each is weighted by its
        precision. Near the floor the errors are fitted to noise, and say nothing.
        """
        plain, (variance, noise) = replace(self, spread=1.0), errors.variance(self.fwhm)
        expected = plain.deviation(errors.gcnr) ** 2
        if errors.gcnr < 2 * self.floor or min(variance, expected) <= 0:
            return plain
        trust = _MODEL_ERROR**2 / (_MODEL_ERROR**2 + noise)
        return replace(self, spread=max((variance / expected) ** (trust / 2), _LEAST_SPREAD))

    @property
    def _means(self) -> np.ndarray:
        return np.maximum.accumulate(self.scores.mean(axis=1))


def sampling_model(
    images: Array,
    grid: AnyGrid,
    lesion: object,
    background: object,
    *,
    speckle: object = None,
    independent: bool = False,
    bins: Any = None,
    binning: str = "equal-share",
    seed: int = 0,
) -> SamplingModel:
    """Score random fields that have the images' speckle size, with the same masks and bins.

    The fields are drawn on the CPU, so that floors and intervals are the same on every device.

    Args:
        images: One method's (..., z, x) frames.
        grid: Where their pixels are.
        lesion: A region, its text or a mask.
        background: The same.
        speckle: Where the speckle is measured. By default, in the background.
        independent: Whether the frames are independent realizations, which tell more of it.
        bins: As for `gcnr`.
        binning: As for `gcnr`.
        seed: Fixes the fields.
    """
    images, seed = images_on(grid, images), checks.whole_number("seed", seed, minimum=0)
    lesion, background = as_region(lesion).mask(grid), as_region(background).mask(grid)
    regions = RegionPair.from_masks(lesion, background, grid.shape)
    chosen, n = Bins.choose(bins, binning, regions), regions.lesion_size
    frames = sample_frames(images.reshape(-1, *grid.shape))
    region = SpeckleRegion(background if speckle is None else as_region(speckle).mask(grid), grid)
    surrogate = Surrogate.fit(frames, region, len(frames) if independent else 1)
    trend = surrogate.trend.ravel()[regions.pixels]
    sign = 1 if trend[:n].mean() > trend[n:].mean() else -1  # away from the background's values
    rule, grey = chosen.binning, None
    if rule != "equal-share":
        inside, outside = frames[:, lesion], frames[:, background]
        rule, grey = "given", GreyScale.of(outside, trend[n:])
        sign = 1 if np.median(inside) > np.median(outside) else -1  # the two sides differ
    count = Cpu().loops("histograms").histograms

    def score_lesions(values: np.ndarray) -> list[np.ndarray]:
        values[:, :n].sort()
        values[:, n:].sort()
        edges, scores = np.empty((len(values), chosen.count + 1)), []
        for step in np.diff(sign * _SHIFTS, prepend=0).tolist():
            values[:, :n] += step  # which leaves the lesion sorted
            if grey:
                edges[:] = grey.edges(chosen, values, n)
            scores.append(count(values, None, n, chosen.count, rule, edges, None)[1])
        return scores

    scores = np.hstack(surrogate.map_draws(score_lesions, regions.pixels, grid.shape[1], seed))
    model = SamplingModel(scores, surrogate.fwhm, regions.granularity)
    return model.adapted(ErrorTerms.of(frames, lesion, background))


def sample_frames(frames: Array) -> np.ndarray:
    """A few evenly spaced frames of (frame, z, x), on the host."""
    return to_host(frames[:: -(-len(frames) // SAMPLED_FRAMES)])
