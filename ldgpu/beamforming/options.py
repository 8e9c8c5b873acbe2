"""The choices that shape the focusing pass."""

from dataclasses import dataclass

from ldgpu.core import checks


@dataclass(frozen=True)
class Focusing:
    """How echoes are weighted and interpolated. `ldgpu.beamform` describes the attributes."""

    f_number: float = 1.0
    taper: float = 0.25
    oversampling: float = 4.0

    def __post_init__(self) -> None:
        checks.assign(
            self,
            f_number=checks.non_negative("f_number", self.f_number),
            taper=checks.share("taper", self.taper),
            oversampling=checks.positive("oversampling", self.oversampling),
        )
