"""Minimum variance, for 16 pixels at once. The layouts are in `ldgpu.backends.cpu.aperture`.

The covariance R is factored as C C'. The steering vector and the mean subarray ride along as two
more rows, which leaves them multiplied by inv(C): the output is then a quotient of dot products.
Each lane has its own subarray length. Past it, its matrix is the identity and those rows are zero.
"""

from typing import Any

import numpy as np

from ldgpu.backends.cpu import lanes
from ldgpu.backends.cpu.aperture import active_count, each_frame, ratio
from ldgpu.backends.cpu.compiler import aligned, compiled, inlined
from ldgpu.backends.cpu.lanes import PAIRS, WIDTH, full, join, load, pointer, sqrt, store, where


def mv(
    aperture: np.ndarray,
    weights: np.ndarray,
    longest: int,
    fraction: float,
    loading: float,
    half_kernel: int,
) -> np.ndarray:
    """Minimum variance with subarrays of `fraction` of the active elements, up to `longest`."""
    matrix = aligned((longest + 2, longest | 1, 2, WIDTH))
    signals = aligned((2, aperture.shape[2] + longest, 2, WIDTH))
    sizes = aligned((2, WIDTH))
    options = (longest, fraction, loading, half_kernel)
    return each_frame(_mv, aperture, weights, *options, matrix, signals, sizes)


@inlined
def _get(start: Any, index: int) -> tuple[Any, Any]:
    return load(start, index * PAIRS, WIDTH), load(start, index * PAIRS + WIDTH, WIDTH)


@inlined
def _add_inner(total: Any, a: Any, b: Any) -> tuple[Any, Any]:
    """total + a conj(b)."""
    return total[0] + (a[0] * b[0] + a[1] * b[1]), total[1] + (a[1] * b[0] - a[0] * b[1])


@compiled
def _mv(
    aperture: Any,
    weights: Any,
    image: Any,
    longest: int,
    fraction: float,
    loading: float,
    half_kernel: int,
    matrix: Any,
    signals: Any,
    sizes: Any,
) -> None:
    rows, elements, columns = aperture.shape
    weight_at, out = pointer(weights), pointer(image)
    for row in range(rows):
        for column in range(0, columns, WIDTH):
            start = row * elements * columns + column
            count = active_count(weight_at, start, elements, columns)
            length = lanes.minimum(lanes.maximum(lanes.floor(count * fraction + 0.5), 1), longest)
            store(pointer(sizes), 0, join(length, count - length + 1))
            size = int(lanes.largest(length))
            matrix[: size + 2] = 0
            for other in range(max(row - half_kernel, 0), min(row + half_kernel + 1, rows)):
                _compact(aperture[other], weights[row], column, sizes, signals)
                _add_covariance(signals, sizes, size, other == row, matrix)
            _load_diagonal(sizes, size, loading, matrix)
            _factor(size, matrix)
            total = full(0, WIDTH)
            for element in range(elements):
                total += load(weight_at, start + element * columns, WIDTH)
            store(
                out, row * columns + column, total * _output(pointer(matrix), size, matrix.shape[1])
            )


@compiled
def _compact(line: Any, weights: Any, column: int, sizes: Any, signals: Any) -> None:
    """Each lane's active signals with no gaps, and those that follow its last subarray's first."""
    signals[:] = 0
    for lane in range(WIDTH):
        rank, subarrays = 0, int(sizes[1, lane])
        for element in range(len(line)):
            if weights[element, column + lane] > 0:
                value = line[element, column + lane]
                signals[0, rank, 0, lane], signals[0, rank, 1, lane] = value.real, value.imag
                if rank >= subarrays:
                    late = rank - subarrays
                    signals[1, late, 0, lane], signals[1, late, 1, lane] = value.real, value.imag
                rank += 1


@compiled
def _add_covariance(signals: Any, sizes: Any, size: int, is_centre: bool, matrix: Any) -> None:
    """Down each diagonal, one product leaves the sum over subarrays and one enters."""
    signal_at, matrix_at, stride = pointer(signals), pointer(matrix), matrix.shape[1]
    late, subarrays, zero = signals.shape[1], load(pointer(sizes), WIDTH, WIDTH), full(0, WIDTH)
    for lag in range(size):
        total, mean_x, mean_y = (zero, zero), zero, zero
        for first in range(int(lanes.largest(subarrays))):
            x, y = _get(signal_at, first + lag)
            x, y = where(subarrays > first, x, 0), where(subarrays > first, y, 0)
            total = _add_inner(total, (x, y), _get(signal_at, first))
            mean_x, mean_y = mean_x + x, mean_y - y
        if is_centre:
            mean = join(ratio(mean_x, subarrays), ratio(mean_y, subarrays))
            store(matrix_at, ((size + 1) * stride + lag) * PAIRS, mean)
        for j in range(size - lag):
            at = ((j + lag) * stride + j) * PAIRS
            store(matrix_at, at, load(matrix_at, at, PAIRS) + join(total[0], total[1]))
            x, y = _get(signal_at, j + lag)
            total = _add_inner(total, _get(signal_at, late + j + lag), _get(signal_at, late + j))
            total = _add_inner(total, (0 - x, 0 - y), _get(signal_at, j))


@compiled
def _load_diagonal(sizes: Any, size: int, loading: float, matrix: Any) -> None:
    """Scale to a mean diagonal of 1, add the loading, and cut each lane to its own length."""
    matrix_at, stride, length = pointer(matrix), matrix.shape[1], load(pointer(sizes), 0, WIDTH)
    trace = full(0, WIDTH)
    for i in range(size):
        trace += where(length > i, _get(matrix_at, i * stride + i)[0], 0)
    scale = ratio(length, trace)
    for i in range(size):
        inside = where(length > i, 1, 0)
        for at in range(i * stride * PAIRS, (i * stride + i + 1) * PAIRS, PAIRS):
            store(matrix_at, at, load(matrix_at, at, PAIRS) * (inside * scale))
        at = (i * stride + i) * PAIRS
        store(matrix_at, at, load(matrix_at, at, WIDTH) + where(length > i, loading, 1))
        store(matrix_at, (size * stride + i) * PAIRS, inside)
        at = ((size + 1) * stride + i) * PAIRS
        store(matrix_at, at, load(matrix_at, at, PAIRS) * inside)


@compiled
def _factor(size: int, matrix: Any) -> None:
    """Cholesky, in place, a column at a time. Rows are independent, so their sums overlap."""
    matrix_at, stride, zero = pointer(matrix), matrix.shape[1], full(0, WIDTH)
    for j in range(size):
        inverse = zero
        for i in range(j, size + 2):
            total = zero, zero
            for k in range(j):
                total = _add_inner(
                    total, _get(matrix_at, i * stride + k), _get(matrix_at, j * stride + k)
                )
            x, y = _get(matrix_at, i * stride + j)
            x, y = x - total[0], y - total[1]
            if i == j:
                inverse = 1 / sqrt(lanes.maximum(x, 1e-6))
            store(matrix_at, (i * stride + j) * PAIRS, join(x, y) * inverse)


@inlined
def _output(matrix_at: Any, size: int, stride: int) -> Any:
    zero = full(0, WIDTH)
    signal = gain = zero, zero
    for k in range(size):
        steering = _get(matrix_at, size * stride + k)
        signal = _add_inner(signal, _get(matrix_at, (size + 1) * stride + k), steering)
        gain = _add_inner(gain, steering, steering)
    x, y = ratio(signal[0], gain[0]), ratio(signal[1], gain[0])
    return sqrt(x * x + y * y)
