"""The centre frequency of RF that does not state one.

The spectrum alone cannot tell: band-pass sampling folds the carrier down to any of several aliases.
Only the true one brings the elements into phase, so the candidates are compared by focusing.
"""

from dataclasses import replace

import numpy as np

from ldgpu.beamforming.coherence import coherence, excerpt
from ldgpu.beamforming.demodulation import is_separable
from ldgpu.core.arrays import to_host, where_it_lies
from ldgpu.core.channel_data import ChannelData
from ldgpu.core.errors import InputError

_ZONES = 4  # Nyquist zones tried, which reach twice the sampling frequency
_CLEARLY = 1.15  # times the coherence at the spectral peak, for an alias to win
_F_NUMBER = 1.5
_TRACES = 2048


def with_center_frequency(data: ChannelData) -> ChannelData:
    """`data` itself if its probe has a centre frequency, or else with an estimate and a note."""
    if data.probe.center_frequency is not None:
        return data
    sample = excerpt(data)
    rate, peak = data.sampling_frequency, _spectral_peak(sample)
    aliases = [rate * ((zone + 1) // 2 + (-1) ** zone * peak) for zone in range(_ZONES)]
    # An array needs a pitch of a few wavelengths at most, which rules out most aliases at once.
    plausible = [f for f in aliases[1:] if f * data.probe.pitch < 3 * data.sound_speed]
    candidates = [aliases[0], *(f for f in plausible if is_separable(f / rate))]
    best, reason = aliases[0], "the peak of the spectrum"
    if len(candidates) > 1:
        scores = [coherence(_at(sample, f), aliases[0], _F_NUMBER) for f in candidates]
        if max(scores) > _CLEARLY * scores[0]:
            best = candidates[int(np.argmax(scores))]
            reason = (
                f"an alias of the spectral peak at {aliases[0] / 1e6:.3g} MHz that is "
                f"{max(scores) / max(scores[0], 1e-9):.1f} times as coherent across the aperture"
            )
    note = (
        f"The centre frequency is not stated. It was taken to be {best / 1e6:.3g} MHz, {reason}. "
        "Override it with --center-frequency (center_frequency= in Python)."
    )
    return replace(_at(data, best), notes=(*data.notes, note))


def _at(data: ChannelData, frequency: float) -> ChannelData:
    return replace(data, probe=replace(data.probe, center_frequency=frequency))


def _spectral_peak(data: ChannelData) -> float:
    """The centre, in cycles per sample, of the band within 6 dB of the spectrum's peak."""
    with where_it_lies(data.samples):  # reshaping may copy
        traces = data.samples[0].reshape(-1, data.shape[3])
    traces = to_host(traces[:: len(traces) // _TRACES | 1]).astype(np.float64)
    if not np.isfinite(traces).all():
        raise InputError("The samples hold NaN or infinity. Replace them, with zeros if need be.")
    traces -= traces.mean(axis=1, keepdims=True)
    if not traces.any():
        raise InputError("No centre frequency is stated, and the samples are flat. Give one.")
    power = (np.abs(np.fft.rfft(traces / np.abs(traces).max())) ** 2).sum(axis=0)
    frequencies = np.fft.rfftfreq(data.shape[3])
    # A running median drops what is narrow and so no echo: drift, hum and clock spurs.
    half = max(len(power) // 100, 1)
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(power, half), 2 * half + 1)
    power = smooth if (smooth := np.median(windows, axis=1)).any() else power
    weak = np.flatnonzero(power < power.max() / 4)
    top = power.argmax()
    band = slice(weak[weak < top].max(initial=-1) + 1, weak[weak > top].min(initial=len(power)))
    return float(np.average(frequencies[band], weights=power[band]))
