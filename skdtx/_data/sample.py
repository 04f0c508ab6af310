"""Read y, weights and clusters: what each row says, and how much it counts."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_array, column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from skdtx._data.cells import Cells, as_cells, factorize, is_text
from skdtx._data.limits import MAX_CLASSES, MAX_TARGET, MAX_WEIGHT
from skdtx._data.repeats import repeats_of, weight_reading
from skdtx._data.warnings import inspect_labels

Labels = np.ndarray | list[np.ndarray]  # sorted labels; a list has each output's


@dataclass(frozen=True)
class Sample:
    """The target and weights of each row of a table.

    ``weight`` steers splits and predictions, and a row of weight zero is absent.
    ``repeats`` is the number of independent observations that a row stands for. Only
    repeats are evidence, so whatever multiplies the weights (class weights, boosting,
    a bootstrap) cannot add any.

    Several outputs make ``y`` a matrix of numbers, and ``classes`` None. Outputs of
    classes lie side by side in it as one-hot columns, those of ``output_classes``.
    """

    y: np.ndarray  # numbers, or positions in `classes`
    weight: np.ndarray
    repeats: np.ndarray
    classes: np.ndarray | None = None  # None in regression
    clusters: np.ndarray | None = None  # int32 codes; None if rows are independent
    output_classes: list[np.ndarray] | None = None
    variances: np.ndarray | None = None  # of y, if an outcome gives them
    mean_exposure: float | None = None  # if y holds rates, weighted by their exposure
    uneven_exposure: bool = False  # if so, rates are tested by their residuals

    @property
    def labels(self) -> Labels | None:
        """What an estimator's ``classes_`` is; None in regression."""
        return self.output_classes or self.classes

    @property
    def n_classes(self) -> int:
        """The number of ``classes``; 0 without any."""
        return 0 if self.classes is None else len(self.classes)

    @property
    def n_outputs(self) -> int:
        """The number of columns that the target was given in."""
        return len(self.output_classes) if self.output_classes else self.y[0].size

    @property
    def codes(self) -> np.ndarray:
        """The numbers, or the classes' positions, with a column for each output."""
        if not self.output_classes:
            return self.y
        return np.column_stack([output.y for output in self._outputs()])

    @property
    def target(self) -> np.ndarray:
        """The numbers, or the labels themselves."""
        return self.y if self.labels is None else labels_at(self.codes, self.labels)

    @property
    def size(self) -> float:
        """The number of observations present."""
        if self.repeats is self.weight:
            return float(self.weight.sum())
        return float(self.repeats[self.weight > 0].sum())

    @property
    def units(self) -> np.ndarray:
        """What is drawn as a whole: each row's cluster, or else its own position."""
        return np.arange(len(self.y)) if self.clusters is None else self.clusters

    @property
    def strata(self) -> np.ndarray:
        """What folds keep in proportion: each row's class, or else all zeros."""
        return np.zeros(len(self.y), int) if self.classes is None else self.y

    def totals_by(self, groups: np.ndarray, size: int, amount: Any) -> np.ndarray:
        """Add up an amount of each row by group, with a column for each stratum."""
        width = self.n_classes or 1
        cells = groups if width == 1 else groups * width + self.y
        return np.bincount(cells, amount, size * width).reshape(size, width)

    def values_by(self, groups: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
        """Return each group's class shares or its mean, as a node's, and its weight."""
        sums = self.totals_by(groups, size, self.weight)
        weight = sums.sum(axis=1)
        if self.classes is None:
            sums = self.totals_by(groups, size, self.weight * self.y)
        return sums / np.where(weight > 0, weight, np.nan)[:, np.newaxis], weight

    def condensed(
        self, groups: np.ndarray, size: int, *, spread: bool = True
    ) -> tuple[np.ndarray, "Sample"]:
        """Return a few rows with the sums of each group's, and the groups of those.

        They are one for each class, or two that lie a standard deviation to either
        side of the mean. Without ``spread``, both lie at the mean.
        """
        totals = self.totals_by(groups, size, self.weight)
        kept, y = np.nonzero(totals)
        weight = totals[kept, y]
        if self.classes is None:
            means = self.values_by(groups, size)[0][:, 0]
            squares = np.bincount(groups, self.weight * (self.y - means[groups]) ** 2)
            reach = np.sqrt(squares[kept] / weight) if spread else 0.0
            y = np.concatenate([means[kept] - reach, means[kept] + reach])
            kept, weight = np.tile(kept, 2), np.tile(weight / 2, 2)
        return kept, Sample(y, weight, np.ones(len(y)), self.classes)

    def but(self, **changes: Any) -> "Sample":
        """Do as ``dataclasses.replace`` does, but quickly enough for every tree."""
        changed = object.__new__(Sample)
        vars(changed).update(vars(self), **changes)
        return changed

    def reweighted(self, factor: np.ndarray) -> "Sample":
        """Multiply each row's weight; a boolean mask selects rows."""
        return self.but(weight=self.weight * factor)

    def take(self, rows: np.ndarray | slice) -> "Sample":
        """Return the sample of some rows, given by position or by a mask."""
        clusters = None if self.clusters is None else self.clusters[rows]
        variances = None if self.variances is None else self.variances[rows]
        return self.but(
            y=self.y[rows],
            weight=self.weight[rows],
            repeats=self.repeats[rows],
            clusters=clusters,
            variances=variances,
        )

    def with_outputs(self, outputs: list[Any]) -> "Sample":
        """Return these rows with the labels of several samples as their target."""
        one_hot = [one.y[:, None] == np.arange(len(one.classes)) for one in outputs]
        y, classes = np.hstack(one_hot, dtype=float), [one.classes for one in outputs]
        return self.but(y=y, output_classes=classes)

    def by_output(self) -> list["Sample"]:
        """Return a sample for each column that the target was given in."""
        if self.output_classes:
            return [one.but(clusters=self.clusters) for one in self._outputs()]
        return [self.but(y=y) for y in self.y.reshape(len(self.y), -1).T]

    def _outputs(self) -> Iterator["Sample"]:
        """Yield each output of classes as a sample of its own."""
        stop = 0
        for classes in self.output_classes or ():
            start, stop = stop, stop + len(classes)
            codes = self.y[:, start:stop].argmax(axis=1)
            yield Sample(codes, self.weight, self.repeats, classes)

    def coded_by(self, classes: Any, name: str = "y") -> "Sample":
        """Give the labels their positions among the classes of an earlier fit."""
        if self.output_classes:
            pairs = zip(self._outputs(), classes, strict=True)
            return self.with_outputs([one.coded_by(own, name) for one, own in pairs])
        if self.classes is None:
            return self
        positions = pd.Index(classes).get_indexer(pd.Index(self.classes))
        if strangers := self.classes[positions < 0].tolist():
            raise ValueError(
                f"{name} holds the labels {strangers}, which training did not see."
            )
        return self.but(y=positions[self.y], classes=classes)

    def class_weighted(self, class_weight: Any) -> "Sample":
        """Apply a ``class_weight`` parameter. Those of several outputs multiply."""
        if class_weight is None or self.labels is None:
            return self
        outputs = list(self._outputs()) or [self]
        each = class_weight if isinstance(class_weight, list) else [class_weight]
        if class_weight == "balanced":
            each *= len(outputs)
        elif len(each) != len(outputs) or not all(isinstance(w, dict) for w in each):
            raise ValueError(
                f"class_weight must be 'balanced', or a list with a dict for each of "
                f"the {len(outputs)} output(s) of y; got {class_weight!r}."
            )
        weighted = self.reweighted(math.prod(map(_row_factors, outputs, each)))
        _check_weights(weighted.weight, "class_weight")
        return weighted


def labels_at(positions: np.ndarray, classes: Labels) -> np.ndarray:
    """Return the labels at some positions, which have a column for each output."""
    if isinstance(classes, np.ndarray):
        return classes[positions]
    columns = [own[positions[:, k]] for k, own in enumerate(classes)]
    alike = len({own.dtype.kind for own in classes}) == 1
    return np.stack(columns, axis=1, dtype=None if alike else object)


def _row_factors(sample: Any, class_weight: Any) -> Any:
    """Return the weight of each row's class, in a sample of one output."""
    if class_weight != "balanced":
        return _class_factors(class_weight, sample.classes.tolist())[sample.y]
    totals = np.bincount(sample.y, sample.weight, len(sample.classes))
    share = totals.sum() / np.count_nonzero(totals)
    return (share / np.where(totals > 0, totals, np.inf))[sample.y]


def read_sample(
    y: Any,
    sample_weight: Any,
    n_rows: int,
    *,
    classify: bool,
    weight_kind: str | None = None,
    clusters: Any = None,
) -> Sample:
    """Validate and encode the target, weights and clusters of ``n_rows`` rows.

    Without X, only a small table is known to be one of counts. ``read_fit`` and
    ``read_rows`` have X, and are for callers to whom the repeats matter.
    """
    weight = read_weights(sample_weight, n_rows)
    weighted = sample_weight is not None
    if classify:
        y, classes = _read_labels(y, n_rows, weight if weighted else None)
    else:
        y, classes = _read_numbers(read_target(y, n_rows)), None
    repeats = weight  # all ones, which need not be stored twice
    if weighted:
        repeats = repeats_of(weight, weight_reading(weight_kind, weight))
    return Sample(y, weight, repeats, classes, read_clusters(clusters, n_rows))


def read_clusters(clusters: Any, n_rows: int) -> np.ndarray | None:
    """Return each row's cluster as a code from 0, in the order of the labels."""
    if clusters is None:
        return None
    labels = _cluster_labels(clusters, n_rows)
    try:
        positions, distinct = factorize(labels)
    except TypeError as error:
        raise ValueError(f"clusters must hold hashable labels: {error}") from error
    missing = positions < 0
    if np.ma.isMA(clusters):
        missing |= np.ma.getmaskarray(clusters).ravel()
    if missing.any():
        raise ValueError(
            f"clusters has no label in {missing.sum()} row(s), first in row "
            f"{missing.argmax()}. Give a row that stands alone a label of its own."
        )
    if pd.api.types.infer_dtype(distinct).startswith("mixed"):  # they may not compare
        distinct = [repr(label) for label in distinct]
    order = sorted(range(len(distinct)), key=distinct.__getitem__)
    return np.argsort(order).astype(np.int32).take(positions)


def _cluster_labels(clusters: Any, n_rows: int) -> Cells:
    if isinstance(clusters, list | tuple):  # NumPy would make 1 and "1" the same label
        labels = np.fromiter(clusters, dtype=object)
    elif isinstance(clusters, pd.Series):
        labels = as_cells(clusters)
    else:
        labels = np.asarray(clusters)
    if labels.shape not in ((n_rows,), (n_rows, 1)):
        got = f"shape {labels.shape}" if labels.ndim else repr(clusters)
        raise ValueError(
            f"clusters needs one label for each of the {n_rows} rows of X; got {got}."
        )
    return labels.ravel() if labels.ndim == 2 else labels


def read_weights(sample_weight: Any, n_rows: int) -> np.ndarray:
    """Return validated float64 weights, one for each row."""
    if sample_weight is None:
        return np.ones(n_rows)
    try:
        weight = np.array(np.asarray(sample_weight), dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"sample_weight must hold numbers: {error}") from error
    if weight.ndim == 0:
        weight = np.full(n_rows, weight)
    if weight.shape != (n_rows,):
        raise ValueError(
            f"sample_weight has shape {weight.shape}, but X has {n_rows} rows."
        )
    _check_weights(weight, "sample_weight")
    return weight


def _class_factors(class_weight: dict[Any, float], labels: list[Any]) -> np.ndarray:
    """Return each class's weight. A stray key is no fault if every class has one."""
    strays = [key for key in class_weight if key not in labels]
    if strays and (left_out := [name for name in labels if name not in class_weight]):
        raise ValueError(
            f"The classes {left_out} are not in class_weight, and its keys {strays} "
            "are not in y."
        )
    return np.array([class_weight.get(label, 1.0) for label in labels], dtype=float)


def _check_weights(weight: np.ndarray, source: str) -> None:
    bad = ~(np.isfinite(weight) & (weight >= 0))
    if bad.any():
        row = bad.argmax()
        raise ValueError(
            f"{source} gives row {row} the weight {weight[row]}. Weights must be "
            "finite: not negative, NaN or infinity."
        )
    if weight.max(initial=0) > MAX_WEIGHT:
        raise ValueError(f"{source} gives a weight beyond {MAX_WEIGHT:g}; rescale it.")
    if not weight.any():
        raise ValueError(f"{source} leaves every weight at zero: no row is left.")


def read_target(y: Any, n_rows: int) -> np.ndarray:
    """Return y as a flat array with no missing cell, whatever its kind."""
    if y is None:
        raise ValueError("fit requires y to be passed, but the target y is None.")
    if isinstance(y, pd.Series) and isinstance(y.dtype, np.dtype):
        y = y.values  # which is quicker than to ask NumPy to convert it
    # Asked first, as conversion would turn a NaN in a list of text into "nan".
    cells = np.asarray(y, dtype=object if isinstance(y, list | tuple) else None)
    missing = np.asarray(pd.isna(cells))
    if np.ma.isMA(y):
        missing |= np.ma.getmask(y)
    if np.count_nonzero(missing):
        raise ValueError(
            f"y contains NaN or another missing value in {missing.sum()} row(s), first "
            f"in row {np.argwhere(missing)[0, 0]}. Drop those rows, or fill them in."
        )
    y = np.asarray(y) if isinstance(y, list | tuple) else cells
    if y.dtype.kind == "T":  # NumPy's variable-width text, which scikit-learn refuses
        y = y.astype(object)
    if y.dtype.kind == "U" and pd.api.types.infer_dtype(cells.ravel()) != "string":
        y = cells  # or the numbers in a list would become text
    if y.ndim != 1 or y.dtype.kind == "c":
        y = column_or_1d(y, warn=True)
    if len(y) != n_rows:
        raise ValueError(
            f"X and y have inconsistent numbers of samples: {n_rows} and {len(y)}."
        )
    return np.ascontiguousarray(y)


def _read_numbers(y: np.ndarray) -> np.ndarray:
    if y.dtype.kind in "mM":
        raise ValueError("y holds dates or durations. Convert it to a unit of time.")
    if y.dtype.kind in "fiub":
        y = y.astype(np.float64, copy=False)
        if abs(y).max() <= MAX_TARGET:
            return y
    if abs(y := _convert_numbers(y)).max() > MAX_TARGET:
        raise ValueError(f"y holds a value beyond {MAX_TARGET:g}; rescale it.")
    return y


def _convert_numbers(y: np.ndarray) -> np.ndarray:
    try:
        return check_array(y, ensure_2d=False, dtype=np.float64, input_name="y")
    except (TypeError, ValueError) as error:
        raise ValueError(f"Regression needs y to be finite numbers: {error}") from error


def _read_labels(
    y: Any, n_rows: int, weight: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """Return class codes and sorted classes. Absent rows bring no new class."""
    positions, distinct = _factorize_text(y, n_rows) or _factorize_labels(y, n_rows)
    present = np.arange(len(distinct))
    if weight is not None:
        present = np.flatnonzero(np.bincount(positions, weight))
    _check_classes(labels := distinct[present])
    order = present[labels.argsort()]
    codes = np.zeros(len(distinct), dtype=np.intp)
    codes[order] = np.arange(len(order))
    inspect_labels(classes := distinct[order])
    return codes.take(positions), classes


def _factorize_text(y: Any, n_rows: int) -> tuple[np.ndarray, np.ndarray] | None:
    """Factorize a Series of text that has no fault, without an object for each row."""
    if not isinstance(y, pd.Series) or len(y) != n_rows or y.dtype.kind not in "OU":
        return None
    cells = as_cells(y)
    if not (n_rows and (is_text(cells) or isinstance(cells[0], str))):
        return None
    try:
        positions, distinct = factorize(cells)
    except TypeError:
        return None
    if np.count_nonzero(positions < 0) or set(map(type, distinct)) != {str}:
        return None
    return positions, np.array(distinct, dtype=object)


def _factorize_labels(y: Any, n_rows: int) -> tuple[np.ndarray, np.ndarray]:
    y = read_target(y, n_rows)
    if y.dtype == object and pd.api.types.infer_dtype(y) != "string":
        y = pd.Series(y, dtype=object).infer_objects().to_numpy()
        if pd.api.types.infer_dtype(y).startswith("mixed"):
            types = sorted({type(label).__name__ for label in y})
            raise ValueError(f"Unknown label type: y mixes {' and '.join(types)}.")
    positions, distinct = pd.factorize(y)
    return positions, distinct.astype(y.dtype)


def _check_classes(labels: np.ndarray) -> None:
    kind = labels.dtype.kind
    text = kind in "OU" and len(labels) and isinstance(labels[0], str)
    whole = kind == "f" and (abs(labels) < 2**15).all() and not (labels % 1).any()
    if not (kind in "iub" or text or whole):  # these pass, and the check is slow
        check_classification_targets(labels.repeat(2))  # twice: all-unique labels warn
    if len(labels) > MAX_CLASSES:
        raise ValueError(
            f"y has {len(labels):,} classes, and the limit is {MAX_CLASSES:,}. "
            "If it is a quantity, use a regressor."
        )
