"""Psychometric curves, and the threshold contrasts that are read off them."""

import math
from dataclasses import dataclass
from itertools import pairwise

from ldgpu.core import checks
from ldgpu.core.errors import InputError
from ldgpu.observers.maps import SQUARE_MILLIMETRE
from ldgpu.observers.performance import Performance, detectability


@dataclass(frozen=True)
class Point:
    """How an observer does at one object contrast, in square metres.

    Attributes:
        channel_weights: What the Hotelling observer learnt there. Others have none.
    """

    contrast: float
    performance: Performance
    channel_weights: tuple[float, ...] = ()


@dataclass(frozen=True)
class Threshold:
    """The object contrast that gives some proportion correct, with its 95% interval, in m²."""

    contrast: float
    low: float
    high: float


@dataclass(frozen=True)
class Curve:
    """One observer's performance in one task, against contrast.

    Attributes:
        task: The task's number, or the name of a user's own.
        observer: "object", "rf", "smith_wagner" or "hotelling".
        processing: "standard" or "wiener" for observers of the envelope, and otherwise empty.
        points: By rising contrast.
    """

    task: int | str
    observer: str
    processing: str
    points: tuple[Point, ...]

    def threshold(self, proportion_correct: float = 0.8) -> Threshold:
        """Where the curve first reaches `proportion_correct`, between two measured points.

        Log detectability is interpolated against log contrast. Nothing is extrapolated.
        """
        target = detectability(operating_point(proportion_correct))
        for below, above in pairwise(self.points):
            low, high = below.performance.detectability, above.performance.detectability
            if 0 < low < target <= high < math.inf:
                share = math.log(target / low) / math.log(high / low)
                run = math.log(above.contrast / below.contrast)
                contrast = below.contrast * math.exp(share * run)
                error = (1 - share) * _relative_error(below) + share * _relative_error(above)
                factor = math.exp(min(error * run / math.log(high / low), 50))
                return Threshold(contrast, contrast / factor, contrast * factor)
        raise InputError(self._out_of_reach(proportion_correct))

    def nearest(self, contrast: float) -> Point:
        """The measured point whose contrast is nearest, by ratio."""
        return min(self.points, key=lambda point: abs(math.log(point.contrast / contrast)))

    def _out_of_reach(self, wanted: float) -> str:
        images = f" of {self.processing} images" if self.processing else ""
        ends = [
            f"{point.performance.proportion_correct:.1%} at "
            f"{point.contrast / SQUARE_MILLIMETRE:.3g} mm²"
            for point in (self.points[0], self.points[-1])
        ]
        weak = all(point.performance.proportion_correct < wanted for point in self.points)
        advice = (
            "Ask for a lower proportion correct, or use a larger lesion or a better system."
            if weak
            else "Ask for a proportion correct nearer 80%, or for more pairs."
        )
        return (
            f"No contrast gives the {self.observer} observer{images} {wanted:.1%} correct in task "
            f"{self.task}: it gets {' and '.join(dict.fromkeys(ends))}. {advice}"
        )


def operating_point(value: float) -> float:
    """`value` as a proportion correct that can have a threshold."""
    if not 0.5 < (share := checks.number("The proportion correct", value)) < 1:
        raise InputError(f"The proportion correct must lie between 0.5 and 1, not {share:g}.")
    return share


def _relative_error(point: Point) -> float:
    low, high = point.performance.detectability_interval
    return (high - low) / 2 / point.performance.detectability
