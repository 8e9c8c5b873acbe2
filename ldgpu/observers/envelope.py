"""Observers of envelope images, from ldgpu's own chain or from any beamformer."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import fft

from ldgpu.backends.selection import use_device
from ldgpu.core import checks
from ldgpu.core.arrays import Array, to_host
from ldgpu.core.errors import InputError
from ldgpu.core.grid import Grid
from ldgpu.observers.chain import frame_stack
from ldgpu.observers.maps import VarianceMaps, even_grid
from ldgpu.observers.performance import Performance, proportion_correct
from ldgpu.observers.pulses import frequencies

CHANNELS = (400.0, 800.0, 1600.0, 3200.0, 6400.0)
"""Half-maximum frequencies in cycles/m: 0.02 to 0.32 cycles a pixel of 0.05 mm."""

_CHUNK_PIXELS = 1 << 22


def smith_wagner(
    benign: Array,
    malignant: Array,
    maps: VarianceMaps,
    *,
    grid: Grid | None = None,
    square: bool = True,
    device: str = "auto",
) -> Performance:
    """The observer that weighs the squared image by the difference of the maps.

    It is close to ideal for a large lesion of low contrast, and needs no training.

    Args:
        benign: Images (frame, z, x) of the benign class, on a linear scale.
        malignant: Those of the malignant class. If they are equally many, the two images at one
            position may share their scatterers and noise.
        maps: The variance maps of the two classes.
        grid: Where the images' pixels are, if not on the grid of the maps.
        square: False takes the pixels as they are: for intensities, coherence or decibels.
        device: "auto", "cpu" or "cuda".
    """
    template = _difference(maps, _image_grid(maps, grid))
    return proportion_correct(*_features(benign, malignant, template[None], square, device))


def hotelling(
    benign: Array,
    malignant: Array,
    maps: VarianceMaps,
    *,
    grid: Grid | None = None,
    square: bool = True,
    channels: Sequence[float] = CHANNELS,
    training: int | None = None,
    device: str = "auto",
) -> Performance:
    """The channelized Hotelling observer (Abbey 2006, eqs. 2.11 and 2.12).

    It learns the best mix of blurred copies of the Smith-Wagner template on the first images
    of each class, and is scored on the others alone. So few images cannot flatter it.

    Args:
        benign, malignant, maps, grid, square, device: As for `smith_wagner`.
        channels: The half-maximum frequency of each blur, in cycles per metre.
        training: How many images of each class it learns from; by default half.
    """
    templates = channel_templates(maps, _image_grid(maps, grid), channels)
    first, second = _features(benign, malignant, templates, square, device)
    count, least = min(len(first), len(second)), len(templates) + 1
    split = count // 2 if training is None else checks.whole_number("training", training)
    if not least <= split <= count - 3:
        raise InputError(
            f"The Hotelling observer needs at least {least} images of each class to train on and "
            f"3 to be tested on, but {count} images leave {split} and {count - split}. Give more "
            "images, or use the Smith-Wagner observer."
        )
    weights = hotelling_weights(first[:split], second[:split])
    return proportion_correct(first[split:] @ weights, second[split:] @ weights)


def channel_responses(frequency: np.ndarray, channels: Sequence[float] = CHANNELS) -> np.ndarray:
    """(channel, ...) gains of the Gaussian low-pass filters at radial frequencies in cycles/m."""
    cutoffs = [checks.positive("A channel", k) for k in checks.finite_vector("channels", channels)]
    return np.exp2(-np.stack([(frequency / cutoff) ** 2 for cutoff in cutoffs]))


def channel_templates(
    maps: VarianceMaps, grid: Grid, channels: Sequence[float] = CHANNELS
) -> np.ndarray:
    """(channel, z, x) low-pass copies of the difference of the maps, on the images' `grid`."""
    spectrum = fft.fft2(_difference(maps, grid))
    return fft.ifft2(spectrum * channel_responses(np.hypot(*frequencies(grid)), channels)).real


def hotelling_weights(benign: np.ndarray, malignant: np.ndarray) -> np.ndarray:
    """The (channel,) weights of eq. 2.12, from each class's (frame, channel) features."""
    covariance = np.atleast_2d(np.cov(benign.T) + np.cov(malignant.T))
    return np.linalg.pinv(covariance, 1e-12) @ (malignant.mean(axis=0) - benign.mean(axis=0))


def _image_grid(maps: VarianceMaps, grid: Grid | None) -> Grid:
    if not isinstance(maps, VarianceMaps):
        raise InputError(f"Expected VarianceMaps, such as task.maps(contrast), not {maps!r:.60}.")
    return grid or maps.grid


def _difference(maps: VarianceMaps, grid: Grid) -> np.ndarray:
    difference = maps.difference_on(even_grid(grid))
    if np.abs(difference).max() <= 1e-6 * np.abs(maps.difference).max():
        raise InputError(
            f"The maps do not differ anywhere within the images. The maps lie on {maps.grid}, and "
            f"the images on {grid}."
        )
    return difference


def _features(
    benign: Any, malignant: Any, templates: np.ndarray, square: bool, device: str
) -> list[np.ndarray]:
    """Each class's (frame, template) dot products, in float64 on a scale common to both."""
    stacks = [
        frame_stack(f"The {name} images", images, templates.shape[1:])
        for name, images in (("benign", benign), ("malignant", malignant))
    ]
    low, high = min(float(s.min()) for s in stacks), max(float(s.max()) for s in stacks)
    if square and -low > high:
        raise InputError(
            "The images are mostly negative, as decibels are, and squaring would turn dark into "
            "bright. Give them on a linear scale, or pass square=False."
        )
    step = max(_CHUNK_PIXELS // templates[0].size, 1)
    with use_device(device, like=benign) as dev:
        weights = dev.asarray(templates.reshape(len(templates), -1).T)

        def project(images: Array) -> np.ndarray:
            pixels = dev.asarray(images, np.float64) / (max(high, -low) or 1.0)
            return to_host((pixels**2 if square else pixels).reshape(len(images), -1) @ weights)

        return [
            np.concatenate([project(stack[i : i + step]) for i in range(0, len(stack), step)])
            for stack in stacks
        ]
