"""The definitions, transcribed naively in float64: a pixel, an element and a pair at a time."""

import numpy as np

import ldgpu
from ldgpu.beamforming.demodulation import Demodulator

# Geometry


def element_weights(probe, x, z, f_number, taper=0.25):
    """(element,) Tukey weights over the aperture that the f-number opens about each normal."""
    if f_number == 0:
        return np.ones(len(probe))
    angle = np.arctan2(x - probe.positions[:, 0], z - probe.positions[:, 2]) - probe.azimuths
    place = np.where(np.cos(angle) > 0, 2 * f_number * np.abs(np.tan(angle)), np.inf)
    falling = 0.5 * (1 + np.cos(np.pi * (np.minimum(place, 1) - 1 + taper) / taper))
    return np.where(place <= 1 - taper, 1.0, np.where(place < 1, falling, 0.0))


def distances(points, x, z):
    return np.linalg.norm(points - [x, 0, z], axis=1)


def transmit_paths(data, x, z):
    """(transmit,) path in metres from time zero to a point."""
    transmits = data.transmits
    if isinstance(transmits, ldgpu.SyntheticAperture):
        return distances(data.probe.positions[transmits.firing_elements(data.probe)], x, z)
    if isinstance(transmits, ldgpu.PlaneWaves):
        return x * np.sin(transmits.angles) + z * np.cos(transmits.angles)
    radius, distance = distances(transmits.points, 0, 0), distances(transmits.points, x, z)
    depth = transmits.points[:, 2]
    return np.where(depth < 0, distance - radius, radius + np.sign(z - depth) * distance)


def transmit_weights(data, x, z, f_number):
    """Right for waves only inside their beams."""
    if isinstance(data.transmits, ldgpu.SyntheticAperture):
        firing = data.transmits.firing_elements(data.probe)
        return element_weights(data.probe, x, z, f_number)[firing]
    return np.ones(data.shape[1])


# Interpolation: each returns a function from (transmit, element) times to analytic signals.


def _samples(data):
    samples = np.asarray(data.samples).astype(complex if data.is_iq else float)
    if data.is_iq:
        return samples
    hann = np.hanning(data.shape[3] + 2)[1:-1]
    return samples - np.average(samples, axis=-1, weights=hann, keepdims=True)


def _carrier(data, times):
    return np.exp(2j * np.pi * (data.demodulation_frequency or 0) * times)


def sinc_interpolation(data):
    """The band-limited signal through the samples; for RF, in the zone that holds the carrier."""
    samples, rate = _samples(data), data.sampling_frequency

    def at(times):
        position = (times - data.start_times[:, None]) * rate
        lag = position[..., None] - np.arange(data.shape[3])
        middle = np.floor(2 * data.probe.center_frequency / rate) / 2 + 0.25
        kernel = (
            np.sinc(lag) if data.is_iq else np.sinc(lag / 2) * np.exp(2j * np.pi * middle * lag)
        )
        return np.einsum("ftrn,trn->ftr", samples, kernel) * _carrier(data, times)

    return at


def product_interpolation(data):
    """The product's filter, then linear interpolation with zeros outside the record."""
    demodulator, samples = Demodulator.design(data, 4), _samples(data)
    count, pad = demodulator.outputs(data.shape[3]), demodulator.length
    fir = demodulator.filter(range(count), -pad)
    padded = np.pad(samples, [(0, 0)] * 3 + [(pad, pad)])
    traces = np.zeros((*data.shape[:3], count + 3), complex)
    for index, (start, phase) in enumerate(zip(fir.starts, fir.phases, strict=True)):
        taps = fir.taps[phase].real if data.is_iq else fir.taps[phase]
        traces[..., index + 1] = padded[..., start : start + pad] @ taps * fir.mixers[index]

    def at(times):
        position = (times - data.start_times[:, None]) * data.sampling_frequency
        place = np.clip(position * float(demodulator.ratio) + 1, 0, count + 1)
        index = place.astype(int)
        before, after = (
            np.take_along_axis(traces, (index + k)[None, ..., None], -1)[..., 0] for k in (0, 1)
        )
        shift = np.exp(2j * np.pi * demodulator.shift * position)
        return (before + (place - index) * (after - before)) * shift * _carrier(data, times)

    return at


def focus(data, grid, f_number, interpolation=product_interpolation):
    """Aperture data (frame, z, x, element) and receive weights (frame, z, x, element)."""
    at = interpolation(data)
    aperture = np.zeros((data.shape[0], *grid.shape, len(data.probe)), complex)
    weights = np.zeros(aperture.shape)
    live = _samples(data).any(axis=(1, 3))
    xs, zs = np.broadcast_arrays(*grid.points())
    for row, column in np.ndindex(grid.shape):
        x, z = xs[row, column], zs[row, column]
        paths = transmit_paths(data, x, z)[:, None] + distances(data.probe.positions, x, z)
        echoes = at(paths / data.sound_speed) * transmit_weights(data, x, z, f_number)[:, None]
        aperture[:, row, column] = echoes.sum(axis=1)
        weights[:, row, column] = element_weights(data.probe, x, z, f_number) * live
    return aperture, weights


# Methods: each takes one pixel's active signals y and weights w.


def ratio(numerator, denominator):
    return numerator / denominator if denominator else 0.0


def das(y, w):
    return abs(np.sum(w * y))


def coherence_factor(y, w):
    return ratio(das(y, w) ** 2, np.sum(w) * np.sum(w * abs(y) ** 2))


def cf(y, w):
    return das(y, w) * coherence_factor(y, w)


def dmas(y, w):
    a = np.array([ratio(v, np.sqrt(abs(v))) for v in w * y])
    return abs(np.sum(a) ** 2 - np.sum(a**2)) / 2


def compound(y, w, parts=4):
    parts = min(parts, len(y))
    part = np.arange(len(y)) * parts // max(len(y), 1)
    return sum(das(y[part == k], w[part == k]) for k in range(parts))


def gcf(y, w, bins=2):
    low = np.abs(np.fft.fftfreq(len(y), 1 / len(y))) < bins + 0.5
    power = np.sum(abs(np.fft.fft(w * y)[low]) ** 2)
    return das(y, w) * ratio(power, np.sum(w) * np.sum(w * abs(y) ** 2))


def pcf(y, w, gamma=1):
    phase = np.angle(y)
    spread = min(np.std(phase), np.std(np.where(phase > 0, phase - np.pi, phase + np.pi)))
    return das(y, w) * max(0, 1 - gamma * spread / (np.pi / np.sqrt(3)))


def image(method, aperture, weights, **options):
    result = np.zeros(aperture.shape[:3])
    for pixel in np.ndindex(result.shape):
        active = weights[pixel] > 0
        if active.any():
            result[pixel] = method(aperture[pixel][active], weights[pixel][active], **options)
    return result


def slsc(aperture, weights, kernel_rows, lags=None):
    result = np.zeros(aperture.shape[:3])
    for frame, row, column in np.ndindex(result.shape):
        active = weights[frame, row, column] > 0
        if active.sum() < 2:
            continue
        y = aperture[frame, max(row - kernel_rows // 2, 0) : row + kernel_rows // 2 + 1, column]
        energy = np.sum(abs(y) ** 2, axis=0)
        scale = np.sqrt(np.outer(energy, energy))
        correlation = (y.T @ y.conj()).real / np.where(scale > 0, scale, 1)
        most = min(lags or max(round(0.2 * active.sum()), 1), active.sum() - 1)
        for lag in range(1, most + 1):
            pairs = np.diagonal(correlation, lag)[active[:-lag] & active[lag:]]
            result[frame, row, column] += ratio(pairs.sum(), len(pairs)) / most
    return result


def mv(aperture, weights, kernel_rows, subarray=None, loading=0.01):
    result = np.zeros(aperture.shape[:3])
    for frame, row, column in np.ndindex(result.shape):
        w = weights[frame, row, column]
        y = aperture[frame, :, column][:, w > 0]
        if not y.size:
            continue
        length = min(subarray or max(int(0.25 * y.shape[1] + 0.5), 1), y.shape[1])
        runs = np.lib.stride_tricks.sliding_window_view(y, length, axis=1)
        near = runs[max(row - kernel_rows // 2, 0) : row + kernel_rows // 2 + 1].reshape(-1, length)
        covariance = near.T @ near.conj()
        covariance += loading * np.trace(covariance).real / length * np.eye(length)
        adaptive = np.linalg.solve(covariance, np.ones(length))
        output = np.vdot(adaptive / adaptive.sum(), runs[row].mean(axis=0))
        result[frame, row, column] = w.sum() * abs(output)
    return result


def five_methods(data, grid, f_number):
    aperture, weights = focus(data, grid, f_number)
    images = {m.__name__: image(m, aperture, weights) for m in (das, cf, dmas, compound)}
    rows = data.wavelength / (grid.spacing[0] or np.inf)
    nearest_odd = min(range(1, 200, 2), key=lambda count: abs(count - rows - 1e-6))
    return images | {"slsc": slsc(aperture, weights, nearest_odd)}


def relative_error(actual, expected):
    return np.linalg.norm(actual - expected) / np.linalg.norm(expected)
