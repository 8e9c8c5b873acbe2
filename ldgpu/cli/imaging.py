"""The options of every command that beamforms."""

from pathlib import Path
from typing import Annotated, Any

from ldgpu.cli.options import option, span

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
Angles = Annotated[
    str | None, option("--angles", "-40deg:40deg", "Instead of --x, for a sector.", "Grid")
]
GridFile = Annotated[
    Path | None, option("--grid", "FILE", "The grid of an image file or a PICMUS scan.", "Grid")
]


def focusing_options(
    f_number: FNumber = None, taper: Taper = None, oversampling: Oversampling = None
) -> dict[str, float]:
    """The keywords of `Focusing` that were given."""
    given = {"f_number": f_number, "taper": taper, "oversampling": oversampling}
    return {name: value for name, value in given.items() if value is not None}


def grid_options(
    x: X = None, z: Z = None, angles: Angles = None, grid_file: GridFile = None
) -> dict[str, Any]:
    """The keywords of `GridRequest` that were given."""
    spans = {"x": span(x, "length"), "z": span(z, "length"), "angles": span(angles, "angle")}
    return {name: value for name, value in (spans | {"file": grid_file}).items() if value}
