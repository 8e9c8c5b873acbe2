"""What the methods' loops share.

They reduce aperture data (frame, z, element, x) and weights (z, element, x) to (frame, z, x).
A vector holds 16 neighbouring pixels of a row. The equations are in `ldgpu.beamforming.methods`.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from ldgpu.backends.cpu.compiler import inlined
from ldgpu.backends.cpu.lanes import PAIRS, WIDTH, evens, full, load, odds, where

TINY = 1e-36
"""Squares below this count as zero, which keeps their reciprocal roots finite."""


def each_frame(
    loop: Callable[..., None],
    aperture: np.ndarray,
    weights: np.ndarray,
    *options: Any,
    dtype: type = np.float32,
) -> np.ndarray:
    """The images that ``loop(aperture, weights, image, *options)`` fills, a frame at a time."""
    frames, rows, _, columns = aperture.shape
    images: np.ndarray = np.empty((frames, rows, columns), dtype)
    for frame, image in zip(aperture, images, strict=True):
        loop(frame, weights, image, *options)
    return images


@inlined
def signal(aperture: Any, at: int) -> tuple[Any, Any]:
    """Real and imaginary parts of 16 complex numbers."""
    pairs = load(aperture, 2 * at, PAIRS)
    return evens(pairs), odds(pairs)


@inlined
def ratio(numerator: Any, denominator: Any) -> Any:
    """A quotient in which 0 / 0 is 0."""
    return where(denominator > TINY, numerator / denominator, 0)


@inlined
def active_count(weights: Any, start: int, elements: int, columns: int) -> Any:
    """N: how many elements have weight."""
    count = full(0, WIDTH)
    for element in range(elements):
        count += where(load(weights, start + element * columns, WIDTH) > 0, 1, 0)
    return count
