"""Choosing the contrasts at which to measure, so that few points pin down each threshold.

A rough search finds where a curve crosses its target. The full measurement then takes three
contrasts about that place, and more only until the curve spans all that was asked of it.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from statistics import geometric_mean
from typing import TypeAlias

from ldgpu.observers.curves import Curve, Point
from ldgpu.observers.tasks import Task

_STEP = 1.8  # between a curve's contrasts; log detectability is nearly straight over it
_OVERSHOOT = 1.15
_LONGEST_LEAP = 30
_MOST_ROUNDS = 20
_FAINT, _OBVIOUS = 1e-3, 8.0  # detectabilities beyond which a measurement says no more


@dataclass(eq=False)
class Search:
    """What has been measured so far of one task at one stage, by contrast and observer."""

    task: Task
    stage: str
    observers: tuple[str, ...]
    found: dict[float, dict[str, Point]] = field(default_factory=dict)

    def curves(self) -> list[Curve]:
        """One for each observer."""
        processing = "" if self.stage in self.observers else self.stage
        measured = [self.found[contrast] for contrast in sorted(self.found)]
        return [
            Curve(self.task.label, name, processing, tuple(points[name] for points in measured))
            for name in self.observers
        ]

    def detectabilities(self, observers: Sequence[str]) -> dict[float, float]:
        """The geometric mean over some observers, at each contrast."""
        return {
            contrast: geometric_mean(
                min(max(points[name].performance.detectability, _FAINT), _OBVIOUS)
                for name in observers
            )
            for contrast, points in self.found.items()
        }


Measure: TypeAlias = Callable[[list[tuple[Search, float]]], list[dict[str, Point]]]
"""Measures searches at contrasts. All searches advance together, so that they can share draws."""


def locate(
    searches: Sequence[Search], measure: Measure, target: float, tolerance: float
) -> list[float]:
    """For each search, a contrast whose detectability is within `tolerance` of `target`.

    Where no contrast is that easy, it is the largest that the task has.
    """

    def wanted(search: Search) -> list[float]:
        if not (known := search.detectabilities(search.observers)):
            return [search.task.largest_contrast / 100]
        if any(abs(value / target - 1) <= tolerance for value in known.values()):
            return []
        return [_aim(known, target, _LONGEST_LEAP)]

    _advance(searches, measure, wanted)
    return [_aim(s.detectabilities(s.observers), target, 1) for s in searches]


def trace(
    searches: Sequence[Search], measure: Measure, centres: Sequence[float], targets: Sequence[float]
) -> None:
    """Measure about each search's centre, until its curves cross all target detectabilities."""
    ladders = {
        search: [min(centre, search.task.largest_contrast) * _STEP**power for power in (-1, 0, 1)]
        for search, centre in zip(searches, centres, strict=True)
    }
    _advance(searches, measure, ladders.__getitem__)

    def wanted(search: Search) -> list[float]:
        curves = [search.detectabilities([name]) for name in search.observers]
        missing = [_aim(c, t, _STEP) for c in curves for t in targets if not _crosses(c, t)]
        if missing and max(missing) > _STEP * min(missing):
            return [min(missing), max(missing)]
        return missing[:1]  # a stage's observers are so alike that one contrast often serves both

    _advance(searches, measure, wanted)


def _advance(
    searches: Sequence[Search], measure: Measure, wanted: Callable[[Search], list[float]]
) -> None:
    """Measure what each search wants, until none wants a contrast that is possible and new."""
    for _ in range(_MOST_ROUNDS):
        requests = [
            (search, contrast)
            for search in searches
            for contrast in sorted({min(c, search.task.largest_contrast) for c in wanted(search)})
            if contrast not in search.found
        ]
        if not requests:
            return
        for (search, contrast), points in zip(requests, measure(requests), strict=True):
            search.found[contrast] = points


def _bracket(known: dict[float, float], target: float) -> tuple[float | None, float | None]:
    """The lowest contrast that reaches `target`, preceded by the one just below it."""
    above = min((contrast for contrast in known if known[contrast] >= target), default=None)
    return max((c for c in known if above is None or c < above), default=None), above


def _crosses(known: dict[float, float], target: float) -> bool:
    """Whether two measured points lie about `target`, and near enough to interpolate between."""
    below, above = _bracket(known, target)
    if not (below and above and known[below] > _FAINT and known[above] < _OBVIOUS):
        return False
    nearest = min(target / known[below], known[above] / target)
    return above / below < _STEP * _OVERSHOOT or nearest < _OVERSHOOT


def _aim(known: dict[float, float], target: float, leap: float) -> float:
    """The best guess at the contrast for `target`, at most a factor `leap` beyond those known."""
    below, above = _bracket(known, target)
    if below and above:
        share = math.log(target / known[below]) / math.log(known[above] / known[below])
        return below * (above / below) ** share
    if below:
        return below * min(target / known[below] * _OVERSHOOT, leap)
    lowest = min(known)
    return lowest / min(known[lowest] / target * _OVERSHOOT, leap)
