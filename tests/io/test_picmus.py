import numpy as np
import pytest

from ldgpu.core.errors import InputError
from ldgpu.io.image_files import read_grid, read_images
from ldgpu.io.phantom_files import read_cysts
from ldgpu.workflows.loading import load
from tests.io.scenes import CENTER, assert_in_focus
from tests.io.writers import picmus_tree, write_hdf5

AXES = {"x_axis": [[-1e-3, 0, 1e-3]], "z_axis": [[5e-3], [6e-3], [7e-3]]}


def companion(tmp_path, **fields):
    return write_hdf5(tmp_path / "a.hdf5", {"US": {"US_DATASET0000": fields}})


@pytest.mark.parametrize("iq", [False, True])
def test_an_imaginary_part_of_zeros_does_not_make_rf_iq(tmp_path, iq):
    data = load(write_hdf5(tmp_path / "a.hdf5", picmus_tree(iq)))
    assert data.is_iq == iq
    assert data.probe.frequency == pytest.approx(CENTER, rel=0.03)
    assert_in_focus(data)


def test_a_scan_file_is_a_grid_and_not_channel_data(tmp_path):
    path = companion(tmp_path, **AXES)
    assert read_grid(path).z == pytest.approx([5e-3, 6e-3, 7e-3])
    with pytest.raises(InputError, match="no channel data"):
        load(path)


def test_a_phantom_file_gives_diameters_and_discs_have_radii(tmp_path):
    figures = {"CenterX": [0, -0.012], "CenterZ": [0.018, 0.03], "Diameter": [0.003, 0.004]}
    path = companion(tmp_path, **{f"phantom_occlusion{k}": v for k, v in figures.items()})
    discs = [(disc.x, disc.z, disc.radius) for disc in read_cysts(path)]
    assert discs == [(0, 0.018, 0.0015), (-0.012, 0.03, 0.002)]


def test_images_of_different_numbers_of_waves_are_methods_not_frames(tmp_path):
    images = np.arange(18.0).reshape(2, 3, 3)
    data = {"real": images.swapaxes(1, 2), "imag": 0 * images}
    read = read_images(companion(tmp_path, scan=AXES, data=data, number_plane_waves=[1, 75]))
    assert list(read) == ["1_plane_waves", "75_plane_waves"]
    np.testing.assert_array_equal(read["75_plane_waves"], images[1:])
