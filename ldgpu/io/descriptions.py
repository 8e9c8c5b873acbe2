"""Channel data in a laboratory's own layout, read by the user's description of it.

docs/descriptions.md specifies descriptions. No axis order, unit or time zero is ever guessed.
"""

from collections.abc import Mapping
from dataclasses import replace
from itertools import groupby
from typing import Any

import numpy as np

from ldgpu.core import checks
from ldgpu.core.channel_data import ChannelData
from ldgpu.core.errors import InputError
from ldgpu.core.lazy import LazyFrames
from ldgpu.core.probe import Probe
from ldgpu.core.transmits import (
    ElementDelays,
    PlaneWaves,
    SyntheticAperture,
    Transmits,
    VirtualSources,
)
from ldgpu.io import limits
from ldgpu.io.corrections import first_firing
from ldgpu.io.described_values import Items, find_variables, skips_transmits
from ldgpu.io.frames import CHANNEL_AXES, arranged, element_indices, scattered, stacked
from ldgpu.io.outputs import AnyPath
from ldgpu.io.probes import probe_at, regular_probe
from ldgpu.io.signals import envelope_peak
from ldgpu.io.toml_files import checked_table, read_toml
from ldgpu.io.tree import Node, StoredArray

_KEYS = (
    *("samples", "imaginary", "axes", "receive_elements", "count_from"),
    *("sampling_frequency", "decimation", "start_time", "sound_speed"),
    *("demodulation_frequency", "carrier_zero", "probe", "transmits", "pulse"),
)
_PROBE_KEYS = (
    *("elements", "pitch", "radius", "x", "z", "recenter"),
    *("center_frequency", "element_width", "bandwidth"),
)
_CARRIER_ZEROS = ("first_sample", "time_zero")
_RESPONSES = ("excitation", "transmit_response", "receive_response")
_TRANSMIT_KEYS = {
    "synthetic_aperture": ("elements",),
    "plane_waves": ("angles", "time_zero", "apodization"),
    "virtual_sources": ("x", "z", "time_zero", "apodization"),
    "element_delays": ("delays", "apodization"),
}


def read_description(description: AnyPath | Mapping[str, Any]) -> dict[str, Any]:
    """A description's items, from a TOML file or a dictionary."""
    if isinstance(description, Mapping):
        return checked_table(description, _KEYS)
    return read_toml(description, _KEYS)


def read_described(root: Node, description: Mapping[str, Any]) -> ChannelData:
    """The acquisition that `description` finds in a file, with its frames left on the disk."""
    items = Items(description, root)
    firing = _transmit_items(items)
    geometry = items.section("probe", _PROBE_KEYS)
    pulse = items.section("pulse", ("lag", *_RESPONSES))
    samples = _read_samples(items, _known_lengths(items, geometry, firing))
    probe = _read_probe(geometry, samples.shape[2])
    if "receive_elements" in items:
        elements = _indices(items, items, "receive_elements", len(probe))
        samples = scattered(samples, elements, len(probe), "receive_elements")
    transmits = _read_transmits(items, firing, probe, samples.shape[1])
    is_iq, rate = samples.dtype.kind == "c", items.positive("sampling_frequency", "frequency")
    carrier = None
    if is_iq or "demodulation_frequency" in items:
        carrier = checks.number(
            "demodulation_frequency", items.vector("demodulation_frequency", "frequency")
        )
    data = ChannelData(
        samples,
        probe,
        transmits,
        sampling_frequency=rate / (items.optional("decimation") or 1),
        start_time=items.vector("start_time", "time"),
        sound_speed=items.positive("sound_speed", "speed"),
        demodulation_frequency=carrier,
        notes=_gap_notes(items, firing, pulse),
    )
    clock_matters = is_iq and np.ptp(data.start_times) > 0
    if clock_matters and items.choice("carrier_zero", _CARRIER_ZEROS) == "first_sample":
        data = replace(data, start_time=0.0).delayed(-data.start_times)
    lag = _pulse_lag(pulse, rate, data.shape[1])
    return data.delayed(lag - _time_zero(firing, data))


def _transmit_items(items: Items) -> Items:
    every_key = ("kind", *dict.fromkeys(key for keys in _TRANSMIT_KEYS.values() for key in keys))
    kind = items.section("transmits", every_key).choice("kind", tuple(_TRANSMIT_KEYS))
    return items.section("transmits", ("kind", *_TRANSMIT_KEYS[kind]))


def _known_lengths(items: Items, geometry: Items, firing: Items) -> dict[str, int]:
    """How many channels and transmits there are, so far as the description alone says."""
    lengths = {"iq": 2}
    if "receive_elements" in items:
        lengths["element"] = _table(items, "receive_elements", None).shape[1]
    elif "x" in geometry and not geometry.is_range("x"):
        lengths["element"] = len(geometry.vector("x", "length"))
    elif "elements" in geometry:
        lengths["element"] = _count(geometry)
    if "elements" in firing:
        lengths["transmit"] = len(firing.vector("elements"))
    elif firing.raw("kind") == "synthetic_aperture" and "elements" in geometry:
        lengths["transmit"] = _count(geometry)
    elif "angles" in firing and not firing.is_range("angles"):
        lengths["transmit"] = len(firing.vector("angles", "angle"))
    return lengths


def _count(geometry: Items) -> int:
    count = checks.whole_number("probe.elements", geometry.positive("elements"))
    limits.check_channels(1, count)
    return count


def _read_axes(items: Items) -> list[str]:
    given = items.raw("axes")
    listed = given.split(",") if isinstance(given, str) else given
    if not isinstance(listed, list | tuple):
        raise InputError('axes must be a list of names, such as ["time", "element"].')
    axes = [str(axis).replace(" ", "") for axis in listed]
    names = [name for axis in axes for name in axis.split("*")]
    for name in names:
        checks.one_of("axis", name, (*CHANNEL_AXES, "iq"))
    if len(set(names)) < len(names) or not {"time", "element"} <= set(names):
        raise InputError(f"axes must name time and element, and no axis twice, not {given}.")
    if "frame" in names and "frame" not in axes:
        raise InputError("frame must be an axis of its own.")
    return axes


def _read_samples(items: Items, lengths: dict[str, int]) -> LazyFrames:
    pattern, axes = str(items.raw("samples")), _read_axes(items)
    arrays = {key: node.array() for key, node in find_variables(items.root, pattern).items()}
    if "imaginary" in items:
        others = find_variables(items.root, str(items.raw("imaginary")))
        if others.keys() != arrays.keys():
            raise InputError("samples and imaginary must match the same frames and transmits.")
        arrays = {key: array.with_imaginary(others[key].array()) for key, array in arrays.items()}
    parts = {
        key: arranged(array, _axes_of(array, axes, items.root), lengths=lengths, pieces=len(arrays))
        for key, array in arrays.items()
    }
    if len(parts) == 1:
        return next(iter(parts.values()))
    rows = [list(keys) for _, keys in groupby(parts, key=lambda key: key[0])]
    if len({tuple(transmit for _, transmit in keys) for keys in rows}) > 1:
        raise InputError(f"The frames of {pattern} do not all have the same transmits.")
    return stacked([[parts[key] for key in keys] for keys in rows], pattern)


def _gap_notes(items: Items, *per_transmit: Items) -> tuple[str, ...]:
    """A range would be spread over the transmits that are left, and put each in the wrong place."""
    if not skips_transmits(items.root, pattern := str(items.raw("samples"))):
        return ()
    gap = f"Some transmits of {pattern} are missing or empty"
    for section in per_transmit:
        if key := next(filter(section.is_range, section.table), None):
            raise InputError(
                f"{gap}, so {section.label(key)} cannot be a range. List a value for each "
                "transmit that is there."
            )
    return (f"{gap}. Values per transmit were matched, in order, to those that are there.",)


def _axes_of(array: StoredArray, axes: list[str], root: Node) -> list[str]:
    """MATLAB drops trailing axes of length 1."""
    were_dropped = root.is_matlab and set(axes[array.ndim :]) <= {"frame", "transmit"}
    return axes[: array.ndim] if were_dropped else axes


def _read_probe(items: Items, channels: int) -> Probe:
    count = _count(items) if "elements" in items else channels
    if "x" in items or "z" in items:
        if "pitch" in items or "radius" in items:
            raise InputError("Give the probe as x and z, or as pitch and radius, not as both.")
        x = items.vector("x", "length", count)
        z = items.vector("z", "length") if "z" in items else np.zeros_like(x)
        if len(z) != len(x):
            raise InputError(f"probe.x has {len(x)} values, and probe.z has {len(z)}.")
        if not isinstance(recenter := items.table.get("recenter", False), bool):
            raise InputError("probe.recenter must be true or false, without quotes.")
        probe = probe_at(np.column_stack([x - recenter * x.mean(), z]))
    else:
        radius = items.optional("radius", "length") or np.inf
        probe = regular_probe(count, items.positive("pitch", "length"), radius)
    return replace(
        probe,
        center_frequency=items.optional("center_frequency", "frequency"),
        element_width=items.optional("element_width", "length"),
        bandwidth=items.optional("bandwidth"),
    )


def _indices(top: Items, items: Items, key: str, count: int) -> np.ndarray:
    if top.table.get("count_from") not in (0, 1):
        raise InputError(f"With {items.label(key)}, the description must give count_from: 0 or 1.")
    return element_indices(items.label(key), items.array(key), count, top.table["count_from"])


def _read_transmits(top: Items, items: Items, probe: Probe, count: int) -> Transmits:
    kind = items.raw("kind")
    apodization = _table(items, "apodization", None) if "apodization" in items else None
    if kind == "synthetic_aperture":
        listed = "elements" in items
        return SyntheticAperture(_indices(top, items, "elements", len(probe)) if listed else None)
    if kind == "element_delays":
        return ElementDelays(_table(items, "delays", "time"), apodization=apodization)
    if kind == "plane_waves":
        return PlaneWaves(_each(items, "angles", "angle", count), apodization=apodization)
    x, z = (np.broadcast_to(_each(items, axis, "length", count, 1), count) for axis in "xz")
    return VirtualSources(np.column_stack([x, z]), apodization=apodization)


def _table(items: Items, key: str, dimension: Any) -> np.ndarray:
    return np.atleast_2d(np.squeeze(items.array(key, dimension)))


def _each(items: Items, key: str, dimension: Any, count: int, *other_counts: int) -> np.ndarray:
    """A value per transmit."""
    if len(values := items.vector(key, dimension, count)) not in (count, *other_counts):
        raise InputError(
            f"{items.label(key)} has {len(values)} values, but by its axes the file has {count} "
            "transmits."
        )
    return values


def _time_zero(items: Items, data: ChannelData) -> np.ndarray | float:
    """Where the zero of the description's start times lies on the clock of the transmits."""
    if not isinstance(data.transmits, PlaneWaves | VirtualSources):
        return 0.0
    is_origin = items.choice("time_zero", ("first_firing", "origin")) == "origin"
    return 0.0 if is_origin else first_firing(data)


def _pulse_lag(items: Items, rate: float, count: int) -> np.ndarray | float:
    if not any(key in items for key in _RESPONSES):
        if "lag" not in items:
            raise InputError(
                "The description must give pulse.lag, which is 0 if start_time allows for it, or "
                f"the pulse's {', '.join(_RESPONSES)}."
            )
        return _each(items, "lag", "time", count, 1)
    if "lag" in items:
        raise InputError("Give pulse.lag or the pulse's responses, not both: it would count twice.")
    return envelope_peak(*map(items.vector, _RESPONSES)) / rate
