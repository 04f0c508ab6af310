"""Threads on this machine, whatever backend joblib has been given for processes."""

import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

from joblib import cpu_count
from joblib.parallel import LokyBackend, ThreadingBackend, get_active_backend

Item = TypeVar("Item")
Result = TypeVar("Result")

_ITEMS_AHEAD_PER_THREAD = 8  # so that one slow item does not leave the others idle


def count_threads(n_jobs: int | None) -> int:
    """Return the number of threads that ``n_jobs`` asks for.

    None is 1, unless ``parallel_config`` sets ``n_jobs`` for this machine. -1 is all of
    this machine's cores, -2 all but one, and so on.
    """
    if n_jobs is None:
        backend, configured = get_active_backend()
        # Any other backend's n_jobs may count the cores of a whole cluster.
        local = type(backend) in (LokyBackend, ThreadingBackend)
        n_jobs = configured if local and configured else 1
    if n_jobs == 0:
        raise ValueError("n_jobs=0 has no meaning. Use 1, or -1 for all cores.")
    return int(n_jobs if n_jobs > 0 else max(cpu_count() + 1 + n_jobs, 1))


def in_threads(
    function: Callable[[Item], Result], items: Iterable[Item], n_jobs: int | None
) -> Iterator[Result]:
    """Return ``map(function, items)``, computed by ``n_jobs`` threads.

    Nothing runs until the first result is asked for, and only a few items run ahead of
    the caller, who may stop early. ``items`` is read in the caller's thread.
    """
    n_threads = count_threads(n_jobs)
    if n_threads == 1:
        return map(function, items)
    return _map_in_pool(function, items, n_threads)


def _map_in_pool(
    function: Callable[[Item], Result], items: Iterable[Item], n_threads: int
) -> Iterator[Result]:
    pending: deque[Future[Result]] = deque()
    with thread_pool(n_threads) as pool:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) == n_threads * _ITEMS_AHEAD_PER_THREAD:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


@contextmanager
def thread_pool(n_threads: int) -> Iterator[ThreadPoolExecutor]:
    """Give a pool that Ctrl-C leaves at once, and as a ``KeyboardInterrupt``."""
    pool, already_handled = ThreadPoolExecutor(n_threads), sys.exception()
    try:
        yield pool
    except RuntimeError as error:
        # Python's locks raise this when an interrupt lands in the middle of a wait.
        first = error.__context__
        if isinstance(first, KeyboardInterrupt) and first is not already_handled:
            raise first from None
        raise
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
