"""Methods by name, and from the text that users type."""

import re
import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import fields
from functools import reduce
from importlib import import_module
from itertools import product
from pathlib import Path
from typing import Any, TypeAlias

from ldgpu.beamforming.methods.base import Beamformer
from ldgpu.beamforming.methods.coherence import CF, GCF, PCF, SLSC
from ldgpu.beamforming.methods.custom import Method
from ldgpu.beamforming.methods.minimum_variance import MV
from ldgpu.beamforming.methods.neural import Neural
from ldgpu.beamforming.methods.sums import DAS, DMAS, Compound
from ldgpu.core import checks
from ldgpu.core.errors import InputError

BUILT_IN: dict[str, type[Beamformer]] = {
    method.name: method for method in (DAS, CF, SLSC, DMAS, Compound, GCF, PCF, MV, Neural)
}

FIVE = ("das", "cf", "slsc", "dmas", "compound")
"""The classical methods of Hyun et al. 2022."""

AnyMethod: TypeAlias = str | Beamformer | Callable[..., Any]
AnyMethods: TypeAlias = AnyMethod | Iterable[AnyMethod] | Mapping[str, AnyMethod]


def resolve_methods(methods: AnyMethods) -> dict[str, Beamformer]:
    """One method, a list of them or a mapping, as methods by the name of their images."""
    if isinstance(methods, Mapping):
        resolved = {str(name): resolve_method(method) for name, method in methods.items()}
    else:
        is_list = isinstance(methods, Iterable) and not isinstance(methods, str)
        resolved = {}
        for given in methods if is_list else [methods]:  # type: ignore[union-attr]
            method = resolve_method(given)
            typed = isinstance(given, str) and not isinstance(method, Method)
            name = str(given) if typed else method.label
            if resolved.setdefault(name, method) != method:
                raise InputError(f"Two methods are called {name!r}. Name them in a dict.")
    if not resolved:
        raise InputError(f"No method was given. Choose from: {', '.join(BUILT_IN)}.")
    return resolved


def expand_methods(methods: AnyMethods) -> AnyMethods:
    """Turn each text such as "compound:subapertures=2,4,8" into one per combination of values."""
    if isinstance(methods, Mapping) or not isinstance(methods, Iterable):
        return methods
    listed = [methods] if isinstance(methods, str) else methods
    return [each for m in listed for each in (_combinations(m) if isinstance(m, str) else [m])]


def _combinations(text: str) -> list[str]:
    name, _, rest = text.partition(":")
    if "=" not in rest:
        return [text]
    parameters = (part.partition("=") for part in re.split(r",(?=[^,=]*=)", rest.replace(" ", "")))
    choices = [[f"{key}={value}" for value in values.split(",")] for key, _, values in parameters]
    return [f"{name}:{','.join(choice)}" for choice in product(*choices)]


def resolve_method(method: Any) -> Beamformer:
    """A method from "das", "compound:subapertures=8", "my_module:my_function" or a function."""
    if isinstance(method, Beamformer):
        return method
    if isinstance(method, type) and method in BUILT_IN.values():
        return method()
    if not isinstance(method, str):
        return Method(method)
    name, _, rest = (part.strip() for part in method.rpartition(":"))
    if not name:
        name, rest = rest, ""
    if rest and "=" not in rest and name.lower() not in BUILT_IN:
        return resolve_method(_import(name, rest))
    kind = BUILT_IN[checks.one_of("method", name.lower(), BUILT_IN)]
    return kind(**dict(_parameter(kind, item) for item in rest.split(",") if item))


def _parameter(kind: type[Beamformer], text: str) -> tuple[str, Any]:
    known = [item.name for item in fields(kind)]
    if not known:
        raise InputError(f"The method {kind.name} takes no parameters.")
    key, _, value = (part.strip().lower() for part in text.partition("="))
    checks.one_of(f"parameter of {kind.name}", key, known)
    if value in ("true", "false"):
        return key, value == "true"
    try:
        return key, float(value)
    except ValueError:
        raise InputError(f"In {kind.name}:{text}, {key} needs a number, true or false.") from None


def _import(module: str, attribute: str) -> Any:
    """An attribute of a module or a ``.py`` file, looked for in the current folder first."""
    path = Path(module)
    folder, name = (path.parent, path.stem) if path.suffix == ".py" else (Path(), module)
    sys.path.insert(0, entry := str(folder.absolute()))
    try:
        found = reduce(getattr, attribute.split("."), import_module(name))
    except (ImportError, AttributeError, SyntaxError, TypeError) as error:
        raise InputError(f"Cannot import the method {module}:{attribute}: {error}.") from error
    finally:
        sys.path.remove(entry)
    if not (callable(found) or isinstance(found, Beamformer)):
        raise InputError(f"{module}:{attribute} is neither a function nor an ldgpu.Method.")
    return found
