"""The model observers of Abbey et al., Proc. SPIE 6146, 61460O (2006)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ldgpu.backends.selection import use_device
from ldgpu.core.arrays import to_host
from ldgpu.core.progress import Progress, silent
from ldgpu.observers.cascade import Observation, observe
from ldgpu.observers.chain import Chain, image_pairs
from ldgpu.observers.maps import VarianceMaps, task_grid
from ldgpu.observers.performance import proportion_correct
from ldgpu.observers.system import ImagingSystem
from ldgpu.observers.tasks import LESION_TASKS, LesionTask

PAIRS = 6400
"""As in the paper."""

QUICK_PAIRS = 200

LARGE_AREA_TASKS, BOUNDARY_TASKS = (1, 5), (2, 3, 4)

_LOSS_PAIRS = 1600  # ratios on shared draws settle much sooner than thresholds


@dataclass(frozen=True, eq=False)
class Abbey2006:
    """All that the reproduction measured.

    Attributes:
        tasks: The five, in order.
        system: The Gaussian pulse.
        observation: Every observer in every task.
        coarse: The object and RF observers again, on pixels twice as wide.
        display_losses: For each boundary task, the share of the Smith-Wagner observer's
            efficiency on Wiener images that ``decimation`` keeps, and then ``quantization``.
        examples: By processing, a (class, z, x) pair of images of task 3 at `example_contrast`.
        example_contrast: In square metres.
    """

    tasks: Sequence[LesionTask]
    system: ImagingSystem
    observation: Observation
    coarse: Observation
    display_losses: pd.DataFrame
    examples: Mapping[str, np.ndarray]
    example_contrast: float


def abbey2006(
    *, pairs: int = PAIRS, seed: int = 0, device: str = "auto", progress: Progress = silent
) -> Abbey2006:
    """Measure every model observer in the five tasks, with `pairs` frames of each class."""
    system = ImagingSystem.gaussian()
    tasks = [LesionTask(name) for name in LESION_TASKS]
    observation = observe(tasks, system, pairs=pairs, seed=seed, device=device, progress=progress)

    (rows, columns), (axial, lateral) = system.grid.shape, system.grid.spacing
    wide = task_grid((rows, columns // 2), (axial, 2 * lateral))
    coarse_tasks = [LesionTask(name, wide) for name in LESION_TASKS]
    coarse = observe(coarse_tasks, observers=("object", "rf"), device=device, progress=progress)

    def contrast(task: int, processing: str) -> float:
        return observation.curve(task, "hotelling", processing).threshold().contrast

    boundaries = {task: tasks[task - 1].maps(contrast(task, "wiener")) for task in BOUNDARY_TASKS}
    example_contrast = 4 * contrast(3, "standard")
    with use_device(device) as dev:
        chain = Chain(system, dev)
        losses = _display_losses(chain, boundaries, min(pairs, _LOSS_PAIRS), seed, progress)
        drawn = image_pairs(chain, tasks[2].maps(example_contrast), range(1), seed)
    examples = {processing: cases[0] for processing, cases in drawn.items()}
    return Abbey2006(tasks, system, observation, coarse, losses, examples, example_contrast)


def _display_losses(
    chain: Chain, tasks: Mapping[int, VarianceMaps], pairs: int, seed: int, progress: Progress
) -> pd.DataFrame:
    """One observer on the full envelope, on every second row, and on 8-bit grey levels."""
    dev, image_grid = chain.device, chain.system.image_grid
    deviations = [[chain.deviation(v) for v in (m.benign, m.malignant)] for m in tasks.values()]
    templates = [
        [
            dev.asarray(t.ravel(), np.float32)
            for t in (m.difference, *[m.difference_on(image_grid)] * 2)
        ]
        for m in tasks.values()
    ]

    def scores(frames: slice) -> np.ndarray:
        """(task, class, view, frame)."""
        draws = chain.draw(frames, seed)
        result = np.empty((len(tasks), 2, 3, frames.stop - frames.start))
        for task, kind in np.ndindex(len(tasks), 2):
            envelope = chain.envelope(chain.echoes(draws, deviations[task][kind]), "wiener")
            for index, view in enumerate((envelope, envelope[:, ::2], chain.grey_levels(envelope))):
                squares = (view * view).reshape(len(view), -1)
                result[task, kind, index] = to_host(squares @ templates[task][index])
        return result

    activity = "Weighing decimation and quantization"
    scored = np.concatenate(
        chain.in_batches(scores, pairs, progress=progress, activity=activity), -1
    )
    indices = np.array(
        [
            [proportion_correct(*view).detectability for view in zip(*task, strict=True)]
            for task in scored
        ]
    )
    kept = (indices[:, 1:] / indices[:, :-1]) ** 2
    return pd.DataFrame(kept, index=list(tasks), columns=["decimation", "quantization"])
