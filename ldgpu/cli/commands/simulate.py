"""``ldgpu simulate``: channel data from a phantom, written frame by frame."""

from pathlib import Path
from typing import Annotated, Any

import typer

from ldgpu.cli.groups import with_options
from ldgpu.cli.options import Device, Overwrite, Seed, option, quantity
from ldgpu.cli.terminal import note, progress_bars
from ldgpu.core.errors import InputError
from ldgpu.core.units import Dimension, parse_quantity

_PHANTOM, _TRANSMITS = (
    "Phantom (by default, that of Hyun 2022)",
    "Transmits (by default, each element)",
)
_ECHOES = "Echoes"


def _quantities(text: str, dimension: Dimension) -> list[float]:
    return [parse_quantity(part, dimension) for part in text.split(",")]


def _phantom(
    contrast: Annotated[
        float | None, option("--contrast", "-6", "The lesion's, in dB; -inf is anechoic.", _PHANTOM)
    ] = None,
    radius: Annotated[str | None, option("--radius", "1.5mm", "The lesion's.", _PHANTOM)] = None,
    size: Annotated[str | None, option("--size", "10mm,3mm,10mm", "In x, y, z.", _PHANTOM)] = None,
    center: Annotated[str | None, option("--center", "0,0,20mm", "x, y, z.", _PHANTOM)] = None,
    density: Annotated[
        float | None, option("--density", "20", "Scatterers to a resolution cell.", _PHANTOM)
    ] = None,
    echogenicity: Annotated[
        Path | None, option("--map", "NPY", "(z, x) amplitudes, in place of the lesion.", _PHANTOM)
    ] = None,
    scatterers: Annotated[
        Path | None, option("--scatterers", "NPY", "Rows of x, y, z (m), amplitude.", _PHANTOM)
    ] = None,
) -> Any:
    from ldgpu.simulation.phantoms import EchogenicityMap, LesionPhantom
    from ldgpu.workflows.simulate import read_array, read_scatterers

    lesion = _given(contrast_db=contrast, radius=quantity(radius, "length"))
    box = {
        key: _quantities(text, "length") for key, text in _given(size=size, center=center).items()
    }
    speckle = {**box, **_given(density=density)}
    if (scatterers and (lesion or speckle or echogenicity)) or (echogenicity and lesion):
        raise InputError(
            "--scatterers takes no other phantom option, and --map no --contrast or --radius."
        )
    if scatterers:
        return read_scatterers(scatterers)
    if echogenicity:
        return EchogenicityMap(read_array(echogenicity), **speckle)
    return LesionPhantom(**lesion, **speckle)


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _transmits(
    angles: Annotated[
        str | None, option("--angles", "-5deg,0,5deg", "Plane waves.", _TRANSMITS)
    ] = None,
    sources: Annotated[
        list[str] | None,
        option("--source", "X,Z", "A wave that focuses or diverges here. Repeatable.", _TRANSMITS),
    ] = None,
) -> Any:
    from ldgpu.core import checks
    from ldgpu.core.transmits import PlaneWaves, SyntheticAperture, VirtualSources

    if angles is not None and sources:
        raise InputError("Give --angles or --source, not both.")
    if sources:
        points = [_quantities(text, "length") for text in sources]
        return VirtualSources(checks.points("The sources", points))
    if angles is None:
        return SyntheticAperture()
    return PlaneWaves(checks.finite_vector("The angles", _quantities(angles, "angle")))


def _echoes(
    signal: Annotated[str, option("--signal", "iq|rf", "The kind of samples.", _ECHOES)] = "iq",
    sampling_frequency: Annotated[
        str | None, option("--sampling-frequency", "32MHz", "Default: holds the pulse.", _ECHOES)
    ] = None,
    sound_speed: Annotated[
        str, option("--sound-speed", "SPEED", "Of the medium.", _ECHOES)
    ] = "1540m/s",
    attenuation: Annotated[float, option("--attenuation", None, "In dB/cm/MHz.", _ECHOES)] = 0.0,
    baffle: Annotated[str, option("--baffle", "rigid|soft", "Around elements.", _ECHOES)] = "rigid",
    snr: Annotated[float | None, option("--snr", "DB", "Add noise at this SNR.", _ECHOES)] = None,
) -> dict[str, Any]:
    return {
        "signal": signal,
        "sampling_frequency": quantity(sampling_frequency, "frequency"),
        "sound_speed": parse_quantity(sound_speed, "speed"),
        "attenuation": attenuation,
        "baffle": baffle,
        "snr_db": snr,
    }


@with_options(phantom=_phantom, transmits=_transmits, echoes=_echoes)
def simulate(
    output: Annotated[
        Path, typer.Option("--output", "-o", help="UFF if it ends in .uff, else ldgpu's layout.")
    ],
    phantom: Any,
    transmits: Any,
    echoes: dict[str, Any],
    probe: Annotated[
        str, typer.Option("--probe", help="L12-3v, L11-5v, L7-4, P4-2v or C5-2v.")
    ] = "L12-3v",
    realizations: Annotated[int, typer.Option("--realizations", help="How many frames.")] = 1,
    seed: Seed = 0,
    device: Device = "auto",
    overwrite: Overwrite = False,
) -> None:
    """Simulate channel data from a lesion phantom, an echogenicity map or given scatterers."""
    from ldgpu.core.probe import Probe
    from ldgpu.simulation.simulator import Simulation
    from ldgpu.workflows.simulate import simulate_to_file

    simulation = Simulation(phantom, Probe.preset(probe), transmits, seed=seed, **echoes)
    with progress_bars() as progress:
        data = simulate_to_file(
            simulation,
            output,
            realizations=realizations,
            device=device,
            overwrite=overwrite,
            progress=progress,
        )
    for text in data.notes:
        note(text)
    print(f"Wrote {output}: {data.shape} (frame, transmit, element, time).")
