"""From arrays as files store them to frames in ldgpu's order, read on demand."""

import math
import threading
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from ldgpu.core import checks
from ldgpu.core.errors import InputError
from ldgpu.core.lazy import LazyFrames
from ldgpu.io import limits
from ldgpu.io.tree import StoredArray, as_complex, complex_type

CHANNEL_AXES = ("frame", "transmit", "element", "time")
IMAGE_AXES = ("frame", "z", "x")

_BLOCK_BYTES = 2**27
"""The most that is read ahead where several frames share a chunk."""


def last_axes(array: StoredArray, axes: Sequence[str], fewest: int = 2) -> Sequence[str]:
    """The axes that `array` has, when its writer may have dropped leading ones of length 1."""
    if not fewest <= array.ndim <= len(axes):
        raise InputError(f"{array.name} has shape {array.shape}, not ({', '.join(axes)}).")
    return axes[-array.ndim :]


def arranged(
    array: StoredArray,
    axes: Sequence[str],
    order: Sequence[str] = CHANNEL_AXES,
    lengths: Mapping[str, int] | None = None,
    *,
    pieces: int = 1,
) -> LazyFrames:
    """The frames of `array`, with the axes `order`. Those that it lacks get length 1.

    Args:
        array: What is stored.
        axes: The name of each stored axis. "a*b" is two axes in one, b running fastest. An axis
            "iq" of length 2 holds the real and the imaginary part, and "" is one of length 1.
        order: The axes wanted, "frame" first.
        lengths: Known lengths by name, which split an axis "a*b".
        pieces: How many arrays like it make up the acquisition, and so share the reading ahead.
    """
    if len(axes) != array.ndim:
        raise InputError(f"{array.name} has shape {array.shape}, not ({', '.join(axes)}).")
    sizes = _split_lengths(array, axes, lengths or {})
    count, is_split = sizes.pop("frame", 1), sizes.get("iq", 1) == 2
    if sizes.get("iq", 1) > 2:
        raise InputError(f"{array.name} has {sizes['iq']} values a sample, not 1 (RF) or 2 (IQ).")
    sizes |= {name: 1 for name in (*order[1:], "iq") if name not in sizes}
    permutation = [list(sizes).index(name) for name in (*order[1:], "iq")]
    shape = (count, *(sizes[name] for name in order[1:]))
    dtype = complex_type(array.dtype) if is_split else array.dtype
    limits.check_frames(array.name, shape, dtype)
    if order == CHANNEL_AXES:
        limits.check_channels(*shape[1:3])
    frame_axis = axes.index("frame") if "frame" in axes else None
    read_stored = _frame_reader(array, frame_axis, _BLOCK_BYTES // pieces)

    def read(index: int) -> np.ndarray:
        frame = read_stored(index).reshape(tuple(sizes.values())).transpose(permutation)
        return np.ascontiguousarray(
            as_complex(frame[..., 0], frame[..., 1]) if is_split else frame[..., 0]
        )

    return LazyFrames(shape, dtype, read)


def _split_lengths(
    array: StoredArray, axes: Sequence[str], known: Mapping[str, int]
) -> dict[str, int]:
    sizes: dict[str, int] = {}
    for axis, length in zip(axes, array.shape, strict=True):
        if not axis:
            continue
        if len(names := axis.split("*")) == 1:
            sizes[axis] = length
            continue
        unknown = [name for name in names if name not in known]
        if len(unknown) > 1:
            raise InputError(f"Splitting the axis {axis} needs the number of {unknown[0]}s.")
        rest, remainder = divmod(length, math.prod(known.get(name, 1) for name in names))
        if remainder or (rest != 1 and not unknown):
            parts = " times ".join(f"{known[name]} {name}s" for name in names if name in known)
            raise InputError(f"The axis {axis} of {array.name} is {length} long, not {parts}.")
        sizes |= {name: known.get(name, rest) for name in names}
    return sizes


def _frame_reader(array: StoredArray, axis: int | None, budget: int) -> Callable[[int], np.ndarray]:
    """Reads one frame. Frames that share chunks are read together, and kept for the next call."""
    whole = (slice(None),) * array.ndim
    if axis is None:
        return lambda index: array.read(whole)
    frame_bytes = math.prod(array.shape) // array.shape[axis] * array.dtype.itemsize
    span = max(min(array.grain[axis], budget // frame_bytes), 1)

    def read_block(first: int) -> np.ndarray:
        return array.read((*whole[:axis], slice(first, first + span), *whole[axis + 1 :]))

    if span == 1:
        return read_block
    lock, kept = threading.Lock(), dict[int, np.ndarray]()

    def read(index: int) -> np.ndarray:
        first = index - index % span
        with lock:
            if first not in kept:
                kept.clear()
                kept[first] = read_block(first)
            return np.moveaxis(kept[first], axis, 0)[index - first].copy()

    return read


def stacked(parts: Sequence[Sequence[LazyFrames]], name: str) -> LazyFrames:
    """Channel data kept in pieces, ``parts[frames][transmits]``. Short records are padded."""
    first = parts[0]
    for row in parts:
        layout = [(len(part), *part.shape[1:3]) for part in row]
        if layout != [(len(first[0]), part.shape[1], first[0].shape[2]) for part in first]:
            raise InputError(f"The arrays {name} differ in their frames, transmits or elements.")
    pieces = [part for row in parts for part in row]
    edges = np.cumsum([0, *(part.shape[1] for part in first)])
    shape = (int(edges[-1]), first[0].shape[2], max(part.shape[3] for part in pieces))
    dtype, each = np.result_type(*{part.dtype for part in pieces}), len(first[0])
    limits.check_frames(name, (len(parts) * each, *shape), dtype)
    limits.check_channels(*shape[:2])

    def read(index: int) -> np.ndarray:
        frame = np.zeros(shape, dtype)
        for part, start, stop in zip(parts[index // each], edges, edges[1:], strict=False):
            record = part.read(index % each)
            if dtype.kind == "u":  # silence is the mean level, not zero
                frame[start:stop] = record.mean(axis=-1, keepdims=True).round()
            frame[start:stop, :, : part.shape[3]] = record
        return frame

    return LazyFrames((len(parts) * each, *shape), dtype, read)


def scattered(samples: LazyFrames, elements: np.ndarray, count: int, name: str) -> LazyFrames:
    """Channels moved to the elements behind them. Elements that did not listen hold zeros.

    Args:
        samples: (frame, transmit, channel, time).
        elements: (transmit, channel) zero-based element of each channel, or one row or column.
        count: The number of elements in the probe.
        name: What the file calls `elements`.
    """
    frames, transmits, channels, length = samples.shape
    table = np.atleast_2d(element_indices(name, elements, count))
    if table.shape == (channels, 1):
        table = table.T
    if table.shape not in ((1, channels), (transmits, channels)):
        raise InputError(f"{name} has shape {table.shape}, not ({transmits}, {channels}).")
    if (np.diff(np.sort(table, axis=1), axis=1) == 0).any():
        raise InputError(f"{name} puts two channels of one transmit on the same element.")
    shape = (frames, transmits, count, length)
    limits.check_frames(name, shape, samples.dtype)
    limits.check_channels(transmits, count)

    def read(index: int) -> np.ndarray:
        frame = np.zeros(shape[1:], samples.dtype)
        frame[np.arange(transmits)[:, None], table] = samples.read(index)
        return frame

    return LazyFrames(shape, samples.dtype, read)


def element_indices(name: str, numbers: np.ndarray, count: int, first: int = 0) -> np.ndarray:
    """Zero-based indices from element numbers that a file counts from `first`."""
    indices = checks.finite_array(name, numbers) - first
    if (indices % 1).any() or (indices < 0).any() or (indices >= count).any():
        raise InputError(f"{name} must be whole numbers from {first} to {count - 1 + first}.")
    return indices.astype(np.intp)
