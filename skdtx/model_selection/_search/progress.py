"""The progress bar."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich import progress


@contextmanager
def progress_bar(n_trials: int, show: bool) -> Iterator[Callable[[float], None]]:
    """Yield a function that takes the score of each finished trial."""
    if not show:
        yield lambda score: None
        return
    best = -math.inf
    with progress.Progress(
        "Trials",
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
        "{task.description}",
    ) as bar:
        task = bar.add_task("no score yet", total=n_trials)

        def advance(score: float) -> None:
            nonlocal best
            if score > best:
                best = score
                bar.update(task, description=f"best score {best:.4f}")
            bar.advance(task)

        yield advance
