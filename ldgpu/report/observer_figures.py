"""Figures of tasks, observers and efficiencies."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.ticker import FormatStrFormatter, LogLocator, NullFormatter

from ldgpu.core.grid import Grid
from ldgpu.observers.cascade import Observation
from ldgpu.observers.chain import PROCESSINGS
from ldgpu.observers.envelope import CHANNELS, channel_responses, channel_templates
from ldgpu.observers.maps import SQUARE_MILLIMETRE, VarianceMaps
from ldgpu.observers.performance import detectability
from ldgpu.observers.pulses import frequencies
from ldgpu.observers.system import ImagingSystem
from ldgpu.observers.tasks import Task
from ldgpu.report.figures import COLOURS, new_figure, plain

OBSERVER_NAMES = {
    "object": "Object",
    "rf": "RF",
    "smith_wagner": "Smith-Wagner",
    "hotelling": "Hotelling",
}
PROCESSING_NAMES = {"standard": "standard", "wiener": "Wiener"}

_COLOURS = {"object": COLOURS[6], "rf": COLOURS[2], "standard": COLOURS[0], "wiener": COLOURS[1]}
_MARKERS = {"standard": "^", "wiener": "s"}


def task_title(task: Task) -> str:
    """Such as "3. Soft boundary", or a user's own name."""
    if isinstance(task.label, str):
        return task.name
    return f"{task.label}. {task.name.replace('_', ' ').capitalize()}"


def maps_figure(tasks: Sequence[Task], maps: Sequence[VarianceMaps]) -> Figure:
    """Each task's two variance maps, and their difference."""
    figure = new_figure(*((2 * len(tasks) + 1.5, 6.6) if len(tasks) > 1 else (11, 2.9)))
    shape = (3, len(tasks)) if len(tasks) > 1 else (1, 3)
    panels = figure.subplots(*shape, sharex=True, sharey=True, squeeze=False)
    brightest = max(max(pair.benign.max(), pair.malignant.max()) for pair in maps)
    for column, task, pair in zip(panels.reshape(3, -1).T, tasks, maps, strict=True):
        difference = pair.difference / np.abs(pair.difference).max()
        drawn = [
            _picture(column[0], pair.malignant, pair.grid, "gray", 0, brightest),
            _picture(column[1], pair.benign, pair.grid, "gray", 0, brightest),
            _picture(column[2], difference, pair.grid, "RdBu_r", -1, 1),
        ]
        contrast = f"C = {pair.contrast / SQUARE_MILLIMETRE:.2g} mm²"
        column[0].set_title(f"{plain(task_title(task))}\n{contrast}", fontsize="medium")
    labels = ("Malignant variance", "Benign variance", "Difference / its peak")
    for axes, image, label in zip(column, drawn, labels, strict=True):
        figure.colorbar(image, cax=axes.inset_axes((1.05, 0, 0.06, 1)), label=label)
    _outer_labels(figure)
    return figure


def system_figure(system: ImagingSystem) -> Figure:
    """The pulse, and the frequencies at which its echo beats the noise."""
    figure = new_figure(9, 3.8)
    left, right = figure.subplots(1, 2)
    (rows, columns), (axial, lateral) = system.grid.shape, system.grid.spacing
    offsets = Grid(
        x=(np.arange(columns) - columns // 2) * lateral, z=(np.arange(rows) - rows // 2) * axial
    )
    pulse = system.pulse / np.abs(system.pulse).max()
    drawn = _picture(left, pulse, offsets, "RdBu_r", -1, 1)
    strong = np.abs(pulse) > 0.01
    extents = np.abs(offsets.z[strong.any(axis=1)]), np.abs(offsets.x[strong.any(axis=0)])
    reach = 1.5e3 * max(axial, *(extent.max() for extent in extents))
    left.set(xlim=(-reach, reach), ylim=(reach, -reach), title="Pulse")
    figure.colorbar(drawn, ax=left, label="RF amplitude / its peak")
    kz, kx = (np.fft.fftshift(k.ravel()) / 1e3 for k in frequencies(system.grid))
    extent = (kx[0], kx[-1], kz[0], kz[-1])
    passband = np.fft.fftshift(system.passband)
    drawn = right.imshow(passband, "cividis", vmin=0, vmax=1, origin="lower", extent=extent)
    right.set(xlabel="Lateral frequency (cycles/mm)", ylabel="Axial frequency (cycles/mm)")
    right.set(ylim=(0, kz[-1]), aspect="auto", title="Passband")
    figure.colorbar(drawn, ax=right, label="Echo / (echo + noise)")
    return figure


def examples_figure(examples: Mapping[str, np.ndarray], grid: Grid) -> Figure:
    """An 8-bit (class, z, x) pair of images by each processing."""
    figure = new_figure(11, 3.1)
    panels = iter(figure.subplots(1, 2 * len(examples), sharex=True, sharey=True))
    for processing, pair in examples.items():
        for kind, image in zip(("Benign", "Malignant"), pair, strict=True):
            drawn = _picture(axes := next(panels), image, grid, "gray", 0, 255)
            axes.set_title(f"{kind}, {PROCESSING_NAMES[processing]}", fontsize="medium")
    figure.colorbar(drawn, cax=axes.inset_axes((1.05, 0, 0.05, 1)), label="Grey level")
    _outer_labels(figure)
    return figure


def channels_figure(
    observation: Observation, tasks: Sequence[Task], maps: VarianceMaps, grid: Grid
) -> Figure:
    """The channels of `maps` on the images' `grid`, and the filter learnt in each task."""
    figure = new_figure(11, 8.2)
    halves = figure.add_gridspec(2, 1, height_ratios=(1, 2.15))
    top, bottom = figure.add_subfigure(halves[0]), figure.add_subfigure(halves[1])
    pixel = grid.spacing[1]
    panels = top.subplots(1, len(CHANNELS), sharex=True, sharey=True)
    for axes, template, cutoff in zip(panels, channel_templates(maps, grid), CHANNELS, strict=True):
        drawn = _picture(axes, template / np.abs(template).max(), grid, "RdBu_r", -1, 1)
        axes.set_title(f"{cutoff * pixel:.2g} cycles/pixel", fontsize="medium")
        axes.label_outer()
    top.colorbar(drawn, cax=axes.inset_axes((1.05, 0, 0.06, 1)), label="Weight / its peak")
    frequency = np.linspace(0, 0.5 / pixel, 400)
    first, *others = bottom.subplots(2, math.ceil((len(tasks) + 1) / 2), sharex=True).ravel()
    first.plot(frequency * pixel, channel_responses(frequency).T, color="0.25", linewidth=1)
    first.set(title="The five filters", ylabel="Response")
    for axes, task in zip(others, tasks, strict=False):
        axes.axhline(0, color="0.8", linewidth=0.8)
        for name in PROCESSINGS:
            response = observation.channel_response(task.label, name, frequency)
            axes.plot(frequency * pixel, response, _COLOURS[name], label=PROCESSING_NAMES[name])
        axes.set(title=plain(task_title(task)), ylim=(-1.05, 1.05))
    others[0].legend(frameon=False)
    bottom.supxlabel("Radial frequency (cycles/pixel)", fontsize="medium")
    return figure


def curves_figure(observation: Observation, tasks: Sequence[Task]) -> Figure:
    """Detectability against contrast, with a panel for each task."""
    columns = min(len(tasks) + 1, 3)
    rows = math.ceil((len(tasks) + 1) / columns)
    figure = new_figure(3.7 * columns, 3.3 * rows)
    panels = figure.subplots(rows, columns).ravel()
    table, target = observation.points(), detectability(observation.proportion_correct)
    table = table[table["detectability"].between(target / 8, 6)]
    for axes, task in zip(panels, tasks, strict=False):
        axes.axhline(target, color="0.75", linewidth=0.8)
        own = table[table["task"] == task.label]
        for (observer, processing), points in own.groupby(["observer", "processing"], sort=False):
            _draw_curve(axes, points, observer, processing)
        axes.set(xscale="log", yscale="log", title=plain(task_title(task)))
        axes.set(xlabel="Object contrast (mm²)", ylabel="Detectability $d_A$")
        _plain_ticks(axes.xaxis, (1, 3))
        _plain_ticks(axes.yaxis, (1, 2, 5))
    for spare in panels[len(tasks) :]:
        spare.set_axis_off()
    panels[len(tasks)].legend(*panels[0].get_legend_handles_labels(), loc="center", frameon=False)
    return figure


def efficiency_figure(observation: Observation, tasks: Sequence[Task]) -> Figure:
    """The efficiency of each stage that was observed together with the one before."""
    table = observation.thresholds()
    titles = {"object": "Object to RF", "rf": "RF to envelope"}
    stages = {stage: table[table["relative_to"] == stage] for stage in titles}
    stages = {stage: rows for stage, rows in stages.items() if len(rows)}
    figure = new_figure(len(stages) * (2.5 + 0.6 * len(tasks)) + 0.5, 4.4)
    panels = figure.subplots(1, len(stages), sharey=True, squeeze=False)[0]
    for axes, (stage, rows) in zip(panels, stages.items(), strict=True):
        series = rows.groupby(["observer", "processing"], sort=False)
        for index, ((observer, processing), own) in enumerate(series):
            offset = 0.17 * (index - (series.ngroups - 1) / 2)
            _draw_estimates(
                axes,
                np.arange(len(tasks)) + offset,
                100 * own.filter(like="efficiency"),
                observer,
                processing,
            )
        names = [plain(task_title(task)).replace(" ", "\n") for task in tasks]
        axes.set_xticks(range(len(tasks)), names, fontsize="small")
        axes.set(yscale="log", title=titles[stage], xlim=(-0.6, len(tasks) - 0.4))
        axes.grid(axis="y", color="0.9")
        _plain_ticks(axes.yaxis, (1, 3))
    panels[0].set_ylabel("Efficiency (%)")
    figure.legend(loc="outside lower center", ncols=5 if len(tasks) > 3 else 3, frameon=False)
    return figure


def readers_figure(readers: pd.DataFrame) -> Figure:
    """Each reader's proportion correct under both processings."""
    names = list(readers["reader"].unique())
    figure = new_figure(min(4 + 0.6 * len(names), 12), 3.6)
    axes = figure.add_subplot(ylabel="Correct (%)", xlim=(-0.6, len(names) - 0.4))
    for offset, processing in zip((-0.1, 0.1), PROCESSINGS, strict=True):
        own = readers[readers["processing"] == processing].filter(like="proportion_correct")
        _draw_estimates(axes, np.arange(len(names)) + offset, 100 * own, "", processing)
    axes.axhline(50, color="0.75", linewidth=0.8)
    axes.set_xticks(range(len(names)), [str(number + 1) for number in range(len(names))])
    axes.set_xlabel("Reader")
    figure.legend(loc="outside right upper", frameon=False)
    return figure


def _draw_estimates(
    axes: Axes,
    positions: np.ndarray,
    values: pd.DataFrame,
    observer: str,
    processing: str,
    *,
    joined: bool = False,
) -> None:
    """Markers with error bars, from three columns: the value, and its interval's ends."""
    value, low, high = values.to_numpy().T
    colour, hollow = _COLOURS[processing or observer], observer == "smith_wagner"
    names = (OBSERVER_NAMES.get(observer), PROCESSING_NAMES.get(processing))
    axes.errorbar(
        positions,
        value,
        np.maximum([value - low, high - value], 0),
        color=colour,
        marker=_MARKERS.get(processing, "o"),
        markersize=3 if joined and not processing else 5.5,
        markerfacecolor="white" if hollow else colour,
        linestyle=("--" if hollow else "-") if joined else "none",
        linewidth=1.1,
        label=", ".join(filter(None, names)),
    )


def _draw_curve(axes: Axes, points: pd.DataFrame, observer: str, processing: str) -> None:
    contrasts, values = points["contrast_mm2"].to_numpy(), points.filter(like="detectability")
    _draw_estimates(axes, contrasts, values.clip(lower=0.01), observer, processing, joined=True)


def _picture(
    axes: Axes, values: np.ndarray, grid: Grid, colours: str, low: float, high: float
) -> AxesImage:
    (axial, lateral), x, z = np.multiply(grid.spacing, 500), 1e3 * grid.x, 1e3 * grid.z
    extent = (x[0] - lateral, x[-1] + lateral, z[-1] + axial, z[0] - axial)
    axes.set(xlabel="x (mm)", ylabel="z (mm)")
    return axes.imshow(values, colours, vmin=low, vmax=high, extent=extent)


def _outer_labels(figure: Figure) -> None:
    for axes in figure.axes:
        if axes.get_subplotspec():
            axes.label_outer()


def _plain_ticks(axis: Axis, multiples: tuple[int, ...]) -> None:
    axis.set_major_locator(LogLocator(subs=multiples))
    axis.set_major_formatter(FormatStrFormatter("%g"))
    axis.set_minor_formatter(NullFormatter())
