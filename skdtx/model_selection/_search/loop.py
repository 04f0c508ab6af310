"""The loop that proposes, fits and records trials until something stops it."""

import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from skdtx.model_selection._search.checkpoint import Checkpoint
from skdtx.model_selection._search.trial import History, Trial

if TYPE_CHECKING:
    from skdtx.model_selection._search.proposer import Proposer


@dataclass
class Loop:
    """A search under way.

    A resumed search runs the same loop from the first trial, and takes each stored
    trial from the checkpoint. That is why it ends as an uninterrupted one would.
    """

    proposer: "Proposer"
    history: History
    checkpoint: Checkpoint | None
    n_iter: int
    batch_size: int
    patience: int
    deadline: float

    def run(
        self,
        fit: Callable[[list[Trial], Iterable[Trial]], Iterator[Trial]],
        report: Callable[[Trial], None],
    ) -> str:
        """Fill the history, and return the reason for stopping."""
        while (n_left := self.n_iter - len(self.history.trials)) > 0:
            if (patience_left := self.patience - self.history.n_since_best) <= 0:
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
                self.history.append(trial)
                self.proposer.tell(trial.number, trial.score(self.history.objective))
        return "n_iter"

    def _propose(self, size: int) -> list[Trial]:
        batch = []
        first = len(self.history.trials)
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
