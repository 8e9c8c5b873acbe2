"""Phantoms for the simulator, made from a task's variance maps."""

import numpy as np

from ldgpu.core.errors import InputError
from ldgpu.observers.maps import VarianceMaps
from ldgpu.simulation.phantoms import EchogenicityMap


def phantom_pair(
    maps: VarianceMaps, *, thickness: float = 0.0, density: float = 20.0
) -> tuple[EchogenicityMap, EchogenicityMap]:
    """A benign and a malignant phantom, which cover the grid of `maps`.

    Simulated with one seed, the two share their scatterers, so few pairs tell the classes apart.

    Args:
        maps: On a grid in front of the probe, such as ``task_grid(depth=20e-3)``.
        thickness: In elevation, in metres. 0 keeps the scatterers in the image plane.
        density: Scatterers to a resolution cell.
    """
    grid = maps.grid
    if grid.z[0] <= 0:
        raise InputError("The maps lie across the probe's face. Use task_grid(depth=20e-3).")
    height, width = np.multiply(grid.shape, grid.spacing)
    size, center = (width, thickness, height), (grid.x.mean(), 0.0, grid.z.mean())
    benign, malignant = (
        EchogenicityMap(np.sqrt(variance), size=size, center=center, density=density)
        for variance in (maps.benign, maps.malignant)
    )
    return benign, malignant
