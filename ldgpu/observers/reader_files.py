"""The two JSON files of a reader study: the experimenter's key, and each reader's answers."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np

from ldgpu.core import checks
from ldgpu.core.errors import InputError
from ldgpu.io.outputs import AnyPath, as_path
from ldgpu.observers.cascade import SETTINGS
from ldgpu.observers.chain import PROCESSINGS
from ldgpu.observers.curves import Curve, Point
from ldgpu.observers.performance import Performance

KEY_FORMAT = "ldgpu reader study key"
ANSWERS_FORMAT = "ldgpu reader study answers"
SIDES = ("left", "right")

_LARGEST_FILE = 20_000_000


@dataclass(frozen=True, eq=False)
class Answers:
    """What one reader chose.

    Attributes:
        study: Which study it was.
        reader: The name that the reader typed.
        choices: By processing, 0 for left or 1 for right in each scored trial.
    """

    study: str
    reader: str
    choices: Mapping[str, Sequence[int]]

    @classmethod
    def read(cls, path: AnyPath) -> Self:
        """Read the file that the study's page saved."""
        with _content(path, ANSWERS_FORMAT) as content:
            choices = {
                name: [SIDES.index(trial["choice"]) for trial in content["trials"][name]]
                for name in PROCESSINGS
            }
            return cls(str(content["study"]), str(content["reader"]), choices)


@dataclass(frozen=True, eq=False)
class StudyKey:
    """The right answers, and the model observers' curves.

    Attributes:
        study: A digest of the scored images, which ties answers to their study.
        contrast: Of the scored trials, in square metres.
        malignant_side: By processing, 0 for left or 1 for right in each scored trial.
        cases: By processing, which draw each scored trial shows.
        curves: Of the model observers.
        settings: How they and the images were made.
    """

    study: str
    contrast: float
    malignant_side: Mapping[str, Sequence[int]]
    cases: Mapping[str, Sequence[int]]
    curves: tuple[Curve, ...]
    settings: Mapping[str, Any]

    def __post_init__(self) -> None:
        checks.positive("The key's contrast", self.contrast)
        for name in PROCESSINGS:
            sides, cases = self.malignant_side[name], self.cases[name]
            whole = len(sides) == self.trials > 1 and sorted(cases) == list(range(self.trials))
            if not whole or not set(sides) <= {0, 1}:
                raise InputError("The key must give every case one trial, and every trial a side.")
        if not self.curves or not all(curve.points for curve in self.curves):
            raise InputError("The key must hold the model observers' curves.")
        checks.assign(self, settings={name: self.settings[name] for name in SETTINGS})

    @property
    def trials(self) -> int:
        """How many are scored for each processing."""
        return len(self.cases[PROCESSINGS[0]])

    def as_json(self) -> str:
        """The text of the key's file."""
        return json.dumps({"format": KEY_FORMAT, **asdict(self)})

    @classmethod
    def read(cls, path: AnyPath) -> Self:
        """Read a key's file."""
        with _content(path, KEY_FORMAT) as content:
            curves = tuple(map(_curve, content.pop("curves")))
            return cls(**content, curves=curves)

    def marks(self, answers: Answers) -> np.ndarray:
        """(processing, case): whether the reader was right."""
        if answers.study != self.study:
            raise InputError(
                f"The answers of {answers.reader!r} are from study {answers.study}, and the key is "
                f"of study {self.study}. Use the key that was written beside that reader's page."
            )
        marks = np.empty((len(PROCESSINGS), self.trials), bool)
        for row, name in zip(marks, PROCESSINGS, strict=True):
            if len(choices := answers.choices[name]) != self.trials:
                raise InputError(
                    f"{answers.reader!r} answered {len(choices)} trials of {name} images, but the "
                    f"study has {self.trials}. Finish it, and save the answers again."
                )
            row[list(self.cases[name])] = np.equal(choices, self.malignant_side[name])
        return marks


def _curve(content: dict[str, Any]) -> Curve:
    points = tuple(
        Point(
            float(point["contrast"]),
            Performance(**{name: float(value) for name, value in point["performance"].items()}),
            tuple(point["channel_weights"]),
        )
        for point in content["points"]
    )
    return Curve(content["task"], content["observer"], content["processing"], points)


@contextmanager
def _content(path: AnyPath, expected: str) -> Iterator[dict[str, Any]]:
    """The file's JSON. Whatever is then found amiss in it is an error that names the file."""
    file = as_path(path)
    if not file.is_file():
        raise InputError(f"There is no file {file}.")
    if file.stat().st_size > _LARGEST_FILE:
        raise InputError(f"{file} is too large to be an {expected} file.")
    try:
        content = json.loads(file.read_bytes())
        if (found := content.pop("format")) != expected:
            raise ValueError(f"it is marked {found!r:.60}")
        yield content
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        reason = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise InputError(f"{file} is not a whole {expected} file: {reason}") from error
