"""Simulating channel data into a file."""

from dataclasses import fields
from pathlib import Path

import numpy as np

from ldgpu.backends.cluster import Cluster
from ldgpu.core.channel_data import ChannelData
from ldgpu.core.errors import InputError
from ldgpu.core.progress import Progress, silent
from ldgpu.io.outputs import AnyPath, as_path
from ldgpu.io.saving import save
from ldgpu.simulation.phantoms import Scatterers
from ldgpu.simulation.simulator import Simulation


def simulate_to_file(
    simulation: Simulation,
    output: AnyPath,
    *,
    realizations: int = 1,
    device: str = "auto",
    client: Cluster = None,
    overwrite: bool = False,
    progress: Progress = silent,
) -> ChannelData:
    """Write each realization as it is computed, so that memory holds only one.

    The result describes what was written. Reading its samples would simulate them again.
    """
    data = simulation.lazy(realizations, device=device, client=client, progress=progress)
    settings = {
        item.name: getattr(simulation, item.name) for item in fields(simulation) if item.repr
    }
    provenance = {
        name: value if isinstance(value, str | int | float | None) else repr(value)
        for name, value in settings.items()
    }
    save(output, data, overwrite=overwrite, provenance={**provenance, "realizations": realizations})
    return data


def read_array(path: Path) -> np.ndarray:
    """The array in a NumPy file."""
    try:
        with as_path(path).open("rb") as file:
            return np.lib.format.read_array(file, allow_pickle=False)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read {path} as an array from numpy.save: {error}") from error


def read_scatterers(path: Path) -> Scatterers:
    """Scatterers from a NumPy file with rows of x, y, z in metres, and perhaps an amplitude."""
    rows = read_array(path)
    if rows.ndim != 2 or rows.shape[1] not in (3, 4):
        raise InputError(f"{path} must hold rows of x, y, z and amplitude, not shape {rows.shape}.")
    return Scatterers(rows[:, :3], rows[:, 3] if rows.shape[1] == 4 else 1.0)
