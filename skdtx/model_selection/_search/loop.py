"""The loop that proposes, fits and records trials, and its progress bar."""

import math
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from rich import progress

from skdtx.model_selection._search.checkpoint import Checkpoint
from skdtx.model_selection._search.trial import Trial

if TYPE_CHECKING:
    from skdtx.model_selection._search.proposer import Proposer


@dataclass
class Loop:
    """A search under way.

    A resumed search runs the same loop from the first trial, and takes each stored
    trial from the checkpoint. That is why it ends as an uninterrupted one would.
    """

    proposer: "Proposer"
    objective: str | None
    checkpoint: Checkpoint | None
    n_iter: int
    batch_size: int
    patience: int
    deadline: float
    trials: list[Trial] = field(default_factory=list)  # finished, and in order

    def run(
        self,
        fit: Callable[[list[Trial], Iterable[Trial]], Iterator[Trial]],
        report: Callable[[Trial], None],
    ) -> str:
        """Run the trials, and return the reason for stopping."""
        best, n_since_best = -math.inf, 0
        while (n_left := self.n_iter - len(self.trials)) > 0:
            if (patience_left := self.patience - n_since_best) <= 0:
                return "n_iter_no_change"
            # A batch ends where the search might, so that no fit is thrown away.
            batch = self._propose(min(self.batch_size, n_left, patience_left))
            if not batch:
                return "exhausted"
            for trial in batch:
                if trial.folds:
                    report(trial)
            if waiting := [trial for trial in batch if not trial.folds]:
                for trial in fit(waiting, self._while_in_time(waiting)):
                    if self.checkpoint:
                        self.checkpoint.append(trial)
                    report(trial)
            for trial in batch:
                if not trial.folds:
                    return "timeout"
                self.trials.append(trial)
                self.proposer.tell(trial.number, score := trial.score(self.objective))
                if score > best:
                    best, n_since_best = score, 0
                elif best > -math.inf:  # until a trial works, nothing has stalled
                    n_since_best += 1
        return "n_iter"

    def _propose(self, size: int) -> list[Trial]:
        batch = []
        first = len(self.trials)
        for number in range(first, first + size):
            stored = self.checkpoint.trials.get(number) if self.checkpoint else None
            trial = self.proposer.ask(number, stored.draw if stored else None)
            if trial is None:
                break
            if stored:
                trial.folds = stored.folds
            batch.append(trial)
        return batch

    def _while_in_time(self, trials: list[Trial]) -> Iterator[Trial]:
        for trial in trials:
            if trial.number > 0 and time.monotonic() >= self.deadline:
                return
            yield trial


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
