import csv
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ldgpu.core.claims import Claim, outcome_of
from ldgpu.core.errors import InputError
from ldgpu.report.figures import new_figure
from ldgpu.report.page import Claims, Plot, Report, Section, Table, check_report, write_report
from ldgpu.report.tables import csv_text
from tests.report.browser import browser  # noqa: F401

MARKUP = '<b id="mine">"é" & {{ 1 }}</b>'


def example(caption=MARKUP):
    figure = new_figure(9, 2)
    figure.add_subplot().plot([0, 1])
    frame = pd.DataFrame({MARKUP: [MARKUP, None], "gcnr": [0.12345, np.nan], "count": [1200, 3]})
    blocks = [
        MARKUP,
        Plot("curve", figure, caption),
        Table(frame, MARKUP),
        Claims([Claim(MARKUP, MARKUP, "does not hold")]),
    ]
    return Report(MARKUP, MARKUP, [Section(MARKUP, blocks)], MARKUP, {"scores.csv": frame})


def test_a_page_stands_alone_keeps_text_as_text_and_fits_a_phone(tmp_path, browser):  # noqa: F811
    page = write_report(example(), tmp_path / "report")
    names = {path.name for path in page.parent.iterdir()}
    assert names == {"report.html", "curve.pdf", "curve.png", "scores.csv"}
    browser.set_viewport_size({"width": 360, "height": 700})
    browser.goto(page.rename(tmp_path / "alone.html").as_uri())
    assert browser.title() == browser.inner_text("h1") == MARKUP
    assert browser.locator("#mine").count() == 0
    cells = browser.locator(".scroll td").all_inner_texts()
    assert cells == [MARKUP, "0.123", "1200", "\N{EN DASH}", "\N{EN DASH}", "3"]
    assert browser.evaluate("document.images[0].naturalWidth") == 1350
    assert browser.evaluate("document.documentElement.scrollWidth") <= 360


@pytest.mark.parametrize("name", ["report.html", "curve.pdf", "curve.png", "scores.csv"])
def test_no_file_is_replaced_unasked(tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(InputError, match="exists"):
        check_report(tmp_path, plots=["curve"], files=["scores.csv"], overwrite=False)
    with pytest.raises(InputError, match="exists"):
        write_report(example(), tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_a_figure_that_the_new_report_lacks_is_not_left_beside_it(tmp_path):
    write_report(example(), tmp_path)
    (tmp_path / "mine.png").touch()
    write_report(Report("", "", [], "", usual_plots=["curve"]), tmp_path, overwrite=True)
    assert {path.name for path in tmp_path.iterdir()} == {"report.html", "scores.csv", "mine.png"}


def test_a_report_that_cannot_be_drawn_leaves_the_old_one(tmp_path):
    before = write_report(example(), tmp_path).read_bytes()
    broken = example("other")
    broken.plots[0].figure.suptitle(r"$\nonsense$")
    with pytest.raises(ValueError, match="nonsense"):
        write_report(broken, tmp_path, overwrite=True)
    assert (tmp_path / "report.html").read_bytes() == before


def test_formulas_become_text_and_numbers_stay_numbers():
    frame = pd.DataFrame(
        {
            "=name": pd.Categorical(["=1+1", "das"]),
            "mixed": [-6, " @x"],
            "single": np.float32([-0.1, np.nan]),
            "whole": pd.array([-4, None], dtype="Int64"),
        }
    )
    lines = csv_text(frame).splitlines()
    assert lines == ["'=name,mixed,single,whole", "'=1+1,-6,-0.1,-4", "das,' @x,,"]


@given(st.text(alphabet='=+-@a1 ,"\t\r\né', max_size=6))
def test_any_text_stays_in_its_cell_and_starts_no_formula(text):
    written = csv_text(pd.DataFrame({"name": [text], "value": [-1.5]}))
    _, (name, value) = csv.reader(io.StringIO(written, newline=""))
    assert (name.removeprefix("'"), value) == (text, "-1.5")
    assert not name.lstrip().startswith(tuple("=+-@"))


def test_a_claim_holds_only_if_all_of_its_cases_do():
    outcomes = [outcome_of(cases) for cases in ([1, 1], [1, 0], [0, 0], [])]
    assert outcomes == ["holds", "partly", "does not hold", "does not hold"]
