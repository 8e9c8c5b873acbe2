import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ldgpu.core.errors import InputError
from ldgpu.core.grid import Grid
from ldgpu.observers.maps import VarianceMaps, task_grid
from ldgpu.observers.tasks import LESION_TASKS, LesionTask, MapTask
from tests.observers.dense import GRID, small_task

RADIUS, DARKNESS = 1.5e-3, 0.99
AREA, PERIMETER = np.pi * RADIUS**2, 2 * np.pi * RADIUS
ONES = np.ones(GRID.shape)


@pytest.mark.parametrize(
    ("name", "parameter", "expected", "tolerance"),
    [
        ("detection", 0.1, 0.1 * AREA, 1e-3),
        ("interior_level", 0.01, 0.01 * AREA, 1e-3),
        ("eccentricity", 0.1, DARKNESS * RADIUS**2 * (2 * np.pi - 8 * np.arctan(1 / 1.1)), 0.01),
        ("spiculation", 2e-4, DARKNESS * PERIMETER * 2e-4 * 2 / np.pi, 0.01),
        # The pixels' own width, about 11 um, blurs both classes.
        ("soft_boundary", 3e-4, DARKNESS * PERIMETER * (3e-4 - 11e-6) * np.sqrt(2 / np.pi), 0.01),
    ],
)
def test_contrast_is_the_area_that_geometry_gives(name, parameter, expected, tolerance):
    assert LesionTask(name).maps_at(parameter).contrast == pytest.approx(expected, rel=tolerance)


@given(st.sampled_from(LESION_TASKS), st.floats(1e-4, 1))
def test_every_contrast_up_to_the_largest_can_be_set(name, share):
    task = small_task(name)
    contrast = share * task.largest_contrast
    assert task.maps(contrast).contrast == pytest.approx(contrast, rel=1e-6, abs=0)


def test_a_users_maps_may_come_in_any_unit_and_are_scaled_along_their_difference():
    pair = small_task("spiculation").maps_at(2e-5)
    task = MapTask(VarianceMaps(7e-20 * pair.benign, 7e-20 * pair.malignant, GRID))
    half = task.maps(pair.contrast / 2)
    np.testing.assert_allclose(half.malignant, (pair.benign + pair.malignant) / 2)
    easiest = task.maps(task.largest_contrast)
    assert (easiest.malignant / easiest.benign).min() == pytest.approx(0.01)


def test_halving_the_rows_smooths_by_a_quarter_a_half_and_a_quarter():
    maps = small_task("spiculation").maps_at(2e-5)
    full = maps.difference
    smooth = (np.roll(full, 1, 0) + 2 * full + np.roll(full, -1, 0)) / 4
    halved = maps.difference_on(Grid(x=GRID.x, z=GRID.z[::2]))
    np.testing.assert_allclose(halved, smooth[::2], atol=1e-12)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: VarianceMaps(ONES, ONES - np.eye(*GRID.shape), GRID), "malignant.*positive"),
        (lambda: VarianceMaps(-ONES, -ONES, GRID), "benign.*positive"),
        (lambda: VarianceMaps(ONES, ONES * np.nan, GRID), "NaN"),
        (lambda: VarianceMaps(ONES, ONES.T, GRID), "shape"),
        (lambda: VarianceMaps(ONES, ONES, Grid(x=GRID.x**3, z=GRID.z)), "even steps"),
        (lambda: MapTask(VarianceMaps(ONES, ONES, GRID)), "equal"),
        (lambda: LesionTask(2, interior=0), "must be positive"),
        (lambda: LesionTask("spiculated"), "Did you mean 'spiculation'"),
        (lambda: LesionTask(1, radius=1.5), "radius must lie between"),
        (lambda: LesionTask(1).maps(0.3), "a contrast is in m²"),
        (lambda: task_grid((100_000, 100_000)), "up to"),
    ],
)
def test_impossible_tasks_are_refused(make, message):
    with pytest.raises(InputError, match=message):
        make()
