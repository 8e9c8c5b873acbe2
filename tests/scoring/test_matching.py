import numpy as np
import pytest
from scipy import stats

from ldgpu.core.errors import InputError
from ldgpu.scoring.distances import distances
from ldgpu.scoring.gcnr import gcnr
from ldgpu.scoring.matching import match_histogram
from tests.scoring.speckle import rayleigh


def test_full_matching_undoes_any_rising_grey_map(device):
    images = rayleigh(0, -12, (2,), size=100)[0]
    images[0, 0, 5] = 0
    with np.errstate(divide="ignore"):
        assert (match_histogram(np.log(images), images, device=device) == images).all()


def test_full_matching_takes_the_references_values_in_the_images_order(device):
    images, reference = np.random.default_rng(1).normal(size=(3, 5, 7)), np.arange(35).reshape(5, 7)
    matched = match_histogram(images, reference, device=device).reshape(3, -1)
    assert (matched == stats.rankdata(images.reshape(3, -1), axis=1) - 1).all()


def test_ties_stay_tied_at_their_middle_rank(device):
    matched = match_histogram([[7, 7, 9, 7]], [[1.0, 2.0, 4.0, 8.0]], device=device)
    assert matched.tolist() == [[2, 2, 8, 2]]


def test_affine_matching_sets_the_moments_and_keeps_cnr(device):
    image, *masks = rayleigh(2, -6, size=100)
    matched = match_histogram(image**3, image, kind="affine", device=device)
    assert (matched.mean(), matched.std()) == pytest.approx((image.mean(), image.std()))
    assert distances(matched, *masks, "cnr") == pytest.approx(distances(image**3, *masks, "cnr"))


def test_matching_in_the_background_keeps_the_contrast_that_whole_images_would_share(device):
    (image, *masks), reference = rayleigh(3, -12), rayleigh(4, -3)[0]
    in_region = match_histogram(image**2, reference, region=masks[1], device=device)
    whole = match_histogram(image**2, reference, device=device)
    assert distances(in_region, *masks)["contrast_db"] == pytest.approx(-12, abs=0.5)
    assert distances(whole, *masks)["contrast_db"] > -9
    assert gcnr(in_region, *masks) == gcnr(whole, *masks) == gcnr(image, *masks)


def test_nan_is_kept_outside_the_region_and_refused_inside(device):
    image = np.array([[1, 2, np.nan]])
    matched = match_histogram(image, 2 * image, region=~np.isnan(image), device=device)
    np.testing.assert_array_equal(matched, 2 * image)
    with pytest.raises(InputError, match="NaN"):
        match_histogram(image, np.ones((1, 3)), device=device)
