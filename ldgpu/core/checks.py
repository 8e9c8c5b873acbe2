"""Turning users' numbers into checked values, with messages that name the argument."""

from collections.abc import Collection
from difflib import get_close_matches
from typing import Any

import numpy as np
import psutil

from ldgpu.core.arrays import to_host
from ldgpu.core.errors import InputError


def finite_array(name: str, value: Any) -> np.ndarray:
    """A read-only float64 copy of `value`, which must be real and finite."""
    try:
        array = np.asarray(to_host(value))
    except ValueError as error:
        raise InputError(f"{name} must be a rectangular array of numbers.") from error
    if array.dtype.kind not in "biuf":
        raise InputError(f"{name} must be real numbers, not {value!r:.60}.")
    array = array.astype(np.float64)
    if not np.isfinite(array).all():
        raise InputError(f"{name} must be finite, but holds NaN or infinity.")
    array.flags.writeable = False
    return array


def finite_vector(name: str, value: Any) -> np.ndarray:
    """`value` as a non-empty 1-D array. A number, a row and a column are all accepted."""
    array = finite_array(name, value)
    if array.size == 0 or np.squeeze(array).ndim > 1:
        raise InputError(f"{name} must be a list of numbers, but has shape {array.shape}.")
    return array.reshape(-1)


def number(name: str, value: Any) -> float:
    """`value` as one finite float."""
    array = finite_array(name, value)
    if array.size != 1:
        raise InputError(f"{name} must be one number, but has shape {array.shape}.")
    return array.item()


def positive(name: str, value: Any) -> float:
    """`value` as a float above zero."""
    if (result := number(name, value)) <= 0:
        raise InputError(f"{name} must be positive, not {result:g}.")
    return result


def non_negative(name: str, value: Any) -> float:
    """`value` as a float that is zero or more."""
    if (result := number(name, value)) < 0:
        raise InputError(f"{name} must be zero or more, not {result:g}.")
    return result


def share(name: str, value: Any) -> float:
    """`value` as a float from 0 to 1."""
    if not 0 <= (result := number(name, value)) <= 1:
        raise InputError(f"{name} must be a share from 0 to 1, not {result:g}.")
    return result


def whole_number(name: str, value: Any, minimum: int = 1) -> int:
    """`value` as an int of at least `minimum`."""
    result = value if isinstance(value, int) else number(name, value)
    if result != int(result) or result < minimum:
        raise InputError(f"{name} must be a whole number of at least {minimum}, not {result:g}.")
    return int(result)


def flag(name: str, value: Any) -> bool:
    """`value` as a bool. Only true, false, 1 and 0 are accepted."""
    if np.ndim(value) or value not in (True, False):
        raise InputError(f"{name} must be true or false, not {value!r}.")
    return bool(value)


def text(name: str, value: Any) -> str:
    """`value`, which must be a string."""
    if not isinstance(value, str):
        raise InputError(f"{name} must be a string, not {value!r:.60}.")
    return value


def one_of(name: str, value: Any, choices: Collection[str]) -> str:
    """`value`, which must be one of `choices`. The error suggests the nearest."""
    if isinstance(value, str) and value in choices:
        return value
    nearest = get_close_matches(str(value).lower(), choices, n=1)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    raise InputError(f"Unknown {name} {value!r}.{hint} Choose from: {', '.join(choices)}.")


def points(name: str, value: Any) -> np.ndarray:
    """`value` as (n, 3) rows of x, y, z. Rows of two are x, z, in the image plane."""
    array = np.atleast_2d(finite_array(name, value))
    if array.ndim != 2 or array.shape[1] not in (2, 3) or not len(array):
        raise InputError(f"{name} must have shape (n, 3) or (n, 2), not {array.shape}.")
    return array if array.shape[1] == 3 else finite_array(name, np.insert(array, 1, 0, axis=1))


def fits_in_memory(what: str, size: float, advice: str, free: int | None = None) -> None:
    """Refuse an allocation of `size` bytes past what is `free`, by default on the host."""
    if size > (available := psutil.virtual_memory().available if free is None else free):
        raise InputError(
            f"{what} would take {size / 1e9:,.1f} GB, and {available / 1e9:,.1f} GB of memory "
            f"is free. {advice}"
        )


def assign(frozen: object, **fields: Any) -> None:
    """Store checked values in a frozen dataclass while it is being built."""
    for name, value in fields.items():
        object.__setattr__(frozen, name, value)
