"""The grid that a user asks for, in part or whole, before the data is known."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ldgpu.beamforming.default_grid import Span, default_grid
from ldgpu.core.channel_data import ChannelData
from ldgpu.core.errors import InputError
from ldgpu.core.grid import AnyGrid


@dataclass(frozen=True)
class GridRequest:
    """The spans of `default_grid`, or a `file` whose grid to take: images, or a PICMUS scan."""

    x: Span | None = None
    z: Span | None = None
    angles: Span | None = None
    file: Path | None = None

    def __post_init__(self) -> None:
        if self.file and (self.x or self.z or self.angles):
            raise InputError("Give either a grid's file or its spans, not both.")

    @property
    def files(self) -> list[Path]:
        """The files that are read."""
        return [self.file] if self.file else []

    def for_data(self, data: ChannelData) -> AnyGrid:
        """The grid, with what was left open chosen to suit `data`."""
        return self.completed_by(partial(default_grid, data))

    def completed_by(self, default: Callable[..., AnyGrid]) -> AnyGrid:
        """The grid, with what was left open chosen by a function of the spans."""
        if self.file is None:
            return default(x=self.x, z=self.z, angles=self.angles)
        from ldgpu.io.image_files import read_grid

        return read_grid(self.file)
