"""Tasks: pairs of variance maps that can be set to any contrast, to make them easy or hard."""

from abc import ABC, abstractmethod
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from scipy.optimize import brentq
from scipy.special import ndtr

from ldgpu.core import checks
from ldgpu.core.errors import InputError
from ldgpu.core.grid import Grid
from ldgpu.observers.maps import SQUARE_MILLIMETRE, VarianceMaps, centred, even_grid, task_grid

LESION_TASKS = ("detection", "eccentricity", "soft_boundary", "spiculation", "interior_level")
"""The tasks of Abbey 2006, which numbers them from 1 in this order."""

_DEEPEST_DROP = 0.99  # the share of its variance that a pixel may lose as the contrast grows


class Task(ABC):
    """A fixed benign map, and a malignant one that departs from it as one parameter grows."""

    name: str
    grid: Grid

    @property
    def label(self) -> int | str:
        """What stands in the ``task`` column of tables."""
        return self.name

    @property
    @abstractmethod
    def is_linear(self) -> bool:
        """Whether the difference of the maps keeps its shape at every contrast."""

    @property
    @abstractmethod
    def largest_parameter(self) -> float:
        """How far the malignant map can depart."""

    @abstractmethod
    def maps_at(self, parameter: float) -> VarianceMaps:
        """The maps at a value of the task's own parameter. They are equal at 0."""

    @abstractmethod
    def settings(self) -> dict[str, Any]:
        """What defines the task, as JSON values."""

    @cached_property
    def largest_contrast(self) -> float:
        """The contrast of the easiest form of the task, in square metres."""
        return self.maps_at(self.largest_parameter).contrast

    def maps(self, contrast: float) -> VarianceMaps:
        """The maps that have the given object contrast, in square metres."""
        share = checks.non_negative("The contrast", contrast) / self.largest_contrast
        if share > 1:
            raise InputError(
                f"The task {self.name!r} has contrasts up to "
                f"{self.largest_contrast / SQUARE_MILLIMETRE:.3g} mm², not "
                f"{contrast / SQUARE_MILLIMETRE:.3g} mm². In Python, a contrast is in m²."
            )
        if not self.is_linear and 0 < share < 1:
            largest = self.largest_parameter
            share = brentq(lambda s: self.maps_at(s * largest).contrast - contrast, 0, 1, rtol=1e-9)
        return self.maps_at(share * self.largest_parameter)


@dataclass(frozen=True, eq=False)
class LesionTask(Task):
    """One of the five tasks of Abbey 2006, with the lesion in the middle of the grid.

    The benign lesion is a dark disc, except in detection, where there is none. The parameter is:

    - detection: the share of the variance that the disc loses;
    - eccentricity: a, where the lateral radius grows and the axial one shrinks by 1 + a;
    - soft_boundary: the standard deviation of the edge's blur, in metres;
    - spiculation: the height of the spicules, in metres;
    - interior_level: the variance that the interior gains.

    Attributes:
        name: One of those five. The task's number, 1 to 5, is accepted too.
        grid: Where the object's pixels are.
        radius: Of the disc, in metres.
        interior: The disc's variance, as a share of the background's.
        spicules: How many there are.
    """

    name: str
    grid: Grid = field(default_factory=task_grid)
    _: KW_ONLY
    radius: float = 1.5e-3
    interior: float = 0.01
    spicules: int = 16

    def __post_init__(self) -> None:
        numbered = {str(number): name for number, name in enumerate(LESION_TASKS, start=1)}
        checks.assign(
            self,
            name=checks.one_of("task", numbered.get(str(self.name), self.name), LESION_TASKS),
            grid=even_grid(self.grid),
            radius=checks.positive("The lesion's radius", self.radius),
            interior=checks.positive("The interior's variance", self.interior),
            spicules=checks.whole_number("The number of spicules", self.spicules),
        )
        if self.interior >= 1:
            raise InputError(
                f"The interior's variance must be below the background's 1, not {self.interior:g}."
            )
        smallest, largest = max(self.grid.spacing), 0.8 * self._room
        if not smallest <= self.radius <= largest:
            raise InputError(
                f"On this grid the lesion's radius must lie between {smallest * 1e3:.3g} and "
                f"{largest * 1e3:.3g} mm, not {self.radius * 1e3:.3g} mm."
            )

    @property
    def label(self) -> int:
        return LESION_TASKS.index(self.name) + 1

    @property
    def is_linear(self) -> bool:
        return self.name in ("detection", "interior_level")

    @property
    def largest_parameter(self) -> float:
        margin = self._room - self.radius
        return {
            "detection": _DEEPEST_DROP,
            "eccentricity": min(1.0, margin / self.radius),
            "soft_boundary": min(self.radius / 2, margin / 3),
            "spiculation": min(self.radius / 2, margin),
            "interior_level": 1 - self.interior,
        }[self.name]

    def maps_at(self, parameter: float) -> VarianceMaps:
        angle, disc, darkness = self._polar[1], self._disc, 1 - self.interior
        match self.name:
            case "detection":
                return VarianceMaps(np.ones_like(disc), 1 - parameter * disc, self.grid)
            case "eccentricity":
                stretch = 1 + parameter
                ellipse = self.radius / np.hypot(np.cos(angle) * stretch, np.sin(angle) / stretch)
                lesion = darkness * self._inside(ellipse)
            case "soft_boundary":
                lesion = darkness * self._inside(self.radius, blur=parameter)
            case "spiculation":
                spicules = parameter * np.cos(self.spicules * angle)
                lesion = darkness * self._inside(self.radius + spicules)
            case _:
                lesion = (darkness - parameter) * disc
        return VarianceMaps(1 - darkness * disc, 1 - lesion, self.grid)

    def settings(self) -> dict[str, Any]:
        shape = {"radius_m": self.radius, "interior": self.interior, "spicules": self.spicules}
        return {"name": self.name, **shape}

    @property
    def _room(self) -> float:
        """From the centre to the nearest edge of the grid."""
        return min(np.ptp(self.grid.z), np.ptp(self.grid.x)) / 2

    @cached_property
    def _polar(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each pixel's distance from the centre, angle from z, and radial standard deviation."""
        (rows, columns), (axial, lateral) = self.grid.shape, self.grid.spacing
        z, x = centred(rows)[:, None] * axial, centred(columns) * lateral
        angle = np.arctan2(x, z)
        width = np.hypot(axial * np.cos(angle), lateral * np.sin(angle)) / np.sqrt(12)
        return np.hypot(z, x), angle, width

    @cached_property
    def _disc(self) -> np.ndarray:
        return self._inside(self.radius)

    def _inside(self, boundary: np.ndarray | float, blur: float = 0.0) -> np.ndarray:
        """The share of each pixel within `boundary`. Thresholds are far below one pixel."""
        distance, _, width = self._polar
        return ndtr((boundary - distance) / np.hypot(width, blur))


@dataclass(frozen=True, eq=False)
class MapTask(Task):
    """Any pair of maps as a task. The parameter scales their difference: 1 is the pair as given.

    It may grow until some pixel has lost 99% of its variance, or has a hundred times as much.
    """

    given: VarianceMaps
    name: str = "maps"
    grid: Grid = field(init=False)

    def __post_init__(self) -> None:
        if not isinstance(self.given, VarianceMaps):
            raise InputError("A MapTask takes VarianceMaps(benign, malignant, grid).")
        if self.given.contrast == 0:
            raise InputError("The two maps are equal, so no contrast can tell them apart.")
        checks.assign(self, grid=self.given.grid, name=str(self.name))

    @property
    def is_linear(self) -> bool:
        return True

    @property
    def largest_parameter(self) -> float:
        change = self.given.difference / self.given.benign
        return max(1.0, 1 / max(-change.min() / _DEEPEST_DROP, change.max() / 99))

    def maps_at(self, parameter: float) -> VarianceMaps:
        benign = self.given.benign
        return VarianceMaps(benign, benign + parameter * self.given.difference, self.grid)

    def settings(self) -> dict[str, Any]:
        return {"name": self.name, "given_contrast_mm2": self.given.contrast / SQUARE_MILLIMETRE}
