import numpy as np
import pytest

from ldgpu.core.errors import InputError
from ldgpu.workflows.loading import load
from tests.io import scenes
from tests.io.writers import START, brain_variables, write_mat


@pytest.mark.parametrize("version", ["6", "7", "7.3"])
@pytest.mark.parametrize("half", [False, True])
def test_a_half_matrix_is_mirrored_with_its_diagonal_counted_once(tmp_path, half, version):
    data = load(write_mat(tmp_path / "a.mat", brain_variables(half), version))
    np.testing.assert_allclose(data.samples[0], scenes.single_elements().rf(START), atol=1e-12)
    assert (data.start_time, data.sound_speed) == (START, scenes.SPEED)


def test_some_pairs_in_any_order_with_an_offset_image_in_place(tmp_path):
    struct = brain_variables(half=False)["exp_data"]
    kept = np.random.default_rng(0).permutation(np.flatnonzero(struct["tx"] % 5 == 0))[:-7]
    struct |= {name: struct[name][..., kept] for name in ("time_data", "tx", "rx")}
    struct["time_data"] += 3.0
    data = load(write_mat(tmp_path / "a.mat", {"any_name": struct}))
    assert data.transmits.elements.tolist() == [4, 9, 14, 19]
    scenes.assert_in_focus(data)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"ph_velocity": None}, "no sound speed"),
        ({"tx": np.triu_indices(24)[0]}, "from 1 to 24"),
        ({"time": np.arange(256.0) ** 2}, "equal steps"),
    ],
)
def test_what_cannot_be_assumed_is_refused(tmp_path, change, message):
    with pytest.raises(InputError, match=message):
        load(write_mat(tmp_path / "a.mat", {"exp_data": brain_variables()["exp_data"] | change}))
