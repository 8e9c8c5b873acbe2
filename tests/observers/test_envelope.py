import numpy as np
import pytest

from ldgpu.core.errors import InputError
from ldgpu.core.grid import Grid
from ldgpu.observers.chain import envelope_images, rf_frames
from ldgpu.observers.envelope import hotelling, hotelling_weights, smith_wagner
from ldgpu.observers.exact import exact_performance
from ldgpu.observers.maps import VarianceMaps
from ldgpu.observers.sampling import sampled_performance
from tests.observers.dense import GRID, SYSTEM, small_task

MAPS = small_task("eccentricity").maps_at(0.3)


@pytest.fixture(scope="module")
def stacks():
    frames = (rf_frames(SYSTEM, v, 600, device="cpu") for v in (MAPS.benign, MAPS.malignant))
    return [envelope_images(SYSTEM, own, device="cpu") for own in frames]


def test_on_objects_of_low_contrast_smith_wagner_is_ideal(device):
    maps = small_task("detection").maps_at(0.15)
    white = np.random.default_rng(0).normal(size=(1500, *GRID.shape))
    found = smith_wagner(white, white * np.sqrt(maps.malignant), maps, device=device)
    assert found.low < exact_performance(maps).proportion_correct < found.high < found.low + 0.03


def test_hotelling_weights_are_fishers():
    covariance, shift = np.array([[2, 1.2], [1.2, 1]]), np.array([1.0, 0])
    benign, malignant = np.random.default_rng(0).multivariate_normal([0, 0], covariance, (2, 20000))
    expected = np.linalg.solve(2 * covariance, shift)
    np.testing.assert_allclose(hotelling_weights(benign, malignant + shift), expected, rtol=0.05)


@pytest.mark.parametrize("observer", [smith_wagner, hotelling])
def test_stacks_of_images_score_as_the_chain_does_in_any_unit(observer, stacks, device):
    found = observer(*stacks, MAPS, grid=SYSTEM.image_grid, device=device)
    chained = sampled_performance(MAPS, SYSTEM, observer.__name__, pairs=600, device=device)
    assert 0.6 < found.low < chained.proportion_correct < found.high
    tiny = [np.float32(2.0**-90) * images for images in stacks]
    assert observer(*tiny, MAPS, grid=SYSTEM.image_grid, device="cpu") == found


@pytest.mark.parametrize("processing", ["standard", "wiener"])
def test_both_devices_score_the_same_pairs(processing, device):
    for observer in ("smith_wagner", "hotelling"):
        first, second = (
            sampled_performance(
                MAPS, SYSTEM, observer, processing=processing, pairs=200, device=own
            )
            for own in ("cpu", device)
        )
        assert first.proportion_correct == pytest.approx(second.proportion_correct, abs=1e-3)


def test_few_images_do_not_flatter_the_hotelling_observer():
    noise = np.random.default_rng(0).rayleigh(size=(100, 2, 14, *GRID.shape))
    found = [hotelling(*pair, MAPS) for pair in noise]
    assert np.mean([own.proportion_correct for own in found]) == pytest.approx(0.5, abs=0.04)
    assert np.mean([own.low > 0.5 for own in found]) <= 0.05


def test_images_that_cannot_be_judged_are_refused(stacks):
    benign, malignant = stacks
    grid = SYSTEM.image_grid
    decibels = [20 * np.log10((images + 1.0) / 256) for images in stacks]
    with pytest.raises(InputError, match="decibels"):
        smith_wagner(*decibels, MAPS, grid=grid)
    assert smith_wagner(*decibels, MAPS, grid=grid, square=False).low > 0.6
    with pytest.raises(InputError, match="at least 6 images"):
        hotelling(benign[:10], malignant[:10], MAPS, grid=grid)
    with pytest.raises(InputError, match="must have shape"):
        smith_wagner(benign, malignant, MAPS)
    with pytest.raises(InputError, match="NaN"):
        smith_wagner(benign * np.nan, malignant, MAPS, grid=grid)
    with pytest.raises(InputError, match="do not differ anywhere within the images"):
        smith_wagner(benign, malignant, MAPS, grid=Grid(x=grid.x, z=grid.z + 20e-3))
    with pytest.raises(InputError, match="do not differ"):
        smith_wagner(benign, malignant, VarianceMaps(MAPS.benign, MAPS.benign, GRID), grid=grid)
    with pytest.raises(InputError, match="Expected VarianceMaps"):
        hotelling(benign, malignant, small_task(1))
