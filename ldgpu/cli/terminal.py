"""Text out: progress and notes on standard error, results on standard output."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from ldgpu.core.progress import Progress


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """A `Progress` that draws a bar per task on a terminal, and a line per task in a log."""
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress as Bars
    from rich.progress import TaskID

    console = Console(stderr=True)
    tasks: dict[str, TaskID] = {}
    with Bars(console=console, transient=True, disable=not console.is_terminal) as bars:

        def update(task: str, done: int, total: int) -> None:
            if task not in tasks:
                tasks[task] = bars.add_task(escape(task))
                if not console.is_terminal:
                    note(f"{task}...")
            bars.update(tasks[task], completed=done, total=total, visible=done < total)

        yield update


def note(text: str) -> None:
    """Tell the user something that is not the result."""
    print(text, file=sys.stderr)


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Print a table whose cells are taken as plain text, and are never cut short."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, show_header=any(header))
    for title in header:
        table.add_column(Text(title), overflow="fold")
    for row in rows:
        table.add_row(*map(Text, row))
    Console(width=None if sys.stdout.isatty() else 1000).print(table)
