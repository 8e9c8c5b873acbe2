"""The grid and the regions that suit a lesion phantom."""

import math

import numpy as np

from ldgpu.core.grid import Grid
from ldgpu.core.regions import Disc, Region, Ring
from ldgpu.simulation.phantoms import LesionPhantom


def phantom_grid(phantom: LesionPhantom, wavelength: float) -> Grid:
    """The whole phantom, in pixels of a quarter wavelength."""
    x, _, z = (
        np.linspace(low, high, math.ceil(4 * (high - low) / wavelength))
        for low, high in phantom.extent.T
    )
    return Grid(x, z)


def phantom_regions(phantom: LesionPhantom) -> dict[str, Region]:
    """A disc and a ring that keep clear of the lesion's edge, and a wider ring of speckle.

    For the default phantom their radii are 1.2 mm, 1.8 to 3.2 mm, and 1.8 to 4.2 mm. The rings are
    left out where the lesion leaves no room for them.
    """
    (x, _, z), radius = phantom.center, phantom.radius
    room = 0.42 * min(phantom.size[::2])  # speckle fades towards the phantom's faces
    rings = {
        role: Ring(x, z, 1.2 * radius, min(outer, room))
        for role, outer in (("background", radius * 3.2 / 1.5), ("speckle", 2.8 * radius))
        if 1.3 * radius <= room
    }
    return {"lesion": Disc(x, z, 0.8 * radius), **rings}
