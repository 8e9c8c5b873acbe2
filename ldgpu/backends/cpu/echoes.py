"""The simulator's loops. A vector's lanes are the frequencies of one comb."""

from typing import Any

import numpy as np

from ldgpu.backends.cpu import lanes
from ldgpu.backends.cpu.compiler import aligned, compiled, inlined
from ldgpu.backends.cpu.trigonometry import phasor
from ldgpu.backends.responses import COMB, Rays, Spectra

_PAIR = 2 * COMB  # floats in a comb's complex numbers: the real parts, then the imaginary ones
_CHUNK = 32  # scatterers whose responses stay in the cache until they are multiplied


def responses(spectra: Spectra, rays: Rays) -> np.ndarray:
    """(element, scatterer, real or imaginary, COMB) responses at the first comb. Host only."""
    elements, _, scatterers = rays.row.shape
    result = aligned((elements, scatterers, 2, COMB))
    _respond(spectra, _contiguous(rays), np.ones(scatterers, np.complex64), 0, 0, result)
    return result


def pair_spectra(spectra: Spectra, rays: Rays, roots: np.ndarray) -> np.ndarray:
    """(element, element, frequency) sums over scatterers of ``(root H_i) (root H_j)``."""
    count, combs = len(rays.row), len(spectra.turns)
    even = count + count % 2
    chunk, sums = aligned((even, _CHUNK, 2, COMB)), aligned((combs, even, even, 2, COMB))
    chunk[...], sums[...] = 0, 0
    result = np.empty((count, count, combs * COMB), np.complex64)
    _pair_spectra(spectra, _contiguous(rays), roots, chunk, sums, result)
    return result


@compiled
def add_windows(traces: np.ndarray, windows: np.ndarray, starts: np.ndarray) -> None:
    """Add (row, column, time) windows, from `starts` on, to the last columns of the traces."""
    rows, columns, length = windows.shape
    skipped = traces.shape[1] - columns
    source, target = lanes.pointer(windows), lanes.pointer(traces)
    for row in range(rows):
        for column in range(columns):
            start = starts[row, column]
            step, stop = max(-start, 0), min(length, traces.shape[2] - start)
            given = (row * columns + column) * length
            held = (row * traces.shape[1] + skipped + column) * traces.shape[2] + start
            for ahead in range(0, length + COMB, COMB):  # a later trace's window lies near
                lanes.prefetch(target, held + 4 * traces.shape[2] + ahead)
            while step + COMB <= stop:
                added = lanes.load(source, given + step, COMB)
                lanes.store(target, held + step, lanes.load(target, held + step, COMB) + added)
                step += COMB
            for rest in range(step, stop):
                target[held + rest] += source[given + rest]


def _contiguous(rays: Rays) -> Rays:
    return Rays(*map(np.ascontiguousarray, rays))


@inlined
def _look_up(table: Any, corner: int, stride: int, down: Any, across: Any, steps: Any) -> Any:
    """One part of the table's value, and its change across a strip."""
    above, below = lanes.load(table, corner, COMB), lanes.load(table, corner + stride, COMB)
    rise_above = lanes.load(table, corner + _PAIR, COMB) - above
    twist = lanes.load(table, corner + stride + _PAIR, COMB) - below - rise_above
    per_row = below - above + across * twist
    value = above + across * rise_above + down * per_row
    return value, steps[0] * per_row + steps[1] * (rise_above + down * twist) + steps[2] * value


@inlined
def _fade(nepers: Any) -> Any:
    """exp(-nepers), to 1e-4 within 2 nepers: the series of an eighth, squared three times."""
    x = nepers * (-1 / 8)
    value = 1 + x * (1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24))))
    for _ in range(3):
        value = value * value
    return value


@compiled
def _respond(
    spectra: Spectra, rays: Rays, roots: np.ndarray, comb: int, first: int, result: np.ndarray
) -> None:
    """Write ``root * response`` for as many scatterers, from `first` on, as `result` holds."""
    elements, strips, scatterers = rays.row.shape
    _, rows, columns, _, _ = spectra.table.shape
    table, out = lanes.pointer(spectra.table), lanes.pointer(result)
    turns = lanes.load(lanes.pointer(spectra.turns), comb * COMB, COMB)
    losses = lanes.load(lanes.pointer(spectra.losses), comb * COMB, COMB)
    lossy, per_radian, stride = spectra.losses[comb, 0] > 0, 0.5 / np.pi / turns, columns * _PAIR
    for element in range(elements):
        for strip in range(strips):
            for index in range(min(result.shape[1], scatterers - first)):
                ray = (element, strip, np.uintp(first + index))
                row = min(max(int(rays.row[ray]), 0), rows - 2)
                column = min(max(int(rays.column[ray]), 0), columns - 2)
                down = rays.row[ray] - np.float32(row)
                across = rays.column[ray] - np.float32(column)
                steps = (rays.row_step[ray], rays.column_step[ray], rays.gain_step[ray])
                corner = (comb * rows + row) * stride + column * _PAIR
                real, real_change = _look_up(table, corner, stride, down, across, steps)
                imag, imag_change = _look_up(table, corner + COMB, stride, down, across, steps)

                cosine, sine = phasor(turns * rays.spread[ray])
                inverse = per_radian * (np.float32(1) / rays.spread[ray])
                sinc = sine * inverse
                bessel = (sinc - cosine) * inverse
                real, imag = real * sinc + imag_change * bessel, imag * sinc - real_change * bessel

                cosine, sine = phasor(turns * rays.path[ray])
                real, imag = real * cosine + imag * sine, imag * cosine - real * sine
                if lossy:
                    fade = _fade(losses * rays.path[ray])
                    real, imag = real * fade, imag * fade
                root, gain = roots[ray[2]], rays.gain[ray]
                a, b = root.real * gain, root.imag * gain
                real, imag = real * a - imag * b, real * b + imag * a
                place = (element * result.shape[1] + index) * _PAIR
                if strip:
                    real, imag = _plus((real, imag), _take(out, place))
                _put(out, place, (real, imag))


@inlined
def _take(start: Any, offset: int) -> Any:
    return lanes.load(start, offset, COMB), lanes.load(start, offset + COMB, COMB)


@inlined
def _put(start: Any, offset: int, value: Any) -> None:
    lanes.store(start, offset, value[0])
    lanes.store(start, offset + COMB, value[1])


@inlined
def _plus(a: Any, b: Any) -> Any:
    return a[0] + b[0], a[1] + b[1]


@inlined
def _add_product(total: Any, a: Any, b: Any) -> Any:
    return total[0] + a[0] * b[0] - a[1] * b[1], total[1] + a[0] * b[1] + a[1] * b[0]


@inlined
def _add_products(chunk: Any, elements: int, scatterers: int, sums: Any, origin: int) -> None:
    """The upper triangle, two elements by two, so that 16 multiply-adds need only 8 loads."""
    stride = _CHUNK * _PAIR
    for i in range(0, elements, 2):
        for j in range(i, elements, 2):
            upper = origin + (i * elements + j) * _PAIR
            lower = upper + elements * _PAIR
            ac, ad = _take(sums, upper), _take(sums, upper + _PAIR)
            bc, bd = _take(sums, lower), _take(sums, lower + _PAIR)
            for index in range(scatterers):
                left, right = i * stride + index * _PAIR, j * stride + index * _PAIR
                a, b = _take(chunk, left), _take(chunk, left + stride)
                c, d = _take(chunk, right), _take(chunk, right + stride)
                ac, ad = _add_product(ac, a, c), _add_product(ad, a, d)
                bc, bd = _add_product(bc, b, c), _add_product(bd, b, d)
            _put(sums, upper, ac)
            _put(sums, upper + _PAIR, ad)
            _put(sums, lower, bc)
            _put(sums, lower + _PAIR, bd)


@compiled
def _pair_spectra(
    spectra: Spectra,
    rays: Rays,
    roots: np.ndarray,
    chunk: np.ndarray,
    sums: np.ndarray,
    result: np.ndarray,
) -> None:
    even = len(chunk)
    for comb in range(len(sums)):
        for first in range(0, len(roots), _CHUNK):
            _respond(spectra, rays, roots, comb, first, chunk)
            count, origin = min(_CHUNK, len(roots) - first), comb * even * even * _PAIR
            _add_products(lanes.pointer(chunk), even, count, lanes.pointer(sums), origin)
        for i in range(len(result)):
            for j in range(len(result)):
                place = ((comb * even + min(i, j)) * even + max(i, j)) * _PAIR
                real, imag = _take(lanes.pointer(sums), place)
                target = ((i * len(result) + j) * len(sums) + comb) * _PAIR
                lanes.store(lanes.pointer(result), target, lanes.interleave(lanes.join(real, imag)))
