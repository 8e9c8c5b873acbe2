"""A file that is being read: where it is, and what to say when reading it fails."""

import struct
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tokenize import TokenError
from typing import Self

from ldgpu.core.errors import InputError
from ldgpu.io.outputs import AnyPath, as_path

# h5py reports a damaged file by whichever of the first six suits the place of the damage.
_DAMAGE = (
    OSError,
    KeyError,
    RuntimeError,
    TypeError,
    ValueError,
    OverflowError,
    EOFError,
    SyntaxError,
    TokenError,
    struct.error,
    zipfile.BadZipFile,
    zlib.error,
)


@dataclass(frozen=True)
class Source:
    """A file as it was when it was first opened.

    Attributes:
        name: As the user wrote it.
        location: Its absolute path, which survives a change of the working directory.
        size: In bytes.
        modified: In nanoseconds.
    """

    name: str
    location: Path
    size: int
    modified: int

    @classmethod
    def at(cls, path: AnyPath) -> Self:
        """The file at `path`, which must be an ordinary one."""
        location = as_path(path).absolute()
        try:
            status = location.stat()
        except (FileNotFoundError, NotADirectoryError) as error:
            raise InputError(f"{path} does not exist.") from error
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror}.") from error
        if not location.is_file():
            raise InputError(f"{path} is {'a folder, ' * location.is_dir()}not a file.")
        return cls(str(path), location, status.st_size, status.st_mtime_ns)

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Turns whatever goes wrong in the block into an `InputError` that names the file."""
        now = Source.at(self.location)
        if (now.size, now.modified) != (self.size, self.modified):
            raise InputError(f"{self.name} has changed since it was opened. Load it again.")
        try:
            yield
        except InputError as error:
            if str(error).startswith(f"{self.name}: "):
                raise
            raise InputError(f"{self.name}: {error}") from error
        except (PermissionError, BlockingIOError) as error:
            raise InputError(
                f"{self.name}: It is not readable, or a program has it open for writing ({error})."
            ) from error
        except _DAMAGE as error:
            raise InputError(f"{self.name}: It is damaged or cut short ({error}).") from error
