"""``ldgpu convert``: a file of any format, rewritten in ldgpu's layout or as UFF."""

from pathlib import Path
from typing import Annotated

import typer

from ldgpu.cli import reading
from ldgpu.cli.options import Overwrite, option, span
from ldgpu.cli.terminal import note, progress_bars


def convert(
    file: Annotated[Path, typer.Argument(help="Channel data or images.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", help="UFF if it ends in .uff, else ldgpu's layout.")
    ],
    images: Annotated[
        bool, typer.Option("--images", help="Take the images, where there is channel data too.")
    ] = False,
    name: Annotated[str | None, typer.Option("--name", help="Take only these images.")] = None,
    x: Annotated[
        str | None, option("--x", "-5mm:5mm", "First and last column of a bare image.")
    ] = None,
    z: Annotated[str | None, option("--z", "15mm:25mm", "Its first and last row.")] = None,
    axes: Annotated[str | None, option("--axes", "z,x,frame", "The order of its axes.")] = None,
    overwrite: Overwrite = False,
    description: reading.Description = None,
    settings: reading.Settings = None,
    dataset: reading.Dataset = None,
    center_frequency: reading.CenterFrequency = None,
    sound_speed: reading.SoundSpeed = None,
    lens_delay: reading.LensDelay = None,
    frames: reading.Frames = None,
    transmits: reading.Transmits = None,
    allow_external: reading.AllowExternal = False,
) -> None:
    """Rewrite channel data or images in ldgpu's HDF5 layout, or as UFF."""
    from ldgpu.core.images import Images
    from ldgpu.io.plain_images import spanning
    from ldgpu.workflows import conversion

    options = reading.reading_options(
        description=description,
        settings=settings,
        dataset=dataset,
        center_frequency=center_frequency,
        sound_speed=sound_speed,
        lens_delay=lens_delay,
        frames=frames,
        transmits=transmits,
        allow_external=allow_external,
    )
    with progress_bars() as progress:
        written = conversion.convert(
            file,
            output,
            reading=options,
            images=images,
            name=name,
            grid=spanning(span(x, "length"), span(z, "length")),
            axes=axes,
            overwrite=overwrite,
            progress=progress,
        )
    for text in written.settings.get("notes", ()) if isinstance(written, Images) else written.notes:
        note(text)
    print(f"Wrote {output}")
