"""The options of every command that simulates."""

from typing import Annotated, Any

from ldgpu.cli.options import option, quantity
from ldgpu.core.errors import InputError
from ldgpu.core.keywords import given
from ldgpu.core.units import Dimension, parse_quantity

PHANTOM = "Phantom (by default, that of Hyun 2022)"
ECHOES = "Echoes"
_TRANSMITS = "Transmits (by default, each element)"

Probe = Annotated[
    str | None, option("--probe", "L12-3v", "Or L11-5v, L7-4, P4-2v or C5-2v.", PHANTOM)
]


def decibels(text: str | None) -> float | None:
    """A contrast or a ratio, with or without its unit. -inf is allowed."""
    if text is None:
        return None
    number = text.strip().lower().removesuffix("db").strip()
    return -float("inf") if number == "-inf" else parse_quantity(f"{number}dB", "level")


def shape_options(
    radius: Annotated[str | None, option("--radius", "1.5mm", "The lesion's.", PHANTOM)] = None,
    size: Annotated[str | None, option("--size", "10mm,3mm,10mm", "In x, y, z.", PHANTOM)] = None,
    center: Annotated[str | None, option("--center", "0,0,20mm", "x, y, z.", PHANTOM)] = None,
    density: Annotated[
        float | None, option("--density", "20", "Scatterers to a resolution cell.", PHANTOM)
    ] = None,
) -> dict[str, Any]:
    """The keywords of `LesionPhantom` that were given."""
    box = {
        key: _quantities(text, "length") for key, text in given(size=size, center=center).items()
    }
    return box | given(radius=quantity(radius, "length"), density=density)


def transmit_options(
    angles: Annotated[
        str | None, option("--angles", "-5deg,0,5deg", "Plane waves.", _TRANSMITS)
    ] = None,
    sources: Annotated[
        list[str] | None,
        option("--source", "X,Z", "A wave that focuses or diverges here. Repeatable.", _TRANSMITS),
    ] = None,
) -> dict[str, Any]:
    """The keyword ``transmits`` of `simulate`, if any were given."""
    from ldgpu.core.transmits import PlaneWaves, VirtualSources

    if angles is not None and sources:
        raise InputError("Give --angles or --source, not both.")
    if sources:
        points: Any = [_quantities(text, "length") for text in sources]
        return {"transmits": VirtualSources(points)}
    if angles is None:
        return {}
    return {"transmits": PlaneWaves(_quantities(angles, "angle"))}


def medium_options(
    attenuation: Annotated[
        float | None, option("--attenuation", "0", "In dB/cm/MHz.", ECHOES)
    ] = None,
    baffle: Annotated[str | None, option("--baffle", "rigid", "Or soft.", ECHOES)] = None,
    snr: Annotated[str | None, option("--snr", "DB", "Add noise at this SNR.", ECHOES)] = None,
) -> dict[str, Any]:
    """The keywords of `simulate` that were given."""
    return given(attenuation=attenuation, baffle=baffle, snr_db=decibels(snr))


def _quantities(text: str, dimension: Dimension) -> Any:
    return [parse_quantity(part, dimension) for part in text.split(",")]
