"""A sweep as text and as a report."""

import json
from collections.abc import Mapping
from typing import Any

import pandas as pd

from ldgpu.core.images import Images
from ldgpu.report import sweep_figures
from ldgpu.report.page import Plot, Report, Section, Table
from ldgpu.report.regions import regions_figure
from ldgpu.scoring.lesions import Lesion
from ldgpu.studies.sweep_summary import COARSEST, summarize, verdict

PLOTS = ("verdict", "trade-off", "images", "regions")
FILES = ("scores.csv", "summary.csv", "verdict.csv", "settings.json")

VERDICT_TEXT = (
    "The advantage is a method's gCNR minus that of DAS, once the sharper of the two has been "
    "filtered to the other's speckle size along each axis. Brackets are 95% intervals. A method "
    f"that is ahead with over {COARSEST} times DAS's share of coarse variance is only blurrier."
)
IMAGES_TEXT = (
    "Images take the median of DAS in their row, and those on no amplitude scale its histogram."
)
_MOST_SHOWN = 8  # methods in a figure of images


def sweep_report(table: pd.DataFrame, images: Images, lesion: Lesion) -> Report:
    """The page of a sweep, given the `images` of its first frames."""
    summary, judged = summarize(table), verdict(table)
    title, first = sweep_figures.cases(summary)[0]
    shown = Images({k: images[k] for k in list(images)[:_MOST_SHOWN]}, images.grid, images.settings)
    widths = sorted(set(first["lowpass_wavelengths"]))
    widths = (
        widths if len(widths) <= 4 else [widths[round(i * (len(widths) - 1) / 3)] for i in range(4)]
    )
    which = f"The first frame{title and f' of the {title}'}"
    pictures = [
        Plot(
            "images",
            sweep_figures.filtered_images(shown, 0, first, list(shown), widths),
            f"{which}, by method and low-pass width, with the mean gCNR. {IMAGES_TEXT}",
        ),
        Plot(
            "regions",
            regions_figure(shown, [lesion]),
            f"{which}, unfiltered, with the regions and their histograms.",
        ),
    ]
    curves = Plot(
        "trade-off",
        sweep_figures.trade_off(summary),
        "Each curve follows one method through the low-pass widths. Up and to the left is better. "
        "Bars are 95% intervals. Unlike the verdict, these widths depend on the grey map.",
    )
    sections = [
        *([verdict_section(judged)] if len(judged) else []),
        Section(
            "Detectability against resolution",
            [curves, summary_table(summary), *table.attrs["notes"]],
        ),
        Section("Images and regions", pictures),
    ]
    return Report(
        title="Is it better, or only blurrier?",
        summary=_headline(judged, table["realization"].nunique()),
        sections=sections,
        methods=methods_paragraph(table),
        files=sweep_files(table),
        usual_plots=PLOTS,
    )


def sweep_files(table: pd.DataFrame) -> dict[str, pd.DataFrame | str]:
    """The contents of `FILES`."""
    settings = json.dumps(table.attrs["settings"], indent=2) + "\n"
    return dict(zip(FILES, (table, summarize(table), verdict(table), settings), strict=True))


def verdict_section(judged: pd.DataFrame) -> Section:
    """The verdict, as a figure and a table."""
    caption = "To the right of the line, a method beats DAS that is filtered to match it."
    plot = Plot("verdict", sweep_figures.verdicts(judged), caption)
    return Section("At equal resolution", [VERDICT_TEXT, plot, verdict_table(judged)])


def verdict_table(judged: pd.DataFrame) -> Table:
    """The verdict as text."""
    cells = {
        "gCNR": judged["gcnr"].map("{:.3f}".format),
        "FWHM on ranks, \N{MICRO SIGN}m": _sizes(judged, "rank_fwhm_m"),
        "coarse share": judged["coarse_share"].map("{:.2f}".format, na_action="ignore"),
        "advantage": _intervals(judged, "advantage", "+.3f"),
        "verdict": judged["verdict"],
    }
    return Table(pd.DataFrame(_names(judged) | cells))


def summary_table(summary: pd.DataFrame) -> Table:
    """Every variant's means."""
    cells = {
        "low-pass, \N{GREEK SMALL LETTER LAMDA}": summary["lowpass_wavelengths"].map(
            "{:.2f}".format
        ),
        "gCNR": _intervals(summary, "gcnr", ".3f"),
        "floor": summary["floor"].map("{:.3f}".format, na_action="ignore"),
        "detectable": summary["detectable"],
        "gCNR minus DAS's": _intervals(summary, "difference", "+.3f"),
        "FWHM, \N{MICRO SIGN}m": _sizes(summary, "fwhm_m"),
    }
    caption = (
        "Means with 95% intervals. With no lesion, 95% of images score under the floor. The "
        "difference is from DAS at the same low-pass width. FWHM is axial by lateral."
    )
    return Table(pd.DataFrame(_names(summary) | cells), caption)


def methods_paragraph(table: pd.DataFrame) -> str:
    """All that is needed to repeat the sweep."""
    s, count = table.attrs["settings"], table["realization"].nunique()
    regions, aperture = s["regions"], f"f/{s['f_number']:g} with a Tukey taper of {s['taper']:g}"
    by_widths: dict[str, list[str]] = {}
    for label, widths in s["lowpass_wavelengths"].items():
        by_widths.setdefault(", ".join(f"{width:.4g}" for width in widths), []).append(label)
    filters = "; ".join(f"{w} for {', '.join(labels)}" for w, labels in by_widths.items())
    clipped = "".join(f" The {role} region was cut at the grid's edge." for role in s["clipped"])
    intervals = (
        f"Intervals are Student's, over {count} realizations, and differences are paired. "
        "Above a gCNR of 0.9 they are widened, where those fields call for it."
        if count > 1
        else "With one realization, intervals come from such fields too, with trial lesions."
    )
    return (
        f"{s['source']} Echoes were demodulated to {s['oversampling']:g} or more samples a period, "
        f"interpolated linearly, and summed over transmits before any method was applied, over "
        f"{aperture if s['f_number'] else 'the whole aperture, untapered'}. {s['grid']} pixels. "
        f"The methods were {'; '.join(_method_text(*item) for item in s['methods'].items())}. "
        f"Linear-scale images were blurred by Gaussians whose standard deviations, in wavelengths "
        f"of {s['wavelength'] * 1e6:.4g} \N{MICRO SIGN}m, were {filters}. The lesion was "
        f"{regions['lesion']} ({s['region_pixels'][0]:,} pixels) and the background "
        f"{regions['background']} ({s['region_pixels'][1]:,} pixels).{clipped} gCNR is the total "
        f"variation distance on {s['bins']} bins that hold equal shares of the two regions. "
        f"Resolution is the FWHM of the speckle's autocovariance in {regions['speckle']}, without "
        "its depth trend. For the verdict it was measured on the normal scores of the pixels' "
        "ranks and matched in each frame, a sharper method being filtered on the scale of DAS. The "
        "floor is the 95th percentile of gCNR on random fields with that speckle's correlation. "
        f"{intervals} Computed by ldgpu {s['ldgpu_version']}."
    )


def _method_text(label: str, settings: Mapping[str, Any]) -> str:
    given = [
        f"{k} = {v}"
        for k, v in settings.items()
        if k not in ("method", "display") and v is not None
    ]
    return f"{label} ({', '.join(given)})" if given else label


def _headline(judged: pd.DataFrame, realizations: int) -> str:
    sentences = [f"Measured on {realizations} speckle realization{'s' * (realizations > 1)}."]
    words = {
        "better": "better than DAS",
        "no clear difference": "not shown to differ from DAS",
        "worse": "worse than DAS",
        "blurrier": "ahead, but with blur that FWHM does not show",
        "unmeasured": "not measured",
    }
    for title, case in sweep_figures.cases(judged) if len(judged) else []:
        groups = ((phrase, case["label"][case["verdict"] == key]) for key, phrase in words.items())
        parts = [f"{phrase}: {', '.join(labels)}" for phrase, labels in groups if len(labels)]
        sentences.append(
            f"At equal resolution{title and f', for the {title}'}, {'; '.join(parts)}."
        )
    return " ".join(sentences)


def _names(rows: pd.DataFrame) -> dict[str, Any]:
    names = {"method": rows["label"]}
    if "contrast_db" in rows and rows["contrast_db"].nunique() > 1:
        return {"lesion, dB": rows["contrast_db"].map("{:g}".format)} | names
    return names


def _intervals(rows: pd.DataFrame, name: str, style: str) -> list[str | None]:
    return [
        None
        if pd.isna(value)
        else f"{value:{style}}" + f" [{low:{style}}, {high:{style}}]" * pd.notna(low)
        for value, low, high in rows[[name, f"{name}_low", f"{name}_high"]].to_numpy()
    ]


def _sizes(rows: pd.DataFrame, name: str) -> list[str | None]:
    sizes = 1e6 * rows[[f"axial_{name}", f"lateral_{name}"]].to_numpy()
    return [None if pd.isna(axial) else f"{axial:.0f} x {lateral:.0f}" for axial, lateral in sizes]
