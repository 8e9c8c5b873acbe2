"""The whole main job in small: simulate a lesion, save it, beamform it five ways and score it."""

from pathlib import Path

import pandas as pd

from ldgpu.beamforming.beamformer import beamform
from ldgpu.beamforming.methods.catalogue import FIVE
from ldgpu.core.probe import Probe
from ldgpu.core.progress import Progress, silent
from ldgpu.io.outputs import check_outputs, write_text
from ldgpu.io.saving import save
from ldgpu.report.figures import save_figure
from ldgpu.report.pictures import gallery
from ldgpu.scoring.table import score
from ldgpu.simulation.phantoms import LesionPhantom
from ldgpu.simulation.simulator import simulate
from ldgpu.studies.lesion_layout import phantom_grid, phantom_regions
from ldgpu.workflows.loading import load
from ldgpu.workflows.score import score_csv

FILES = ("channel_data.h5", "images.h5", "images.png", "scores.csv")


def demo(
    folder: Path, *, device: str = "auto", overwrite: bool = False, progress: Progress = silent
) -> pd.DataFrame:
    """Write `FILES` into `folder`, and return the scores."""
    channel_file, image_file, picture, score_file = paths = [folder / name for name in FILES]
    check_outputs(paths, overwrite=overwrite)
    phantom, probe = LesionPhantom(contrast_db=-12), Probe.preset("L12-3v")
    simulated = simulate(phantom, probe, device=device, progress=progress)
    save(channel_file, simulated, overwrite=overwrite)

    data = load(channel_file)
    grid = phantom_grid(phantom, data.wavelength)
    images = beamform(data, grid, FIVE, f_number=0, device=device, progress=progress)
    save(image_file, images, overwrite=overwrite)

    regions = phantom_regions(phantom)
    table = score(
        images, regions["lesion"], regions["background"], device=device, progress=progress
    )
    write_text(score_file, score_csv(table), overwrite=overwrite)
    save_figure(gallery(images), picture, overwrite=overwrite)
    return table
