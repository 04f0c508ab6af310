"""The choice of the next candidate, by one of hyperopt's algorithms."""

import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from functools import partial
from typing import Any

import hyperopt
import numpy as np

from skdtx.model_selection._search.space import Space
from skdtx.model_selection._search.trial import Candidate, Draw, Trial

# hyperopt's defaults suit many hundreds of trials. Of 50, they spend 20 at random and
# then model only the best two, so loosely that failing regions are hardly avoided.
_TPE = partial(
    hyperopt.tpe.suggest,
    n_startup_jobs=10,
    gamma=1.0,
    prior_weight=0.3,
    n_EI_candidates=64,
    verbose=False,
)
_ALGO_ATTEMPTS = 3
_WORST_LOSS = 1e300  # of a pending or failed trial; finite, so that ties can be broken


class Proposer:
    """Proposes candidates that are new, and learns from their scores.

    Each trial has its own random stream. So a proposal depends only on the seed, its
    number and the trials before it, and a resumed search needs no generator state.
    """

    def __init__(
        self,
        space: Space,
        algo: Callable[..., Any] | None,
        initial_points: list[Candidate],
        seed: int,
    ) -> None:
        if _uses_atpe(algo):
            raise ValueError(
                "algo cannot be hyperopt's atpe, which ignores the seed and cannot "
                "take pending trials. Use None, or tpe, anneal, rand or mix."
            )
        self._space = space
        self._variables = {v.label: v for v in space.root.variables()}
        self._n_told: Counter[tuple[str | None, float]] = Counter()
        self._algo = algo or _TPE
        self._initial = list({_key(point): point for point in initial_points}.values())
        self._seed = seed
        graph = space.root.graph() if self._variables else [None]  # not an empty one
        self._domain = hyperopt.Domain(None, graph)
        self._trials = hyperopt.Trials()
        self._seen: set[Hashable] = set()
        self._any_worked = False

    def ask(self, number: int, stored: Draw | None) -> Trial | None:
        """Return the next trial, or None if the space has no new candidate."""
        if number < len(self._initial):
            candidate = dict(self._initial[number])
            return self._register(number, candidate, self._space.locate(candidate))
        if stored is not None:
            return self._register(number, self._space.candidate(stored), stored)
        for draw in self._draws(number):
            candidate = self._space.candidate(draw)
            if _key(candidate) not in self._seen:
                return self._register(number, candidate, draw)
        return None

    def rebuild(self, number: int, stored: Draw) -> Candidate:
        """Return the candidate of a stored trial."""
        if number < len(self._initial):
            return dict(self._initial[number])
        return self._space.candidate(stored)

    def tell(self, number: int, score: float) -> None:
        """Record a trial's score, which is NaN if it failed."""
        document = self._trials.trials[number]
        document["state"] = hyperopt.JOB_STATE_DONE
        if math.isfinite(score):
            loss = self._untied(None, -score)
            document["result"] = {"status": hyperopt.STATUS_OK, "loss": loss}
            self._any_worked = True
        else:
            document["result"]["status"] = hyperopt.STATUS_FAIL

    def _untied(self, label: str | None, number: float) -> float:
        """Raise a variable's value, or a loss, just above the earlier equal ones.

        hyperopt sorts both with NumPy's unstable sort, which orders ties by the CPU.
        """
        n_earlier = self._n_told[label, number]
        self._n_told[label, number] += 1
        return number + n_earlier * 1e-12 * (abs(number) or 1e-100)

    def _observed(self, label: str, number: float) -> float:
        variable = self._variables[label]
        number = variable.observed(number)
        return number if variable.is_categorical else self._untied(label, number)

    def _draws(self, number: int) -> Iterator[Draw]:
        """Yield the algorithm's draws, then random ones in case those are repeats."""
        if not self._domain.params:
            yield {}
            return
        rng = np.random.default_rng([self._seed, number])
        # Among failures alone, TPE would take one for the best and stay close to it.
        lost = self._algo is _TPE and not self._any_worked
        for seed in rng.integers(2**31, size=0 if lost else _ALGO_ATTEMPTS).tolist():
            with np.errstate(all="ignore"):  # densities underflow in a vast range
                documents = self._algo([number], self._domain, self._trials, seed)
            for document in documents:
                values = document["misc"]["vals"].items()
                yield {label: np.asarray(v[0]).item() for label, v in values if len(v)}
        # The last free point of an even grid escapes this with a chance below 1e-13.
        for size in (1, 30, 300 + 30 * len(self._seen)):
            yield from self._random_draws(size, rng)

    def _random_draws(self, size: int, rng: np.random.Generator) -> list[Draw]:
        ids, values = hyperopt.rand.suggest_batch(
            list(range(size)), self._domain, self._trials, rng.integers(2**31)
        )
        draws: list[Draw] = [{} for _ in range(size)]
        for label in sorted(ids):
            for i, value in zip(ids[label], values[label], strict=True):
                draws[i][label] = np.asarray(value).item()
        return list({tuple(draw.items()): draw for draw in draws}.values())

    def _register(self, number: int, candidate: Candidate, draw: Draw) -> Trial:
        """Add a pending trial, which TPE avoids, so that a batch spreads out."""
        labels = self._domain.params
        misc = {
            "tid": number,
            "cmd": self._domain.cmd,
            "workdir": None,
            "idxs": {label: [number] if label in draw else [] for label in labels},
            "vals": {
                label: [self._observed(label, draw[label])] if label in draw else []
                for label in labels
            },
        }
        result = self._domain.new_result() | {"loss": self._untied(None, _WORST_LOSS)}
        documents = self._trials.new_trial_docs([number], [None], [result], [misc])
        self._trials.insert_trial_docs(documents)
        self._trials.refresh()
        self._seen.add(_key(candidate))
        return Trial(number, candidate, draw)


def _uses_atpe(algo: Any) -> bool:
    """Look inside partial functions too, such as one of ``hyperopt.mix.suggest``."""
    if isinstance(algo, partial):
        return _uses_atpe([algo.func, *algo.args, *algo.keywords.values()])
    if isinstance(algo, list | tuple):
        return any(map(_uses_atpe, algo))
    return getattr(algo, "__module__", None) == "hyperopt.atpe"


def _key(value: Any) -> Hashable:
    """Return a key that equal candidates share. To an estimator, 1 is not 1.0."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return frozenset((name, _key(item)) for name, item in value.items())
    if isinstance(value, list | tuple):
        return tuple(map(_key, value))
    return (type(value), value) if isinstance(value, Hashable) else id(value)
