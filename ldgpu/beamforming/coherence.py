"""One number for how well data focuses, by which its frequency and timing can be judged."""

from dataclasses import replace

import numpy as np

from ldgpu.beamforming.beamformer import beamform
from ldgpu.beamforming.methods.standard import CF
from ldgpu.beamforming.reach import recorded_depths
from ldgpu.core.arrays import to_host
from ldgpu.core.channel_data import ChannelData
from ldgpu.core.grid import Grid

_TRANSMITS = 16
_COLUMNS = 32
_ROWS = 384


def excerpt(data: ChannelData) -> ChannelData:
    """The first frame and some transmits from the middle, on the host."""
    first = max(data.shape[1] - _TRANSMITS, 0) // 2
    some = data.select(frames=slice(1), transmits=slice(first, first + _TRANSMITS))
    return replace(some, samples=to_host(some.samples[:]))


def coherence(data: ChannelData, frequency: float) -> float:
    """The coherence factor of the first frame, averaged with the echoes' power as the weight.

    The pixels are those that suit `frequency`, so that candidates can share them.
    """
    near, far = recorded_depths(data)
    x = data.probe.positions[:, 0]
    rows = int(np.clip((far - near) * 2 * frequency / data.sound_speed, 2, _ROWS))
    grid = Grid(
        x.mean() + max(np.ptp(x), 1e-4) * np.linspace(-0.4, 0.4, _COLUMNS),
        np.linspace(near + (far - near) / 8, far, rows),
    )
    images = beamform(data, grid, {"das": "das", "factor": CF(bare=True)}, device="cpu")
    das, factor = (images[name][0].astype(np.float64) for name in images)
    coherent, seen = das**2, factor > 0
    return float(coherent.sum() / (coherent[seen] / factor[seen]).sum()) if seen.any() else 0.0
