"""The little that readers must work out from waveforms and samples."""

from dataclasses import replace

import numpy as np

from ldgpu.core import checks
from ldgpu.core.errors import InputError
from ldgpu.core.lazy import LazyFrames

_MOST_PULSE_SAMPLES = 2**18
_TRACES = 256


def envelope_peak(*responses: np.ndarray) -> float:
    """The fractional sample at which the envelope of the responses' convolution peaks."""
    length = sum(len(response) - 1 for response in responses) + 1
    if length > _MOST_PULSE_SAMPLES or not all(response.any() for response in responses):
        raise InputError(f"A pulse must be non-zero and under {_MOST_PULSE_SAMPLES:,} samples.")
    spectra = [np.fft.rfft(part / np.abs(part).max(), 4 * length) for part in responses]
    envelope = np.abs(np.fft.ifft(np.prod(spectra, axis=0), 4 * length))[:length]
    # A long burst has a flat top, of which the middle is wanted rather than the highest ripple.
    weights = np.maximum(envelope - 0.9 * envelope.max(), 0)
    return float(np.average(np.arange(length), weights=weights))


def as_radio_frequency(samples: LazyFrames, missing: str) -> LazyFrames:
    """Samples that state no carrier. Complex ones must be RF with zeros, or analytic RF."""
    if samples.dtype.kind != "c":
        return samples
    traces = samples.read(0).reshape(-1, samples.shape[3])
    traces = traces[:: len(traces) // _TRACES | 1]
    if traces.imag.any():
        parts = [checks.finite_array("The samples", part) for part in (traces.real, traces.imag)]
        power = (np.abs(np.fft.fft(parts[0] + 1j * parts[1])) ** 2).sum(axis=0)
        if power[len(power) // 2 + 1 :].sum() > 0.01 * power[1:].sum():
            raise InputError(
                f"The samples are IQ, but {missing} does not say at which frequency they were "
                "mixed down."
            )
    real_type = np.zeros(0, samples.dtype).real.dtype
    return replace(samples, dtype=real_type, read=lambda index: samples.read(index).real.copy())


def is_centred_on_zero(values: np.ndarray) -> bool:
    """Whether the mean is under a tenth of the mean magnitude, as for RF but not for decibels."""
    with np.errstate(invalid="ignore"):  # infinities of both signs
        total = np.nansum(values, dtype=np.float64)
    return bool(abs(total) < 0.1 * np.nansum(np.abs(values), dtype=np.float64))


def depth_envelope(images: np.ndarray) -> np.ndarray:
    """Of (frame, z, x) RF. Padding keeps a strong shallow echo out of the deepest rows."""
    from scipy.signal import hilbert

    rows, result = images.shape[1], np.empty(images.shape, np.result_type(images, np.float32))
    for envelope, frame in zip(result, images, strict=True):
        analytic = hilbert(np.nan_to_num(frame), 2 * rows, axis=0)[:rows]
        envelope[...] = np.where(np.isnan(frame), np.nan, np.abs(analytic))
    return result
