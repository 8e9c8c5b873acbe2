import numpy as np
import pytest

from ldgpu.core.arrays import on_device, to_host
from ldgpu.core.images import Images
from ldgpu.scoring.distances import distances
from ldgpu.scoring.gcnr import gcnr
from ldgpu.scoring.ideal_observer import ideal_observer
from ldgpu.scoring.lowpass import lowpass
from ldgpu.scoring.matching import match_histogram
from ldgpu.scoring.point_target import point_fwhm
from ldgpu.scoring.resolution import speckle_fwhm
from ldgpu.scoring.table import score
from tests.scoring.speckle import envelope, grid_of

GRID = grid_of(30, 32)
LESION = np.indices(GRID.shape)[0] < 8
IMAGES = envelope(0, (3, *GRID.shape), (2, 2)) * np.where(LESION, 0.5, 1).astype(np.float32)
CALLS = {
    "gcnr": lambda images, **on: gcnr(images, LESION, ~LESION, **on),
    "8-bit": lambda images, **on: gcnr((images * 50).astype(np.uint8), LESION, ~LESION, **on),
    "distances": lambda images, **on: distances(images, LESION, ~LESION, **on)["gcnr_ecdf"],
    "observer": lambda images, **on: ideal_observer(images, LESION, ~LESION, **on).decisions,
    "lowpass": lambda images, **on: lowpass(images, GRID, 1e-4, **on),
    "matching": lambda images, **on: match_histogram(images, images[0], region=~LESION, **on),
    "speckle": lambda images, **on: speckle_fwhm(images, GRID, ~LESION, ranks=True, **on).axial,
    "point": lambda images, **on: point_fwhm(images, GRID, "disc:0mm,1.8mm,0.5mm", **on).axial,
}


@pytest.mark.parametrize("where", ["auto", "cpu"])
@pytest.mark.parametrize("name", CALLS)
def test_images_on_a_gpu_give_the_same_result_there(cuda, name, where):
    result = CALLS[name](cuda.asarray(IMAGES), device=where)
    assert on_device(result)
    np.testing.assert_allclose(to_host(result), CALLS[name](IMAGES, device="cpu"), rtol=1e-3)


def test_the_table_is_the_same_for_images_on_a_gpu(cuda):
    on_host, on_gpu = (
        score(Images({"das": each, "squared": each**2}, GRID), LESION, ~LESION, device=where)
        for each, where in ((IMAGES, "cpu"), (cuda.asarray(IMAGES), "auto"))
    )
    np.testing.assert_allclose(on_gpu.select_dtypes(float), on_host.select_dtypes(float), rtol=1e-3)


def test_a_batch_is_scored_in_one_launch(emulated):
    images = emulated.asarray(IMAGES)
    emulated.counters.reset()
    gcnr(images, emulated.asarray(LESION), ~LESION)
    assert emulated.counters.launches == 1
