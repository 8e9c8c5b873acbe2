"""Methods that sum the aperture: delay and sum, its multiplying form, and compounding."""

from dataclasses import dataclass

from ldgpu.beamforming.methods.base import Beamformer
from ldgpu.beamforming.tile import Tile
from ldgpu.core import checks
from ldgpu.core.arrays import Array


@dataclass(frozen=True)
class DAS(Beamformer):
    """Delay and sum: ``|sum w y|``."""

    name = "das"
    sum_only = True

    def reduce(self, tile: Tile) -> Array:
        return tile.in_input_units(abs(tile.weighted_sum))


@dataclass(frozen=True, kw_only=True)
class DMAS(Beamformer):
    """Delay, multiply and sum: ``|(sum a)^2 - sum a^2| / 2``, with ``a = w y / sqrt(|w y|)``.

    This is the baseband form of the filtered DMAS of Matrone et al., IEEE TMI 34(4), 2015.

    Attributes:
        per_transmit: Multiply within each transmit, and sum the transmits before the envelope.
    """

    name = "dmas"
    per_transmit: bool = False

    def __post_init__(self) -> None:
        checks.assign(self, per_transmit=checks.flag("per_transmit", self.per_transmit))

    def reduce(self, tile: Tile) -> Array:
        apertures = tile.each_transmit() if self.per_transmit else [tile.aperture]
        dmas = tile.device.loops("sums").dmas
        return tile.in_input_units(abs(sum(dmas(signals, tile.weights) for signals in apertures)))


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
        image = tile.device.loops("sums").compound(tile.aperture, tile.weights, parts)
        return tile.in_input_units(image)
