"""A target of counts, of which nodes predict the rate for a unit of exposure."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy.special import xlogy

from skdtx._data.exposure import counts_as_rates, is_uneven
from skdtx._data.outputs import require_outputs
from skdtx._data.sample import Sample
from skdtx._target import inference, intervals
from skdtx._target.intervals import Interval
from skdtx._target.numbers import NumberAnswers, Numbers
from skdtx._target.sums import NumberSums, Summing
from skdtx._tree.tree import Tree


class Counts(Numbers):
    """Events, read as rates that are weighted by their exposure.

    Exposure multiplies the weights and leaves the repeats, so it is never evidence:
    years and days give the same tree.
    """

    def per_exposure(self, sample: Sample, exposure: Any) -> Sample:
        return counts_as_rates(sample, exposure)

    def check_exposure(self, exposure: Any) -> None:
        pass

    def link(self, labels: Any) -> Any:
        return "log"

    def for_test(self, sample: Sample) -> Sample:
        # Relative weights count as exposure, as which scikit-learn's users pass them.
        spans = (sample.weight / sample.repeats)[sample.weight > 0]
        return replace(sample, uneven_exposure=is_uneven(spans.min(), spans.max()))

    def summing(self, labels: np.ndarray, numbers: np.ndarray, spans: Any) -> Summing:
        if (least := numbers.min()) < 0:
            raise ValueError(
                f"Some value(s) of y are negative, such as {least}. A Poisson model "
                "needs counts or rates."
            )
        return NumberSums(self.read_part, is_uneven(*spans))

    def score_in_parts(self, model: Any, exposure: Any) -> tuple[Any, Any]:
        def explained(*sums: np.ndarray) -> float:
            return Deviances(*map(np.sum, sums)).explained(rescale=exposure is None)

        if scores_rates(model, exposure):
            return deviances_of, explained
        return super().score_in_parts(model, exposure)

    def check_training(self, sample: Sample) -> None:
        if not sample.y[sample.weight > 0].any(axis=0).all():
            raise ValueError(
                "Sum of y is not positive: a Poisson model needs at least one event."
            )

    def with_values(self, tree: Tree, sample: Sample) -> Tree:
        tree = super().with_values(tree, sample)
        return with_impurity_per_row(tree, sample.mean_exposure)

    def _explained(self, y: np.ndarray, guess: np.ndarray, weight: np.ndarray) -> float:
        return _d2_score(y, guess, weight)

    def oob_metric(self, forest: Any, n_outputs: int) -> Any:
        return _d2_score if scores_rates(forest) else self.usual_score(n_outputs)

    def _answers(self, tree: Tree) -> NumberAnswers:
        return RateAnswers(tree)


class RateAnswers(NumberAnswers):
    """Each node's rate of events, whose interval is never negative."""

    def training_interval(self, confidence: float) -> Interval:
        tree = self.tree
        freedom = intervals.n_units_of(tree) - 1
        critical = intervals.critical_values(tree, confidence, freedom)
        variance, exposure = intervals.variances_of(tree), tree.weighted_n_node_samples
        return _rate_interval(self.observed, variance, exposure, critical)

    def _interval_of(
        self, nodes: list[Sample], found: inference.Rates, critical: np.ndarray
    ) -> Interval:
        exposure = np.array([node.weight.sum() for node in nodes])
        low, high = _rate_interval(found.rate, found.variance, exposure, critical)
        return low, np.fmax(high, super()._interval_of(nodes, found, critical)[1])


class Deviances(NamedTuple):
    """The sums that Poisson deviances are made of. Those of parts of a table add up."""

    exposure: Any
    events: Any
    expected: Any
    saturated: Any  # the events' log rates, by the rows themselves
    predicted: Any  # and by the model

    @classmethod
    def of(cls, y: np.ndarray, rate: np.ndarray, weight: np.ndarray) -> "Deviances":
        """Add up rows, given their observed and predicted rates and their weights."""
        terms = np.ones_like(y), y, rate, xlogy(y, y), xlogy(y, rate)
        return cls(*(weight @ term for term in terms))

    def explained(self, *, rescale: bool = False) -> float:
        """Return D², or its mean over the outputs; NaN with nothing to explain.

        ``rescale`` first scales the predictions to the total of the events.
        """
        exposure, events, expected, saturated, predicted = self
        null = saturated - xlogy(events, events / exposure)
        if not np.all(null > 1e-12 * (events + abs(saturated))):
            return np.nan
        excess = events * np.log(expected / events) if rescale else expected - events
        return float(np.mean(1.0 - (saturated - predicted + excess) / null))


def scores_rates(model: Any, exposure: Any = None) -> bool:
    """Say whether a fitted regressor's predictions are to be scored as rates."""
    return exposure is not None or getattr(model, "mean_exposure_", None) is not None


def deviances_of(model: Any, X: Any, y: Any, weight: Any, exposure: Any) -> Deviances:
    """Compare the rates that a model predicts with some counts."""
    rates = model.predict(X)
    counts = Numbers(several=True).read(y, weight, len(rates))
    require_outputs(model, counts)
    sample = counts_as_rates(counts, exposure)
    return Deviances.of(sample.y, rates, sample.weight)


def _d2_score(y: Any, predicted: np.ndarray, sample_weight: Any = None) -> float:
    return Deviances.of(y, predicted, sample_weight).explained()


def with_impurity_per_row(tree: Tree, mean_exposure: float | None) -> Tree:
    """Return deviances for a row, which no unit changes, from those for a unit."""
    if mean_exposure is None:
        return tree
    impurity, gain = tree.impurity * mean_exposure, tree.gain * mean_exposure
    return replace(tree, impurity=impurity, gain=gain)


def _rate_interval(
    rate: np.ndarray, variance: np.ndarray, exposure: np.ndarray, critical: np.ndarray
) -> Interval:
    """Return the score interval of each node's rate of events, which is not negative.

    The variance is taken to be proportional to the rate, as in a quasi-Poisson model. A
    node that shows none, such as one without events, takes the root's dispersion.
    """
    with np.errstate(divide="ignore", invalid="ignore"):
        ratio = variance / rate
        ratio = np.where(variance > 0, ratio, ratio[0] * exposure[0] / exposure)
        prior = critical**2 * ratio
        high = rate + prior / 2 + np.sqrt(prior * rate + prior**2 / 4)
        return rate**2 / high, high
