"""How long work reports its progress, without knowing who is watching."""

from collections.abc import Callable
from typing import TypeAlias

Progress: TypeAlias = Callable[[str, int, int], None]
"""Called with what is being done, how many steps of it are done, and how many there are."""


def silent(task: str, done: int, total: int) -> None:
    """The default `Progress`: report nothing."""
