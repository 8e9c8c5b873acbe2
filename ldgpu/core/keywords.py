"""Passing on the options that a user gave, so that the others keep their one default."""

from typing import Any


def given(**options: Any) -> dict[str, Any]:
    """The options that are not None."""
    return {name: value for name, value in options.items() if value is not None}
