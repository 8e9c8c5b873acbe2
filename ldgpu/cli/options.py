"""Options that several commands share, and the parsing of what users type in them."""

from pathlib import Path
from typing import Annotated, Any

import typer

from ldgpu.core.units import Dimension, parse_quantity, parse_span

Device = Annotated[str, typer.Option("--device", help="auto, cpu, cuda or cuda:N.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace outputs that exist.")]
OutputFolder = Annotated[Path, typer.Option("--output", "-o", help="The folder to write to.")]
Quick = Annotated[bool, typer.Option("--quick", help="A small, rough run.")]
Scheduler = Annotated[
    str | None,
    typer.Option("--scheduler", metavar="ADDRESS", help="Spread the work over this Dask cluster."),
]
Seed = Annotated[int, typer.Option("--seed", help="Fixes every random draw.")]


def quantity(text: str | None, dimension: Dimension) -> float | None:
    """The SI value of an option that may have been left out."""
    return None if text is None else parse_quantity(text, dimension)


def span(text: str | None, dimension: Dimension) -> tuple[float, ...] | None:
    """The SI ends, and perhaps the step, of an option that may have been left out."""
    return None if text is None else parse_span(text, dimension)


def option(names: str, metavar: str | None, text: str, panel: str | None = None) -> Any:
    """An option with one or more `names`, listed in the help under the heading `panel`."""
    return typer.Option(*names.split(), metavar=metavar, help=text, rich_help_panel=panel)
