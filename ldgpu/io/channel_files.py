"""Channel data from a file of any known format. A new format is a module and a line here."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from ldgpu.core.channel_data import ChannelData
from ldgpu.core.errors import InputError
from ldgpu.io import brain, must, native, picmus, uff, zea
from ldgpu.io.tree import Node, choose


@dataclass(frozen=True)
class ChannelFormat:
    """A file format.

    Attributes:
        name: For users.
        find: The acquisitions in a file, by name. There are none if it has another format.
        read: One of those, with its frames left on the disk.
    """

    name: str
    find: Callable[[Node], Mapping[str, Any]]
    read: Callable[[Any], ChannelData]


FORMATS = (
    ChannelFormat("ldgpu", native.find_channel_data, native.read_channel_data),
    ChannelFormat("PICMUS", picmus.find_channel_data, picmus.read_channel_data),
    ChannelFormat("zea", zea.find_channel_data, zea.read_channel_data),
    ChannelFormat("UFF", uff.find_channel_data, uff.read_channel_data),
    ChannelFormat("BRAIN", brain.find_channel_data, brain.read_channel_data),
    ChannelFormat("MUST", must.find_channel_data, must.read_channel_data),
)


def find_channel_data(root: Node) -> tuple[ChannelFormat, Mapping[str, Any]] | None:
    """A file's format and its acquisitions, or None if it holds none that ldgpu recognises."""
    for layout in FORMATS:
        if found := layout.find(root):
            return layout, found
    return None


def read_channel_data(root: Node, dataset: str | None = None) -> ChannelData:
    """A file's only acquisition, or the one called `dataset`."""
    if (result := find_channel_data(root)) is None:
        if native.content_of(root) == "images":
            raise InputError("It holds images, not channel data.")
        raise InputError(
            "It holds no channel data in a format that ldgpu knows "
            f"({', '.join(layout.name for layout in FORMATS)}). `ldgpu info` lists its arrays and "
            "prints a description to fill in and pass with --description."
        )
    layout, found = result
    return layout.read(choose(found, dataset, "dataset", "dataset"))
