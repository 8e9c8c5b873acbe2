import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from ldgpu.core.errors import InputError
from ldgpu.observers.curves import Curve, Point
from ldgpu.observers.performance import Performance, detectability, proportion_correct

SCORES = st.lists(st.integers(-4, 4), min_size=3, max_size=12)


@given(SCORES, SCORES)
def test_proportion_correct_counts_wins_and_half_of_the_ties(benign, malignant):
    wins = (1 + np.sign(np.subtract.outer(malignant, benign))) / 2
    if len(benign) == len(malignant):
        wins = wins[~np.eye(len(wins), dtype=bool)]
    found = proportion_correct(benign, malignant)
    assert found.proportion_correct == pytest.approx(wins.mean())
    assert 0 <= found.low <= found.proportion_correct <= found.high <= 1
    assert found.low < found.high


@pytest.mark.parametrize(
    ("counts", "correlation", "truth"),
    [((20, 20), 0, 0.8), ((30, 90), 0, 0.8), ((200, 200), 0.98, 0.8), ((100, 100), 0, 0.97)],
)
def test_intervals_cover_the_truth_about_19_times_in_20(counts, correlation, truth):
    generator, covered = np.random.default_rng(0), []
    for _ in range(600):
        benign, own = generator.normal(size=(2, max(counts)))
        malignant = correlation * benign + np.sqrt(1 - correlation**2) * own + detectability(truth)
        found = proportion_correct(benign[: counts[0]], malignant[: counts[1]])
        covered.append(found.low <= truth <= found.high)
    assert 0.92 < np.mean(covered) < 0.99


def power_law(contrasts):
    shares = stats.norm.cdf(np.power(contrasts, 0.8) / np.sqrt(2))
    points = (Point(c, Performance(p, p, p)) for c, p in zip(contrasts, shares, strict=True))
    return Curve(1, "rf", "", tuple(points))


def test_the_threshold_of_a_power_law_is_exact():
    assert detectability(0.8) == pytest.approx(1.190, abs=5e-4)
    threshold = power_law([0.3, 0.9, 4.0]).threshold(0.8)
    assert threshold.low == threshold.high == pytest.approx(detectability(0.8) ** 1.25)


@pytest.mark.parametrize("contrasts", [[0.1, 0.5], [2.0, 3.0], [0.5, 1e3]])
def test_a_threshold_is_never_extrapolated(contrasts):
    with pytest.raises(InputError, match=r"No contrast gives the rf observer 80\.0% correct"):
        power_law(contrasts).threshold(0.8)
