"""A picture of the regions that were scored, and of their histograms."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ldgpu.core.arrays import to_host
from ldgpu.core.images import Images
from ldgpu.report.figures import new_figure, plain
from ldgpu.report.pictures import DYNAMIC_RANGE, draw_image, outline, panel_size
from ldgpu.scoring.lesions import Lesion

_COLOURS = {"lesion": "#e69f00", "background": "#56b4e9"}  # light enough to show on a dark image
_HISTOGRAM_WIDTH = 3.6
_SHOWN_BINS = 48


def regions_figure(images: Images, lesions: Sequence[Lesion], frame: int = 0) -> Figure:
    """A row for each method: one frame with the regions outlined, then each lesion's histograms.

    The histograms have equal widths on the displayed scale. They are not gCNR's own bins.
    """
    width, height = panel_size(images.grid)
    widths = [width, *[_HISTOGRAM_WIDTH] * len(lesions)]
    figure = new_figure(sum(widths), 0.85 * height * len(images))
    panels = figure.subplots(len(images), len(widths), width_ratios=widths, squeeze=False)
    for name, (picture, *histograms) in zip(images, panels, strict=True):
        image, display = to_host(images[name][frame]), images.display(name)
        draw_image(picture, image, images.grid, display=display)
        picture.set_title(plain(name) + (f", frame {frame}" if len(images[name]) > 1 else ""))
        for lesion, axes in zip(lesions, histograms, strict=True):
            _draw_regions(picture, lesion, labelled=len(lesions) > 1)
            _draw_histograms(axes, image.astype(np.float64), lesion, display)
    return figure


def _draw_regions(axes: Axes, lesion: Lesion, *, labelled: bool) -> None:
    for mask, colour in zip(lesion.masks, _COLOURS.values(), strict=True):
        outline(axes, mask, lesion.grid, colour)
    if labelled:
        x, z = (1e3 * a[lesion.masks[0]].mean() for a in np.broadcast_arrays(*lesion.grid.points()))
        box = {"facecolor": _COLOURS["lesion"], "edgecolor": "none", "pad": 1}
        axes.text(x, z, plain(lesion.name), ha="center", va="center", size="small", bbox=box)


def _draw_histograms(axes: Axes, image: np.ndarray, lesion: Lesion, display: str) -> None:
    finite = image[np.isfinite(image)]
    if display == "decibel":
        relative = image / (finite.max(initial=0.0) or 1.0)
        image = 20 * np.log10(relative.clip(10 ** (-2 * DYNAMIC_RANGE / 20), 1))
    else:
        image = image.clip(*((finite.min(), finite.max()) if finite.size else (0, 1)))
    regions = [image[mask] for mask in lesion.masks]
    low, high = np.quantile(np.concatenate(regions), [0.001, 0.9999])
    edges = np.histogram_bin_edges([low, high], _SHOWN_BINS)
    for values, (label, colour) in zip(regions, _COLOURS.items(), strict=True):
        shares = 100 * np.histogram(values.clip(low, high), edges)[0] / len(values)
        axes.stairs(shares, edges, fill=True, alpha=0.6, color=colour, label=label)
    axes.set_xlabel("dB" if display == "decibel" else "value")
    axes.set(ylabel="share of the region (%)", title=plain(f"lesion {lesion.name}"))
    axes.legend(frameon=False)
