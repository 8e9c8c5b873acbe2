"""A width of speckle that no grey map can change, from mutual information between pixels."""

import numpy as np

from ldgpu.backends.device import Device
from ldgpu.core import checks
from ldgpu.core.arrays import Array, to_host
from ldgpu.core.grid import AnyGrid
from ldgpu.core.regions import as_region
from ldgpu.scoring.curves import full_width
from ldgpu.scoring.pixels import gather, images_on, refuse_nan
from ldgpu.scoring.resolution import SpeckleRegion, UnmeasurableSpeckle, Widths

_PIXELS_PER_CELL = 8  # of the joint histogram; chance then adds 1/16 nat, of the 0.14 that count


def autoinformation_width(
    images: Array, grid: AnyGrid, region: object, *, bins: int = 16, device: str | Device = "auto"
) -> Widths:
    """The full width at which r = sqrt(1 - exp(-2 I)) falls to one half.

    I is the mutual information, in nats, between the pixels' equal-share bins and a shifted copy
    of them. For Gaussian values r is the size of the correlation. This follows the idea of Hyun's
    autoinformation length (IEEE IUS 2021), but is not its published definition.

    Args:
        images: Real, (..., z, x).
        grid: Where their pixels are.
        region: Uniform speckle with no depth trend, as a region, its text or a mask.
        bins: How many equal shares the values are sorted into.
        device: "auto", "cpu", "cuda" or "cuda:N".
    """
    images, bins = images_on(grid, images), checks.whole_number("bins", bins, minimum=2)
    speckle = SpeckleRegion(as_region(region).mask(grid), grid)
    if (size := len(speckle.pixels)) < (needed := _PIXELS_PER_CELL * bins**2):
        raise UnmeasurableSpeckle(
            f"The speckle region is too small: {bins} bins need {needed:,} pixels, and it has "
            f"{size:,}. Choose a larger region or fewer bins."
        )
    labels = 1 + np.arange(2 * size) * bins // (2 * size)  # 0 is left for the outside

    def widths(dev: Device, rows: Array) -> np.ndarray:
        values = gather(dev, rows, speckle.pixels)
        refuse_nan(dev, values, "the speckle region")
        binned = dev.loops("ranks").look_up_ranks(values, dev.asarray(labels, np.float32))
        boxes = speckle.in_box(dev, binned).astype(np.int64)
        curves = [
            _curves(dev, lines, bins, len(pairs))
            for lines, pairs in zip((boxes, boxes.swapaxes(1, 2)), speckle.pairs, strict=True)
        ]
        return np.stack([full_width(each) for each in curves], axis=1)

    return speckle.measure(images, device, widths)


def _curves(device: Device, labels: Array, bins: int, lags: int) -> np.ndarray:
    """(image, lag) r along the first axis of each image, until all have fallen below a half."""
    count, side = len(labels), bins + 1
    first = (labels + side * device.xp.arange(count)[:, None, None]) * side
    curves = [np.ones(count)]
    while len(curves) < lags and np.min(curves, axis=0).max() >= 0.5:
        cells = first[:, len(curves) :] + labels[:, : -len(curves)]
        counts = to_host(device.xp.bincount(cells.ravel(), minlength=count * side**2))
        joint = counts.reshape(count, side, side)[:, 1:, 1:]
        marginals = _entropy(joint.sum(axis=1)) + _entropy(joint.sum(axis=2))
        information = np.maximum(marginals - _entropy(joint.reshape(count, -1)), 0)
        curves.append(np.sqrt(-np.expm1(-2 * information)))
    return np.stack(curves, axis=1)


def _entropy(counts: np.ndarray) -> np.ndarray:
    shares = counts / counts.sum(axis=1, keepdims=True)
    return -(shares * np.log(np.where(shares > 0, shares, 1))).sum(axis=1)
