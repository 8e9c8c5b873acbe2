"""Channel data and images in USTB's ultrasound file format (UFF)."""

from dataclasses import replace
from urllib.parse import unquote

import numpy as np

from ldgpu.core.channel_data import ChannelData
from ldgpu.core.errors import InputError
from ldgpu.core.grid import SAME_PLACE, AnyGrid, Grid, SectorGrid, same_grid
from ldgpu.core.images import Images
from ldgpu.core.lazy import LazyFrames
from ldgpu.core.probe import Probe
from ldgpu.io.frames import CHANNEL_AXES, IMAGE_AXES, arranged, last_axes
from ldgpu.io.native import read_settings
from ldgpu.io.probes import as_rows, probe_at, regular_probe
from ldgpu.io.signals import as_radio_frequency
from ldgpu.io.tree import Node
from ldgpu.io.uff_waves import members, read_point, read_sequence


def _objects(root: Node, kind: str) -> dict[str, Node]:
    """Objects are found by their class, because their names are the author's choice."""
    if root.is_matlab:
        return {}
    nodes = root.walk(lambda node: not node.text("class").startswith("uff."))
    found = (member for node in nodes if node.text("class") == kind for member in members(node))
    return {node.path: node for node in found}


def find_channel_data(root: Node) -> dict[str, Node]:
    """Every uff.channel_data."""
    return _objects(root, "uff.channel_data")


def read_channel_data(group: Node) -> ChannelData:
    """One uff.channel_data, with its frames left on the disk."""
    stored = group["data"].array()
    samples = arranged(stored, last_axes(stored, CHANNEL_AXES))
    carrier = group.stated("modulation_frequency")
    if carrier is None:
        samples = as_radio_frequency(samples, group.path_to("modulation_frequency"))
    is_iq = samples.dtype.kind == "c"
    probe = replace(
        _read_probe(group["probe"]),
        center_frequency=group.stated("pulse/center_frequency") or carrier,
        bandwidth=_bandwidth(group.stated("pulse/fractional_bandwidth")),
    )
    waves, sound_speed = members(group["sequence"]), group.positive("sound_speed")
    if samples.shape[1:3] != (len(waves), len(probe)):
        raise InputError(
            f"{stored.name} has shape {stored.shape}, but there are {len(waves)} waves and "
            f"{len(probe)} elements, and UFF stores (frame, wave, channel, time)."
        )
    transmits, shifts, notes = read_sequence(waves, probe, sound_speed)
    on_recording_clock = ChannelData(
        samples,
        probe,
        transmits,
        sampling_frequency=group.positive("sampling_frequency"),
        start_time=group.number("initial_time"),
        sound_speed=sound_speed,
        demodulation_frequency=carrier if is_iq else None,
        notes=notes,
    )
    return on_recording_clock.delayed(-shifts)


def _bandwidth(stated: float | None) -> float | None:
    """No pulse is over twice as wide as its centre frequency, so a larger figure is in percent."""
    return stated / 100 if stated and stated > 2 else stated


def _read_probe(group: Node) -> Probe:
    if "geometry" not in group:
        radius = group.positive("radius") if "curvilinear" in group.text("class") else np.inf
        probe = regular_probe(int(group.positive("N")), group.positive("pitch"), radius)
        return replace(probe, element_width=group.stated("element_width"))
    geometry = as_rows(group.path_to("geometry"), group["geometry"].values().T, 7)
    probe = probe_at(geometry[:, :3])
    width, height = (float(size) if size > 0 else None for size in geometry[0, 5:])
    azimuths = geometry[:, 3] if geometry[:, 3].any() else probe.azimuths
    return replace(probe, azimuths=azimuths, element_width=width, element_height=height)


def read_images(root: Node, name: str | None = None) -> Images | None:
    """Every uff.beamformed_data that has the grid of the first, or of the one called `name`."""
    groups = {unquote(path): node for path, node in _objects(root, "uff.beamformed_data").items()}
    if not groups:
        return None
    if name in groups:
        groups = {name: groups[name]}
    scans = {label: _read_scan(group["scan"]) for label, group in groups.items()}
    grid = next(iter(scans.values()))[0]
    for label, (other, _) in scans.items():
        if not same_grid(other, grid):
            raise InputError(
                f"Its images {next(iter(scans))} and {label} have different grids. Choose one "
                "with --name (name= in Python)."
            )
    arrays = {label: _pixels(group, *scans[label]) for label, group in groups.items()}
    return Images(arrays, grid, read_settings(root))


def _pixels(group: Node, grid: AnyGrid, pixel_axis: str) -> LazyFrames:
    stored, (rows, columns) = group["data"].array(), grid.shape
    shape = stored.shape
    if shape[-1:] == (rows * columns,) and stored.ndim <= 4:  # as MATLAB writes it
        axes = last_axes(stored, ("frame", "wave", "channel", pixel_axis), fewest=1)
    elif shape[:1] == (rows * columns,) and stored.ndim <= 4:  # as pyuff_ustb writes it
        axes = (pixel_axis, "channel", "wave", "frame")[: stored.ndim]
    else:
        raise InputError(f"{stored.name} has shape {shape}, but its scan has {grid.shape} pixels.")
    for axis, length in zip(axes, shape, strict=True):
        if axis in ("wave", "channel") and length > 1:
            raise InputError(
                f"{stored.name} is not yet an image: it holds {length} {axis}s. Sum or compound "
                "them in USTB first."
            )
    axes = ["" if axis in ("wave", "channel") else axis for axis in axes]
    return arranged(stored, axes, IMAGE_AXES, {"z": rows, "x": columns})


def _read_scan(scan: Node) -> tuple[AnyGrid, str]:
    """The grid, and how its two axes share the list of pixels: "x*z" if depth runs fastest."""
    listed = (scan.vector("x"), scan.vector("z")) if "x" in scan and "z" in scan else None
    if "azimuth_axis" in scan:
        grid: AnyGrid = _sector(scan)
    elif "x_axis" in scan and not scan.number("rotation_angle", 0.0):
        grid = Grid(scan.vector("x_axis"), scan.vector("z_axis"))
    elif listed:
        grid = Grid(*(axis[np.sort(np.unique(axis, return_index=True)[1])] for axis in listed))
    else:
        raise InputError(f"{scan.path} is not a rectangular scan or a sector scan.")
    if listed is None:
        return grid, "x*z"
    if len(listed[0]) == len(listed[1]) == grid.shape[0] * grid.shape[1]:
        points = np.array(np.broadcast_arrays(*grid.points()))
        for pixel_axis, ordered in (("x*z", points.swapaxes(1, 2)), ("z*x", points)):
            if np.abs(ordered.reshape(2, -1) - listed).max() < SAME_PLACE:
                return grid, pixel_axis
    raise InputError(f"The pixels of {scan.path} lie on no rectangular grid and on no sector.")


def _sector(scan: Node) -> SectorGrid:
    origin = scan.get("origin") or scan.get("apex")
    apexes = np.array([read_point(point) for point in members(origin)] if origin else [[0, 0, 0]])
    if np.ptp(apexes, axis=0).max() < SAME_PLACE:
        return SectorGrid(scan.vector("azimuth_axis"), scan.vector("depth_axis"), apexes[0])
    # Lines that start on the face of a convex probe meet at its centre of curvature.
    angles, starts = scan.vector("azimuth_axis"), apexes[:, ::2]
    if len(angles) == len(starts) and np.ptp(angles):
        directions = np.column_stack([np.sin(angles), np.cos(angles)])
        turns = directions - directions.mean(axis=0)
        radius = (turns * starts).sum() / (turns**2).sum()
        centres = starts - radius * directions
        if np.ptp(centres, axis=0).max() < SAME_PLACE:
            return SectorGrid(angles, radius + scan.vector("depth_axis"), centres.mean(axis=0))
    raise InputError(f"The lines of {scan.path} do not meet in one apex.")
