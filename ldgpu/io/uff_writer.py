"""Writing USTB's ultrasound file format, in the shapes that its MATLAB writer uses."""

from collections.abc import Callable, Iterable
from typing import Any

import h5py
import numpy as np

from ldgpu.core.arrays import to_host
from ldgpu.core.channel_data import ChannelData
from ldgpu.core.errors import InputError
from ldgpu.core.grid import AnyGrid, Grid
from ldgpu.core.images import Images
from ldgpu.core.lazy import LazyFrames
from ldgpu.core.probe import Probe
from ldgpu.core.progress import Progress
from ldgpu.io.interrupts import interrupt_afterwards
from ldgpu.io.uff_waves import PLANE, SPHERICAL
from ldgpu.io.writing import append_frames, dataset_name, each_frame, json_text

_FLAT_ENOUGH = 1e-3
"""A wave that departs from a plane by less than this many wavelengths, across the probe, is one.

Readers subtract two distances to the source in single precision, so a far one must be avoided.
"""


def sample_type(data: ChannelData) -> np.dtype:
    """Single precision, as USTB stores it."""
    return np.dtype(np.complex64 if data.is_iq else np.float32)


def write_channel_data(file: h5py.File, data: ChannelData, progress: Progress) -> None:
    """Fill an empty file with one uff.channel_data."""
    if data.demodulation_frequency == 0:
        raise InputError("UFF cannot hold complex samples that were not mixed down.")
    group = _object(file, "channel_data", "uff.channel_data")
    initial_time = float(data.start_times.min())
    _numbers(
        group,
        sampling_frequency=data.sampling_frequency,
        initial_time=initial_time,
        sound_speed=data.sound_speed,
        modulation_frequency=data.demodulation_frequency or 0.0,
    )
    _write_probe(group, data.probe)
    if data.probe.center_frequency:
        pulse = _object(group, "pulse", "uff.pulse")
        _numbers(pulse, center_frequency=data.probe.center_frequency)
        if data.probe.bandwidth:
            _numbers(pulse, fractional_bandwidth=data.probe.bandwidth)
    _write_sequence(group, data, initial_time)
    # UFF mixes IQ down on the recording clock, on which every transmit starts at initial_time.
    _write_samples(group, data.delayed(data.start_times - initial_time), progress)
    _declare(file, {"channel_data": "uff.channel_data"})


def _write_samples(group: h5py.Group, data: ChannelData, progress: Progress) -> None:
    frames, transmits = data.shape[:2]
    shape = data.shape[0 if frames > 1 else 1 if transmits > 1 else 2 :]  # as MATLAB squeezes
    parts: dict[str, Callable[[np.ndarray], np.ndarray]]
    if data.is_iq:
        parent = _describe(group.create_group("data"), "data", is_complex=True)
        parts = {"real": np.real, "imag": np.imag}
    else:
        parent, parts = group, {"data": _signed}
    for name in parts:
        _describe(parent.create_dataset(name, shape, np.float32), "data")
    if data.is_iq:
        parent["imag"].attrs["imaginary"] = [1]
    for index, frame in each_frame(data.samples, progress):
        for name, part in parts.items():
            values = np.asarray(part(frame), np.float32)
            with interrupt_afterwards():
                parent[name][index if frames > 1 else ...] = values.reshape(shape[frames > 1 :])


def _signed(frame: np.ndarray) -> np.ndarray:
    """USTB takes samples to be centred on zero, which unsigned ones are not."""
    return frame - frame.mean(axis=-1, keepdims=True) if frame.dtype.kind == "u" else frame


def _write_probe(parent: h5py.Group, probe: Probe) -> None:
    group = _object(parent, "probe", "uff.probe")
    sizes = np.outer([0, probe.element_width or 0, probe.element_height or 0], np.ones(len(probe)))
    _numbers(group, geometry=np.vstack([probe.positions.T, probe.azimuths, sizes]))
    _write_point(group, "origin", 0.0, 0.0)


@interrupt_afterwards()
def _write_sequence(parent: h5py.Group, data: ChannelData, initial_time: float) -> None:
    sources, paths = _sources(data)
    delays = data.start_times - initial_time - paths / data.sound_speed
    amplitudes = data.transmits.amplitudes(data.probe)
    origins = data.transmits.wavefronts(data.probe, data.sound_speed).origin
    count = len(delays)
    sequence = _object(parent, "sequence", "uff.wave", count)
    for index, (distance, azimuth) in enumerate(sources):
        name = f"sequence_{index + 1:04d}"
        wave = sequence if count == 1 else _object(sequence, name, "uff.wave")
        kind = wave.create_dataset("wavefront", data=[[PLANE if distance == np.inf else SPHERICAL]])
        kind.attrs.update({"class": "uff.wavefront", "name": "wavefront"})
        _write_point(wave, "source", distance, azimuth)
        _write_point(wave, "origin", np.hypot(*origins[index]), np.arctan2(*origins[index]))
        _numbers(wave, delay=delays[index], sound_speed=data.sound_speed)
        apodization = _object(wave, "apodization", "uff.apodization")
        _numbers(apodization, apodization_vector=amplitudes[index])


def _sources(data: ChannelData) -> tuple[np.ndarray, np.ndarray]:
    """Each wave's (distance, azimuth), and the path that it has covered at UFF's time zero."""
    probe, transmits = data.probe, data.transmits
    waves = transmits.wavefronts(probe, data.sound_speed)
    axis = np.column_stack([np.sin(waves.angle), np.cos(waves.angle)])
    half_width = np.linalg.norm(np.ptp(probe.positions, axis=0)) / 2
    wavelength = data.sound_speed / (probe.center_frequency or data.sampling_frequency)
    is_flat = np.abs(waves.curvature) * half_width**2 / 2 < _FLAT_ENOUGH * wavelength
    is_plane = is_flat & ~waves.single_element
    is_curved = ~is_plane & ~waves.single_element
    focus = np.divide(1, waves.curvature, out=np.zeros(len(axis)), where=is_curved)
    points = waves.origin + focus[:, None] * axis
    distance = np.linalg.norm(points, axis=1)
    # USTB takes a source at z < 0 to diverge, and any other to focus.
    at_source = np.where(points[:, 1] < 0, -distance, distance)
    _check_sides(is_curved & ((points[:, 1] < 0) != (focus < 0)))
    paths = waves.lead + np.where(is_plane, -(waves.origin * axis).sum(axis=1), focus - at_source)
    azimuth = np.where(is_plane, waves.angle, np.arctan2(*points.T))
    return np.column_stack([np.where(is_plane, np.inf, distance), azimuth]), paths


def _check_sides(is_misplaced: np.ndarray) -> None:
    if is_misplaced.any():
        raise InputError(
            f"UFF cannot hold transmit {is_misplaced.argmax()}: it tells a focus from a diverging "
            "source by the sign of z. Save it in ldgpu's layout."
        )


def write_images(file: h5py.File, batches: Iterable[Images]) -> None:
    """Fill an empty file with a uff.beamformed_data per method."""
    names: list[str] = []
    for batch in batches:
        names = [dataset_name(name) for name in batch]
        for name, frames in zip(names, batch.values(), strict=True):
            if name not in file:
                _write_scan(_object(file, name, "uff.beamformed_data"), batch.grid)
                file.attrs["settings"] = json_text(batch.settings)
            _describe(append_frames(file[name], "data", _pixel_lists(frames)), "data")
    _declare(file, dict.fromkeys(names, "uff.beamformed_data"))


def _pixel_lists(frames: Any) -> LazyFrames:
    """(frame, wave, channel, pixel), with depth running fastest."""
    if frames.dtype.kind == "c":
        raise InputError("Images are saved as real values. Take their magnitude first.")
    shape = (len(frames), 1, 1, frames.shape[1] * frames.shape[2])
    return LazyFrames(shape, np.dtype("f4"), lambda i: to_host(frames[i]).T.reshape(shape[1:]))


def _write_scan(parent: h5py.Group, grid: AnyGrid) -> None:
    if isinstance(grid, Grid):
        scan = _object(parent, "scan", "uff.linear_scan")
        _numbers(scan, x_axis=grid.x, z_axis=grid.z)
    else:
        scan = _object(parent, "scan", "uff.sector_scan")
        _numbers(scan, azimuth_axis=grid.angles, depth_axis=grid.ranges)
        _write_point(scan, "origin", np.hypot(*grid.apex), np.arctan2(*grid.apex))
    x, z = (axis.T.ravel() for axis in np.broadcast_arrays(*grid.points()))
    _numbers(scan, x=x, y=np.zeros_like(x), z=z)


def _declare(file: h5py.File, classes: dict[str, str]) -> None:
    """Comes last, so that a file whose writing was cut short is never taken for a whole one."""
    for name, kind in classes.items():
        file[name].attrs["class"] = kind
    file.attrs["version"] = np.bytes_("v1.2.0")


def _object(parent: h5py.Group, name: str, kind: str, count: int = 1) -> h5py.Group:
    group = parent.create_group(name)
    group.attrs.update(name=name, array=[int(count > 1)], size=[1, count])
    if parent.name != "/":
        group.attrs["class"] = kind
    return group


def _write_point(parent: h5py.Group, name: str, distance: float, azimuth: float) -> None:
    _numbers(_object(parent, name, "uff.point"), distance=distance, azimuth=azimuth, elevation=0.0)


def _numbers(group: h5py.Group, **values: Any) -> None:
    """Parameters keep double precision, in which a source on a flat probe stays at z >= 0."""
    for name, value in values.items():
        _describe(group.create_dataset(name, data=np.atleast_2d(value), dtype=np.float64), name)


def _describe(item: Any, name: str, *, is_complex: bool = False) -> Any:
    kind = "double" if getattr(item, "dtype", None) == np.float64 else "single"
    item.attrs.update({"class": kind, "name": name, "complex": [int(is_complex)], "imaginary": [0]})
    return item
