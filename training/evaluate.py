"""Score the shipped weights on the phantom of Hyun et al. 2022: ``python -m training.evaluate``.

Training and the choice of the network never see this phantom.
"""

import numpy as np
import pandas as pd

import ldgpu
from ldgpu.scoring.gcnr import gcnr
from ldgpu.scoring.lowpass import lowpass
from ldgpu.simulation.phantoms import LesionPhantom
from ldgpu.simulation.simulator import Simulation
from ldgpu.studies.lesion_layout import phantom_grid, phantom_regions

CONTRASTS_DB = (-6, 0, -20, -12, -3, 6)
F_NUMBERS = (0, 1)
LOWPASS_MM = (0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4)
REALIZATIONS = 8
PHANTOM = LesionPhantom()


def edge_width(images: np.ndarray, grid: ldgpu.Grid) -> float:
    """Millimetres over which the mean radial profile goes from 20% to 80% of the lesion's step."""
    x, z = grid.points()
    rings = (np.hypot(x, z - PHANTOM.center[2]) / 0.05e-3).astype(int).ravel()
    profile = np.bincount(rings, images.mean(axis=0).ravel()) / np.bincount(rings)
    inside, outside = profile[4:14].mean(), profile[46:64].mean()
    rise = np.maximum.accumulate((profile[14:46] - inside) / (outside - inside))
    return 0.05 * float(np.ptp(np.interp([0.2, 0.8], rise, np.arange(len(rise)))))


def scores(images: np.ndarray, grid: ldgpu.Grid) -> dict[str, float]:
    """Of (realization, z, x) images of one lesion."""
    regions = phantom_regions(PHANTOM)
    lesion, background = (regions[name].mask(grid) for name in ("lesion", "background"))
    values = gcnr(images, lesion, background)
    contrast = 20 * np.log10(images[:, lesion].mean(axis=1) / images[:, background].mean(axis=1))
    return {
        "gcnr": values.mean(),
        "least gcnr": values.min(),
        "contrast, dB": contrast.mean(),
        "its deviation": contrast.std(ddof=1),
        "background spread, dB": (20 * np.log10(images[:, background])).std(axis=1).mean(),
        "edge, mm": edge_width(images, grid),
    }


def main() -> None:
    simulation = Simulation(PHANTOM, ldgpu.Probe.preset("L12-3v"))
    grid = phantom_grid(PHANTOM, simulation.acoustics.wavelength)
    made: dict[float, list[ldgpu.Images]] = {f_number: [] for f_number in F_NUMBERS}
    for realization in range(REALIZATIONS):
        data = simulation.contrasts(CONTRASTS_DB, realization)
        for f_number, images in made.items():
            images.append(ldgpu.beamform(data, grid, ["das", "neural"], f_number=f_number))
    rows = {}
    for f_number, images in made.items():
        for frame, contrast in enumerate(CONTRASTS_DB):
            das, neural = (np.stack([each[name][frame] for each in images]) for name in images[0])
            versions = {"neural": neural, "das": das}
            if contrast in (-6, 0):
                versions |= {f"das, {mm} mm": lowpass(das, grid, mm * 1e-3) for mm in LOWPASS_MM}
            for name, version in versions.items():
                rows[f_number, contrast, name] = scores(version, grid)
    table = pd.DataFrame(rows).T.rename_axis(["f-number", "lesion, dB", "method"])
    table.loc[table.index.get_level_values(1) == 0, "edge, mm"] = np.nan
    print(table.round(3).to_string())


if __name__ == "__main__":
    main()
