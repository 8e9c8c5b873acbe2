import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from ldgpu.core.arrays import on_device, to_host
from ldgpu.core.errors import InputError
from ldgpu.observers.chain import rf_frames
from ldgpu.observers.exact import RfModes, exact_performance, performance_of
from ldgpu.observers.ideal import object_scores, rf_scores
from ldgpu.observers.maps import VarianceMaps, task_grid
from ldgpu.observers.sampling import sampled_performance
from ldgpu.observers.system import ImagingSystem
from ldgpu.observers.tasks import LESION_TASKS, LesionTask
from tests.observers import dense
from tests.observers.dense import GRID, SYSTEM, small_task

SPICULED = small_task("spiculation").maps_at(1.5e-5)
ODD = task_grid((31, 15))


def uneven_maps(grid=GRID):
    """Brighter and darker than the background, with no symmetry."""
    values = np.ones((2, *grid.shape))
    values[:, 5:15, 3:9] = np.exp(np.random.default_rng(0).normal(0, 0.8, (2, 10, 6)))
    return VarianceMaps(*values, grid)


def moved(maps, axis):
    return VarianceMaps(*(np.roll(v, 1, axis) for v in (maps.benign, maps.malignant)), GRID)


CASES = {
    **{
        n: (SYSTEM, small_task(n).maps_at(small_task(n).largest_parameter / 6))
        for n in LESION_TASKS
    },
    "moved down": (SYSTEM, moved(SPICULED, 0)),
    "moved across": (SYSTEM, moved(SPICULED, 1)),
    "skewed pulse": (dense.skewed_system(), SPICULED),
    "uneven": (dense.skewed_system(), uneven_maps()),
    "odd grid": (ImagingSystem.gaussian(ODD, lateral_width=2e-4), small_task(2, ODD).maps_at(0.1)),
}


@given(st.floats(0.05, 200), st.integers(1, 300))
def test_equal_modes_follow_the_f_distribution(ratio, count):
    # The score is chi-squared in one class, and `ratio` times that in the other.
    expected = stats.f.cdf(max(ratio, 1 / ratio), count, count)
    found = performance_of(np.full(count, ratio - 1)).proportion_correct
    assert found == pytest.approx(expected, abs=1e-5)


def test_one_mode_of_ninefold_variance_follows_the_arctangent():
    found = performance_of(np.array([8.0])).proportion_correct
    assert found == pytest.approx(2 / np.pi * np.arctan(3), abs=1e-12)


@pytest.mark.parametrize("case", CASES)
def test_exact_rf_performance_agrees_with_a_dense_solve(case):
    system, maps = CASES[case]
    expected = performance_of(dense.gains(system, maps)).detectability
    assert 0.2 < expected < exact_performance(maps).detectability
    assert exact_performance(maps, system).detectability == pytest.approx(expected, rel=1e-6)


def test_work_kept_from_one_pair_of_maps_never_leaks_into_the_next():
    modes = RfModes(SYSTEM)
    shifted = VarianceMaps(SPICULED.benign, moved(SPICULED, 0).malignant, GRID)
    for maps in (SPICULED, CASES["eccentricity"][1], shifted, CASES["detection"][1], SPICULED):
        assert performance_of(modes.gains(maps)) == exact_performance(maps, SYSTEM)


def test_equal_maps_give_chance():
    same = VarianceMaps(SPICULED.benign, SPICULED.benign, GRID)
    assert exact_performance(same, SYSTEM).proportion_correct == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("case", "solver"),
    [
        ("spiculation", "conjugate_gradients"),
        ("uneven", "conjugate_gradients"),
        ("odd grid", "conjugate_gradients"),
        ("spiculation", "power_series"),
    ],
)
def test_iterative_rf_scores_agree_with_a_dense_solve(case, solver, device):
    system, maps = CASES[case]
    frames = rf_frames(system, maps.malignant, 3, device="cpu").astype(float)
    frames[2] = 0
    scores = rf_scores(system, maps, frames, solver=solver, tolerance=1e-7, device=device)
    np.testing.assert_allclose(scores, dense.rf_scores(system, maps, frames), rtol=1e-6)


def test_single_precision_at_full_size_is_within_a_fiftieth_of_the_scores_spread(device):
    system, maps = ImagingSystem.gaussian(), LesionTask("spiculation").maps(0.03e-6)
    frames = rf_frames(system, maps.malignant, 2, device="cpu")
    expected = rf_scores(system, maps, frames.astype(float), tolerance=1e-6, device="cpu")
    # A log likelihood ratio's standard deviation is d_A, which is 1.2 here.
    np.testing.assert_allclose(rf_scores(system, maps, frames, device=device), expected, atol=0.024)


def test_object_scores_are_log_likelihood_ratios(device):
    objects = np.random.default_rng(1).normal(size=(4, *GRID.shape))
    first, second = (
        stats.norm.logpdf(objects, scale=np.sqrt(variance)).sum(axis=(1, 2))
        for variance in (SPICULED.benign, SPICULED.malignant)
    )
    constant = np.log(SPICULED.malignant / SPICULED.benign).sum() / 2
    scores = object_scores(SPICULED, objects, device=device)
    np.testing.assert_allclose(scores, second - first + constant)


def test_arrays_on_a_gpu_give_scores_on_the_gpu(cuda):
    frames = rf_frames(SYSTEM, cuda.asarray(SPICULED.benign), 2)
    scores = rf_scores(SYSTEM, SPICULED, frames)
    assert on_device(frames) and on_device(scores)
    expected = rf_scores(SYSTEM, SPICULED, to_host(frames), device="cpu")
    np.testing.assert_allclose(to_host(scores), expected, atol=1e-3)


@pytest.mark.parametrize("observer", ["object", "rf"])
def test_sampled_performance_holds_the_exact_value_in_its_interval(observer, device):
    sampled = sampled_performance(SPICULED, SYSTEM, observer, pairs=1000, device=device)
    exact = exact_performance(SPICULED, SYSTEM if observer == "rf" else None)
    assert sampled.low < exact.proportion_correct < sampled.high < sampled.low + 0.04


def test_a_solver_that_does_not_converge_is_an_error():
    frames = rf_frames(SYSTEM, SPICULED.benign, 2)
    with pytest.raises(InputError, match=r"did not converge .* in 3 steps"):
        rf_scores(SYSTEM, SPICULED, frames, max_steps=3)
    bright = VarianceMaps(SPICULED.benign, 4 - 3 * SPICULED.benign, GRID)
    with pytest.raises(InputError, match="power series diverges"):
        rf_scores(SYSTEM, bright, frames, solver="power_series")


def test_maps_too_large_to_solve_or_on_another_grid_are_refused():
    system = ImagingSystem.gaussian()
    rough = VarianceMaps(*np.random.default_rng(0).uniform(1, 2, (2, 256, 128)), system.grid)
    with pytest.raises(InputError, match=r"32,768 pixels.*exact=False"):
        exact_performance(rough, system)
    with pytest.raises(InputError, match="same grid"):
        exact_performance(SPICULED, system)
