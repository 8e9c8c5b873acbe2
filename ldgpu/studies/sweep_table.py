"""A sweep's measurements as a tidy table, with each image's interval and floor."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ldgpu.backends.cpu.device import Cpu
from ldgpu.beamforming.methods.custom import Method
from ldgpu.core.images import Images
from ldgpu.core.progress import Progress
from ldgpu.scoring.error_terms import ErrorTerms
from ldgpu.scoring.independence import first_alike, look_independent
from ldgpu.scoring.sampling import SamplingModel, sampling_model
from ldgpu.scoring.uncertainty import difference_interval, score_correlation
from ldgpu.studies.equal_resolution import Reference
from ldgpu.studies.sweep_plan import CURVE_COLUMNS, REFERENCE, VERDICT_COLUMNS, Plan, noting

_TASK = "Measuring floors"
_UNCERTAINTY_COLUMNS = ("gcnr_low", "gcnr_high", "floor")


def tidy_table(
    plan: Plan,
    frames: pd.DataFrame,
    results: Sequence[dict[str, np.ndarray]],
    sample: Images,
    independent: bool | None,
    progress: Progress,
) -> pd.DataFrame:
    """A row for each frame and variant. ``attrs["notes"]`` explains any blanks.

    Args:
        plan: What was measured.
        frames: Each frame's "realization", and its "contrast_db" or "source" and "frame".
        results: Of `Plan.run`, in the order of `frames`.
        sample: The first piece's images, from whose speckle the floors and intervals follow.
        independent: Whether each frame of a source is a realization. None lets the frames decide.
        progress: Told of each variant.
    """
    curves, verdicts, prints, reasons = (
        np.concatenate([result[key] for result in results])
        for key in ("curves", "verdicts", "prints", "notes")
    )
    notes, models, uncertainties = set(reasons.tolist()), {}, {}
    scenes = _scenes(frames)
    for index, (label, width) in enumerate(plan.variants):
        progress(_TASK, index, len(plan.variants))
        found = np.full((3, len(frames)), np.nan)
        with noting(notes, f"{label} has no floor at a low-pass of {width:.2g}."):
            images = plan.filtered(sample[label], width, "cpu")
            models[label, width] = model = _model(plan, images)
            found[2] = model.floor
            for rows in scenes:
                if len(scenes) > 1:
                    model = model.adapted(ErrorTerms.of(images[rows[:1]], *plan.lesion.masks))
                found[:2, rows] = model.interval(curves[rows, index, 0])[1:]
        uncertainties[label, width] = dict(zip(_UNCERTAINTY_COLUMNS, found, strict=True))
    progress(_TASK, len(plan.variants), len(plan.variants))
    if "source" in frames and independent:
        frames = frames.assign(realization=np.arange(len(frames)))
    elif "source" in frames and (plain := models.get((REFERENCE, 0.0))):
        scores = curves[:, plan.variants.index((REFERENCE, 0.0)), 0]
        sources, may_split = frames["realization"], independent is None
        frames = frames.assign(
            realization=_realizations(plan, sources, prints, scores, plain, may_split)
        )

    parts = []
    for index, (label, width) in enumerate(plan.variants):
        columns: dict[str, Any] = dict(zip(CURVE_COLUMNS, curves[:, index].T, strict=True))
        columns |= uncertainties[label, width]
        columns["region_pixels"] = min(plan.lesion.pair.sizes)
        if not width:
            measured = verdicts[:, list(plan.methods).index(label)]
            columns |= dict(zip(VERDICT_COLUMNS, measured.T, strict=True))
        if not width and label != REFERENCE and frames["realization"].nunique() == 1:
            ends = np.tile(columns["advantage"], (2, 1))
            for rows in scenes:
                margins = np.full(2, np.nan)
                with noting(notes, f"{label} has no verdict."):
                    pair = sample[label][rows[0]], sample[REFERENCE][rows[0]]
                    margins = _verdict_margins(plan, *pair)
                ends[:, rows] += margins[:, None]
            columns["advantage_low"], columns["advantage_high"] = ends
        parts.append(frames.assign(**_identity(plan, label), lowpass_wavelengths=width, **columns))
    table = pd.concat(parts).rename_axis("order").sort_values("order", kind="stable")
    measures = [name for part in parts for name in part.loc[:, "lowpass_wavelengths":]]
    table = table[[*table.columns.difference(measures, sort=False), *dict.fromkeys(measures)]]
    table = table.reset_index(drop=True)
    table.attrs["notes"] = sorted(notes)
    return table


def _realizations(
    plan: Plan,
    sources: pd.Series,
    prints: np.ndarray,
    scores: np.ndarray,
    model: SamplingModel,
    may_split: bool,
) -> np.ndarray:
    """Each frame's realization: a source splits if its frames look independent, and whatever shows
    the same speckle, such as two scans of a still scene, is joined.
    """
    region, firsts = plan.lesion.speckle, np.arange(len(sources))
    for rows in sources.groupby(sources).indices.values():
        if not (may_split and look_independent(prints[rows], region, scores[rows], model)):
            firsts[rows] = rows[0]
    leaders, members = np.unique(firsts, return_inverse=True)
    return np.unique(first_alike(prints[leaders], region, model)[members], return_inverse=True)[1]


def _scenes(frames: pd.DataFrame) -> list[np.ndarray]:
    """The rows that show the same lesion. The first of each is in the first piece."""
    if "contrast_db" not in frames:
        return [np.arange(len(frames))]
    return list(frames.groupby("contrast_db").indices.values())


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


def _verdict_margins(plan: Plan, image: np.ndarray, das_image: np.ndarray) -> np.ndarray:
    """From one image's verdict to the two ends of its interval."""
    reference = Reference(das_image, plan.lesion.speckle, Cpu())
    matched = reference.match(reference.measure(image))
    own, das = matched.method.image[None], matched.das.image[None]
    intervals = (_model(plan, each).interval(plan.gcnr(each[0], "cpu")) for each in (own, das))
    correlation = score_correlation(own, das, *plan.lesion.masks, matched.das.widths)
    first, second = intervals
    interval = difference_interval(first, second, correlation, least=plan.lesion.pair.granularity)
    return np.array(interval[1:]) - interval.estimate
