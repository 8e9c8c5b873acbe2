"""The reader study's page in a real browser, taken by a scripted reader."""

import base64
import io
import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from ldgpu.observers.reader_study import reader_study
from ldgpu.report.reader_page import reader_page
from tests.observers.dense import SYSTEM, small_task
from tests.report.browser import browser  # noqa: F401

NAME = '=<b id="mine">Ré</b>'
KEYS = ("ArrowLeft", "ArrowRight")


@pytest.fixture(scope="module")
def study():
    return reader_study(small_task(5), SYSTEM, contrast=3e-8, trials=5, practice=1, pairs=100)


@pytest.fixture
def page(study, browser, tmp_path):  # noqa: F811
    (tmp_path / "study.html").write_text(reader_page(study, break_every=3), encoding="utf-8")
    browser.goto((tmp_path / "study.html").as_uri())
    return browser


def screen(page):
    page.wait_for_selector("body:not([data-screen=blank])")
    return page.get_attribute("body", "data-screen")


def sign_in(page, name):
    page.fill("#name", name)
    page.keyboard.press("Enter")


def recognise(page, study):
    """The processing, the kind of trial and the malignant side of the pair that is shown."""
    content = base64.b64decode(page.get_attribute("#left", "src").split(",")[1])
    left = np.asarray(Image.open(io.BytesIO(content)))
    (found,) = (
        (processing, kind, int(side))
        for kind, blocks in (("practice", study.practice), ("scored", study.scored))
        for processing, trials in blocks.items()
        for pair, side in zip(trials.images, trials.malignant_side, strict=True)
        if np.array_equal(pair[0], left)
    )
    return found


def test_a_scripted_reader_is_marked_as_it_answered_despite_a_reload(study, page, cli, tmp_path):
    sign_in(page, NAME)
    errors, pauses, answered = {"standard": 2, "wiener": 1}, [], 0
    while (now := screen(page)) != "end":
        if now == "trial":
            processing, kind, side = recognise(page, study)
            if wrong := kind == "scored" and errors[processing] > 0:
                errors[processing] -= 1
            page.keyboard.press(KEYS[side ^ wrong])
            assert (screen(page) == "feedback") == (kind == "practice")
            if (answered := answered + 1) == 3:
                page.reload()
            continue
        if now == "pause":
            pauses.append(page.inner_text("#pause-title"))
        else:
            assert page.inner_text("#hint").startswith("Correct")
        page.keyboard.press("Space")
    assert (answered, pauses.count("Take a break"), pauses.count("Welcome back")) == (12, 2, 1)

    page.reload()
    with page.expect_download() as download:
        page.click("#save")
    download.value.save_as(answers := tmp_path / download.value.suggested_filename)
    (key := tmp_path / "key.json").write_text(study.key.as_json())
    assert cli("readers", key, answers, "-o", tmp_path / "out").status == 0
    table = pd.read_csv(tmp_path / "out" / "readers.csv")
    assert table["proportion_correct"].tolist() == [0.6, 0.8]
    assert table["reader"][0] == f"'{NAME}"
    page.goto((tmp_path / "out" / "report.html").as_uri())
    assert NAME in page.inner_text("main") and page.locator("#mine").count() == 0

    answers.write_text(json.dumps(json.loads(answers.read_text()) | {"study": "another"}))
    outcome = cli("readers", key, answers, "-o", tmp_path / "other")
    assert outcome.status == 2 and "from study another" in outcome.err
    assert not (tmp_path / "other").exists()


def test_a_double_press_answers_once_and_readers_keep_their_own_places(page):
    sign_in(page, "a")
    for key in ("Space", KEYS[0], "Space", "Space"):
        page.keyboard.press(key)
        screen(page)
    page.evaluate(
        "for (const _ of [1, 2]) dispatchEvent(new KeyboardEvent('keydown', {key: 'ArrowLeft'}))"
    )
    assert screen(page) == "trial" and "trial 2 of 5" in page.inner_text("#count")
    page.reload()
    for name, expected in (("b", "These trials start easy"), ("a", "trial 2 of 5")):
        page.click("#leave")
        sign_in(page, name)
        assert expected in page.inner_text("#pause-text")


def test_the_page_does_not_depend_on_the_scored_trials_answers(study):
    scored = {
        name: replace(own, malignant_side=1 - own.malignant_side, cases=own.cases[::-1])
        for name, own in study.scored.items()
    }
    sides = {name: own.malignant_side.tolist() for name, own in scored.items()}
    key = replace(study.key, malignant_side=sides, settings={**study.key.settings, "seed": 99})
    assert reader_page(replace(study, scored=scored, key=key)) == reader_page(study)
