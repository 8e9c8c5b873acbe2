"""Other simulators on ldgpu's scatterers and flat probes: each element fires in turn, in 3-D.

Each function returns `ChannelData` of RF. The probe must have all of its figures, as a preset has.
"""

import contextlib
import io

import numpy as np

from ldgpu.core.channel_data import ChannelData
from ldgpu.core.probe import Probe
from ldgpu.core.transmits import SyntheticAperture
from ldgpu.simulation.phantoms import Scatterers

SOUND_SPEED = 1540.0


def esdiva_echoes(
    scatterers: Scatterers, probe: Probe, *, patches: int = 10, elements=None
) -> ChannelData:
    """esdiva, with a rigid baffle, the probe's Gaussian pulse and `patches` along each element."""
    import esdiva
    from scipy.signal import gausspulse

    rate = 12 * probe.frequency
    half = np.ceil(gausspulse("cutoff", probe.frequency, probe.bandwidth) * rate)
    pulse = gausspulse(np.arange(-half, half + 1) / rate, probe.frequency, probe.bandwidth)
    transmits = SyntheticAperture(elements)
    groups = transmits.firing_elements(probe)[:, None].tolist()
    with contextlib.redirect_stdout(io.StringIO()):
        array = esdiva.transducers.LinearArrayTransducer(
            n_elements=len(probe),
            element_width_mm=probe.element_width * 1e3,
            element_height_mm=probe.element_height * 1e3,
            kerf_mm=(probe.pitch - probe.element_width) * 1e3,
            no_sub_x=1,
            no_sub_y=patches,
            elevation_focus_mm=probe.elevation_focus * 1e3,
            frequency_Hz=probe.frequency,
        )
        reception = esdiva.Reception(
            array, array.copy(), c=SOUND_SPEED, fs=rate, excitation=pulse, verbose=False
        )
        samples, clock = reception.synthetic_aperture_rf(
            scatterers.positions * 1e3,
            scatterers.amplitudes.copy(),
            tx_groups=groups,
            decimation=1,
            countdown=False,
        )
    timing = {"sampling_frequency": 1 / clock["dt"], "start_time": clock["t0"]}
    return ChannelData(samples[None], probe, transmits, **timing)


def pymust_parameters(probe: Probe):
    """The probe as PyMUST describes it, with a soft baffle."""
    import pymust

    parameters = pymust.utils.Param()
    parameters.fc, parameters.fs, parameters.c = probe.frequency, 4 * probe.frequency, SOUND_SPEED
    parameters.Nelements, parameters.pitch, parameters.radius = len(probe), probe.pitch, np.inf
    parameters.width, parameters.height = probe.element_width, probe.element_height
    parameters.focus, parameters.bandwidth = probe.elevation_focus, 100 * probe.bandwidth
    parameters.baffle = "soft"
    return parameters


def pymust_echoes(scatterers: Scatterers, probe: Probe, *, elements=None) -> ChannelData:
    """PyMUST's `simus`, with its own pulse, for all firing elements or the given ones."""
    import pymust

    transmits, traces = SyntheticAperture(elements), []
    x, y, z = scatterers.positions.T.copy()[:, None]
    for element in transmits.firing_elements(probe):
        delays = np.where(np.arange(len(probe)) == element, 0.0, np.nan)[None]
        amplitudes = scatterers.amplitudes.copy()[None]
        traces.append(pymust.simus(x, y, z, amplitudes, delays, pymust_parameters(probe))[0].T)
    length = min(trace.shape[1] for trace in traces)
    samples = np.array([[trace[:, :length] for trace in traces]])
    return ChannelData(samples, probe, transmits, sampling_frequency=4 * probe.frequency)
