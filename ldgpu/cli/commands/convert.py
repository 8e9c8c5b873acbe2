"""``ldgpu convert``: a file of any format, rewritten in ldgpu's layout or as UFF."""

from pathlib import Path
from typing import Annotated, Any

import typer

from ldgpu.cli.groups import with_options
from ldgpu.cli.options import Overwrite, option, span
from ldgpu.cli.reading import reading_options
from ldgpu.cli.terminal import note, progress_bars


@with_options(reading=reading_options)
def convert(
    file: Annotated[Path, typer.Argument(help="Channel data or images.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", help="NAME.h5 for ldgpu's layout, or NAME.uff.")
    ],
    reading: dict[str, Any],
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
) -> None:
    """Rewrite channel data or images in ldgpu's HDF5 layout, or as UFF."""
    from ldgpu.core.images import Images
    from ldgpu.io.plain_images import spanning
    from ldgpu.workflows import conversion

    with progress_bars() as progress:
        written = conversion.convert(
            file,
            output,
            reading=reading,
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
