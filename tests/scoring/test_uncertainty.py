import numpy as np
import pytest
from scipy import stats

from benchmarks import interval_coverage as study
from ldgpu.core.errors import InputError
from ldgpu.scoring.error_terms import ErrorTerms
from ldgpu.scoring.gcnr import gcnr
from ldgpu.scoring.sampling import Interval, sampling_model
from ldgpu.scoring.uncertainty import difference_interval, gcnr_interval, mean_interval
from tests.scoring.speckle import complex_field

MASKS = study.LESION, study.BACKGROUND


def speckle(seed, count, decibels, blur):
    return study.blurred(study.speckle(seed, count, decibels)[0], blur)


@pytest.fixture(scope="module", params=[0, 1 / 3, 1])
def blur(request):
    return request.param


@pytest.fixture(scope="module")
def models(blur):
    """Each is fitted to one image. Trials share them, which keeps this study quick."""
    return [sampling_model(image, study.GRID, *MASKS) for image in speckle(0, 4, 0, blur)]


@pytest.mark.parametrize("decibels", [0, -3, -12])
def test_one_images_interval_covers_the_long_run_mean(blur, models, decibels):
    images = speckle(1, 300, decibels, blur)
    scores = study.scored(images)
    intervals = [
        models[trial % 4].adapted(ErrorTerms.of(images[[trial]], *MASKS)).interval(score)
        for trial, score in enumerate(scores)
    ]
    coverage = np.mean([study.covers(each, scores.mean()) for each in intervals])
    assert 0.9 <= coverage <= (0.99 if scores.mean() < 0.9 else 1)
    assert all(0 <= each.low < each.high <= 1 for each in intervals)


def test_one_lesion_free_image_in_twenty_is_above_the_floor(blur, models):
    scores = study.scored(speckle(2, 2000, 0, blur))
    assert 0.02 <= np.mean([scores > model.floor for model in models]) <= 0.08


def test_for_independent_pixels_the_floor_has_its_closed_form():
    noise = np.random.default_rng(0).random(study.GRID.shape)
    model = sampling_model(noise, study.GRID, *MASKS, bins=16)
    variance = sum(1 / mask.sum() for mask in MASKS) * 15  # 16^2 times that of a bin's f - g
    assert model.floor_mean == pytest.approx(np.sqrt(variance / (2 * np.pi)), rel=0.05)


def test_noise_on_top_of_broad_speckle_does_not_hide_it_from_the_floor():
    shape = (300, *study.GRID.shape)
    images = complex_field(0, shape, (8, 8)).real + complex_field(1, shape, (0.1, 0.1)).real
    floors = [sampling_model(image, study.GRID, *MASKS).floor for image in images[:4]]
    assert np.mean(floors) == pytest.approx(np.quantile(gcnr(images, *MASKS), 0.95), rel=0.15)


def test_no_grey_map_changes_the_floor():
    image = speckle(3, 1, -6, 0)
    plain, mapped = (sampling_model(each, study.GRID, *MASKS) for each in (image, image**4))
    assert mapped.floor == plain.floor
    assert mapped.interval(0.4) == plain.interval(0.4)


def test_realizations_that_all_score_one_still_have_an_interval(models):
    single, several = (gcnr_interval(np.ones(n), models[0], independent=True) for n in (1, 8))
    assert single.low < several.low < several.high == 1


def test_the_interval_over_realizations_is_students():
    values = np.random.default_rng(0).normal(size=8)
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    assert mean_interval(values) == pytest.approx((values.mean(), *expected))
    assert mean_interval([0, 0, 0]).high > 0
    with pytest.raises(InputError, match="at least two"):
        mean_interval([1])


@pytest.mark.parametrize(("correlation", "margin"), [(0, 0.5), (1, 0.1)])
def test_errors_add_in_quadrature_unless_they_are_shared(correlation, margin):
    first, second = Interval(3, 2.7, 3.3), Interval(1, 0.6, 1.4)
    difference = difference_interval(first, second, correlation, least=1e-3)
    assert difference == pytest.approx((2, 2 - margin, 2 + margin))


def test_a_depth_trend_is_not_a_lesion():
    images = study.blurred(study.speckle(4, 200, 0, trend=12)[0], 1 / 3)
    floors = [sampling_model(image, study.GRID, *MASKS).floor for image in images[:4]]
    assert np.mean(study.scored(images)[:, None] > floors) <= 0.08


def test_a_level_background_at_another_depth_sets_the_right_floor():
    images, rows = speckle(5, 300, 0, 0), np.indices(study.GRID.shape)[0]
    masks = rows < 30, rows > 80
    floors = [sampling_model(image, study.GRID, *masks).floor for image in images[:3]]
    assert np.median(floors) == pytest.approx(np.quantile(gcnr(images, *masks), 0.95), rel=0.15)


def eight_bits(images):
    return np.clip(4.25 * 20 * np.log10(images) + 200, 0, 255).astype(np.uint8)


@pytest.mark.parametrize(
    ("grey_map", "bins"),
    [
        (np.asarray, {"bins": 256, "binning": "uniform"}),
        (np.square, {"bins": 256, "binning": "uniform"}),
        (np.log, {"bins": 100, "binning": "uniform"}),
        (np.asarray, {"bins": np.linspace(0, 3, 257)}),
        (eight_bits, {"bins": np.arange(257)}),
    ],
)
def test_bins_that_depend_on_the_grey_scale_have_their_own_floor_and_interval(grey_map, bins):
    plain, dark = (grey_map(speckle(6, 300, decibels, 0)) for decibels in (0, -6))
    floors = [sampling_model(image, study.GRID, *MASKS, **bins).floor for image in plain[:3]]
    scores = gcnr(plain, *MASKS, **bins)
    assert np.mean(floors) == pytest.approx(np.quantile(scores, 0.95), rel=0.08)
    scores = gcnr(dark, *MASKS, **bins)
    _, low, high = sampling_model(dark[0], study.GRID, *MASKS, **bins).interval(scores)
    assert 0.9 <= np.mean((low <= scores.mean()) & (scores.mean() <= high)) <= 0.99
