"""What every method, built in or a user's, provides."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, fields
from typing import Any, ClassVar

from ldgpu.backends.device import Device
from ldgpu.beamforming.tile import Scene, Tile
from ldgpu.core.arrays import Array


@dataclass(frozen=True)
class Beamformer(ABC):
    """A reduction of aperture data to an image. Its fields are its parameters.

    In the equations, y is the signal of a receive element after delays and the sum over transmits,
    and w is its receive weight. The N elements with w > 0 are active.
    """

    name: ClassVar[str]
    sum_only: ClassVar[bool] = False
    """Whether the image depends on the weighted sum alone, which lets reciprocal traces fold."""
    every_element: ClassVar[bool] = False
    """Whether the signals of elements without weight are read."""
    features: ClassVar[tuple[int, ...]] = ()
    """The shape of what `reduce` gives per pixel, where `finish` makes the image from that."""

    @abstractmethod
    def reduce(self, tile: Tile) -> Array:
        """(frame, z, x) float32 images of a tile, in the input's units."""

    def finish(self, reduced: Array, scene: Scene, device: Device) -> Array:
        """(frame, z, x) images from what `reduce` gave for the whole grid."""
        return reduced

    def overlap(self, scene: Scene) -> tuple[int, int]:
        """Rows and columns of neighbours that a pixel depends on."""
        return 0, 0

    @property
    def display(self) -> str:
        """The usual grey scale: "decibel" or "linear"."""
        return "decibel"

    @property
    def parameters(self) -> dict[str, Any]:
        """The fields, as JSON values."""
        return {item.name: getattr(self, item.name) for item in fields(self)}

    @property
    def settings(self) -> dict[str, Any]:
        """What outputs record of the method."""
        return {"method": self.name, **self.parameters, "display": self.display}

    @property
    def label(self) -> str:
        """The name, followed by the parameters that differ from their defaults."""
        defaults = {item.name: item.default for item in fields(self)}
        changed = [f"{k}={v}" for k, v in self.parameters.items() if v != defaults[k]]
        return f"{self.name}:{','.join(changed)}" if changed else self.name
