"""The wave that a set of firing times launches."""

from dataclasses import replace

import numpy as np

from ldgpu.core.errors import InputError
from ldgpu.core.probe import Probe
from ldgpu.core.wavefronts import Wavefronts

WORST_FIT = 0.25
"""RMS misfit, in periods, past which the elements no longer add up to the fitted wave."""

WORST_SHARE = 0.03
"""Unless it is within this share of the delays' range, as when a wide wave is refracted."""

_STEPS = 12


def fit_wavefronts(
    probe: Probe,
    delays: np.ndarray,
    fires: np.ndarray,
    sound_speed: float,
    origin: np.ndarray,
    ends: np.ndarray,
) -> Wavefronts:
    """Fit a lead, an angle and a curvature to each row of `delays`, by Gauss-Newton steps."""
    paths = delays * sound_speed
    waves = Wavefronts(
        origin,
        angle=probe.azimuths[ends].mean(axis=1),
        curvature=np.zeros(len(paths)),
        lead=(paths * fires).sum(axis=1) / fires.sum(axis=1),
        ends=ends,
    )
    size = np.linalg.norm(np.diff(probe.positions[ends], axis=1)[:, 0], axis=1) + 1e-6
    for _ in range(_STEPS):
        along, across = waves.beam_coordinates(probe.positions)
        curvature = waves.curvature[:, None]
        remaining = np.hypot(1 - curvature * along, curvature * across)
        # The slopes with respect to lead, angle * size and curvature * size^2 are all near 1.
        turning = across / remaining / size[:, None]
        bending = -(across**2) / (remaining * (remaining + 1 - curvature * along) + 1e-12)
        slopes = np.stack([np.ones_like(along), turning, bending / size[:, None] ** 2], axis=-1)
        misfit = paths - waves.path_before_focus(probe.positions)
        inverse = np.linalg.pinv(slopes * fires[..., None], rcond=1e-6)
        step = (inverse @ misfit[..., None])[..., 0]
        waves = replace(
            waves,
            lead=waves.lead + step[:, 0],
            angle=waves.angle + np.clip(step[:, 1] / size, -0.5, 0.5),
            curvature=waves.curvature + np.clip(step[:, 2] / size, -2, 2) / size,
        )
    _check_fit(
        probe, (paths - waves.path_before_focus(probe.positions)) / sound_speed, delays, fires
    )
    return waves


def _check_fit(probe: Probe, misfit: np.ndarray, delays: np.ndarray, fires: np.ndarray) -> None:
    if probe.center_frequency is None:
        return
    periods = np.sqrt((misfit**2 * fires).sum(axis=1) / fires.sum(axis=1)) * probe.frequency
    span = delays.max(1, where=fires, initial=-np.inf) - delays.min(1, where=fires, initial=np.inf)
    allowed = np.maximum(WORST_FIT, WORST_SHARE * span * probe.frequency)
    if not (periods <= allowed).all():
        worst = int((periods / allowed).argmax())
        raise InputError(
            f"The delays of transmit {worst} are {periods[worst]:.2g} periods (RMS) from the "
            "nearest plane, diverging or focused wave, so it has no one arrival time. Check that "
            "they are in seconds and in the order of the elements."
        )
