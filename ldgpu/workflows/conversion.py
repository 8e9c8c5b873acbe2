"""From a file of any format to ldgpu's layout or to UFF."""

from collections.abc import Mapping
from typing import Any

from ldgpu.core.channel_data import ChannelData
from ldgpu.core.errors import InputError
from ldgpu.core.images import Images
from ldgpu.core.progress import Progress, silent
from ldgpu.io.channel_files import find_channel_data
from ldgpu.io.containers import container_of, open_tree
from ldgpu.io.image_files import find_images, read_images
from ldgpu.io.native import read_json
from ldgpu.io.outputs import AnyPath, check_outputs
from ldgpu.io.plain_images import GridSource
from ldgpu.io.saving import save
from ldgpu.io.sources import Source
from ldgpu.workflows.loading import description_files, load, recorded_reading


def convert(
    path: AnyPath,
    output: AnyPath,
    *,
    reading: Mapping[str, Any] | None = None,
    images: bool = False,
    name: str | None = None,
    grid: GridSource = None,
    axes: str | None = None,
    overwrite: bool = False,
    progress: Progress = silent,
) -> ChannelData | Images:
    """Rewrite a file's channel data or, if it has none, its images. Returns what was written.

    Args:
        path: The file to read.
        output: The file to write: ldgpu's layout (.h5) or UFF (.uff).
        reading: Keywords for `load`.
        images: Take the images, from a file that has channel data too.
        name: As for `read_images`. Giving it implies `images`.
        grid: Likewise.
        axes: Likewise.
        overwrite: Whether `output` may be replaced. It can never be an input.
        progress: Told of each frame of channel data.
    """
    reading = dict(reading or {})
    description, external = reading.get("description"), reading.get("allow_external", False)
    check_outputs([output], overwrite=overwrite, inputs=[path, *description_files(reading)])
    provenance: dict[str, Any] = {"converted_from": str(path), "reading": recorded_reading(reading)}
    images = images or any(option is not None for option in (name, grid, axes))
    if container_of(Source.at(path)) == "picture":
        images = True
    else:
        with open_tree(path, allow_external=external) as root:
            if root.text("ldgpu_version"):
                provenance["original"] = read_json(root, "provenance")
            if not images and description is None and find_channel_data(root) is None:
                images = find_images(root) is not None
    value: ChannelData | Images
    if not images:
        value = load(path, **reading)
    elif unused := sorted(reading.keys() - {"allow_external"}):
        raise InputError(f"--{unused[0].replace('_', '-')} applies to channel data, not to images.")
    else:
        value = read_images(path, name=name, grid=grid, axes=axes, allow_external=external)
    save(output, value, overwrite=overwrite, provenance=provenance, progress=progress)
    return value
