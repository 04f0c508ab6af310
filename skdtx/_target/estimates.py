"""The target of an ``Outcome``, of which each node holds an estimate."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from skdtx._base.validation import require
from skdtx._base.words import format_name, format_number
from skdtx._data.sample import Sample
from skdtx._target import inference
from skdtx._target.base import Answers, Figures, rate_figures
from skdtx._target.intervals import Interval, half_width, student
from skdtx._target.looks import Look, OutcomeLook
from skdtx._target.numbers import NumberAnswers, Numbers
from skdtx._target.observations import (
    MEAN_SCORES,
    Observations,
    observed,
    prediction_of,
)
from skdtx._target.outcome import Estimate, Outcome, numbers_of
from skdtx._tree.tree import Tree

_N_GROUPS = 30


@dataclass(frozen=True)
class OutcomeTarget(Numbers):
    """Whatever an outcome reads. A tree grows from the scores that it makes of that."""

    outcome: Outcome = field(kw_only=True)

    @property
    def equal_variance(self) -> bool:
        return bool(self.outcome.equal_variance)

    def read(
        self, y: Any, sample_weight: Any, n_rows: int, clusters: Any = None
    ) -> Sample:
        """Return a sample whose y is as the outcome reads it, and not yet scored."""
        if y is None:
            raise ValueError("fit requires y to be passed, but the target y is None.")
        y = np.asarray(self.outcome.read(y))
        return super().read(np.zeros(len(y)), sample_weight, n_rows, clusters).but(y=y)

    def as_fitted(self, estimator: Any, values: Any, sample: Sample) -> Observations:
        return observed(self.outcome, values, estimator.tree_.schema, sample)

    def check_stored(self, model: Any, *trees: Tree) -> None:
        counted = len(model.estimates_) == model.tree_.node_count
        require(counted, "estimates_ does not fit the nodes")
        require(hasattr(model, "outcome_"), "it has no outcome_")
        for estimate in model.estimates_:
            kinds = {np.asarray(entry).dtype.kind for entry in estimate.values()}
            sound = MEAN_SCORES in estimate and kinds <= set("fiub")
            require(sound, "an estimate lacks its scores, or is not made of numbers")

    def with_variances(self, tree: Tree, sample: Sample, rows: np.ndarray) -> Tree:
        return tree  # they come with its estimates

    def answers(self, estimator: Any, tree: Tree) -> Answers:
        return Estimates(tree, self.outcome, estimator.estimates_)


class Estimates(NumberAnswers):
    """Each node's estimate, and the outcome that knows what they mean."""

    def __init__(
        self, tree: Tree, outcome: Outcome, by_node: Sequence[Estimate]
    ) -> None:
        self.tree, self.outcome, self.by_node = tree, outcome, by_node

    def phrases(self, node: int) -> list[str]:
        """Return what is said of a node, its prediction first: ``"risk 1.5"``."""
        words = list(self.outcome.describe(self.by_node[node]).items())
        predicted, observed = self.tree.prediction[node], self.observed[node].item()
        if _shown(predicted) != _shown(observed):  # by shrinkage
            if words and words[0][1] == observed:
                words[:1] = (words[0][0], predicted), ("observed", observed)
            else:
                words.insert(0, ("prediction", predicted))
        if np.isfinite(ends := self._intervals[node]).all():
            span = " to ".join(format_number(end, 3) for end in ends)
            words.insert(1, ("95% interval", span))
        return [format_name(f"{label} {_shown(value)}") for label, value in words]

    @cached_property
    def _intervals(self) -> np.ndarray:
        return np.column_stack(self.training_interval(0.95))

    def summary(self, node: int) -> str:
        plain = self.in_words(self.tree.prediction[node])
        chief, *others = self.phrases(node) or [plain]
        weighted = "weighted, " * self.weighted
        return f"{chief} ({weighted}{', '.join([*others, self.rows(node)])})"

    def look(self, drawn: np.ndarray) -> Look:
        return OutcomeLook(self, drawn)

    def curve(self, node: int) -> np.ndarray:
        """Return the points of a node's line, of shape (n_points, 2)."""
        return np.array(self.outcome.curve(self.by_node[node]), dtype=float).T

    def _numbers(self) -> Figures:
        return dict(pd.DataFrame(map(numbers_of, self.by_node)).items())

    def training_interval(self, confidence: float) -> Interval:
        if self.tree.variance is None:
            unknown = np.full_like(self.observed, np.nan)
            return unknown, unknown.copy()
        half = half_width(self.tree, confidence)
        return _interval_about(self.observed, half, self.outcome.log_scale)

    def rule_figures(self, confidence: float) -> Figures:
        taken = "rule", "n_samples", "support", "prediction"
        figures = {"prediction": self.tree.prediction}
        figures |= {k: cells for k, cells in self._numbers().items() if k not in taken}
        if self.tree.variance is None:
            return figures
        return figures | self._interval_figures(confidence)

    def training_figures(self, confidence: float) -> Figures:
        return self._numbers() | super().training_figures(confidence)

    def figures_of(self, nodes: list[Any], confidence: float) -> Figures:
        table = pd.DataFrame([_figures(rows, confidence) for rows in nodes])
        found = {name: cells.to_numpy() for name, cells in table.items()}
        samples = [(n.rescored() if len(n.y) else n).sample for n in nodes]
        found["p_value"] = inference.p_values(
            self.tree, samples, inference.compare_means
        )
        rate, interval = found["rate"], (found["ci_low"], found["ci_high"])
        return found | rate_figures(rate, interval, rate[0])


def _shown(value: float | str) -> str:
    return value if isinstance(value, str) else format_number(value)


def _interval_about(estimate: Any, half: Any, log_scale: bool) -> Interval:
    """Return a symmetric interval, or by the delta method that of a positive ratio."""
    if not log_scale:
        return estimate - half, estimate + half
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        factor = np.exp(np.divide(half, estimate))
        return estimate / factor, estimate * factor


def _figures(rows: Observations, confidence: float) -> dict[str, Any]:
    if not len(rows.y):
        return {}
    estimate = rows.estimate()
    rate, half = prediction_of(rows.outcome, estimate), _half_width(rows, confidence)
    low, high = _interval_about(rate, half, rows.outcome.log_scale and rate > 0)
    return numbers_of(estimate) | {"rate": rate, "ci_low": low, "ci_high": high}


def _half_width(rows: Observations, confidence: float) -> float:
    """Half the interval, by the outcome's variance or else by a grouped jackknife."""
    if known := rows.outcome._variance(rows.y, rows.sample):
        variance, n_units = known
        return float(student(confidence, n_units - 1) * np.sqrt(variance or np.nan))
    shares = _shares_in_groups(rows.sample)
    if (n_groups := len(shares)) < 2:
        return np.nan
    predictions = []
    for share in shares:
        rest = replace(rows, sample=rows.sample.reweighted(1 - share))
        estimate = rest.take(np.flatnonzero(share < 1)).estimate()
        predictions.append(prediction_of(rows.outcome, estimate))
    # Rows that show no variance, such as those without an event, prove no certainty.
    if not (np.isfinite(predictions).all() and np.ptp(predictions)):
        return np.nan
    variance = (n_groups - 1) * np.var(predictions)
    return float(student(confidence, n_groups - 1) * np.sqrt(variance))


def _shares_in_groups(sample: Sample) -> np.ndarray:
    """Deal clusters or observations into groups; return each row's share in each."""
    rng = np.random.default_rng(0)
    if sample.clusters is None and sample.repeats.max() > 1:
        repeats = np.ceil(sample.repeats.clip(max=2**62)).astype(np.int64)
        shares = rng.multinomial(repeats, [1 / _N_GROUPS] * _N_GROUPS).T / repeats
    else:
        units = pd.factorize(sample.units)[0]
        groups = rng.permutation(units.max() + 1)[units] % _N_GROUPS
        shares = groups == np.arange(_N_GROUPS)[:, np.newaxis]
    return shares[shares.any(axis=1)]
