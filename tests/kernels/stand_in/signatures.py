"""What the installed CuPy offers: its modules, and the parameters of its functions.

Where there is no CuPy, it is taken to offer all that NumPy and SciPy do.
"""

import ast
import inspect
import re
import warnings
from contextlib import ExitStack
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from unittest import mock

HAS_CUPY = find_spec("cupy") is not None

_LIBRARIES = ("cublas", "cusolver", "cusparse", "curand")


def host_module(name):
    """The twin in NumPy or SciPy of a module of CuPy. "cupyx" itself has none."""
    twin = name.replace("cupyx.scipy", "scipy").replace("cupy", "numpy")
    return None if name == "cupyx" else import_module(twin)


@cache
def real_module(name):
    """A module of CuPy, to be inspected but never called."""
    if not HAS_CUPY:
        return host_module(name)
    with warnings.catch_warnings(), ExitStack() as placeholders:
        warnings.simplefilter("ignore")
        # Some modules load CUDA's large libraries on import, and tests do without those.
        libraries = import_module("cupy_backends.cuda.libs")
        missing = {name: mock.MagicMock() for name in _LIBRARIES if not _loads(libraries, name)}
        placeholders.enter_context(mock.patch.dict(vars(libraries), missing))
        return import_module(name)


@cache
def _loads(libraries, name):
    try:
        return bool(getattr(libraries, name))
    except ImportError:
        return False


def bind(function, name, arguments, keywords):
    """The arguments by the names of CuPy's parameters. Raises TypeError where CuPy would."""
    if isinstance(function, real_module("cupy").ufunc):
        # `where` is among the keywords of NumPy that CuPy lacks.
        if unknown := set(keywords) - {"out", "dtype", "casting"}:
            raise TypeError(f"CuPy's {name} has no keyword {unknown.pop()!r}.")
        return {f"x{i}": value for i, value in enumerate(arguments, 1)} | keywords
    if (signature := _signature(function)) is None:
        return {"arguments": arguments, **keywords}
    try:
        return signature.bind(*arguments, **keywords).arguments
    except TypeError as error:
        raise TypeError(f"CuPy's {name}{signature}: {error}") from None


@cache
def _signature(function):
    """Compiled functions state their signature only on the first line of their docstring."""
    try:
        return inspect.signature(function)
    except ValueError:
        stated = re.match(r"[\w.]+\((.*)\)(?: ->.*)?$", function.__doc__ or "", re.MULTILINE)
    if not (stated and HAS_CUPY):
        return None
    # Cython writes a C type before some names.
    text = re.sub(r"(^|, )(?:[\w.]+ )+(?=\w)", r"\1", stated[1])
    parsed = ast.parse(f"def function({text}): pass").body[0].args
    kind = inspect.Parameter
    positional = [*parsed.posonlyargs, *parsed.args]
    defaults = [kind.empty] * (len(positional) - len(parsed.defaults))
    defaults += [...] * len(parsed.defaults)
    parameters = [
        kind(argument.arg, kind.POSITIONAL_OR_KEYWORD, default=default)
        for argument, default in zip(positional, defaults, strict=True)
    ]
    parameters += [kind(a.arg, kind.VAR_POSITIONAL) for a in [parsed.vararg] if a]
    parameters += [kind(a.arg, kind.KEYWORD_ONLY, default=...) for a in parsed.kwonlyargs]
    parameters += [kind(a.arg, kind.VAR_KEYWORD) for a in [parsed.kwarg] if a]
    bound = hasattr(function, "__self__") and text.startswith("self")
    return inspect.Signature(parameters[bound:])
