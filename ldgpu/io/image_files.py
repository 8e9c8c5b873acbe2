"""Images from a file of any format."""

from dataclasses import replace

import numpy as np

from ldgpu.core import checks
from ldgpu.core.errors import InputError
from ldgpu.core.grid import AnyGrid, same_grid
from ldgpu.core.images import Images
from ldgpu.io import native, picmus, uff
from ldgpu.io.channel_files import find_channel_data
from ldgpu.io.containers import container_of, open_tree
from ldgpu.io.outputs import AnyPath
from ldgpu.io.plain_images import Extent, GridSource, read_picture, read_plain_array
from ldgpu.io.signals import depth_envelope, is_centred_on_zero
from ldgpu.io.sources import Source
from ldgpu.io.tree import Node

IMAGE_FORMATS = {
    "ldgpu": native.read_images,
    "PICMUS": picmus.read_images,
    "UFF": uff.read_images,
}
"""Formats that state their grid. Each reader returns None for a file of another format."""

_BEAMFORMER_OUTPUTS = ("PICMUS", "UFF")
"""Formats that hold a beamformer's signal, IQ or RF, as it is before envelope detection."""


def read_images(
    path: AnyPath,
    *,
    name: str | None = None,
    grid: GridSource = None,
    axes: str | None = None,
    envelope: bool = True,
    allow_external: bool = False,
) -> Images:
    """Read images into memory, as (frame, z, x) arrays. Complex ones become their magnitude.

    What had to be assumed is in ``settings["notes"]``, in sentences for the user.

    Args:
        path: A file in ldgpu's layout, UFF beamformed data or a PICMUS image; or, with `grid`,
            any NumPy, MATLAB, HDF5, PNG, TIFF or JPEG file.
        name: One method, or one variable of the file. The default is every method.
        grid: For a file that states none: a grid, or a function from (rows, columns) to one.
            A file that states another grid than this one is refused.
        axes: For such a file, the order of its array's axes, such as "z,x,frame". The default is
            "frame,z,x", and "z,x,frame" for a MATLAB file.
        envelope: Whether real RF in a UFF or PICMUS file becomes its envelope.
        allow_external: Whether an HDF5 file may read from the other files that it points to.
    """
    if not (grid is None or isinstance(grid, AnyGrid) or callable(grid)):
        raise InputError(f"grid must be a grid, such as Grid(x, z), not a {type(grid).__name__}.")
    source = Source.at(path)
    if container_of(source) == "picture":
        return read_picture(source, grid, axes)
    with open_tree(path, allow_external=allow_external) as root:
        if (found := find_images(root, name)) is None:
            if name is None and find_channel_data(root):
                raise InputError("It holds channel data. Run `ldgpu beamform` on it to get images.")
            return _in_memory(read_plain_array(root, source, name, grid, axes))
        layout, images = found
        if isinstance(grid, Extent):
            raise InputError(f"It states its own grid, {images.grid}. Leave out --x and --z.")
        if isinstance(grid, AnyGrid) and not same_grid(images.grid, grid):
            raise InputError(f"Its pixels lie on {images.grid}, not on {grid}.")
        if name is not None:
            images = replace(images, arrays={name: images[checks.one_of("image", name, images)]})
        return _in_memory(images, detect=envelope and layout in _BEAMFORMER_OUTPUTS)


def read_grid(path: AnyPath) -> AnyGrid:
    """The grid of a PICMUS scan file, or of any image file that states one."""
    with open_tree(path) as root:
        if grid := picmus.read_grid(root):
            return grid
        if found := find_images(root):
            return found[1].grid
        raise InputError("It is neither a PICMUS scan nor an image file that states its grid.")


def find_images(root: Node, name: str | None = None) -> tuple[str, Images] | None:
    """A file's format and its images, left on the disk, if it states their grid."""
    for layout, read in IMAGE_FORMATS.items():
        if (images := read(root, name)) is not None:
            return layout, images
    return None


def _in_memory(images: Images, *, detect: bool = False) -> Images:
    """Real arrays. With `detect`, one that is centred on zero is RF."""
    size = sum(frames.nbytes for frames in images.values())
    checks.fits_in_memory("The images", size, "Read one method at a time.")
    arrays, notes = {}, []
    methods = dict(images.settings.get("methods", {}))
    for name, frames in images.items():
        array = np.asarray(frames)
        if array.dtype.kind == "c" and not array.imag.any():  # as PICMUS stores real values
            array = array.real
        is_signed = name not in methods and array.dtype.kind != "c" and (array < 0).any()
        is_like_rf = is_signed and is_centred_on_zero(array)
        if array.dtype.kind == "c":
            array = np.abs(array)
            notes.append(f"{name} is complex, so its magnitude was taken.")
        elif is_like_rf and detect:
            array = depth_envelope(array)
            notes.append(f"{name} is beamformed RF, so its envelope along depth was taken.")
        elif is_signed or (name not in methods and array.dtype == np.uint8):
            # Grey levels and decibels are already compressed, and must not be so a second time.
            methods[name] = {"display": "linear"}
        if is_like_rf and not detect:
            notes.append(
                f"{name} is centred on zero, as RF is, and was taken as grey levels. If it is RF, "
                "take its envelope first."
            )
        arrays[name] = array
    settings = dict(images.settings) | ({"methods": methods} if methods else {})
    if notes:
        settings["notes"] = [*settings.get("notes", []), *notes]
    return Images(arrays, images.grid, settings)
