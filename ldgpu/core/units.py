"""Quantities as people type them: ``20mm``, ``8 MHz``, ``-5deg``."""

import math
import re
import unicodedata
from typing import Literal, TypeAlias

from ldgpu.core.errors import InputError

Dimension: TypeAlias = Literal["length", "time", "frequency", "speed", "angle", "level"]

UNITS: dict[Dimension, dict[str, float]] = {
    "length": {"mm": 1e-3, "um": 1e-6, "cm": 1e-2, "m": 1.0},
    "time": {"us": 1e-6, "ns": 1e-9, "ms": 1e-3, "s": 1.0},
    "frequency": {"MHz": 1e6, "kHz": 1e3, "Hz": 1.0},
    "speed": {"m/s": 1.0, "mm/us": 1e3},
    "angle": {"deg": math.pi / 180, "rad": 1.0},
    "level": {"dB": 1.0},
}

_SPELLINGS = str.maketrans(
    {"\N{GREEK SMALL LETTER MU}": "u", "\N{MINUS SIGN}": "-", "\N{DEGREE SIGN}": "deg"}
)
_QUANTITY = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)\s*(\S*)")


def parse_span(text: str, dimension: Dimension) -> tuple[float, ...]:
    """The SI values in ``FIRST:LAST`` or ``FIRST:LAST:STEP``."""
    if len(parts := text.split(":")) not in (2, 3):
        unit = next(iter(UNITS[dimension]))
        raise InputError(
            f"Cannot read the span {text!r}. Write its ends, as in -5{unit}:5{unit}, and perhaps a "
            f"step, as in -5{unit}:5{unit}:0.1{unit}."
        )
    return tuple(parse_quantity(part, dimension) for part in parts)


def parse_quantity(text: str, dimension: Dimension) -> float:
    """The SI value of `text`. Only zero may go without a unit."""
    units = {name.lower(): factor for name, factor in UNITS[dimension].items()}
    plain = unicodedata.normalize("NFKC", text).translate(_SPELLINGS).strip().lower()
    if match := _QUANTITY.fullmatch(plain):
        value, unit = float(match[1]), match[2]
        if math.isfinite(value) and (unit in units or (value == 0 and not unit)):
            return value * units.get(unit, 1.0)
    names = list(UNITS[dimension])
    raise InputError(
        f"Cannot read the {dimension} {text!r}. Write a number and its unit, such as "
        f"2.5{names[0]}. The units are {', '.join(names)}."
    )
