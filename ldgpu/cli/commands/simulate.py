"""``ldgpu simulate``: channel data from a phantom, written frame by frame."""

from pathlib import Path
from typing import Annotated, Any

import typer

from ldgpu.cli import simulating
from ldgpu.cli.groups import with_options
from ldgpu.cli.options import Device, Overwrite, Scheduler, Seed, option, quantity
from ldgpu.cli.simulating import ECHOES, PHANTOM
from ldgpu.cli.terminal import note, progress_bars
from ldgpu.core.errors import InputError
from ldgpu.core.keywords import given


@with_options(shape=simulating.shape_options)
def _phantom(
    shape: dict[str, Any],
    contrast: Annotated[
        str | None, option("--contrast", "-6dB", "The lesion's; -inf is anechoic.", PHANTOM)
    ] = None,
    echogenicity: Annotated[
        Path | None, option("--map", "NPY", "(z, x) amplitudes, in place of the lesion.", PHANTOM)
    ] = None,
    scatterers: Annotated[
        Path | None, option("--scatterers", "NPY", "Rows of x, y, z (m), amplitude.", PHANTOM)
    ] = None,
) -> Any:
    from ldgpu.simulation.phantoms import EchogenicityMap, LesionPhantom
    from ldgpu.workflows.simulate import read_array, read_scatterers

    has_lesion = contrast is not None or "radius" in shape
    if (scatterers and (has_lesion or shape or echogenicity)) or (echogenicity and has_lesion):
        raise InputError(
            "--scatterers takes no other phantom option, and --map no --contrast or --radius."
        )
    if scatterers:
        return read_scatterers(scatterers)
    if echogenicity:
        return EchogenicityMap(read_array(echogenicity), **shape)
    return LesionPhantom(**shape, **given(contrast_db=simulating.decibels(contrast)))


@with_options(waves=simulating.transmit_options, medium=simulating.medium_options)
def _echoes(
    waves: dict[str, Any],
    medium: dict[str, Any],
    signal: Annotated[str, option("--signal", "iq|rf", "The kind of samples.", ECHOES)] = "iq",
    sampling_frequency: Annotated[
        str | None, option("--sampling-frequency", "32MHz", "Default: holds the pulse.", ECHOES)
    ] = None,
    sound_speed: Annotated[
        str | None, option("--sound-speed", "1540m/s", "Of the medium.", ECHOES)
    ] = None,
) -> dict[str, Any]:
    rate, speed = quantity(sampling_frequency, "frequency"), quantity(sound_speed, "speed")
    return waves | medium | given(signal=signal, sampling_frequency=rate, sound_speed=speed)


@with_options(phantom=_phantom, echoes=_echoes)
def simulate(
    context: typer.Context,
    output: Annotated[
        Path, typer.Option("--output", "-o", help="NAME.h5 for ldgpu's layout, or NAME.uff.")
    ],
    phantom: Any,
    echoes: dict[str, Any],
    probe: simulating.Probe = None,
    realizations: Annotated[int, typer.Option("--realizations", help="How many frames.")] = 1,
    seed: Seed = 0,
    device: Device = "auto",
    scheduler: Scheduler = None,
    overwrite: Overwrite = False,
) -> None:
    """Simulate channel data from a lesion phantom, an echogenicity map or given scatterers."""
    from ldgpu.core.probe import Probe
    from ldgpu.io.outputs import check_outputs
    from ldgpu.simulation.simulator import Simulation
    from ldgpu.workflows.simulate import simulate_to_file

    inputs = filter(None, map(context.params.get, ("echogenicity", "scatterers")))
    check_outputs([output], overwrite=overwrite, inputs=inputs)
    simulation = Simulation(phantom, Probe.preset(probe or "L12-3v"), seed=seed, **echoes)
    with progress_bars() as progress:
        data = simulate_to_file(
            simulation,
            output,
            realizations=realizations,
            device=device,
            client=scheduler,
            overwrite=overwrite,
            progress=progress,
        )
    for text in data.notes:
        note(text)
    print(f"Wrote {output}: {data.shape} (frame, transmit, element, time).")
