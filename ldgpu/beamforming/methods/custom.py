"""Users' own methods."""

import threading
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from ldgpu.beamforming.methods.base import Beamformer
from ldgpu.beamforming.tile import Scene, Tile
from ldgpu.core import checks
from ldgpu.core.arrays import Array, on_device, to_host
from ldgpu.core.errors import InputError

_SAFE_EXPONENT = 16  # within 2^-16 to 2^16, sums and fourth powers stay inside float32
_ONE_AT_A_TIME = threading.RLock()  # users' functions need not be thread-safe


@dataclass(frozen=True)
class Method(Beamformer):
    """A user's method, with what it needs.

    Attributes:
        function: ``function(aperture, weights)`` takes a tile of aperture data (frame, z, x,
            element) in the input's units, and its receive weights (z, x, element). It returns real
            (frame, z, x) values, and may change its arguments. The aperture data is complex64, or
            complex128 where the input is so large or small that float32 could not square it.
        margin: The (rows, columns) of neighbours on each side that a pixel depends on.
        device_arrays: On a GPU, pass CuPy arrays instead of copying to NumPy.
        decibel: Whether pictures show the image in decibels. If not, they show it as it is.
    """

    name = "custom"
    every_element = True
    function: Callable[[Array, Array], Array]
    _: KW_ONLY
    margin: tuple[int, int] = (0, 0)
    device_arrays: bool = False
    decibel: bool = True

    def __post_init__(self) -> None:
        if not callable(self.function):
            raise InputError(f"A method is function(aperture, weights), not {self.function!r}.")
        if np.shape(self.margin) != (2,):
            raise InputError(f"margin must be (rows, columns), not {self.margin!r}.")
        checks.assign(self, margin=tuple(checks.whole_number("margin", m, 0) for m in self.margin))

    @property
    def label(self) -> str:
        return getattr(self.function, "__name__", type(self.function).__name__).strip("<>")

    @property
    def display(self) -> str:
        return "decibel" if self.decibel else "linear"

    @property
    def parameters(self) -> dict[str, Any]:
        module = getattr(self.function, "__module__", None)
        return {"function": f"{module}:{self.label}", "margin": list(self.margin)}

    def overlap(self, scene: Scene) -> tuple[int, int]:
        return self.margin

    def reduce(self, tile: Tile) -> Array:
        is_safe = np.abs(tile.exponents).max() <= _SAFE_EXPONENT
        aperture = tile.by_pixel(np.complex64 if is_safe else np.complex128)
        weights = tile.weights[..., : tile.columns].transpose(0, 2, 1).copy()
        if not self.device_arrays:
            aperture, weights = to_host(aperture), to_host(weights)
        with _ONE_AT_A_TIME:
            image = self.function(aperture, weights)
        return tile.device.asarray(self._checked(image, aperture.shape[:3]), np.float32)

    def _checked(self, image: Any, shape: tuple[int, ...]) -> Array:
        image = image if on_device(image) else np.asarray(image)
        if image.shape != shape or image.dtype.kind not in "biuf":
            raise InputError(
                f"The method {self.label} must return real values of shape (frame, z, x), here "
                f"{shape}, but returned {image.dtype} of shape {image.shape}."
            )
        if image.dtype == np.float64:
            sizes = abs(image[abs(image) < np.inf])
            peak, limits = float(sizes.max()) if sizes.size else 0.0, np.finfo(np.float32)
            if peak > float(limits.max) or 0 < peak < float(limits.tiny):
                raise InputError(
                    f"The method {self.label} returned values near {peak:.0e}, which float32 "
                    "images cannot hold. Return amplitudes, not their powers."
                )
        return image
