"""Which part of the record a grid needs."""

import numpy as np

from ldgpu.beamforming.geometry import element_rays, transmit_rays
from ldgpu.beamforming.options import Focusing
from ldgpu.core.channel_data import ChannelData
from ldgpu.core.errors import InputError
from ldgpu.core.grid import AnyGrid
from ldgpu.core.wavefronts import Wavefronts

_PROBED = 17  # pixels along each axis
_PROBED_AGAIN = 129  # before a grid is refused
_FAR = 20  # a grid that reaches this many times past the record's end is in the wrong unit


def echo_times(
    data: ChannelData, waves: Wavefronts, grid: AnyGrid, rows: slice = slice(None)
) -> tuple[float, float]:
    """Bounds, in seconds from each trace's first sample, on the echoes of the grid's `rows`."""
    x, z = _sparse_points(grid, rows, _PROBED)
    earliest, latest = _first_and_last_echoes(data, waves, x, z, None)
    # No path changes much faster than the pixel moves, and each pixel is near one that was probed.
    cell = sum(np.hypot(np.diff(x, axis=k), np.diff(z, axis=k)).max(initial=0) for k in (0, 1))
    slack = 1.5 * cell / data.sound_speed
    return earliest.min() - slack, latest.max() + slack


def check_grid(data: ChannelData, waves: Wavefronts, grid: AnyGrid, focusing: Focusing) -> None:
    """Refuse a grid that would stay black."""
    x, z = _sparse_points(grid, slice(None), _PROBED)
    near, far = recorded_depths(data)
    spans = f"x = {x.min():.4g} to {x.max():.4g} m and z = {z.min():.4g} to {z.max():.4g} m"
    if z.max() <= data.probe.positions[:, 2].min():
        raise InputError("The grid lies behind the probe. Depth z is positive in front of it.")

    def is_recorded(focusing: Focusing | None) -> bool:
        lines = (_sparse_points(grid, slice(None), size) for size in (_PROBED, _PROBED_AGAIN))
        rows = (row for x, z in lines for row in zip(x[::-1, None], z[::-1, None], strict=True))
        times = (_first_and_last_echoes(data, waves, *row, focusing) for row in rows)
        duration = data.shape[3] / data.sampling_frequency
        return any(((last >= 0) & (first <= duration)).any() for first, last in times)

    is_far = np.hypot(x, z).max() > _FAR * far + np.abs(data.probe.positions).max()
    if not is_far and is_recorded(focusing):
        return
    if not is_far and is_recorded(None):
        raise InputError(
            f"The grid spans {spans}. No recorded echo comes from there, inside the transmitted "
            f"beams and an aperture of f/{focusing.f_number:g}."
        )
    raise InputError(
        f"The grid spans {spans}, outside the record, which covers depths of about {near:.4g} to "
        f"{far:.4g} m. Lengths are in metres: write 20 mm as 20e-3. If the grid is right, check "
        "the start time and the sampling frequency."
    )


def recorded_depths(data: ChannelData) -> tuple[float, float]:
    """Roughly the shallowest and the deepest point, in metres, whose echo the record holds."""
    lead = data.transmits.wavefronts(data.probe, data.sound_speed).lead
    start = data.start_times * data.sound_speed - lead
    length = data.shape[3] / data.sampling_frequency * data.sound_speed
    return max(float(np.median(start)) / 2, 0.0), (float(np.median(start)) + length) / 2


def _sparse_points(grid: AnyGrid, rows: slice, most: int) -> tuple[np.ndarray, np.ndarray]:
    x, z = np.broadcast_arrays(*grid.points(rows))
    picks = (np.linspace(0, size - 1, min(size, most)).round().astype(int) for size in x.shape)
    index = np.ix_(*picks)
    return x[index], z[index]


def _first_and_last_echoes(
    data: ChannelData, waves: Wavefronts, x: np.ndarray, z: np.ndarray, focusing: Focusing | None
) -> tuple[np.ndarray, np.ndarray]:
    """(z, x) seconds from the first sample, over the rays with weight or, with None, over all."""
    receive = element_rays(np, data.probe, focusing or Focusing(0), x, z)
    transmit = transmit_rays(np, data.probe, waves, data.wavelength, x, z, receive)
    outward = transmit.paths + (waves.lead - data.start_times * data.sound_speed)[:, None]
    sent, heard = (rays.weights != 0 if focusing else True for rays in (transmit, receive))
    first = outward.min(1, where=sent, initial=np.inf) + receive.paths.min(
        1, where=heard, initial=np.inf
    )
    last = outward.max(1, where=sent, initial=-np.inf) + receive.paths.max(
        1, where=heard, initial=-np.inf
    )
    return first / data.sound_speed, last / data.sound_speed
