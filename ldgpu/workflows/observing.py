"""Model observers and reader studies, from options and files to a report."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from ldgpu.core import checks
from ldgpu.core.errors import InputError
from ldgpu.core.progress import Progress, silent
from ldgpu.io.outputs import AnyPath
from ldgpu.observers.cascade import observe
from ldgpu.observers.reader_files import Answers, StudyKey
from ldgpu.observers.reader_results import ReaderResults, score_readers
from ldgpu.observers.reader_study import reader_study
from ldgpu.observers.sampling import OBSERVERS
from ldgpu.report import observer_reports as reports
from ldgpu.report.page import check_report, write_report
from ldgpu.report.reader_page import reader_page
from ldgpu.workflows.observer_setup import SystemOptions, TaskOptions

STUDY_PAGE, STUDY_KEY = "study.html", "key.json"


@dataclass(frozen=True, kw_only=True)
class ReaderOptions:
    """Those of `reader_study`, and the number of trials between breaks."""

    contrast: float | None = None
    trials: int = 400
    practice: int = 100
    break_every: int = 100

    def __post_init__(self) -> None:
        checks.whole_number("The trials between breaks", self.break_every)


def write_observation(
    folder: AnyPath,
    task_options: TaskOptions,
    system_options: SystemOptions,
    *,
    readers: ReaderOptions | None = None,
    observers: Collection[str] = OBSERVERS,
    proportion_correct: float = 0.8,
    pairs: int = 1600,
    exact: bool = True,
    seed: int = 0,
    device: str = "auto",
    overwrite: bool = False,
    progress: Progress = silent,
) -> tuple[Path, pd.DataFrame]:
    """Run `observe` and write its report; with `readers`, a study's page and key as well.

    Returns the report's page, and the thresholds as text for people.
    """
    files = [*reports.OBSERVATION_FILES, *([STUDY_PAGE, STUDY_KEY] if readers else [])]
    inputs = filter(None, [*(task_options.maps or ()), system_options.pulse])
    plots = reports.OBSERVATION_PLOTS
    check_report(folder, plots=plots, files=files, overwrite=overwrite, inputs=inputs)
    tasks = task_options.build()
    if readers and (len(tasks) > 1 or set(observers) != set(OBSERVERS)):
        raise InputError("A reader study takes one --task, or --maps, and no --observer.")
    system = system_options.build(tasks[0].grid, device)
    shared: dict[str, Any] = {
        "proportion_correct": proportion_correct,
        "pairs": pairs,
        "exact": exact,
        "seed": seed,
        "device": device,
        "progress": progress,
    }
    study_files = {}
    if readers:
        size: dict[str, Any] = {"trials": readers.trials, "practice": readers.practice}
        study = reader_study(tasks[0], system, contrast=readers.contrast, **size, **shared)
        page = reader_page(study, break_every=readers.break_every)
        study_files = {STUDY_KEY: study.key.as_json(), STUDY_PAGE: page}
    observation = (
        study.observation if readers else observe(tasks, system, observers=observers, **shared)
    )
    report = reports.observation_report(observation, tasks, system)
    report = replace(report, files={**report.files, **study_files})
    written = write_report(report, folder, overwrite=overwrite, progress=progress)
    return written, reports.thresholds_table(observation, tasks)


def write_reader_results(
    folder: AnyPath, key: AnyPath, answers: Sequence[AnyPath], *, overwrite: bool = False
) -> tuple[Path, ReaderResults]:
    """Mark the readers' files against the key, and write the report. Returns its page too."""
    plots, files = reports.READER_PLOTS, reports.READER_FILES
    check_report(folder, plots=plots, files=files, overwrite=overwrite, inputs=[key, *answers])
    results = score_readers(StudyKey.read(key), [Answers.read(path) for path in answers])
    return write_report(reports.readers_report(results), folder, overwrite=overwrite), results
