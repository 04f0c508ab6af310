"""A target of numbers, of which nodes predict the mean or the median."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.metrics import r2_score, root_mean_squared_error

from skdtx._base.palette import class_colour, shades
from skdtx._base.words import format_number, format_target
from skdtx._data.sample import Sample
from skdtx._target import inference, intervals
from skdtx._target.base import (
    Answers,
    Figures,
    OneOutput,
    Target,
    is_shrunken,
    rate_figures,
)
from skdtx._target.bins import BinMeans
from skdtx._target.intervals import Interval
from skdtx._target.looks import Look, NumberLook
from skdtx._target.outputs import OutputAnswers, output_of
from skdtx._target.stand_ins import RegressorStandIn
from skdtx._target.sums import NumberSums, Summing
from skdtx._target.variances import Units, of_medians
from skdtx._tree.pruner import PruningRows
from skdtx._tree.tree import Tree


class Numbers(Target):
    """Numbers, whose means the splits part."""

    task = "regression"
    numeric = criterion_sets_values = True
    usual_criterion = "squared_error"
    score_name = "R²"
    usual_error = staticmethod(root_mean_squared_error)
    round_metrics = "rmse", "mae"
    stand_in = RegressorStandIn

    def _side_by_side(self, rows: Sample, outputs: list[Sample]) -> Sample:
        return rows.but(y=np.column_stack([output.y for output in outputs]))

    def usual_score(self, n_outputs: int) -> Callable[..., float]:
        return r2_score

    def with_values(self, tree: Tree, sample: Sample) -> Tree:
        if sample.y.ndim == 1:
            return tree
        return replace(tree, value=tree.value.swapaxes(1, 2))

    def _tells_variances(self, tree: Tree) -> bool:
        return tree.n_outputs == 1  # or else their spread is pooled

    def _variances(
        self, units: Units, output: Sample, values: np.ndarray
    ) -> np.ndarray:
        return units.of_mean(output.y - values[0, 0])[:, np.newaxis]

    def read_part(
        self, y: Any, index: Any, exposure: Any
    ) -> tuple[np.ndarray, np.ndarray]:
        # Always a new array, since a view might keep all of X alive.
        unit = 1 if exposure is None else exposure
        return np.empty(0), self.read(y, None, len(y)).y[index] / unit

    def summing(self, labels: np.ndarray, numbers: np.ndarray, spans: Any) -> Summing:
        return NumberSums(self.read_part)

    def score_in_parts(self, model: Any, exposure: Any) -> tuple[Any, Any]:
        return _squares, _r2_of_squares

    def spread_of(self, rows: Sample) -> np.ndarray:
        """Return the sum of the squared terms of the mean."""
        shares = rows.weight / rows.weight.sum()
        return np.array(shares**2 / rows.repeats @ (rows.y - shares @ rows.y) ** 2)

    def with_spreads(self, tree: Tree, spreads: list[np.ndarray]) -> Tree:
        freedom = (1.0 - 1.0 / tree.effective_n_node_samples).clip(1e-12)
        variance = np.where(tree.target_std == 0, 0.0, spreads / freedom)
        return replace(tree, variance=variance.reshape(tree.value.shape))

    def rows_of_leaves(self, tree: Tree) -> PruningRows:
        leaves = np.flatnonzero(tree.is_leaf)
        y = tree.value[leaves, 0] + np.outer(tree.target_std[leaves], [-1.0, 1.0])
        weight = tree.weighted_n_node_samples[leaves] / 2.0
        return PruningRows(leaves.repeat(2), y.ravel(), weight.repeat(2))

    def values_of(self, model: Any, X: Any, classes: Any) -> np.ndarray:
        predicted = model.predict(X)
        return predicted.reshape(len(predicted), -1)

    def fold_score(
        self, held: Sample, tree: Tree, leaves: np.ndarray, weight: np.ndarray
    ) -> float:
        if len(leaves) < 2:
            return np.nan
        return self._explained(held.y, tree.prediction[leaves], weight)

    def _explained(self, y: np.ndarray, guess: np.ndarray, weight: np.ndarray) -> float:
        """Return R², or its mean over the outputs. A constant one scores 1 or 0."""
        error, variance = np.average((y - guess) ** 2, 0, weight), _variance(y, weight)
        with np.errstate(divide="ignore", invalid="ignore"):
            scores = np.where(variance > 0, 1.0 - error / variance, error == 0)
            return float(scores.mean())

    def losses(self, predicted: np.ndarray, sample: Sample) -> np.ndarray:
        return (predicted - sample.y) ** 2

    def loss_unit(self, sample: Sample) -> float:
        return _variance(sample.y, sample.weight).mean() or 1.0

    def in_bins(self, classes: Any, event: int) -> BinMeans:
        return BinMeans()

    def answers(self, estimator: Any, tree: Tree) -> Answers:
        if tree.n_outputs == 1:
            return self._answers(tree)
        outputs = (output_of(tree, k, 1) for k in range(tree.n_outputs))
        return OutputAnswers(tree, list(map(self._answers, outputs)))

    def _answers(self, tree: Tree) -> "NumberAnswers":
        return NumberAnswers(tree)


class Medians(Numbers):
    """Numbers, of which nodes predict the median."""

    def _tells_variances(self, tree: Tree) -> bool:
        return False

    def _variances(
        self, units: Units, output: Sample, values: np.ndarray
    ) -> np.ndarray:
        of_means = super()._variances(units, output, values)[:, 0]
        return of_medians(units, of_means)[:, np.newaxis]


def _variance(y: np.ndarray, weight: np.ndarray) -> Any:
    return np.average((y - np.average(y, 0, weight)) ** 2, 0, weight)


def _squares(model: Any, X: Any, y: Any, weight: np.ndarray, _: Any) -> Any:
    y = Numbers().read(y, None, len(y)).y
    mean = y[0] + np.average(y - y[0], weights=weight)
    error = weight @ (y - model.predict(X)) ** 2
    return weight.sum(), error, mean, weight @ (y - mean) ** 2


def _r2_of_squares(weight: Any, errors: Any, means: Any, within: Any) -> float:
    squares = within.sum() + weight.sum() * _variance(means - means[0], weight)
    return 1.0 - errors.sum() / squares if squares else not errors.any()


class NumberAnswers(OneOutput):
    """Each node's number."""

    @property
    def observed(self) -> np.ndarray:
        return self.tree.observed_value[:, 0, 0]

    def in_words(self, number: float) -> str:
        """Return a value of the target, rounded for reading."""
        return format_target(number, self.tree.target_std[0])

    def summary(self, node: int) -> str:
        tree, weighted = self.tree, "weighted, " * self.weighted
        seen = f"observed {self.in_words(self.observed[node])}, " * is_shrunken(tree)
        facts = f"{weighted}{seen}sd {format_number(tree.target_std[node], 3)}"
        return f"{self.in_words(tree.prediction[node])} ({facts}, {self.rows(node)})"

    def in_brief(self, node: int, name: str) -> str:
        return f"{name} = {self.in_words(self.tree.prediction[node])}"

    def colours(self, shown: np.ndarray) -> tuple[list[str], np.ndarray]:
        tree = self.tree
        return [class_colour(0)] * tree.node_count, shades(tree.prediction, shown)

    def look(self, drawn: np.ndarray) -> Look:
        return NumberLook(self, drawn)

    def bar(self, node: int) -> np.ndarray:
        """Return where a node's number lies among all the nodes'."""
        numbers = self.tree.prediction
        return (numbers[[node]] - numbers.min()) / (np.ptp(numbers) or 1.0)

    def training_interval(self, confidence: float) -> Interval:
        half = intervals.half_width(self.tree, confidence)
        reach = intervals.reach(self.tree, mean := self.observed, confidence)
        return mean - np.maximum(half, -reach), mean + np.maximum(half, reach)

    def rule_figures(self, confidence: float) -> Figures:
        figures = {"prediction": self.tree.prediction}
        if is_shrunken(self.tree):
            figures["observed"] = self.observed
        return figures | self._interval_figures(confidence)

    def training_figures(self, confidence: float) -> Figures:
        interval = self.training_interval(confidence)
        return rate_figures(self.observed, interval, self.observed[0])

    def figures_of(self, nodes: list[Any], confidence: float) -> Figures:
        found = inference.Rates.of(nodes, (node.y for node in nodes))
        critical = intervals.student(confidence, found.n_units - 1)
        interval = self._interval_of(nodes, found, critical)
        p_values = inference.p_values(self.tree, nodes, inference.compare_means)
        return rate_figures(found.rate, interval, found.rate[0]) | {"p_value": p_values}

    def _interval_of(
        self, nodes: list[Sample], found: inference.Rates, critical: np.ndarray
    ) -> Interval:
        """Return Student's interval, with Johnson's allowance for a long tail.

        A node that has missed the tail shows no skewness, so the leaves' is pooled.
        """
        shown = self.tree.is_leaf & (found.variance > 0) & (found.n_units > 2)
        skewness = 0.0
        if n_units := found.n_units[shown].sum():
            n = found.n_units[shown]
            each = found.third_moment[shown] / found.variance[shown] ** 1.5 * np.sqrt(n)
            each *= 1 + 6 / n  # few units understate it
            skewness = each @ n / n_units
            skewness *= abs(skewness) > 2 * np.sqrt(6 / n_units)  # or it may be chance
        shift = skewness * (2 * critical**2 + 1) / (6 * np.sqrt(found.n_units))
        low, high = shift.clip(max=0) - critical, shift.clip(0) + critical
        error = np.sqrt(found.variance)
        return found.rate + low * error, found.rate + high * error
