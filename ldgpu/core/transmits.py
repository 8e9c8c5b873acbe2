"""Transmit schemes. Each says how the elements fire and what wavefronts result."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, fields, replace
from typing import Self

import numpy as np

from ldgpu.core import checks
from ldgpu.core.errors import InputError
from ldgpu.core.probe import Probe
from ldgpu.core.wavefronts import Wavefronts

ON_THE_FACE = 1e-6
"""A source within this many metres of the probe's face counts as lying on it."""


@dataclass(frozen=True, eq=False)
class Transmits(ABC):
    """A sequence of transmits. Every field has a row per transmit, or is None."""

    @abstractmethod
    def amplitudes(self, probe: Probe) -> np.ndarray:
        """(transmit, element) strength with which each element fires; 0 is silent."""

    @abstractmethod
    def wavefronts(self, probe: Probe, sound_speed: float) -> Wavefronts:
        """The waves, on the scheme's clock."""

    def firing_times(self, probe: Probe, sound_speed: float) -> np.ndarray:
        """(transmit, element) time in seconds at which each element fires, on that clock."""
        return self.wavefronts(probe, sound_speed).path_before_focus(probe.positions) / sound_speed

    def count(self, probe: Probe) -> int:
        """The number of transmits."""
        return len(self.amplitudes(probe))

    def select(self, indices: np.ndarray) -> Self:
        """The transmits at `indices`, in that order."""
        values = {item.name: getattr(self, item.name) for item in fields(self)}
        return replace(self, **{name: v[indices] for name, v in values.items() if v is not None})


@dataclass(frozen=True, eq=False)
class SyntheticAperture(Transmits):
    """One element fires at a time. Time zero is the firing.

    Attributes:
        elements: Zero-based index of the element behind each transmit. The default is all.
    """

    elements: np.ndarray | None = None

    def __post_init__(self) -> None:
        if self.elements is not None:
            elements = checks.finite_vector("The firing elements", self.elements)
            if (elements < 0).any() or (elements % 1).any():
                raise InputError("The firing elements must be whole numbers, counted from 0.")
            checks.assign(self, elements=elements.astype(np.intp))

    def firing_elements(self, probe: Probe) -> np.ndarray:
        """(transmit,) index of the element that fires."""
        if self.elements is None:
            return np.arange(len(probe))
        if self.elements.max() >= len(probe):
            raise InputError(
                f"Element {self.elements.max()} fires, but the probe's are 0 to {len(probe) - 1}."
            )
        return self.elements

    def amplitudes(self, probe: Probe) -> np.ndarray:
        return (self.firing_elements(probe)[:, None] == np.arange(len(probe))).astype(np.float64)

    def wavefronts(self, probe: Probe, sound_speed: float) -> Wavefronts:
        elements = self.firing_elements(probe)
        zeros, ends = np.zeros(len(elements)), np.column_stack([elements, elements])
        origin = probe.positions[elements, ::2]
        return Wavefronts(origin, probe.azimuths[elements], zeros, zeros, ends)

    def firing_times(self, probe: Probe, sound_speed: float) -> np.ndarray:
        return np.zeros((self.count(probe), len(probe)))

    def select(self, indices: np.ndarray) -> Self:
        return replace(self, elements=indices) if self.elements is None else super().select(indices)


@dataclass(frozen=True, eq=False)
class _ManyElements(Transmits):
    """Transmits for which a whole aperture fires."""

    apodization: np.ndarray | None = field(default=None, kw_only=True)

    def _check_apodization(self, transmits: int) -> None:
        if self.apodization is None:
            return
        apodization = np.atleast_2d(checks.finite_array("apodization", self.apodization))
        if apodization.ndim != 2 or len(apodization) not in (1, transmits):
            raise InputError(
                f"apodization must have shape ({transmits}, elements), not {apodization.shape}."
            )
        if not apodization.any(axis=1).all():
            raise InputError("No element fires in one of the transmits.")
        shape = (transmits, apodization.shape[1])
        checks.assign(self, apodization=np.broadcast_to(apodization, shape))

    def _amplitudes(self, transmits: int, probe: Probe) -> np.ndarray:
        if self.apodization is None:
            return np.ones((transmits, len(probe)))
        _check_columns("apodization", self.apodization, probe)
        return self.apodization

    def _aperture(self, probe: Probe) -> tuple[np.ndarray, np.ndarray]:
        """The end elements of each transmit's aperture, and the x and z of its middle."""
        fires = self.amplitudes(probe) != 0
        first, last = fires.argmax(axis=1), len(probe) - 1 - fires[:, ::-1].argmax(axis=1)
        middle = probe.positions[(first + last) // 2] + probe.positions[(first + last + 1) // 2]
        return np.column_stack([first, last]), middle[:, ::2] / 2


@dataclass(frozen=True, eq=False)
class PlaneWaves(_ManyElements):
    """Steered plane waves. Time zero is the wave crossing the origin.

    Attributes:
        angles: From z towards x, in radians.
        apodization: (transmit, element) firing strengths. The default fires all alike.
    """

    angles: np.ndarray

    def __post_init__(self) -> None:
        angles = checks.finite_vector("The plane waves' angles", self.angles)
        if np.abs(angles).max() >= np.pi / 2:
            raise InputError(
                f"A plane wave at {np.degrees(np.abs(angles).max()):g} degrees does not leave the "
                "probe. In Python, give angles in radians, not degrees."
            )
        checks.assign(self, angles=angles)
        self._check_apodization(len(angles))

    def amplitudes(self, probe: Probe) -> np.ndarray:
        return self._amplitudes(len(self.angles), probe)

    def wavefronts(self, probe: Probe, sound_speed: float) -> Wavefronts:
        ends, origin = self._aperture(probe)
        lead = origin[:, 0] * np.sin(self.angles) + origin[:, 1] * np.cos(self.angles)
        return Wavefronts(origin, self.angles, np.zeros_like(lead), lead, ends)


@dataclass(frozen=True, eq=False)
class VirtualSources(_ManyElements):
    """Waves that diverge from a point behind the probe, or focus on one in front of it.

    Time zero is the wave crossing the origin.

    Attributes:
        points: (transmit, 3) or (transmit, 2) sources, in the plane y = 0, in metres.
        apodization: (transmit, element) firing strengths. The default fires all alike.
    """

    points: np.ndarray

    def __post_init__(self) -> None:
        points = checks.points("The virtual sources", self.points)
        if np.abs(points[:, 1]).max() > ON_THE_FACE:
            raise InputError("The virtual sources must lie in the image plane, y = 0.")
        checks.assign(self, points=points)
        self._check_apodization(len(points))

    def amplitudes(self, probe: Probe) -> np.ndarray:
        return self._amplitudes(len(self.points), probe)

    def wavefronts(self, probe: Probe, sound_speed: float) -> Wavefronts:
        sources = self.points[:, ::2]
        offsets = sources[:, None] - probe.positions[:, ::2]
        nearest = np.linalg.norm(offsets, axis=2).argmin(axis=1)
        facing = np.column_stack([np.sin(probe.azimuths), np.cos(probe.azimuths)])[nearest]
        height = (offsets[np.arange(len(sources)), nearest] * facing).sum(axis=1)
        if (np.abs(height) < ON_THE_FACE).any():
            raise InputError(
                "A virtual source lies on the probe's face, so its wave neither diverges nor "
                "focuses. Single-element transmits are a SyntheticAperture."
            )
        sign = np.sign(height)  # +1 where the wave focuses
        ends, origin = self._aperture(probe)
        axis = sign[:, None] * (sources - origin)
        distance = np.linalg.norm(axis, axis=1)
        lead = sign * (np.linalg.norm(sources, axis=1) - distance)
        return Wavefronts(origin, np.arctan2(*axis.T), sign / distance, lead, ends)


@dataclass(frozen=True, eq=False)
class ElementDelays(_ManyElements):
    """Transmits given by their elements' firing times. Time zero is the zero of the delays.

    The beamformer fits a plane, diverging or focused wave to each transmit.

    Attributes:
        delays: (transmit, element) in seconds. NaN marks a silent element.
        apodization: (transmit, element) firing strengths. The default fires all alike.
    """

    delays: np.ndarray

    def __post_init__(self) -> None:
        given = np.atleast_2d(self.delays)
        silent = np.isnan(given) if given.dtype.kind == "f" else np.zeros(given.shape, bool)
        delays = checks.finite_array("The element delays", np.where(silent, 0, given))
        if delays.ndim != 2 or not delays.size:
            raise InputError(f"delays must have shape (transmit, element), not {delays.shape}.")
        checks.assign(self, delays=delays)
        self._check_apodization(len(delays))
        if self.apodization is not None and self.apodization.shape != delays.shape:
            raise InputError(
                f"apodization {self.apodization.shape} and delays {delays.shape} differ in shape."
            )
        if silent.any():
            strengths = 1.0 if self.apodization is None else self.apodization
            checks.assign(self, apodization=np.where(silent, 0.0, strengths))
            self._check_apodization(len(delays))

    def amplitudes(self, probe: Probe) -> np.ndarray:
        _check_columns("delays", self.delays, probe)
        return self._amplitudes(len(self.delays), probe)

    def firing_times(self, probe: Probe, sound_speed: float) -> np.ndarray:
        return self.delays

    def wavefronts(self, probe: Probe, sound_speed: float) -> Wavefronts:
        from ldgpu.core.wavefront_fit import fit_wavefronts

        ends, origin = self._aperture(probe)
        fires = self.amplitudes(probe) != 0
        return fit_wavefronts(probe, self.delays, fires, sound_speed, origin, ends)


def _check_columns(name: str, table: np.ndarray, probe: Probe) -> None:
    if table.shape[1] != len(probe):
        raise InputError(
            f"The transmits' {name} cover {table.shape[1]} elements, but the probe has "
            f"{len(probe)}."
        )
