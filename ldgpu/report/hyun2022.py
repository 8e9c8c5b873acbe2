"""Figures 5 to 9 of Hyun 2022, and the report that holds them."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from ldgpu.core.claims import Claim
from ldgpu.report import sweep, sweep_figures
from ldgpu.report.figures import COLOURS, new_figure
from ldgpu.report.page import Claims, Plot, Report, Section
from ldgpu.report.pictures import draw_image, outline
from ldgpu.report.regions import regions_figure
from ldgpu.scoring.matching import match_histogram
from ldgpu.scoring.resolution import AXES
from ldgpu.studies.hyun2022 import COLUMNS, CONTRASTS_DB, FEATURED_DB, FINE_LOWPASS, Hyun2022
from ldgpu.studies.hyun2022_claims import figure8_curves
from ldgpu.studies.sweep import LOWPASS
from ldgpu.studies.sweep_summary import summarize, verdict

PLOTS = (*(f"figure{number}" for number in range(5, 10)), "verdict", "trade-off", "regions")
FILES = (*sweep.FILES, "bins.csv", "embeddings.csv")


def hyun2022_report(result: Hyun2022, claims: Sequence[Claim]) -> Report:
    """The page, with its data files."""
    table = result.table
    featured = table[table["contrast_db"] == FEATURED_DB]
    summary, count = summarize(featured), table["realization"].nunique()
    main = summary[summary["label"].isin(COLUMNS)]
    figure7 = sweep_figures.filtered_images(result.images, 0, summary, COLUMNS, LOWPASS)
    captions = {
        "figure5": "Figure 5. The same two samples, on 12 bins and on 6.",
        "figure6": "Figure 6. DAS's gCNR against the number of equal-width bins, with one standard "
        "deviation over realizations. The dashed line is the number of pixels in the image. The "
        "dots are ldgpu's default, equal-share bins.",
        "figure7": "Figure 7. The -6 dB lesion by each method (columns) under wider and wider "
        f"low-pass filters (rows), with the mean gCNR. {sweep.IMAGES_TEXT} "
        "neural is a small stand-in for the published network.",
        "figure8": "Figure 8. Low-pass filtering, labelled by its width in wavelengths, against "
        "compounding, labelled by its subapertures. Bars are 95% intervals.",
        "figure9": "Figure 9. DAS, SLSC on its own scale, and SLSC matched to the histogram of "
        "DAS. Scores are means over realizations, on the linear scale.",
        "trade-off": "The methods of Figure 7, each through its low-pass widths.",
        "regions": "The regions, which the paper does not state, and their histograms.",
    }
    figures = [
        *(_figure5(result), _figure6(result), figure7, _figure8(featured), _figure9(result)),
        *(sweep_figures.trade_off(main), regions_figure(result.images, [result.lesion])),
    ]
    plot = {
        n: Plot(n, f, caption) for (n, caption), f in zip(captions.items(), figures, strict=True)
    }
    outcomes = pd.Series([claim.outcome for claim in claims]).value_counts()
    return Report(
        title="Hyun et al. 2022, reproduced",
        summary=(
            "Section IV of 'Ultrasound lesion detectability as a distance between probability "
            f"measures' (IEEE TUFFC, 2022), repeated on {count} speckle realizations of four "
            "lesions. Tables and Figures 7 to 9 are of the -6 dB one. Claims by outcome: "
            + ", ".join(f"{word} ({count})" for word, count in outcomes.items())
            + "."
        ),
        sections=[
            Section("Claims", [Claims(claims)]),
            Section("Histogram bins", [plot["figure5"], plot["figure6"]]),
            Section(
                "Detectability against resolution",
                [
                    plot["figure7"],
                    plot["figure8"],
                    plot["trade-off"],
                    sweep.summary_table(summary),
                    *table.attrs["notes"],
                ],
            ),
            sweep.verdict_section(verdict(featured)),
            Section("Grey scales", [plot["figure9"]]),
            Section("Regions", [plot["regions"]]),
        ],
        methods=sweep.methods_paragraph(table)
        + " The paper used Field II. It states neither the pitch, the element height, the grid, "
        "the regions nor the methods' parameters, so those are ours.",
        files=sweep.sweep_files(table)
        | {"bins.csv": result.by_bins, "embeddings.csv": result.embeddings},
    )


def _figure5(result: Hyun2022) -> Figure:
    (f, g), scores = result.combs
    figure = new_figure(8, 2.8)
    for axes, (bins, score) in zip(figure.subplots(1, 2, sharey=True), scores.items(), strict=True):
        edges = np.linspace(0, 12, bins + 1).tolist()
        axes.hist(g, edges, density=True, color="0.75", label="g")
        axes.hist(f, edges, density=True, fill=False, hatch="//", edgecolor=COLOURS[0], label="f")
        axes.set(title=f"{bins} bins: gCNR = {score:g}", xlabel="value", ylabel="density")
        axes.label_outer()
    axes.legend(frameon=False)
    return figure


def _figure6(result: Hyun2022) -> Figure:
    figure = new_figure(7, 4)
    axes = figure.add_subplot(xscale="log", xlabel="number of bins", ylabel="gCNR", ylim=(0, 1.02))
    plain = result.table.query("label == 'das' and lowpass_wavelengths == 0")
    defaults = plain.groupby("contrast_db")["gcnr"].mean()
    for contrast, colour in zip(CONTRASTS_DB, COLOURS, strict=False):
        scores = result.by_bins[result.by_bins["contrast_db"] == contrast].groupby("bins")["gcnr"]
        mean, spread = scores.mean(), scores.std()
        axes.plot(mean, color=colour, label=f"{contrast:g} dB")
        axes.fill_between(mean.index, mean - spread, mean + spread, color=colour, alpha=0.25, lw=0)
        axes.plot(result.images.settings["bins"], defaults[contrast], "o", color=colour)
    axes.axvline(result.images["das"].size, color="black", linestyle="--", linewidth=1)
    axes.legend(frameon=False, loc="lower right")
    axes.grid(alpha=0.25)
    return figure


def _figure8(featured: pd.DataFrame) -> Figure:
    filtered, compounded = figure8_curves(featured)
    filtered = filtered[filtered["lowpass_wavelengths"].isin(FINE_LOWPASS)]
    figure = new_figure(9.5, 4)
    for axis, axes in zip(AXES, figure.subplots(1, 2, sharey=True), strict=True):
        sweep_figures.draw_curve(axes, filtered, axis, "low-pass filtered DAS", COLOURS[0], "o")
        sweep_figures.draw_curve(axes, compounded, axis, "compounding", COLOURS[1], "s")
        marks = [
            (filtered.iloc[2:], "lowpass_wavelengths", COLOURS[0], (6, -10), "left"),
            (compounded.iloc[[0, 1, -1]], "subapertures", COLOURS[1], (-6, 2), "right"),
        ]
        for points, name, colour, offset, side in marks:
            for value, width, score in points[[name, f"{axis}_fwhm_m", "gcnr"]].to_numpy():
                style = {
                    "color": colour,
                    "size": "small",
                    "ha": side,
                    "textcoords": "offset points",
                }
                axes.annotate(f"{value:g}", (1e6 * width, score), offset, **style)
        axes.margins(x=0.1)
        axes.set(ylabel="gCNR")
        axes.label_outer()
    axes.legend(frameon=False, loc="lower right")
    return figure


def _figure9(result: Hyun2022) -> Figure:
    das, slsc, grid = result.images["das"][0], result.images["slsc"][0], result.images.grid
    versions = {"das": das, "slsc": slsc, "slsc matched": match_histogram(slsc, das)}
    means = result.embeddings.groupby("image").mean()
    figure = new_figure(12, 6.8)
    for (name, image), (top, bottom) in zip(versions.items(), figure.subplots(2, 3).T, strict=True):
        display = "linear" if name == "slsc" else "decibel"
        draw_image(top, image, grid, display=display, dynamic_range=50)
        draw_image(bottom, image / image.max(), grid, display="linear")
        for mask, colour in zip(result.lesion.masks, COLOURS[4:6], strict=True):
            outline(bottom, mask, grid, colour)
        top.set_title(name)
        text = "gCNR {gcnr:.2f}, CR {contrast_db:.1f} dB, CNR {cnr:.2f}, SNR {snr:.2f}"
        bottom.set_title(text.format(**means.loc[name]), size="medium")
    return figure
