"""Detectability against resolution: methods x low-pass widths x realizations."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from ldgpu.backends.cluster import Cluster, run_jobs
from ldgpu.backends.selection import use_device
from ldgpu.beamforming.default_grid import is_steered
from ldgpu.beamforming.methods.base import Beamformer
from ldgpu.beamforming.methods.catalogue import FIVE, AnyMethods, expand_methods, resolve_methods
from ldgpu.beamforming.methods.sums import DAS
from ldgpu.beamforming.options import Focusing
from ldgpu.core import checks
from ldgpu.core.errors import InputError
from ldgpu.core.grid import AnyGrid
from ldgpu.core.images import Images
from ldgpu.core.probe import Probe
from ldgpu.core.progress import Progress, silent
from ldgpu.core.version import VERSION
from ldgpu.io.outputs import AnyPath
from ldgpu.scoring.histograms import Bins
from ldgpu.scoring.lesions import Lesion, paired_regions
from ldgpu.studies.checkpoints import Checkpoints
from ldgpu.studies.sweep_plan import REFERENCE, Plan
from ldgpu.studies.sweep_sources import Piece, Simulated, Source, as_source
from ldgpu.studies.sweep_table import tidy_table

LOWPASS = (0.0, 1 / 3, 2 / 3, 1.0)


def sweep(
    source: Any,
    methods: AnyMethods = FIVE,
    *,
    lowpass: Sequence[float] | Mapping[str, Sequence[float]] = LOWPASS,
    grid: AnyGrid | None = None,
    lesion: Any = None,
    background: Any = None,
    speckle: Any = None,
    probe: Probe | None = None,
    contrasts_db: Sequence[float] | None = None,
    realizations: int | None = None,
    seed: int = 0,
    simulation: Mapping[str, Any] | None = None,
    independent: bool | None = None,
    f_number: float | None = None,
    taper: float = Focusing.taper,
    oversampling: float = Focusing.oversampling,
    bins: int | None = None,
    checkpoint: AnyPath | None = None,
    overwrite: bool = False,
    keep: int = 1,
    on_images: Callable[[Images, Lesion], None] | None = None,
    device: str = "auto",
    client: Cluster = None,
    progress: Progress = silent,
) -> pd.DataFrame:
    """Score every method, at every low-pass width, on every realization. Each is focused once.

    Pass the result to `verdict` and `summarize`.

    Args:
        source: A `LesionPhantom`; or `ChannelData`, a list of them, or a dict that names them.
        methods: As for `beamform`. "compound:subapertures=2,4,8" stands for three methods.
            DAS is always added, as the reference.
        lowpass: Standard deviations, in wavelengths, of Gaussians that blur the linear images;
            for all methods, or by method. The unfiltered image is always scored.
        grid: The pixels. The default covers the phantom, or the record.
        lesion: A region, its text or a mask. A phantom has a default.
        background: The same.
        speckle: Where resolution is measured. For channel data, the default is the background.
        probe: For a phantom. The default is the L12-3v.
        contrasts_db: For a phantom, instead of its own. All come from the same scatterers.
        realizations: For a phantom; 8 by default.
        seed: For a phantom.
        simulation: For a phantom, further keywords of `simulate`, such as ``transmits``.
        independent: For channel data, whether each frame is a speckle realization. If not, each
            distinct scene is one. By default the frames decide, and in doubt they are not.
        f_number: As for `beamform`.
        taper: As for `beamform`.
        oversampling: As for `beamform`.
        bins: The number of gCNR's equal-share bins.
        checkpoint: A folder that keeps finished realizations. The same call resumes from it, and
            may ask for more realizations. A call with other parameters is refused.
        overwrite: Discard what the checkpoint holds, and start anew.
        keep: How many realizations, or batches of up to eight frames, `on_images` gets.
        on_images: Called at the end with their unfiltered images, and the regions.
        device: "auto", "cpu", "cuda" or "cuda:N"; on a cluster, of each worker.
        client: A Dask client, or a scheduler's address, whose workers share the realizations.
        progress: Told of each realization.

    Returns:
        A row per frame, method and width. ``attrs["settings"]`` records how it was made,
        and ``attrs["notes"]`` explains any blanks.
    """
    frames = as_source(source, probe, contrasts_db, realizations, seed, simulation)
    independent = None if independent is None else checks.flag("independent", independent)
    chosen = _with_reference(resolve_methods(expand_methods(methods)))
    regions = _regions(frames, grid or frames.default_grid(), lesion, background, speckle)
    count = Bins.choose(
        bins and checks.whole_number("bins", bins, minimum=2), "equal-share", regions.pair
    ).count
    focusing = Focusing(f_number, taper, oversampling).settled(
        steers=is_steered(frames.first, regions.grid)
    )
    with use_device("cpu" if client else device):  # refuses a missing GPU before any work
        widths, keep = _widths(lowpass, chosen), checks.whole_number("keep", keep)
        plan = Plan(chosen, widths, frames.first.wavelength, regions, focusing, count, device, keep)
    store = None
    if checkpoint:
        store = Checkpoints(checkpoint, _parameters(frames, plan), overwrite=overwrite)
    results = _results(plan, frames.pieces(), store, client, progress)

    settings = _settings(frames, plan)
    kept = [result["images"] for result in results[:keep]]

    def as_images(stack: np.ndarray) -> Images:
        return Images(dict(zip(chosen, stack.swapaxes(0, 1), strict=True)), regions.grid, settings)

    table = tidy_table(plan, frames.labels(), results, as_images(kept[0]), independent, progress)
    table.attrs["settings"] = settings
    if on_images:
        on_images(as_images(np.concatenate(kept)), regions)
    return table


def _results(
    plan: Plan, pieces: list[Piece], store: Checkpoints | None, client: Cluster, progress: Progress
) -> list[dict[str, np.ndarray]]:
    """What `plan` measures on each piece: from the store where it is there, and into it if not."""
    results = {
        piece.index: store.load(piece.index) for piece in pieces if store and store.has(piece.index)
    }
    missing = [piece for piece in pieces if piece.index not in results]
    progress("Sweeping", len(results), len(pieces))
    for piece, result in zip(missing, run_jobs(plan.run, missing, client), strict=True):
        results[piece.index] = result
        if store:
            store.save(piece.index, result)
        progress("Sweeping", len(results), len(pieces))
    return [results[piece.index] for piece in pieces]


def _with_reference(methods: dict[str, Beamformer]) -> dict[str, Beamformer]:
    if methods.get(REFERENCE, DAS()) != DAS():
        raise InputError(f"The name {REFERENCE!r} is kept for delay and sum. Choose another.")
    return {REFERENCE: DAS()} | {
        name: method for name, method in methods.items() if method != DAS()
    }


def _widths(lowpass: Any, labels: Iterable[str]) -> dict[str, tuple[float, ...]]:
    by_label = lowpass if isinstance(lowpass, Mapping) else dict.fromkeys(labels, lowpass)
    widths: dict[str, tuple[float, ...]] = dict.fromkeys(labels, (0.0,))
    for label, given in by_label.items():
        values = checks.finite_array("lowpass", given).ravel().tolist()
        if not all(0 <= value <= 100 and not 0 < value < 0.01 for value in values):
            raise InputError(f"lowpass is in wavelengths, 0 or from 0.01 to 100, not {values}.")
        widths[checks.one_of("method in lowpass", label, widths)] = tuple(sorted({0.0, *values}))
    return widths


def _regions(frames: Source, grid: AnyGrid, lesion: Any, background: Any, speckle: Any) -> Lesion:
    given = {"lesion": lesion, "background": background, "speckle": speckle}
    regions = frames.default_regions() | {k: v for k, v in given.items() if v is not None}
    if not {"lesion", "background"} <= set(regions):
        raise InputError(
            "The lesion leaves no room for a background around it. Enlarge the phantom, or give "
            "a background region."
            if isinstance(frames, Simulated)
            else "A sweep of channel data needs a lesion and a background region."
        )
    pairs = paired_regions(regions["lesion"], regions["background"], regions.get("speckle"), grid)
    if len(pairs) != 1:
        raise InputError("A sweep scores one lesion.")
    return pairs[0]


def _parameters(frames: Source, plan: Plan) -> dict[str, Any]:
    """All that a finished piece depends on, under the names that a refusal to resume shows."""
    lesion = plan.lesion
    return {
        "ldgpu version": VERSION,
        **frames.parameters(),
        "methods": list(plan.methods.items()),
        "lowpass": plan.lowpass,
        "grid": lesion.grid,
        "regions": [*lesion.masks, lesion.speckle.mask],
        **asdict(plan.focusing),
        "bins": plan.bins,
        "keep": plan.kept,
    }


def _settings(frames: Source, plan: Plan) -> dict[str, Any]:
    lesion = plan.lesion
    return {
        "ldgpu_version": VERSION,
        "source": frames.describe(),
        "wavelength": plan.wavelength,
        "grid": repr(lesion.grid).strip("<>"),
        **asdict(plan.focusing),
        "methods": {label: method.settings for label, method in plan.methods.items()},
        "lowpass_wavelengths": {label: list(widths) for label, widths in plan.lowpass.items()},
        "regions": {role: str(region) for role, region in lesion.regions.items()},
        "clipped": [role for role, r in lesion.regions.items() if r.is_clipped(lesion.grid)],
        "region_pixels": list(lesion.pair.sizes),
        "bins": plan.bins,
    }
