"""The table of scores as text."""

import json
from typing import Any

import pandas as pd

from ldgpu.scoring.distances import DISTANCES

_CLASSICAL = {"contrast_db": "CR dB", "cnr": "CNR", "snr": "SNR"}
_BLANK = "-"


def score_rows(table: pd.DataFrame) -> tuple[list[str], list[list[str]]]:
    """The header and the rows of text for a table from `ldgpu.score`."""
    reference = table.attrs["settings"]["reference"]
    rows = [_cells(row, reference) for row in table.to_dict("records")]
    header = list(rows[0])
    if table["lesion"].nunique() == 1:
        header.remove("lesion")
    if table["method"].nunique() == 1:
        header.remove(f"gCNR - {reference}")
    return header, [[row[title] for title in header] for row in rows]


def score_notes(table: pd.DataFrame) -> list[str]:
    """The sentences that must be read with such a table."""
    settings = table.attrs["settings"]
    notes = [_about_lesion(table, regions) for regions in settings["regions"]]
    notes.append(
        "Brackets are 95% intervals. With no lesion, 95% of images score under the floor. FWHM is "
        "of the speckle, axial x lateral, on ranks so that no grey map can change it."
    )
    if settings["match"] != "none":
        where = {"image": "over the whole image", "background": "in the background"}
        notes.append(
            "CR, CNR and SNR are on a common scale: each method's histogram was matched to that "
            f"of {settings['reference']}, {where[settings['match']]}."
        )
    elif table["method"].nunique() > 1:
        notes.append("CR, CNR and SNR are on each method's own scale, and cannot be compared.")
    return notes + table.attrs["notes"]


def score_json(table: pd.DataFrame) -> str:
    """The table with its settings and notes. What is blank or infinite is null."""
    rows = table.replace([float("inf"), -float("inf")], float("nan")).astype(object)
    content = {
        "settings": table.attrs["settings"],
        "notes": score_notes(table),
        "scores": rows.where(rows.notna(), None).to_dict("records"),
    }
    return json.dumps(content, indent=2) + "\n"


def with_settings(table: pd.DataFrame) -> pd.DataFrame:
    """The table with its settings as further columns, which is how a CSV file keeps them."""
    settings = table.attrs["settings"]
    regions = pd.DataFrame(settings["regions"]).set_index("name").add_suffix("_region")
    columns = {name: settings[name] for name in ("binning", "reference", "match", "seed")}
    return table.join(regions, on="lesion").assign(**columns, ldgpu_version=settings["version"])


def _cells(row: dict[Any, Any], reference: str) -> dict[str, str]:
    cells = {name: str(row[name]) for name in ("lesion", "method", "frame") if name in row}
    cells |= {
        "gCNR": _with_interval(row, "gcnr", ".3f"),
        "floor": _number(row["floor"], ".3f"),
        "detectable": {True: "yes", False: "no"}.get(row["detectable"], _BLANK),
        f"gCNR - {reference}": _with_interval(row, "difference", "+.3f"),
        "FWHM um": _widths(row, "rank_fwhm"),
    }
    cells |= {title: _number(row[name], ".2f") for name, title in _CLASSICAL.items()}
    further = [name for name in DISTANCES if name in row and name not in ("gcnr", *_CLASSICAL)]
    cells |= {name: _number(row[name], ".3g") for name in further}
    if "axial_autoinformation_m" in row:
        cells["autoinformation um"] = _widths(row, "autoinformation")
    return cells


def _about_lesion(table: pd.DataFrame, regions: dict[str, str]) -> str:
    row = table[table["lesion"] == regions["name"]].iloc[0]
    text = (
        f"Lesion {regions['name']}: {regions['lesion']} ({row['lesion_pixels']:,} pixels) against "
        f"{regions['background']} ({row['background_pixels']:,}), in {row['bins']} bins."
    )
    if row["realizations"] > 1:
        return f"{text} Means and intervals are over {row['frames']} independent realizations."
    if row.get("frames", 1) > 1:
        return (
            f"{text} Scores are means of {row['frames']} frames. These are not taken to be "
            "independent, so intervals are those of one image."
        )
    return text


def _number(value: float, form: str) -> str:
    return _BLANK if pd.isna(value) else format(value, form)


def _with_interval(row: dict[Any, Any], name: str, form: str) -> str:
    value, low, high = (_number(row[name + end], form) for end in ("", "_low", "_high"))
    return value if low == _BLANK else f"{value} [{low}, {high}]"


def _widths(row: dict[Any, Any], kind: str) -> str:
    axial, lateral = row[f"axial_{kind}_m"] * 1e6, row[f"lateral_{kind}_m"] * 1e6
    return _BLANK if pd.isna(axial) else f"{axial:.0f} x {lateral:.0f}"
