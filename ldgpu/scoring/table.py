"""The table of scores: every method and lesion, with floors, intervals and differences."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ldgpu.backends.device import Device
from ldgpu.backends.selection import use_device
from ldgpu.core import checks
from ldgpu.core.arrays import Array
from ldgpu.core.errors import InputError
from ldgpu.core.grid import AnyGrid
from ldgpu.core.images import Images
from ldgpu.core.progress import Progress, silent
from ldgpu.core.version import VERSION
from ldgpu.scoring.comparison import Comparison, Options
from ldgpu.scoring.distances import DISTANCES
from ldgpu.scoring.lesions import paired_regions
from ldgpu.scoring.pixels import checked_images

if TYPE_CHECKING:
    import pandas as pd

FURTHER_SCORES = (*(name for name in DISTANCES if name != "gcnr"), "autoinformation")
MATCHES = ("image", "background", "none")


def score(
    images: Images | Mapping[str, Array] | Array,
    lesion: Any,
    background: Any,
    *,
    grid: AnyGrid | None = None,
    speckle: Any = None,
    reference: str | None = None,
    scores: str | Sequence[str] = (),
    match: str = "image",
    independent: bool | None = None,
    per_frame: bool = False,
    bins: Any = None,
    binning: str = "equal-share",
    seed: int = 0,
    device: str | Device = "auto",
    progress: Progress = silent,
) -> "pd.DataFrame":
    """Score every method on every lesion, with what is needed to trust the scores.

    Args:
        images: `Images`; or, with `grid`, linear-scale (..., z, x) frames, alone or by name.
        lesion: A region, its text or a mask; or a list of them, or a mapping from names to them.
        background: One region for all lesions, or one for each.
        grid: Where the pixels are, unless `images` says so.
        speckle: Where speckle size is measured. By default, in each background.
        reference: The method that others are compared with. By default "das", or else the first.
        scores: Further columns, from `FURTHER_SCORES`, or "all".
        match: Contrast, CNR and SNR are taken after matching each method's histogram to the
            reference's, over the whole "image" or in the "background"; or "none".
        independent: Whether the frames are independent speckle realizations. By default the
            frames decide, and in doubt they count as one image.
        per_frame: A row for each frame, instead of for their mean.
        bins: As for `gcnr`.
        binning: As for `gcnr`.
        seed: Fixes the random fields behind floors and intervals.
        device: "auto", "cpu", "cuda" or "cuda:N".
        progress: Told of each method that is done.

    Returns:
        A row for each lesion and method. ``attrs["settings"]`` records how it was made, and
        ``attrs["notes"]`` holds sentences that belong with it.
    """
    import pandas as pd

    images = _as_images(images, grid)
    default = "das" if "das" in images else next(iter(images))
    options = Options(
        reference=checks.one_of("reference method", reference or default, images),
        further=_further(scores),
        match=checks.one_of("match", match, MATCHES),
        independent=None if independent is None else checks.flag("independent", independent),
        per_frame=per_frame,
        bins=bins,
        binning=binning,
        seed=seed,
    )
    lesions = paired_regions(lesion, background, speckle, images.grid)
    with use_device(device, like=images[options.reference]) as dev:
        comparisons = [Comparison(images, each, options, dev, progress) for each in lesions]
        rows = [pd.DataFrame(each.columns(name)) for each in comparisons for name in images]
    table = pd.concat(rows, ignore_index=True).astype({"detectable": "boolean"})
    table.attrs["notes"] = list(dict.fromkeys(note for c in comparisons for note in c.notes))
    if images.display(options.reference) == "linear":
        table.attrs["notes"].append(
            f"{options.reference} does not hold echo amplitudes, so CR, CNR and SNR describe its "
            "stored values (grey levels, for example) and not the echoes."
        )
    table.attrs["settings"] = {
        "version": VERSION,
        "regions": [each.describe() for each in lesions],
        "reference": options.reference,
        "match": match if len(images) > 1 else "none",
        "independent": independent,
        "bins": None if bins is None else checks.finite_array("bins", bins).tolist(),
        "binning": binning,
        "seed": seed,
    }
    return table


def _as_images(images: Any, grid: AnyGrid | None) -> Images:
    if isinstance(images, Images):
        grid = grid or images.grid
    elif grid is None:
        raise InputError("Arrays do not say where their pixels are. Pass grid=ldgpu.Grid(x, z).")
    named = images if isinstance(images, Mapping) else {"image": images}
    arrays = {name: checked_images(frames) for name, frames in named.items()}
    if not arrays or not all(array.size for array in arrays.values()):
        raise InputError("There are no images to score.")
    arrays = {name: array.reshape(-1, *array.shape[-2:]) for name, array in arrays.items()}
    if len({len(array) for array in arrays.values()}) > 1:
        counts = ", ".join(f"{name} has {len(array)}" for name, array in arrays.items())
        raise InputError(f"Methods are compared on the same frames, but {counts}.")
    return Images(arrays, grid, images.settings if isinstance(images, Images) else {})


def _further(scores: str | Sequence[str]) -> tuple[str, ...]:
    names = [scores] if isinstance(scores, str) else scores
    names = [checks.one_of("score", name, (*FURTHER_SCORES, "gcnr", "all")) for name in names]
    return tuple(name for name in FURTHER_SCORES if name in names or "all" in names)
