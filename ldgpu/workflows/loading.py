"""From a file to channel data that is ready to beamform."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from ldgpu.core import checks
from ldgpu.core.channel_data import ChannelData, Selection
from ldgpu.core.errors import InputError
from ldgpu.core.lazy import LazyFrames
from ldgpu.io.channel_files import read_channel_data
from ldgpu.io.containers import open_tree
from ldgpu.io.corrections import with_sound_speed, with_stated_frequency
from ldgpu.io.descriptions import read_described, read_description
from ldgpu.io.outputs import AnyPath, as_path
from ldgpu.io.toml_files import EditedToml


def load(
    path: AnyPath,
    *,
    description: AnyPath | Mapping[str, Any] | None = None,
    dataset: str | None = None,
    center_frequency: float | None = None,
    sound_speed: float | None = None,
    lens_delay: float | None = None,
    frames: Selection = None,
    transmits: Selection = None,
    allow_external: bool = False,
) -> ChannelData:
    """Open channel data. The format is found from the content, and frames are read on demand.

    ldgpu's layout, USTB UFF, PICMUS, zea, MUST and BRAIN files need nothing more. What a reader
    had to assume or estimate is in the result's `notes`.

    Args:
        path: The file.
        description: For any other HDF5, MATLAB or NumPy file: a TOML file that says what is where,
            or the same as a dictionary. See docs/descriptions.md.
        dataset: Which acquisition to read, where a file holds several.
        center_frequency: In hertz, instead of the file's. If neither gives one it is estimated
            from the echoes. The frequency at which IQ was mixed down is not affected.
        sound_speed: Of the medium, in metres a second, instead of the file's. The elements keep
            their firing times, so steered and focused waves refract as they really did.
        lens_delay: Seconds, both ways together, by which echoes arrive later than the file says.
        frames: Which to keep, by zero-based index. The default is all.
        transmits: Which to keep, by zero-based index. The default is all.
        allow_external: Whether HDF5 links, virtual datasets and external storage may read from
            other files.
    """
    if description is not None and dataset is not None:
        raise InputError("A description names its own samples, so it takes no dataset.")
    items = None if description is None else read_description(description)

    def opened(path: AnyPath) -> ChannelData:
        with open_tree(path, allow_external=allow_external) as root:
            data = (
                read_channel_data(root, dataset) if items is None else read_described(root, items)
            )
        if center_frequency is not None:
            data = with_stated_frequency(data, center_frequency)
        if sound_speed is not None:
            data = with_sound_speed(data, sound_speed)
        if lens_delay is not None:
            data = data.delayed(checks.number("lens_delay", lens_delay))
        return data.select(frames=frames, transmits=transmits)

    data = opened(path)
    if isinstance(data.samples, LazyFrames):
        reader = _Reopening(data.samples.read, partial(opened, as_path(path).absolute()))
        data = replace(data, samples=replace(data.samples, read=reader))
    if data.probe.center_frequency is None:
        from ldgpu.beamforming.center_frequency import with_center_frequency

        data = with_center_frequency(data)
    return data


def description_files(reading: Mapping[str, Any]) -> list[AnyPath]:
    """The further files behind these keywords of `load`, which no output may replace."""
    description = reading.get("description")
    file = description.path if isinstance(description, EditedToml) else description
    return [] if file is None or isinstance(file, Mapping) else [file]


def recorded_reading(reading: Mapping[str, Any]) -> dict[str, Any]:
    """Keywords of `load` for an output's provenance: a description whole, and a slice as typed."""
    recorded = dict(reading)
    for key, value in reading.items():
        if key == "description" and value is not None:
            recorded[key] = read_description(value)
        elif isinstance(value, slice):
            recorded[key] = f"{value.start}:{value.stop}:{value.step}".replace("None", "")
    return recorded


@dataclass
class _Reopening:
    """Reads frames. Sent to a worker of a cluster, it opens the file again there."""

    read: Callable[[int], np.ndarray] | None
    open: Callable[[], ChannelData]

    def __call__(self, index: int) -> np.ndarray:
        self.read = self.read or self.open().samples.read
        return self.read(index)

    def __reduce__(self) -> tuple[Any, ...]:
        return _Reopening, (None, self.open)
