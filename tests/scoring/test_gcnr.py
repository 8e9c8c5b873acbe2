from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ldgpu.core.errors import InputError
from ldgpu.core.regions import Disc
from ldgpu.scoring.gcnr import gcnr
from ldgpu.scoring.histograms import default_bin_count
from tests.scoring.speckle import rayleigh, side_by_side, true_gcnr

few_values = st.lists(st.integers(-4, 4), min_size=1, max_size=30)


def by_definition(lesion, background, bins):
    """Equal-share gCNR in exact fractions."""
    excess = [Fraction(0)] * bins
    for region, sign in ((lesion, 1), (background, -1)):
        for value in region:
            share = sum(
                Fraction(int((each < value).sum() + (each <= value).sum()), 4 * len(each))
                for each in (lesion, background)
            )
            excess[int(bins * share)] += Fraction(sign, len(region))
    return float(sum(map(abs, excess)) / 2)


def with_numpy(lesion, background, edges):
    f, g = (np.histogram(each, edges)[0] / len(each) for each in (lesion, background))
    return 1 - np.minimum(f, g).sum()


@pytest.mark.parametrize("decibels", [-6, -12, -20])
def test_rayleigh_speckle_scores_its_closed_form(decibels):
    scores = gcnr(*rayleigh(0, decibels, (100,)), device="cpu")
    assert scores.mean() == pytest.approx(true_gcnr(decibels), abs=0.015)


def test_no_lesion_scores_near_zero():
    assert gcnr(*rayleigh(0, 0, (100,)), device="cpu").mean() <= 0.05


@pytest.mark.parametrize(
    ("pixels", "bins"), [(1, 2), (8, 2), (9, 4), (1000, 10), (1001, 12), (3000, 16), (4096, 16)]
)
def test_default_bins_are_the_cube_root_rounded_up_to_even(pixels, bins):
    assert default_bin_count(pixels) == bins


@given(few_values, few_values, st.integers(1, 70))
def test_tied_values_follow_the_definition(lesion, background, bins):
    lesion, background = np.array(lesion), np.array(background)
    score = gcnr(*side_by_side(lesion, background), bins=bins, device="cpu")
    assert score == by_definition(lesion, background, bins)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(("n", "m"), [(1, 1), (1, 9), (7, 2), (33, 64), (65, 17)])
def test_every_size_and_tie_follows_the_definition(device, dtype, n, m):
    rng = np.random.default_rng(n)
    coarseness = np.array([[0.5], [2], [9], [1e4]])
    values = np.round(rng.normal(size=(4, n + m)) * coarseness).astype(dtype)
    for bins in (2, 7, 40):
        scores = gcnr(*side_by_side(values[:, :n], values[:, n:]), bins=bins, device=device)
        assert scores.tolist() == [by_definition(row[:n], row[n:], bins) for row in values]


@pytest.mark.parametrize(("n", "m"), [(1, 1), (1, 500), (3, 7), (49, 98), (301, 11), (27, 1000)])
def test_regions_that_do_not_overlap_score_exactly_one(device, n, m):
    rng = np.random.default_rng(0)
    lesion = rng.random((2, n)) + np.array([[-1], [1]])
    assert gcnr(*side_by_side(lesion, rng.random((2, m))), device=device).tolist() == [1, 1]


def test_millions_of_pixels_do_not_overflow_the_shares():
    images = side_by_side(np.arange(2_000_003, dtype="f4"), np.full(1_500_001, -1, "f4"))
    assert gcnr(*images, bins=1 << 20, device="cpu") == 1


def test_regions_too_large_for_shared_memory_score_the_same(device):
    images = rayleigh(0, -6, size=15_001)
    assert gcnr(*images, device=device) == gcnr(*images, device="cpu")


@pytest.mark.parametrize("grey_map", [np.log, np.square, lambda x: x**4, np.negative])
def test_a_grey_map_changes_nothing(device, grey_map):
    image, *masks = rayleigh(1, -20)
    assert gcnr(grey_map(image), *masks, device=device) == gcnr(image, *masks, device="cpu")


def test_one_pixel_sixty_decibels_too_bright_moves_the_score_by_one_pixel():
    image, *masks = rayleigh(2, -6)
    clean = gcnr(image, *masks)
    image[0, -1] *= 1000
    assert gcnr(image, *masks) == pytest.approx(clean, abs=2 / 3000)


def test_minus_infinity_is_the_lowest_value(device):
    image, *masks = rayleigh(3, -6, size=100)
    lowest = np.where(image == image.min(), -np.inf, image)
    assert gcnr(lowest, *masks, device=device) == gcnr(image, *masks, device=device)
    with pytest.raises(InputError, match=r"infinite.*equal-width"):
        gcnr(lowest, *masks, binning="uniform", device=device)


@pytest.mark.parametrize("nan", [np.nan, -np.nan])
@pytest.mark.parametrize(("pixel", "region"), [(3, "lesion"), (-3, "background")])
def test_nan_in_a_region_is_an_error(device, nan, pixel, region):
    images, *masks = rayleigh(4, -20, (3,), size=20)
    images[1, 0, pixel] = nan
    with pytest.raises(InputError, match=f"NaN in the {region}"):
        gcnr(images, *masks, device=device)


def test_nan_outside_the_regions_is_ignored(device):
    image, lesion, background = side_by_side([0.0, 1.0], [2.0, 3.0, np.nan])
    assert gcnr(image, lesion, background & ~np.isnan(image), device=device) == 1


@pytest.mark.parametrize(
    ("lesion", "background", "score"),
    [
        (np.full(9, 1.0), np.full(9, 1 + 1e-12), 1),
        (np.full(9, 2**30, "i4"), np.full(9, 2**30 + 1, "i4"), 1),
        (np.full(9, 1e-42, "f4"), np.full(9, 2e-42, "f4"), 1),
        (np.full(9, -0.0), np.full(5, 0.0), 0),
        (np.array([True, False, False, False]), np.array([True, True, True, False]), 0.5),
        (np.array([0, 0, 0, 255], "u1"), np.array([255, 255], "u1"), 0.75),
        (np.array([1, 2], ">f4"), np.array([3, 4], ">f4"), 1),
    ],
)
@pytest.mark.parametrize("binning", ["equal-share", "uniform"])
def test_values_are_tied_only_if_they_are_equal(device, lesion, background, score, binning):
    image, *masks = side_by_side(lesion, background)
    assert gcnr(image.astype(lesion.dtype), *masks, binning=binning, device=device) == score


def test_a_clipped_eight_bit_image_scores_the_truth():
    images, *masks = rayleigh(5, -12, (50,))
    grey = np.clip(255 + 255 / 20 * 20 * np.log10(images / 2), 0, 255).astype(np.uint8)
    assert gcnr(grey, *masks, device="cpu").mean() == pytest.approx(true_gcnr(-12), abs=0.015)


def test_equal_widths_and_given_edges_agree_with_numpy(device):
    images, *masks = rayleigh(6, -6, (2,), size=200)
    edges = np.array([0.2, 0.5, 0.6, 2.0])
    uniform = gcnr(images, *masks, bins=256, binning="uniform", device=device)
    given = gcnr(images, *masks, bins=edges, device=device)
    for index, (row,) in enumerate(images):
        span = np.linspace(row.min(), row.max(), 257)
        assert uniform[index] == pytest.approx(with_numpy(*np.split(row, 2), span))
        assert given[index] == pytest.approx(with_numpy(*np.split(row.clip(0.2, 2), 2), edges))


def test_each_image_of_a_batch_has_its_own_score_and_is_left_unchanged(device):
    images, *masks = rayleigh(7, -6, (2, 4), size=50)
    images = np.asfortranarray(images)
    images.flags.writeable = False
    scores = gcnr(images, *masks, device=device)
    assert scores.tolist() == [[gcnr(one, *masks, device="cpu") for one in row] for row in images]
    assert gcnr(images[:0], *masks, device=device).shape == (0, 4)


def test_threads_and_chunks_keep_the_images_in_order():
    images, *masks = rayleigh(8, -6, (201,))
    expected = [gcnr(image, *masks, device="cpu") for image in images[::20]]
    assert gcnr(images, *masks, device="cpu")[::20].tolist() == expected


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"images": np.ones((1, 8), complex)}, "complex"),
        ({"images": np.ones(8)}, r"shape \(..., z, x\)"),
        ({"images": np.ma.masked_greater(np.arange(8.0)[None], 6)}, "NaN"),
        ({"lesion": np.zeros((1, 8), bool)}, "lesion is empty"),
        ({"lesion": np.ones((1, 8), bool)}, "overlap in 4 pixels"),
        ({"lesion": np.ones((8, 1), bool)}, r"shape \(8, 1\)"),
        ({"lesion": np.arange(8)[None]}, "boolean mask"),
        ({"lesion": Disc(0, 0, 1)}, r"region.mask\(grid\)"),
        ({"bins": 0}, "whole number"),
        ({"bins": 10**9}, "at most"),
        ({"bins": [2, 1]}, "rising"),
        ({"binning": "unifrom"}, "Did you mean 'uniform'"),
    ],
)
def test_bad_input_names_its_cause(change, message):
    images, lesion, background = rayleigh(9, 0, size=4)
    with pytest.raises(InputError, match=message):
        gcnr(**{"images": images, "lesion": lesion, "background": background} | change)
