"""The look that all figures share, and writing them."""

from io import BytesIO
from pathlib import Path

import matplotlib as mpl
from matplotlib.figure import Figure

from ldgpu.core.version import VERSION
from ldgpu.io.outputs import AnyPath, whole_file

COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#999999")
"""Okabe and Ito's palette, which readers with any common colour blindness can tell apart."""


def new_figure(width: float, height: float) -> Figure:
    """An empty figure of the given size in inches. It needs no screen, and no closing."""
    return Figure(figsize=(width, height), layout="constrained")


def plain(text: str) -> str:
    """A user's text, such that Matplotlib does not read it as mathematics."""
    return text.replace("$", r"\$")


def render(figure: Figure, kind: str, dpi: int = 150) -> bytes:
    """The figure as the content of a "png" or a "pdf" file."""
    buffer = BytesIO()
    creator = {"Software" if kind == "png" else "Creator": f"ldgpu {VERSION}"}
    with mpl.rc_context({"pdf.fonttype": 42}):  # journals refuse the default Type 3 fonts
        figure.savefig(buffer, format=kind, dpi=dpi, metadata=creator)
    return buffer.getvalue()


def save_figure(figure: Figure, path: AnyPath, *, overwrite: bool, dpi: int = 150) -> None:
    """Write the figure, as PDF if `path` ends in ``.pdf`` and as PNG otherwise."""
    content = render(figure, "pdf" if Path(path).suffix.lower() == ".pdf" else "png", dpi)
    with whole_file(path, overwrite=overwrite) as partial:
        partial.write_bytes(content)
