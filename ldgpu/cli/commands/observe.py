"""``ldgpu observe``: threshold contrasts and efficiencies along the imaging chain."""

from pathlib import Path
from typing import Annotated

from ldgpu.cli.options import Device, OutputFolder, Overwrite, Seed, option, quantity
from ldgpu.cli.terminal import print_table, progress_bars
from ldgpu.core.errors import InputError
from ldgpu.core.keywords import given
from ldgpu.core.units import parse_quantity

_TASK, _PULSE, _MODELS, _READERS = "Tasks", "Pulse", "Observers", "Reader study"
_TASKS = "detection, eccentricity, soft_boundary, spiculation, interior_level, or 1 to 5."


def observe(
    output: OutputFolder,
    task: Annotated[
        list[str] | None, option("--task", "TASK", f"{_TASKS} Repeatable; all by default.", _TASK)
    ] = None,
    maps: Annotated[
        tuple[Path, Path] | None,
        option("--maps", "BENIGN MALIGNANT", "Your own variance maps.", _TASK),
    ] = None,
    spacing: Annotated[
        str | None, option("--spacing", "DZ,DX", "Of the pixels; 25um,50um.", _TASK)
    ] = None,
    size: Annotated[
        str | None, option("--size", "LENGTH", "Of the square field; 6.4mm.", _TASK)
    ] = None,
    radius: Annotated[
        str | None, option("--radius", "LENGTH", "Of the lesion; 1.5mm.", _TASK)
    ] = None,
    interior: Annotated[
        float | None, option("--interior", "SHARE", "Its variance; 0.01.", _TASK)
    ] = None,
    spicules: Annotated[int | None, option("--spicules", "N", "How many; 16.", _TASK)] = None,
    center_frequency: Annotated[
        str | None,
        option("--center-frequency", "FREQUENCY", "Of a Gaussian pulse; 7.2MHz.", _PULSE),
    ] = None,
    bandwidth: Annotated[
        float | None, option("--bandwidth", "SHARE", "Its spectrum's FWHM; 0.517.", _PULSE)
    ] = None,
    lateral_width: Annotated[
        str | None, option("--lateral-width", "LENGTH", "Its beam's FWHM; 0.38mm.", _PULSE)
    ] = None,
    probe: Annotated[
        str | None, option("--probe", "NAME", "Simulate one, such as L12-3v.", _PULSE)
    ] = None,
    depth: Annotated[
        str | None, option("--depth", "LENGTH", "Of its point target; 20mm.", _PULSE)
    ] = None,
    f_number: Annotated[float | None, option("--f-number", "F", "Of its DAS; 1.", _PULSE)] = None,
    pulse: Annotated[
        Path | None, option("--pulse", "FILE", "A measured RF point response.", _PULSE)
    ] = None,
    pulse_spacing: Annotated[
        str | None, option("--pulse-spacing", "DZ,DX", "Of its pixels.", _PULSE)
    ] = None,
    snr: Annotated[str, option("--snr", "LEVEL", "Background echo over noise.", _PULSE)] = "45.5dB",
    observer: Annotated[
        list[str] | None,
        option("--observer", "NAME", "object, rf, smith_wagner or hotelling. Repeatable.", _MODELS),
    ] = None,
    correct: Annotated[
        float, option("--correct", "SHARE", "Proportion correct at threshold.", _MODELS)
    ] = 0.8,
    pairs: Annotated[int, option("--pairs", "N", "Sampled at each contrast.", _MODELS)] = 1600,
    exact: Annotated[bool, option("--exact/--sampled", None, "For object and RF.", _MODELS)] = True,
    reader_study: Annotated[
        bool, option("--reader-study", None, "Write one too.", _READERS)
    ] = False,
    contrast_mm2: Annotated[
        float | None,
        option("--contrast-mm2", "C", "By default, where Hotelling gets 95%.", _READERS),
    ] = None,
    trials: Annotated[
        int | None, option("--trials", "N", "Scored, per part; 400.", _READERS)
    ] = None,
    practice: Annotated[
        int | None, option("--practice", "N", "With feedback; 100.", _READERS)
    ] = None,
    break_every: Annotated[
        int | None, option("--break-every", "N", "Trials between breaks; 100.", _READERS)
    ] = None,
    seed: Seed = 0,
    device: Device = "auto",
    overwrite: Overwrite = False,
) -> None:
    """Find where diagnostic information is lost, from tissue to RF data to image."""
    from ldgpu.observers.maps import SQUARE_MILLIMETRE
    from ldgpu.observers.sampling import OBSERVERS
    from ldgpu.workflows import observing
    from ldgpu.workflows.observer_setup import SystemOptions, TaskOptions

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
        snr_db=parse_quantity(snr, "level"),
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
