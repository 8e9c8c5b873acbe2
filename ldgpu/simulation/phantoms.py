"""What is imaged: given scatterers, or speckle that is drawn anew for each realization."""

import math
from abc import ABC, abstractmethod
from dataclasses import KW_ONLY, dataclass

import numpy as np

from ldgpu.core import checks
from ldgpu.core.errors import InputError
from ldgpu.simulation.acoustics import Acoustics

Triple = tuple[float, float, float]
Cloud = tuple[np.ndarray, np.ndarray]
"""(n, 3) positions and (n,) amplitudes. There may be none."""

_BYTES_PER_SCATTERER = 160  # the scatterers, and the copies that sorting them into groups makes


class Phantom(ABC):
    """Scatterers inside a box, in parts whose echoes are weighted by `gains` and added."""

    @property
    @abstractmethod
    def extent(self) -> np.ndarray:
        """(2, 3) lowest and highest corner of the box, in metres."""

    @property
    def gains(self) -> tuple[float, ...]:
        """The factor on each part's amplitudes."""
        return (1.0,)

    @abstractmethod
    def check(self, acoustics: Acoustics) -> None:
        """Refuse a phantom that cannot be simulated with this probe."""

    @abstractmethod
    def parts(self, acoustics: Acoustics, random: np.random.Generator) -> list[Cloud]:
        """The scatterers of one realization."""


@dataclass(frozen=True, eq=False)
class Scatterers(Phantom):
    """Point scatterers, the same in every realization.

    Attributes:
        positions: (n, 3) rows of x, y, z in metres, or (n, 2) rows of x, z.
        amplitudes: (n,) real strengths, or one for all.
    """

    positions: np.ndarray
    amplitudes: np.ndarray

    def __init__(self, positions: object, amplitudes: object = 1.0) -> None:
        points = checks.points("The scatterers' positions", positions)
        strengths = checks.finite_vector("The scatterers' amplitudes", amplitudes)
        if len(strengths) not in (1, len(points)):
            raise InputError(f"{len(strengths)} amplitudes do not fit {len(points)} scatterers.")
        checks.assign(self, positions=points, amplitudes=np.broadcast_to(strengths, len(points)))
        _check_metres(self.extent)

    def __len__(self) -> int:
        return len(self.positions)

    def __repr__(self) -> str:
        return f"<Scatterers: {len(self):,}>"

    @property
    def extent(self) -> np.ndarray:
        return np.array([self.positions.min(axis=0), self.positions.max(axis=0)])

    def check(self, acoustics: Acoustics) -> None:
        acoustics.check_in_front(self.positions)

    def parts(self, acoustics: Acoustics, random: np.random.Generator) -> list[Cloud]:
        return [(self.positions, self.amplitudes)]


@dataclass(frozen=True, eq=False)
class _Speckle(Phantom):
    """A box of uniformly placed scatterers with standard normal amplitudes."""

    _: KW_ONLY
    size: Triple = (10e-3, 3e-3, 10e-3)
    center: Triple = (0.0, 0.0, 20e-3)
    density: float = 20.0

    def __post_init__(self) -> None:
        size, center = _triple("size", self.size), _triple("center", self.center)
        if min(size[0], size[2]) <= 0 or size[1] < 0:
            raise InputError(f"The phantom's size must be positive, or zero in y, not {size}.")
        density = checks.positive("density", self.density)
        checks.assign(self, size=size, center=center, density=density)
        _check_metres(self.extent)

    @property
    def extent(self) -> np.ndarray:
        return self.center + np.outer([-0.5, 0.5], self.size)

    def count(self, acoustics: Acoustics) -> int:
        """How many scatterers give `density` to a resolution cell at the centre.

        The cell is wavelength * range / aperture across and in elevation, and half a wavelength
        over the fractional bandwidth deep. A phantom that is thinner than it counts as one layer.
        """
        probe, wavelength = acoustics.probe, acoustics.wavelength
        distance = math.dist(self.center, probe.positions[len(probe) // 2])
        aperture = math.dist(probe.positions[0], probe.positions[-1]) + probe.pitch
        across = self.size[0] * aperture / (wavelength * distance)
        layers = self.size[1] * acoustics.height / (wavelength * distance)
        deep = self.size[2] * 2 * (probe.bandwidth or 0) / wavelength
        return math.ceil(self.density * max(across, 1) * max(layers, 1) * max(deep, 1))

    def check(self, acoustics: Acoustics) -> None:
        low, high = self.extent
        acoustics.check_in_front(np.linspace(low, [high[0], low[1], low[2]], 257))
        count = self.count(acoustics)
        advice = "Lower the phantom's size or density."
        checks.fits_in_memory(f"{count:,} scatterers", count * _BYTES_PER_SCATTERER, advice)

    def _draw(self, acoustics: Acoustics, random: np.random.Generator) -> Cloud:
        count, (low, high) = self.count(acoustics), self.extent
        return random.uniform(low, high, (count, 3)), random.standard_normal(count)


@dataclass(frozen=True)
class LesionPhantom(_Speckle):
    """Speckle with a cylinder along y at its centre: by default, that of Hyun et al. (2022), IV-A.

    Attributes:
        contrast_db: Of the lesion against the background. -inf is anechoic, and 0 is no lesion.
        radius: Of the lesion, in metres.
        size: In x, y and z, in metres. A y of 0 gives a cheaper phantom, in the image plane.
        center: x, y and z, in metres.
        density: Scatterers to a resolution cell.
    """

    contrast_db: float = -6.0
    _: KW_ONLY
    radius: float = 1.5e-3

    def __post_init__(self) -> None:
        super().__post_init__()
        anechoic = isinstance(self.contrast_db, float | np.floating) and self.contrast_db == -np.inf
        contrast = -math.inf if anechoic else checks.number("contrast_db", self.contrast_db)
        if contrast > 120:
            raise InputError(f"contrast_db must be 120 or less, not {contrast:g}.")
        checks.assign(self, contrast_db=contrast, radius=checks.positive("radius", self.radius))
        if 2 * self.radius > min(self.size[0], self.size[2]):
            raise InputError(
                f"A lesion of radius {self.radius * 1e3:g} mm does not fit in the phantom's "
                f"{self.size[0] * 1e3:g} x {self.size[2] * 1e3:g} mm. Lower the radius."
            )

    @property
    def gains(self) -> tuple[float, ...]:
        return 1.0, 10 ** (self.contrast_db / 20)

    def parts(self, acoustics: Acoustics, random: np.random.Generator) -> list[Cloud]:
        positions, amplitudes = self._draw(acoustics, random)
        inside = np.hypot(*(positions - self.center)[:, ::2].T) < self.radius
        return [(positions[part], amplitudes[part]) for part in (~inside, inside)]


@dataclass(frozen=True, eq=False)
class EchogenicityMap(_Speckle):
    """Speckle whose strength follows a map, whose pixels fill the box edge to edge.

    Attributes:
        amplitudes: (z, x) or (z, y, x) factors on the scatterers' amplitudes, which are the square
            root of the backscattered power. A (z, x) map holds at every y.
        size, center, density: As for `LesionPhantom`.
    """

    amplitudes: np.ndarray

    def __post_init__(self) -> None:
        super().__post_init__()
        values = checks.finite_array("The echogenicity map", self.amplitudes)
        if values.ndim not in (2, 3) or not values.size:
            raise InputError(f"The map must have shape (z, x) or (z, y, x), not {values.shape}.")
        if values.min() < 0:
            raise InputError("The map holds negative values. Give amplitudes, not decibels.")
        checks.assign(self, amplitudes=values)

    def __repr__(self) -> str:
        box = f"size={self.size}, center={self.center}, density={self.density}"
        return f"<EchogenicityMap {self.amplitudes.shape}: {box}>"

    def parts(self, acoustics: Acoustics, random: np.random.Generator) -> list[Cloud]:
        positions, amplitudes = self._draw(acoustics, random)
        values = self.amplitudes.reshape(len(self.amplitudes), -1, self.amplitudes.shape[-1]).T
        shares = (positions - self.extent[0]) / np.where(self.size, self.size, 1)
        voxels = np.minimum(shares * values.shape, np.subtract(values.shape, 1)).astype(np.intp)
        return [(positions, amplitudes * values[tuple(voxels.T)])]


def _triple(name: str, value: object) -> Triple:
    values = checks.finite_vector(f"The phantom's {name}", value).tolist()
    if len(values) != 3:
        raise InputError(f"The phantom's {name} must be x, y and z, not {len(values)} numbers.")
    return values[0], values[1], values[2]


def _check_metres(extent: np.ndarray) -> None:
    if (farthest := np.abs(extent).max()) > 2:
        raise InputError(f"The phantom reaches {farthest:g} m from the probe. Give it in metres.")
