"""``ldgpu reproduce``: a paper's figures, with each of its claims beside what was measured."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from ldgpu.cli.options import Device, OutputFolder, Overwrite, Quick, Scheduler, Seed
from ldgpu.cli.terminal import progress_bars

if TYPE_CHECKING:
    from ldgpu.core.claims import Claim

reproduce = typer.Typer(help="Repeat a paper's study, and test its claims.", no_args_is_help=True)


@reproduce.command()
def hyun2022(
    output: OutputFolder,
    quick: Quick = False,
    seed: Seed = 0,
    device: Device = "auto",
    scheduler: Scheduler = None,
    overwrite: Overwrite = False,
) -> None:
    """gCNR against bins, resolution and grey scales (Hyun et al., IEEE TUFFC 2022)."""
    from ldgpu.workflows.hyun2022 import reproduce_hyun2022

    with progress_bars() as progress:
        page, claims = reproduce_hyun2022(
            output,
            quick=quick,
            seed=seed,
            device=device,
            client=scheduler,
            overwrite=overwrite,
            progress=progress,
        )
    _print_claims(page, claims)


@reproduce.command()
def abbey2006(
    output: OutputFolder,
    quick: Quick = False,
    seed: Seed = 0,
    device: Device = "auto",
    overwrite: Overwrite = False,
) -> None:
    """Where information is lost from tissue to RF data to image (Abbey et al., SPIE 2006)."""
    from ldgpu.workflows.abbey2006 import reproduce_abbey2006

    with progress_bars() as progress:
        page, claims = reproduce_abbey2006(
            output, quick=quick, seed=seed, device=device, overwrite=overwrite, progress=progress
        )
    _print_claims(page, claims)


def _print_claims(page: Path, claims: Sequence["Claim"]) -> None:
    for claim in claims:
        print(f"{claim.outcome.capitalize()}: {claim.statement}\n    {claim.measured}")
    print(f"\nWrote {page}")
