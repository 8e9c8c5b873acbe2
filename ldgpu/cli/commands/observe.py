"""``ldgpu observe``: threshold contrasts and efficiencies along the imaging chain."""

from pathlib import Path
from typing import Annotated, Any

import typer

from ldgpu.cli.options import Device, OutputFolder, Overwrite, Seed, quantity
from ldgpu.cli.terminal import print_table, progress_bars
from ldgpu.core.errors import InputError
from ldgpu.core.units import parse_quantity


def _option(panel: str, text: str, default: str | bool = True) -> Any:
    return typer.Option(help=text, rich_help_panel=panel, show_default=default)


_TASK, _PULSE, _OBSERVERS, _READERS = "Tasks", "Pulse", "Observers", "Reader study"
_TASKS = "detection, eccentricity, soft_boundary, spiculation, interior_level, or 1 to 5."


def observe(
    output: OutputFolder,
    task: Annotated[list[str] | None, _option(_TASK, f"{_TASKS} Repeatable.", "all")] = None,
    maps: Annotated[
        tuple[Path, Path] | None, _option(_TASK, "Your own benign and malignant variance maps.")
    ] = None,
    spacing: Annotated[str | None, _option(_TASK, "Axial,lateral pixel size.", "25um,50um")] = None,
    size: Annotated[str | None, _option(_TASK, "Side of the square field.", "6.4mm")] = None,
    radius: Annotated[str | None, _option(_TASK, "Of the lesion.", "1.5mm")] = None,
    interior: Annotated[float | None, _option(_TASK, "Variance inside it.", "0.01")] = None,
    spicules: Annotated[int | None, _option(_TASK, "How many.", "16")] = None,
    center_frequency: Annotated[str | None, _option(_PULSE, "Gaussian pulse.", "7.2MHz")] = None,
    bandwidth: Annotated[float | None, _option(_PULSE, "Its fractional FWHM.", "0.517")] = None,
    lateral_width: Annotated[str | None, _option(_PULSE, "Its beam's FWHM.", "0.38mm")] = None,
    probe: Annotated[str | None, _option(_PULSE, "Simulate a preset, such as L12-3v.")] = None,
    depth: Annotated[str | None, _option(_PULSE, "Of the simulated point.", "20mm")] = None,
    f_number: Annotated[float | None, _option(_PULSE, "Of its DAS; 0 for all.", "1")] = None,
    pulse: Annotated[Path | None, _option(_PULSE, "A measured (z, x) RF point response.")] = None,
    pulse_spacing: Annotated[str | None, _option(_PULSE, "Its axial,lateral pixel size.")] = None,
    snr_db: Annotated[float, _option(_PULSE, "Background echo over noise.")] = 45.5,
    observer: Annotated[
        list[str] | None,
        _option(_OBSERVERS, "object, rf, smith_wagner or hotelling. Repeatable.", "all"),
    ] = None,
    correct: Annotated[float, _option(_OBSERVERS, "Proportion correct at threshold.")] = 0.8,
    pairs: Annotated[int, _option(_OBSERVERS, "Sampled at each contrast.")] = 1600,
    exact: Annotated[
        bool,
        typer.Option(
            "--exact/--sampled", help="For the object and RF observers.", rich_help_panel=_OBSERVERS
        ),
    ] = True,
    reader_study: Annotated[
        bool,
        typer.Option(
            "--reader-study", help="Also write a study for people.", rich_help_panel=_READERS
        ),
    ] = False,
    contrast_mm2: Annotated[
        float | None, _option(_READERS, "Of its trials.", "where Hotelling gets 95%")
    ] = None,
    trials: Annotated[int | None, _option(_READERS, "Scored, per processing.", "400")] = None,
    practice: Annotated[int | None, _option(_READERS, "With feedback, before.", "100")] = None,
    break_every: Annotated[int | None, _option(_READERS, "Trials between breaks.", "100")] = None,
    seed: Seed = 0,
    device: Device = "auto",
    overwrite: Overwrite = False,
) -> None:
    """Find where diagnostic information is lost, from tissue to RF data to image."""
    from ldgpu.observers.maps import SQUARE_MILLIMETRE
    from ldgpu.observers.sampling import OBSERVERS
    from ldgpu.workflows import observing
    from ldgpu.workflows.observer_setup import SystemOptions, TaskOptions, given

    tasks = TaskOptions(
        names=task or (),
        maps=maps,
        spacing=_spacing(spacing),
        size=quantity(size, "length"),
        radius=quantity(radius, "length"),
        interior=interior,
        spicules=spicules,
    )
    system = SystemOptions(
        pulse=pulse,
        pulse_spacing=_spacing(pulse_spacing),
        probe=probe,
        depth=quantity(depth, "length"),
        f_number=f_number,
        center_frequency=quantity(center_frequency, "frequency"),
        bandwidth=bandwidth,
        lateral_width=quantity(lateral_width, "length"),
        snr_db=snr_db,
    )
    contrast = None if contrast_mm2 is None else contrast_mm2 * SQUARE_MILLIMETRE
    design = given(contrast=contrast, trials=trials, practice=practice, break_every=break_every)
    if design and not reader_study:
        raise InputError("Options of a reader study were given. Add --reader-study to write one.")
    with progress_bars() as progress:
        page, table = observing.write_observation(
            output,
            tasks,
            system,
            readers=observing.ReaderOptions(**design) if reader_study else None,
            observers=observer or OBSERVERS,
            proportion_correct=correct,
            pairs=pairs,
            exact=exact,
            seed=seed,
            device=device,
            overwrite=overwrite,
            progress=progress,
        )
    print_table(list(table.columns), table.to_numpy().tolist())
    print(f"\nWrote {page}")
    if reader_study:
        print(
            f"Give readers {output / observing.STUDY_PAGE} alone. Then mark their answers with:\n"
            f"  ldgpu readers {output / observing.STUDY_KEY} answers-*.json -o FOLDER"
        )


def _spacing(text: str | None) -> tuple[float, float] | None:
    if text is None:
        return None
    if text.count(",") != 1:
        raise InputError(f"Write a spacing as axial,lateral, such as 25um,50um, not {text!r}.")
    axial, lateral = (parse_quantity(part, "length") for part in text.split(","))
    return axial, lateral
