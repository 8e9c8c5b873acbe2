"""A two-alternative forced-choice study of people, after Abbey 2006, section 2."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ldgpu.backends.selection import use_device
from ldgpu.core import checks
from ldgpu.core.errors import InputError
from ldgpu.core.progress import Progress, silent
from ldgpu.observers.cascade import Observation, checked_tasks, observe
from ldgpu.observers.chain import PROCESSINGS, Chain, image_pairs
from ldgpu.observers.maps import VarianceMaps
from ldgpu.observers.reader_files import StudyKey
from ldgpu.observers.system import ImagingSystem
from ldgpu.observers.tasks import Task

_SPAN = (0.55, 0.995)  # of readers' proportions correct, for which the cascade can be completed
_EASY = 0.95  # a reader who is a quarter as efficient as an observer with this score gets 80%
_PRACTICE_STEPS = (4.0, 2.8, 2.0, 1.4, 1.0, 1.0, 1.0, 1.0)  # contrasts, relative to the study's
_MOST_PIXELS = 150_000_000  # a browser holds the page's pictures as one string


@dataclass(frozen=True, eq=False)
class Trials:
    """Pairs of images in the order shown.

    Attributes:
        images: 8-bit (trial, side, z, x), the left side first.
        malignant_side: (trial,) 0 for left and 1 for right.
        cases: (trial,) which draw each shows. A case is the same RF data under both processings.
    """

    images: np.ndarray
    malignant_side: np.ndarray
    cases: np.ndarray


@dataclass(frozen=True, eq=False)
class ReaderStudy:
    """One task at one contrast, on standard and on Wiener-filtered images.

    Attributes:
        practice: By processing, trials with feedback, which start easy.
        scored: By processing, trials without feedback.
        example: The two classes at the easiest practice contrast, to show what to look for.
        key: What scoring needs, and readers must not see.
        observation: The model observers in the same task.
    """

    practice: Mapping[str, Trials]
    scored: Mapping[str, Trials]
    example: VarianceMaps
    key: StudyKey
    observation: Observation


def reader_study(
    task: Task,
    system: ImagingSystem | None = None,
    *,
    contrast: float | None = None,
    trials: int = 400,
    practice: int = 100,
    proportion_correct: float = 0.8,
    pairs: int = 1600,
    exact: bool = True,
    seed: int = 0,
    device: str = "auto",
    progress: Progress = silent,
) -> ReaderStudy:
    """Draw the images of a study, and measure the model observers that readers are compared with.

    Args:
        task: What readers must tell apart.
        system: By default, the Gaussian pulse on the task's grid.
        contrast: In square metres. The default is where the Hotelling observer gets 95% of
            standard images right. A pilot should move it to where people get about 80%.
        trials: Scored trials for each processing.
        practice: Trials with feedback before them. The later half have the study's contrast.
        proportion_correct, pairs, exact, seed, device, progress: As for `observe`. The seed
            also fixes the images, their order and their sides.
    """
    task = checked_tasks([task])[0]
    trials = checks.whole_number("The number of trials", trials, 4)
    practice = checks.whole_number("The number of practice trials", practice, 0)
    system = system or ImagingSystem.gaussian(task.grid)
    if trials + practice > (most := _MOST_PIXELS // (2 * system.pulse.size)):
        raise InputError(f"On this grid a page holds {most:,} trials, not {trials + practice:,}.")
    if contrast is not None:
        task.maps(checks.positive("The contrast", contrast))  # refused before the long part
    observation = observe(
        task,
        system,
        proportion_correct=proportion_correct,
        span=(_EASY, *_SPAN),
        pairs=pairs,
        exact=exact,
        seed=seed,
        device=device,
        progress=progress,
    )
    if contrast is None:
        contrast = observation.curve(task.label, "hotelling", "standard").threshold(_EASY).contrast
    easing = [task.maps(min(contrast * step, task.largest_contrast)) for step in _PRACTICE_STEPS]
    edges = trials + np.arange(len(easing) + 1) * practice // len(easing)
    with use_device(device) as dev:
        chain = Chain(system, dev)
        drawn = image_pairs(chain, easing[-1], range(trials), seed)
        steps = [
            image_pairs(chain, maps, range(first, last), seed)
            for maps, first, last in zip(easing, edges[:-1], edges[1:], strict=True)
            if first < last
        ]
    generator = np.random.default_rng([seed, trials, practice])
    scored, practised = {}, {}
    for name in PROCESSINGS:
        scored[name] = _arranged(drawn[name], generator.permutation(trials), generator)
        images = np.concatenate([drawn[name][:0], *(step[name] for step in steps)])
        practised[name] = _arranged(images, np.arange(practice), generator)
    return ReaderStudy(
        practised, scored, easing[0], _key(scored, contrast, observation), observation
    )


def _arranged(pairs: np.ndarray, cases: np.ndarray, generator: np.random.Generator) -> Trials:
    """Cases in the given order. Each side is a fair coin, so no trial tells of another."""
    sides = generator.integers(0, 2, len(cases))
    classes = np.stack([1 - sides, sides], axis=1)
    return Trials(pairs[cases[:, None], classes], sides, cases)


def _key(scored: Mapping[str, Trials], contrast: float, observation: Observation) -> StudyKey:
    digest = hashlib.sha256()
    for trials in scored.values():
        digest.update(trials.images.tobytes())
    return StudyKey(
        study=digest.hexdigest()[:12],
        contrast=float(contrast),
        malignant_side={name: trials.malignant_side.tolist() for name, trials in scored.items()},
        cases={name: trials.cases.tolist() for name, trials in scored.items()},
        curves=observation.curves,
        settings=observation.settings,
    )
