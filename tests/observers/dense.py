"""Small problems, and Abbey 2006's definitions as dense float64 matrices."""

import numpy as np
from scipy import linalg

from ldgpu.observers.maps import task_grid
from ldgpu.observers.system import ImagingSystem
from ldgpu.observers.tasks import LesionTask

GRID = task_grid((32, 16))
SYSTEM = ImagingSystem.gaussian(GRID, lateral_width=0.2e-3)


def small_task(name, grid=GRID):
    return LesionTask(name, grid, radius=0.22e-3, interior=0.05, spicules=4)


def skewed_system(grid=GRID):
    """A pulse with a phase, and with no mirror symmetry."""
    pulse = ImagingSystem.gaussian(grid, lateral_width=0.2e-3).pulse
    return ImagingSystem(grid, pulse + 0.6 * np.roll(pulse, (3, 1), (0, 1)))


def covariances(system, maps):
    """H (I + S) H' + noise, for each class. Column k of H is the pulse moved to pixel k."""
    rows, columns = system.grid.shape
    pulse = system.pulse / np.abs(np.fft.fft2(system.pulse)).max()
    shifts = ((z - rows // 2, x - columns // 2) for z, x in np.ndindex(rows, columns))
    blur = np.column_stack([np.roll(pulse, shift, (0, 1)).ravel() for shift in shifts])
    noise = 10 ** (-system.snr_db / 10) * (pulse**2).sum() * np.eye(len(blur))
    return [blur * variance.ravel() @ blur.T + noise for variance in (maps.benign, maps.malignant)]


def gains(system, maps):
    benign, malignant = covariances(system, maps)
    return linalg.eigh(malignant - benign, benign, eigvals_only=True)


def rf_scores(system, maps, frames):
    data = frames.reshape(len(frames), -1).T
    forms = [(data * np.linalg.solve(matrix, data)).sum(0) for matrix in covariances(system, maps)]
    return (forms[0] - forms[1]) / 2
