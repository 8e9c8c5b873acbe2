"""Phantoms for the simulator, made from a task's variance maps."""

import numpy as np

from ldgpu.core import checks
from ldgpu.core.errors import InputError
from ldgpu.observers.maps import VarianceMaps
from ldgpu.simulation.phantoms import Scatterers


def phantom_pair(
    maps: VarianceMaps, *, count: int | None = None, seed: int = 0
) -> tuple[Scatterers, Scatterers]:
    """One benign and one malignant phantom, in the image plane, over the grid of `maps`.

    The two share their positions and random draws, so that few pairs tell the classes apart.
    Each scatterer's amplitude is Gaussian, with the variance of the pixel that it lies in.

    Args:
        maps: On a grid in front of the probe, such as ``task_grid(depth=20e-3)``.
        count: How many scatterers; by default one a pixel. Fully developed speckle needs about
            20 in each resolution cell.
        seed: Fixes the draws. Give each pair its own.
    """
    grid = maps.grid
    if grid.z[0] <= 0:
        raise InputError("The maps lie across the probe's face. Use task_grid(depth=20e-3).")
    count = maps.benign.size if count is None else checks.whole_number("count", count)
    checks.fits_in_memory(f"{count:,} scatterers", 200 * count, "Ask for fewer.")
    generator = np.random.default_rng(checks.whole_number("seed", seed, 0))
    rows, columns = generator.integers(0, grid.shape, (count, 2)).T
    axial, lateral = (generator.uniform(-0.5, 0.5, (count, 2)) * grid.spacing).T
    positions = np.column_stack([grid.x[columns] + lateral, np.zeros(count), grid.z[rows] + axial])
    draws = generator.standard_normal(count)
    return (
        Scatterers(positions, draws * np.sqrt(maps.benign[rows, columns])),
        Scatterers(positions, draws * np.sqrt(maps.malignant[rows, columns])),
    )
