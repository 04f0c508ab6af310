"""What every kind of target provides."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, ClassVar, Literal

import numpy as np
from sklearn.model_selection import check_cv

from skdtx._base.words import format_rows
from skdtx._data.outputs import columns_of, require_outputs
from skdtx._data.repeats import repeats_of, weight_reading
from skdtx._data.sample import Sample, read_sample
from skdtx._target.bins import BinMeans
from skdtx._target.intervals import Interval
from skdtx._target.sums import Summing
from skdtx._target.variances import Units, units_of
from skdtx._tree.pruner import PruningRows
from skdtx._tree.tree import Tree

if TYPE_CHECKING:
    from skdtx._target.looks import Look

Figures = dict[str, Any]  # by name, a number for each node
NO_CLASSES = "probability_of names a class, but this is a regression tree."


@dataclass(frozen=True)
class Target(ABC):
    """What an estimator predicts. It holds no rows, and nothing that is fitted."""

    several: bool = False  # whether y may have several columns
    chosen_by: str = "criterion"  # the parameter that would make it counts

    task: ClassVar[Literal["classification", "regression"]]  # of its criteria
    numeric: ClassVar[bool]  # whether the engine parts numbers, or else classes
    criterion_sets_values: ClassVar[bool]  # or else it only chooses the splits
    usual_criterion: ClassVar[str]
    score_name: ClassVar[str]  # that of `usual_score`
    usual_error: ClassVar[Callable[..., float]]
    round_metrics: ClassVar[tuple[str, ...]]  # of `boosting_cv`, the usual one first
    stand_in: ClassVar[type]  # of a model, that predicts its out-of-bag means

    @property
    def equal_variance(self) -> bool:
        """Whether the engine's test may clip the scores, and pool their variances."""
        return True

    def read(
        self, y: Any, sample_weight: Any, n_rows: int, clusters: Any = None
    ) -> Sample:
        """Check and encode y, as the scores that the engine parts."""
        read = partial(read_sample, n_rows=n_rows, classify=not self.numeric)
        if not (self.several and (columns := columns_of(y))):
            return read(y, sample_weight, clusters=clusters)
        # Read once, so that no output is blamed for the faults of weights or clusters.
        rows, outputs = blank_sample(sample_weight, n_rows, clusters), []
        for name, column in columns:
            try:
                outputs.append(read(column, rows.weight))
            except ValueError as error:
                raise ValueError(f"In column {name!r} of y: {error}") from error
        return self._side_by_side(rows, outputs)

    @abstractmethod
    def _side_by_side(self, rows: Sample, outputs: list[Sample]) -> Sample:
        """Return some rows with several outputs as their target."""

    def read_rows(
        self,
        values: Any,
        y: Any,
        sample_weight: Any = None,
        clusters: Any = None,
        exposure: Any = None,
        *,
        weight_kind: str | None,
    ) -> tuple[Sample, str | None]:
        """Read the rest of some encoded rows, and say how their weights were read."""
        given = self.read(y, sample_weight, values.shape[0], clusters)
        sample, reading = self.per_exposure(given, exposure), None
        if sample_weight is not None:
            spans = [] if exposure is None else [np.asarray(exposure, dtype=np.float64)]
            reading = weight_reading(weight_kind, given.weight, values, given.y, *spans)
            sample = replace(sample, repeats=repeats_of(given.weight, reading))
        return self.for_test(sample), reading

    def as_fitted(self, estimator: Any, values: Any, sample: Sample) -> Any:
        """Return later rows in a fitted model's terms, such as its classes."""
        require_outputs(estimator, sample)
        return sample.coded_by(self.labels_of(estimator))

    def labels_of(self, model: Any) -> Any:
        """Return a fitted model's ``classes_``, if it predicts any."""
        return None

    def n_values(self, model: Any, n_outputs: int) -> int:
        """Return how many values each of its nodes holds."""
        return n_outputs

    def link(self, labels: Any) -> Any:
        """Return the ``Link`` from a booster's scores to its predictions."""
        return "identity"

    def check_stored(self, model: Any, *trees: Tree) -> None:  # noqa: B027
        """Refuse a model from a file, if it or its trees cannot be of this target."""

    def per_exposure(self, sample: Sample, exposure: Any) -> Sample:
        """Return the rows per unit of their exposure, which only counts have."""
        self.check_exposure(exposure)
        return sample

    def check_exposure(self, exposure: Any) -> None:
        """Refuse an exposure that means nothing for this target."""
        if exposure is not None:
            raise ValueError(
                f"exposure is for counts, and needs {self.chosen_by}='poisson'."
            )

    def for_test(self, sample: Sample) -> Sample:
        """Note in a sample, whose repeats are known, what the engine's test needs."""
        return sample

    def check_training(self, sample: Sample) -> None:  # noqa: B027
        """Refuse rows that can be scored, but that no model can be fitted to."""

    def check_monotonic(self, sample: Sample) -> None:
        """Refuse rows whose predictions would have no single direction."""
        if sample.y.ndim > 1:
            raise ValueError("monotonic_cst needs a single output, but y has several.")

    @abstractmethod
    def with_values(self, tree: Tree, sample: Sample) -> Tree:
        """Return the engine's tree of a sample, with what its nodes predict."""

    def with_variances(self, tree: Tree, sample: Sample, rows: np.ndarray) -> Tree:
        """Give a tree its ``variance`` and ``n_units``, if it needs them.

        ``rows`` are those of the sample that it grew from, in the leaves' order.
        """
        weight, repeats = sample.weight, sample.repeats
        even = weight is repeats or not np.ptp((weight / repeats)[weight > 0])
        if even and sample.clusters is None and self._tells_variances(tree):
            return tree
        sample, variance = sample.take(rows), np.zeros(tree.value.shape)
        units = units_of(tree, sample)
        for k, output in enumerate(sample.by_output()):
            found = self._variances(units, output, tree.observed_value[:, k])
            variance[:, k, : found.shape[1]] = found
        n_units = None if sample.clusters is None else units.count
        return replace(tree, variance=variance, n_units=n_units)

    def _tells_variances(self, tree: Tree) -> bool:
        """Say whether a tree of evenly weighted rows needs no more than its arrays."""
        return True

    @abstractmethod
    def _variances(
        self, units: Units, output: Sample, values: np.ndarray
    ) -> np.ndarray:
        """Return the variance of each node's values of one output."""

    @abstractmethod
    def read_part(
        self, y: Any, index: Any, exposure: Any
    ) -> tuple[np.ndarray, np.ndarray]:
        """Read some rows of a part of a table: their distinct labels, and numbers."""

    @abstractmethod
    def summing(self, labels: np.ndarray, numbers: np.ndarray, spans: Any) -> Summing:
        """Check such a table, and say how to add it up.

        ``numbers`` include the least, and ``spans`` are the extremes of its exposure.
        """

    @abstractmethod
    def score_in_parts(self, model: Any, exposure: Any) -> tuple[Any, Any]:
        """Return a function that measures a part, and one that joins those figures."""

    @abstractmethod
    def spread_of(self, rows: Sample) -> np.ndarray:
        """Return the little that a node's variance needs of its rows."""

    @abstractmethod
    def with_spreads(self, tree: Tree, spreads: list[np.ndarray]) -> Tree:
        """Give a tree whose rows are not at hand its ``variance``, from those."""

    @abstractmethod
    def rows_of_leaves(self, tree: Tree) -> PruningRows:
        """Return a few rows for each leaf, which make the errors that its own do."""

    def splitter(self, cv: Any, y: Any) -> Any:
        """Return the splitter that ``cv`` stands for in scikit-learn."""
        return check_cv(cv, y)

    def to_split(self, y: Any, n_rows: int, clusters: Any) -> Sample:
        """Return what the folds of any estimator depend on."""
        return blank_sample(None, n_rows, clusters)

    def check_scorable(self, y: Any) -> None:  # noqa: B027
        """Refuse a y on which no estimator's own ``score`` would work."""

    def fold_scorer(self, scorer: Any, model: Any) -> Any:
        """Return a scorer that can score a fitted model on any part of its rows."""
        return scorer

    @abstractmethod
    def values_of(self, model: Any, X: Any, classes: Any) -> np.ndarray:
        """Return any model's predictions as a tree's values, side by side in each row.

        ``classes`` are those of an ensemble; the model may lack some.
        """

    @abstractmethod
    def usual_score(self, n_outputs: int) -> Callable[..., float]:
        """Return the metric of predictions that ``score`` uses."""

    @abstractmethod
    def fold_score(
        self, held: Sample, tree: Tree, leaves: np.ndarray, weight: np.ndarray
    ) -> float:
        """Score a tree on held-out rows. A scorer's checks take longer than the fit."""

    @abstractmethod
    def losses(self, predicted: np.ndarray, sample: Sample) -> np.ndarray:
        """Return the loss of each of a tree's predictions."""

    def loss_unit(self, sample: Sample) -> float:
        """Return what those losses are divided by, to compare between targets."""
        return 1.0

    def oob_metric(self, forest: Any, n_outputs: int) -> Callable[..., float]:
        """Return that of its ``oob_score_``."""
        return self.usual_score(n_outputs)

    @abstractmethod
    def in_bins(self, classes: Any, event: int) -> BinMeans:
        """Return how a transformer measures its bins."""

    def class_names(self, tree: Tree, given: Any) -> Any:
        """Return the user's names for a tree's classes, checked; by default numbers."""
        return None

    @abstractmethod
    def answers(self, estimator: Any, tree: Tree) -> "Answers":
        """Return what the nodes of a fitted estimator's tree say."""


class Answers(ABC):
    """What each node of a fitted tree says of its target, in figures and in words."""

    classes: Any = None  # the labels, or a list of each output's
    event: int | None = None  # the position of the class whose probability is shown
    outcome: Any = None
    by_node: Any = None  # its estimates
    values_name = "Predictions"

    def __init__(self, tree: Tree) -> None:
        self.tree = tree

    def by_output(self, figures: Callable[..., Figures], *each: Any) -> Figures:
        """Return ``figures(one)`` of each ``OneOutput``, by names that tell them apart.

        Any further argument has an item for each output, which is passed on.
        """
        return figures(self, *(items[0] for items in each))

    def with_event(self, probability_of: Any) -> "Answers":
        """Return these answers, set to show one class's probability if one is named."""
        if probability_of is not None:
            raise ValueError(NO_CLASSES)
        return self

    @cached_property
    def weighted(self) -> bool:
        """Whether the tree's shares and means differ from those of its rows."""
        return is_weighted(self.tree)

    def rows(self, node: int) -> str:
        """Return a node's number of training rows, in words."""
        return format_rows(self.tree.n_node_samples[node])

    @abstractmethod
    def summary(self, node: int) -> str:
        """Return a node's prediction, and the training rows that it rests on."""

    @abstractmethod
    def colours(self, shown: np.ndarray) -> tuple[list[str], np.ndarray]:
        """Return each node's colour, and its strength from 0 to 1 among those shown."""

    @abstractmethod
    def look(self, drawn: np.ndarray) -> "Look":
        """Return how a picture shows these answers, on the scale of the nodes drawn."""

    def bar(self, node: int) -> np.ndarray | None:
        """Return the lengths of the parts of a node's bar, if it has one."""
        return None

    @property
    def legend(self) -> Any:
        """The labels of those parts."""
        return ()


class OneOutput(Answers):
    """The answers for one column of y."""

    @abstractmethod
    def in_brief(self, node: int, name: str) -> str:
        """Return a node's prediction, as that of one of several named outputs."""

    @abstractmethod
    def training_interval(self, confidence: float) -> Interval:
        """Return each node's interval from the training rows, which chose the node."""

    @abstractmethod
    def rule_figures(self, confidence: float) -> Figures:
        """Return what a table of rules says of each node's prediction."""

    @abstractmethod
    def training_figures(self, confidence: float) -> Figures:
        """Return what a table of nodes says of the training rows."""

    @abstractmethod
    def figures_of(self, nodes: list[Any], confidence: float) -> Figures:
        """Return what it says of other rows, given those in each node."""

    def labels(self) -> Figures:
        """Return what it says of whose rates these are."""
        return {}

    def _interval_figures(self, confidence: float) -> Figures:
        low, high = self.training_interval(confidence)
        return {"ci_low": low, "ci_high": high}


def blank_sample(sample_weight: Any, n_rows: int, clusters: Any = None) -> Sample:
    """Read the weights and clusters of rows whose target is not at hand."""
    y = np.zeros(n_rows)
    return read_sample(y, sample_weight, n_rows, classify=False, clusters=clusters)


def rate_figures(rate: Any, interval: Interval, overall: Any) -> Figures:
    """Return the rates, their intervals, and their ratios to those of all the rows."""
    lift = rate / np.where(overall == 0, np.nan, overall)
    return {"rate": rate, "ci_low": interval[0], "ci_high": interval[1], "lift": lift}


def is_shrunken(tree: Tree) -> bool:
    """Return whether a tree predicts other values than those of its nodes' rows."""
    return tree.observed_value is not tree.value


def is_weighted(tree: Tree) -> bool:
    """Return whether the rows that a tree grew from had unequal weights.

    A tree keeps no weights. But unequal ones, from whatever source, move the effective
    number of rows off their count, or some node's weight off its share of the rows.
    Repeats move the first even if they are equal, so for them only the second tells.
    """
    rows, weight = tree.n_node_samples, tree.weighted_n_node_samples
    effective = tree.effective_n_node_samples[0]
    even = np.allclose(weight / weight[0], rows / rows[0], rtol=1e-7, atol=0)
    repeated = tree.node_count > 1 and np.isclose(effective, weight[0], 1e-9, 0)
    return not (even and (repeated or np.isclose(effective, rows[0], 1e-9)))
