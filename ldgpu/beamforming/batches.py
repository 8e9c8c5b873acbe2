"""Frames on their way to the device: read, checked and measured while the last ones compute."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from ldgpu.backends.device import Device
from ldgpu.backends.selection import device_of
from ldgpu.core.arrays import Array, on_device, to_host
from ldgpu.core.channel_data import ChannelData
from ldgpu.core.errors import InputError

_LOOP_TYPES = (np.int16, np.float32, np.float64, np.complex64, np.complex128)
_MOST_EXPONENT = 108  # leaves float32 room for the gain of the array, and for faint pixels
_PIECE_BYTES = 1 << 20  # surveyed at a time on the CPU, so that the later passes hit the cache


@dataclass(frozen=True, eq=False)
class Batch:
    """Consecutive frames.

    Attributes:
        frames: Their indices.
        samples: (frame, transmit, element, time) on the device, cut to the times that are needed.
        offsets: (frame, transmit, element) DC level of each RF trace, where the samples were.
        exponents: (frame,) the power of two just above each frame's peak.
        live: (frame, transmit, element) whether the trace holds anything.
    """

    frames: range
    samples: Array
    offsets: Array
    exponents: np.ndarray
    live: np.ndarray


def batches(data: ChannelData, size: int, times: slice, device: Device) -> Iterator[Batch]:
    """All frames, `size` at a time. Those on the host are prepared one batch ahead."""
    count = data.shape[0]
    spans = [range(first, min(first + size, count)) for first in range(0, count, size)]
    if on_device(data.samples) or len(spans) == 1:
        yield from (_prepare(data, span, times, device) for span in spans)
        return
    with ThreadPoolExecutor(1) as reader:
        coming = reader.submit(_prepare, data, spans[0], times, device)
        for span in spans[1:]:
            batch = coming.result()
            coming = reader.submit(_prepare, data, span, times, device)
            yield batch
        yield coming.result()


def _prepare(data: ChannelData, frames: range, times: slice, device: Device) -> Batch:
    samples = data.samples[frames.start : frames.stop]
    home = device_of(samples)
    with home.active():
        samples = home.asarray(samples, _loop_type(samples.dtype))
        offsets, peaks = _survey(samples, home)
    if not np.isfinite(peaks).all():
        frame, transmit, element = np.argwhere(~np.isfinite(peaks))[0]
        raise InputError(
            f"The samples hold NaN or infinity, first in frame {frames[frame]}, transmit "
            f"{transmit}, element {element}. Replace them, with zeros if nothing was recorded."
        )
    exponents = np.frexp(peaks.max(axis=(1, 2)))[1]
    if np.abs(exponents).max() > _MOST_EXPONENT:
        raise InputError(
            f"The samples peak near {2.0 ** exponents[np.abs(exponents).argmax()] / 2:.0e}, which "
            "float32 images cannot hold in the same units. Scale them into 1e-32 to 1e32."
        )
    with device.active():
        cut = samples[..., times]
        cut = device.asarray(cut) if on_device(cut) else device.loops("resampling").upload(cut)
        return Batch(frames, cut, offsets, exponents, peaks > 0)


def _loop_type(dtype: np.dtype) -> type:
    """The narrowest type that the hot loops read and that holds every value of `dtype`."""
    widest = np.complex128 if dtype.kind == "c" else np.float64
    return next((kind for kind in _LOOP_TYPES if np.can_cast(dtype, kind)), widest)


def _survey(samples: Array, home: Device) -> tuple[Array, Array]:
    """The DC level of each whole trace, and its largest distance from that level.

    The level is a mean under a Hann window, which the transmit pulse at the record's start cannot
    sway. IQ has no offset to remove: its DC is the echo at the carrier frequency.
    """
    xp, is_rf = home.xp, samples.dtype.kind != "c"
    traces = samples.reshape(-1, samples.shape[-1])
    if not is_rf:
        traces = traces.view(traces.real.dtype)
    lows, highs, means = xp.zeros((3, len(traces)))

    hann = np.hanning(traces.shape[1] + 2)[1:-1]
    window = home.asarray(hann / hann.sum(), np.result_type(traces.dtype, np.float32))

    def measure(piece: slice) -> None:
        lows[piece], highs[piece] = traces[piece].min(axis=1), traces[piece].max(axis=1)
        if is_rf:
            with np.errstate(invalid="ignore", over="ignore"):
                means[piece] = traces[piece].astype(window.dtype, copy=False) @ window

    step = len(traces) if on_device(samples) else max(_PIECE_BYTES // traces[0].nbytes, 1)
    home.map(measure, [slice(first, first + step) for first in range(0, len(traces), step)])
    offsets = xp.where(lows == highs, lows, means) if is_rf else means
    with np.errstate(invalid="ignore"):
        peaks = to_host(xp.maximum(highs - offsets, offsets - lows))
    return offsets.reshape(samples.shape[:3]), peaks.reshape(samples.shape[:3])
