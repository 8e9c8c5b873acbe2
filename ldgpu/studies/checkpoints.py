"""Finished pieces of a study, kept on disk so that an interrupted one can resume."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from ldgpu.core.errors import InputError
from ldgpu.io.outputs import AnyPath, as_path, check_outputs, whole_file, write_text
from ldgpu.studies.fingerprints import fingerprint

_MANIFEST = "study.json"
_PIECES = "piece-*.npz"


class Checkpoints:
    """A folder that belongs to one study. Each piece appears whole or not at all."""

    def __init__(self, folder: AnyPath, study: Mapping[str, Any], *, overwrite: bool) -> None:
        """Take `folder` for the `study`'s parameters.

        `overwrite` discards what it holds, but only once there is a new piece to put there.
        """
        self.folder, self._study = as_path(folder), fingerprint(study)
        check_outputs([self.folder / _MANIFEST], overwrite=True)
        self._is_claimed = not overwrite and any(self.folder.glob(_PIECES))
        found = self._manifest() if self._is_claimed else self._study
        if changed := [name for name, value in self._study.items() if value != found.get(name)]:
            raise InputError(
                f"{folder} holds a sweep with other parameters: {', '.join(changed)}. Repeat its "
                "parameters to resume it, choose another folder, or discard it with --overwrite."
            )

    def _claim(self) -> None:
        for piece in list(self.folder.glob(_PIECES)):
            piece.unlink()
        write_text(self.folder / _MANIFEST, json.dumps(self._study, indent=1), overwrite=True)
        self._is_claimed = True

    def _manifest(self) -> dict[str, Any]:
        try:
            return dict(json.loads((self.folder / _MANIFEST).read_bytes()))
        except (OSError, ValueError, TypeError):
            return {}  # nothing vouches for the pieces, so every parameter counts as changed

    def has(self, index: int) -> bool:
        """Whether a piece was finished."""
        return self._is_claimed and self._path(index).exists()

    def load(self, index: int) -> dict[str, np.ndarray]:
        """A finished piece."""
        try:
            with self._path(index).open("rb") as file:
                return dict(np.load(file, allow_pickle=False))
        except (OSError, ValueError, EOFError, BadZipFile) as error:
            raise InputError(f"{self._path(index)} is damaged. Delete it, and resume.") from error

    def save(self, index: int, arrays: Mapping[str, Any]) -> None:
        """Keep a piece."""
        if not self._is_claimed:
            self._claim()
        with whole_file(self._path(index), overwrite=True) as path, path.open("wb") as file:
            np.savez(file, **arrays)

    def _path(self, index: int) -> Path:
        return self.folder / _PIECES.replace("*", f"{index:06}")
