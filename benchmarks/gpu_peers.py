"""Other people's GPU beamformers, for whole-aperture IQ that is already on the device.

Each adapter does its set-up, untimed, and returns a call that gives (frame, z, x) envelopes.
They follow the peers' sources and have not yet met a GPU; the suite checks each image first.
"""

from functools import partial

import numpy as np


def _geometry(data, grid):
    """Elements (n, 3), pixels (p, 3) and single-element transmit paths (n, p), in float32."""
    import cupy

    x, z = (axis.ravel() for axis in np.broadcast_arrays(*grid.points()))
    elements, pixels = data.probe.positions, np.column_stack([x, np.zeros_like(x), z])
    paths = np.linalg.norm(elements[:, None] - pixels, axis=2)
    return [cupy.asarray(array, np.float32) for array in (elements, pixels, paths)]


def mach(data, grid):
    import cupy
    from mach.experimental import beamform

    elements, pixels, paths = _geometry(data, grid)
    samples = cupy.ascontiguousarray(data.samples.transpose(1, 2, 3, 0))
    arrivals, out = paths / data.sound_speed, cupy.empty((len(pixels), data.shape[0]), "complex64")

    def call():
        out.fill(0)
        beamform(
            *(samples, elements, pixels, arrivals, out),
            rx_start_s=data.start_time,
            sampling_freq_hz=data.sampling_frequency,
            f_number=1e-3,
            sound_speed_m_s=data.sound_speed,
            modulation_freq_hz=data.demodulation_frequency,
            tukey_alpha=0.0,
        )
        return abs(out).T.reshape(-1, *grid.shape)

    return call


def ffdas(data, grid, algorithm, half):
    import cupy
    import ffdas

    per_metre = data.sampling_frequency / data.sound_speed
    elements, pixels, paths = (array * per_metre for array in _geometry(data, grid))
    samples = cupy.ascontiguousarray(data.samples.transpose(0, 2, 1, 3))
    offsets, weights = paths - data.start_time * data.sampling_frequency, cupy.ones_like(paths)
    options = {
        "wavenum": 2 * np.pi * data.demodulation_frequency / data.sampling_frequency,
        "algorithm": algorithm,
        "use_fp16": half,
    }
    return lambda: abs(ffdas.das(samples, elements, pixels, offsets, weights, **options)).reshape(
        -1, *grid.shape
    )


def adapters():
    """By name: mach, and ffdas by each of its algorithms in both precisions."""
    found = {"mach": mach}
    try:
        from ffdas import Algorithm
    except ImportError:
        return found | {"ffdas": partial(ffdas, algorithm=None, half=False)}
    for name, algorithm in Algorithm.__members__.items():
        for precision, half in (("fp32", False), ("fp16", True)):
            found[f"ffdas {name} {precision}"] = partial(ffdas, algorithm=algorithm, half=half)
    return found
