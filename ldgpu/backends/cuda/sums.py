"""Launching the sums over the aperture."""

import numpy as np

from ldgpu.backends.cuda.per_pixel import each_pixel, new_images
from ldgpu.core.arrays import Array


def das(aperture: Array, weights: Array) -> Array:
    """The complex weighted sum."""
    return each_pixel("das.cu", "das", aperture, weights, new_images(aperture, np.complex64))


def dmas(aperture: Array, weights: Array) -> Array:
    """The complex sum over pairs of the products of their roots."""
    return each_pixel("dmas.cu", "dmas", aperture, weights, new_images(aperture, np.complex64))


def compound(aperture: Array, weights: Array, parts: int) -> Array:
    """The sum of the envelopes of `parts` subapertures."""
    return each_pixel("compound.cu", "compound", aperture, weights, parts, new_images(aperture))
