"""The prominent extrema of many curves. This loop runs on the host for either device."""

import numpy as np

from ldgpu.backends.cpu.compiler import compiled


@compiled
def sum_of_peaks(curves: np.ndarray, counted: np.ndarray, prominence: float) -> np.ndarray:
    """For each (curve, point) row, the sum of its prominent maxima, or else its largest value.

    A curve starts from 0, and runs through its `counted` points. A maximum is prominent if the
    curve falls by `prominence` on both sides of it before it rises any higher.
    """
    sums = np.empty(len(curves))
    for row in range(len(curves)):
        total = largest = turn = 0.0  # `turn` is the extreme value since the last change of course
        climbing = found = False
        for point in range(curves.shape[1]):
            if not counted[row, point]:
                continue
            value = curves[row, point]
            largest, turn = max(largest, value), max(turn, value) if climbing else min(turn, value)
            if abs(value - turn) >= prominence:
                if climbing:
                    total, found = total + turn, True
                turn, climbing = value, not climbing
        sums[row] = total if found else largest
    return sums
