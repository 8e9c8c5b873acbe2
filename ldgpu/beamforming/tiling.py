"""Cutting a grid into overlapping tiles."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ldgpu.backends.tables import COLUMN_MULTIPLE
from ldgpu.core.grid import AnyGrid


@dataclass(frozen=True)
class Stretch:
    """Pixels along one axis: those that a tile answers for, and those that it computes."""

    own: slice
    computed: slice

    @property
    def inner(self) -> slice:
        """Where `own` lies within `computed`."""
        return slice(self.own.start - self.computed.start, self.own.stop - self.computed.start)

    @property
    def size(self) -> int:
        """How many pixels are computed."""
        return self.computed.stop - self.computed.start


def stretches(length: int, size: int, margin: int, multiple: int) -> list[Stretch]:
    """Cover `length` pixels evenly, about `size` at a time, with `margin` more on each side."""
    size = max(size, 4 * margin, multiple)  # or the margins would be most of the work
    units = math.ceil(length / multiple)
    pieces = math.ceil(units / (size // multiple))
    cuts = [min(units * piece // pieces * multiple, length) for piece in range(pieces + 1)]
    return [
        Stretch(slice(start, stop), slice(max(start - margin, 0), min(stop + margin, length)))
        for start, stop in pairwise(cuts)
    ]


def tile_points(grid: AnyGrid, rows: Stretch, columns: Stretch) -> list[np.ndarray]:
    """x and z of a tile's pixels. The last column repeats up to the width that the loops need."""
    spare = -columns.size % COLUMN_MULTIPLE
    index = np.minimum(np.arange(columns.size + spare), columns.size - 1)
    points = grid.points(rows.computed, columns.computed)
    return [axis if axis.shape[1] < columns.size else axis.take(index, axis=1) for axis in points]
