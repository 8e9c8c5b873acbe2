"""The values that the simulator hands to either device's loops over elements' responses."""

from typing import NamedTuple

from ldgpu.core.arrays import Array

COMB = 16
"""Frequencies come in sets of this many: one vector on the CPU."""


class Rays(NamedTuple):
    """From each strip of each element to each scatterer: float32 (element, strip, scatterer).

    With T the table's bilinear value at (row, column), S its change from the strip's middle to its
    edge, and j1 the spherical Bessel function, a ray adds this to its element's response:

        gain * exp(-(i k + attenuation) path) * (T sinc(k spread) - i S j1(k spread))
        S = row_step dT/drow + column_step dT/dcolumn + gain_step T
    """

    row: Array
    column: Array
    path: Array  # metres beyond the element's bulk path
    spread: Array  # metres by which the strip's far edge lies beyond its middle; positive
    gain: Array
    row_step: Array
    column_step: Array
    gain_step: Array


class Spectra(NamedTuple):
    """What the rays look up, in float32. No frequency is zero."""

    table: Array  # (comb, row, column, real or imaginary, COMB)
    turns: Array  # (comb, COMB) turns of phase a metre
    losses: Array  # (comb, COMB) nepers a metre
