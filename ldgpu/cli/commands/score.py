"""``ldgpu score``: how easy lesions are to see, by every method in a file."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from ldgpu.cli import options, terminal
from ldgpu.cli.groups import with_options
from ldgpu.cli.options import option, span
from ldgpu.cli.reading import AllowExternal
from ldgpu.core.errors import InputError

Lesions = Annotated[
    list[str], option("--lesion", "REGION", "Repeat it for several lesions.", "Regions")
]
Backgrounds = Annotated[
    list[str], option("--background", "REGION", "One for all lesions, or one each.", "Regions")
]
Speckles = Annotated[
    list[str] | None,
    option("--speckle", "REGION", "Where to measure speckle, if not the background.", "Regions"),
]
Methods = Annotated[
    list[str] | None,
    option("--method --name", "NAME", "An array or method. Default: every method.", "Reading"),
]
X = Annotated[
    str | None, option("--x", "-5mm:5mm", "First and last column, if not in the file.", "Reading")
]
Z = Annotated[
    str | None, option("--z", "15mm:25mm", "First and last row, if not in the file.", "Reading")
]
Axes = Annotated[
    str | None, option("--axes", "z,x,frame", "The order of a bare array's axes.", "Reading")
]
Scores = Annotated[
    list[str] | None,
    option(
        "--score",
        "NAME",
        "A further score: gcnr_ecdf, minimum_error, roc_area, kolmogorov, kullback_leibler, "
        "hellinger, lp, contrast_ratio, wasserstein, autoinformation, or all.",
        "Scoring",
    ),
]
Reference = Annotated[
    str | None,
    option("--reference", "NAME", "The method to compare with. Default: das.", "Scoring"),
]
Match = Annotated[
    str, option("--match", "WHERE", "Match histograms in: image, background or none.", "Scoring")
]
Independent = Annotated[
    bool | None,
    option(
        "--independent/--cine",
        None,
        "Whether frames are independent speckle realizations. Default: judged from the frames.",
        "Scoring",
    ),
]
Bins = Annotated[
    int | None, option("--bins", "N", "Default: the cube root of the pixel count.", "Scoring")
]
Binning = Annotated[str, option("--binning", "RULE", "equal-share or uniform.", "Scoring")]
Outputs = Annotated[
    list[Path] | None,
    option(
        "--output -o",
        "FILE",
        "The table (.csv, .json) or a picture of the regions (.png, .pdf). It can be repeated.",
        "Output",
    ),
]
PerFrame = Annotated[bool, option("--per-frame", None, "A row for each frame.", "Output")]
AsJson = Annotated[bool, option("--json", None, "Print JSON instead of a table.", "Output")]
AsCsv = Annotated[bool, option("--csv", None, "Print CSV instead of a table.", "Output")]


def _regions(
    lesion: Lesions, background: Backgrounds, speckle: Speckles = None
) -> dict[str, list[str]]:
    return {"lesion": lesion, "background": background, "speckle": speckle or []}


def _reading(
    method: Methods = None,
    x: X = None,
    z: Z = None,
    axes: Axes = None,
    allow_external: AllowExternal = False,
) -> dict[str, Any]:
    extent = {"x": span(x, "length"), "z": span(z, "length")}
    return {"methods": method or [], **extent, "axes": axes, "allow_external": allow_external}


def _scoring(
    scores: Scores = None,
    reference: Reference = None,
    match: Match = "image",
    independent: Independent = None,
    bins: Bins = None,
    binning: Binning = "equal-share",
    per_frame: PerFrame = False,
    seed: options.Seed = 0,
    device: options.Device = "auto",
) -> dict[str, Any]:
    return {
        "scores": [name.strip() for text in scores or [] for name in text.split(",")],
        "reference": reference,
        "match": match,
        "independent": independent,
        "bins": bins,
        "binning": binning,
        "per_frame": per_frame,
        "seed": seed,
        "device": device,
    }


@with_options(regions=_regions, reading=_reading, scoring=_scoring)
def score(
    images: Annotated[Path, typer.Argument(help="ldgpu, UFF, NumPy, MATLAB, HDF5, PNG or TIFF.")],
    regions: dict[str, list[str]],
    reading: dict[str, Any],
    scoring: dict[str, Any],
    output: Outputs = None,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
    overwrite: options.Overwrite = False,
) -> None:
    """Score lesions: gCNR with its interval and floor, resolution, contrast, CNR and SNR.

    A region is one of these, with units, as in disc:0mm,20mm,1.2mm.

    \b
    disc:X,Z,RADIUS              rectangle:X,Z,WIDTH,HEIGHT,ANGLE
    ring:X,Z,INNER,OUTER         ellipse:X,Z,WIDTH,HEIGHT,ANGLE (the angle is optional)
    polygon:X1,Z1,X2,Z2,...      mask:FILE, or cysts:FILE and around:FILE for a PICMUS phantom
    outside:SHAPE (all but it)   clipped:SHAPE (its part on the grid)
    """
    if as_json and as_csv:
        raise InputError("Choose one of --json and --csv, or write both with -o.")
    from ldgpu.report.scores import score_json, score_notes, score_rows
    from ldgpu.workflows.score import score_csv, score_file

    with terminal.progress_bars() as progress:
        table = score_file(
            images,
            regions,
            output or [],
            reading=reading,
            scoring=scoring,
            overwrite=overwrite,
            progress=progress,
        )
    if as_json or as_csv:
        sys.stdout.write(score_json(table) if as_json else score_csv(table).replace("\r\n", "\n"))
        for note in table.attrs["notes"]:
            terminal.note(note)
    else:
        terminal.print_table(*score_rows(table))
        print("", *score_notes(table), sep="\n")
