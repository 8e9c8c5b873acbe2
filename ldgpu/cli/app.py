"""The ``ldgpu`` command: finds the subcommands, and turns errors into messages."""

import pkgutil
import signal
import sys
from importlib import import_module
from typing import Annotated

import typer

from ldgpu.cli import commands
from ldgpu.core.errors import DeviceError, InputError
from ldgpu.core.version import VERSION


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"ldgpu {VERSION}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Does a beamformer make lesions easier to see? Start with: ldgpu demo"""


def build_app() -> typer.Typer:
    """The application, with a subcommand for each module of `ldgpu.cli.commands`."""
    app = typer.Typer(
        callback=_root, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False
    )
    for _, name, _ in pkgutil.iter_modules(commands.__path__):
        command = getattr(import_module(f"{commands.__name__}.{name}"), name)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
    return app


def main(arguments: list[str] | None = None) -> None:
    """Run a command. Bad input exits with 2, and a failure of the machine with 1."""
    # A plain kill acts as Ctrl-C, so that unfinished outputs are cleared away.
    before = signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    try:
        build_app()(arguments, prog_name="ldgpu")
    except (InputError, DeviceError, OSError, MemoryError) as error:
        print(f"Error: {str(error) or 'Out of memory.'}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
    finally:
        signal.signal(signal.SIGTERM, before)
