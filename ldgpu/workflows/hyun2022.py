"""Reproducing Hyun 2022, into a folder."""

from pathlib import Path

from ldgpu.backends.cluster import Cluster
from ldgpu.core.claims import Claim
from ldgpu.core.progress import Progress, silent
from ldgpu.io.outputs import AnyPath
from ldgpu.report.hyun2022 import FILES, PLOTS, hyun2022_report
from ldgpu.report.page import check_report, write_report
from ldgpu.studies.hyun2022 import hyun2022
from ldgpu.studies.hyun2022_claims import claims


def reproduce_hyun2022(
    folder: AnyPath,
    *,
    quick: bool = False,
    seed: int = 0,
    device: str = "auto",
    client: Cluster = None,
    overwrite: bool = False,
    progress: Progress = silent,
) -> tuple[Path, list[Claim]]:
    """Write the report, its figures and ``scores.csv``. Returns the page and its claims."""
    check_report(folder, plots=PLOTS, files=FILES, overwrite=overwrite)
    result = hyun2022(quick=quick, seed=seed, device=device, client=client, progress=progress)
    tested = claims(result)
    report = hyun2022_report(result, tested)
    return write_report(report, folder, overwrite=overwrite, progress=progress), tested
