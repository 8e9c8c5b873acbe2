"""Drawing ultrasound images: axes in millimetres, and a colour bar with its unit."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.figure import Figure

from ldgpu.core.arrays import Array, to_host
from ldgpu.core.grid import AnyGrid, Grid
from ldgpu.core.images import Images
from ldgpu.report.figures import new_figure, plain

DYNAMIC_RANGE = 60.0
"""Decibels from black to white."""


def draw_image(
    axes: Axes,
    image: Array,
    grid: AnyGrid,
    *,
    display: str = "decibel",
    dynamic_range: float = DYNAMIC_RANGE,
    colour_bar: bool = True,
    white: float | None = None,
) -> ScalarMappable:
    """Draw one linear-scale (z, x) image, in "decibel" below `white` or as it is ("linear").

    `white` defaults to the peak. A sector is drawn where its pixels lie, which scan-converts it.
    """
    values = np.asarray(to_host(image), np.float64)
    finite = values[np.isfinite(values)]
    peak = white or float(finite.max(initial=0.0))
    if display == "decibel":
        floor = 10 ** (-dynamic_range / 20)
        values = 20 * np.log10(np.maximum(values / (peak or 1.0), floor))
        low, high, unit = -dynamic_range, 0.0, "dB"
    else:
        low, high = (finite.min(), finite.max()) if finite.size else (0.0, 1.0)
        unit = "linear"
    x, z = (1e3 * axis for axis in np.broadcast_arrays(*grid.points()))
    drawn: ScalarMappable
    if isinstance(grid, Grid) and _is_even(grid.x) and _is_even(grid.z):
        # Unlike a mesh, an image is smoothed when it has more pixels than the page.
        (top, bottom), (left, right) = _edges(z[:, 0]), _edges(x[0])
        drawn = axes.imshow(values, "gray", vmin=low, vmax=high, extent=(left, right, bottom, top))
    else:
        drawn = axes.pcolormesh(
            x, z, values, cmap="gray", vmin=low, vmax=high, shading="gouraud", rasterized=True
        )
    axes.set_xlim(sorted(axes.get_xlim()))  # type: ignore[arg-type]
    axes.set_ylim(sorted(axes.get_ylim(), reverse=True))  # type: ignore[arg-type]
    axes.set(xlabel="x (mm)", ylabel="z (mm)", facecolor="black")
    axes.set_aspect("equal" if min(grid.shape) > 1 else "auto")
    if colour_bar:
        axes.figure.colorbar(drawn, cax=axes.inset_axes((1.03, 0, 0.04, 1)), label=unit)
    return drawn


def outline(axes: Axes, mask: Array, grid: AnyGrid, colour: str) -> None:
    """Trace the edge of a (z, x) boolean mask over an image."""
    if min(grid.shape) > 1:
        x, z = (1e3 * axis for axis in np.broadcast_arrays(*grid.points()))
        axes.contour(x, z, to_host(mask).astype(float), [0.5], colors=colour, linewidths=1.2)


def panel_size(grid: AnyGrid) -> tuple[float, float]:
    """Inches that one image on `grid` needs, with its labels and colour bar."""
    x, z = grid.points()
    aspect = float(np.clip((np.ptp(z) or 1.0) / (np.ptp(x) or 1.0), 0.3, 2.5))
    return 3 / math.sqrt(aspect) + 1.5, 3 * math.sqrt(aspect) + 0.9


def gallery(images: Images, frame: int = 0, dynamic_range: float = DYNAMIC_RANGE) -> Figure:
    """One frame by every method, side by side."""
    rows = math.ceil(len(images) / 3)
    columns = math.ceil(len(images) / rows)
    width, height = panel_size(images.grid)
    figure = new_figure(columns * width, rows * height)
    for index, name in enumerate(images, start=1):
        axes = figure.add_subplot(rows, columns, index, title=plain(name))
        image, display = images[name][frame], images.display(name)
        draw_image(axes, image, images.grid, display=display, dynamic_range=dynamic_range)
    return figure


def _is_even(axis: np.ndarray) -> bool:
    return len(axis) < 3 or bool(np.ptp(np.diff(axis)) < 1e-2 * abs(axis[1] - axis[0]))


def _edges(axis: np.ndarray) -> tuple[float, float]:
    half_step = (axis[-1] - axis[0]) / (len(axis) - 1) / 2 if len(axis) > 1 else 0.5
    return axis[0] - half_step, axis[-1] + half_step
