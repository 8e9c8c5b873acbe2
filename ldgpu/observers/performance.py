"""How often an observer picks the malignant one of two images, and how sure that figure is."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import ndtri, stdtrit

from ldgpu.core import checks
from ldgpu.core.errors import InputError


def detectability(proportion_correct: float) -> float:
    """The index d_A of Abbey 2006, eq. 2.13. It is 1.19 at 80% correct."""
    return math.sqrt(2) * float(ndtri(proportion_correct))


@dataclass(frozen=True)
class Performance:
    """Proportion correct in two-alternative forced choice, which equals the ROC area.

    Attributes:
        proportion_correct: 0.5 is chance.
        low: The lower end of its 95% interval. An exact value is its own interval.
        high: The upper end.
    """

    proportion_correct: float
    low: float
    high: float

    @property
    def detectability(self) -> float:
        """The index d_A. It is infinite if every choice was right."""
        return detectability(self.proportion_correct)

    @property
    def detectability_interval(self) -> tuple[float, float]:
        """The 95% interval of d_A."""
        return detectability(self.low), detectability(self.high)

    def __str__(self) -> str:
        interval = f" ({self.low:.1%} to {self.high:.1%})" if self.low < self.high else ""
        return f"{self.proportion_correct:.1%} correct{interval}, d_A = {self.detectability:.2f}"


def proportion_correct(benign: Any, malignant: Any) -> Performance:
    """The performance of an observer, from the scores that it gave to each class.

    Every malignant score is compared with every benign one, and a tie counts half. The variance
    is that of DeLong et al., Biometrics 44 (1988). If the classes are equally many, the scores
    at one position may share their random draws: they are not compared with each other, and
    count as one sample. That is just as valid for scores that share nothing.
    """
    benign = checks.finite_vector("The benign scores", benign)
    malignant = checks.finite_vector("The malignant scores", malignant)
    if (count := min(len(benign), len(malignant))) < 3:
        raise InputError(f"A proportion correct needs 3 scores of each class or more, not {count}.")
    wins, losses = _beaten(malignant, benign), _beaten(-benign, -malignant)
    if len(benign) == len(malignant):
        own = (1 + np.sign(malignant - benign)) / 2
        wins, losses = (wins - own) / (count - 1), (losses - own) / (count - 1)
        variance = np.var(wins + losses, ddof=1) / count
    else:
        wins, losses = wins / len(benign), losses / len(malignant)
        variance = np.var(wins, ddof=1) / len(wins) + np.var(losses, ddof=1) / len(losses)
    return with_interval(float(wins.mean()), float(variance), trials=count, freedom=count - 1)


def with_interval(share: float, variance: float, *, trials: int, freedom: float) -> Performance:
    """Wilson's interval, for as many independent trials as would give `share` its `variance`.

    Where no variance was seen, as when every choice is right, that number is `trials`.
    """
    count = share * (1 - share) / variance if variance > 1e-20 else trials
    pull = float(stdtrit(freedom, 0.975)) ** 2 / count
    centre = (share + pull / 2) / (1 + pull)
    half_width = math.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    low, high = max(centre - half_width, 0.0), min(centre + half_width, 1.0)
    return Performance(share, min(low, share), max(high, share))


def _beaten(scores: np.ndarray, rivals: np.ndarray) -> np.ndarray:
    """How many `rivals` lie below each score."""
    ordered = np.sort(rivals)
    return (ordered.searchsorted(scores, "left") + ordered.searchsorted(scores, "right")) / 2
