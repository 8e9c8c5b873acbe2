"""How the CPU's hot loops are compiled."""

from collections.abc import Callable
from typing import Any

import numba


def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile on first use and cache on disk. The loop releases the GIL, for `Device.map`."""
    return numba.njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract"})(function)
