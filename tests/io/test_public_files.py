"""Files made by other people give the answers that are published beside them."""

import json
from pathlib import Path

import numpy as np
import pytest
import scipy.io

from ldgpu.core.grid import Grid
from ldgpu.scoring.gcnr import gcnr
from ldgpu.workflows.loading import load
from tests.io.scenes import around, das, peak

MADE = [
    "picmus_layout_rf.hdf5",
    "uff_diverging_rf.uff",
    "uff_focused_rf.uff",
    "uff_pw_iq.uff",
    "uff_pw_single_wave.uff",
    "uff_sta_rf.uff",
    "uff_sta_rf_float32.uff",
    "zea_legacy_pw_rf.hdf5",
    "zea_pw_iq.hdf5",
    "zea_pw_rf.hdf5",
]


def widths(image, grid):
    """Of the main lobe, lateral and axial, at half the peak's amplitude."""
    row, column = np.unravel_index(image.argmax(), image.shape)
    above = image >= image.max() / 2
    across, down = np.cumsum(~above[row]), np.cumsum(~above[:, column])  # constant over a lobe
    pixels = (across == across[column]).sum() - 1, (down == down[row]).sum() - 1
    return np.multiply(pixels, grid.spacing[::-1])


@pytest.mark.parametrize("f_number", [0, 1])
@pytest.mark.parametrize("name", MADE)
def test_point_targets_are_where_their_makers_put_them(public_data, name, f_number):
    path = public_data / "made" / name
    data = load(path)
    for target in 1e-3 * np.array(
        json.loads(path.with_suffix(".json").read_text())["targets_xz_mm"]
    ):
        grid = around(*target)
        error = np.abs(peak(das(data, grid, f_number), grid) - target)
        assert (error <= [0.1e-3, 0.05e-3]).all(), (target, error)


@pytest.mark.parametrize("states_frequency", [True, False])
def test_the_band_pass_sampled_disc_has_its_contrast(public_data, tmp_path, states_frequency):
    path = public_data / "real" / "must_PWI_disk.mat"
    if not states_frequency:
        variables = scipy.io.loadmat(path, simplify_cells=True)
        del variables["param"]["fc"]
        path = tmp_path / "disc.mat"
        scipy.io.savemat(path, {"RF": variables["RF"][..., :2], "param": variables["param"]})
    data = load(path)
    assert data.probe.frequency == pytest.approx(5e6, rel=0.05)
    grid = Grid(np.linspace(-12.5e-3, 12.5e-3, 251), np.linspace(10e-3, 35e-3, 251))
    image, (x, z) = das(data, grid, 1.5), grid.points()
    radius = np.hypot(x + 1e-3, z - 22.5e-3)
    inside, outside = radius < 8e-3, radius > 12e-3
    contrast = 10 * np.log10(np.mean(image[inside] ** 2) / np.mean(image[outside] ** 2))
    assert contrast == pytest.approx(20.2, abs=1)
    assert gcnr(image, inside, outside) == pytest.approx(0.915, abs=0.02)


def test_the_notch_and_the_back_wall_are_in_place_in_aluminium(public_data):
    data = load(public_data / "real" / "arim_contact_notch_aluminium.mat")
    grid = around(6.65e-3, 19.6e-3, 2e-3, 1e-3, step=2e-5)
    image = das(data, grid)
    assert peak(image, grid) == pytest.approx([6.65e-3, 19.6e-3], abs=0.1e-3)
    assert widths(image, grid) == pytest.approx([1.53e-3, 0.67e-3], rel=0.1)
    wall = around(0, 40.7e-3, 1e-3, 2e-3, step=5e-5)
    assert peak(das(data, wall), wall)[1] == pytest.approx(40.7e-3, abs=0.1e-3)


def test_both_matlab_versions_of_one_acquisition_give_one_image(public_data):
    old, new = (load(public_data / "real" / f"arim_exp_data.mat{v}.mat") for v in ("7", "73"))
    grid = around(-2.1e-3, 20e-3, 2e-3, 1e-3, step=4e-5)
    np.testing.assert_array_equal(das(old, grid), das(new, grid))
    assert peak(das(old, grid), grid) == pytest.approx([-2.1e-3, 20e-3], abs=0.1e-3)
    wall = around(0, 41.2e-3, 1e-3, 2e-3, step=5e-5)
    assert peak(das(old, wall), wall)[1] == pytest.approx(41.2e-3, abs=0.1e-3)


@pytest.mark.parametrize("depth", [10.51e-3, 22.34e-3, 34.16e-3])
def test_the_example_description_images_the_pybf_points(public_data, depth):
    description = Path(__file__).parents[2] / "examples" / "pybf.toml"
    data = load(public_data / "real" / "pybf_fieldii_rf_dataset.hdf5", description=description)
    grid = around(0, depth, 0.6e-3, 0.6e-3)
    image = das(data, grid, 1.5)
    assert peak(image, grid) == pytest.approx([0, depth], abs=0.05e-3)
    assert widths(image, grid) == pytest.approx([0.46e-3, 0.48e-3], rel=0.1)
