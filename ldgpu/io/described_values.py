"""The items of a description, each a value or the name of a variable in the file."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np

from ldgpu.core import checks
from ldgpu.core.errors import InputError
from ldgpu.core.units import UNITS, Dimension, parse_quantity
from ldgpu.io.toml_files import checked_table
from ldgpu.io.tree import Node

_VARIABLE = re.compile(r"(-?)(.+?)(?:\[(:\s*,\s*)?(\d+)\])?(\.T)?(?:\s+in\s+(\S+))?")
_PLACEHOLDER = re.compile(r"\{(frame|transmit)\}")
_STARTS_AS_NUMBER = re.compile(r"[-+\N{MINUS SIGN}]?\.?\d")

_Match: TypeAlias = tuple[dict[str, int], Node | None]


def find_variables(root: Node, pattern: str) -> dict[tuple[int, int], Node]:
    """The variables that a name stands for, by their (frame, transmit) numbers, in that order.

    ``{frame}`` and ``{transmit}`` in the name each match any whole number.
    """
    found = {key: node for key, node in _matches(root, pattern).items() if node}
    if not found or root in found.values():
        nearest = get_close_matches(pattern, [node.path for node in root.variables()], n=1)
        hint = f"Did you mean {nearest[0]!r}?" if nearest else "`ldgpu info` lists its arrays."
        raise InputError(f"It has no variable {pattern!r}. {hint}")
    return found


def skips_transmits(root: Node, pattern: str) -> bool:
    """Whether a name's ``{transmit}`` numbers step unevenly, or one leads to nothing."""
    matches = _matches(root, pattern)
    numbers = {transmit for (_, transmit), node in matches.items() if node}
    steps = {later - earlier for earlier, later in pairwise(sorted(numbers))}
    return len(steps) > 1 or any(transmit not in numbers for _, transmit in matches)


def _matches(root: Node, pattern: str) -> dict[tuple[int, int], Node | None]:
    """As `find_variables`, with None for an empty cell, or a group that lacks the variable."""
    found: list[_Match] = [({}, root)]
    separators = r"[/.]" if root.is_matlab else "/"
    for part in filter(None, re.split(separators, pattern.strip())):
        found = [match for numbers, node in found for match in _children(node, part, numbers)]
    keyed = {(at.get("frame", 0), at.get("transmit", 0)): node for at, node in found}
    return dict(sorted(keyed.items(), key=lambda item: item[0]))


def _children(node: Node | None, part: str, numbers: dict[str, int]) -> list[_Match]:
    if not (placeholders := _PLACEHOLDER.findall(part)):
        return [(numbers, node and (node.get(part) or node.numeric_attributes().get(part)))]
    if node is None:
        return []
    expression = r"(\d+)".join(map(re.escape, _PLACEHOLDER.split(part)[::2]))
    names = [str(index + 1) for index in range(node.cell_count())] or node.names()
    matches = filter(None, (re.fullmatch(expression, name) for name in names))
    return [
        (
            numbers | dict(zip(placeholders, map(int, match.groups()), strict=True)),
            node.get(match[0]),
        )
        for match in matches
    ]


@dataclass(frozen=True)
class Items:
    """One table of a description, beside the file that it describes.

    Attributes:
        table: Its keys and values.
        root: The file.
        heading: The table's name; empty at the top level.
    """

    table: Mapping[str, Any]
    root: Node
    heading: str = ""

    def __contains__(self, key: str) -> bool:
        return key in self.table

    def label(self, key: str) -> str:
        """The key as users know it."""
        return f"{self.heading}.{key}" if self.heading else key

    def section(self, heading: str, keys: tuple[str, ...]) -> "Items":
        """A table within this one; empty if it is left out."""
        return Items(checked_table(self.table.get(heading, {}), keys, heading), self.root, heading)

    def raw(self, key: str) -> Any:
        """A value as it was written, which must be there."""
        value = self.table.get(key)
        if value is None or (isinstance(value, str) and value.strip() in ("", "?")):
            raise InputError(f"The description must give {self.label(key)}.")
        return value

    def is_range(self, key: str) -> bool:
        """Whether an item is written "a to b", and so has as many values as are asked for."""
        return " to " in str(self.table.get(key))

    def choice(self, key: str, choices: tuple[str, ...]) -> str:
        """One of a few words."""
        if key not in self:
            raise InputError(
                f"The description must give {self.label(key)}: {' or '.join(choices)}."
            )
        return checks.one_of(self.label(key), self.raw(key), choices)

    def array(self, key: str, dimension: Dimension | None = None, count: int = 0) -> np.ndarray:
        """Numbers in SI units. A range, "a to b", yields `count` of them in equal steps."""
        value = self.raw(key)
        try:
            return np.asarray(self._evaluate(value, dimension, count), np.float64)
        except InputError as error:
            raise InputError(f"{self.label(key)} in the description: {error}") from error
        except ValueError as error:
            raise InputError(f"{self.label(key)} in the description has uneven rows.") from error

    def vector(self, key: str, dimension: Dimension | None = None, count: int = 0) -> np.ndarray:
        """A list of finite numbers."""
        return checks.finite_vector(self.label(key), self.array(key, dimension, count))

    def positive(self, key: str, dimension: Dimension | None = None) -> float:
        """One number above zero."""
        return checks.positive(self.label(key), self.array(key, dimension))

    def optional(self, key: str, dimension: Dimension | None = None) -> float | None:
        """The same, or None if it is left out."""
        return self.positive(key, dimension) if key in self else None

    def _evaluate(self, value: Any, dimension: Dimension | None, count: int) -> Any:
        if isinstance(value, list | tuple | np.ndarray):
            return [self._evaluate(item, dimension, 0) for item in value]
        if not isinstance(value, str):
            if isinstance(value, float) and np.isnan(value):
                return value  # a silent element
            number = checks.number("It", value)
            return parse_quantity(str(number), dimension) if dimension else number
        if not _STARTS_AS_NUMBER.match(text := value.strip()):
            return self._variable(text, dimension)
        if count and len(ends := text.split(" to ")) == 2:
            first, last = (self._evaluate(end, dimension, 0) for end in ends)
            return np.linspace(first, last, count)
        if dimension:
            return parse_quantity(text, dimension)
        try:
            return float(text)
        except ValueError as error:
            raise InputError(f"{text!r} is not a plain number.") from error

    def _variable(self, text: str, dimension: Dimension | None) -> np.ndarray:
        if (match := _VARIABLE.fullmatch(text)) is None:
            raise InputError(f"Cannot read {text!r}.")
        minus, name, is_column, index, transpose, unit = match.groups()
        tables = [node.values() for node in find_variables(self.root, name).values()]
        values = tables[0] if len(tables) == 1 else np.array([table.ravel() for table in tables])
        if index is not None:
            # MATLAB has no 1-D arrays, so there a single row is a list.
            is_list = values.ndim < 2 or (self.root.is_matlab and values.shape[:-1] == (1,))
            lines = values.ravel() if is_list else values.T if is_column else values
            if int(index) >= len(lines):
                raise InputError(f"{name} has shape {values.shape}, and so no index {index}.")
            values = lines[int(index)]
        if dimension and not unit:
            example = f"{text} in {list(UNITS[dimension])[-1]}"
            raise InputError(f"Say which unit the variable is in, such as {example!r}.")
        if unit and not dimension:
            raise InputError("It takes no unit.")
        scale = parse_quantity(f"1 {unit}", dimension) if dimension else 1.0
        return (values.T if transpose else values) * (-scale if minus else scale)
