"""The choices that shape the focusing pass."""

from dataclasses import dataclass, replace
from typing import Self

from ldgpu.core import checks


@dataclass(frozen=True)
class Focusing:
    """How echoes are weighted and interpolated. `ldgpu.beamform` describes the attributes."""

    f_number: float | None = None
    taper: float = 0.25
    oversampling: float = 4.0

    def __post_init__(self) -> None:
        if self.f_number is not None:
            checks.assign(self, f_number=checks.non_negative("f_number", self.f_number))
        checks.assign(
            self,
            taper=checks.share("taper", self.taper),
            oversampling=checks.positive("oversampling", self.oversampling),
        )

    def settled(self, *, steers: bool) -> Self:
        """With an f-number. It is 1, unless that would blind a phased array beyond 27 degrees."""
        return self if self.f_number is not None else replace(self, f_number=0.0 if steers else 1.0)
