import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.signal import find_peaks
from scipy.spatial.distance import minkowski

from ldgpu.core.errors import InputError
from ldgpu.scoring.distances import DISTANCES, ON_VALUES, distances
from ldgpu.scoring.gcnr import gcnr
from ldgpu.scoring.ideal_observer import ideal_observer
from tests.scoring.speckle import rayleigh, side_by_side, true_gcnr

ON_RANKS = [name for name in DISTANCES if name not in ON_VALUES]
LEVELS = np.arange(6) - 0.5
levels = st.lists(st.integers(0, 4), min_size=1, max_size=25)
seeds = st.integers(0, 1000)


def shares(values):
    return np.histogram(values, LEVELS)[0] / len(values)


@pytest.mark.parametrize("decimals", [0, 8])
def test_distances_agree_with_scipy_with_and_without_ties(device, decimals):
    rng = np.random.default_rng(0)
    a, b = (rng.uniform(0, 4.4, (2, size)) for size in (70, 110))
    a, b = np.round(a**1.5 / 2.2, decimals), np.round(b, decimals)
    scores = distances(*side_by_side(a, b), bins=LEVELS, device=device)
    for index, (x, y) in enumerate(zip(a, b, strict=True)):
        f, g, area = shares(x), shares(y), stats.mannwhitneyu(x, y).statistic / (70 * 110)
        expected = {
            "gcnr": minkowski(f, g, 1) / 2,
            "minimum_error": np.minimum(f, g).sum(),
            "roc_area": max(area, 1 - area),
            "kolmogorov": stats.ks_2samp(x, y).statistic,
            "kullback_leibler": stats.entropy(f, g),
            "hellinger": np.sqrt(1 - np.sqrt(f * g).sum()),
            "lp": minkowski(f, g, 2),
            "wasserstein": stats.wasserstein_distance(x, y),
            "contrast_db": 20 * np.log10(x.mean() / y.mean()),
            "contrast_ratio": abs(20 * np.log10(x.mean() / y.mean())),
            "cnr": abs(x.mean() - y.mean()) / np.hypot(x.std(), y.std()),
            "snr": 1 / stats.variation(y),
        }
        assert {name: scores[name][index] for name in expected} == pytest.approx(expected)


def test_rayleigh_speckle_gives_the_closed_forms():
    scores = distances(*rayleigh(0, -6, size=200_000), bins=200, p=2, device="cpu")
    theta = 10 ** (-6 / 20)
    expected = {
        "gcnr": true_gcnr(-6),
        "gcnr_ecdf": true_gcnr(-6),
        "kolmogorov": true_gcnr(-6),
        "roc_area": 1 / (1 + theta**2),
        "kullback_leibler": theta**2 - 1 - np.log(theta**2),
        "hellinger": np.sqrt(1 - 2 * theta / (1 + theta**2)),
        "wasserstein": (1 - theta) * np.sqrt(2),
        "contrast_db": -6,
        "cnr": np.sqrt(np.pi / (4 - np.pi)) * (1 - theta) / np.hypot(1, theta),  # equation 12
        "snr": np.sqrt(np.pi / (4 - np.pi)),
    }
    assert {name: scores[name] for name in expected} == pytest.approx(expected, rel=0.01)


def test_the_ecdf_estimator_adds_up_every_crossing(device):
    scores = distances(
        *side_by_side(np.repeat([0, 2, 4], 50), np.repeat([1, 3], 75)), device=device
    )
    assert scores["gcnr_ecdf"] == pytest.approx(1)
    assert scores["kolmogorov"] == pytest.approx(1 / 3)


@pytest.mark.parametrize(("decibels", "mean"), [(0, 0.054), (-6, 0.482), (-20, 0.948)])
def test_the_ecdf_estimator_has_the_bias_of_an_independent_implementation(decibels, mean):
    scores = distances(*rayleigh(1, decibels, (100,), size=1000), "gcnr_ecdf", device="cpu")
    assert scores["gcnr_ecdf"].mean() == pytest.approx(mean, abs=0.01)


@given(st.lists(st.integers(0, 30), min_size=4, max_size=120), st.integers(0, 2**16))
def test_the_ecdf_estimator_counts_the_peaks_that_scipy_calls_prominent(values, seed):
    a = np.array(values)
    b = np.random.default_rng(seed).choice(np.arange(30).reshape(-1, 5)[::2].ravel(), 47)
    places = np.arange(-1, 31)
    gap = stats.ecdf(a).cdf.evaluate(places) - stats.ecdf(b).cdf.evaluate(places)

    def peaks(curve):
        tilted = curve + 1e-11 * places  # or two equal peaks would both be prominent
        found = find_peaks(tilted, prominence=0.98 / np.sqrt(len(a)))[0]
        return curve[found].sum() if len(found) else curve.max()

    score = distances(*side_by_side(a, b), "gcnr_ecdf", device="cpu")["gcnr_ecdf"]
    assert score == pytest.approx(min(peaks(gap) + peaks(-gap), 1))


def test_an_empty_background_bin_gets_half_a_pixel():
    scores = distances(*side_by_side([0, 0], [1, 1, 1, 1]), "kullback_leibler", bins=LEVELS)
    assert scores["kullback_leibler"] == pytest.approx(np.log(4.5 / 0.5))


@given(levels, levels)
def test_theorem_1_one_minus_the_overlap_is_the_largest_gap_in_any_events_probability(a, b):
    f, g = shares(a), shares(b)
    largest = max((f - g) @ event for event in itertools.product((0, 1), repeat=5))
    score = gcnr(*side_by_side(a, b), bins=LEVELS, device="cpu")
    assert score == pytest.approx(largest) == pytest.approx(1 - np.minimum(f, g).sum())


@given(levels, levels)
def test_theorem_2_no_detector_errs_less_than_the_ideal_observer(a, b):
    f, g = shares(a), shares(b)
    least = min(1 - f @ rule + g @ rule for rule in itertools.product((0, 1), repeat=5))
    assert ideal_observer(*side_by_side(a, b), bins=LEVELS).error == pytest.approx(least)


@pytest.mark.parametrize("binning", ["equal-share", "uniform"])
def test_the_ideal_observers_map_makes_the_errors_that_gcnr_promises(device, binning):
    images, lesion, background = rayleigh(2, -6, (3,), size=150)
    images = images.round(1).astype(np.float32)
    observer = ideal_observer(images, lesion, background, binning=binning, device=device)
    assert observer.decisions[:, background].mean(1) == pytest.approx(observer.false_positive)
    assert (~observer.decisions[:, lesion]).mean(1) == pytest.approx(observer.false_negative)
    assert 1 - observer.error == pytest.approx(gcnr(images, lesion, background, binning=binning))


@given(seeds, st.sampled_from([np.sqrt, np.square, np.log1p]))
def test_a_grey_map_changes_the_distances_on_values_and_no_other(seed, grey_map):
    image, *masks = rayleigh(seed, -9, size=60)
    plain, mapped = distances(image, *masks), distances(grey_map(image), *masks)
    assert [name for name in DISTANCES if plain[name] == mapped[name]] == ON_RANKS


@given(seeds, st.sampled_from([1e-25, 3.0, 1e9]))
def test_gain_scales_wasserstein_alone_and_an_offset_spares_cnr(seed, gain):
    image, *masks = rayleigh(seed, -9, size=60)
    plain, shifted = distances(image, *masks, p=20), distances(image + 1, *masks, p=20)
    scaled = distances(gain * image, *masks, p=20)
    assert scaled | {"wasserstein": scaled["wasserstein"] / gain} == pytest.approx(plain)
    changed = [name for name in DISTANCES if shifted[name] != pytest.approx(plain[name])]
    assert changed == ["contrast_db", "contrast_ratio", "snr"]


def test_shuffling_grey_levels_changes_kolmogorov_but_not_the_distances_on_bins():
    image, *masks = side_by_side([0, 0, 1, 1, 2], [1, 2, 2, 3, 3])
    plain = distances(image, *masks, bins=LEVELS)
    shuffled = distances(np.array([0, 2, 3, 1])[image], *masks, bins=LEVELS)
    assert shuffled["kolmogorov"] != pytest.approx(plain["kolmogorov"])
    for name in ("gcnr", "hellinger", "kullback_leibler", "lp"):
        assert shuffled[name] == pytest.approx(plain[name])


def test_minus_infinity_has_a_rank_but_no_mean(device):
    image, *masks = side_by_side([-np.inf, -np.inf, 1.0], [-np.inf, 2.0, 3.0])
    clipped = distances(image.clip(0), *masks, ON_RANKS, device=device)
    assert distances(image, *masks, ON_RANKS, device=device) == clipped
    with pytest.raises(InputError, match="infinite"):
        distances(image, *masks, "cnr", device=device)


def test_unknown_scores_and_orders_are_refused():
    with pytest.raises(InputError, match="Did you mean 'hellinger'"):
        distances(*rayleigh(0, 0, size=4), "helinger")
    with pytest.raises(InputError, match="1 or more"):
        distances(*rayleigh(0, 0, size=4), p=0.5)
