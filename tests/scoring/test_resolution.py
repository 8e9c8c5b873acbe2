import numpy as np
import pytest
from scipy.signal import lfilter

from ldgpu.core.errors import InputError
from ldgpu.core.grid import SectorGrid
from ldgpu.core.regions import Disc, Rectangle, Ring
from ldgpu.scoring.autoinformation import autoinformation_width
from ldgpu.scoring.point_target import point_fwhm
from ldgpu.scoring.resolution import speckle_fwhm
from tests.scoring.speckle import PIXEL, complex_field, envelope, grid_of

GRID = grid_of(128, 128)
WHOLE = np.ones(GRID.shape, bool)
REGIONS = [WHOLE, Ring(0, 6.4e-3, 3.4e-3, 6e-3), Rectangle(0, 6.4e-3, 10e-3, 6e-3, angle=0.8)]


def in_pixels(widths):
    return np.mean(widths, axis=tuple(range(1, np.ndim(widths)))) / PIXEL


@pytest.mark.parametrize("ranks", [False, True])
@pytest.mark.parametrize("region", REGIONS)
@pytest.mark.parametrize("fwhm", [(1.6, 2.5), (7.3, 4.4), (5, 11)])
def test_a_gaussian_field_has_its_known_width_in_any_region(fwhm, region, ranks):
    fields = complex_field(0, (48, *GRID.shape), fwhm).real
    widths = speckle_fwhm(fields, GRID, region, ranks=ranks, device="cpu")
    assert in_pixels(widths) == pytest.approx(fwhm, rel=0.03)


def test_an_exponential_correlation_has_its_known_width():
    noise = np.random.default_rng(0).normal(size=(32, 168, 168))
    fields = lfilter([1], [1, -0.75], lfilter([1], [1, -0.8], noise, axis=1), axis=2)[:, 40:, 40:]
    widths = speckle_fwhm(fields, GRID, WHOLE, device="cpu")
    assert in_pixels(widths) == pytest.approx(2 * np.log(0.5) / np.log([0.8, 0.75]), rel=0.03)


@pytest.mark.parametrize("scale", [1e-25, 1e9])
def test_speckle_intensity_has_the_square_of_the_fields_correlation(scale):
    intensity = envelope(1, (24, *GRID.shape), (4, 6)) ** 2 * np.float32(scale)
    widths = speckle_fwhm(intensity, GRID, WHOLE, device="cpu")
    assert in_pixels(widths) == pytest.approx((4, 6), rel=0.03)


@pytest.mark.parametrize(("ranks", "span"), [(False, 60), (True, 20)])  # the documented limits
@pytest.mark.parametrize("region", REGIONS[:2])
@pytest.mark.parametrize("focal", [False, True])
def test_attenuation_and_a_focal_band_leave_the_width_alone(focal, region, ranks, span):
    depth = np.linspace(0, 1, 128)
    decibels = 10 * np.exp(-((6 * depth - 3) ** 2)) if focal else -span * depth
    speckle = envelope(2, (8, *GRID.shape), (4, 6))
    level, trended = (
        in_pixels(speckle_fwhm(images, GRID, region, ranks=ranks, device="cpu"))
        for images in (speckle, speckle * 10 ** (decibels[:, None] / 20))
    )
    assert trended == pytest.approx(level, rel=0.03)


def test_a_grey_map_cheats_the_width_on_values_but_not_those_on_ranks():
    speckle = envelope(3, GRID.shape, (5, 5)).astype(float)
    assert (
        speckle_fwhm(speckle**8, GRID, WHOLE).axial < 0.85 * speckle_fwhm(speckle, GRID, WHOLE)[0]
    )
    for mapped in (speckle**8, np.log(speckle)):
        plain = speckle_fwhm(speckle, GRID, WHOLE, ranks=True)
        assert speckle_fwhm(mapped, GRID, WHOLE, ranks=True) == plain
        plain = autoinformation_width(speckle, GRID, WHOLE)
        assert autoinformation_width(mapped, GRID, WHOLE) == plain


def test_for_gaussian_values_autoinformation_gives_the_width_of_the_correlation():
    fields = complex_field(4, (8, 256, 256), (5, 8)).real
    widths = autoinformation_width(fields, grid_of(256, 256), np.ones((256, 256), bool))
    assert in_pixels(widths) == pytest.approx((5, 8), rel=0.03)


def test_both_devices_measure_the_same_widths(device):
    grid, region = grid_of(40, 44), Disc(0, 2e-3, 1.9e-3)
    images = envelope(5, (2, 1, 40, 44)).round(1)

    def widths(where):
        on_values = speckle_fwhm(images, grid, region, device=where)
        on_ranks = speckle_fwhm(images, grid, region, ranks=True, device=where)
        return [
            on_values,
            on_ranks,
            autoinformation_width(images, grid, region, bins=8, device=where),
        ]

    assert np.shape(widths(device)) == (3, 2, 2, 1)
    np.testing.assert_allclose(widths(device), widths("cpu"), rtol=1e-3)


def test_on_a_sector_the_lateral_width_is_an_arc_at_the_regions_range():
    grid = SectorGrid(np.arange(128) * 2e-3, 20e-3 + np.arange(128) * PIXEL)
    deep = WHOLE & (np.arange(128) >= 64)[:, None]
    widths = speckle_fwhm(complex_field(6, (16, 128, 128), (3, 4)).real, grid, deep)
    assert widths.lateral.mean() == pytest.approx(4 * 2e-3 * grid.ranges[64:].mean(), rel=0.03)


@pytest.mark.parametrize("ranks", [False, True])
@pytest.mark.parametrize(
    ("width", "height", "message"),
    [(12, 1, "small for its axial"), (1.5, 12, "small for its lateral"), (0.1, 0.1, "too small")],
)
def test_a_region_too_small_for_its_speckle_is_refused(width, height, message, ranks):
    field = complex_field(7, GRID.shape, (14, 14)).real
    region = Rectangle(0, 6.4e-3, width * 1e-3, height * 1e-3)
    with pytest.raises(InputError, match=message):
        speckle_fwhm(field, GRID, region, ranks=ranks)


@pytest.mark.parametrize(("value", "message"), [(0.3, "no speckle"), (np.nan, "NaN")])
@pytest.mark.parametrize("ranks", [False, True])
def test_an_image_without_speckle_is_refused(value, message, ranks):
    with pytest.raises(InputError, match=message):
        speckle_fwhm(np.full(GRID.shape, value), GRID, REGIONS[1], ranks=ranks)


@pytest.mark.parametrize("offset", [0, 0.3, 0.5])
def test_a_point_target_between_pixels_has_its_known_widths(device, offset):
    x, z = (axis / PIXEL - offset for axis in GRID.points())
    target = 0.5 ** ((2 * (z - 60) / 3) ** 2) * abs(np.sinc(x / 4))
    target[5, 5] = 9
    widths = point_fwhm(target, GRID, "disc:0mm,6mm,1mm", device=device)
    assert in_pixels(widths) == pytest.approx((3, 4 * 1.2067), rel=0.02)


def test_a_target_cut_by_the_grid_is_refused():
    with pytest.raises(InputError, match="does not fall to half"):
        point_fwhm(np.eye(128), GRID)
