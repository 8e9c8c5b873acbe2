"""Reproducing Abbey 2006, into a folder."""

from pathlib import Path

from ldgpu.core.claims import Claim
from ldgpu.core.progress import Progress, silent
from ldgpu.io.outputs import AnyPath
from ldgpu.report.abbey2006 import PLOTS, abbey2006_report
from ldgpu.report.observer_reports import OBSERVATION_FILES
from ldgpu.report.page import check_report, write_report
from ldgpu.studies.abbey2006 import PAIRS, QUICK_PAIRS, abbey2006
from ldgpu.studies.abbey2006_claims import claims


def reproduce_abbey2006(
    folder: AnyPath,
    *,
    quick: bool = False,
    seed: int = 0,
    device: str = "auto",
    overwrite: bool = False,
    progress: Progress = silent,
) -> tuple[Path, list[Claim]]:
    """Write the report, its figures and ``thresholds.csv``. Returns the page and its claims."""
    check_report(folder, plots=PLOTS, files=OBSERVATION_FILES, overwrite=overwrite)
    pairs = QUICK_PAIRS if quick else PAIRS
    result = abbey2006(pairs=pairs, seed=seed, device=device, progress=progress)
    tested = claims(result)
    report = abbey2006_report(result, tested)
    return write_report(report, folder, overwrite=overwrite, progress=progress), tested
