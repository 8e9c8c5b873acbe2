"""``ldgpu info``: what a file holds."""

import json
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from ldgpu.cli.groups import with_options
from ldgpu.cli.options import Overwrite, option
from ldgpu.cli.reading import reading_options
from ldgpu.cli.terminal import print_table, progress_bars
from ldgpu.core.errors import InputError

_LISTED_ARRAYS = 60


@with_options(reading=reading_options)
def info(
    file: Annotated[Path, typer.Argument(help="Channel data, images, or a file of any layout.")],
    reading: dict[str, Any],
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, in SI units.")] = False,
    check: Annotated[
        bool,
        typer.Option("--check", help="Draw an image, and find the timing that focuses it best."),
    ] = False,
    picture: Annotated[
        Path | None,
        option("--output -o", "PNG", "The check's image. Default: NAME-check.png, in this folder."),
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Say what a file holds. For an unknown layout, print a description to fill in."""
    from ldgpu.workflows.inspection import inspect

    if picture and not check:
        raise InputError("-o names the image of --check. Add --check, or leave -o out.")
    summary = inspect(file, reading)
    if check:
        from ldgpu.workflows.timing_check import check_timing

        with progress_bars() as progress:
            summary["timing"] = check_timing(
                file, picture, reading=reading, overwrite=overwrite, progress=progress
            )
    if as_json:
        print(json.dumps(summary, indent=2))
    elif summary["content"] == "unknown":
        _print_unknown(summary)
    else:
        print_table(("", ""), _rows(summary))
    if "problem" in summary:
        raise InputError(summary["problem"])


def _rows(summary: dict[str, Any]) -> Iterator[tuple[str, str]]:
    content = summary["content"]
    yield "File", summary["file"]
    layout = f"{summary['format']}, in " if "format" in summary else ""
    yield "Format", layout + summary["container"]
    if "ldgpu_version" in summary:
        yield "Written by", f"ldgpu {summary['ldgpu_version']}"
    if len(summary.get("datasets", ())) > 1:
        yield "Datasets", f"{', '.join(summary['datasets'])} (choose with --dataset)"
    if content == "channel_data":
        yield from _acquisition_rows(summary)
    if content == "picture":
        yield "Pixels", f"{tuple(summary['shape'])} (page, row, column)"
    for name, shape in summary.get("images", {}).items():
        yield "Images", f"{name}: {tuple(shape)} (frame, z, x)"
    if grid := summary.get("grid"):
        yield "Grid", _grid_text(grid)
    if content == "phantom":
        yield "Cysts", str(len(summary["cysts"]))
    for cyst in summary.get("cysts", ()):
        yield "Cyst", "disc:" + ",".join(f"{1e3 * length:.5g}mm" for length in cyst.values())
    for note in summary.get("notes", ()):
        yield "Note", note
    if "timing" in summary:
        yield from _timing_rows(summary["timing"])


def _timing_rows(timing: dict[str, Any]) -> Iterator[tuple[str, str]]:
    speed, offset = f"{timing['sound_speed']:.0f}m/s", f"{timing['time_offset'] * 1e6:.3g}us"
    stated = f"{timing['stated_sound_speed']:.0f}m/s"
    yield "As stated", f"{stated}, no offset: coherence {timing['stated_coherence']:.3f}"
    yield "Most coherent", f"{speed}, echoes {offset} late: coherence {timing['coherence']:.3f}"
    if not timing["is_clearly_better"]:
        yield "Timing", "Nothing that was tried is clearly more coherent than what is stated."
    elif timing["at_limit"]:
        yield "Timing", "Coherence still rises at the edge of the search. Check the units."
    else:
        yield "Timing", f"To use that: --sound-speed {speed} --lens-delay {offset}"
    yield "Picture", timing["picture"]


def _acquisition_rows(summary: dict[str, Any]) -> Iterator[tuple[str, str]]:
    probe, waves = summary["probe"], summary["waves"]
    shape = probe["name"] or ("convex" if probe["convex"] else "flat")
    counts = ", ".join(f"{count} {name}" for name, count in waves["counts"].items())
    yield "Frames", str(summary["frames"])
    yield "Transmits", f"{counts}, at {_span(waves['angles'], 180 / math.pi, 'deg')}"
    yield "Elements", f"{summary['elements']} at {probe['pitch'] * 1e3:.4g} mm, {shape}"
    yield "Samples", f"{summary['samples']} {summary['signal']}, {summary['type']}"
    for name in ("Sampling", "Center", "Demodulation"):
        if frequency := summary[f"{name.lower()}_frequency"]:
            yield f"{name} frequency", f"{frequency / 1e6:.6g} MHz"
    yield "Sound speed", f"{summary['sound_speed']:.6g} m/s"
    starts = summary["start_time"]
    starts = starts if isinstance(starts, list) else [starts]
    yield "Start time", _span([min(starts), max(starts)], 1e6, "us")
    yield "Depths", _span(summary["depths"], 1e3, "mm")


def _grid_text(grid: dict[str, Any]) -> str:
    if grid["kind"] == "sector":
        angles = _span(grid["angles"], 180 / math.pi, "deg")
        return f"sector, angles {angles}, ranges {_span(grid['ranges'], 1e3, 'mm')}"
    return f"x {_span(grid['x'], 1e3, 'mm')}, z {_span(grid['z'], 1e3, 'mm')}"


def _span(ends: list[float], scale: float, unit: str) -> str:
    first, last = (f"{round(end * scale, 3) + 0.0:.4g}" for end in ends)
    return f"{first} {unit}" if first == last else f"{first} to {last} {unit}"


def _print_unknown(summary: dict[str, Any]) -> None:
    """All but the description is a TOML comment, so the whole output can be saved and edited."""
    arrays = summary["arrays"]
    unknown = f"{summary['file']}: {summary['container']}, in no layout that ldgpu knows."
    lines = [f"{summary.get('problem', unknown)} It holds:"]
    for entry in arrays[:_LISTED_ARRAYS]:
        values = f" = {', '.join(entry['values'])}" if entry.get("values") else ""
        facts = entry.get("problem") or f"{tuple(entry['shape'])} {entry['type']}{values}"
        lines.append(f"  {entry['name']}  {facts}")
    if len(arrays) > _LISTED_ARRAYS:
        lines.append(f"  and {len(arrays) - _LISTED_ARRAYS} more, which --json lists")
    lines += ["", "For channel data, save this output, fill it in, and pass it with --description."]
    for line in lines:
        print("#", "".join(letter if letter.isprintable() else "?" for letter in line))
    print(summary["template"], end="")
