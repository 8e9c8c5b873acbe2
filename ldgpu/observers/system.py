"""The imaging system: a pulse that blurs the object, and white noise (Abbey 2006, eq. 2.1)."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import fft

from ldgpu.core import checks
from ldgpu.core.errors import InputError
from ldgpu.core.grid import Grid
from ldgpu.observers import pulses
from ldgpu.observers.maps import even_grid, grid_values, task_grid

SNR_DB = 45.5
"""The signal-to-noise ratio of Abbey 2006."""

_SNR_LIMIT_DB = 100  # single precision rounds at about -130 dB


@dataclass(frozen=True, eq=False)
class ImagingSystem:
    """Turns an object f into RF data g = Hf + n, by circular convolution on the object's grid.

    Make one with `gaussian`, `measured` or `ldgpu.simulated_system`.

    Attributes:
        grid: Of the object, and of the RF data.
        pulse: The (z, x) RF response to a point at row z // 2, column x // 2, in any unit.
        snr_db: The variance of the background's echo over that of the noise.
        origin: Where the pulse came from, as JSON values.
    """

    grid: Grid
    pulse: np.ndarray = field(repr=False)
    _: KW_ONLY
    snr_db: float = SNR_DB
    origin: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        pulse = grid_values("The pulse", self.pulse, even_grid(self.grid))
        if not pulse.any():
            raise InputError("The pulse is zero everywhere.")
        snr_db = checks.number("The SNR", self.snr_db)
        if abs(snr_db) > _SNR_LIMIT_DB:
            raise InputError(f"The SNR must be within ±{_SNR_LIMIT_DB} dB, not {snr_db:g} dB.")
        checks.assign(self, pulse=pulse, snr_db=snr_db)

    @classmethod
    def gaussian(
        cls,
        grid: Grid | None = None,
        *,
        center_frequency: float = 7.2e6,
        bandwidth: float = 0.517,
        lateral_width: float = 0.38e-3,
        sound_speed: float = 1540.0,
        snr_db: float = SNR_DB,
    ) -> Self:
        """A Gaussian pulse, by default with the frequency and bandwidth of Abbey 2006.

        Args:
            grid: By default that of `task_grid`.
            center_frequency: In hertz.
            bandwidth: The FWHM of the amplitude spectrum, as a share of the centre frequency.
            lateral_width: The FWHM of the amplitude across the beam, in metres.
            sound_speed: In metres a second.
            snr_db: The variance of the background's echo over that of the noise.
        """
        grid = even_grid(grid or task_grid())
        shape = {
            "center_frequency_hz": checks.positive("The centre frequency", center_frequency),
            "bandwidth": checks.positive("The bandwidth", bandwidth),
            "lateral_width_m": checks.positive("The lateral width", lateral_width),
            "sound_speed_m_s": checks.positive("The sound speed", sound_speed),
        }
        if shape["bandwidth"] > 2:
            raise InputError(f"The bandwidth is a share, such as 0.6, not {bandwidth:g}.")
        pulse = pulses.gaussian_pulse(grid, *shape.values())
        return cls(grid, pulse, snr_db=snr_db, origin={"pulse": "gaussian", **shape})

    @classmethod
    def measured(
        cls,
        pulse: Any,
        spacing: tuple[float, float],
        grid: Grid | None = None,
        *,
        snr_db: float = SNR_DB,
    ) -> Self:
        """A measured (z, x) RF response to one point, with its (axial, lateral) spacing in metres.

        It is centred, resampled to the grid, and cleared of frequencies that hold only noise.
        """
        grid = even_grid(grid or task_grid())
        resampled = pulses.resampled_pulse(grid, pulse, spacing)
        origin = {"pulse": "measured", "pulse_spacing_m": [float(step) for step in spacing]}
        return cls(grid, resampled, snr_db=snr_db, origin=origin)

    @cached_property
    def transfer(self) -> np.ndarray:
        """The pulse's (z, x) Fourier transform, with a peak of 1."""
        transfer = fft.fft2(fft.ifftshift(self.pulse / np.abs(self.pulse).max()))
        transfer /= np.abs(transfer).max()
        # Rounding residue would become denormal numbers in single precision, which are slow.
        return np.where(np.abs(transfer) > 1e-10, transfer, 0)

    @cached_property
    def noise_variance(self) -> float:
        """Of each RF sample, for an object whose background has a variance of 1."""
        return 10 ** (-self.snr_db / 10) * float(np.mean(np.abs(self.transfer) ** 2))

    @property
    def power(self) -> np.ndarray:
        """The (z, x) power spectrum of RF data from the background, noise included."""
        return np.abs(self.transfer) ** 2 + self.noise_variance

    @property
    def passband(self) -> np.ndarray:
        """The echo's share of `power`. The ideal observer of RF data depends on nothing else."""
        return np.abs(self.transfer) ** 2 / self.power

    @property
    def wiener_filter(self) -> np.ndarray:
        """Eq. 2.2, with the conjugate that a pulse with any phase needs."""
        return self.transfer.conj() / self.power

    @property
    def image_grid(self) -> Grid:
        """That of its envelope images."""
        return envelope_grid(self.grid)

    def settings(self) -> dict[str, Any]:
        """What defines the system, as JSON values."""
        grid = {"shape": list(self.grid.shape), "spacing_m": list(self.grid.spacing)}
        return {**self.origin, "snr_db": self.snr_db, **grid}

    def check_grid(self, grid: Grid) -> None:
        """Refuse a task or maps whose pixels are not this system's."""
        same_spacing = np.allclose(grid.spacing, self.grid.spacing, rtol=1e-6, atol=0)
        if grid.shape != self.grid.shape or not same_spacing:
            raise InputError(
                f"The maps lie on {grid}, and the imaging system on {self.grid}. Give both the "
                "same grid."
            )


def envelope_grid(grid: Grid) -> Grid:
    """Envelope images keep every second row of the RF `grid`."""
    return Grid(x=grid.x, z=grid.z[::2])
