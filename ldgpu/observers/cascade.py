"""Thresholds at each stage of imaging, and the efficiencies that show where information is lost."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ldgpu.backends.selection import use_device
from ldgpu.core import checks
from ldgpu.core.errors import InputError
from ldgpu.core.progress import Progress, silent
from ldgpu.core.version import VERSION
from ldgpu.observers import exact as exactly
from ldgpu.observers.chain import Chain
from ldgpu.observers.curves import Curve, Point, operating_point
from ldgpu.observers.envelope import channel_responses
from ldgpu.observers.maps import SQUARE_MILLIMETRE
from ldgpu.observers.performance import detectability
from ldgpu.observers.sampling import OBSERVERS, STAGES, Experiment, check_pairs, sample
from ldgpu.observers.search import Search, locate, trace
from ldgpu.observers.system import ImagingSystem
from ldgpu.observers.tasks import Task

SETTINGS = ("ldgpu", "tasks", "system", "proportion_correct", "pairs", "exact", "seed")
"""The names in every observation's settings."""

_PILOT_PAIRS = 64


@dataclass(frozen=True, eq=False)
class Observation:
    """What `observe` found.

    Attributes:
        curves: One for each task, observer and processing.
        proportion_correct: Where thresholds are read.
        settings: How it was measured, as JSON values.
    """

    curves: tuple[Curve, ...]
    proportion_correct: float
    settings: Mapping[str, Any]

    def curve(self, task: int | str, observer: str, processing: str = "") -> Curve:
        """The curve of one task, by its number or a user's name for it."""
        curves = {(c.task, c.observer, c.processing): c for c in self.curves}
        if (key := (task, observer, processing)) not in curves:
            raise InputError(f"There is no curve {key}. There are: {', '.join(map(str, curves))}.")
        return curves[key]

    def channel_response(
        self, task: int | str, processing: str, frequency: np.ndarray
    ) -> np.ndarray:
        """The filter that the Hotelling observer learnt near its threshold, with a peak of 1.

        `frequency` is radial, in cycles per metre.
        """
        curve = self.curve(task, "hotelling", processing)
        point = curve.nearest(curve.threshold(self.proportion_correct).contrast)
        response = np.array(point.channel_weights) @ channel_responses(frequency)
        return response / np.abs(response).max()

    def thresholds(self) -> pd.DataFrame:
        """A row for each curve: its threshold contrast, and its efficiency with 95% intervals.

        Efficiency is the squared ratio of thresholds, relative to the stage before: RF to the
        object, and envelope to RF. It is missing where that stage was not observed.
        """
        found = {curve: curve.threshold(self.proportion_correct) for curve in self.curves}
        earlier = {(c.task, c.observer): threshold for c, threshold in found.items()}
        rows = []
        for curve, own in found.items():
            stage = "rf" if curve.processing else {"rf": "object"}.get(curve.observer, "")
            efficiency = margin = np.nan
            if before := earlier.get((curve.task, stage)):
                efficiency = (before.contrast / own.contrast) ** 2
                margin = np.exp(np.hypot(*(np.log(t.high / t.low) for t in (own, before))))
            rows.append(
                _names(curve)
                | {
                    "proportion_correct": self.proportion_correct,
                    "contrast_mm2": own.contrast / SQUARE_MILLIMETRE,
                    "contrast_low_mm2": own.low / SQUARE_MILLIMETRE,
                    "contrast_high_mm2": own.high / SQUARE_MILLIMETRE,
                    "efficiency": efficiency,
                    "efficiency_low": efficiency / margin,
                    "efficiency_high": efficiency * margin,
                    "relative_to": stage if before else "",
                }
            )
        return pd.DataFrame(rows)

    def points(self) -> pd.DataFrame:
        """A row for each measured point of the psychometric curves, with 95% intervals."""
        return pd.DataFrame(
            _names(curve)
            | {
                "contrast_mm2": point.contrast / SQUARE_MILLIMETRE,
                "proportion_correct": point.performance.proportion_correct,
                "proportion_correct_low": point.performance.low,
                "proportion_correct_high": point.performance.high,
                "detectability": point.performance.detectability,
                "detectability_low": point.performance.detectability_interval[0],
                "detectability_high": point.performance.detectability_interval[1],
            }
            for curve in self.curves
            for point in curve.points
        )


def observe(
    tasks: Task | Sequence[Task],
    system: ImagingSystem | None = None,
    *,
    observers: Collection[str] = OBSERVERS,
    proportion_correct: float = 0.8,
    span: Sequence[float] = (),
    pairs: int = 1600,
    exact: bool = True,
    seed: int = 0,
    device: str = "auto",
    progress: Progress = silent,
) -> Observation:
    """Find the contrast that each observer needs in each task (Abbey 2006, section 2).

    Args:
        tasks: One or more, such as ``LesionTask("spiculation")``.
        system: By default, the Gaussian pulse on the tasks' grid.
        observers: Any of "object", "rf", "smith_wagner" and "hotelling". The last two see both
            standard and Wiener-filtered images.
        proportion_correct: Where thresholds are read. A curve that cannot reach it is an error.
        span: Further proportions correct that the curves should cover, where they can.
        pairs: How many frames of each class a sampled observer scores at each contrast.
        exact: False samples the object and RF observers too: slow, but for lesions of any size.
        seed: Fixes the draws, whatever the device.
        device: "auto", "cpu" or "cuda", for what is sampled.
        progress: Is told how the work advances.
    """
    tasks = checked_tasks(tasks)
    system = system or ImagingSystem.gaussian(tasks[0].grid)
    for task in tasks:
        system.check_grid(task.grid)
    shares = proportion_correct, *checks.finite_array("span", span).ravel()
    targets = [detectability(operating_point(share)) for share in shares]
    pairs, seed = check_pairs(pairs), checks.whole_number("seed", seed, 0)
    searches = _searches(tasks, [observers] if isinstance(observers, str) else observers)
    solved = [search for search in searches if exact and search.stage in search.observers]
    sampled = [search for search in searches if search not in solved]
    with use_device(device) as dev:
        _solve(solved, system, targets, progress)
        _reached(solved, proportion_correct)  # before the long part
        _simulate(sampled, Chain(system, dev), targets, pairs, seed, progress)
    settings = {
        "ldgpu": VERSION,
        "tasks": [task.settings() for task in tasks],
        "system": system.settings(),
        "proportion_correct": float(proportion_correct),
        "pairs": pairs,
        "exact": exact,
        "seed": seed,
    }
    return Observation(_reached(searches, proportion_correct), float(proportion_correct), settings)


def _reached(searches: Sequence[Search], proportion_correct: float) -> tuple[Curve, ...]:
    """The searches' curves, each of which must have a threshold."""
    curves = tuple(curve for search in searches for curve in search.curves())
    for curve in curves:
        curve.threshold(proportion_correct)
    return curves


def checked_tasks(tasks: Any) -> list[Task]:
    """One task or several, as a list."""
    tasks = list(tasks) if isinstance(tasks, Sequence) else [tasks]
    if not tasks or not all(isinstance(task, Task) for task in tasks):
        raise InputError("Give one task or more, such as LesionTask('detection') or MapTask(maps).")
    if len({task.label for task in tasks}) < len(tasks):
        raise InputError("Two tasks have the same name. Give each task once.")
    return tasks


def _searches(tasks: Sequence[Task], observers: Collection[str]) -> list[Search]:
    if not (chosen := {checks.one_of("observer", name, OBSERVERS) for name in observers}):
        raise InputError(f"Give at least one observer of: {', '.join(OBSERVERS)}.")
    stages = {stage: tuple(n for n in names if n in chosen) for stage, names in STAGES.items()}
    return [
        Search(task, stage, names) for task in tasks for stage, names in stages.items() if names
    ]


def _solve(
    searches: Sequence[Search], system: ImagingSystem, targets: Sequence[float], progress: Progress
) -> None:
    """Trace the exact curves."""
    gains_of = {"object": exactly.object_gains, "rf": exactly.RfModes(system).gains}
    largest_gains: dict[Search, np.ndarray] = {}

    def point(search: Search, contrast: float) -> dict[str, Point]:
        task, solve = search.task, gains_of[search.stage]
        if task.is_linear:  # one decomposition gives the whole curve
            if search not in largest_gains:
                largest_gains[search] = solve(task.maps(task.largest_contrast))
            gains = largest_gains[search] * (contrast / task.largest_contrast)
        else:
            gains = solve(task.maps(contrast))
        return {search.stage: Point(contrast, exactly.performance_of(gains))}

    def measure(requests: list[tuple[Search, float]]) -> list[dict[str, Point]]:
        return [point(*request) for request in requests]

    for done, search in enumerate(searches):
        progress("Solving the ideal observers", done, len(searches))
        trace([search], measure, locate([search], measure, targets[0], 0.01), targets)
        progress("Solving the ideal observers", done + 1, len(searches))


def _simulate(
    searches: Sequence[Search],
    chain: Chain,
    targets: Sequence[float],
    pairs: int,
    seed: int,
    progress: Progress,
) -> None:
    """Trace the sampled curves, about contrasts that a pilot with few pairs has found."""

    def measure(
        requests: list[tuple[Search, float]], count: int, activity: str
    ) -> list[dict[str, Point]]:
        experiments = [Experiment(s.task.maps(contrast), s.stage) for s, contrast in requests]
        return sample(chain, experiments, count, seed, progress=progress, activity=activity)

    pilots = [Search(search.task, search.stage, search.observers) for search in searches]
    pilot = partial(measure, count=min(pairs, _PILOT_PAIRS), activity="Choosing contrasts")
    full = partial(measure, count=pairs, activity=f"Scoring {pairs:,} pairs")
    trace(searches, full, locate(pilots, pilot, targets[0], 0.15), targets)


def _names(curve: Curve) -> dict[str, Any]:
    return {"task": curve.task, "observer": curve.observer, "processing": curve.processing}
