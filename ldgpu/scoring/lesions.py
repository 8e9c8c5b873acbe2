"""Pairing the lesions that a user names with their backgrounds, on one grid."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ldgpu.core.errors import InputError
from ldgpu.core.grid import AnyGrid
from ldgpu.core.regions import Region, as_region
from ldgpu.scoring.pixels import RegionPair
from ldgpu.scoring.resolution import SpeckleRegion


@dataclass(frozen=True, eq=False)
class Lesion:
    """A named lesion, its background, and the region in which speckle is measured."""

    name: str
    regions: dict[str, Region]
    grid: AnyGrid

    @cached_property
    def masks(self) -> tuple[np.ndarray, np.ndarray]:
        """Of the lesion and of its background."""
        return self.regions["lesion"].mask(self.grid), self.regions["background"].mask(self.grid)

    @cached_property
    def pair(self) -> RegionPair:
        """The pixels of both."""
        masks = self.masks
        try:
            return RegionPair.from_masks(*masks, self.grid.shape)
        except InputError as error:
            raise InputError(f"Cannot score lesion {self.name}. {error}") from error

    @cached_property
    def speckle(self) -> SpeckleRegion:
        """Where speckle size is measured."""
        mask, lesion = self.regions["speckle"].mask(self.grid), self.masks[0]
        if (mask & lesion).any() and (mask & ~lesion).any():
            raise InputError("The speckle region must be uniform, but crosses the lesion's edge.")
        return SpeckleRegion(mask, self.grid)

    def describe(self) -> dict[str, str]:
        """The name and the regions, as text."""
        return {"name": self.name} | {role: str(each) for role, each in self.regions.items()}


def paired_regions(lesion: Any, background: Any, speckle: Any, grid: AnyGrid) -> list[Lesion]:
    """Each lesion with the background and speckle region of its place or name, or the only one."""
    lesions = _named(lesion)
    if not lesions:
        raise InputError("There is no lesion to score.")
    backgrounds = _one_each("background", background, list(lesions))
    speckles = backgrounds if speckle is None else _one_each("speckle", speckle, list(lesions))
    return [
        Lesion(name, {"lesion": inside, "background": outside, "speckle": plain}, grid)
        for (name, inside), outside, plain in zip(
            lesions.items(), backgrounds, speckles, strict=True
        )
    ]


def _named(regions: Any) -> dict[str, Region]:
    if isinstance(regions, Mapping):
        return {str(name): as_region(region) for name, region in regions.items()}
    is_list = isinstance(regions, list | tuple) and all(np.ndim(each) != 1 for each in regions)
    listed = regions if is_list else [regions]
    return {str(number): as_region(region) for number, region in enumerate(listed, start=1)}


def _one_each(role: str, regions: Any, names: list[str]) -> list[Region]:
    named = _named(regions)
    if len(named) == 1:
        return list(named.values()) * len(names)
    if isinstance(regions, Mapping) and set(named) == set(names):
        return [named[name] for name in names]
    if isinstance(regions, Mapping) or len(named) != len(names):
        raise InputError(
            f"The {len(named)} {role} regions do not match the lesions ({', '.join(names)}). "
            "Give one for all, or one for each."
        )
    return list(named.values())
