"""Reader studies, with simulated readers: no person's answers are kept here."""

import json
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from ldgpu.core.errors import InputError
from ldgpu.observers.chain import PROCESSINGS
from ldgpu.observers.reader_files import Answers, StudyKey
from ldgpu.observers.reader_results import score_readers
from ldgpu.observers.reader_study import reader_study
from tests.observers.dense import SYSTEM, small_task

TASK, TRIALS = small_task("interior_level"), 400


@pytest.fixture(scope="module")
def study():
    return reader_study(TASK, SYSTEM, contrast=2.5e-8, trials=TRIALS, practice=40, pairs=400)


def weighing(trials):
    """The side that a reader who uses the difference of the maps would choose."""
    template = TASK.maps_at(0.1).difference_on(SYSTEM.image_grid)
    return (trials.images.astype(float) ** 2 * template).sum(axis=(2, 3)).argmax(axis=1)


def reader(key, name, marks):
    """Answers that are right in the (processing, case) places where `marks` is."""
    choices = {
        processing: np.equal(key.malignant_side[processing], right[key.cases[processing]]) * 1
        for processing, right in zip(PROCESSINGS, marks, strict=True)
    }
    return Answers(key.study, name, choices)


def test_a_model_observer_that_takes_the_study_is_about_fully_efficient(study):
    choices = {name: weighing(trials) for name, trials in study.scored.items()}
    results = score_readers(study.key, [Answers(study.key.study, "model", choices)])
    wiener = results.cascade.iloc[1]
    assert wiener.human_efficiency_low < 1 < wiener.human_efficiency_high
    stages = wiener.rf_efficiency * wiener.envelope_efficiency * wiener.human_efficiency
    assert stages == pytest.approx(wiener.overall_efficiency)


def test_both_processings_show_the_same_cases_in_unrelated_orders_and_sides(study):
    standard, wiener = study.scored.values()
    assert abs(np.corrcoef(standard.cases, wiener.cases)[0, 1]) < 0.15
    sides, brightness = [], []
    for trials in (standard, wiener):
        order = np.argsort(trials.cases)
        sides.append(trials.malignant_side[order])
        brightness.append(trials.images[order, 1 - sides[-1]].mean(axis=(1, 2)))
    assert abs(np.corrcoef(*sides)[0, 1]) < 0.15 and np.corrcoef(*brightness)[0, 1] > 0.3
    assert abs(np.corrcoef(*standard.images[:, :, 0, 0].T)[0, 1]) < 0.15


def test_practice_starts_easy_and_shares_no_image_with_the_scored_trials(study):
    practice = study.practice["wiener"]
    interior = practice.images[np.arange(40), practice.malignant_side, 6:10, 6:10]
    assert interior[:10].mean() > 1.25 * interior[20:].mean()
    scored = {image.tobytes() for pair in study.scored["wiener"].images for image in pair}
    assert not any(image.tobytes() in scored for pair in practice.images for image in pair)


def test_the_seed_fixes_the_study(device):
    first, again, other = (
        reader_study(
            TASK, SYSTEM, contrast=3e-8, trials=20, practice=0, pairs=50, seed=seed, device=own
        )
        for seed, own in ((1, "cpu"), (1, device), (2, "cpu"))
    )
    assert first.key.malignant_side == again.key.malignant_side != other.key.malignant_side
    assert first.key.study != other.key.study
    images = (own.scored["standard"].images.astype(int) for own in (first, again))
    assert np.abs(np.subtract(*images)).max() <= 1


def test_one_readers_comparison_is_a_paired_t_test_over_cases(study):
    marks = np.random.default_rng(0).random((2, TRIALS)) < [[0.75], [0.83]]
    results = score_readers(study.key, [reader(study.key, "a", marks)])
    expected = stats.ttest_rel(marks[1] * 1, marks[0] * 1)
    assert results.readers["proportion_correct"].tolist() == marks.mean(axis=1).tolist()
    assert results.comparison.p_value == pytest.approx(expected.pvalue)
    interval = results.comparison.low, results.comparison.high
    assert interval == pytest.approx(expected.confidence_interval())


@pytest.mark.parametrize(("by_reader", "by_case"), [(0.0, 0.0), (0.15, 0.0), (0.0, 2.0)])
def test_with_no_true_difference_few_studies_find_one(study, by_reader, by_case):
    generator, found = np.random.default_rng(0), []
    for _ in range(150):
        ease = generator.normal(0, by_reader, (4, 2, 1)) + generator.normal(0, by_case, (2, TRIALS))
        marks = generator.normal(size=(4, 2, TRIALS)) < 0.85 + ease
        answers = [reader(study.key, str(number), own) for number, own in enumerate(marks)]
        found.append(score_readers(study.key, answers).comparison.p_value < 0.05)
    assert np.mean(found) < 0.09


def test_perfect_and_guessing_readers_get_a_comparison_but_no_efficiency(study):
    marks = np.array([np.arange(TRIALS) % 2, np.ones(TRIALS)], bool)
    results = score_readers(study.key, [reader(study.key, "a", marks)])
    assert results.cascade["human_efficiency"].isna().all() and len(results.notes) == 2
    assert results.comparison.low < 0.5 < results.comparison.high


def test_a_tasks_name_is_not_a_task():
    with pytest.raises(InputError, match="such as LesionTask"):
        reader_study("spiculation")


def test_answers_that_do_not_belong_to_the_key_are_refused(study):
    answers = reader(study.key, "a", np.ones((2, TRIALS), bool))
    with pytest.raises(InputError, match="from study other, and the key is of study"):
        score_readers(study.key, [replace(answers, study="other")])
    with pytest.raises(InputError, match="answered 1 trials"):
        score_readers(study.key, [replace(answers, choices={"standard": [0], "wiener": [0]})])
    with pytest.raises(InputError, match="appears 2 times"):
        score_readers(study.key, [answers, answers])


def test_a_key_survives_its_file_and_damage_to_it_is_named(study, tmp_path):
    path, text = tmp_path / "key.json", study.key.as_json()
    path.write_text(text, encoding="utf-8-sig")
    assert StudyKey.read(path).curves == study.key.curves
    with pytest.raises(InputError, match=r"not a whole .* answers file: it is marked"):
        Answers.read(path)
    changes = [{"cases": {"standard": [0, 0]}}, {"curves": []}, {"settings": 3}, {"contrast": 0}]
    for damaged in (text[:-9], "[]", *(json.dumps(json.loads(text) | own) for own in changes)):
        path.write_text(damaged)
        with pytest.raises(InputError, match=r"key\.json is not a whole"):
            StudyKey.read(path)
