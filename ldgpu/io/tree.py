"""One view of every container (HDF5, MATLAB, NumPy): a tree of named groups and arrays."""

import re
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self, TypeVar

import numpy as np

from ldgpu.core import checks
from ldgpu.core.errors import InputError
from ldgpu.io import limits

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class StoredArray:
    """An array of numbers in a file. It can still be read after the file's tree is closed.

    Attributes:
        name: Its path in the file.
        shape: In MATLAB's order for a .mat file of either version, else in NumPy's.
        dtype: Of what `read` returns, in the machine's byte order.
        read: Returns the block that a slice per axis selects.
        grain: Along each axis, how many indices cost no more to read than one does.
    """

    name: str
    shape: tuple[int, ...]
    dtype: np.dtype
    read: Callable[[tuple[slice, ...]], np.ndarray] = field(repr=False)
    grain: tuple[int, ...]

    @classmethod
    def whole(
        cls, name: str, shape: tuple[int, ...], dtype: np.dtype, load: Callable[[], np.ndarray]
    ) -> Self:
        """An array that `load` returns in one piece, and keeps or maps."""
        dtype = working_type(dtype)
        return cls(name, shape, dtype, lambda key: np.array(load()[key], dtype), (1,) * len(shape))

    @property
    def ndim(self) -> int:
        return len(self.shape)

    def transposed(self) -> Self:
        """With the axes reversed."""
        return replace(
            self,
            shape=self.shape[::-1],
            read=lambda key: self.read(key[::-1]).T,
            grain=self.grain[::-1],
        )

    def with_imaginary(self, other: Self) -> Self:
        """A complex array, of which this is the real part."""
        if other.shape != self.shape or "c" in (self.dtype.kind, other.dtype.kind):
            raise InputError(
                f"{self.name} {self.shape} and {other.name} {other.shape} are not the real and "
                "imaginary parts of one array."
            )
        return replace(
            self,
            dtype=complex_type(self.dtype),
            read=lambda key: as_complex(self.read(key), other.read(key)),
        )


def working_type(dtype: np.dtype) -> np.dtype:
    """The nearest type in which every device can compute."""
    if dtype.kind == "f":
        return np.dtype(np.float32 if dtype.itemsize <= 4 else np.float64)
    if dtype.kind == "c":
        return np.dtype(np.complex64 if dtype.itemsize <= 8 else np.complex128)
    return np.dtype(np.uint8) if dtype.kind == "b" else dtype.newbyteorder("=")


def complex_type(part: np.dtype) -> np.dtype:
    """The complex type that holds two numbers of type `part`."""
    return working_type(np.result_type(part, np.complex64))


def as_complex(real: np.ndarray, imaginary: np.ndarray) -> np.ndarray:
    """``real + 1j * imaginary``, with no temporary array."""
    result = np.empty_like(real, complex_type(real.dtype))
    result.real, result.imag = real, imaginary
    return result


class Node(ABC):
    """A group, an array or something else. Cells and struct arrays are groups of "1", "2", ..."""

    path: str
    is_matlab: bool

    def names(self) -> list[str]:
        """Of its children."""
        return []

    def cell_count(self) -> int:
        """How many entries a MATLAB cell array has, empty ones included; 0 for anything else."""
        return 0

    def child(self, name: str) -> "Node | None":
        """One child, if it is there."""
        return None

    def attribute(self, name: str) -> Any:
        """An HDF5 attribute, or None."""
        return None

    def numeric_attributes(self) -> dict[str, "Node"]:
        """The HDF5 attributes that hold numbers, each as an array called "@name"."""
        return {}

    def identity(self) -> Hashable:
        """The same for two paths that lead to one object."""
        return self.path

    @abstractmethod
    def stored(self) -> StoredArray | None:
        """Its numbers, or None if it is not an array of numbers."""

    def variables(self, enter: Callable[["Node"], bool] = lambda node: True) -> Iterator["Node"]:
        """As `walk`, with the numeric attributes of this node and of each below it."""
        yield from self.numeric_attributes().values()
        for node in self.walk(enter):
            yield node
            yield from node.numeric_attributes().values()

    def path_to(self, name: str) -> str:
        """The path of a child."""
        return f"{self.path}/{name}" if self.path else name

    def get(self, path: str) -> "Node | None":
        """The node at a path such as "probe/geometry", if it is there."""
        node: Node | None = self
        for name in filter(None, path.split("/")):
            node = node.child(name) if node else None
        return node

    def __contains__(self, path: str) -> bool:
        return self.get(path) is not None

    def __getitem__(self, path: str) -> "Node":
        if (node := self.get(path)) is None:
            raise InputError(f"{self.path_to(path)} is missing.")
        return node

    def text(self, name: str) -> str:
        """A text attribute, however it was stored; empty if there is none."""
        value = self.attribute(name)
        if isinstance(value, np.ndarray) and value.size == 1:
            value = value.item()
        if isinstance(value, bytes):
            value = value.decode(errors="replace")
        return str(value).rstrip("\0") if isinstance(value, str) else ""

    def array(self) -> StoredArray:
        """Its numbers, which it must have."""
        if (stored := self.stored()) is None:
            raise InputError(f"{self.path} is not an array of numbers.")
        return stored

    def values(self) -> np.ndarray:
        """A table of real parameters as float64, NaN and infinity included."""
        stored = self.array()
        limits.check_table(self.path, stored.shape)
        if stored.dtype.kind == "c":
            raise InputError(f"{self.path} must be real, not complex.")
        with np.errstate(invalid="ignore"):  # a signalling NaN is still a NaN
            return np.asarray(stored.read((slice(None),) * stored.ndim), np.float64)

    def vector(self, path: str) -> np.ndarray:
        """The finite numbers at `path`, stored as a list, a row or a column."""
        return checks.finite_vector(self.path_to(path), self[path].values())

    def number(self, path: str, default: float | None = None) -> float:
        """The finite number at `path`. Without a default it must be there."""
        if default is not None and path not in self:
            return default
        return checks.number(self.path_to(path), self[path].values())

    def positive(self, path: str, default: float | None = None) -> float:
        """The same, for a number that must be above zero."""
        return checks.positive(self.path_to(path), self.number(path, default))

    def stated(self, path: str) -> float | None:
        """A positive figure that writers may leave out, or set to zero."""
        return self.positive(path) if self.number(path, 0.0) else None

    def numbered(self, pattern: str) -> list["Node"]:
        """Children whose names match `pattern`, in the order of the number in its one group."""
        matches = filter(None, (re.fullmatch(pattern, name) for name in self.names()))
        return [self[match[0]] for match in sorted(matches, key=lambda match: int(match[1]))]

    def walk(self, enter: Callable[["Node"], bool] = lambda node: True) -> Iterator["Node"]:
        """Everything below, shallowest first, passing over the inside of what `enter` rejects."""
        waiting, seen = deque([self]), {self.identity()}
        while waiting:
            parent = waiting.popleft()
            for node in filter(None, map(parent.child, parent.names())):
                if (identity := node.identity()) in seen:
                    continue
                seen.add(identity)
                if len(seen) > limits.MOST_ENTRIES:
                    raise InputError(f"It has over {limits.MOST_ENTRIES:,} entries, the limit.")
                yield node
                if enter(node):
                    waiting.append(node)


@dataclass(eq=False)
class Group(Node):
    """A node whose children, or whose numbers, are already at hand."""

    path: str
    members: Mapping[str, Node] = field(default_factory=dict)
    numbers: StoredArray | None = None
    is_matlab: bool = False

    def names(self) -> list[str]:
        return list(self.members)

    def child(self, name: str) -> Node | None:
        return self.members.get(name)

    def stored(self) -> StoredArray | None:
        return self.numbers


def choose(options: Mapping[str, T], name: str | None, what: str, option: str) -> T:
    """The only one of `options`, or the one that the user named with `option`."""
    if name is not None:
        return options[checks.one_of(what, checks.text(option, name).strip("/"), options)]
    if len(options) > 1:
        raise InputError(
            f"It holds several {what}s: {', '.join(options)}. Choose one with --{option} "
            f"({option}= in Python)."
        )
    return next(iter(options.values()))
