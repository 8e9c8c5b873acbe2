"""The page on which people take a reader study."""

from io import BytesIO
from typing import Any

import numpy as np
from PIL import Image

from ldgpu.core import checks
from ldgpu.observers.reader_files import ANSWERS_FORMAT
from ldgpu.observers.reader_study import ReaderStudy, Trials
from ldgpu.report.page import fill_template, png_address


def reader_page(study: ReaderStudy, *, break_every: int = 100) -> str:
    """The whole study as HTML. It holds the right answers of the practice trials, and no others."""
    content = {
        "format": ANSWERS_FORMAT,
        "study": study.key.study,
        "breakEvery": checks.whole_number("The trials between breaks", break_every),
        "blocks": [
            {
                "processing": name,
                "practice": _pictures(study.practice[name]),
                "practiceSides": study.practice[name].malignant_side.tolist(),
                "scored": _pictures(scored),
            }
            for name, scored in study.scored.items()
        ],
    }
    maps = study.example
    brightest = max(maps.benign.max(), maps.malignant.max())
    (rows, columns), (axial, lateral) = maps.grid.shape, maps.grid.spacing
    return fill_template(
        "reader_study.html",
        content=content,
        benign=_picture(200 * np.sqrt(maps.benign / brightest)),
        malignant=_picture(200 * np.sqrt(maps.malignant / brightest)),
        difference=_picture(128 + 127 * maps.difference / np.abs(maps.difference).max()),
        width=2 * columns,
        aspect=round(columns * lateral / (rows * axial), 4),
    )


def _pictures(trials: Trials) -> list[list[str]]:
    return [[_picture(image) for image in pair] for pair in trials.images]


def _picture(levels: Any) -> str:
    buffer = BytesIO()
    Image.fromarray(levels.astype(np.uint8)).save(buffer, "PNG", compress_level=1)
    return png_address(buffer.getvalue())
