"""The claims of section IV of Hyun 2022, each put to a stated test."""

import numpy as np
import pandas as pd

from ldgpu.core.claims import Claim, outcome_of
from ldgpu.scoring.resolution import AXES
from ldgpu.studies.hyun2022 import BRIGHT_DB, COLUMNS, CONTRASTS_DB, FEATURED_DB, Hyun2022
from ldgpu.studies.sweep import LOWPASS
from ldgpu.studies.sweep_summary import summarize, verdict

_NEAR = 0.05  # of gCNR, for "nearly", "zero" and "one"
_USUAL_BINS = 64


def claims(result: Hyun2022) -> list[Claim]:
    """In the paper's order."""
    featured = result.table[result.table["contrast_db"] == FEATURED_DB]
    plain = result.table.query("label == 'neural' and contrast_db == lowpass_wavelengths == 0")
    return [
        *_about_bins(result),
        *_about_blur(summarize(featured), plain["gcnr"].mean()),
        *_about_compounding(featured),
        *_about_embeddings(result.embeddings.groupby("image").mean()),
    ]


def figure8_curves(featured: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The summaries of filtered DAS by width, and of unfiltered compounding by subapertures."""
    summary = summarize(featured)
    parts = summary["label"].map(featured.groupby("label")["subapertures"].first())
    unfiltered = summary.assign(subapertures=parts)[summary["lowpass_wavelengths"] == 0]
    filtered = summary[(summary["label"] == "das") & (summary["lowpass_wavelengths"] <= 0.7)]
    return filtered, unfiltered[unfiltered["method"] == "compound"].sort_values("subapertures")


def _about_bins(result: Hyun2022) -> list[Claim]:
    fine, coarse = result.combs[1].values()
    means = result.by_bins.pivot_table("gcnr", "bins", "contrast_db")
    dark = means[list(CONTRASTS_DB)]
    usual = dark.loc[_USUAL_BINS]
    found = [
        Claim(
            "Two histograms that do not overlap can overlap wholly on coarser bins.",
            f"The same samples score {fine:g} on 12 bins and {coarse:g} on 6.",
            outcome_of([fine == 1 and coarse == 0]),
        ),
        Claim(
            "Lesions of greater contrast are more detectable.",
            f"On {_USUAL_BINS} equal-width bins, DAS scores {_listed(usual, '{:g} dB')}.",
            outcome_of(np.diff(usual) < 0),
        ),
        Claim(
            "Very coarse bins take every lesion's gCNR to 0, and very fine ones to 1.",
            f"With one bin the highest is {dark.iloc[0].max():.2f}. With {dark.index[-1]:,} the "
            f"lowest is {dark.iloc[-1].min():.2f}.",
            outcome_of([*(dark.iloc[0] < _NEAR), *(dark.iloc[-1] > 1 - _NEAR)]),
        ),
    ]
    if BRIGHT_DB[0] in means:
        gaps = pd.DataFrame({c: (means[c] - means[-c]).abs() for c in BRIGHT_DB})
        few, many = gaps.loc[: _USUAL_BINS - 1].max(), gaps.loc[_USUAL_BINS:].max()
        found.append(
            Claim(
                "Bright lesions give nearly the same curves as dark ones.",
                f"From {_USUAL_BINS} bins up, the largest gap is {_listed(many, '±{:g} dB')}. With "
                f"fewer it is {_listed(few, '±{:g} dB')}. We take nearly to mean within {_NEAR}.",
                outcome_of([*(many < _NEAR), *(few < _NEAR)]),
            )
        )
    return found


def _about_blur(summary: pd.DataFrame, lesion_free: float) -> list[Claim]:
    scores = summary.pivot_table("gcnr", "lowpass_wavelengths", "label")[list(COLUMNS)]
    plain, blurred = scores.loc[0], scores.loc[LOWPASS[-1]]
    return [
        Claim(
            "Low-pass filtering makes every method's gCNR arbitrarily high.",
            f"At the paper's widest filter, one wavelength, it is {_listed(blurred)}. We take that "
            f"high to mean above {1 - _NEAR}.",
            outcome_of(blurred > 1 - _NEAR),
        ),
        Claim(
            "Compounding scores higher than every other method but the network.",
            f"Unfiltered, gCNR is {_listed(plain)}.",
            outcome_of(plain["compound"] > plain.drop(["compound", "neural"])),
        ),
        Claim(
            "The network reaches a gCNR of 1.",
            f"Our stand-in for it reaches {plain['neural']:.3f}. Its image is so smooth that it "
            f"scores {lesion_free:.2f} with no lesion.",
            outcome_of([plain["neural"] > 1 - _NEAR]),
        ),
    ]


def _about_compounding(featured: pd.DataFrame) -> list[Claim]:
    filtered, compounded = figure8_curves(featured)
    compounded = compounded[compounded["subapertures"] > 1]
    found = [
        Claim(
            "Some low-pass filters score higher than compounding.",
            f"Filtered DAS reaches {filtered['gcnr'].max():.2f}, and compounding "
            f"{compounded['gcnr'].max():.2f}.",
            outcome_of([filtered["gcnr"].max() > compounded["gcnr"].max()]),
        )
    ]
    for axis in AXES:
        width = f"{axis}_fwhm_m"
        gains = compounded["gcnr"] - np.interp(compounded[width], filtered[width], filtered["gcnr"])
        margins = (compounded["gcnr_high"] - compounded["gcnr_low"]) / 2
        found.append(
            Claim(
                f"At equal {axis} resolution, compounding is strictly better than a low-pass.",
                f"With 2 to 128 subapertures it leads by {gains.min():+.3f} to {gains.max():+.3f}. "
                f"A lead counts if it exceeds that point's 95% margin, about {margins.mean():.3f}.",
                outcome_of(gains > margins),
            )
        )
    judged = verdict(featured).set_index("label").loc[compounded["label"]]
    four = judged.loc["compound"]
    return [
        *found,
        Claim(
            "At equal resolution along both axes at once, which the paper does not test, "
            "compounding is better.",
            f"With 4 subapertures it leads by {four['advantage']:+.3f} "
            f"[{four['advantage_low']:+.3f}, {four['advantage_high']:+.3f}].",
            outcome_of(judged["verdict"] == "better"),
        ),
    ]


def _about_embeddings(means: pd.DataFrame) -> list[Claim]:
    das, logged, slsc, matched = (
        means.loc[n] for n in ("das", "das in dB", "slsc", "slsc matched")
    )
    return [
        Claim(
            "Log compression alone changes CNR, but not gCNR.",
            f"DAS's CNR goes from {das['cnr']:.3f} to {logged['cnr']:.3f}, and its gCNR from "
            f"{das['gcnr']:.3f} to {logged['gcnr']:.3f}.",
            outcome_of(
                [abs(das["cnr"] - logged["cnr"]) > 0.01, np.isclose(das["gcnr"], logged["gcnr"])]
            ),
        ),
        Claim(
            "SLSC's own scale gives it very different contrast and SNR from DAS, and matching "
            "histograms takes that part of the difference away.",
            f"Contrast is {das['contrast_db']:.1f} dB for DAS, {slsc['contrast_db']:.1f} for SLSC "
            f"and {matched['contrast_db']:.1f} once matched. SNR is {das['snr']:.2f}, "
            f"{slsc['snr']:.2f} and {matched['snr']:.2f}.",
            outcome_of((abs(matched - das) < abs(slsc - das))[["contrast_db", "snr"]]),
        ),
        Claim(
            "Histogram matching leaves gCNR unchanged.",
            f"SLSC scores {slsc['gcnr']:.4f} before and {matched['gcnr']:.4f} after.",
            outcome_of([abs(slsc["gcnr"] - matched["gcnr"]) < 1e-3]),
        ),
    ]


def _listed(scores: pd.Series, name: str = "{}") -> str:
    return ", ".join(f"{score:.2f} ({name.format(key)})" for key, score in scores.items())
