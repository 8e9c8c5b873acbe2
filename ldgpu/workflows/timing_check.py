"""Whether a file's sound speed and start time focus its echoes, in numbers and in a picture."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from ldgpu.beamforming.beamformer import beamform
from ldgpu.beamforming.default_grid import default_grid
from ldgpu.beamforming.timing import best_timing
from ldgpu.core.images import Images
from ldgpu.core.progress import Progress, silent
from ldgpu.io.corrections import with_sound_speed
from ldgpu.io.outputs import PICTURE_SUFFIXES, check_outputs, checked_suffix
from ldgpu.report.figures import save_figure
from ldgpu.report.pictures import gallery
from ldgpu.workflows.loading import description_files, load


def check_timing(
    path: Path,
    picture: Path | None,
    *,
    reading: dict[str, Any],
    overwrite: bool = False,
    progress: Progress = silent,
) -> dict[str, Any]:
    """The fields of `Timing`, as JSON values. Frame 0 is drawn as stated and at its best."""
    picture = picture or Path(f"{path.stem}-check.png")
    checked_suffix(picture, PICTURE_SUFFIXES)
    check_outputs([picture], overwrite=overwrite, inputs=[path, *description_files(reading)])
    data = load(path, **reading).select(frames=0)
    timing = best_timing(data, with_sound_speed, progress)
    best = with_sound_speed(data, timing.sound_speed).delayed(timing.time_offset)
    title = f"Most coherent: {timing.sound_speed:.0f} m/s, {timing.time_offset * 1e6:+.2f} us"
    versions = {f"As stated: {data.sound_speed:.0f} m/s": data, title: best}
    grid = default_grid(data)
    images = Images({name: beamform(each, grid)["das"] for name, each in versions.items()}, grid)
    save_figure(gallery(images), picture, overwrite=overwrite)
    return asdict(timing) | {"is_clearly_better": timing.is_clearly_better, "picture": str(picture)}
