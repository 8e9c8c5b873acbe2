"""The sound speed and time offset at which data focuses best."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from ldgpu.beamforming.coherence import coherence, excerpt
from ldgpu.beamforming.reach import recorded_depths
from ldgpu.core.channel_data import ChannelData
from ldgpu.core.progress import Progress, silent

SPEED_RANGE = 0.1
"""The share by which the sound speeds that are tried differ from the stated one."""

OFFSET_RANGE = 0.15
"""The same for offsets, as a share of the time to the middle of the record."""

_CLEARLY = 1.2
_TASK = "Trying sound speeds and offsets"
_COARSE, _FINE = 9, 60  # offsets that each get a search over speed; steps of the joint search


@dataclass(frozen=True)
class Timing:
    """What focuses best, beside what was stated.

    Attributes:
        sound_speed: The best, in metres a second.
        time_offset: Seconds by which echoes arrive later than stated, at that speed.
        coherence: The power-weighted coherence factor there.
        stated_sound_speed: In metres a second.
        stated_coherence: With the stated speed and no offset.
        at_limit: Whether the best lies at the edge of what was tried, so that it is a bound.
    """

    sound_speed: float
    time_offset: float
    coherence: float
    stated_sound_speed: float
    stated_coherence: float
    at_limit: bool

    @property
    def is_clearly_better(self) -> bool:
        """Whether the stated timing loses enough coherence to be in doubt."""
        return self.coherence > _CLEARLY * self.stated_coherence


def best_timing(
    data: ChannelData,
    with_speed: Callable[[ChannelData, float], ChannelData],
    progress: Progress = silent,
) -> Timing:
    """Search both together, since at any one depth a late echo looks like a slow one.

    `with_speed` gives the same acquisition in a medium of another sound speed.
    """
    from scipy.optimize import minimize, minimize_scalar

    sample = excerpt(data)
    middle = sum(recorded_depths(sample)) / data.sound_speed
    scales = np.array([SPEED_RANGE * data.sound_speed, OFFSET_RANGE * middle])

    def loss(place: ArrayLike) -> float:
        faster, offset = np.asarray(place) * scales
        trial = with_speed(sample, data.sound_speed + faster)
        trial = replace(trial, start_time=trial.start_times - offset)
        # An aperture that grew with depth would favour whatever makes the echoes shallower.
        return -coherence(trial, data.probe.frequency, f_number=0)

    ridge = []
    for done, offset in enumerate(np.linspace(-1, 1, _COARSE)):
        progress(_TASK, done, _COARSE + 1)
        line = minimize_scalar(
            lambda speed, offset=offset: loss([speed, offset]),
            bounds=(-1, 1),
            options={"xatol": 0.02},
        )
        ridge.append((line.fun, line.x, offset))
    stated = loss(np.zeros(2))
    start = np.array(min(*ridge, (stated, 0.0, 0.0))[1:])
    simplex = start + np.where(start > 0, -1, 1) * [[0, 0], [0.05, 0], [0, 0.1]]
    options = {"initial_simplex": simplex, "maxfev": _FINE, "xatol": 2e-3}
    best = minimize(loss, start, method="Nelder-Mead", bounds=[(-1, 1)] * 2, options=options)
    progress(_TASK, _COARSE + 1, _COARSE + 1)
    faster, offset = (best.x * scales).tolist()
    at_limit = bool(np.abs(best.x).max() > 0.97)
    return Timing(
        data.sound_speed + faster, offset, -float(best.fun), data.sound_speed, -stated, at_limit
    )
