"""``ldgpu score``: how easy lesions are to see, by every method in a file."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from ldgpu.cli import options, terminal
from ldgpu.cli.reading import AllowExternal
from ldgpu.core.errors import InputError
from ldgpu.core.units import parse_quantity


def _option(name: str, metavar: str | None, text: str, panel: str) -> Any:
    return typer.Option(*name.split(), metavar=metavar, help=text, rich_help_panel=panel)


Lesions = Annotated[
    list[str], _option("--lesion", "REGION", "Repeat it for several lesions.", "Regions")
]
Backgrounds = Annotated[
    list[str], _option("--background", "REGION", "One for all lesions, or one each.", "Regions")
]
Speckles = Annotated[
    list[str] | None,
    _option("--speckle", "REGION", "Where to measure speckle, if not the background.", "Regions"),
]
Methods = Annotated[
    list[str] | None,
    _option("--method --name", "NAME", "A method or array to read. Default: all.", "Reading"),
]
X = Annotated[
    str | None, _option("--x", "-5mm:5mm", "First and last column, if not in the file.", "Reading")
]
Z = Annotated[
    str | None, _option("--z", "15mm:25mm", "First and last row, if not in the file.", "Reading")
]
Axes = Annotated[
    str | None, _option("--axes", "z,x,frame", "The order of a bare array's axes.", "Reading")
]
Scores = Annotated[
    list[str] | None,
    _option(
        "--score",
        "NAME",
        "A further score: gcnr_ecdf, minimum_error, roc_area, kolmogorov, kullback_leibler, "
        "hellinger, lp, contrast_ratio, wasserstein, autoinformation, or all.",
        "Scoring",
    ),
]
Reference = Annotated[
    str | None,
    _option("--reference", "NAME", "The method to compare with. Default: das.", "Scoring"),
]
Match = Annotated[
    str, _option("--match", "WHERE", "Match histograms in: image, background or none.", "Scoring")
]
Independent = Annotated[
    bool | None,
    _option(
        "--independent/--cine",
        None,
        "Whether frames are independent speckle realizations. Default: judged from the frames.",
        "Scoring",
    ),
]
Bins = Annotated[
    int | None, _option("--bins", "N", "Default: the cube root of the pixel count.", "Scoring")
]
Binning = Annotated[str, _option("--binning", "RULE", "equal-share or uniform.", "Scoring")]
Outputs = Annotated[
    list[Path] | None,
    _option(
        "--output -o",
        "FILE",
        "The table (.csv, .json) or a picture of the regions (.png, .pdf). It can be repeated.",
        "Output",
    ),
]
PerFrame = Annotated[bool, _option("--per-frame", None, "A row for each frame.", "Output")]
AsJson = Annotated[bool, _option("--json", None, "Print JSON instead of a table.", "Output")]
AsCsv = Annotated[bool, _option("--csv", None, "Print CSV instead of a table.", "Output")]


def score(
    images: Annotated[Path, typer.Argument(help="ldgpu, UFF, NumPy, MATLAB, HDF5, PNG or TIFF.")],
    lesion: Lesions,
    background: Backgrounds,
    speckle: Speckles = None,
    method: Methods = None,
    x: X = None,
    z: Z = None,
    axes: Axes = None,
    allow_external: AllowExternal = False,
    scores: Scores = None,
    reference: Reference = None,
    match: Match = "image",
    independent: Independent = None,
    bins: Bins = None,
    binning: Binning = "equal-share",
    output: Outputs = None,
    per_frame: PerFrame = False,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
    seed: options.Seed = 0,
    device: options.Device = "auto",
    overwrite: options.Overwrite = False,
) -> None:
    """Score lesions: gCNR with its interval and floor, resolution, contrast, CNR and SNR.

    A region is one of these, with units, as in disc:0mm,20mm,1.2mm.

    \b
    disc:X,Z,RADIUS              rectangle:X,Z,WIDTH,HEIGHT,ANGLE
    ring:X,Z,INNER,OUTER         ellipse:X,Z,WIDTH,HEIGHT,ANGLE (the angle is optional)
    polygon:X1,Z1,X2,Z2,...      mask:FILE
    outside:SHAPE (all but it)   clipped:SHAPE (its part on the grid)
    """
    if as_json and as_csv:
        raise InputError("Choose one of --json and --csv, or write both with -o.")
    from ldgpu.report.scores import score_json, score_notes, score_rows
    from ldgpu.workflows.score import score_csv, score_file

    with terminal.progress_bars() as progress:
        table = score_file(
            images,
            {"lesion": lesion, "background": background, "speckle": speckle or []},
            output or [],
            reading={
                "methods": method or [],
                "x": _extent("--x", x),
                "z": _extent("--z", z),
                "axes": axes,
                "allow_external": allow_external,
            },
            scoring={
                "scores": [name.strip() for text in scores or [] for name in text.split(",")],
                "reference": reference,
                "match": match,
                "independent": independent,
                "per_frame": per_frame,
                "bins": bins,
                "binning": binning,
                "seed": seed,
                "device": device,
            },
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


def _extent(option: str, text: str | None) -> tuple[float, float] | None:
    if text is None:
        return None
    if len(ends := text.split(":")) != 2:
        raise InputError(f"Cannot read {option} {text!r}. Write its two ends, as in -5mm:5mm.")
    return parse_quantity(ends[0], "length"), parse_quantity(ends[1], "length")
