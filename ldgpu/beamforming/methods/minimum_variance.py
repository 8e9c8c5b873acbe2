"""The minimum variance (Capon) beamformer."""

import math
from dataclasses import dataclass

from ldgpu.beamforming.methods.base import Beamformer
from ldgpu.beamforming.tile import Scene, Tile
from ldgpu.core import checks
from ldgpu.core.arrays import Array
from ldgpu.core.errors import InputError

_LEAST_LOADING = 1e-4


@dataclass(frozen=True, kw_only=True)
class MV(Beamformer):
    """Minimum variance: ``sum w * |1' inv(R) m| / (1' inv(R) 1)``.

    Over all runs of L neighbouring active elements, m is the mean of y, and R is the mean of
    ``y y'``, also over an axial kernel, plus ``loading * trace(R) / L`` on its diagonal. The
    adaptive weights replace the taper; ``sum w`` gives a point the amplitude that it has in DAS.
    Synnevag et al., IEEE TUFFC 54(8), 2007, and 56(9), 2009.

    Attributes:
        subarray: L, in elements, up to N. The default is `subarray_fraction` of N, rounded.
        subarray_fraction: L as a share of the active aperture.
        loading: More makes the image more like DAS, and more tolerant of errors in the delays.
        kernel_wavelengths: The kernel is the odd number of rows nearest this length.
    """

    name = "mv"
    subarray: int | None = None
    subarray_fraction: float = 0.25
    loading: float = 0.01
    kernel_wavelengths: float = 1.0

    def __post_init__(self) -> None:
        length = None if self.subarray is None else checks.whole_number("subarray", self.subarray)
        checks.assign(
            self,
            subarray=length,
            subarray_fraction=checks.share("subarray_fraction", self.subarray_fraction),
            loading=checks.number("loading", self.loading),
            kernel_wavelengths=checks.non_negative("kernel_wavelengths", self.kernel_wavelengths),
        )
        if self.loading < _LEAST_LOADING:
            raise InputError(f"loading must be at least {_LEAST_LOADING:g}, or float32 fails.")

    def overlap(self, scene: Scene) -> tuple[int, int]:
        return scene.half_kernel(self.kernel_wavelengths), 0

    def reduce(self, tile: Tile) -> Array:
        active = max(int((tile.weights > 0).sum(axis=1).max()), 1)
        fraction = 1.0 if self.subarray else self.subarray_fraction
        # Rounded up, so that it cuts no pixel's own length, which would depend on the tiling.
        longest = min(self.subarray or max(math.ceil(fraction * active), 1), active)
        image = tile.device.loops("minimum_variance").mv(
            tile.aperture,
            tile.weights,
            longest,
            fraction,
            self.loading,
            self.overlap(tile.scene)[0],
        )
        return tile.in_input_units(image)
