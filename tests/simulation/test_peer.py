"""Echoes against PyMUST, a simulator that others wrote."""

import numpy as np
import pytest

from benchmarks.simulation_peers import pymust_echoes, pymust_parameters
from ldgpu.core.probe import Probe
from ldgpu.simulation.phantoms import Scatterers
from ldgpu.simulation.pulses import Waveform
from ldgpu.simulation.simulator import simulate


@pytest.mark.filterwarnings("ignore:::pymust")
def test_echoes_correlate_with_pymusts():
    probe, random = Probe.preset("L12-3v"), np.random.default_rng(0)
    positions = random.uniform([-4e-3, -1e-3, 17e-3], [4e-3, 1e-3, 23e-3], (30, 3))
    scatterers = Scatterers(positions, random.standard_normal(30))
    theirs = pymust_echoes(scatterers, probe, elements=[20, 64])

    parameters, rate = pymust_parameters(probe), theirs.sampling_frequency
    omega = 2 * np.pi * np.fft.rfftfreq(128, 1 / rate)
    spectrum = (
        parameters.getPulseSpectrumFunction()(omega) * parameters.getProbeFunction()(omega) ** 2
    )
    pulse = Waveform(np.fft.fftshift(np.fft.irfft(spectrum.conj())), rate)
    axis = {"sampling_frequency": rate, "start_time": 0, "samples": theirs.shape[3]}
    ours = simulate(
        scatterers, probe, theirs.transmits, signal="rf", pulse=pulse, baffle="soft", **axis
    )
    assert np.corrcoef(ours.samples.ravel(), theirs.samples.ravel())[0, 1] > 0.97
