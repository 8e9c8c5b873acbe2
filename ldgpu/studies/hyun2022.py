"""The experiments of Hyun et al., IEEE TUFFC 69(2), 2022, section IV."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ldgpu.backends.cluster import Cluster
from ldgpu.core.images import Images
from ldgpu.core.progress import Progress, silent
from ldgpu.scoring.distances import distances
from ldgpu.scoring.gcnr import gcnr
from ldgpu.scoring.lesions import Lesion
from ldgpu.scoring.matching import match_histogram
from ldgpu.simulation.phantoms import LesionPhantom
from ldgpu.studies.sweep import LOWPASS, sweep

CONTRASTS_DB = (-20.0, -12.0, -6.0, 0.0)
BRIGHT_DB = (6.0, 12.0, 20.0)
"""The paper mentions these in one sentence, and draws none."""
FEATURED_DB = -6.0
"""The lesion of Figures 7 to 9."""

COLUMNS = ("das", "cf", "slsc", "dmas", "compound", "neural")
"""Of Figure 7, whose rows are `LOWPASS`."""
FINE_LOWPASS = (0.0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7)
SUBAPERTURES = (1, 2, 4, 8, 16, 32, 64, 128)
"""With `FINE_LOWPASS`, the two curves of Figure 8."""

REALIZATIONS, QUICK_REALIZATIONS = 8, 2
BIN_COUNTS = tuple(2**power for power in range(21))


@dataclass(frozen=True, eq=False)
class Hyun2022:
    """What was measured.

    Attributes:
        table: The sweep, at the paper's four contrasts.
        images: The first realization of the featured lesion, by the methods of `COLUMNS`.
        lesion: The regions.
        by_bins: DAS's gCNR on equal-width bins, per contrast, realization and number of bins.
        embeddings: Scores of the featured lesion per realization, for "das", "slsc", "slsc matched"
            to linear DAS, and "das in dB".
        combs: Two samples that alternate between the bins of Figure 5, and their gCNR by bins.
    """

    table: pd.DataFrame
    images: Images
    lesion: Lesion
    by_bins: pd.DataFrame
    embeddings: pd.DataFrame
    combs: tuple[np.ndarray, dict[int, float]]


def hyun2022(
    *,
    quick: bool = False,
    seed: int = 0,
    device: str = "auto",
    client: Cluster = None,
    progress: Progress = silent,
) -> Hyun2022:
    """Run the study. A `quick` one has two realizations, and no bright lesions."""
    count = QUICK_REALIZATIONS if quick else REALIZATIONS
    contrasts = CONTRASTS_DB if quick else CONTRASTS_DB + BRIGHT_DB
    compounding = [f"compound:subapertures={parts}" for parts in SUBAPERTURES if parts != 4]
    kept: list[tuple[Images, Lesion]] = []
    table = sweep(
        LesionPhantom(),
        [*COLUMNS, *compounding],
        lowpass=dict.fromkeys(COLUMNS, LOWPASS) | {"das": LOWPASS + FINE_LOWPASS},
        contrasts_db=contrasts,
        realizations=count,
        seed=seed,
        f_number=0,
        keep=count,
        on_images=lambda *given: kept.append(given),
        device=device,
        client=client,
        progress=progress,
    )
    images, lesion = kept[0]
    featured = {
        name: images[name][contrasts.index(FEATURED_DB) :: len(contrasts)] for name in COLUMNS
    }
    frames = pd.MultiIndex.from_product(
        [range(count), contrasts], names=["realization", "contrast_db"]
    )
    by_bins = {
        bins: gcnr(images["das"], *lesion.masks, bins=bins, binning="uniform", device=device)
        for bins in BIN_COUNTS
    }
    return Hyun2022(
        table=table[table["contrast_db"].isin(CONTRASTS_DB)].reset_index(drop=True),
        images=Images({k: v[:1] for k, v in featured.items()}, images.grid, images.settings),
        lesion=lesion,
        by_bins=pd.DataFrame(by_bins, frames)
        .melt(None, None, "bins", "gcnr", ignore_index=False)
        .reset_index(),
        embeddings=_embeddings(featured["das"], featured["slsc"], lesion, device),
        combs=_combs(),
    )


def _embeddings(das: np.ndarray, slsc: np.ndarray, lesion: Lesion, device: str) -> pd.DataFrame:
    versions = {
        "das": das,
        "slsc": slsc,
        "slsc matched": match_histogram(slsc, das, device=device),
        "das in dB": 20 * np.log10(np.maximum(das / das.max(), 1e-6), dtype=np.float64) + 120,
    }
    names = ("gcnr", "contrast_db", "cnr", "snr")
    parts = {
        name: pd.DataFrame(distances(frames, *lesion.masks, names, device=device))
        for name, frames in versions.items()
    }
    return pd.concat(parts, names=["image", "realization"]).reset_index()


def _combs() -> tuple[np.ndarray, dict[int, float]]:
    """Values in the even and in the odd of 12 unit bins, with the same count in each pair."""
    even = np.repeat(np.arange(0.5, 12, 2), [1, 3, 6, 5, 3, 2])
    samples, first = np.stack([even, even + 1]), np.arange(2)[:, None] == np.zeros(len(even))
    scores = {n: gcnr(samples, first, ~first, bins=np.linspace(0, 12, n + 1)) for n in (12, 6)}
    return samples, {bins: float(score) for bins, score in scores.items()}
