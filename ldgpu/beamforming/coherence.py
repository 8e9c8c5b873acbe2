"""One number for how well data focuses, by which its frequency and timing can be judged."""

from dataclasses import replace

import numpy as np

from ldgpu.beamforming.beamformer import beamform
from ldgpu.beamforming.methods.coherence import CF
from ldgpu.beamforming.methods.sums import DAS
from ldgpu.beamforming.reach import recorded_depths
from ldgpu.core.arrays import to_host
from ldgpu.core.channel_data import ChannelData
from ldgpu.core.grid import Grid

_TRANSMITS = 16
_COLUMNS = 128
_ROWS = 384


def excerpt(data: ChannelData) -> ChannelData:
    """The first frame and some transmits from the middle, on the host."""
    first = max(data.shape[1] - _TRANSMITS, 0) // 2
    some = data.select(frames=slice(1), transmits=slice(first, first + _TRANSMITS))
    return replace(some, samples=to_host(some.samples[:]))


def coherence(data: ChannelData, frequency: float, f_number: float) -> float:
    """The coherence factor of the first frame, averaged with the image's power as the weight.

    A plain mean would tell little: after one plane wave, speckle is incoherent at any setting.
    The pixels are those that suit `frequency`, so that candidates can share them.
    """
    near, far = recorded_depths(data)
    x = data.probe.positions[:, 0]
    rows = int(np.clip((far - near) * 4 * frequency / data.sound_speed, 2, _ROWS))
    grid = Grid(
        x.mean() + max(np.ptp(x), 1e-4) * np.linspace(-0.5, 0.5, _COLUMNS),
        np.linspace(near + (far - near) / 8, far, rows),
    )
    methods = {"das": DAS(), "factor": CF(bare=True)}
    images = beamform(data, grid, methods, f_number=f_number, device="cpu")
    power = images["das"].astype(np.float64) ** 2
    return float(np.average(images["factor"], weights=power)) if power.any() else 0.0
