"""Independent jobs, run in this process or spread over a Dask cluster."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from itertools import islice
from typing import Any, TypeAlias, TypeVar

from ldgpu.core.errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")

Cluster: TypeAlias = Any
"""A ``distributed.Client``, the address of a Dask scheduler, or None for this process."""

_AHEAD = 2  # jobs in flight per worker thread, which bounds the results waiting in memory


def run_jobs(
    function: Callable[[Item], Result], items: Iterable[Item], cluster: Cluster = None
) -> Iterator[Result]:
    """The result for each item, once and in order.

    On a cluster, the function and the items are sent to the workers, and the job of a worker that
    dies is run again by another. So a job must be safe to repeat.
    """
    if cluster is None:
        yield from map(function, items)
        return
    with ExitStack() as stack:
        client = stack.enter_context(_connect(cluster)) if isinstance(cluster, str) else cluster
        waiting = iter(items)
        running: list[Any] = []
        stack.callback(client.cancel, running)
        while True:
            room = _AHEAD * max(sum(client.nthreads().values()), 1) - len(running)
            more = islice(waiting, max(room, 0))
            running += [client.submit(function, item, pure=False) for item in more]
            if not running:
                return
            yield running.pop(0).result()


def job_reader(
    function: Callable[[Item], Result], items: Sequence[Item], cluster: Cluster
) -> Callable[[int], Result]:
    """The result for the item at any index. While indices follow on, the workers run ahead."""
    ahead: dict[int, Iterator[Result]] = {}

    def read(index: int) -> Result:
        results = ahead.pop(index, None) or run_jobs(function, items[index:], cluster)
        ahead.clear()
        if index + 1 < len(items):
            ahead[index + 1] = results
        return next(results)

    return read


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError('A scheduler needs Dask. Install it: pip install ".[dask]"') from error
    try:
        return Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {address}: {error}") from error
