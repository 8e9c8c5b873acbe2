"""Files of the PICMUS challenge: channel data, images, scans and phantoms."""

from dataclasses import replace

import numpy as np

from ldgpu.core.channel_data import ChannelData
from ldgpu.core.errors import InputError, UndescribedError
from ldgpu.core.grid import Grid
from ldgpu.core.images import Images
from ldgpu.core.lazy import LazyFrames
from ldgpu.core.regions import Disc
from ldgpu.core.transmits import PlaneWaves
from ldgpu.io.frames import CHANNEL_AXES, IMAGE_AXES, arranged, last_axes
from ldgpu.io.probes import as_rows, probe_at
from ldgpu.io.tree import Node

_PLANE_WAVES, _IQ = 1, 1


def _datasets(root: Node) -> list[Node]:
    return root["US"].numbered(r"US_DATASET(\d+)") if "US" in root else []


def _flag(group: Node, name: str, value: int, word: str) -> bool | None:
    """Whether an enumerated attribute has a value; None if it is absent."""
    if (stated := group.attribute(name)) is None:
        return None
    return group.text(name).upper() == word if group.text(name) else bool(np.all(stated == value))


def find_channel_data(root: Node) -> dict[str, Node]:
    """The datasets of channel data. Images, scans and phantoms use the same group."""
    signs = ("angles", "probe_geometry")
    return {group.path: group for group in _datasets(root) if any(s in group for s in signs)}


def read_channel_data(group: Node) -> ChannelData:
    """One dataset, with its frames left on the disk."""
    if _flag(group, "subtype", _PLANE_WAVES, "CPW") is False:
        raise UndescribedError("Its transmits are not plane waves. Read it with a --description.")
    stored, carrier = group["data/real"].array(), group.stated("modulation_frequency")
    axes = last_axes(stored, CHANNEL_AXES)
    # The imaginary part is there for RF too, as zeros.
    is_iq = _flag(group, "signal_format", _IQ, "IQ") or bool(
        "data/imag" in group and arranged(group["data/imag"].array(), axes).read(0).any()
    )
    if is_iq and carrier is None:
        raise InputError("The samples are IQ, but modulation_frequency is zero or missing.")
    if is_iq:
        stored = stored.with_imaginary(group["data/imag"].array())
    positions = as_rows("probe_geometry", group["probe_geometry"].values().T, 3)
    return ChannelData(
        arranged(stored, axes),
        replace(probe_at(positions), center_frequency=carrier),
        PlaneWaves(group.vector("angles")),
        sampling_frequency=group.positive("sampling_frequency"),
        start_time=group.number("initial_time"),
        sound_speed=group.positive("sound_speed"),
        demodulation_frequency=carrier if is_iq else None,
    )


def read_grid(root: Node) -> Grid | None:
    """The grid of a scan file or of an image file."""
    for group in _datasets(root):
        if "x_axis" in (scan := group.get("scan") or group):
            return Grid(scan.vector("x_axis"), scan.vector("z_axis"))
    return None


def read_cysts(root: Node) -> list[Disc] | None:
    """The cysts of a phantom file, which may have none."""
    for group in _datasets(root):
        if not any(name.startswith(("phantom_", "scatterers_")) for name in group.names()):
            continue
        names = [f"phantom_occlusion{figure}" for figure in ("CenterX", "CenterZ", "Diameter")]
        if names[2] not in group or not group[names[2]].values().any():
            return []
        x, z, diameter = map(group.vector, names)
        if not len(x) == len(z) == len(diameter):
            raise InputError(f"{', '.join(names)} differ in length.")
        return [Disc(*figures) for figures in zip(x, z, diameter / 2, strict=True)]
    return None


def read_images(root: Node, name: str | None = None) -> Images | None:
    """An image file. It has an image for each number of plane waves that was compounded."""
    grid = read_grid(root)
    group = next((group for group in _datasets(root) if "data/real" in group), None)
    if grid is None or group is None:
        return None
    stored = group["data/real"].array()
    if "data/imag" in group and group["data/imag"].array().shape == stored.shape:
        stored = stored.with_imaginary(group["data/imag"].array())
    is_transposed = stored.shape[-2:] == grid.shape[::-1]  # as MATLAB writes [z, x]
    axes = last_axes(stored, ("frame", "x", "z") if is_transposed else IMAGE_AXES)
    frames = arranged(stored, axes, IMAGE_AXES)
    counts = group.vector("number_plane_waves") if "number_plane_waves" in group else np.zeros(0)
    if len(frames) == 1 or len(set(counts)) != len(frames):
        return Images({"image": frames}, grid)
    return Images({f"{n:g}_plane_waves": _one(frames, i) for i, n in enumerate(counts)}, grid)


def _one(frames: LazyFrames, index: int) -> LazyFrames:
    return LazyFrames((1, *frames.shape[1:]), frames.dtype, lambda _: frames.read(index))
