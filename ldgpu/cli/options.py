"""Options that several commands share, and the parsing of what users type in them."""

from pathlib import Path
from typing import Annotated

import typer

from ldgpu.core.units import Dimension, parse_quantity

Device = Annotated[str, typer.Option("--device", help="auto, cpu, cuda or cuda:N.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace outputs that exist.")]
OutputFolder = Annotated[Path, typer.Option("--output", "-o", help="The folder to write to.")]
Quick = Annotated[bool, typer.Option("--quick", help="A small, rough run.")]
Seed = Annotated[int, typer.Option("--seed", help="Fixes every random draw.")]


def quantity(text: str | None, dimension: Dimension) -> float | None:
    """The SI value of an option that may have been left out."""
    return None if text is None else parse_quantity(text, dimension)
