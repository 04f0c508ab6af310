"""The contract of an outcome, and outcomes by name."""

from abc import ABCMeta, abstractmethod
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import clone

from skdtx._base.docs import documented
from skdtx._base.registry import Registry
from skdtx._base.sklearn_private import num_samples
from skdtx._base.state import VersionedEstimator
from skdtx._data.frames import as_array_or_frame
from skdtx._data.sample import Sample, read_sample, read_target
from skdtx._data.schema import Schema
from skdtx._target import likelihood

Estimate = dict[str, Any]  # numbers and arrays, by name

_OUTCOMES = Registry("outcome", "skdtx.outcomes")
_GIVEN = """y : ndarray
    The target of the node's rows.
weight : ndarray of shape (n_rows,)
    Their weights, all positive.
estimate : dict
    The node's estimate."""


class Outcome(VersionedEstimator, metaclass=ABCMeta):
    """Base class of outcomes, which say what a tree splits by and what it predicts.

    An outcome implements :meth:`scores` and :meth:`estimate`; the other methods have
    defaults. It keeps no state, and takes its parameters as a scikit-learn estimator
    does, so they can be searched as ``outcome__name``.

    Attributes
    ----------
    columns : tuple of str
        The columns that y must have. By default y is one number for each row.
    curve_label : str
        What :meth:`curve` shows, for the legend of the tree's picture.
    equal_variance : bool
        Whether groups with the same mean score also have the same distribution of
        scores, so that the test may clip them and pool their variances. By default
        False: only their means are compared, allowing for unequal variances.
    log_scale : bool
        Whether the prediction is a positive ratio, whose confidence interval is
        computed on the log scale. By default False.

    Examples
    --------
    >>> import numpy as np
    >>> from skdtx import PChanceOutcomeTree
    >>> from skdtx.outcomes import Outcome
    >>> class Spread(Outcome):
    ...     def scores(self, y, weight):
    ...         return abs(y - np.average(y, weights=weight))
    ...     def estimate(self, y, weight, scores):
    ...         return {"sd": np.sqrt(np.cov(y, aweights=weight, ddof=0))}
    >>> X, y = np.arange(80).reshape(-1, 1), [-1, 1] * 20 + [-5, 5] * 20
    >>> PChanceOutcomeTree(Spread()).fit(X, y).predict([[10], [70]]).round()
    array([1., 5.])
    """

    columns: tuple[str, ...] = ()
    curve_label: str = "estimate"
    equal_variance: bool = False
    log_scale: bool = False

    def read(self, y: Any) -> np.ndarray:
        """Check the user's target, and return it as the other methods receive it.

        Parameters
        ----------
        y : array-like, DataFrame or structured array
            The target, as it was given.

        Returns
        -------
        ndarray
            An entry for each row. By default finite numbers: a structured array of
            ``columns``, or a flat one if there are none.
        """
        if self.columns:
            return read_columns(y, self.columns)
        flat = read_target(y, num_samples(np.asarray(y)))
        return read_sample(flat, None, len(flat), classify=False).y

    @abstractmethod
    @documented(_GIVEN)
    def scores(self, y: np.ndarray, weight: np.ndarray) -> np.ndarray:
        """Give each row its scores. Splits separate groups of unequal mean score.

        Parameters
        ----------
        y : ndarray
            The target of the rows of the node that is to be split.

        Returns
        -------
        ndarray of shape (n_rows,) or (n_rows, n_scores)
            Finite numbers. Several scores are standardised, and count equally. Below
            the root, NaN says that the rows allow no scores, and leaves a leaf.
        """

    @documented(_GIVEN)
    def variances(
        self, y: np.ndarray, weight: np.ndarray, scores: np.ndarray
    ) -> np.ndarray | None:
        """Estimate the variance of each row's score, if it has only one.

        The test then uses these in the place of the squared scores, to allow for
        unequal variances. Only their proportions matter.

        Parameters
        ----------
        scores : ndarray of shape (n_rows,)
            What :meth:`scores` returned.

        Returns
        -------
        ndarray of shape (n_rows,) or None
            Finite numbers, none of them negative. By default None.
        """
        return None

    @abstractmethod
    @documented(_GIVEN)
    def estimate(
        self, y: np.ndarray, weight: np.ndarray, scores: np.ndarray
    ) -> Estimate:
        """Compute a node's estimate from its rows.

        Parameters
        ----------
        y : ndarray
            The target of the node's rows, of which there is at least one.
        scores : ndarray of shape (n_rows,) or (n_rows, n_scores)
            Their part of what :meth:`scores` returned for the root's rows.

        Returns
        -------
        dict
            Numbers and arrays of numbers, by name. The model stores them, and each
            number is a column of its rules and of its table of nodes.
        """

    @documented(_GIVEN)
    def predict(self, estimate: Estimate) -> float:
        """Return the number that a node predicts.

        Returns
        -------
        float
            By default the first entry. NaN says that the node's rows allow no
            estimate, and the split that made the node is then deleted.
        """
        return next(iter(estimate.values()))

    @documented(_GIVEN)
    def describe(self, estimate: Estimate) -> dict[str, float | str]:
        """Return what text and pictures say of a node.

        Returns
        -------
        dict
            Numbers or text, by label, the most important first. By default the
            estimate's numbers.
        """
        return {k.replace("_", " "): v for k, v in numbers_of(estimate).items()}

    @documented(_GIVEN)
    def curve(self, estimate: Estimate) -> tuple[ArrayLike, ArrayLike]:
        """Return the line that the tree's picture draws in a node.

        Returns
        -------
        x, y : array-like of shape (n_points,)
            The points to join. By default there are none.
        """
        return [], []

    @documented(_GIVEN)
    def evaluate(
        self, y: np.ndarray, weight: np.ndarray, predictions: np.ndarray
    ) -> float | None:
        """Return the tree's ``score`` on some rows; higher is better.

        Parameters
        ----------
        y : ndarray
            The target of the rows.
        predictions : ndarray of shape (n_rows,)
            What the tree predicts for them.

        Returns
        -------
        float or None
            None, the default, asks for the R² with which the mean scores of the
            leaves predict the scores of these rows.
        """
        return None

    # Hooks of the built-in outcomes, which are no part of a plugin's contract.

    def _adjusted(
        self, y: np.ndarray, values: Any, schema: Schema, sample: Sample
    ) -> np.ndarray:
        """Return y with whatever its scores need to know of the encoded columns."""
        return y

    def _check_training(
        self, y: np.ndarray, values: Any, schema: Schema, sample: Sample
    ) -> None:
        """Refuse, or warn of, adjusted rows that a tree is about to grow from."""

    def _arm_sizes(self, y: np.ndarray) -> np.ndarray:
        """Return what each row gives to each total that must reach 1 in every leaf."""
        return np.empty((len(y), 0))

    def _log_tail(
        self, y: np.ndarray, sample: Sample, goes_left: np.ndarray
    ) -> float | None:
        """Return the log p-value of a fixed split by a second test, if there is one."""
        if self.equal_variance or sample.variances is not None:
            return None
        return likelihood.log_tail(sample, goes_left)

    def _variance(self, y: np.ndarray, sample: Sample) -> tuple[float, float] | None:
        """Return a prediction's variance, and how many units it rests on, if known."""
        return None


class AbsentOutcome(Outcome):
    """Stands for a plugin in a model that was stored without its code."""

    def read(self, *arguments: Any) -> Any:
        raise ValueError(
            "This tree came from JSON, which does not hold the code of its outcome, so "
            "it cannot read y. Set its outcome_ to the outcome that it was fitted with."
        )

    scores = estimate = read  # type: ignore[assignment]


def numbers_of(estimate: Estimate) -> dict[str, Any]:
    """Return the entries of an estimate that are not arrays."""
    return {name: entry for name, entry in estimate.items() if not np.ndim(entry)}


def register_outcome(name: str, outcome: Any, *, replace: bool = False) -> None:
    """Make an outcome available by name in this process.

    Worker processes do not see the name. For them, pass the outcome itself, or publish
    it in the ``skdtx.outcomes`` entry-point group.

    Parameters
    ----------
    name : str
        The name to pass as ``outcome``.
    outcome : Outcome or type
        An outcome, or a class whose defaults make one.
    replace : bool, default=False
        Whether an outcome that already has the name may be replaced.

    Examples
    --------
    >>> from skdtx import PChanceOutcomeTree
    >>> from skdtx.outcomes import Mean, register_outcome
    >>> register_outcome("average", Mean, replace=True)
    >>> PChanceOutcomeTree("average").fit([[0], [1]], [2, 4]).predict([[0]])
    array([3.])
    """
    _OUTCOMES.add(name, _as_outcome(outcome), replace=replace)


def resolve_outcome(outcome: Any) -> Outcome:
    """Turn a name, a class or an outcome into a fresh one with valid parameters."""
    found = _OUTCOMES.find(outcome) if isinstance(outcome, str) else outcome
    fresh = clone(_as_outcome(found))
    if hasattr(fresh, "_parameter_constraints"):
        fresh._validate_params()
    return fresh


def _as_outcome(outcome: Any) -> Outcome:
    instance = outcome() if isinstance(outcome, type) else outcome
    if not isinstance(instance, Outcome):
        raise TypeError(f"{outcome!r} is not a subclass of skdtx.outcomes.Outcome.")
    return instance


def read_columns(y: Any, columns: tuple[str, ...], **optional: float) -> np.ndarray:
    """Return some columns of y as numbers, and a default for each optional one."""
    if hasattr(y, "columns"):
        y = y if isinstance(y, pd.DataFrame) else as_array_or_frame(y)
        names = list(y.columns)
    else:
        names = list(y.dtype.names or ()) if isinstance(y, np.ndarray) else []
    columns = *columns, *(name for name in optional if name in names)
    if any(names.count(name) != 1 for name in columns):
        got = f"the columns {names}" if names else "no named columns"
        raise ValueError(
            f"y must be a DataFrame or a structured array with the columns "
            f"{list(columns)}, but this {type(y).__name__} has {got}."
        )
    found = {name: _read_column(y[name], name) for name in columns}
    return as_records(len(y), found | optional | found)


def as_records(n_rows: int, columns: dict[str, Any]) -> np.ndarray:
    """Return a structured array of floats, from columns or constants by name."""
    table = np.empty(n_rows, [(name, np.float64) for name in columns])
    for name, cells in columns.items():
        table[name] = cells
    return table


def require_binary(y: np.ndarray, name: str, meaning: str) -> None:
    """Refuse a column of y that holds anything but 0 and 1."""
    if (bad := (y[name] != 0) & (y[name] != 1)).any():
        raise ValueError(
            f"Column {name!r} of y must be 0 or 1 ({meaning}), but row {bad.argmax()} "
            f"holds {y[name][bad][0]:g}."
        )


def _read_column(column: Any, name: str) -> np.ndarray:
    cells = column if isinstance(column, pd.Series) else pd.Series(column)
    if cells.dtype.kind in "mM":
        raise ValueError(
            f"Column {name!r} of y holds dates or durations. Convert it to a number of "
            "days, or of another unit."
        )
    if (missing := pd.isna(cells.array)).any():
        raise ValueError(
            f"Column {name!r} of y is missing (NaN) in {missing.sum()} row(s), first "
            f"in row {missing.argmax()}. Drop those rows, or fill them in."
        )
    plain = cells.dtype.kind in "fiub"
    numbers = (cells if plain else pd.to_numeric(cells, "coerce")).to_numpy(float)
    if (bad := ~np.isfinite(numbers)).any():
        raise ValueError(
            f"Column {name!r} of y must hold finite numbers or booleans, but row "
            f"{bad.argmax()} holds {cells.tolist()[bad.argmax()]!r}."
        )
    return numbers
