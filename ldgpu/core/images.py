"""Beamformed images, with what is needed to interpret them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from ldgpu.core.arrays import Array
from ldgpu.core.errors import InputError
from ldgpu.core.grid import AnyGrid


@dataclass(frozen=True, eq=False, repr=False)
class Images(Mapping[str, Array]):
    """A mapping from each method's name to its (frame, z, x) images, on a linear scale.

    Attributes:
        arrays: The images by name.
        grid: Where their pixels are.
        settings: How they were made, as JSON values. ``settings["methods"][name]`` holds a
            method's parameters and its usual ``"display"``, which is "decibel" or "linear".
    """

    arrays: Mapping[str, Array]
    grid: AnyGrid
    settings: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for name, array in self.arrays.items():
            if tuple(array.shape[1:]) != self.grid.shape:
                rows, columns = self.grid.shape
                raise InputError(
                    f"The images {name!r} have shape {array.shape}, but their grid needs "
                    f"(frames, {rows}, {columns})."
                )

    def __getitem__(self, name: str) -> Array:
        return self.arrays[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.arrays)

    def __len__(self) -> int:
        return len(self.arrays)

    def __repr__(self) -> str:
        return f"<Images {', '.join(self)} on {self.grid}>"

    def display(self, name: str) -> str:
        """The grey scale on which the images `name` are usually shown: "decibel" or "linear"."""
        return self.settings.get("methods", {}).get(name, {}).get("display", "decibel")
