"""Writing channel data and images, in ldgpu's layout or as UFF."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from ldgpu.core.channel_data import ChannelData
from ldgpu.core.errors import InputError
from ldgpu.core.grid import same_grid
from ldgpu.core.images import Images
from ldgpu.core.progress import Progress, silent
from ldgpu.io import native, uff_writer
from ldgpu.io.outputs import PICTURE_SUFFIXES, AnyPath, as_path, check_outputs
from ldgpu.io.writing import check_room, new_hdf5

DATA_SUFFIXES = (".h5", ".hdf5", ".hdf", ".uff")
OTHER_SUFFIXES = (".mat", ".npy", ".npz", ".tif", ".tiff", ".jpg", ".jpeg", ".csv", ".json")
"""Those of formats in which no data is saved. Such a name would mislead."""


def save(
    path: AnyPath,
    value: ChannelData | Images,
    *,
    overwrite: bool = False,
    provenance: Mapping[str, Any] | None = None,
    progress: Progress = silent,
) -> None:
    """Write channel data or images, a frame at a time. The file appears whole or not at all.

    Args:
        path: A name that ends in .uff gets USTB's format, and any other ldgpu's HDF5 layout.
        value: What to write. It may be on the host, on a GPU, or read on demand.
        overwrite: Whether an existing file may be replaced.
        provenance: Where the data came from, as JSON values. It is stored with ldgpu's version.
        progress: Told of each frame of channel data.
    """
    if isinstance(value, Images):
        save_batches(path, [value], overwrite=overwrite, provenance=provenance)
        return
    if not isinstance(value, ChannelData):
        raise InputError(f"save writes ChannelData or Images, not {type(value).__name__}.")
    check_outputs([path], overwrite=overwrite)
    layout = _layout_for(path)
    dtype = uff_writer.sample_type(value) if layout is uff_writer else value.samples.dtype
    check_room(path, value.samples.size * dtype.itemsize)
    with new_hdf5(path, overwrite=overwrite, provenance=provenance) as file:
        layout.write_channel_data(file, value, progress)


def save_batches(
    path: AnyPath,
    batches: Iterable[Images],
    *,
    overwrite: bool = False,
    provenance: Mapping[str, Any] | None = None,
) -> None:
    """Write successive batches of frames into one image file, holding one batch at a time.

    The batches share their names and their grid. The file takes the first one's settings.
    """
    layout = _layout_for(path)
    with new_hdf5(path, overwrite=overwrite, provenance=provenance) as file:
        layout.write_images(file, _checked(path, batches))


def _layout_for(path: AnyPath) -> Any:
    if (suffix := as_path(path).suffix.lower()) in OTHER_SUFFIXES + PICTURE_SUFFIXES:
        raise InputError(f"ldgpu saves data as HDF5 (.h5) or UFF (.uff), so not as {path}.")
    return uff_writer if suffix == ".uff" else native


def _checked(path: AnyPath, batches: Iterable[Images]) -> Iterator[Images]:
    names: list[str] | None = None
    for batch in batches:
        if names is None:
            names, grid = list(batch), batch.grid
        if list(batch) != names or not same_grid(batch.grid, grid):
            raise InputError("The batches of one image file must share their names and their grid.")
        check_room(path, sum(frames.nbytes for frames in batch.values()))
        yield batch
    if not names:
        raise InputError(f"There are no images to write to {path}.")
