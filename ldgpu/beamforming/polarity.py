"""Transmits that fire with a negative sign."""

import numpy as np

from ldgpu.core.channel_data import ChannelData
from ldgpu.core.errors import InputError


def inverted_transmits(data: ChannelData) -> np.ndarray:
    """(transmit,) whether its echoes must be negated before they are summed with the others.

    A transmit whose twin fires upright is left as it is: pulse inversion means the two to cancel.
    """
    amplitudes = data.transmits.amplitudes(data.probe)
    net = amplitudes.sum(axis=1) / np.abs(amplitudes).sum(axis=1)
    if (np.abs(net) < 0.5).any():
        raise InputError(
            f"The elements of transmit {np.abs(net).argmin()} fire with both signs, as in a coded "
            "sequence, so it has no one wavefront. Decode the sequence first."
        )
    if not (inverted := net < 0).any():
        return inverted
    times = data.transmits.firing_times(data.probe, data.sound_speed)
    shapes = np.hstack([np.abs(amplitudes), times * (amplitudes != 0)])
    kinds = np.unique(shapes, axis=0, return_inverse=True)[1]
    return inverted & ~np.isin(kinds, kinds[~inverted])
