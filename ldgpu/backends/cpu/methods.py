"""Reductions of aperture data (frame, z, element, x) and weights (z, element, x) to (frame, z, x).

A vector holds 16 neighbouring pixels of a row. The equations are in `ldgpu.beamforming.methods`.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from ldgpu.backends.cpu import lanes
from ldgpu.backends.cpu.compiler import aligned, compiled, inlined
from ldgpu.backends.cpu.lanes import (
    PAIRS,
    WIDTH,
    evens,
    full,
    load,
    odds,
    pointer,
    sqrt,
    store,
    where,
)

_TINY = 1e-36  # squares below this count as zero, which keeps their reciprocal roots finite
_LAGS = 8  # correlated at once, in as many registers
_SPAN = _LAGS * WIDTH


def das(aperture: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Delay and sum."""
    return _each_frame(_coherent_sum, aperture, weights, 1, 0)


def cf(aperture: np.ndarray, weights: np.ndarray, bare: bool) -> np.ndarray:
    """The coherence factor, times `das` unless `bare`."""
    return _each_frame(_coherent_sum, aperture, weights, int(not bare), 1)


def dmas(aperture: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Delay, multiply and sum."""
    return _each_frame(_dmas, aperture, weights)


def compound(aperture: np.ndarray, weights: np.ndarray, parts: int) -> np.ndarray:
    """The sum of the envelopes of `parts` subapertures."""
    return _each_frame(_compound, aperture, weights, parts)


def slsc(
    aperture: np.ndarray, weights: np.ndarray, lags: int, fraction: float, half_kernel: int
) -> np.ndarray:
    """Short-lag spatial coherence over `lags` lags or, if that is 0, `fraction` of the aperture."""
    padded = aperture.shape[2] + _LAGS
    planes = aligned((2 * min(2 * half_kernel + 1, aperture.shape[1]) + 1, padded, WIDTH))
    sums = aligned((2, _LAGS, WIDTH))
    return _each_frame(_slsc, aperture, weights, lags, fraction, half_kernel, planes, sums)


def _each_frame(
    loop: Callable[..., None], aperture: np.ndarray, weights: np.ndarray, *options: Any
) -> np.ndarray:
    frames, rows, _, columns = aperture.shape
    images = np.empty((frames, rows, columns), np.float32)
    for frame, image in zip(aperture, images, strict=True):
        loop(frame, weights, image, *options)
    return images


@inlined
def _signal(aperture: Any, at: int) -> tuple[Any, Any]:
    pairs = load(aperture, 2 * at, PAIRS)
    return evens(pairs), odds(pairs)


@inlined
def _ratio(numerator: Any, denominator: Any) -> Any:
    return where(denominator > _TINY, numerator / denominator, 0)


@inlined
def _active_count(weights: Any, start: int, elements: int, columns: int) -> Any:
    count = full(0, WIDTH)
    for element in range(elements):
        count += where(load(weights, start + element * columns, WIDTH) > 0, 1, 0)
    return count


@compiled
def _coherent_sum(aperture: Any, weights: Any, image: Any, envelope: int, factor: int) -> None:
    """The product of the envelope and of the coherence factor, each taken or left out."""
    rows, elements, columns = aperture.shape
    signal_at, weight_at, out = pointer(aperture), pointer(weights), pointer(image)
    for row in range(rows):
        for column in range(0, columns, WIDTH):
            real = imag = total = energy = full(0, WIDTH)
            for element in range(elements):
                at = (row * elements + element) * columns + column
                (x, y), weight = _signal(signal_at, at), load(weight_at, at, WIDTH)
                real, imag = real + weight * x, imag + weight * y
                total, energy = total + weight, energy + weight * (x * x + y * y)
            power = real * real + imag * imag
            result = sqrt(power) if envelope else full(1, WIDTH)
            if factor:
                result *= _ratio(power, total * energy)
            store(out, row * columns + column, result)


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
                (x, y), weight = _signal(signal_at, at), load(weight_at, at, WIDTH)
                x, y = weight * x, weight * y
                power = x * x + y * y
                shrink = where(power > _TINY, 1 / sqrt(sqrt(power)), 0)
                x, y = x * shrink, y * shrink
                real, imag = real + x * sum_x - y * sum_y, imag + x * sum_y + y * sum_x
                sum_x, sum_y = sum_x + x, sum_y + y
            store(out, row * columns + column, sqrt(real * real + imag * imag))


@compiled
def _compound(aperture: Any, weights: Any, image: Any, parts: int) -> None:
    rows, elements, columns = aperture.shape
    signal_at, weight_at, out = pointer(aperture), pointer(weights), pointer(image)
    for row in range(rows):
        for column in range(0, columns, WIDTH):
            start = row * elements * columns + column
            count = _active_count(weight_at, start, elements, columns)
            stride = lanes.minimum(count, parts)
            real = imag = total = filled = full(0, WIDTH)
            for element in range(elements):
                at = start + element * columns
                (x, y), weight = _signal(signal_at, at), load(weight_at, at, WIDTH)
                real, imag = real + weight * x, imag + weight * y
                # Active element k lies in part floor(k n / N), which ends when k n passes an N.
                filled += where(weight > 0, stride, 0)
                ends = filled >= count
                total += where(ends, sqrt(real * real + imag * imag), 0)
                real, imag = where(ends, 0, real), where(ends, 0, imag)
                filled -= where(ends, count, 0)
            store(out, row * columns + column, total)


@inlined
def _correlate(planes: Any, start: int, count: int, lag: int, total: Any) -> Any:
    """Add a plane's autocorrelation at eight lags from `lag`. Zeros follow its `count` elements."""
    for element in range(start, start + count - lag):
        total += load(planes, element * WIDTH, WIDTH) * load(planes, (element + lag) * WIDTH, _SPAN)
    return total


@compiled
def _slsc(
    aperture: Any,
    weights: Any,
    image: Any,
    lags: int,
    fraction: float,
    half_kernel: int,
    planes: Any,
    sums: Any,
) -> None:
    """Plane 0 marks the active elements. The rest are the kernel's rows, of unit total energy."""
    rows, elements, columns = aperture.shape
    signal_at, weight_at, out = pointer(aperture), pointer(weights), pointer(image)
    plane_at, sum_at, padded = pointer(planes), pointer(sums), planes.shape[1]
    for row in range(rows):
        top, bottom = max(row - half_kernel, 0), min(row + half_kernel + 1, rows)
        used = 1 + 2 * (bottom - top)
        for column in range(0, columns, WIDTH):
            start, first, stop = row * elements * columns + column, 0, elements
            while first < stop and lanes.largest(load(weight_at, start + first * columns, 16)) == 0:
                first += 1
            while first < stop and not lanes.largest(
                load(weight_at, start + (stop - 1) * columns, 16)
            ):
                stop -= 1
            count = full(0, WIDTH)
            for element in range(first, stop):
                energy, slot = full(0, WIDTH), element - first
                for k in range(top, bottom):
                    x, y = _signal(signal_at, (k * elements + element) * columns + column)
                    energy += x * x + y * y
                    store(plane_at, ((2 * (k - top) + 1) * padded + slot) * WIDTH, x)
                    store(plane_at, ((2 * (k - top) + 2) * padded + slot) * WIDTH, y)
                active = where(load(weight_at, start + element * columns, WIDTH) > 0, 1, 0)
                shrink, count = where(energy > _TINY, active / sqrt(energy), 0), count + active
                store(plane_at, slot * WIDTH, active)
                for plane in range(1, used):
                    at = (plane * padded + slot) * WIDTH
                    store(plane_at, at, load(plane_at, at, WIDTH) * shrink)
            for plane in range(used):
                store(plane_at, (plane * padded + stop - first) * WIDTH, full(0, _SPAN))

            limit = full(lags, WIDTH) if lags else lanes.floor(count * fraction + 0.5)
            limit = lanes.minimum(lanes.maximum(limit, 1), count - 1)
            coherence = full(0, WIDTH)
            for lag in range(1, int(lanes.largest(limit)) + 1, _LAGS):
                store(sum_at, 0, _correlate(plane_at, 0, stop - first, lag, full(0, _SPAN)))
                products = full(0, _SPAN)
                for plane in range(1, used):
                    products = _correlate(plane_at, plane * padded, stop - first, lag, products)
                store(sum_at, _SPAN, products)
                for k in range(_LAGS):
                    pairs = load(sum_at, k * WIDTH, WIDTH)
                    mean = _ratio(load(sum_at, _SPAN + k * WIDTH, WIDTH), pairs)
                    coherence += where(limit >= lag + k, mean, 0)
            store(out, row * columns + column, _ratio(coherence, limit))
