"""The width of a point target's image."""

import numpy as np

from ldgpu.backends.device import Device
from ldgpu.backends.selection import use_device
from ldgpu.core.arrays import Array, to_host
from ldgpu.core.errors import InputError
from ldgpu.core.grid import AnyGrid
from ldgpu.core.regions import as_region
from ldgpu.scoring.pixels import as_rows, gather, images_on, per_image, refuse_non_finite
from ldgpu.scoring.resolution import AXES, Widths


def point_fwhm(
    images: Array, grid: AnyGrid, region: object = None, *, device: str | Device = "auto"
) -> Widths:
    """The widths at half the peak amplitude (-6 dB), along the axes through the brightest pixel.

    Args:
        images: Linear-scale amplitudes, (..., z, x).
        grid: Where their pixels are.
        region: Where to look for the peak: a region, its text or a mask. By default, anywhere.
        device: "auto", "cpu", "cuda" or "cuda:N". Only two lines of each image leave it.
    """
    images = images_on(grid, images)
    mask = np.ones(grid.shape, bool) if region is None else as_region(region).mask(grid)
    x, z = grid.points()
    places, pixels = x + 1j * z, np.flatnonzero(mask)
    with use_device(device, like=images) as dev:
        rows = as_rows(images)
        values = gather(dev, rows, pixels)
        refuse_non_finite(dev, values, "the target's region", "a width at half amplitude")
        widths = np.empty((len(rows), 2))
        for index, peak in enumerate(pixels[to_host(values.argmax(axis=1))].tolist()):
            image, (row, column) = rows[index].reshape(grid.shape), divmod(peak, grid.shape[1])
            widths[index, 0] = _width(to_host(image[:, column]), places[:, column], row, AXES[0])
            widths[index, 1] = _width(to_host(image[row]), places[row], column, AXES[1])
        return Widths(*(per_image(dev, axis, images) for axis in widths.T))


def _width(profile: np.ndarray, places: np.ndarray, peak: int, axis: str) -> float:
    """A cubic spline through the main lobe gives both the peak and the crossings."""
    from scipy.interpolate import CubicSpline

    if profile[peak] <= 0:
        raise InputError("The target has no positive peak. Give amplitudes on a linear scale.")
    profile = profile.astype(np.float64) / profile[peak]
    low = np.flatnonzero(profile < 0.5)
    if not (low < peak).any() or not (low > peak).any():
        raise InputError(f"The target does not fall to half its peak within the {axis} extent.")
    lobe = slice(max(low[low < peak][-1] - 2, 0), low[low > peak][0] + 3)
    position = np.append(0, np.cumsum(abs(np.diff(places))))
    spline = CubicSpline(position[lobe], np.nan_to_num(profile[lobe]), extrapolate=False)
    top = spline(np.linspace(position[peak - 1], position[peak + 1], 101)).max()
    offsets = spline.solve(top / 2) - position[peak]
    if not (offsets < 0).any() or not (offsets > 0).any():
        raise InputError("The brightest pixel of the region is not the peak of a point target.")
    return offsets[offsets > 0].min() - offsets[offsets < 0].max()
