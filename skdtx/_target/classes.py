"""A target of classes, of which nodes predict the shares."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import special, stats
from sklearn.metrics import accuracy_score, zero_one_loss
from sklearn.model_selection import check_cv
from sklearn.utils.multiclass import type_of_target

from skdtx._base.palette import EVENT_COLOUR, class_colour, shades
from skdtx._base.sklearn_private import wrapping_class_metrics
from skdtx._base.validation import require
from skdtx._base.words import format_name, format_share
from skdtx._data.limits import MAX_CLASSES
from skdtx._data.outputs import each_output, share_all_right
from skdtx._data.sample import Labels, Sample, read_target
from skdtx._data.scoring import knowing
from skdtx._target import inference
from skdtx._target.base import (
    NO_CLASSES,
    Answers,
    Figures,
    OneOutput,
    Target,
    is_shrunken,
    rate_figures,
)
from skdtx._target.bins import BinMeans, BinOdds, BinShares
from skdtx._target.intervals import Interval, critical_values, student
from skdtx._target.looks import ClassLook, Look, RateLook
from skdtx._target.outputs import OutputAnswers, output_of
from skdtx._target.stand_ins import ClassifierStandIn
from skdtx._target.sums import ClassSums, Summing
from skdtx._target.variances import Units, bernoulli_variance, of_shares
from skdtx._tree.decisions import DecidedTree
from skdtx._tree.pruner import PruningRows
from skdtx._tree.tree import Tree


class Classes(Target):
    """Labels. Those of several outputs are grown as one-hot scores."""

    task = "classification"
    numeric = criterion_sets_values = False
    usual_criterion = "entropy"
    score_name = "accuracy"
    usual_error = staticmethod(zero_one_loss)
    round_metrics = "error", "logloss"
    stand_in = ClassifierStandIn

    def _side_by_side(self, rows: Sample, outputs: list[Sample]) -> Sample:
        return rows.with_outputs(outputs)

    def labels_of(self, model: Any) -> Any:
        return model.classes_

    def n_values(self, model: Any, n_outputs: int) -> int:
        classes = each_output(model.classes_)
        require(len(classes) == n_outputs, "an output has no classes")
        return n_outputs * max(map(len, classes))

    def link(self, labels: Any) -> Any:
        return "logit" if len(labels) == 2 else "softmax"

    def check_stored(self, model: Any, *trees: Tree) -> None:
        classes = each_output(model.classes_)
        distinct = [own.ndim == 1 and len(set(own)) == len(own) > 0 for own in classes]
        listed = isinstance(model.classes_, list) == (len(classes) > 1)
        require([*distinct, listed], "classes_ is not a list of distinct labels")
        for tree in trees:
            for name in "value", "observed_value":
                value = getattr(tree, name)
                shares = (value >= 0).all() and np.allclose(value.sum(axis=2), 1.0)
                require(shares, f"{name} does not hold class shares")
            for k, size in enumerate(map(len, classes)):
                require(tree.value[:, k, size:] == 0, "value has a share for no class")

    def usual_score(self, n_outputs: int) -> Callable[..., float]:
        return share_all_right if n_outputs > 1 else accuracy_score

    def check_monotonic(self, sample: Sample) -> None:
        super().check_monotonic(sample)
        if sample.n_classes > 2:
            raise ValueError(
                "monotonic_cst is not supported with multiclass targets: it needs "
                f"numbers or two classes, but y has {sample.n_classes} classes."
            )

    def with_values(self, tree: Tree, sample: Sample) -> Tree:
        if not sample.output_classes:
            return tree
        # The means of the scores lie side by side.
        sizes = np.array([len(own) for own in sample.output_classes])
        value = np.zeros((tree.node_count, len(sizes), sizes.max()))
        filled = np.arange(sizes.max()) < sizes[:, np.newaxis]
        value[:, filled] = tree.value[:, 0].clip(0, 1)
        no_spread = np.zeros(tree.node_count)
        return replace(tree, numeric_target=False, value=value, target_std=no_spread)

    def _variances(
        self, units: Units, output: Sample, values: np.ndarray
    ) -> np.ndarray:
        return of_shares(units, output.y, values[:, : output.n_classes])

    def read_part(
        self, y: Any, index: Any, exposure: Any
    ) -> tuple[np.ndarray, np.ndarray]:
        cells = read_target(y, len(y))[index]
        return pd.unique(cells)[: MAX_CLASSES + 1], np.zeros(len(cells))

    def summing(self, labels: np.ndarray, numbers: np.ndarray, spans: Any) -> Summing:
        return ClassSums(self.read(labels, None, len(labels)).classes)

    def score_in_parts(self, model: Any, exposure: Any) -> tuple[Any, Any]:
        return _accuracy, lambda weight, accuracy: np.average(accuracy, weights=weight)

    def spread_of(self, rows: Sample) -> np.ndarray:
        """Return each class's share of the weight, and its effective size."""
        shares = rows.weight / rows.weight.sum()
        squares = np.bincount(rows.y, shares**2 / rows.repeats, rows.n_classes)
        shares = np.bincount(rows.y, shares, rows.n_classes)
        return np.array([shares, shares**2 / squares.clip(1e-300)])

    def with_spreads(self, tree: Tree, spreads: list[np.ndarray]) -> Tree:
        # One row stands for each class of each leaf.
        shares, sizes = np.transpose(spreads, (1, 0, 2))
        node, y = np.nonzero(shares * tree.is_leaf[:, np.newaxis])
        weight = shares[node, y] * tree.weighted_n_node_samples[node]
        rows = Sample(y, weight, sizes[node, y], np.arange(shares.shape[1]))
        stand_in = replace(tree, n_node_samples=np.bincount(node))
        found = self.with_variances(stand_in, rows, np.arange(len(y)))
        return replace(tree, variance=found.variance)

    def rows_of_leaves(self, tree: Tree) -> PruningRows:
        shares = tree.value[:, 0] * tree.is_leaf[:, np.newaxis]
        leaves, y = np.nonzero(shares)
        weight = tree.weighted_n_node_samples[leaves] * shares[leaves, y]
        return PruningRows(leaves, y, weight)

    def splitter(self, cv: Any, y: Any) -> Any:
        return check_cv(cv, y, classifier=True)

    def to_split(self, y: Any, n_rows: int, clusters: Any) -> Sample:
        if np.shape(y) in ((n_rows,), (n_rows, 1)):  # one output can be stratified
            return self.read(np.ravel(y), None, n_rows, clusters)
        return super().to_split(y, n_rows, clusters)

    def check_scorable(self, y: Any) -> None:
        type_of_target(y, "y", raise_unknown=True)

    def fold_scorer(self, scorer: Any, model: Any) -> Any:
        several = isinstance(model.classes_, list)
        informed = partial(knowing, model.classes_)
        return scorer if several else wrapping_class_metrics(scorer, informed)

    def values_of(self, model: Any, X: Any, classes: Any) -> np.ndarray:
        classes = each_output(classes)
        if not hasattr(model, "predict_proba"):
            return 1.0 * (model.predict(X)[:, np.newaxis] == classes[0])
        seen, shares = model.classes_, model.predict_proba(X)
        if len(classes) == 1:
            seen, shares = [seen], [shares]
        values = np.zeros((len(shares[0]), len(classes), max(map(len, classes))))
        for k, own in enumerate(classes):
            values[:, k, np.searchsorted(own, seen[k])] = shares[k]
        return values.reshape(len(values), -1)

    def fold_score(
        self, held: Sample, tree: Tree, leaves: np.ndarray, weight: np.ndarray
    ) -> float:
        """Return minus the Brier score. As in scikit-learn, two classes count once."""
        squares, scores = (tree.value**2).sum(axis=2), []
        for k, output in enumerate(held.by_output()):
            errors = 1.0 - 2.0 * tree.value[leaves, k, output.y] + squares[leaves, k]
            halved = output.n_classes == 2
            scores.append(np.average(errors, weights=weight) / (1 + halved))
        return -float(np.mean(scores))

    def losses(self, predicted: np.ndarray, sample: Sample) -> np.ndarray:
        return predicted != sample.codes

    def in_bins(self, classes: Any, event: int) -> BinMeans:
        return (BinOdds if len(classes) == 2 else BinShares)(classes, event)

    def class_names(self, tree: Tree, given: Any) -> Any:
        _, n_outputs, width = tree.value.shape
        if n_outputs == 1:
            if len(names := list(range(width) if given is None else given)) != width:
                raise ValueError(
                    f"class_names has {len(names)} names, but the tree has {width} "
                    "classes."
                )
            return names
        given = [range(width)] * n_outputs if given is None else given
        each = [np.array(own, dtype=object) for own in given]
        if len(each) != n_outputs or any(
            own.ndim != 1 or seen[len(own) :].any() or len(own) > width
            for own, seen in zip(each, tree.value.max(axis=0) > 0, strict=True)
        ):
            raise ValueError(
                f"class_names needs a list for each of the {n_outputs} outputs, with a "
                "name for each of its classes."
            )
        return each

    def answers(self, estimator: Any, tree: Tree) -> Answers:
        if tree.n_outputs == 1:
            return ClassAnswers(tree, estimator.classes_)
        return LabelAnswers(tree, estimator.classes_)


def _accuracy(model: Any, X: Any, y: Any, weight: np.ndarray, _: Any) -> Any:
    return weight.sum(), model.score(X, y, weight)


class ClassAnswers(OneOutput):
    """Each node's class and its probability, or the probability of one ``event``."""

    values_name = "Shares"

    def __init__(self, tree: Tree, classes: Any, probability_of: Any = None) -> None:
        self.tree, self.classes = tree, classes
        self.event = class_position(classes, probability_of)

    def with_event(self, probability_of: Any) -> Answers:
        return ClassAnswers(self.tree, self.classes, probability_of)

    @cached_property
    def _rated(self) -> np.ndarray:
        """The position of the class whose share each node shows."""
        if self.event is None:
            return self.tree.prediction
        return np.full(self.tree.node_count, self.event)

    def _shown(self, values: np.ndarray) -> np.ndarray:
        return values[np.arange(self.tree.node_count), 0, self._rated]

    @cached_property
    def _probabilities(self) -> np.ndarray:
        return self._shown(self.tree.value)

    @cached_property
    def observed(self) -> np.ndarray:
        return self._shown(self.tree.observed_value)

    def _name(self, position: int) -> str:
        return format_name(self.classes[position])

    def summary(self, node: int) -> str:
        tree, rows, shrunken = self.tree, self.rows(node), is_shrunken(self.tree)
        answer = self._name(tree.prediction[node])
        probability = format_share(self._probabilities[node])
        share = format_share(self.observed[node])
        if self.event is not None:
            # A threshold's decision cannot be told from the probability at a glance.
            decision = f"{answer}, " * bool(isinstance(tree, DecidedTree) and tree.rule)
            facts = "weighted, " * self.weighted + f"observed {share}, " * shrunken
            event = self._name(self.event)
            return f"{decision}P({event}) = {probability} ({facts}{rows})"
        seen = f"probability {probability}; observed " * shrunken
        if self.weighted:
            return f"{answer} ({seen}weighted share {share}, {rows})"
        return f"{answer} ({seen}{share} of {rows})"

    def in_brief(self, node: int, name: str) -> str:
        claim = f"{name} = {self._name(self._rated[node])}"
        probability = format_share(self._probabilities[node])
        if self.event is None:
            return f"{claim} ({probability})"
        return f"P({claim}) = {probability}"

    def colours(self, shown: np.ndarray) -> tuple[list[str], np.ndarray]:
        """Colour each node by its class, the stronger the purer; or by the event's."""
        if self.event is None:
            return list(map(class_colour, self._rated)), self._probabilities**2
        return [EVENT_COLOUR] * self.tree.node_count, shades(self._probabilities, shown)

    def look(self, drawn: np.ndarray) -> Look:
        names = list(map(format_name, self.classes))
        if self.event is None:
            return ClassLook(self.tree, names)
        return RateLook(self.tree, self.event, names, drawn)

    def bar(self, node: int) -> np.ndarray:
        return self.tree.value[node, 0]

    @property
    def legend(self) -> Any:
        return self.classes

    def labels(self) -> Figures:
        return {"rate_of": self.classes[self._rated]}

    def training_interval(self, confidence: float) -> Interval:
        tree, share, size = self.tree, self.observed, self.tree.effective_n_node_samples
        if tree.variance is not None:
            size = bernoulli_variance(share) / self._shown(tree.variance)
        freedom = np.inf if tree.n_units is None else tree.n_units - 1
        critical = critical_values(tree, confidence, freedom)
        low, high = _wilson(share, size, critical)
        # So far out in the tail, Wilson's bound trusts a few like rows too much.
        low[1:], high[1:] = _wilson_or_exact(share[1:], size[1:], critical[1:])
        return low, high

    def rule_figures(self, confidence: float) -> Figures:
        predicted = self.classes[self.tree.prediction]
        figures = {"prediction": predicted, "probability": self._probabilities}
        if is_shrunken(self.tree):
            figures["observed"] = self.observed
        return figures | self._interval_figures(confidence)

    def training_figures(self, confidence: float) -> Figures:
        overall = self.tree.observed_value[0, 0, self._rated]
        return rate_figures(self.observed, self.training_interval(confidence), overall)

    def figures_of(self, nodes: list[Any], confidence: float) -> Figures:
        root, pairs = nodes[0], zip(nodes, self._rated, strict=True)
        found = inference.Rates.of(nodes, (1.0 * (node.y == k) for node, k in pairs))
        interval = _share_interval(found, root, confidence)
        totals = np.bincount(root.y, root.weight, len(root.classes))
        overall = (totals / totals.sum())[self._rated]
        p_values = inference.p_values(self.tree, nodes, inference.compare_shares)
        return rate_figures(found.rate, interval, overall) | {"p_value": p_values}


class LabelAnswers(OutputAnswers):
    """Those of several outputs. ``probability_of`` goes to the ones with that class."""

    values_name = "Shares"

    def __init__(self, tree: Tree, classes: Any, probability_of: Any = None) -> None:
        labels = dict.fromkeys(label for own in classes for label in own.tolist())
        class_position(np.array(list(labels), dtype=object), probability_of)  # to check
        self.classes, each = classes, []
        for k, own in enumerate(classes):
            label = probability_of if probability_of in own.tolist() else None
            each.append(ClassAnswers(output_of(tree, k, len(own)), own, label))
        super().__init__(tree, each)

    def with_event(self, probability_of: Any) -> Answers:
        return LabelAnswers(self.tree, self.classes, probability_of)


def class_attributes(labels: Labels | None, as_counts: Any = np.array) -> Figures:
    """Return an estimator's ``classes_`` and ``n_classes_``, if it has labels."""
    if isinstance(labels, list):
        return {"classes_": labels, "n_classes_": as_counts(list(map(len, labels)))}
    return {} if labels is None else {"classes_": labels, "n_classes_": len(labels)}


def class_position(classes: Any, probability_of: Any) -> int | None:
    """Return where a label is among the classes, which are None in regression."""
    if probability_of is None:
        return None
    if classes is None:
        raise ValueError(NO_CLASSES)
    labels = pd.Series(classes).tolist()
    if np.ndim(probability_of) or probability_of not in labels:
        raise ValueError(
            f"probability_of={probability_of!r} is not among the classes {labels}."
        )
    return labels.index(probability_of)


def _wilson(share: np.ndarray, size: np.ndarray, critical: np.ndarray) -> Interval:
    """Return Wilson's interval for a share of so many observations."""
    prior = critical**2 / size
    centre = (share + prior / 2) / (1 + prior)
    half = np.sqrt(prior * share * (1 - share) + prior**2 / 4) / (1 + prior)
    return np.clip(centre - half, 0.0, share), np.clip(centre + half, share, 1.0)


def _wilson_or_exact(
    share: np.ndarray, size: np.ndarray, critical: np.ndarray
) -> Interval:
    """Return Wilson's interval, widened to Clopper and Pearson's at that value of z."""
    counts, tail = np.array([share, 1 - share]) * size, stats.norm.sf(critical)
    exact = special.betaincinv(counts, size - counts + 1, tail.clip(1e-30))
    (low, high), exact = _wilson(share, size, critical), np.nan_to_num(exact)
    return np.minimum(low, exact[0]), np.maximum(high, 1 - exact[1])


def _share_interval(
    found: inference.Rates, rows: Sample, confidence: float
) -> Interval:
    """Return Wilson's interval, for as many independent rows as would vary as much.

    This is Korn and Graubard's size. A pure node shows no variance; its units count.
    Under weights or clusters that size is itself uncertain, so the exact bounds apply.
    """
    rate, variance, n_units, n_rows, _ = found
    if not (clustered := rows.clusters is not None):
        # Undo the correction for leverage, as Wilson's size is n.
        variance = variance * (1 - 1 / n_rows)
    size = np.divide(
        rate * (1 - rate), variance, out=n_units.copy(), where=variance > 0
    )
    critical = student(confidence, n_units - 1 if clustered else np.inf)
    if clustered or np.ptp(rows.weight / rows.repeats):
        return _wilson_or_exact(rate, np.minimum(size, n_rows), critical)
    return _wilson(rate, size, critical)
