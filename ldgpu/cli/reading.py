"""The options of every command that reads channel data."""

import re
from pathlib import Path
from typing import Annotated, Any

from ldgpu.cli.options import option, quantity
from ldgpu.core.errors import InputError
from ldgpu.core.keywords import given


def _option(name: str, metavar: str | None, text: str) -> Any:
    return option(name, metavar, text, "Reading")


Description = Annotated[
    Path | None,
    _option("--description", "TOML", "What is where in a file of your own layout (see info)."),
]
Settings = Annotated[
    list[str] | None,
    _option("--set", "KEY=VALUE", "One item of a description, such as probe.pitch=0.3mm."),
]
Dataset = Annotated[
    str | None, _option("--dataset", "NAME", "Which acquisition, where a file holds several.")
]
CenterFrequency = Annotated[
    str | None, _option("--center-frequency", "5MHz", "Instead of the file's, or an estimate.")
]
SoundSpeed = Annotated[
    str | None, _option("--sound-speed", "1540m/s", "Of the medium, instead of the file's.")
]
LensDelay = Annotated[
    str | None, _option("--lens-delay", "0.4us", "How much later echoes arrive than the file says.")
]
Frames = Annotated[
    str | None, _option("--frames", "LIST", "Frames to keep, from 0: 3, 0,2,5, 0:10 or ::2.")
]
Transmits = Annotated[
    str | None, _option("--transmits", "LIST", "Transmits to keep, written as for --frames.")
]
AllowExternal = Annotated[
    bool, _option("--allow-external", None, "Let an HDF5 file read from the files it points to.")
]


def reading_options(
    description: Description = None,
    settings: Settings = None,
    dataset: Dataset = None,
    center_frequency: CenterFrequency = None,
    sound_speed: SoundSpeed = None,
    lens_delay: LensDelay = None,
    frames: Frames = None,
    transmits: Transmits = None,
    allow_external: AllowExternal = False,
) -> dict[str, Any]:
    """The keywords for `ldgpu.load` that these options ask for, and no others."""
    from ldgpu.io.toml_files import with_settings

    return given(
        description=with_settings(description, settings) if settings else description,
        dataset=dataset,
        center_frequency=quantity(center_frequency, "frequency"),
        sound_speed=quantity(sound_speed, "speed"),
        lens_delay=quantity(lens_delay, "time"),
        frames=_selection("--frames", frames),
        transmits=_selection("--transmits", transmits),
        allow_external=allow_external or None,
    )


def _selection(option: str, text: str | None) -> slice | list[int] | None:
    if text is None:
        return None
    plain, index = text.replace(" ", ""), r"-?\d{1,9}"
    if re.fullmatch(rf"{index}(,{index})*", plain):
        return [int(part) for part in plain.split(",")]
    if re.fullmatch(rf"({index})?:({index})?(:(-?[1-9]\d{{0,8}})?)?", plain):
        return slice(*(int(part) if part else None for part in plain.split(":")))
    raise InputError(
        f"Cannot read {option} {text!r}. Write indices from 0, as 3 or 0,2,5, or a range that "
        "leaves out its end, as 0:10 or 0:10:2."
    )
