"""Ranks of the pixels of many images."""

import numpy as np

from ldgpu.backends.cpu.compiler import compiled


def look_up_ranks(values: np.ndarray, table: np.ndarray) -> np.ndarray:
    """``table[below + up_to]`` for each of the (image, pixel) `values`, which hold no NaN.

    `below` counts the image's lower values and `up_to` adds the equal ones, so tied values share
    an entry. `table` is float32, with 2 * pixels entries.
    """
    result = np.empty(values.shape, np.float32)
    _spread(values, np.argsort(values, axis=1), table, result)
    return result


@compiled
def _spread(values: np.ndarray, orders: np.ndarray, table: np.ndarray, result: np.ndarray) -> None:
    size = values.shape[1]
    for image in range(len(values)):
        row, order, target = values[image], orders[image], result[image]
        start = 0
        while start < size:
            end = start + 1
            while end < size and row[order[end]] == row[order[start]]:
                end += 1
            for index in range(start, end):
                target[order[index]] = table[start + end]
            start = end
