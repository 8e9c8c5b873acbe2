import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from ldgpu.core.errors import InputError
from ldgpu.core.grid import Grid
from ldgpu.scoring.lowpass import lowpass
from tests.scoring.speckle import grid_of


@pytest.mark.parametrize("sigma", [(0, 0), (1.3, 0), (0, 2), (0.4, 5), (30, 9)])
@pytest.mark.parametrize("shape", [(131, 9), (2, 3, 31, 70)])
def test_the_filter_is_scipys_with_a_sigma_in_metres_per_axis(device, shape, sigma):
    images = np.random.default_rng(0).random(shape, np.float32)
    grid = Grid(x=np.arange(shape[-1]) * 3e-4, z=np.arange(shape[-2]) * 1e-4)
    result = lowpass(images, grid, np.multiply(sigma, (1e-4, 2.9e-4)), device=device)
    expected = gaussian_filter(images, (sigma[0], sigma[1] * 2.9 / 3), axes=(-2, -1))
    assert result.dtype == np.float32 and not np.shares_memory(result, images)
    np.testing.assert_allclose(result, expected, rtol=1e-5)


@pytest.mark.parametrize(
    ("value", "sigma", "message"),
    [(-np.inf, 1e-4, "infinite"), (1, -1e-4, "not negative"), (1, 0.2, "wider than the image")],
)
def test_bad_input_names_its_cause(value, sigma, message):
    with pytest.raises(InputError, match=message):
        lowpass(np.full((9, 9), value), grid_of(9, 9), sigma)


@pytest.mark.parametrize(("grid", "message"), [(None, "a Grid"), (grid_of(9, 8), "their grid")])
def test_the_grid_must_be_that_of_the_images(grid, message):
    with pytest.raises(InputError, match=message):
        lowpass(np.ones((9, 9)), grid, 1e-4)
