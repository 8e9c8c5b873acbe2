"""MATLAB files in the habit of the MUST toolbox: [time, element, third] samples beside a struct.

The third axis is transmits where the struct has delays or an angle for each slice, else frames.
"""

import math
import re
from dataclasses import dataclass, replace

import numpy as np

from ldgpu.core.channel_data import ChannelData
from ldgpu.core.errors import InputError, UndescribedError
from ldgpu.core.lazy import LazyFrames
from ldgpu.core.probe import Probe
from ldgpu.core.transmits import ElementDelays, PlaneWaves
from ldgpu.io import limits
from ldgpu.io.corrections import first_firing
from ldgpu.io.frames import arranged, stacked
from ldgpu.io.probes import as_rows, regular_probe
from ldgpu.io.tree import Group, Node

_DELAY_NAMES = ("txdelay", "txdelays", "txdel")
_SHARED_FIELDS = ("fs", "fc", "c", "pitch", "radius")
_FEWEST_SAMPLES = 16

# A saved workspace may use these names for anything, such as a loop's counter or a stopwatch.
_PLAUSIBLE = {"c": (300, 15_000), "fc": (2e4, 2e8), "t0": (-1e-3, 1e-3)}


@dataclass(frozen=True)
class Recording:
    """Samples (an array, or a cell of one per transmit), and a struct (or one per transmit).

    `loose` holds the variables called c, fc and t0 that lie beside them.
    """

    samples: Node
    structs: list[Node]
    loose: dict[str, Node]


def find_channel_data(root: Node) -> dict[str, Recording]:
    """Each array that fits a struct with the fields fs and pitch, by the array's name.

    The two lie side by side, at the top or within one struct.
    """
    if not root.is_matlab:
        return {}
    variables = _members(root)
    if found := _recordings(variables):
        return found
    inner = (_recordings(_members(node)) for node in variables if "1" not in node.names())
    return {name: recording for found in inner for name, recording in found.items()}


def _members(node: Node) -> list[Node]:
    return list(filter(None, map(node.child, node.names())))


def _recordings(variables: list[Node]) -> dict[str, Recording]:
    structs = {node.path: found for node in variables if (found := _structs(node, variables))}
    loose = {_name(node): node for node in variables if _name(node) in _PLAUSIBLE}
    recordings = {}
    for node in variables:
        fitting = [name for name, found in structs.items() if _fits(node, found[0])]
        alike = [name for name in fitting if _suffix(name) == _suffix(node.path)]  # RF2, param2
        for name in (chosen := alike or fitting):
            label = node.path if len(chosen) == 1 else f"{node.path}+{name}"
            recordings[label] = Recording(node, structs[name], loose)
    return recordings


def _name(node: Node) -> str:
    return node.path.rpartition("/")[2]


def _holds_delays(node: Node) -> bool:
    return _name(node).lower() in _DELAY_NAMES


def _suffix(name: str) -> str:
    return re.sub(r"^[^_\d]*_?", "", name)


def _entries(node: Node) -> list[Node]:
    return node.numbered(r"(\d+)") or [node]


def _structs(node: Node, variables: list[Node]) -> list[Node]:
    """`node`'s structs with lower-case fields, since MUST ignores case. Delays may lie beside."""
    beside = next(filter(_holds_delays, variables), None)
    structs: list[Node] = []
    for entry in _entries(node):
        if not {"fs", "pitch"} <= {name.lower() for name in entry.names()}:
            return []
        fields = {name.lower(): entry[name] for name in entry.names() if name in entry}
        # A loop over transmits leaves only its last delays in the struct.
        if beside and entry is node and ("txdelay" not in fields or _is_table(beside)):
            fields["txdelay"] = beside
        structs.append(Group(entry.path, fields))
    return structs


def _is_table(node: Node) -> bool:
    array = node.stored()
    return len(_entries(node)) > 1 if array is None else min(array.shape) > 1


def _fits(node: Node, struct: Node) -> bool:
    array = _entries(node)[0].stored()
    if array is None or not 2 <= array.ndim <= 4 or _holds_delays(node):
        return False
    length, elements = array.shape[:2]
    if length < _FEWEST_SAMPLES or elements < 2 or elements != struct.number("nelements", elements):
        return False
    delays = struct["txdelay"].stored() if "txdelay" in struct else None
    if delays is None:  # with nothing to confirm the count, a wide array may be a transposed one
        return length > elements or "nelements" in struct
    return elements in delays.shape


def read_channel_data(recording: Recording) -> ChannelData:
    """One array, with its frames left on the disk."""
    struct, cells = recording.structs[0], _entries(recording.samples)
    _check_structs(recording.structs)
    probe = _read_probe(struct, cells[0].array().shape[1])
    transmits = _read_transmits(recording.structs, len(probe))
    count = transmits.count(probe)
    samples, notes = _read_samples(recording.samples, count)
    loose, said = _loose_values(recording, count)
    notes += said
    if "fc" in loose:
        probe = replace(probe, center_frequency=loose["fc"].item())
    if samples.dtype.kind == "c" and probe.center_frequency is None:
        raise InputError(f"The samples are IQ, but {struct.path}/fc is missing.")
    if "c" not in struct and "c" not in loose:
        notes += ("No sound speed is stated. MUST's 1540 m/s is assumed.",)
    starts = [each.vector("t0") if "t0" in each else [0.0] for each in recording.structs]
    data = ChannelData(
        samples,
        probe,
        transmits,
        sampling_frequency=struct.positive("fs"),
        start_time=loose.get("t0", np.concatenate(starts)),
        sound_speed=loose["c"].item() if "c" in loose else struct.positive("c", 1540.0),
        notes=notes,
    )
    return data.delayed(-first_firing(data)) if isinstance(transmits, PlaneWaves) else data


def _check_structs(structs: list[Node]) -> None:
    for struct in structs:
        if "rxdelay" in struct and struct["rxdelay"].values().any():
            raise InputError(f"{struct.path}/RXdelay is not zero. ldgpu needs undelayed channels.")
    for name in _SHARED_FIELDS:
        values = [each[name].values().tobytes() if name in each else None for each in structs]
        for struct, value in zip(structs, values, strict=True):
            if value != values[0]:
                raise InputError(
                    f"{structs[0].path} and {struct.path} differ in {name}, which the transmits "
                    "of one acquisition must share. Save them as separate variables."
                )


def _loose_values(
    recording: Recording, count: int
) -> tuple[dict[str, np.ndarray], tuple[str, ...]]:
    """What lies beside the structs and fills a gap in them, with notes on what was taken or left.

    A loop over `count` transmits leaves only its last t0 in a struct, which is a gap too.
    """
    taken, notes = {}, []
    for name, node in recording.loose.items():
        stated = sum(len(each.vector(name)) for each in recording.structs if name in each)
        sizes = {size for size in (1, count if name == "t0" else 1) if size > stated}
        arrays = [entry.stored() for entry in _entries(node)]
        is_real = all(array is not None and array.dtype.kind != "c" for array in arrays)
        if is_real and sum(math.prod(array.shape) for array in arrays if array) in sizes:
            values = np.concatenate([entry.values().ravel() for entry in _entries(node)])
            if (np.clip(values, *_PLAUSIBLE[name]) == values).all():
                taken[name] = values
        if name in taken:
            notes.append(f"The variable {node.path} was taken as the struct's {name}.")
        elif not stated:
            notes.append(f"The variable {node.path} cannot be MUST's {name}, and was ignored.")
    return taken, tuple(notes)


def _read_probe(struct: Node, elements: int) -> Probe:
    is_flat = "radius" not in struct or np.isinf(struct["radius"].values()).all()
    radius = np.inf if is_flat else struct.positive("radius")
    probe = regular_probe(elements, struct.positive("pitch"), radius)
    percent = struct.stated("bandwidth")
    return replace(
        probe,
        positions=probe.positions - [0, 0, probe.positions[0, 2]],  # MUST has the ends at z = 0
        center_frequency=struct.stated("fc"),
        element_width=struct.stated("width"),
        bandwidth=percent / 100 if percent and percent > 2 else None,
    )


def _read_transmits(structs: list[Node], elements: int) -> PlaneWaves | ElementDelays:
    apodization = None
    if any("txapodization" in struct for struct in structs):
        apodization = _table(structs, "txapodization", elements)
    if "txdelay" in structs[0]:
        delays = _table(structs, "txdelay", elements)
        if "txangle" not in structs[0] or len(delays) > 1 or len(structs[0].vector("txangle")) == 1:
            return ElementDelays(delays, apodization=apodization)
    if "txangle" not in structs[0]:
        raise UndescribedError(
            f"{structs[0].path} has neither TXdelay nor TXangle, so how the probe fired is "
            "unknown. Add one, or read the file with a --description."
        )
    angles = np.concatenate([struct.vector("txangle") for struct in structs])
    limits.check_channels(len(angles), elements)
    return PlaneWaves(angles, apodization=apodization)


def _table(structs: list[Node], name: str, elements: int) -> np.ndarray:
    nodes = [entry for struct in structs for entry in _entries(struct[name])]
    return np.concatenate([as_rows(node.path, node.values(), elements) for node in nodes])


def _read_samples(node: Node, transmits: int) -> tuple[LazyFrames, tuple[str, ...]]:
    cells = [cell.array() for cell in _entries(node)]
    array = cells[0]
    if len(cells) > 1:
        parts = [
            arranged(cell, ("time", "element", "frame")[: cell.ndim], pieces=len(cells))
            for cell in cells
        ]
        samples = stacked([parts] if transmits > 1 else [[part] for part in parts], node.path)
    elif transmits > 1 or array.ndim == 4:
        samples = arranged(array, ("time", "element", "transmit", "frame")[: array.ndim])
    else:
        samples = arranged(array, ("time", "element", "frame")[: array.ndim])
    if samples.shape[1] != transmits:
        raise InputError(
            f"{node.path} holds {samples.shape[1]} transmits, but the delays or angles describe "
            f"{transmits}."
        )
    note = f"One transmit is described, so the {len(samples)} slices of {node.path} are frames."
    return samples, (note,) * (transmits == 1 < len(samples))
