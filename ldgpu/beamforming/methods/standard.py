"""The five methods that Hyun et al. (IEEE TUFFC 69(4), 2022) compare."""

from dataclasses import dataclass

from ldgpu.beamforming.methods.base import Beamformer
from ldgpu.beamforming.tile import Scene, Tile
from ldgpu.core import checks
from ldgpu.core.arrays import Array
from ldgpu.core.errors import InputError


@dataclass(frozen=True)
class DAS(Beamformer):
    """Delay and sum: ``|sum w y|``."""

    name = "das"
    sum_only = True

    def reduce(self, tile: Tile) -> Array:
        return tile.in_input_units(tile.device.loops("methods").das(tile.aperture, tile.weights))


@dataclass(frozen=True, kw_only=True)
class CF(Beamformer):
    """DAS times the coherence factor ``|sum w y|^2 / (sum w * sum w |y|^2)``.

    Mallart and Fink, JASA 96(6), 1994.

    Attributes:
        bare: Return the factor alone, from 0 to 1.
    """

    name = "cf"
    bare: bool = False

    def __post_init__(self) -> None:
        checks.assign(self, bare=checks.flag("bare", self.bare))

    @property
    def display(self) -> str:
        return "linear" if self.bare else "decibel"

    def reduce(self, tile: Tile) -> Array:
        image = tile.device.loops("methods").cf(tile.aperture, tile.weights, self.bare)
        return image if self.bare else tile.in_input_units(image)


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
            lag_fraction=checks.positive("lag_fraction", self.lag_fraction),
            kernel_wavelengths=checks.non_negative("kernel_wavelengths", self.kernel_wavelengths),
        )
        if self.lag_fraction > 1:
            raise InputError(f"lag_fraction is a share, such as 0.2, not {self.lag_fraction:g}.")

    @property
    def display(self) -> str:
        return "linear"

    def overlap(self, scene: Scene) -> tuple[int, int]:
        # An even count is as near the odd number above as the one below, and takes the one above.
        rows = scene.rows_in(self.kernel_wavelengths) + 1e-6
        return min(int(rows // 2), scene.grid.shape[0]), 0

    def reduce(self, tile: Tile) -> Array:
        lags = min(self.lags or 0, tile.weights.shape[1])
        return tile.device.loops("methods").slsc(
            tile.aperture, tile.weights, lags, self.lag_fraction, self.overlap(tile.scene)[0]
        )


@dataclass(frozen=True, kw_only=True)
class DMAS(Beamformer):
    """Delay, multiply and sum: ``|(sum a)^2 - sum a^2| / 2``, with ``a = w y / sqrt(|w y|)``.

    This is the baseband form of the filtered DMAS of Matrone et al., IEEE TMI 34(4), 2015.
    """

    name = "dmas"

    def reduce(self, tile: Tile) -> Array:
        return tile.in_input_units(tile.device.loops("methods").dmas(tile.aperture, tile.weights))


@dataclass(frozen=True)
class Compound(Beamformer):
    """Receive compounding: the sum of ``|sum w y|`` over contiguous parts of the active aperture.

    Attributes:
        subapertures: The number of parts n, at most N. Active element k is in part floor(k n / N).
    """

    name = "compound"
    subapertures: int = 4

    def __post_init__(self) -> None:
        checks.assign(self, subapertures=checks.whole_number("subapertures", self.subapertures))

    def reduce(self, tile: Tile) -> Array:
        parts = min(self.subapertures, tile.weights.shape[1])
        image = tile.device.loops("methods").compound(tile.aperture, tile.weights, parts)
        return tile.in_input_units(image)
