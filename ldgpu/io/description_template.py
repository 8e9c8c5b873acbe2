"""What an unknown file holds, and a description of it for the user to fill in."""

import json
import math
from typing import Any

from ldgpu.core.errors import InputError
from ldgpu.io.tree import Node

_SHOWN_VALUES = 4

_TEMPLATE = """\
# Replace each ?. An item is a value, such as "20 MHz", or a variable, such as "fs in Hz".
samples = {name}  # {{frame}} and {{transmit}} in a name match numbered arrays
# A name for each axis of {shape}: frame, transmit, element, time or iq.
# "transmit*element" is both in one, with element running fastest, as from calc_scat_all.
axes = {axes}
sampling_frequency = "?"
# decimation = 1  # if the samples' rate is sampling_frequency over this
start_time = "?"  # of the first sample; one value, or one per transmit
sound_speed = "?"
{iq}demodulation_frequency = "?"  # for IQ only

[probe]
elements = "?"
pitch = "?"  # or the elements' x and z
# radius = "?"  # of a convex probe
# center_frequency = "?"  # estimated if left out

[transmits]
kind = "?"  # synthetic_aperture, plane_waves, virtual_sources or element_delays
# angles = "?"  # plane_waves
# x = "?"  # virtual_sources
# z = "?"
# time_zero = "?"  # for both of those, where start_time counts from: first_firing or origin
# delays = "?"  # element_delays: (transmit, element)

[pulse]
lag = "?"  # from the firing to the pulse's peak, or 0 if start_time allows for it
# Instead of lag, from Field II: excitation, transmit_response and receive_response.
"""


def list_arrays(root: Node) -> list[dict[str, Any]]:
    """The name, shape and type of each array, with its values if it has few, or its problem."""
    arrays: list[dict[str, Any]] = []
    for node in root.variables(lambda node: sorted(node.names()) != ["imag", "real"]):
        try:
            if (array := node.stored()) is None:
                continue
            entry = {"name": node.path, "shape": list(array.shape), "type": str(array.dtype)}
            if math.prod(array.shape) <= _SHOWN_VALUES and array.dtype.kind != "c":
                entry["values"] = [f"{value:.7g}" for value in node.values().flat]
        except InputError as error:
            entry = {"name": node.path, "problem": str(error)}
        arrays.append(entry)
    return arrays


def description_template(arrays: list[dict[str, Any]]) -> str:
    """TOML with a gap for each fact. Only the largest array's name is filled in."""
    readable = [entry for entry in arrays if "shape" in entry]
    unknown: dict[str, Any] = {"name": "?", "shape": [0, 0], "type": ""}
    largest = max(readable, key=lambda entry: math.prod(entry["shape"]), default=unknown)
    return _TEMPLATE.format(
        name=json.dumps(largest["name"], ensure_ascii=False),
        shape=tuple(largest["shape"]),
        axes=json.dumps(["?"] * len(largest["shape"])),
        iq="" if largest["type"].startswith("complex") else "# ",
    )
