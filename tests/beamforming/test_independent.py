"""The beamformers against other people's code, and against the RF form of DMAS."""

from itertools import combinations

import numpy as np
import pymust
from scipy.interpolate import CubicSpline

import ldgpu
from tests import echoes, oracle


def test_das_agrees_with_pymust():
    probe, wave, grid = echoes.probe(32), ldgpu.PlaneWaves([0.1]), echoes.grid(31, 21)
    data = echoes.speckle(probe, wave, iq=True, per_period=16)
    delays = wave.firing_times(probe, 1540)
    parameters = pymust.utils.Param()
    parameters.update(
        fs=data.sampling_frequency,
        fc=echoes.CENTER,
        pitch=probe.pitch,
        Nelements=32,
        c=1540.0,
        fnumber=0,
        t0=np.array([data.start_time - delays.min()]),
    )
    iq = data.samples[0, 0].T
    x, z = np.meshgrid(grid.x, grid.z)
    matrix = pymust.dasmtx(iq, x, z, delays - delays.min(), parameters)
    theirs = abs(matrix @ iq.ravel(order="F")).reshape(grid.shape, order="F")
    assert oracle.relative_error(ldgpu.beamform(data, grid, f_number=0)["das"][0], theirs) < 0.01


def test_dmas_follows_the_envelope_of_pairwise_rf_dmas_around_twice_the_centre_frequency():
    probe = echoes.probe(16)
    data = echoes.speckle(probe, ldgpu.PlaneWaves([0]), count=300, per_period=16)
    step = echoes.WAVELENGTH / 32
    grid = ldgpu.Grid(np.linspace(-1e-3, 1e-3, 9), 4e-3 + step * np.arange(416))
    times = data.start_time + np.arange(data.shape[3]) / data.sampling_frequency
    x, z = np.meshgrid(grid.x, grid.z)
    roots = []
    for trace, position in zip(data.samples[0, 0], probe.positions[:, 0], strict=True):
        rf = CubicSpline(times, trace)((z + np.hypot(x - position, z)) / 1540)
        roots.append(np.sign(rf) * np.sqrt(abs(rf)))
    products = sum(first * second for first, second in combinations(roots, 2))
    harmonic = np.fft.fftfreq(len(grid.z), step) * echoes.WAVELENGTH / 2
    band = (abs(harmonic - 2) < 1)[:, None]
    envelope = abs(np.fft.ifft(np.fft.fft(products, axis=0) * band, axis=0))
    ours = ldgpu.beamform(data, grid, "dmas", f_number=0)["dmas"][0]
    assert np.corrcoef(ours.ravel(), envelope.ravel())[0, 1] >= 0.95
