"""Readers' answers, turned into the last stage of the cascade and a paired comparison."""

import math
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from ldgpu.core.errors import InputError
from ldgpu.observers.cascade import Observation
from ldgpu.observers.chain import PROCESSINGS
from ldgpu.observers.curves import Curve
from ldgpu.observers.maps import SQUARE_MILLIMETRE
from ldgpu.observers.performance import Performance, with_interval
from ldgpu.observers.reader_files import Answers, StudyKey


@dataclass(frozen=True)
class Comparison:
    """Proportion correct on Wiener-filtered images less that on standard ones, case by case.

    Attributes:
        difference: The mean over readers and cases.
        low: The lower end of its 95% interval.
        high: The upper end.
        p_value: Two-sided, against no difference.
    """

    difference: float
    low: float
    high: float
    p_value: float

    def __str__(self) -> str:
        return (
            f"Wiener less standard: {100 * self.difference:+.1f} percentage points (95% interval "
            f"{100 * self.low:+.1f} to {100 * self.high:+.1f}, p = {self.p_value:.2g})"
        )


@dataclass(frozen=True, eq=False)
class ReaderResults:
    """What a reader study found.

    Attributes:
        key: Of the study.
        readers: A row for each reader and processing.
        cascade: A row for each processing: the readers' mean, the contrast at which each model
            observer does as well, and the efficiencies of each stage and of the whole.
        comparison: Of the two processings.
        notes: Why any efficiency is missing.
    """

    key: StudyKey
    readers: pd.DataFrame
    cascade: pd.DataFrame
    comparison: Comparison
    notes: tuple[str, ...]


def score_readers(key: StudyKey, answers: Sequence[Answers]) -> ReaderResults:
    """Mark the answers of one reader or more.

    With several readers, intervals allow for other readers as well as other cases. With one,
    they hold for that reader alone.
    """
    if not answers:
        raise InputError("Give the answers of at least one reader.")
    marks = np.stack([key.marks(own) for own in answers], axis=1).astype(float)
    name, count = Counter(own.reader for own in answers).most_common(1)[0]
    if count > 1:
        raise InputError(f"The reader {name!r} appears {count} times. Give each reader once.")
    readers = [
        {"reader": own.reader, "processing": processing, **_columns(_performance(row[None]))}
        for processing, rows in zip(PROCESSINGS, marks, strict=True)
        for own, row in zip(answers, rows, strict=True)
    ]
    cascade, notes = [], []
    for processing, rows in zip(PROCESSINGS, marks, strict=True):
        performance = _performance(rows)
        stages = _cascade(key, processing, performance)
        cascade.append({"processing": processing, **_columns(performance), **stages})
        if any(map(math.isnan, stages.values())):
            advice = (
                "Repeat the study at a contrast that gives about 80%."
                if math.isnan(stages["human_efficiency"])
                else "More readers or more trials would narrow the interval."
            )
            notes.append(
                f"On {processing} images the readers got {performance}. That lies partly or wholly "
                f"beyond the model observers' curves, so some efficiencies are missing. {advice}"
            )
    comparison = _comparison(marks[1] - marks[0])
    return ReaderResults(key, pd.DataFrame(readers), pd.DataFrame(cascade), comparison, (*notes,))


def _variance(values: np.ndarray) -> tuple[float, float]:
    """That of the mean of (reader, case) values, and its degrees of freedom.

    Readers and cases are crossed random effects: all readers saw the same cases, so more
    readers do not average away the luck of the cases. The freedom is Satterthwaite's.
    """
    readers, cases = values.shape
    by_case = readers * values.mean(axis=0).var(ddof=1)
    if readers == 1:
        return by_case / cases, cases - 1
    by_reader = cases * values.mean(axis=1).var(ddof=1)
    residuals = values - values.mean(axis=0) - values.mean(axis=1, keepdims=True) + values.mean()
    noise = (residuals**2).sum() / ((readers - 1) * (cases - 1))
    by_reader = max(by_reader, noise)  # readers cannot agree better than chance lets them
    total = by_reader + max(by_case - noise, 0)
    spread = by_reader**2 / (readers - 1) + by_case**2 / (cases - 1)
    return total / values.size, max(total**2 / spread, readers - 1) if spread else cases - 1


def _performance(marks: np.ndarray) -> Performance:
    variance, freedom = _variance(marks)
    return with_interval(float(marks.mean()), variance, trials=marks.shape[1], freedom=freedom)


def _comparison(differences: np.ndarray) -> Comparison:
    mean, (variance, freedom) = float(differences.mean()), _variance(differences)
    error = max(math.sqrt(variance), 1 / differences.shape[1])  # no finer than one case
    margin = error * float(stdtrit(freedom, 0.975))
    p_value = 2 * float(stdtr(freedom, -abs(mean) / error))
    return Comparison(mean, max(mean - margin, -1.0), min(mean + margin, 1.0), p_value)


def _columns(performance: Performance) -> dict[str, Any]:
    return {
        "proportion_correct": performance.proportion_correct,
        "proportion_correct_low": performance.low,
        "proportion_correct_high": performance.high,
        "detectability": performance.detectability,
    }


def _cascade(key: StudyKey, processing: str, human: Performance) -> dict[str, float]:
    """Thresholds at the readers' own performance (Abbey 2006, Figure 4), and their ratios."""
    models, task = (
        Observation(key.curves, human.proportion_correct, key.settings),
        key.curves[0].task,
    )
    images = models.curve(task, "hotelling", processing)
    scatter, rf, envelope = (
        _contrast(curve, human.proportion_correct)
        for curve in (models.curve(task, "object"), models.curve(task, "rf"), images)
    )
    return {
        "object_contrast_mm2": scatter / SQUARE_MILLIMETRE,
        "rf_contrast_mm2": rf / SQUARE_MILLIMETRE,
        "envelope_contrast_mm2": envelope / SQUARE_MILLIMETRE,
        "human_contrast_mm2": key.contrast / SQUARE_MILLIMETRE,
        "rf_efficiency": (scatter / rf) ** 2,
        "envelope_efficiency": (rf / envelope) ** 2,
        "human_efficiency": (envelope / key.contrast) ** 2,
        "human_efficiency_low": (_contrast(images, human.low) / key.contrast) ** 2,
        "human_efficiency_high": (_contrast(images, human.high) / key.contrast) ** 2,
        "overall_efficiency": (scatter / key.contrast) ** 2,
    }


def _contrast(curve: Curve, proportion_correct: float) -> float:
    """NaN beyond the curve: readers at chance or at 100% still have a paired comparison."""
    with suppress(InputError):
        return curve.threshold(proportion_correct).contrast
    return math.nan
