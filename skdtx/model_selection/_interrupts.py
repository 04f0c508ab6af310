"""Ctrl-C during a search, which must never pass for a result or a failure.

An estimator may wrap the interrupt in another error, as numba does, or swallow it and
return half trained, as scikit-learn's ``MLPClassifier`` does.
"""

import re
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from traceback import format_exc
from typing import Any

# Takes the traceback of a fit that failed, or None, and raises if it was interrupted.
Check = Callable[[str | None], None]


@contextmanager
def watching_for_interrupts() -> Iterator[Check]:
    """Yield a check to call after each fit. It is made on leaving the block too."""
    previous: Any = signal.getsignal(signal.SIGINT)
    heard = False
    # A search that is resumed inside `except KeyboardInterrupt` inherits that one.
    n_inherited = _count_interrupts(format_exc())

    def handle(*arguments: Any) -> None:
        nonlocal heard
        try:
            previous(*arguments)
        except KeyboardInterrupt:
            heard = True
            raise

    def check(traceback: str | None) -> None:
        if heard or _count_interrupts(traceback or "") > n_inherited:
            raise KeyboardInterrupt

    with ExitStack() as stack:
        if callable(previous) and threading.current_thread() is threading.main_thread():
            stack.callback(signal.signal, signal.SIGINT, previous)
            signal.signal(signal.SIGINT, handle)
        try:
            yield check
        except Exception:
            check(format_exc())
            raise
        check(None)


def _count_interrupts(traceback: str) -> int:
    return len(re.findall(r"^KeyboardInterrupt\b", traceback, re.MULTILINE))
