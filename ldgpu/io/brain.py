"""MATLAB files of the University of Bristol's BRAIN, which arim reads: a trace per element pair."""

from dataclasses import replace

import numpy as np

from ldgpu.core.channel_data import ChannelData
from ldgpu.core.errors import InputError
from ldgpu.core.lazy import LazyFrames
from ldgpu.core.transmits import SyntheticAperture
from ldgpu.io import limits
from ldgpu.io.frames import arranged, element_indices
from ldgpu.io.probes import probe_at
from ldgpu.io.signals import as_radio_frequency
from ldgpu.io.tree import Node

_SPEEDS = ("ph_velocity", "material/vel_spherical_harmonic_coeffs")


def find_channel_data(root: Node) -> dict[str, Node]:
    """The structs, usually called exp_data, that have the field time_data."""
    variables = filter(None, map(root.child, root.names())) if root.is_matlab else ()
    return {node.path: node for node in variables if "time_data" in node.names()}


def read_channel_data(struct: Node) -> ChannelData:
    """One struct. A half matrix is completed by reciprocity."""
    axes = [struct.vector(f"array/el_{axis}c") for axis in "xyz"]
    if len({len(axis) for axis in axes}) > 1:
        raise InputError(f"{struct.path}/array: el_xc, el_yc and el_zc differ in length.")
    frequency = struct.stated("array/centre_freq")
    probe = replace(probe_at(np.column_stack(axes)), center_frequency=frequency)
    stored, times = struct["time_data"].array(), struct.vector("time")
    traces = arranged(stored, ("time", "transmit", "frame")[: stored.ndim])
    traces = as_radio_frequency(traces, struct.path)
    tx, rx = (element_indices(name, struct.vector(name), len(probe), 1) for name in ("tx", "rx"))
    if not (len(tx) == len(rx) and stored.shape[:2] == (len(times), len(tx))):
        raise InputError(
            f"{stored.name} has shape {stored.shape}, but there are {len(times)} times, "
            f"{len(tx)} values of tx and {len(rx)} of rx."
        )
    samples, firing = _as_matrix(traces, tx, rx, len(probe))
    return ChannelData(
        samples,
        probe,
        SyntheticAperture(firing),
        sampling_frequency=1 / _time_step(times),
        start_time=times[0],
        sound_speed=_sound_speed(struct),
    )


def _as_matrix(
    traces: LazyFrames, tx: np.ndarray, rx: np.ndarray, count: int
) -> tuple[LazyFrames, np.ndarray]:
    """(frame, transmit, element, time) from (frame, pair, 1, time), and the elements that fire."""
    if len(np.unique(tx * count + rx)) < len(tx):
        raise InputError("tx and rx list the same pair of elements twice.")
    pairs, used = np.arange(len(tx)), len(np.union1d(tx, rx))
    unordered = len(np.unique(np.minimum(tx, rx) * count + np.maximum(tx, rx)))
    if len(tx) == unordered == used * (used + 1) // 2:
        mirrored = pairs[tx != rx]
        pairs, tx, rx = np.r_[pairs, mirrored], np.r_[tx, rx[mirrored]], np.r_[rx, tx[mirrored]]
    firing, rows = np.unique(tx, return_inverse=True)
    shape = (len(traces), len(firing), count, traces.shape[3])
    limits.check_channels(len(firing), count)
    limits.check_frames("time_data", shape, traces.dtype)

    def read(index: int) -> np.ndarray:
        frame = np.zeros(shape[1:], traces.dtype)
        frame[rows, rx] = traces.read(index)[pairs, 0]
        return frame

    return LazyFrames(shape, traces.dtype, read), firing


def _time_step(times: np.ndarray) -> float:
    step = (times[-1] - times[0]) / max(len(times) - 1, 1)
    if step <= 0 or np.abs(times - times[0] - step * np.arange(len(times))).max() > step / 20:
        raise InputError("time must rise in equal steps.")
    return float(step)


def _sound_speed(struct: Node) -> float:
    for name in _SPEEDS:
        if name in struct:
            if struct[name].values().size > 1:
                raise InputError(f"{name} describes an anisotropic material, with no one speed.")
            return struct.positive(name)
    raise InputError(f"{struct.path} states no sound speed, in {' or '.join(_SPEEDS)}.")
