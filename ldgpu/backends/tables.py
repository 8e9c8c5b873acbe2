"""The values that the shared code hands to either device's resampling and focusing loops."""

from typing import NamedTuple

from ldgpu.core.arrays import Array

GUARD = 32
"""Zeros before and after each resampled trace, which stand for all times outside the record."""

COLUMN_MULTIPLE = 16
"""A tile's width is a multiple of this, so that rows start on whole vectors."""


class Filter(NamedTuple):
    """A polyphase filter, on the host. With x the input, padded by zeros, output j is

        mixers[j] * sum over k of taps[phases[j], k] (.) x[starts[j] + k]

    where (.) multiplies real parts and imaginary parts separately, and real x counts as both.
    """

    starts: Array  # (output,) int32, rising
    phases: Array  # (output,) int32
    taps: Array  # (phase, tap) complex64
    mixers: Array  # (output,) complex64


class Clock(NamedTuple):
    """How path lengths map to the resampled traces, for each transmit or element.

    An echo lies at sample ``path * samples_per_metre + offsets``. Its carrier has then made
    ``sample * turns_per_sample + turns`` turns.
    """

    samples_per_metre: float
    turns_per_sample: float
    offsets: Array  # float64
    turns: Array  # float64
