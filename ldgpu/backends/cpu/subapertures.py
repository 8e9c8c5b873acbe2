"""Sums over subapertures. The layouts are in `ldgpu.backends.cpu.aperture`."""

from typing import Any

import numpy as np

from ldgpu.backends.cpu.aperture import active_count, signal
from ldgpu.backends.cpu.compiler import compiled, inlined
from ldgpu.backends.cpu.lanes import WIDTH, full, interleave, join, load, pointer, store, where


def quarters(aperture: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """(4, frame, z, x) complex weighted sums. Active element k is in part floor(4 k / N)."""
    frames, rows, _, columns = aperture.shape
    sums = np.empty((frames, 4, rows, columns), np.complex64)
    for frame, parts in zip(aperture, sums, strict=True):
        _quarters(frame, weights, parts)
    return sums.swapaxes(0, 1)


@inlined
def _add(total: Any, weight: Any, x: Any, y: Any) -> tuple[Any, Any]:
    return total[0] + weight * x, total[1] + weight * y


@compiled
def _quarters(aperture: Any, weights: Any, sums: Any) -> None:
    rows, elements, columns = aperture.shape
    signal_at, weight_at, out = pointer(aperture), pointer(weights), pointer(sums)
    for row in range(rows):
        for column in range(0, columns, WIDTH):
            start = row * elements * columns + column
            count = active_count(weight_at, start, elements, columns)
            filled = full(0, WIDTH)
            first = second = third = fourth = (filled, filled)
            for element in range(elements):
                at = start + element * columns
                (x, y), weight = signal(signal_at, at), load(weight_at, at, WIDTH)
                past_one = where(filled >= count, weight, 0)
                past_two = where(filled >= 2 * count, weight, 0)
                past_three = where(filled >= 3 * count, weight, 0)
                first = _add(first, weight - past_one, x, y)
                second = _add(second, past_one - past_two, x, y)
                third = _add(third, past_two - past_three, x, y)
                fourth = _add(fourth, past_three, x, y)
                filled += where(weight > 0, 4, 0)
            for part, (real, imag) in enumerate((first, second, third, fourth)):
                at = (part * rows + row) * columns + column
                store(out, 2 * at, interleave(join(real, imag)))
