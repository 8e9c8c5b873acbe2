"""Sums over the aperture. The layouts are in `ldgpu.backends.cpu.aperture`."""

from typing import Any

import numpy as np

from ldgpu.backends.cpu import lanes
from ldgpu.backends.cpu.aperture import TINY, active_count, each_frame, signal
from ldgpu.backends.cpu.compiler import compiled
from ldgpu.backends.cpu.lanes import (
    WIDTH,
    full,
    interleave,
    join,
    load,
    pointer,
    sqrt,
    store,
    where,
)


def das(aperture: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The complex weighted sum."""
    return each_frame(_das, aperture, weights, dtype=np.complex64)


def dmas(aperture: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The complex sum over pairs of the products of their roots."""
    return each_frame(_dmas, aperture, weights, dtype=np.complex64)


def compound(aperture: np.ndarray, weights: np.ndarray, parts: int) -> np.ndarray:
    """The sum of the envelopes of `parts` subapertures."""
    return each_frame(_compound, aperture, weights, parts)


@compiled
def _das(aperture: Any, weights: Any, image: Any) -> None:
    rows, elements, columns = aperture.shape
    signal_at, weight_at, out = pointer(aperture), pointer(weights), pointer(image)
    for row in range(rows):
        for column in range(0, columns, WIDTH):
            real = imag = full(0, WIDTH)
            for element in range(elements):
                at = (row * elements + element) * columns + column
                (x, y), weight = signal(signal_at, at), load(weight_at, at, WIDTH)
                real, imag = real + weight * x, imag + weight * y
            store(out, 2 * (row * columns + column), interleave(join(real, imag)))


@compiled
def _dmas(aperture: Any, weights: Any, image: Any) -> None:
    rows, elements, columns = aperture.shape
    signal_at, weight_at, out = pointer(aperture), pointer(weights), pointer(image)
    for row in range(rows):
        for column in range(0, columns, WIDTH):
            # Each root meets the sum of those before it. That is the sum over pairs, and unlike
            # the difference of two squares it loses nothing when one channel dominates.
            sum_x = sum_y = real = imag = full(0, WIDTH)
            for element in range(elements):
                at = (row * elements + element) * columns + column
                (x, y), weight = signal(signal_at, at), load(weight_at, at, WIDTH)
                x, y = weight * x, weight * y
                power = x * x + y * y
                shrink = where(power > TINY, 1 / sqrt(sqrt(power)), 0)
                x, y = x * shrink, y * shrink
                real, imag = real + x * sum_x - y * sum_y, imag + x * sum_y + y * sum_x
                sum_x, sum_y = sum_x + x, sum_y + y
            store(out, 2 * (row * columns + column), interleave(join(real, imag)))


@compiled
def _compound(aperture: Any, weights: Any, image: Any, parts: int) -> None:
    rows, elements, columns = aperture.shape
    signal_at, weight_at, out = pointer(aperture), pointer(weights), pointer(image)
    for row in range(rows):
        for column in range(0, columns, WIDTH):
            start = row * elements * columns + column
            count = active_count(weight_at, start, elements, columns)
            stride = lanes.minimum(count, parts)
            real = imag = total = filled = full(0, WIDTH)
            for element in range(elements):
                at = start + element * columns
                (x, y), weight = signal(signal_at, at), load(weight_at, at, WIDTH)
                real, imag = real + weight * x, imag + weight * y
                # Active element k lies in part floor(k n / N), which ends when k n passes an N.
                filled += where(weight > 0, stride, 0)
                ends = filled >= count
                total += where(ends, sqrt(real * real + imag * imag), 0)
                real, imag = where(ends, 0, real), where(ends, 0, imag)
                filled -= where(ends, count, 0)
            store(out, row * columns + column, total)
