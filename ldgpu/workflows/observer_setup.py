"""Tasks and an imaging system, from options and files. None stands for an option left out."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ldgpu.core import checks
from ldgpu.core.errors import InputError
from ldgpu.core.grid import Grid
from ldgpu.core.keywords import given
from ldgpu.core.probe import Probe
from ldgpu.io.image_files import read_images
from ldgpu.io.outputs import AnyPath
from ldgpu.observers.maps import SPACING, VarianceMaps, centred, even_grid, task_grid
from ldgpu.observers.system import SNR_DB, ImagingSystem
from ldgpu.observers.tasks import LESION_TASKS, LesionTask, MapTask, Task

_SIZE = 6.4e-3


@dataclass(frozen=True, kw_only=True)
class TaskOptions:
    """Some of the five tasks, by default all, or else a user's two maps.

    Attributes:
        names: Of the tasks, or their numbers.
        maps: Files that hold the benign and the malignant variance map.
        spacing: The (axial, lateral) size of pixels, in metres.
        size: The side of the five tasks' square field, in metres.
        radius, interior, spicules: As for `LesionTask`.
    """

    names: Sequence[str] = ()
    maps: tuple[AnyPath, AnyPath] | None = None
    spacing: tuple[float, float] | None = None
    size: float | None = None
    radius: float | None = None
    interior: float | None = None
    spicules: int | None = None

    def build(self) -> list[Task]:
        """The tasks."""
        shape = given(radius=self.radius, interior=self.interior, spicules=self.spicules)
        if self.maps is not None:
            _refuse(shape | given(task=self.names or None, size=self.size), "--maps")
            benign, grid = _read_picture(self.maps[0], self.spacing, "--spacing")
            malignant, other = _read_picture(self.maps[1], self.spacing, "--spacing")
            if not np.allclose(grid.spacing, other.spacing, rtol=1e-6, atol=0):
                raise InputError("The two maps have pixels of different sizes.")
            return [MapTask(VarianceMaps(benign, malignant, grid))]
        size = checks.positive("--size", _SIZE if self.size is None else self.size)
        spacing = self.spacing or SPACING
        # Even counts keep the mirror symmetry that makes the exact RF observer fast.
        rows, columns = (2 * round(size / checks.positive("--spacing", s) / 2) for s in spacing)
        grid = task_grid((rows, columns), spacing)
        return [LesionTask(name, grid, **shape) for name in self.names or LESION_TASKS]


@dataclass(frozen=True, kw_only=True)
class SystemOptions:
    """A pulse from a file, from the simulation of a probe, or else a Gaussian one.

    Attributes:
        pulse, pulse_spacing: A file and the size of its pixels, as for `ImagingSystem.measured`.
        probe: The name of a preset.
        depth, f_number: As for `simulated_system`.
        center_frequency, bandwidth, lateral_width, snr_db: As for `ImagingSystem.gaussian`.
    """

    pulse: AnyPath | None = None
    pulse_spacing: tuple[float, float] | None = None
    probe: str | None = None
    depth: float | None = None
    f_number: float | None = None
    center_frequency: float | None = None
    bandwidth: float | None = None
    lateral_width: float | None = None
    snr_db: float = SNR_DB

    def build(self, grid: Grid, device: str) -> ImagingSystem:
        """The system, on the tasks' grid."""
        measured = given(pulse_spacing=self.pulse_spacing)
        simulated = given(depth=self.depth, f_number=self.f_number)
        gaussian = given(
            center_frequency=self.center_frequency,
            bandwidth=self.bandwidth,
            lateral_width=self.lateral_width,
        )
        if self.pulse is not None:
            _refuse(gaussian | simulated | given(probe=self.probe), "--pulse")
            samples, own = _read_picture(self.pulse, self.pulse_spacing, "--pulse-spacing")
            return ImagingSystem.measured(samples, own.spacing, grid, snr_db=self.snr_db)
        if self.probe is not None:
            _refuse(gaussian | measured, "--probe")
            from ldgpu.observers.point_response import simulated_system  # this loads Numba

            probe = Probe.preset(self.probe)
            return simulated_system(probe, grid, **simulated, snr_db=self.snr_db, device=device)
        _refuse(measured | simulated, "the Gaussian pulse. Add --probe or --pulse")
        return ImagingSystem.gaussian(grid, **gaussian, snr_db=self.snr_db)


def _refuse(options: dict[str, Any], reason: str) -> None:
    """An option that would change nothing is a mistake."""
    if options:
        raise InputError(f"--{next(iter(options)).replace('_', '-')} does not go with {reason}.")


def _read_picture(
    path: AnyPath, spacing: tuple[float, float] | None, option: str
) -> tuple[np.ndarray, Grid]:
    """A file's one (z, x) array, and its grid: the file's own, if it states one."""

    def spaced(shape: tuple[int, int]) -> Grid:
        if spacing is None:
            raise InputError(f"It does not say how large its pixels are. Give {option} 25um,50um.")
        axial, lateral = (checks.positive(option, step) for step in spacing)
        return Grid(x=centred(shape[1]) * lateral, z=centred(shape[0]) * axial)

    images = read_images(path, grid=spaced, envelope=False)
    stack, *others = images.values()
    if others or len(stack) != 1:
        raise InputError(f"{path} holds several images. Save the one that is meant by itself.")
    return stack[0], even_grid(images.grid)
