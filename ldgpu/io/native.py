"""ldgpu's own HDF5 layouts for channel data and for images. docs/layouts.md specifies them."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import MISSING, fields
from typing import Any
from urllib.parse import unquote

import h5py

from ldgpu.core import checks
from ldgpu.core.channel_data import ChannelData
from ldgpu.core.errors import InputError
from ldgpu.core.grid import AnyGrid, Grid, SectorGrid
from ldgpu.core.images import Images
from ldgpu.core.probe import Probe
from ldgpu.core.progress import Progress
from ldgpu.core.transmits import (
    ElementDelays,
    PlaneWaves,
    SyntheticAperture,
    Transmits,
    VirtualSources,
)
from ldgpu.io import limits
from ldgpu.io.frames import CHANNEL_AXES, IMAGE_AXES, arranged, last_axes, scattered
from ldgpu.io.interrupts import interrupt_afterwards
from ldgpu.io.tree import Node
from ldgpu.io.writing import append_frames, dataset_name, each_frame, json_text

FORMAT_VERSION = 1

TRANSMIT_KINDS: dict[str, type[Transmits]] = {
    "synthetic_aperture": SyntheticAperture,
    "plane_waves": PlaneWaves,
    "virtual_sources": VirtualSources,
    "element_delays": ElementDelays,
}
_GRID_KINDS: dict[str, type[AnyGrid]] = {"rectangular": Grid, "sector": SectorGrid}
_TEXT_FIELDS = ("name", "assumed")


def kind_of(value: object) -> str:
    """The layout's name for a kind of transmits or of grid."""
    for name, kind in (TRANSMIT_KINDS | _GRID_KINDS).items():
        if isinstance(value, kind):
            return name
    raise InputError(f"A {type(value).__name__} has no place in ldgpu's file layout.")


def write_channel_data(file: h5py.File, data: ChannelData, progress: Progress) -> None:
    """Fill an empty file."""
    probe = _write_fields(file, "probe", data.probe)
    probe.attrs.update(name=data.probe.name, assumed="\n".join(data.probe.assumed))
    _write_fields(file, "transmits", data.transmits).attrs["kind"] = kind_of(data.transmits)
    for name in ("sampling_frequency", "start_time", "sound_speed", "demodulation_frequency"):
        if (value := getattr(data, name)) is not None:
            file[name] = value
    file.attrs["notes"] = "\n".join(data.notes)
    samples = file.create_dataset("samples", data.shape, data.samples.dtype)
    samples.attrs["axes"] = ", ".join(CHANNEL_AXES)
    for index, frame in each_frame(data.samples, progress):
        with interrupt_afterwards():
            samples[index] = frame
    _declare(file, "channel_data")


def write_images(file: h5py.File, batches: Iterable[Images]) -> None:
    """Fill an empty file from successive batches of frames."""
    group = file.create_group("images", track_order=True)
    for batch in batches:
        if "grid" not in file:
            _write_fields(file, "grid", batch.grid).attrs["kind"] = kind_of(batch.grid)
            file.attrs["settings"] = json_text(batch.settings)
        for name, frames in batch.items():
            append_frames(group, dataset_name(name), frames)
    _declare(file, "images")


def _declare(file: h5py.File, content: str) -> None:
    """Comes last, so that a file whose writing was cut short is never taken for a whole one."""
    file.attrs.update(format_version=FORMAT_VERSION, ldgpu_format=content)


def _write_fields(file: h5py.File, name: str, value: Any) -> h5py.Group:
    group = file.create_group(name)
    for item in fields(value):
        if item.name not in _TEXT_FIELDS and getattr(value, item.name) is not None:
            group[item.name] = getattr(value, item.name)
    return group


def content_of(root: Node) -> str:
    """What a file declares, "channel_data" or "images". Empty if it is not in these layouts."""
    if not (content := root.text("ldgpu_format")):
        return ""
    if root.attribute("format_version") is None:
        raise InputError("Its attribute format_version is missing.")
    version = checks.whole_number("format_version", root.attribute("format_version"))
    if version > FORMAT_VERSION:
        writer = root.text("ldgpu_version")
        raise InputError(
            f"It is in version {version} of ldgpu's layout, and this release reads up to version "
            f"{FORMAT_VERSION}. Upgrade ldgpu{f' to {writer} or later' * bool(writer)}."
        )
    return checks.one_of("ldgpu_format", content, ("channel_data", "images"))


def find_channel_data(root: Node) -> dict[str, Node]:
    """The acquisition, if the file is in this layout."""
    return {"samples": root} if content_of(root) == "channel_data" else {}


def read_channel_data(root: Node) -> ChannelData:
    """The acquisition, with its frames left on the disk."""
    stored = root["samples"].array()
    samples = arranged(stored, last_axes(stored, CHANNEL_AXES))
    probe = _read_fields(
        root["probe"],
        Probe,
        name=root["probe"].text("name"),
        assumed=tuple(root["probe"].text("assumed").splitlines()),
    )
    if "receive_elements" in root:
        elements = root["receive_elements"].values()
        samples = scattered(samples, elements, len(probe), "receive_elements")
    transmits = _read_kind(root["transmits"], TRANSMIT_KINDS)
    limits.check_channels(_rows(transmits, probe), len(probe))
    carrier = root.get("demodulation_frequency")
    return ChannelData(
        samples,
        probe,
        transmits,
        sampling_frequency=root.number("sampling_frequency"),
        start_time=root.vector("start_time"),
        sound_speed=root.number("sound_speed"),
        demodulation_frequency=root.number("demodulation_frequency") if carrier else None,
        notes=tuple(root.text("notes").splitlines()),
    )


def _rows(transmits: Transmits, probe: Probe) -> int:
    """The number of transmits, found without building their table of amplitudes."""
    tables = (getattr(transmits, item.name) for item in fields(transmits))
    return max((len(table) for table in tables if table is not None), default=len(probe))


def read_images(root: Node, name: str | None = None) -> Images | None:
    """The images, with their frames left on the disk, if the file is in this layout."""
    if content_of(root) != "images":
        return None
    arrays = {}
    for key in root["images"].names():
        stored = root["images"][key].array()
        arrays[unquote(key)] = arranged(stored, last_axes(stored, IMAGE_AXES), IMAGE_AXES)
    if not arrays:
        raise InputError("Its group images is empty.")
    return Images(arrays, _read_kind(root["grid"], _GRID_KINDS), read_settings(root))


def read_settings(node: Node) -> dict[str, Any]:
    """The JSON attribute that says how images were made."""
    settings = read_json(node, "settings")
    methods = settings.get("methods", {})
    if not isinstance(methods, dict) or not all(isinstance(m, dict) for m in methods.values()):
        raise InputError('In its settings, "methods" must map each name to an object.')
    return settings


def read_json(node: Node, name: str) -> dict[str, Any]:
    """An attribute that holds a JSON object. Empty if there is none."""
    try:
        value = json.loads(node.text(name) or "{}")
    except ValueError as error:
        raise InputError(f"Its attribute {name} is not JSON ({error}).") from error
    if not isinstance(value, dict):
        raise InputError(f"Its attribute {name} must be a JSON object.")
    return value


def _read_kind(group: Node, kinds: Mapping[str, type]) -> Any:
    kind = checks.one_of(f"kind of {group.path}", group.text("kind"), kinds)
    return _read_fields(group, kinds[kind])


def _read_fields(group: Node, kind: type, **text: Any) -> Any:
    names = [item.name for item in fields(kind) if item.name not in _TEXT_FIELDS]
    for name in group.names():  # a misspelt name would otherwise silently take its default
        checks.one_of(f"dataset in {group.path}", name, names)
    required = [item.name for item in fields(kind) if item.default is MISSING]
    return kind(**{name: group[name].values() for name in {*required, *group.names()}}, **text)
