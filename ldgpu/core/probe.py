"""The transducer array."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np

from ldgpu.core import checks
from ldgpu.core.errors import InputError


@dataclass(frozen=True, eq=False)
class Probe:
    """An array of elements, in their order along it. x runs along the array and z is depth.

    Attributes:
        positions: (element, 3) centres of the elements, in metres.
        center_frequency: In hertz. None if unknown, as in a file: `load` then estimates it.
        azimuths: (element,) angle of each element's normal from z towards x, in radians.
            The default faces every element along z.
        element_width: Along the array, in metres. None if unknown.
        element_height: In elevation, in metres. None if unknown.
        elevation_focus: Focal depth of the lens, in metres. None for no lens.
        bandwidth: Two-way -6 dB bandwidth, as a fraction of the centre frequency.
        name: Free text.
        assumed: The attributes of a preset that are our assumptions, not published figures.
    """

    positions: np.ndarray
    center_frequency: float | None = None
    _: KW_ONLY
    azimuths: np.ndarray = 0.0  # type: ignore[assignment]
    element_width: float | None = None
    element_height: float | None = None
    elevation_focus: float | None = None
    bandwidth: float | None = None
    name: str = ""
    assumed: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        positions = checks.points("The element positions", self.positions)
        if np.ptp(positions, axis=0).max() > 2:
            raise InputError("The probe is over 2 m wide. Give element positions in metres.")
        azimuths = checks.finite_vector("The element azimuths", self.azimuths)
        if len(azimuths) not in (1, len(positions)):
            raise InputError(f"{len(azimuths)} azimuths do not fit {len(positions)} elements.")
        checks.assign(self, positions=positions, azimuths=np.broadcast_to(azimuths, len(positions)))
        for name in _OPTIONAL_FIGURES:
            if (value := getattr(self, name)) is not None:
                checks.assign(self, **{name: checks.positive(name, value)})
        if self.center_frequency is not None and self.center_frequency < 1e3:
            raise InputError(
                f"A centre frequency of {self.center_frequency:g} Hz is not ultrasound. "
                "Give it in hertz."
            )
        if self.bandwidth is not None and self.bandwidth > 2:
            raise InputError(f"bandwidth is a fraction, such as 0.6, not {self.bandwidth:g}.")

    @classmethod
    def linear(
        cls, elements: int, pitch: float, center_frequency: float | None = None, **figures: Any
    ) -> Self:
        """A flat array, linear or phased, centred on the origin. `pitch` is in metres."""
        x = _offsets(elements, pitch)
        return cls(np.column_stack([x, np.zeros_like(x)]), center_frequency, **figures)

    @classmethod
    def convex(
        cls,
        elements: int,
        pitch: float,
        radius: float,
        center_frequency: float | None = None,
        **figures: Any,
    ) -> Self:
        """A curved array whose face touches the origin. `pitch` is measured along the arc."""
        radius = checks.positive("radius", radius)
        azimuths = _offsets(elements, pitch) / radius
        positions = radius * np.column_stack([np.sin(azimuths), np.cos(azimuths) - 1])
        return cls(positions, center_frequency, azimuths=azimuths, **figures)

    @classmethod
    def preset(cls, name: str) -> Self:
        """A commercial probe by name, such as "L12-3v". See its `assumed` attribute."""
        from ldgpu.core.presets import PRESETS

        spelled = {known.lower(): known for known in PRESETS}.get(str(name).lower(), name)
        figures = PRESETS[checks.one_of("probe", spelled, PRESETS)]
        return (cls.convex if "radius" in figures else cls.linear)(**figures, name=spelled)

    def __len__(self) -> int:
        return len(self.positions)

    def __repr__(self) -> str:
        frequency = f", {self.center_frequency / 1e6:g} MHz" if self.center_frequency else ""
        shape = "convex" if self.is_convex else "flat"
        return f"<Probe {self.name or shape}: {len(self)} x {self.pitch * 1e3:.4g} mm{frequency}>"

    @property
    def pitch(self) -> float:
        """The typical distance between neighbouring elements, in metres."""
        steps = np.linalg.norm(np.diff(self.positions, axis=0), axis=1)
        return float(np.median(steps)) if len(steps) else self.element_width or 0.0

    @property
    def is_convex(self) -> bool:
        """Whether the elements face in different directions."""
        return bool(np.ptp(self.azimuths) > 1e-4)

    @property
    def frequency(self) -> float:
        """The centre frequency, for work that cannot do without it."""
        if self.center_frequency is None:
            raise InputError("The probe has no centre frequency. Give it center_frequency.")
        return self.center_frequency


_OPTIONAL_FIGURES = (
    "center_frequency",
    "element_width",
    "element_height",
    "elevation_focus",
    "bandwidth",
)


def _offsets(elements: int, pitch: float) -> np.ndarray:
    count = checks.whole_number("The number of elements", elements)
    return (np.arange(count) - (count - 1) / 2) * checks.positive("pitch", pitch)
