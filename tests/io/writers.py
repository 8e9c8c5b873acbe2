"""Files in other people's formats, written from their specifications and not with ldgpu."""

import h5py
import hdf5plugin
import numpy as np
import scipy.io

from tests.io.scenes import (
    ANGLES,
    CENTER,
    FLAT,
    PITCH,
    RATE,
    SPEED,
    plane_waves,
    single_elements,
)

START = 5e-6


def write_hdf5(path, tree, **options):
    """Nested dictionaries. A key "@name" is an attribute, and None leaves an item out."""
    with h5py.File(path, "w") as file:
        _fill(file, tree, options)
    return path


def _fill(group, tree, options):
    for name, value in tree.items():
        if value is None:
            continue
        if name.startswith("@"):
            group.attrs[name[1:]] = value
        elif isinstance(value, dict):
            _fill(group.create_group(name), value, options)
        else:
            group.create_dataset(name, data=value, **(options if np.ndim(value) else {}))


def write_mat(path, variables, version="7"):
    """Dictionaries are structs, and lists are cell arrays."""
    if version != "7.3":
        scipy.io.savemat(
            path, _for_scipy(variables), appendmat=False, do_compression=version == "7"
        )
        return path
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, value in variables.items():
            _as_matlab(file, name, value)
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")
    return path


def _for_scipy(value):
    if isinstance(value, dict):
        return {name: _for_scipy(item) for name, item in value.items() if item is not None}
    if not isinstance(value, list):
        return value
    cells = np.empty(len(value), object)
    for index, item in enumerate(value):
        cells[index] = _for_scipy(item)
    return cells


def _as_matlab(group, name, value):
    if value is None:
        return None
    if isinstance(value, dict):
        item, kind = group.create_group(name), "struct"
        for field, member in value.items():
            _as_matlab(item, field, member)
    elif isinstance(value, list):
        store = group.file.require_group("#refs#")
        references = [[_as_matlab(store, f"r{len(store)}", member).ref] for member in value]
        item, kind = group.create_dataset(name, data=references, dtype=h5py.ref_dtype), "cell"
    elif isinstance(value, str):
        item, kind = group.create_dataset(name, data=[[ord(c)] for c in value], dtype="u2"), "char"
    elif not np.size(value):
        item, kind = group.create_dataset(name, data=[0, 0], dtype="u8"), "double"
        item.attrs["MATLAB_empty"] = np.uint8(1)
    else:
        array, kind = np.atleast_2d(value).T, "double"
        if array.dtype.kind == "c":
            array = np.ascontiguousarray(array, "c16").view([("real", "f8"), ("imag", "f8")])
        item = group.create_dataset(name, data=array)
    item.attrs["MATLAB_class"] = np.bytes_(kind)
    return item


def uff_point(x, z):
    figures = {"distance": np.hypot(x, z), "azimuth": np.arctan2(x, z), "elevation": 0.0}
    return {"@class": "uff.point", **figures}


def uff_wave(source, delay=0.0, **more):
    """`source` is an angle, or an (x, z)."""
    is_plane = np.ndim(source) == 0
    point = {"distance": np.inf, "azimuth": source} if is_plane else uff_point(*source)
    fields = {"wavefront": int(not is_plane), "source": point, "delay": delay, "sound_speed": SPEED}
    return {"@class": "uff.wave", "@array": 0} | fields | more


def uff_tree(samples, waves, positions=FLAT, azimuths=0.0, **more):
    geometry = np.zeros((7, len(positions)))
    geometry[:3], geometry[3] = positions.T, azimuths
    numbered = {f"sequence_{number:04d}": wave for number, wave in enumerate(waves, 1)}
    is_iq = np.iscomplexobj(samples)
    fields = {
        "@class": "uff.channel_data",
        "@array": 0,
        "data": {"real": samples.real, "imag": samples.imag} if is_iq else samples,
        "sampling_frequency": RATE,
        "initial_time": START,
        "sound_speed": SPEED,
        "modulation_frequency": CENTER * is_iq,
        "probe": {"@class": "uff.probe", "geometry": geometry},
        "pulse": {"@class": "uff.pulse", "center_frequency": CENTER},
        "sequence": waves[0] if len(waves) == 1 else {"@class": "uff.wave", "@array": 1} | numbered,
    }
    return {"scan_17": fields | more}


def uff_plane_waves(iq=False):
    """Recorded from the first firing, so that each wave has its own delay."""
    scene = plane_waves()
    delays = scene.times.min(axis=1)
    samples = scene.iq(START + delays, START) if iq else scene.rf(START + delays)
    return uff_tree(samples, list(map(uff_wave, ANGLES, delays)))


def picmus_tree(iq=False):
    samples = plane_waves().iq(START, START) if iq else plane_waves().rf(START)
    fields = {
        "@subtype": [1],
        "@signal_format": [int(iq)],
        "data": {"real": samples.real, "imag": samples.imag},
        "angles": ANGLES,
        "probe_geometry": FLAT.T,
        "sampling_frequency": [RATE],
        "sound_speed": [SPEED],
        "initial_time": [START],
        "modulation_frequency": [CENTER * iq],
    }
    return {"US": {"US_DATASET0000": fields}}


def zea_track(scene=None, iq=False, lag=1 / CENTER, **more):
    scene = (scene or plane_waves()).from_first_firing()
    starts = START + 0.37e-6 * np.arange(len(scene.times))
    samples = scene.iq(starts, 0.0, lag=lag) if iq else scene.rf(starts, lag=lag)
    parts = np.stack([samples.real, samples.imag][: 1 + iq], axis=-1)
    scan = {
        "sampling_frequency": RATE,
        "center_frequency": CENTER,
        "demodulation_frequency": CENTER,
        "sound_speed": SPEED,
        "initial_times": starts,
        "t0_delays": np.nan_to_num(scene.times),
        "tx_apodizations": np.isfinite(scene.times) * 1.0,
    }
    return {"data": {"raw_data": parts.swapaxes(1, 2)[None].astype("f4")}, "scan": scan | more}


def zea_tree(*tracks, positions=FLAT):
    numbered = {f"track_{number}": track for number, track in enumerate(tracks or [zea_track()])}
    return {"@zea_version": "0.1.8", "probe": {"probe_geometry": positions}, "tracks": numbered}


def write_zea(path, tree):
    return write_hdf5(path, tree, **hdf5plugin.Blosc())


def must_variables(scene=None, **more):
    scene = (scene or plane_waves()).from_first_firing()
    fields = {"fs": RATE, "pitch": PITCH, "fc": CENTER, "c": SPEED, "t0": START}
    return {"RF": scene.rf(START).T, "param": fields | {"TXdelay": scene.times} | more}


def brain_variables(half=True):
    matrix = single_elements().rf(START)
    tx, rx = np.triu_indices(len(FLAT)) if half else np.indices(matrix.shape[:2]).reshape(2, -1)
    array = {f"el_{axis}c": values for axis, values in zip("xyz", FLAT.T, strict=True)}
    fields = {
        "time_data": matrix[tx, rx].T,
        "tx": tx + 1.0,
        "rx": rx + 1.0,
        "time": START + np.arange(matrix.shape[-1])[:, None] / RATE,
        "ph_velocity": SPEED,
        "array": array | {"centre_freq": CENTER},
    }
    return {"exp_data": fields}


def native_tree():
    """Version 1 of ldgpu's layout, as docs/layouts.md gives it. Never change this to suit code."""
    return {
        "@ldgpu_format": "channel_data",
        "@format_version": 1,
        "samples": plane_waves().rf(START)[None],
        "sampling_frequency": RATE,
        "start_time": START,
        "sound_speed": SPEED,
        "probe": {"positions": FLAT, "center_frequency": CENTER},
        "transmits": {"@kind": "plane_waves", "angles": ANGLES},
    }
