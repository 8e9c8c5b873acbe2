"""Intervals over frames, and for the difference between two methods on the same frames."""

from typing import Any

import numpy as np

from ldgpu.core import checks
from ldgpu.core.arrays import Array
from ldgpu.core.errors import InputError
from ldgpu.scoring.error_terms import ErrorTerms
from ldgpu.scoring.sampling import Interval, SamplingModel, sample_frames

_SKEWED_ABOVE = 0.9  # gCNR piles up against 1 here, and a few frames understate its scatter


def mean_interval(values: Any, *, least: float = 1e-6) -> Interval:
    """Student's interval for the mean of independent `values`, at least `least` to either side.

    For paired differences, pass one method's scores minus the other's.
    """
    from scipy.special import stdtrit

    if (count := len(values := checks.finite_vector("The scores", values))) < 2:
        raise InputError("An interval over realizations needs at least two of them.")
    half = max(stdtrit(count - 1, 0.975) * values.std(ddof=1) / np.sqrt(count), least)
    return Interval(values.mean(), values.mean() - half, values.mean() + half)


def gcnr_interval(scores: np.ndarray, model: SamplingModel, *, independent: bool) -> Interval:
    """The interval of the mean of frames' `scores`. Dependent frames count as one image."""
    single = model.interval(scores.mean())
    return realizations_interval(scores, single, least=model.granularity) if independent else single


def realizations_interval(scores: np.ndarray, single: Interval, *, least: float) -> Interval:
    """The interval of the mean of independent gCNR `scores`, given that of a `single` image."""
    if len(scores) < 2:
        return single
    mean, low, high = mean_interval(scores, least=least)
    if mean > _SKEWED_ABOVE:
        low = min(low, mean - (mean - single.low) / np.sqrt(len(scores)))
        high = max(high, mean + (single.high - mean) / np.sqrt(len(scores)))
    return Interval(mean, max(low, 0.0), min(high, 1.0))


def difference_interval(
    first: Interval, second: Interval, correlation: float, *, least: float
) -> Interval:
    """The interval of first - second, from theirs and their correlation (the MOVER rule)."""

    def margin(one: Any, other: Any) -> Any:
        square = one**2 + other**2 - 2 * correlation * one * other
        return np.sqrt(np.maximum(square, least**2))

    difference = first.estimate - second.estimate
    down = margin(first.estimate - first.low, second.high - second.estimate)
    up = margin(first.high - first.estimate, second.estimate - second.low)
    return Interval(difference, difference - down, difference + up)


def score_correlation(
    first: Array, second: Array, lesion: np.ndarray, background: np.ndarray, fwhm: np.ndarray
) -> float:
    """How the gCNR of two methods' (frame, z, x) images, in speckle of `fwhm` pixels, correlate."""
    one, other = (
        ErrorTerms.of(sample_frames(each), lesion, background) for each in (first, second)
    )
    return one.correlation(other, fwhm)
