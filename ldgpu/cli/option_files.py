"""A TOML file in place of a command's options."""

from pathlib import Path
from typing import Any, get_args, get_origin, get_type_hints

import typer

from ldgpu.core.errors import InputError
from ldgpu.io.outputs import as_path


def files_or_toml(context: typer.Context, files: list[Path] | None) -> list[Path]:
    """The callback of an eager FILES argument. If that is a TOML file, its keys fill the options.

    A key is an option's name, with - or _. Options on the command line take precedence, and paths
    are relative to the TOML file.
    """
    if not any(Path(file).suffix.lower() == ".toml" for file in files or ()):
        return files or []
    if files is None or len(files) > 1:
        raise InputError("Give one TOML file alone. It lists the data as files = [...].")
    from ldgpu.core.checks import flag, one_of
    from ldgpu.io.toml_files import read_toml

    path, values, hints = as_path(files[0]), {}, get_type_hints(context.command.callback)
    options = context.command.params
    parameters = {_spelled(n): p for p in options for n in p.opts + p.secondary_opts if len(n) > 2}
    plurals = {f"{name}s": p for name, p in parameters.items() if _involves(hints[p.name], list)}
    for key, value in read_toml(path).items():
        try:
            parameter = (
                plurals.get(_spelled(key)) or parameters[one_of("key", _spelled(key), parameters)]
            )
            if parameter.name in values:
                raise InputError(f"{key} is given twice, in two spellings.")
            if _spelled(key) in map(_spelled, parameter.secondary_opts):  # as in cine = true
                value = not flag(key, value)
            values[parameter.name] = _as_typed(key, value, hints[parameter.name], path.parent)
        except InputError as error:
            raise InputError(f"{path}: {error}") from error
    context.default_map = values
    return [Path(file) for file in values.pop("files", [])]


def _spelled(name: str) -> str:
    return name.lstrip("-").replace("-", "_").lower()


def _as_typed(key: str, value: Any, hint: Any, folder: Path) -> Any:
    """What the user would have typed after the option."""
    items = value if isinstance(value, list) else [value]
    if not items or any(isinstance(item, dict | list) for item in items):
        raise InputError(f"{key} must be a value or a list of values, with no [heading] above it.")
    texts = [str(item) for item in items]
    if _involves(hint, Path):
        texts = [str(folder / as_path(text)) for text in texts]
    else:
        texts = [_beside(text, folder) for text in texts]
    return texts if _involves(hint, list) else ",".join(texts)


def _beside(text: str, folder: Path) -> str:
    """`text`, with any region's file or method's module in it looked for in `folder`."""
    from ldgpu.workflows.regions import IN_FILES

    first, colon, rest = text.partition(":")
    if colon and first.lower() in IN_FILES:
        return f"{first}:{folder / as_path(rest)}"
    module = folder / as_path(f"{first.removesuffix('.py')}.py")
    return f"{module}:{rest}" if rest.isidentifier() and module.is_file() else text


def _involves(hint: Any, kind: type) -> bool:
    return kind in (hint, get_origin(hint)) or any(_involves(part, kind) for part in get_args(hint))
