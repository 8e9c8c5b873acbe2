"""What a file holds, as JSON values."""

from dataclasses import fields
from typing import Any

import numpy as np

from ldgpu.core.channel_data import ChannelData
from ldgpu.core.errors import InputError, UndescribedError
from ldgpu.core.grid import AnyGrid
from ldgpu.core.images import Images
from ldgpu.core.regions import Disc
from ldgpu.io import picmus
from ldgpu.io.channel_files import find_channel_data
from ldgpu.io.containers import container_of, open_tree
from ldgpu.io.description_template import description_template, list_arrays
from ldgpu.io.image_files import find_images
from ldgpu.io.native import kind_of, read_json
from ldgpu.io.outputs import AnyPath
from ldgpu.io.plain_images import picture_shape
from ldgpu.io.sources import Source
from ldgpu.io.tree import Node
from ldgpu.workflows.loading import load


def inspect(path: AnyPath, reading: dict[str, Any] | None = None) -> dict[str, Any]:
    """A summary of any file, in SI units.

    Its "content" is "channel_data", "datasets" (several acquisitions, of which none was chosen),
    "images", "grid", "phantom", "picture" or "unknown". The last has a "problem" if the format is
    known, but the file needs a description all the same.

    Args:
        path: The file.
        reading: Keywords for `load`.
    """
    reading, source = reading or {}, Source.at(path)
    summary: dict[str, Any] = {"file": str(path), "container": container_of(source)}
    if summary["container"] == "picture":
        return summary | {"content": "picture", "shape": list(picture_shape(source))}
    allow_external = reading.get("allow_external", False)
    with open_tree(path, allow_external=allow_external) as root:
        if version := root.text("ldgpu_version"):
            summary |= {"ldgpu_version": version, "provenance": read_json(root, "provenance")}
        if "description" in reading:
            summary["format"] = "described"
        elif (found := find_channel_data(root)) is None:
            return summary | _other_content(root)
        else:
            summary |= {"format": found[0].name, "datasets": list(found[1])}
            if len(found[1]) > 1 and "dataset" not in reading:
                return summary | {"content": "datasets"}
    try:
        return summary | summarize_channel_data(load(path, **reading))
    except InputError as error:
        if not isinstance(error.__cause__, UndescribedError):
            raise
        with open_tree(path, allow_external=allow_external) as root:
            return summary | _unknown_content(root) | {"problem": str(error)}


def summarize_channel_data(data: ChannelData) -> dict[str, Any]:
    """The figures of an acquisition."""
    probe, (frames, transmits, elements, length) = data.probe, data.shape
    times = data.start_times.min(), data.start_times.max() + (length - 1) / data.sampling_frequency
    return {
        "content": "channel_data",
        "signal": "IQ" if data.is_iq else "RF",
        "type": str(data.samples.dtype),
        "frames": frames,
        "transmits": transmits,
        "elements": elements,
        "samples": length,
        "sampling_frequency": data.sampling_frequency,
        "center_frequency": probe.center_frequency,
        "demodulation_frequency": data.demodulation_frequency,
        "sound_speed": data.sound_speed,
        "start_time": np.asarray(data.start_time).tolist(),
        "depths": [float(time) * data.sound_speed / 2 for time in times],
        "probe": {"name": probe.name, "pitch": probe.pitch, "convex": probe.is_convex},
        "transmit_kind": kind_of(data.transmits),
        "waves": _count_waves(data),
        "notes": list(data.notes),
    }


def _count_waves(data: ChannelData) -> dict[str, Any]:
    """How many waves of each shape there are, and the range of their directions."""
    waves = data.transmits.wavefronts(data.probe, data.sound_speed)
    bend = np.where(np.abs(waves.curvature) < 1, 0, np.sign(waves.curvature))  # past a metre
    shapes = np.array(["diverging", "plane", "focused"])[bend.astype(int) + 1]
    names, counts = np.unique(
        np.where(waves.single_element, "single-element", shapes), return_counts=True
    )
    return {
        "counts": dict(zip(names.tolist(), counts.tolist(), strict=True)),
        "angles": [float(waves.angle.min()), float(waves.angle.max())],
    }


def _other_content(root: Node) -> dict[str, Any]:
    if found := find_images(root):
        return {"format": found[0]} | _summarize_images(found[1])
    if grid := picmus.read_grid(root):
        return {"format": "PICMUS", "content": "grid", "grid": _summarize_grid(grid)}
    if (cysts := picmus.read_cysts(root)) is not None:
        return {"format": "PICMUS", "content": "phantom", "cysts": list(map(_disc, cysts))}
    return _unknown_content(root)


def _unknown_content(root: Node) -> dict[str, Any]:
    if not (arrays := list_arrays(root)):
        raise InputError("It holds no arrays of numbers.")
    return {"content": "unknown", "arrays": arrays, "template": description_template(arrays)}


def _disc(disc: Disc) -> dict[str, float]:
    return {"x": disc.x, "z": disc.z, "radius": disc.radius}


def _summarize_images(images: Images) -> dict[str, Any]:
    return {
        "content": "images",
        "images": {name: list(frames.shape) for name, frames in images.items()},
        "grid": _summarize_grid(images.grid),
        "settings": dict(images.settings),
    }


def _summarize_grid(grid: AnyGrid) -> dict[str, Any]:
    """Each axis by its first and last value."""
    axes = {item.name: getattr(grid, item.name) for item in fields(grid)}
    ends = {name: [float(axis[0]), float(axis[-1])] for name, axis in axes.items()}
    return {"kind": kind_of(grid), "shape": list(grid.shape), **ends}
