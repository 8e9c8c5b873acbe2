"""A sweep's measurements as a tidy table, with each image's interval and floor."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from ldgpu.backends.cpu.device import Cpu
from ldgpu.beamforming.methods.custom import Method
from ldgpu.core.images import Images
from ldgpu.core.progress import Progress
from ldgpu.scoring.resolution import UnmeasurableSpeckle
from ldgpu.scoring.sampling import SamplingModel, sampling_model
from ldgpu.scoring.uncertainty import difference_interval, look_independent, score_correlation
from ldgpu.studies.equal_resolution import Reference
from ldgpu.studies.sweep_plan import CURVE_COLUMNS, REFERENCE, VERDICT_COLUMNS, Plan

_TASK = "Measuring floors"


def tidy_table(
    plan: Plan,
    frames: pd.DataFrame,
    results: Sequence[dict[str, np.ndarray]],
    sample: Images,
    independent: bool | None,
    progress: Progress,
) -> pd.DataFrame:
    """A row for each frame and variant.

    Args:
        plan: What was measured.
        frames: Each frame's "realization", and its "contrast_db" or "source" and "frame".
        results: Of `Plan.run`, in the order of `frames`.
        sample: The first piece's images, from whose speckle the floors and intervals follow.
        independent: Whether each frame of a source is a realization. None lets the frames decide.
        progress: Told of each variant.
    """
    curves, verdicts = (np.concatenate([r[key] for r in results]) for key in ("curves", "verdicts"))
    models: dict[tuple[str, float], SamplingModel | None] = dict.fromkeys(plan.variants)
    for done, (label, width) in enumerate(plan.variants):
        progress(_TASK, done, len(plan.variants))
        with suppress(UnmeasurableSpeckle):
            models[label, width] = _model(plan, plan.filtered(sample[label], width, "cpu"))
    progress(_TASK, len(models), len(models))
    if "source" in frames:
        if independent is None:
            scores = curves[frames["realization"] == 0, plan.variants.index((REFERENCE, 0.0)), 0]
            speckle, model = plan.lesion.speckle, models[REFERENCE, 0.0]
            independent = bool(
                model and look_independent(sample[REFERENCE], speckle, scores, model)
            )
        if independent:
            frames = frames.assign(realization=np.arange(len(frames)))

    parts = []
    for index, ((label, width), model) in enumerate(models.items()):
        columns: dict[str, Any] = dict(zip(CURVE_COLUMNS, curves[:, index].T, strict=True))
        floor, (_, low, high) = (
            (model.floor, model.interval(columns["gcnr"])) if model else (np.nan, [np.nan] * 3)
        )
        columns |= {"gcnr_low": low, "gcnr_high": high, "floor": floor}
        columns["region_pixels"] = min(plan.lesion.pair.sizes)
        if not width:
            measured = verdicts[:, list(plan.methods).index(label)]
            columns |= dict(zip(VERDICT_COLUMNS, measured.T, strict=True))
            if frames["realization"].nunique() == 1:
                below = above = np.nan
                with suppress(UnmeasurableSpeckle):
                    below, above = _verdict_margins(plan, sample, label)
                columns["advantage_low"] = columns["advantage"] - below
                columns["advantage_high"] = columns["advantage"] + above
        parts.append(frames.assign(**_identity(plan, label), lowpass_wavelengths=width, **columns))
    table = pd.concat(parts).rename_axis("order").sort_values("order", kind="stable")
    last = list(parts[0].loc[:, "lowpass_wavelengths":].columns)
    return table[[*table.columns.difference(last, sort=False), *last]].reset_index(drop=True)


def blank_notes(table: pd.DataFrame) -> list[str]:
    """A sentence for each method that has blanks in the table."""
    unjudged = table["advantage"].isna() & (table["lowpass_wavelengths"] == 0)
    blank = table[unjudged | table[["floor", *CURVE_COLUMNS]].isna().any(axis=1)]
    return [
        f"The speckle region is too small for the FWHM of {label}, at low-pass widths of "
        f"{', '.join(f'{width:.2g}' for width in widths)}. What depends on that is left blank. "
        "Choose a larger region of uniform speckle."
        for label, widths in blank.groupby("label", sort=False)["lowpass_wavelengths"]
        .unique()
        .items()
    ]


def _identity(plan: Plan, label: str) -> dict[str, Any]:
    """The label, the method's own name, and a column for each parameter of a built-in one."""
    method = plan.methods[label]
    if isinstance(method, Method):
        return {"label": label, "method": label}
    given = {name: value for name, value in method.parameters.items() if value is not None}
    return {"label": label, "method": method.name} | {k: float(v) for k, v in given.items()}


def _model(plan: Plan, images: np.ndarray) -> SamplingModel:
    lesion = plan.lesion
    speckle = lesion.speckle.mask
    return sampling_model(images, lesion.grid, *lesion.masks, speckle=speckle, bins=plan.bins)


def _verdict_margins(plan: Plan, sample: Images, label: str) -> tuple[float, float]:
    """How far one image's verdict may lie from its long-run value, below and above."""
    reference, least = (
        Reference(sample[REFERENCE][0], plan.lesion.speckle, Cpu()),
        plan.lesion.pair.granularity,
    )
    if label == REFERENCE:
        return least, least
    matched = reference.match(sample[label][0], reference.widths_of(sample[label][0]))
    pair = matched.method[None], matched.das[None]
    models = [_model(plan, image) for image in pair]
    own, das = (
        m.interval(plan.gcnr(image[0], "cpu")) for m, image in zip(models, pair, strict=True)
    )
    correlation = score_correlation(*pair, *plan.lesion.masks, models[0].fwhm)
    estimate, low, high = difference_interval(own, das, correlation, least=least)
    return estimate - low, high - estimate
