"""How much a file may declare. Each limit is checked before anything is allocated."""

import math
from collections.abc import Sequence

import numpy as np

from ldgpu.core.checks import fits_in_memory
from ldgpu.core.errors import InputError

ALWAYS_ALLOWED = 2**27
"""Bytes that an array may take, however small its file is."""

MOST_EXPANSION = 2000
"""Past that, how many times its file's size an array may take. Deflate cannot exceed 1032."""

MOST_VALUES = 2**24
"""Numbers in a table that is read whole, such as a geometry or a set of delays."""

MOST_FRAME_BYTES = 2**33
MOST_FRAMES = 10**6
MOST_ELEMENTS = 2**14
MOST_ENTRIES = 10**5
"""Groups and arrays that are looked at in one file."""


def check_declared(name: str, shape: Sequence[int], dtype: np.dtype, file_size: float) -> None:
    """Refuse an array that its file is far too small to hold."""
    size = math.prod(shape) * dtype.itemsize
    if size > max(ALWAYS_ALLOWED, MOST_EXPANSION * file_size):
        raise InputError(
            f"{name} declares shape {tuple(shape)}, which is {size / 1e9:,.1f} GB, in a file of "
            f"{file_size / 1e6:,.2f} MB. The limit is {MOST_EXPANSION} times the file's size. "
            "The file is damaged, or its data were never written."
        )


def check_table(name: str, shape: Sequence[int]) -> None:
    """Refuse a table of parameters that is too large to be one."""
    if math.prod(shape) > MOST_VALUES:
        raise InputError(
            f"{name} has shape {tuple(shape)}, past the limit of {MOST_VALUES:,} values for a "
            "table of parameters."
        )


def check_frames(name: str, shape: Sequence[int], dtype: np.dtype) -> None:
    """Refuse a stack of frames that could not be handled even one frame at a time."""
    if not math.prod(shape):
        raise InputError(f"{name} is empty: it has shape {tuple(shape)}.")
    size = math.prod(shape[1:]) * dtype.itemsize
    if shape[0] > MOST_FRAMES or size > MOST_FRAME_BYTES:
        raise InputError(
            f"{name} has {shape[0]:,} frames of {size / 1e9:,.3g} GB. The limits are "
            f"{MOST_FRAMES:,} frames and {MOST_FRAME_BYTES / 2**30:g} GiB a frame."
        )
    fits_in_memory(f"One frame of {name}", size, "Use a machine with more.")


def check_channels(transmits: int, elements: int) -> None:
    """Refuse a probe or a sequence whose tables would be too large."""
    if elements > MOST_ELEMENTS:
        raise InputError(f"{elements:,} elements are past the limit of {MOST_ELEMENTS:,}.")
    check_table("The table of transmits by elements", (transmits, elements))
