"""Reports of model observers, and of the people who took a reader study."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ldgpu.observers.cascade import Observation
from ldgpu.observers.maps import SQUARE_MILLIMETRE, VarianceMaps
from ldgpu.observers.reader_results import ReaderResults
from ldgpu.observers.system import ImagingSystem
from ldgpu.observers.tasks import Task
from ldgpu.report import observer_figures as figures
from ldgpu.report.page import Block, Plot, Report, Section, Table

OBSERVATION_PLOTS = ("maps", "system", "curves", "efficiency")
OBSERVATION_FILES = ("thresholds.csv", "curves.csv", "settings.json")
READER_PLOTS = ("readers",)
READER_FILES = ("readers.csv", "cascade.csv", "settings.json")

CURVES_CAPTION = (
    "Detectability against object contrast, with 95% intervals where pairs were sampled. "
    "Thresholds are read at the grey line."
)
GRID_CAVEAT = (
    "The efficiency from object to RF belongs to the object's grid as much as to the scanner: "
    "finer pixels hold more information that no pulse can carry. Quote the grid with it."
)


def observation_report(
    observation: Observation, tasks: Sequence[Task], system: ImagingSystem
) -> Report:
    """What `observe` found."""
    results: list[Block] = [
        Table(thresholds_table(observation, tasks), thresholds_caption(observation)),
        Plot("curves", figures.curves_figure(observation, tasks), CURVES_CAPTION),
    ]
    if observation.thresholds()["efficiency"].notna().any():
        caption = f"The efficiency of each stage, with 95% intervals. {GRID_CAVEAT}"
        results.append(Plot("efficiency", figures.efficiency_figure(observation, tasks), caption))
    maps = figures.maps_figure(tasks, exaggerated(observation, tasks))
    setting = [
        Plot("maps", maps, "Scattering variance in the two classes, exaggerated for display."),
        Plot("system", figures.system_figure(system), "The imaging system."),
    ]
    return Report(
        title="Where diagnostic information is lost",
        summary=(
            "At each stage of imaging, an observer needs some contrast between two classes of "
            f"lesion to choose rightly {observation.proportion_correct:.0%} of the time. The "
            "squared ratio of two such thresholds is the share of information that a stage keeps."
        ),
        sections=[
            Section("Thresholds and efficiencies", results),
            Section("Tasks and system", setting),
        ],
        methods=methods(observation.settings),
        files=observation_files(observation),
        usual_plots=OBSERVATION_PLOTS,
    )


def observation_files(observation: Observation) -> dict[str, pd.DataFrame | str]:
    """The contents of `OBSERVATION_FILES`."""
    settings = json.dumps(observation.settings, indent=2)
    contents = (observation.thresholds(), observation.points(), settings)
    return dict(zip(OBSERVATION_FILES, contents, strict=True))


def exaggerated(observation: Observation, tasks: Sequence[Task]) -> list[VarianceMaps]:
    """Each task's maps at five times the highest threshold, or as near as the task allows."""
    table = observation.thresholds()
    highest = table.groupby("task", sort=False)["contrast_mm2"].max() * SQUARE_MILLIMETRE
    return [task.maps(min(5 * highest[task.label], task.largest_contrast)) for task in tasks]


def thresholds_table(observation: Observation, tasks: Sequence[Task]) -> pd.DataFrame:
    """The thresholds as text for people."""
    table = observation.thresholds()
    return pd.DataFrame(
        {
            "Task": table["task"].map({task.label: figures.task_title(task) for task in tasks}),
            "Observer": table["observer"].map(figures.OBSERVER_NAMES),
            "Images": table["processing"].map(figures.PROCESSING_NAMES).fillna(""),
            "Threshold (mm²)": _with_intervals(table.filter(like="contrast")),
            "Efficiency (%)": _with_intervals(100 * table.filter(like="efficiency")),
        }
    )


def thresholds_caption(observation: Observation) -> str:
    """What `thresholds_table` shows."""
    return (
        f"The object contrast that gives {observation.proportion_correct:.0%} correct, with 95% "
        "intervals where it was sampled. Efficiency is relative to the object for RF, and to RF "
        "for the others."
    )


def methods(settings: Mapping[str, Any]) -> str:
    """A paragraph that says how an observation was made."""
    system = dict(settings["system"])
    (rows, columns), (axial, lateral) = system.pop("shape"), system.pop("spacing_m")
    snr_db, tasks = system.pop("snr_db"), "; ".join(map(_listed, settings["tasks"]))
    ideal = (
        "were computed exactly, from the eigenvalues of the two classes' covariances"
        if settings["exact"]
        else "were sampled, the latter by conjugate gradients"
    )
    return (
        f"The analysis follows Abbey et al., Proc. SPIE 6146, 61460O (2006), in ldgpu "
        f"{settings['ldgpu']}. Objects were independent Gaussian pixels on a periodic grid of "
        f"{rows} by {columns}, spaced {axial * 1e6:.4g} µm axially and {lateral * 1e6:.4g} µm "
        f"laterally. Tasks: {tasks}. RF data were the object convolved with a pulse "
        f"({_listed(system)}), plus white noise {snr_db:g} dB below the background's echo. "
        "Envelopes were the magnitude of the analytic signal, with or without a Wiener filter "
        "tuned to the background. Images kept every second row, in 256 linear grey levels with "
        f"white at 3.5 times the background's RMS. The object and RF observers {ideal}. The "
        "Smith-Wagner observer saw the envelope before decimation. The Hotelling observer saw "
        "the squared image through five Gaussian channels with half maxima at 0.4 to 6.4 "
        "cycles/mm, and was trained on the pairs that it scored. Each sampled point used "
        f"{settings['pairs']:,} pairs (seed {settings['seed']}), with the same draws in both "
        "classes and at all contrasts. Thresholds were interpolated between log detectability "
        "and log contrast, and intervals come from the variance of the ROC area over pairs."
    )


def readers_report(results: ReaderResults) -> Report:
    """What a reader study found."""
    key, readers = results.key, results.readers
    numbers = {name: number for number, name in enumerate(readers["reader"].unique(), start=1)}
    each = pd.DataFrame(
        {
            "Reader": readers["reader"].map(numbers),
            "Name": readers["reader"],
            "Images": readers["processing"].map(figures.PROCESSING_NAMES),
            "Correct (%)": _with_intervals(100 * readers.filter(like="proportion_correct")),
        }
    )
    caption = "Each reader's proportion correct, with 95% intervals. Chance is the grey line."
    plot = Plot("readers", figures.readers_figure(readers), caption)
    cascade = Table(
        cascade_table(results),
        "The readers' mean, with 95% intervals. Each efficiency is taken at the "
        "readers' own proportion correct, and the first three multiply to the last.",
    )
    scope = (
        "Intervals treat readers and cases as crossed random effects."
        if len(numbers) > 1
        else "With one reader, intervals hold for that reader alone."
    )
    settings = {**key.settings, "study": key.study, "comparison": vars(results.comparison)}
    contents = (readers, results.cascade, json.dumps(settings, indent=2))
    return Report(
        title=f"Reader study {key.study}",
        summary=f"{results.comparison}.",
        sections=[
            Section("From object to reader", [cascade, *results.notes, GRID_CAVEAT]),
            Section("Readers", [plot, Table(each.sort_values("Reader", kind="stable"))]),
        ],
        methods=(
            f"Each reader made {key.trials} two-alternative forced choices on standard images, "
            "and as many on Wiener-filtered images of the same RF data, at an object contrast of "
            f"{key.contrast / SQUARE_MILLIMETRE:.3g} mm². {scope} {methods(key.settings)}"
        ),
        files=dict(zip(READER_FILES, contents, strict=True)),
    )


def cascade_table(results: ReaderResults) -> pd.DataFrame:
    """The whole cascade as text for people."""
    table = results.cascade
    columns = {
        "Correct": "proportion_correct",
        "Object to RF": "rf_efficiency",
        "RF to envelope": "envelope_efficiency",
        "Envelope to reader": "human_efficiency",
        "Overall": "overall_efficiency",
    }
    shown = {
        f"{title} (%)": _with_intervals(100 * table.filter(like=name))
        for title, name in columns.items()
    }
    return pd.DataFrame({"Images": table["processing"].map(figures.PROCESSING_NAMES), **shown})


def _with_intervals(columns: pd.DataFrame) -> list[str]:
    """Each row's value, followed by its interval if two more columns give one."""

    def shown(value: float) -> str:
        return "\N{EN DASH}" if np.isnan(value) else f"{value:#.3g}".removesuffix(".")

    return [
        shown(value)
        if not ends or np.isnan(value) or ends[0] == ends[1]
        else f"{shown(value)} ({shown(ends[0])} to {shown(ends[1])})"
        for value, *ends in columns.to_numpy()
    ]


def _listed(settings: Mapping[str, Any]) -> str:
    return ", ".join(
        f"{name} = {value:.6g}" if isinstance(value, float) else f"{name} = {value}"
        for name, value in settings.items()
    )
