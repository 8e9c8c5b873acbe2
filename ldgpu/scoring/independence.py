"""Whether frames are independent speckle realizations, or views of the same speckle."""

import numpy as np

from ldgpu.backends.device import Device
from ldgpu.core.arrays import Array, to_host
from ldgpu.scoring.pixels import as_rows
from ldgpu.scoring.resolution import SpeckleRegion
from ldgpu.scoring.sampling import SamplingModel

_SATURATED_ABOVE = 0.98  # gCNR hardly scatters here, whatever the frames
_MOST_SAMPLES = 4096


def speckle_prints(device: Device, frames: Array, region: SpeckleRegion, lag: float) -> np.ndarray:
    """(frame, sample) unit vectors that tell one speckle pattern from another.

    They hold steps across `lag` pixels, about a speckle's width, since realizations do share the
    slow changes of the gain.
    """
    step = min(max(round(lag), 1), region.box.shape[1] // 4 + 1)
    paired = np.flatnonzero(region.box[:, step:] & region.box[:, :-step])
    chosen, prints = paired[:: len(paired) // _MOST_SAMPLES + 1], []
    for row in as_rows(frames):
        speckle = to_host(region.speckle(device, row[None], ranks=True))[0]
        prints.append((speckle[:, step:] - speckle[:, :-step]).ravel()[chosen])
    return np.array(prints) / np.linalg.norm(prints, axis=1, keepdims=True)


def look_independent(
    prints: np.ndarray, region: SpeckleRegion, scores: np.ndarray, model: SamplingModel
) -> bool:
    """Whether the frames of these `speckle_prints` behave as realizations. Doubt says no.

    Two things give a cine away. Its speckle survives averaging, if the scene is still. If the
    scene moves but stays in the regions, its `scores` agree better than new speckle would allow.
    """
    from scipy.special import chdtri

    if (count := len(prints)) < 2:
        return False
    if np.square(prints.sum(axis=0)).sum() / count > 1.1 + 3 * _chance(prints, region, model):
        return False  # it is 1 if they are independent
    if scores.mean() > _SATURATED_ABOVE:
        return True
    least = 0.6 * chdtri(count - 1, 0.99) / (count - 1)  # 0.6 allows for the model's own error
    return bool(scores.var(ddof=1) > least * model.deviation(scores.mean()) ** 2)


def first_alike(prints: np.ndarray, region: SpeckleRegion, model: SamplingModel) -> np.ndarray:
    """For each of the `speckle_prints`, the first one that shows the same speckle."""
    limit, firsts = min(0.1 + 5 * _chance(prints, region, model), 0.9), np.arange(len(prints))
    for index, own in enumerate(prints):
        firsts[index] = firsts[np.argmax(prints[: index + 1] @ own > limit)]
    return firsts


def _chance(prints: np.ndarray, region: SpeckleRegion, model: SamplingModel) -> float:
    """The standard deviation of the correlation between unrelated prints."""
    speckles = len(region.pixels) / np.maximum(model.fwhm, 1).prod()
    return min(speckles, prints.shape[1]) ** -0.5
