"""TOML files that users write, with every mistyped key named."""

import tomllib
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from ldgpu.core import checks
from ldgpu.core.errors import InputError
from ldgpu.io.outputs import AnyPath
from ldgpu.io.sources import Source

MOST_BYTES = 2**22


def read_toml(path: AnyPath, keys: Collection[str] | None = None) -> dict[str, Any]:
    """The content of a UTF-8 TOML file, whose top-level keys must be among `keys` if given."""
    source = Source.at(path)
    with source.reading():
        if source.size > MOST_BYTES:
            raise InputError(f"It is over {MOST_BYTES >> 20} MB, too large for a TOML file.")
        try:
            table = tomllib.loads(source.location.read_text(encoding="utf-8-sig"))
        except UnicodeDecodeError as error:
            raise InputError("It is not UTF-8 text, as TOML must be. Save it as UTF-8.") from error
        except tomllib.TOMLDecodeError as error:
            raise InputError(
                f"It is not valid TOML: {error}. Names, and numbers with units, go in straight "
                'quotes, as in pitch = "0.3 mm".'
            ) from error
        return table if keys is None else checked_table(table, keys)


def checked_table(table: Any, keys: Collection[str], name: str = "") -> dict[str, Any]:
    """`table`, which must be a table with no keys but `keys`. `name` is its [heading]."""
    if not isinstance(table, Mapping):
        raise InputError(f"{name} must be a table: a line [{name}], with its keys below it.")
    for key in table:
        checks.one_of(f"key in [{name}]" if name else "key", key, keys)
    return dict(table)


class EditedToml(dict[str, Any]):
    """A changed copy of a TOML file's content, and the `path` of that file, if there was one."""

    path: AnyPath | None = None


def with_settings(path: AnyPath | None, settings: Iterable[str]) -> EditedToml:
    """A TOML file's content, or none, changed by items such as ``probe.pitch=0.3mm``.

    A value is read as TOML where it is valid TOML, and as text otherwise.
    """
    content = EditedToml({} if path is None else read_toml(path))
    content.path = path
    for setting in settings:
        key, equals, text = setting.partition("=")
        *headings, name = key.strip().split(".")
        table = content
        for heading in headings:
            table = table.setdefault(heading, {}) if isinstance(table, dict) else table
        if not equals or not isinstance(table, dict):
            raise InputError(f"Cannot read the setting {setting!r}. Write it as probe.pitch=0.3mm.")
        try:
            table[name] = tomllib.loads(f"value = {text}")["value"]
        except tomllib.TOMLDecodeError:
            table[name] = text.strip()
    return content
