"""A sweep's figures: its images, its trade-off curves and its verdict."""

import textwrap
from collections.abc import Sequence
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from ldgpu.core.images import Images
from ldgpu.report.figures import COLOURS, new_figure, plain
from ldgpu.report.pictures import draw_image, panel_size
from ldgpu.scoring.lowpass import lowpass
from ldgpu.scoring.matching import match_histogram
from ldgpu.scoring.resolution import AXES

_MARKERS = "osD^v<>P"
_RANGE = 40.0  # decibels


def cases(table: pd.DataFrame) -> list[tuple[str, pd.DataFrame]]:
    """The rows of each contrast under a title, or all rows under none."""
    if "contrast_db" not in table:
        return [("", table)]
    return [(f"{c:g} dB lesion", rows) for c, rows in table.groupby("contrast_db", sort=False)]


def filtered_images(
    images: Images,
    frame: int,
    summary: pd.DataFrame,
    labels: Sequence[str],
    widths: Sequence[float],
) -> Figure:
    """One frame by method (columns) and low-pass width (rows), on the grey scale of DAS."""
    width, height = panel_size(images.grid)
    width, height = 0.62 * (width - 1.5), 0.62 * (height - 0.9)
    figure = new_figure(len(labels) * width + 1.5, len(widths) * height + 0.7)
    panels = figure.subplots(len(widths), len(labels), sharex=True, sharey=True, squeeze=False)
    scores = summary.set_index(["label", "lowpass_wavelengths"])["gcnr"]
    white = float(images["das"][frame].max())
    for (row, column), axes in np.ndenumerate(panels):
        label, sigma = labels[column], widths[row]
        metres = sigma * images.settings["wavelength"]
        own, das = (lowpass(images[name][frame], images.grid, metres) for name in (label, "das"))
        level = np.median(own) if images.display(label) == "decibel" else 0
        image = own * (np.median(das) / level) if level > 0 else match_histogram(own, das)
        drawn = draw_image(
            axes, image, images.grid, dynamic_range=_RANGE, colour_bar=False, white=white
        )
        axes.set_title("" if row else _wrapped(label.replace(":", " "), 18), size="medium")
        axes.set_ylabel(f"$\\sigma$ = {sigma:.2g} $\\lambda$\nz (mm)")
        axes.label_outer()
        if (label, sigma) in scores:
            box = {"facecolor": "white", "edgecolor": "none", "alpha": 0.85, "pad": 1.5}
            text = f"gCNR {scores[label, sigma]:.2f}"
            axes.text(0.04, 0.04, text, transform=axes.transAxes, size="small", bbox=box)
        if not (row or column):
            figure.colorbar(drawn, ax=panels, label="dB", shrink=0.6, aspect=30, pad=0.02)
    return figure


def trade_off(summary: pd.DataFrame) -> Figure:
    """gCNR against axial and lateral speckle size, a curve per method and a row per contrast."""
    rows = cases(summary)
    figure = new_figure(9.5, 3.3 * len(rows) + 0.9)
    panels = figure.subplots(len(rows), 2, sharey=True, squeeze=False)
    for (title, case), pair in zip(rows, panels, strict=True):
        for axis, axes in zip(AXES, pair, strict=True):
            styles = zip(cycle(COLOURS), cycle(_MARKERS + "X"))
            for (name, points), style in zip(_curves(case), styles, strict=False):
                draw_curve(axes, points, axis, _wrapped(name), *style)
            das = case[case["label"] == "das"]
            floor = 1e6 * das[f"{axis}_fwhm_m"], das["floor"]
            axes.plot(*floor, ":_", color="0.4", label="floor of das (no lesion)")
            axes.set(ylim=(0, 1.02), title=title)
            if case[f"{axis}_fwhm_m"].max() > 6 * case[f"{axis}_fwhm_m"].min():
                axes.set_xscale("log")
                axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
                axes.xaxis.set(major_formatter="{x:g}", minor_formatter="")
        pair[0].set_ylabel("gCNR")
    handles = panels[0, 0].get_legend_handles_labels()
    figure.legend(*handles, loc="outside lower center", ncols=4, frameon=False)
    return figure


def draw_curve(
    axes: Axes, points: pd.DataFrame, axis: str, label: str, colour: str, marker: str
) -> None:
    """Rows of a summary as gCNR, with its interval, against the FWHM along one axis."""
    errors = [points["gcnr"] - points["gcnr_low"], points["gcnr_high"] - points["gcnr"]]
    style: dict[str, Any] = {
        "color": colour,
        "marker": marker,
        "markersize": 4.5,
        "elinewidth": 0.8,
    }
    widths = 1e6 * points[f"{axis}_fwhm_m"]
    axes.errorbar(widths, points["gcnr"], np.maximum(errors, 0), label=label, **style)
    axes.set_xlabel(f"{axis} speckle FWHM (\N{MICRO SIGN}m)")
    axes.ticklabel_format(useOffset=False)
    axes.grid(alpha=0.25)


def verdicts(verdict: pd.DataFrame) -> Figure:
    """Each method's advantage over DAS at equal resolution, with its interval."""
    rows, labels = cases(verdict), list(dict.fromkeys(verdict["label"]))
    figure = new_figure(7.5, 0.9 + len(labels) * (0.22 + 0.09 * len(rows)))
    axes = figure.add_subplot(xlabel="gCNR minus that of DAS at the same resolution")
    for index, ((title, case), colour) in enumerate(zip(rows, cycle(COLOURS))):
        places = case["label"].map(labels.index) + 0.7 * ((index + 0.5) / len(rows) - 0.5)
        axes.hlines(places, case["advantage_low"], case["advantage_high"], color=colour)
        axes.plot(case["advantage"], places, "o", color=colour, markersize=5, label=title)
    axes.axvline(0, color="black", linewidth=0.8)
    axes.set_yticks(range(len(labels)), map(_wrapped, labels))
    axes.set_ylim(len(labels) - 0.5, -0.5)
    axes.grid(axis="x", alpha=0.25)
    if len(rows) > 1:
        figure.legend(loc="outside right upper", frameon=False)
    return figure


def _wrapped(name: str, width: int = 28) -> str:
    return plain(textwrap.fill(name, width))


def _curves(summary: pd.DataFrame) -> list[tuple[str, pd.DataFrame]]:
    """A curve over the widths of each label. Labels with one width each join their method's."""
    alone = summary.groupby("label")["label"].transform("size") == 1
    joined = alone & (alone.groupby(summary["method"]).transform("sum") > 1)
    names = summary["label"].where(~joined, summary["method"] + ", unfiltered")
    return [(str(name), points) for name, points in summary.groupby(names, sort=False)]
