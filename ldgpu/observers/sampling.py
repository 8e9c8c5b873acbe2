"""Observers scored on random pairs. Every class and contrast shares the same draws."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from ldgpu.backends.selection import use_device
from ldgpu.core import checks
from ldgpu.core.arrays import Array, to_host
from ldgpu.core.errors import InputError
from ldgpu.core.progress import Progress, silent
from ldgpu.observers.chain import PROCESSINGS, Chain, Draws
from ldgpu.observers.curves import Point
from ldgpu.observers.envelope import channel_templates, hotelling_weights
from ldgpu.observers.ideal import RfObserver, object_template
from ldgpu.observers.maps import VarianceMaps
from ldgpu.observers.performance import Performance, proportion_correct
from ldgpu.observers.system import ImagingSystem, envelope_grid

OBSERVERS = ("object", "rf", "smith_wagner", "hotelling")

STAGES: dict[str, tuple[str, ...]] = {
    "object": ("object",),
    "rf": ("rf",),
    **dict.fromkeys(PROCESSINGS, ("smith_wagner", "hotelling")),
}
"""What can be looked at along the imaging chain, and the observers that look at each."""

FEWEST_PAIRS = 50
"""The Hotelling observer is scored on the pairs that trained it, which fewer would flatter."""

_MOST_PAIRS = 1_000_000

View: TypeAlias = tuple[Array, ...]


@dataclass(frozen=True, eq=False)
class Experiment:
    """Two classes, seen at one of the `STAGES`."""

    maps: VarianceMaps
    stage: str


def sampled_performance(
    maps: VarianceMaps,
    system: ImagingSystem,
    observer: str,
    *,
    processing: str = "standard",
    pairs: int = 1600,
    seed: int = 0,
    device: str = "auto",
    progress: Progress = silent,
) -> Performance:
    """The performance of one observer at one contrast, from random pairs.

    Args:
        maps: The two classes.
        system: What images them.
        observer: "object", "rf" (by conjugate gradients), "smith_wagner" or "hotelling".
        processing: "standard" or "wiener", for the last two, which see envelope images.
        pairs: How many frames of each class are drawn.
        seed: Fixes the draws, whatever the device.
        device: "auto", "cpu" or "cuda".
        progress: Is told how many pairs are done.
    """
    checks.one_of("observer", observer, OBSERVERS)
    checks.one_of("processing", processing, PROCESSINGS)
    experiment = Experiment(maps, observer if observer in STAGES else processing)
    with use_device(device) as dev:
        (points,) = sample(Chain(system, dev), [experiment], pairs, seed, progress=progress)
    return points[observer].performance


def check_pairs(pairs: int) -> int:
    """`pairs` as a number of pairs that can be sampled."""
    if (count := checks.whole_number("The number of pairs", pairs, FEWEST_PAIRS)) > _MOST_PAIRS:
        raise InputError(f"The number of pairs must be at most {_MOST_PAIRS:,}, not {count:,}.")
    return count


def sample(
    chain: Chain,
    experiments: Sequence[Experiment],
    pairs: int,
    seed: int,
    *,
    progress: Progress = silent,
    activity: str = "Scoring pairs",
) -> list[dict[str, Point]]:
    """For each experiment, how each observer of its stage does, in one pass over the draws.

    Experiments with the same benign map and stage share that class's images.
    """
    pairs, seed = check_pairs(pairs), checks.whole_number("seed", seed, 0)
    groups: dict[tuple[bytes, str], list[int]] = {}
    for index, experiment in enumerate(experiments):
        chain.system.check_grid(experiment.maps.grid)
        groups.setdefault((experiment.maps.benign.tobytes(), experiment.stage), []).append(index)
    readers = [_reader(chain, experiment) for experiment in experiments]
    benign = [chain.deviation(experiment.maps.benign) for experiment in experiments]
    malignant = [chain.deviation(experiment.maps.malignant) for experiment in experiments]

    def read_batch(frames: slice) -> dict[int, np.ndarray]:
        draws, features = chain.draw(frames, seed), {}
        for (_, stage), members in groups.items():
            shared = _view(chain, draws, benign[members[0]], stage)
            for index in members:
                own = _view(chain, draws, malignant[index], stage)
                features[index] = np.stack([to_host(readers[index](v)) for v in (shared, own)])
        return features

    batches = chain.in_batches(read_batch, pairs, progress=progress, activity=activity)
    return [
        _points(experiment, *np.concatenate([b[index] for b in batches], axis=1, dtype=float))
        for index, experiment in enumerate(experiments)
    ]


def _view(chain: Chain, draws: Draws, deviation: Array, stage: str) -> View:
    """What the observers of a stage are given of one class."""
    if stage == "object":
        return (_squared(draws.scattering * deviation),)
    spectra = chain.echoes(draws, deviation)
    if stage == "rf":
        return (spectra,)
    envelope = chain.envelope(spectra, stage)
    grey_levels = chain.grey_levels(envelope)
    return _squared(envelope), _squared(grey_levels)


def _squared(frames: Array) -> Array:
    frames *= frames
    return frames.reshape(len(frames), -1)


def _reader(chain: Chain, experiment: Experiment) -> Callable[[View], Array]:
    """A function from a view to (frame, feature): a score, then any channels' responses."""
    maps, dev = experiment.maps, chain.device
    if experiment.stage == "rf":
        observer = RfObserver(chain, maps)
        return lambda view: observer.scores(*view)[:, None]
    if experiment.stage == "object":
        templates = [object_template(maps)[None]]
    else:
        templates = [maps.difference[None], channel_templates(maps, envelope_grid(maps.grid))]
    weights = [dev.asarray(t.reshape(len(t), -1), np.float32) for t in templates]
    return lambda view: dev.xp.concatenate(
        [pixels @ rows.T for pixels, rows in zip(view, weights, strict=True)], axis=1
    )


def _points(experiment: Experiment, benign: np.ndarray, malignant: np.ndarray) -> dict[str, Point]:
    contrast, observers = experiment.maps.contrast, STAGES[experiment.stage]
    points = {observers[0]: Point(contrast, proportion_correct(benign[:, 0], malignant[:, 0]))}
    if "hotelling" in observers:
        weights = hotelling_weights(benign[:, 1:], malignant[:, 1:])
        performance = proportion_correct(benign[:, 1:] @ weights, malignant[:, 1:] @ weights)
        points["hotelling"] = Point(contrast, performance, tuple(weights.tolist()))
    return points
