"""A report: one self-contained HTML page, with its figures and data files beside it."""

from base64 import b64encode
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

import jinja2
import pandas as pd
from matplotlib.figure import Figure

from ldgpu.core.claims import Claim
from ldgpu.core.progress import Progress, silent
from ldgpu.core.version import VERSION
from ldgpu.io.outputs import AnyPath, as_path, check_outputs, whole_file
from ldgpu.report.figures import render
from ldgpu.report.tables import csv_text

PAGE = "report.html"
"""The page's name within its folder."""

_DRAWING = "Drawing the report"
_FIGURE_KINDS = ("pdf", "png")


@dataclass(frozen=True, eq=False)
class Plot:
    """A figure with its caption. It is also saved as ``NAME.pdf`` and ``NAME.png``."""

    name: str
    figure: Figure
    caption: str


@dataclass(frozen=True, eq=False)
class Table:
    """A table with its caption. The index is not shown.

    Attributes:
        formats: A format such as ".2f" for the numbers of each column named. Other fractional
            numbers get three significant digits, and missing values a dash.
    """

    frame: pd.DataFrame
    caption: str = ""
    formats: Mapping[str, str] = field(default_factory=dict)

    def cells(self) -> list[list[str]]:
        """The rows, as they are shown."""
        formats = [self.formats.get(column) for column in self.frame.columns]
        return [list(map(_shown, row, formats)) for row in self.frame.itertuples(index=False)]

    def numeric(self) -> list[bool]:
        """Which columns hold numbers."""
        return [pd.api.types.is_numeric_dtype(dtype) for dtype in self.frame.dtypes]


@dataclass(frozen=True)
class Claims:
    """A table of a paper's claims, each beside what was measured."""

    claims: Sequence[Claim]


Block: TypeAlias = str | Plot | Table | Claims
"""A string is a paragraph. All text is plain: none of it is read as HTML."""


@dataclass(frozen=True, eq=False)
class Section:
    """A heading, and what stands under it."""

    heading: str
    blocks: Sequence[Block]


@dataclass(frozen=True, eq=False)
class Report:
    """All that a report says.

    Attributes:
        title: Of the page.
        summary: The opening paragraph.
        sections: The body.
        methods: The closing paragraph, which says enough to repeat the study.
        files: Data to save beside the page, by file name: a table as CSV, or text as it is.
        usual_plots: The figures that such reports have. One that this lacks is not left behind.
    """

    title: str
    summary: str
    sections: Sequence[Section]
    methods: str
    files: Mapping[str, pd.DataFrame | str] = field(default_factory=dict)
    usual_plots: Sequence[str] = ()

    @property
    def plots(self) -> list[Plot]:
        """The figures of all sections."""
        blocks = (block for section in self.sections for block in section.blocks)
        return [block for block in blocks if isinstance(block, Plot)]


def check_report(
    folder: AnyPath,
    *,
    plots: Iterable[str] = (),
    files: Iterable[str] = (),
    overwrite: bool,
    inputs: Iterable[AnyPath] = (),
) -> None:
    """Refuse, before any work is done, a report with these plots and files that may not be written.

    `inputs` are files that must not be replaced, even with `overwrite`.
    """
    names = [PAGE, *files, *_figure_files(plots)]
    check_outputs([Path(folder, name) for name in names], overwrite=overwrite, inputs=inputs)


def write_report(
    report: Report, folder: AnyPath, *, overwrite: bool = False, progress: Progress = silent
) -> Path:
    """Write the report into `folder`, and return the path of its page.

    Everything is drawn before anything is written, and the page comes last. So a folder that
    has a page has the figures and files that belong to it.
    """
    plots = report.plots
    names = [*report.usual_plots, *(plot.name for plot in plots)]
    check_report(folder, plots=names, files=report.files, overwrite=overwrite)
    contents = {
        name: (content if isinstance(content, str) else csv_text(content)).encode()
        for name, content in report.files.items()
    }
    for done, plot in enumerate(plots):
        progress(_DRAWING, done, len(plots))
        contents |= {f"{plot.name}.{kind}": render(plot.figure, kind) for kind in _FIGURE_KINDS}
    progress(_DRAWING, len(plots), len(plots))
    pictures = {plot.name: png_address(contents[f"{plot.name}.png"]) for plot in plots}
    contents[PAGE] = fill_template("report.html", report=report, pictures=pictures).encode()
    page = as_path(folder) / PAGE
    for name in (PAGE, *_figure_files(set(names) - set(pictures))):
        page.with_name(name).unlink(missing_ok=True)
    for name, content in contents.items():
        with whole_file(Path(folder, name), overwrite=overwrite) as partial:
            partial.write_bytes(content)
    return page


def fill_template(template: str, **values: Any) -> str:
    """A page of ``templates/``, in which `values` and the release number stand as text."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("ldgpu.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template(template).render(version=VERSION, **values)


def png_address(content: bytes) -> str:
    """An address that holds a PNG picture within itself."""
    return f"data:image/png;base64,{b64encode(content).decode()}"


def _figure_files(plots: Iterable[str]) -> list[str]:
    return [f"{plot}.{kind}" for plot in plots for kind in _FIGURE_KINDS]


def _shown(cell: Any, number_format: str | None) -> str:
    if pd.api.types.is_scalar(cell) and pd.isna(cell):
        return "\N{EN DASH}"
    if pd.api.types.is_bool(cell):
        return "yes" if cell else "no"
    if pd.api.types.is_float(cell):
        return format(cell, number_format or (".0f" if 100 <= abs(cell) < 1e6 else ".3g"))
    return format(cell, number_format or "") if pd.api.types.is_integer(cell) else str(cell)
