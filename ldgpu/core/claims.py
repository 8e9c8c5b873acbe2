"""What a paper says, beside what was measured."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, TypeAlias, get_args

from ldgpu.core import checks

Outcome: TypeAlias = Literal["holds", "partly", "does not hold"]


@dataclass(frozen=True)
class Claim:
    """One statement of a paper, put to the test.

    Attributes:
        statement: What the paper says.
        measured: What this run found, with its numbers.
        outcome: "holds", "partly" or "does not hold".
    """

    statement: str
    measured: str
    outcome: Outcome

    def __post_init__(self) -> None:
        checks.one_of("outcome", self.outcome, get_args(Outcome))


def outcome_of(cases: Iterable[object]) -> Outcome:
    """Whether a claim is true in all of its cases, in some, or in none."""
    truths = [bool(case) for case in cases]
    if not any(truths):
        return "does not hold"
    return "holds" if all(truths) else "partly"
