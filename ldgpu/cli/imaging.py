"""The options of every command that beamforms."""

from pathlib import Path
from typing import Annotated, Any

from ldgpu.cli.options import option, span
from ldgpu.core.keywords import given

Methods = Annotated[
    list[str] | None,
    option(
        "--method -m",
        "METHOD",
        "das, cf, slsc, dmas, compound, gcf, pcf, mv or neural, perhaps with parameters, as in "
        "compound:subapertures=8; or your own, as my_module:my_function. It can be repeated.",
        "Beamforming",
    ),
]
FNumber = Annotated[
    float | None,
    option("--f-number", "1.0", "Depth over aperture; 0 is the whole aperture.", "Beamforming"),
]
Taper = Annotated[
    float | None, option("--taper", "0.25", "The aperture's tapered share.", "Beamforming")
]
Oversampling = Annotated[
    float | None, option("--oversampling", "4", "Baseband samples a period.", "Beamforming")
]
X = Annotated[
    str | None, option("--x", "-5mm:5mm", "First and last column, and perhaps :STEP.", "Grid")
]
Z = Annotated[
    str | None, option("--z", "15mm:25mm", "First and last row, and perhaps :STEP.", "Grid")
]
Sector = Annotated[
    str | None, option("--sector", "-40deg:40deg", "Its angles, instead of --x.", "Grid")
]
GridFile = Annotated[
    Path | None, option("--grid", "FILE", "The grid of an image file or a PICMUS scan.", "Grid")
]


def focusing_options(
    f_number: FNumber = None, taper: Taper = None, oversampling: Oversampling = None
) -> dict[str, float]:
    """The keywords of `Focusing` that were given."""
    return given(f_number=f_number, taper=taper, oversampling=oversampling)


def grid_options(
    x: X = None, z: Z = None, sector: Sector = None, grid_file: GridFile = None
) -> dict[str, Any]:
    """The keywords of `GridRequest` that were given."""
    spans = given(x=span(x, "length"), z=span(z, "length"), angles=span(sector, "angle"))
    return spans | given(file=grid_file)
