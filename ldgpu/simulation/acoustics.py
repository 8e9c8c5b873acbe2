"""The physical model: a probe with every figure known, its pulse, and the medium.

At wavenumber k, an element answers a point with the Rayleigh-Sommerfeld integral

    H = mean over its face of  obliquity * exp(-i k (R - lens) - attenuation * R) / R

where R is the distance to the point. The echo from element i to element j is the pulse's spectrum
times the sum over scatterers of ``amplitude * H_i * H_j``.
"""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ldgpu.core import checks
from ldgpu.core.errors import InputError
from ldgpu.core.probe import Probe
from ldgpu.simulation.pulses import GaussianPulse, Pulse

BAFFLES = ("rigid", "soft")


@dataclass(frozen=True, eq=False)
class Acoustics:
    """Everything that shapes an echo, in SI units. `Acoustics.of` builds it from users' values.

    Attributes:
        loss: Attenuation one way, in nepers a metre and hertz.
        soft: Whether the baffle is soft, so that the obliquity is a cosine and not 1.
    """

    probe: Probe
    pulse: Pulse
    sound_speed: float
    loss: float
    soft: bool

    @classmethod
    def of(
        cls, probe: Probe, pulse: Pulse | None, sound_speed: float, attenuation: float, baffle: str
    ) -> "Acoustics":
        """Check the values, and assume those figures of the probe that are unknown."""
        if not isinstance(probe, Probe):
            raise InputError('The probe must be a Probe, such as Probe.preset("L12-3v").')
        if not (pulse is None or isinstance(pulse, Pulse)):
            raise InputError("The pulse must be a Waveform(samples, sampling_frequency), or None.")
        if not 50 <= (sound_speed := checks.positive("sound_speed", sound_speed)) <= 50_000:
            raise InputError(f"A sound speed of {sound_speed:g} is not in metres a second.")
        probe = _completed(probe, sound_speed / probe.frequency)
        pulse = pulse or GaussianPulse(probe.frequency, probe.bandwidth or 0)
        if not pulse.band[0] < probe.frequency < pulse.band[1]:
            raise InputError(
                f"The pulse holds nothing at the probe's {probe.frequency / 1e6:g} MHz. Check the "
                "waveform's sampling frequency."
            )
        loss = checks.non_negative("attenuation", attenuation) * math.log(10) / 20 * 1e2 / 1e6
        soft = checks.one_of("baffle", baffle, BAFFLES) == "soft"
        return cls(probe, pulse, sound_speed, loss, soft)

    @property
    def wavelength(self) -> float:
        return self.sound_speed / self.probe.frequency

    @property
    def width(self) -> float:
        return self.probe.element_width or 0.0

    @property
    def height(self) -> float:
        return self.probe.element_height or 0.0

    def lens(self, heights: np.ndarray) -> np.ndarray:
        """The path that a thin lens saves at these heights on an element: none at its middle."""
        focus = self.probe.elevation_focus
        return np.hypot(focus, heights) - focus if focus else np.zeros_like(heights)

    def reach(self, low: np.ndarray, high: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(..., element) least and greatest distance to boxes with (..., 3) corners."""
        below = low[..., None, :] - self.probe.positions
        above = self.probe.positions - high[..., None, :]
        nearest = np.linalg.norm(np.maximum(np.maximum(below, above), 0), axis=-1)
        return nearest, np.linalg.norm(np.minimum(below, above), axis=-1)

    def paths(self, low: np.ndarray, high: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(element,) bounds on the path from any part of each face, through the lens, to a box."""
        heights = np.linspace(-0.5, 0.5, 9) * self.height
        shifts = np.outer(heights, [0, 1, 0])
        nearest, farthest = self.reach(low - shifts, high - shifts)
        lens = self.lens(heights)[:, None]
        half = self.width / 2
        return (nearest - lens).min(axis=0) - half, (farthest - lens).max(axis=0) + half

    def strengths(self, frequencies: np.ndarray, distance: float) -> np.ndarray:
        """The pulse's spectrum after the way to this distance and back, relative to its peak."""
        nepers = 2 * distance * self.loss * np.abs(frequencies)
        strengths = np.abs(self.pulse.spectrum(frequencies)) * np.exp(nepers.min() - nepers)
        return strengths / strengths.max()

    def span(self, distance: float) -> tuple[float, float]:
        """The times between which the pulse lies after that way, in seconds.

        Attenuation puts a cusp in the spectrum at zero, and so gives the pulse the tails of a
        Lorentzian. They are kept until what is left of them is under 1% of the echo, in L2.
        """
        first, last = self.pulse.span
        if not self.loss:
            return first, last
        cusp = self.strengths(np.linspace(0, self.probe.frequency, 16), distance)[0]
        tail = distance * self.loss / np.pi * (100 * cusp) ** (2 / 3)
        return first - tail, last + tail

    def check_in_front(self, points: np.ndarray) -> None:
        """Refuse (n, 3) points that are not a wavelength in front of their nearest element."""
        elements, azimuths = self.probe.positions[:, ::2], self.probe.azimuths
        normals = np.column_stack([np.sin(azimuths), np.cos(azimuths)])
        close = points[points[:, 2] < elements[:, 1].max() + self.wavelength]
        for first in range(0, len(close), 4096):
            offsets = close[first : first + 4096, None, ::2] - elements
            nearest = (offsets**2).sum(axis=2).argmin(axis=1)
            heights = (offsets[np.arange(len(nearest)), nearest] * normals[nearest]).sum(axis=1)
            if heights.min() < self.wavelength:
                x, _, z = close[first + heights.argmin()] * 1e3
                raise InputError(
                    f"The phantom reaches x = {x:.3g} mm, z = {z:.3g} mm, which is on or behind "
                    f"the array. Keep it a wavelength ({self.wavelength * 1e3:.2g} mm) in front."
                )


def _completed(probe: Probe, wavelength: float) -> Probe:
    """The probe, with the proportions of a typical linear array for the figures that it lacks."""
    typical = {
        "bandwidth": 0.6,
        "element_width": 0.85 * (probe.pitch or wavelength),
        "element_height": 26 * wavelength,
    }
    if probe.element_height is None:  # a known height with no focus means no lens
        typical["elevation_focus"] = 104 * wavelength
    missing: dict[str, Any] = {k: v for k, v in typical.items() if getattr(probe, k) is None}
    probe = replace(probe, **missing, assumed=(*probe.assumed, *missing))
    if max(probe.element_width or 0, probe.element_height or 0) > 500 * wavelength:
        raise InputError("The elements are over 500 wavelengths across. Give their size in metres.")
    return probe
