"""What a method is given: a piece of the grid, focused for a few frames."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from ldgpu.backends.device import Device
from ldgpu.core.arrays import Array
from ldgpu.core.grid import AnyGrid


@dataclass(frozen=True)
class Scene:
    """What is being imaged, as far as a method needs to know.

    Attributes:
        grid: The whole grid.
        wavelength: At the centre frequency, in metres.
    """

    grid: AnyGrid
    wavelength: float

    def half_kernel(self, wavelengths: float) -> int:
        """Rows on each side of the centre, in the odd number of rows nearest that length."""
        rows = wavelengths * self.wavelength / (self.grid.spacing[0] or np.inf)
        # An even count is as near the odd number above as the one below, and takes the one above.
        return min(int((rows + 1e-6) // 2), self.grid.shape[0])


@dataclass(eq=False)
class Tile:
    """Aperture data on the device. Columns past `columns` are padding.

    Attributes:
        device: Where the arrays are.
        scene: The whole of which this is a part.
        weights: (z, element, x) float32 receive weights; zero for a silent element.
        columns: How many columns belong to the grid.
        exponents: (frame,) the aperture data is in the input's units over 2 to this power.
        scales: The same factors, as float32 on the device.
        transmits: How many transmits there are.
        focus: Aperture data summed over the given transmits alone.
    """

    device: Device
    scene: Scene
    weights: Array
    columns: int
    exponents: np.ndarray
    scales: Array
    transmits: int
    focus: Callable[[range], Array]
    # Not cached_property: before Python 3.12, that makes all threads take turns.
    _aperture: Array = None
    _weighted_sum: Array = None

    @property
    def aperture(self) -> Array:
        """(frame, z, element, x) complex64 signals, delayed and summed over all transmits."""
        if self._aperture is None:
            self._aperture = self.focus(range(self.transmits))
        return self._aperture

    @property
    def weighted_sum(self) -> Array:
        """(frame, z, x) complex DAS, which several methods share."""
        if self._weighted_sum is None:
            self._weighted_sum = self.device.loops("sums").das(self.aperture, self.weights)
        return self._weighted_sum

    def each_transmit(self) -> Iterator[Array]:
        """Aperture data of one transmit after another."""
        return (self.focus(range(index, index + 1)) for index in range(self.transmits))

    def by_pixel(self, dtype: type = np.complex64) -> Array:
        """A copy of the aperture data as users see it: (frame, z, x, element), in input units."""
        signals = self.aperture[..., : self.columns].transpose(0, 1, 3, 2)
        return self.in_input_units(signals.astype(dtype, order="C"))

    def in_input_units(self, values: Array) -> Array:
        """Undo the scaling of (frame, ...) `values`, in place."""
        values *= self.scales.reshape(-1, *[1] * (values.ndim - 1))
        return values
