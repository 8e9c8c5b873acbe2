import numpy as np
import pytest

from ldgpu.core.errors import InputError
from ldgpu.observers.cascade import observe
from ldgpu.observers.exact import exact_performance
from ldgpu.observers.maps import task_grid
from ldgpu.observers.performance import detectability
from ldgpu.observers.system import ImagingSystem
from ldgpu.observers.tasks import LesionTask, MapTask
from tests.observers.dense import SYSTEM, small_task


@pytest.mark.parametrize("correct", [0.6, 0.8, 0.95])
@pytest.mark.parametrize("name", ["detection", "spiculation"])
def test_at_its_threshold_an_observer_gets_the_proportion_asked_for(name, correct):
    task = small_task(name)
    found = observe(task, SYSTEM, observers=["object", "rf"], proportion_correct=correct)
    for curve, system in zip(found.curves, (None, SYSTEM), strict=True):
        performance = exact_performance(task.maps(curve.threshold(correct).contrast), system)
        assert performance.proportion_correct == pytest.approx(correct, abs=2e-4)


def test_rf_efficiency_in_detection_is_the_mean_square_of_the_passband():
    task = LesionTask("detection", task_grid((96, 48)), radius=0.9e-3)
    system = ImagingSystem.gaussian(task.grid)
    table = observe(task, system, observers=["object", "rf"]).thresholds()
    assert table["efficiency"][1] == pytest.approx(np.mean(system.passband**2), rel=0.03)


def test_no_stage_gains_information_and_the_stages_multiply(device):
    table = observe(small_task(2), SYSTEM, pairs=400, device=device).thresholds()
    scatter, rf, *envelope = table.itertuples()
    assert rf.efficiency < 1 and len(envelope) == 4
    for row in envelope:
        assert row.efficiency_low < row.efficiency < row.efficiency_high < 1
        whole = (scatter.contrast_mm2 / row.contrast_mm2) ** 2
        assert rf.efficiency * row.efficiency == pytest.approx(whole)


def test_sampled_thresholds_hold_the_exact_one_in_about_19_of_20_intervals():
    task = MapTask(small_task(5).maps_at(0.01), "mine")
    exact = observe(task, SYSTEM, observers="object").curve("mine", "object").threshold().contrast
    sampled = [
        observe(task, SYSTEM, observers="object", exact=False, pairs=100, seed=seed)
        .curves[0]
        .threshold()
        for seed in range(40)
    ]
    assert sum(own.low < exact < own.high for own in sampled) >= 34
    spread = np.std([np.log(own.contrast) for own in sampled])
    half_width = np.mean([np.log(own.high / own.contrast) for own in sampled])
    assert half_width == pytest.approx(2 * spread, rel=0.3)


def test_curves_span_what_is_asked():
    found = observe(small_task(5), SYSTEM, span=(0.55, 0.97), pairs=200)
    for curve in found.curves:
        assert curve.threshold(0.55).contrast < curve.threshold(0.97).contrast / 5


def test_thresholds_far_from_the_operating_point_are_as_true():
    task = LesionTask("spiculation")
    (curve,) = observe(task, observers="object", span=(0.55, 0.995)).curves
    for correct in (0.55, 0.7, 0.9, 0.97, 0.995):
        found = exact_performance(task.maps(curve.threshold(correct).contrast)).detectability
        assert found == pytest.approx(detectability(correct), rel=0.01)


@pytest.mark.parametrize("observer", ["rf", "hotelling"])
def test_a_threshold_that_no_contrast_reaches_is_an_error(observer):
    noisy = ImagingSystem.gaussian(SYSTEM.grid, lateral_width=2e-4, snr_db=-25)
    with pytest.raises(
        InputError, match=f"No contrast gives the {observer} observer.*better system"
    ):
        observe(small_task(1), noisy, observers=[observer], pairs=100)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"proportion_correct": 80}, r"between 0\.5 and 1"),
        ({"span": 90}, r"between 0\.5 and 1"),
        ({"pairs": 10}, "at least 50"),
        ({"observers": ["hoteling"]}, "Did you mean 'hotelling'"),
        ({"observers": []}, "at least one observer"),
        ({"tasks": "detection"}, "LesionTask"),
        ({"tasks": [small_task(1), small_task(1)]}, "same name"),
        ({"tasks": LesionTask(1)}, "same grid"),
    ],
)
def test_mistaken_requests_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        observe(**{"tasks": small_task(1), "system": SYSTEM} | options)
