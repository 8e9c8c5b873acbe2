"""Measures of coherence. The layouts are in `ldgpu.backends.cpu.aperture`."""

from typing import Any

import numpy as np

from ldgpu.backends.cpu import lanes
from ldgpu.backends.cpu.aperture import TINY, active_count, each_frame, ratio, signal
from ldgpu.backends.cpu.compiler import aligned, compiled, inlined
from ldgpu.backends.cpu.lanes import (
    WIDTH,
    full,
    load,
    pointer,
    sqrt,
    store,
    where,
)
from ldgpu.backends.cpu.trigonometry import angle, phasor

_LAGS = 8  # correlated at once, in as many registers
_SPAN = _LAGS * WIDTH


def cf(aperture: np.ndarray, weights: np.ndarray, bins: int) -> np.ndarray:
    """The coherence factor, generalized to `bins` spatial frequencies on each side of zero."""
    return each_frame(_cf, aperture, weights, bins)


def phase_spread(aperture: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The phases' standard deviation, with their cut at pi or at 0, whichever makes it less."""
    return each_frame(_phase_spread, aperture, weights)


def slsc(
    aperture: np.ndarray, weights: np.ndarray, lags: int, fraction: float, half_kernel: int
) -> np.ndarray:
    """Short-lag spatial coherence over `lags` lags or, if that is 0, `fraction` of the aperture."""
    padded = aperture.shape[2] + _LAGS
    planes = aligned((2 * min(2 * half_kernel + 1, aperture.shape[1]) + 1, padded, WIDTH))
    sums = aligned((2, _LAGS, WIDTH))
    return each_frame(_slsc, aperture, weights, lags, fraction, half_kernel, planes, sums)


@compiled
def _cf(aperture: Any, weights: Any, image: Any, bins: int) -> None:
    rows, elements, columns = aperture.shape
    signal_at, weight_at, out = pointer(aperture), pointer(weights), pointer(image)
    for row in range(rows):
        for column in range(0, columns, WIDTH):
            start = row * elements * columns + column
            real = imag = total = energy = full(0, WIDTH)
            for at in range(start, start + elements * columns, columns):
                (x, y), weight = signal(signal_at, at), load(weight_at, at, WIDTH)
                real, imag = real + weight * x, imag + weight * y
                total, energy = total + weight, energy + weight * (x * x + y * y)
            power = real * real + imag * imag
            for frequency in range(1, bins + 1):
                power += _side_power(signal_at, weight_at, start, elements, columns, frequency)
            store(out, row * columns + column, ratio(power, total * energy))


@inlined
def _side_power(
    signal_at: Any, weight_at: Any, start: int, elements: int, columns: int, frequency: int
) -> Any:
    """The power in the bins at plus and minus `frequency`, from a cosine sum and a sine sum."""
    count = active_count(weight_at, start, elements, columns)
    step = ratio(full(frequency, WIDTH), count)
    even_x = even_y = odd_x = odd_y = rank = full(0, WIDTH)
    for at in range(start, start + elements * columns, columns):
        (x, y), weight = signal(signal_at, at), load(weight_at, at, WIDTH)
        cosine, sine = phasor(rank * step)
        even_x, even_y = even_x + weight * cosine * x, even_y + weight * cosine * y
        odd_x, odd_y = odd_x + weight * sine * x, odd_y + weight * sine * y
        rank += where(weight > 0, 1, 0)
    distinct_bins = lanes.minimum(lanes.maximum(count - (2 * frequency - 1), 0), 2)
    return distinct_bins * (even_x * even_x + even_y * even_y + odd_x * odd_x + odd_y * odd_y)


@inlined
def _add_to_moments(moments: Any, value: Any, active: Any, share: Any) -> tuple[Any, Any]:
    """Welford's update of a mean and a sum of squared deviations."""
    deviation = (value - moments[0]) * active
    mean = moments[0] + deviation * share
    return mean, moments[1] + deviation * (value - mean)


@compiled
def _phase_spread(aperture: Any, weights: Any, image: Any) -> None:
    rows, elements, columns = aperture.shape
    signal_at, weight_at, out = pointer(aperture), pointer(weights), pointer(image)
    for row in range(rows):
        for column in range(0, columns, WIDTH):
            start, count = row * elements * columns + column, full(0, WIDTH)
            plain = turned = (count, count)
            for at in range(start, start + elements * columns, columns):
                active = where(load(weight_at, at, WIDTH) > 0, 1, 0)
                count += active
                x, y = signal(signal_at, at)
                phase, share = angle(x, y), ratio(active, count)
                plain = _add_to_moments(plain, phase, active, share)
                opposite = phase + where(phase > 0, -np.pi, np.pi)
                turned = _add_to_moments(turned, opposite, active, share)
            variance = ratio(lanes.minimum(plain[1], turned[1]), count)
            store(out, row * columns + column, sqrt(lanes.maximum(variance, 0)))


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
                    x, y = signal(signal_at, (k * elements + element) * columns + column)
                    energy += x * x + y * y
                    store(plane_at, ((2 * (k - top) + 1) * padded + slot) * WIDTH, x)
                    store(plane_at, ((2 * (k - top) + 2) * padded + slot) * WIDTH, y)
                active = where(load(weight_at, start + element * columns, WIDTH) > 0, 1, 0)
                shrink, count = where(energy > TINY, active / sqrt(energy), 0), count + active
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
                    mean = ratio(load(sum_at, _SPAN + k * WIDTH, WIDTH), pairs)
                    coherence += where(limit >= lag + k, mean, 0)
            store(out, row * columns + column, ratio(coherence, limit))
