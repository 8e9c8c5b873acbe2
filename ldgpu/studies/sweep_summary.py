"""Means and intervals over a sweep's realizations. They need only its table, or its CSV."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from ldgpu.core.errors import InputError
from ldgpu.scoring.sampling import Interval
from ldgpu.scoring.uncertainty import difference_interval, mean_interval, realizations_interval
from ldgpu.studies.sweep_plan import CURVE_COLUMNS, REFERENCE, VERDICT_COLUMNS

COARSEST = 1.4
"""Past this `coarse_share`, FWHM does not describe a method's blur. Sharp methods lie near 1."""

_GCNR = ["gcnr", "gcnr_low", "gcnr_high"]


def summarize(table: pd.DataFrame) -> pd.DataFrame:
    """A row for each contrast, method and low-pass width of a `sweep`.

    It holds the mean gCNR with its 95% interval and its floor, the mean speckle widths, and the
    paired difference from DAS at the same low-pass width.
    """

    def row(own: pd.DataFrame, das: pd.DataFrame) -> dict[str, Any]:
        mean, least = own.mean(skipna=False), 1 / own["region_pixels"].min()
        single = Interval(*mean[_GCNR])
        interval = single
        if (scores := own["gcnr"]).notna().all():
            interval = realizations_interval(scores.to_numpy(), single, least=least)
        if das.empty or scores.isna().any():
            difference = Interval(np.nan, np.nan, np.nan)
        elif len(own) > 1:
            difference = mean_interval(own["gcnr"] - das["gcnr"], least=least)
        else:
            difference = difference_interval(single, Interval(*das.mean()[_GCNR]), 0, least=least)
        return {
            **dict(zip(_GCNR, interval, strict=True)),
            "floor": mean["floor"],
            "detectable": None if np.isnan(mean["floor"]) else interval.estimate > mean["floor"],
            **_named("difference", difference),
            **mean[["axial_fwhm_m", "lateral_fwhm_m"]],
        }

    return _by_variant(table, row)


def verdict(table: pd.DataFrame) -> pd.DataFrame:
    """Is each method of a `sweep` better than DAS, or only blurrier?

    Its "advantage" is its gCNR minus that of DAS once both have the same axial and lateral
    resolution. The "verdict" is "better" or "worse" where the 95% interval leaves out zero, and
    otherwise "no clear difference". A method that wins with blur beyond its FWHM is "blurrier", and
    one whose speckle could not be matched is "unmeasured". A positive sigma filtered DAS, and a
    negative one the method.
    """

    def row(own: pd.DataFrame, das: pd.DataFrame) -> dict[str, Any]:
        mean = own.mean(skipna=False)  # or the frames of finest speckle would speak for all
        if len(own) > 1 and own["advantage"].notna().all():
            interval = mean_interval(own["advantage"], least=1 / own["region_pixels"].min())
        else:
            interval = Interval(*mean.reindex(["advantage", "advantage_low", "advantage_high"]))
        details = mean[["gcnr", *VERDICT_COLUMNS[1:]]]
        return {
            "verdict": _words(interval, mean["coarse_share"]),
            **_named("advantage", interval),
            **details,
        }

    _check(table)
    judged = table[(table["lowpass_wavelengths"] == 0) & (table["label"] != REFERENCE)]
    return _by_variant(judged, row).drop(columns="lowpass_wavelengths")


def _words(advantage: Interval, coarse_share: float) -> str:
    if np.isnan(advantage.low):
        return "unmeasured"
    if advantage.low > 0:
        return "blurrier" if coarse_share > COARSEST else "better"
    return "worse" if advantage.high < 0 else "no clear difference"


def _by_variant(
    table: pd.DataFrame, row: Callable[[pd.DataFrame, pd.DataFrame], dict[str, Any]]
) -> pd.DataFrame:
    """Apply `row` to each variant's numbers by realization, and to those of DAS beside it."""
    _check(table)
    keys = [
        key for key in ("contrast_db", "label", "method", "lowpass_wavelengths") if key in table
    ]
    groups = {
        key: frames.groupby("realization").mean(numeric_only=True, skipna=False)
        for key, frames in table.groupby(keys, sort=False)
    }
    rows = []
    for (*case, label, method, width), own in groups.items():
        das = groups.get((*case, REFERENCE, REFERENCE, width)) if label != REFERENCE else None
        identity = dict(zip(keys, (*case, label, method, width), strict=True))
        rows.append(
            identity | {"realizations": len(own)} | row(own, own[:0] if das is None else das)
        )
    return pd.DataFrame(rows) if rows else pd.DataFrame(columns=keys)


def _check(table: pd.DataFrame) -> None:
    needed = (
        "realization",
        "label",
        "method",
        "lowpass_wavelengths",
        *_GCNR,
        "floor",
        "region_pixels",
        *CURVE_COLUMNS[1:],
        *VERDICT_COLUMNS,
    )
    if missing := [name for name in needed if name not in getattr(table, "columns", ())]:
        raise InputError(f"This is not a sweep's table: it lacks {', '.join(missing)}.")
    if table["label"].isna().any():
        raise InputError("A method has no label. Was a name such as NA read from CSV as missing?")
    keys = table.columns.intersection([*needed[:4], "contrast_db", "source", "frame"])
    if table.duplicated(keys).any():
        raise InputError(
            "Rows are repeated. To join sweeps, give their realizations distinct numbers."
        )


def _named(name: str, interval: Interval) -> dict[str, float]:
    return dict(zip((name, f"{name}_low", f"{name}_high"), interval, strict=True))
