"""Methods that measure how alike the elements' signals are."""

import math
from abc import abstractmethod
from dataclasses import dataclass

from ldgpu.beamforming.methods.base import Beamformer
from ldgpu.beamforming.tile import Scene, Tile
from ldgpu.core import checks
from ldgpu.core.arrays import Array
from ldgpu.core.errors import InputError


@dataclass(frozen=True, kw_only=True)
class _WeightedDAS(Beamformer):
    """DAS times a factor or, if `bare`, the factor alone."""

    bare: bool = False

    def __post_init__(self) -> None:
        checks.assign(self, bare=checks.flag("bare", self.bare))

    @abstractmethod
    def factor(self, tile: Tile) -> Array:
        """(frame, z, x) weights, from 0 to about 1."""

    @property
    def display(self) -> str:
        return "linear" if self.bare else "decibel"

    def reduce(self, tile: Tile) -> Array:
        factor = self.factor(tile)
        return factor if self.bare else tile.in_input_units(factor * abs(tile.weighted_sum))


@dataclass(frozen=True, kw_only=True)
class CF(_WeightedDAS):
    """DAS times the coherence factor ``|sum w y|^2 / (sum w * sum w |y|^2)``.

    Mallart and Fink, JASA 96(6), 1994.

    Attributes:
        bare: Return the factor alone.
        per_transmit: Weight each transmit's sum by its own factor, and add those coherently.
    """

    name = "cf"
    per_transmit: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.assign(self, per_transmit=checks.flag("per_transmit", self.per_transmit))
        if self.bare and self.per_transmit:
            raise InputError("With per_transmit, cf has a factor per transmit, and no bare one.")

    def factor(self, tile: Tile) -> Array:
        return tile.device.loops("coherence").cf(tile.aperture, tile.weights, 0)

    def reduce(self, tile: Tile) -> Array:
        if not self.per_transmit:
            return super().reduce(tile)
        das, cf = tile.device.loops("sums").das, tile.device.loops("coherence").cf
        total = sum(das(y, tile.weights) * cf(y, tile.weights, 0) for y in tile.each_transmit())
        return tile.in_input_units(abs(total))


@dataclass(frozen=True, kw_only=True)
class GCF(_WeightedDAS):
    """DAS times the generalized coherence factor ``sum_k |V_k|^2 / (sum w * sum w |y|^2)``.

    V is the N-point DFT of ``w y`` over the active elements. Li and Li, IEEE TUFFC 50(2), 2003.

    Attributes:
        bins: k runs from -bins to bins. With 0 this is `CF`.
        bare: Return the factor alone.
    """

    name = "gcf"
    bins: int = 2

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.assign(self, bins=checks.whole_number("bins", self.bins, minimum=0))

    def factor(self, tile: Tile) -> Array:
        bins = min(self.bins, tile.weights.shape[1] // 2)
        return tile.device.loops("coherence").cf(tile.aperture, tile.weights, bins)


@dataclass(frozen=True, kw_only=True)
class PCF(_WeightedDAS):
    """DAS times the phase coherence factor ``max(0, 1 - gamma s / (pi / sqrt(3)))``.

    s is the standard deviation of the active elements' phases, or of those phases turned by pi if
    that is less. Camacho et al., IEEE TUFFC 56(5), 2009.

    Attributes:
        gamma: How hard a spread of phases is punished. With 1, random phases give about 0.
        bare: Return the factor alone.
    """

    name = "pcf"
    gamma: float = 1.0

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.assign(self, gamma=checks.non_negative("gamma", self.gamma))

    def factor(self, tile: Tile) -> Array:
        spread = tile.device.loops("coherence").phase_spread(tile.aperture, tile.weights)
        factor = tile.device.xp.maximum(1 - spread * (self.gamma * math.sqrt(3) / math.pi), 0)
        return factor * (tile.weighted_sum != 0)  # silence has no phase


@dataclass(frozen=True, kw_only=True)
class SLSC(Beamformer):
    """Short-lag spatial coherence: the mean over lags m = 1..M of the mean over active pairs of

        Re sum_k y[r] conj(y[r+m]) / sqrt(sum_k |y[r]|^2 * sum_k |y[r+m]|^2)

    with k running over an axial kernel, which is cut at the grid's edge.
    Lediju et al., IEEE TUFFC 58(7), 2011.

    Attributes:
        lags: M, in elements, up to N - 1. The default is `lag_fraction` of N, rounded.
        lag_fraction: M as a share of the active aperture.
        kernel_wavelengths: The kernel is the odd number of rows nearest this length.
    """

    name = "slsc"
    lags: int | None = None
    lag_fraction: float = 0.2
    kernel_wavelengths: float = 1.0

    def __post_init__(self) -> None:
        checks.assign(
            self,
            lags=None if self.lags is None else checks.whole_number("lags", self.lags),
            lag_fraction=checks.share("lag_fraction", self.lag_fraction),
            kernel_wavelengths=checks.non_negative("kernel_wavelengths", self.kernel_wavelengths),
        )

    @property
    def display(self) -> str:
        return "linear"

    def overlap(self, scene: Scene) -> tuple[int, int]:
        return scene.half_kernel(self.kernel_wavelengths), 0

    def reduce(self, tile: Tile) -> Array:
        lags = min(self.lags or 0, tile.weights.shape[1])
        return tile.device.loops("coherence").slsc(
            tile.aperture, tile.weights, lags, self.lag_fraction, self.overlap(tile.scene)[0]
        )
