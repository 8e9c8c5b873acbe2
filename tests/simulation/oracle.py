"""A brute-force float64 Rayleigh-Sommerfeld sum, which shares no code with the simulator."""

import numpy as np


def relative_error(result, expected):
    return np.linalg.norm(np.ravel(result - expected)) / np.linalg.norm(np.ravel(expected))


def one_way(probe, element, point, frequencies, *, speed, soft, attenuation):
    """The mean over an element, cut into patches of a twelfth of a wavelength or less."""

    def middles(size):
        count = max(int(12 * size * probe.center_frequency / speed), 16)
        return ((np.arange(count) + 0.5) / count - 0.5) * size

    across, up = np.meshgrid(middles(probe.element_width), middles(probe.element_height))
    sine, cosine = np.sin(probe.azimuths[element]), np.cos(probe.azimuths[element])
    patches = np.column_stack([cosine * across.ravel(), up.ravel(), -sine * across.ravel()])
    offsets = point - probe.positions[element] - patches
    distance, depth = np.linalg.norm(offsets, axis=1), offsets @ [sine, 0, cosine]
    focus = probe.elevation_focus
    path = distance - (np.sqrt(focus**2 + up.ravel() ** 2) - focus if focus else 0)
    weights = (depth > 0) * (depth / distance if soft else 1) / distance / len(distance)
    step = frequencies[1] - frequencies[0]
    turn = np.exp(-2j * np.pi * step * path / speed)
    turn *= 10 ** (-attenuation * (distance * 100) * (step / 1e6) / 20)
    terms, response = weights.astype(complex), np.empty(len(frequencies), complex)
    for index in range(len(frequencies)):  # they rise from zero in even steps
        response[index] = terms.sum()
        terms *= turn
    return response


def echoes(data, scatterers, elements, *, soft=False, attenuation=0.0, pulse=None):
    """(element, element, time) RF between some elements, at the times of `data`.

    `pulse` is a function of time. The default is the probe's Gaussian.
    """
    probe, rate = data.probe, data.sampling_frequency
    length = 2 * (data.shape[3] // 2 + 32)
    frequencies, times = np.fft.rfftfreq(length, 1 / rate), np.fft.fftfreq(length, rate / length)
    if pulse is None:
        sharpness = (np.pi * probe.center_frequency * probe.bandwidth) ** 2 / (4 * np.log(2))
        wave = np.exp(-sharpness * times**2) * np.cos(2 * np.pi * probe.center_frequency * times)
    else:
        wave = pulse(times)
    medium = {"speed": data.sound_speed, "soft": soft, "attenuation": attenuation}
    total = 0
    for point, amplitude in zip(scatterers.positions, scatterers.amplitudes, strict=True):
        ways = np.array([one_way(probe, e, point, frequencies, **medium) for e in elements])
        total = total + amplitude * ways[:, None] * ways
    spectra = total * np.fft.rfft(wave) * np.exp(2j * np.pi * frequencies * data.start_time)
    return np.fft.irfft(spectra)[..., : data.shape[3]]
