"""Transformers that cut numbers, dates and ordered categories into intervals."""

from abc import abstractmethod
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from skdtx._core.column import Column
from skdtx._core.parameters import CONSTRAINTS
from skdtx._core.sample import Sample
from skdtx._core.schema import Schema
from skdtx._core.sklearn_private import Interval
from skdtx._engine import GrowthRules
from skdtx._engine.stumps import column_table
from skdtx.preprocessing import _docs
from skdtx.preprocessing._base import BaseBinner
from skdtx.preprocessing._bins import Intervals
from skdtx.preprocessing._pairs import MAX_EXACT_CUTS, two_cuts
from skdtx.preprocessing._search import (
    Cuts,
    SortedColumn,
    drop_missing,
    fixed_cuts,
    one_cut,
    supported_tree,
)
from skdtx.preprocessing._wording import word_intervals


class _Cutter(BaseBinner):
    """Bins the columns that have an order."""

    _bins: dict[int, Intervals]
    _bins_categories = False

    _parameter_constraints = {
        **BaseBinner._parameter_constraints,
        "min_samples_bin": CONSTRAINTS["min_samples_leaf"],
    }

    @abstractmethod
    def _search(self, column: SortedColumn, rules: GrowthRules) -> Cuts:
        """Return a column's best cuts."""

    def _find_bins(
        self,
        values: np.ndarray,
        column: Column,
        sample: Sample,
        rules: GrowthRules,
        given: np.ndarray | None,
    ) -> Intervals:
        values, sample = drop_missing(values, sample)
        cuts = Cuts() if given is None else Cuts(given)
        order = np.empty(0, dtype=np.int64)
        if len(values):
            ordered = SortedColumn(column_table(values, column), sample)
            if given is not None:
                cuts = fixed_cuts(ordered, rules.criterion, given)
            elif (cuts := self._search(ordered, rules)).pchance > self.maxpchance:
                cuts = Cuts(pchance=cuts.pchance)
            order = ordered.order
        words = word_intervals(column, cuts.thresholds, values, order)
        return Intervals(column, *words, cuts.gain, cuts.pchance, cuts.thresholds)

    def _publish(self) -> None:
        self.thresholds_ = [
            self._bins[j].decoded() if j in self._bins else np.empty(0)
            for j in range(self.n_features_in_)
        ]


class _FixableCutter(_Cutter):
    """Makes a set number of cuts, which the user may fix."""

    fixed_thresholds: dict[Any, Any] | None
    _n_cuts: int

    _parameter_constraints = {
        **_Cutter._parameter_constraints,
        "fixed_thresholds": [dict, None],
    }

    def _given(self, schema: Schema) -> dict[int, np.ndarray]:
        positions = {column.name: j for j, column in enumerate(schema)}
        given = {}
        for key, cuts in (self.fixed_thresholds or {}).items():
            j = positions.get(str(key), key)
            if not isinstance(j, Integral) or j not in range(len(schema)):
                raise ValueError(f"fixed_thresholds names {key!r}, which X lacks.")
            given[int(j)] = self._encode_cuts(schema[int(j)], cuts)
        return given

    def _encode_cuts(self, column: Column, cuts: Any) -> np.ndarray:
        fault = f"fixed_thresholds cannot cut column {column.name!r} at {cuts!r}"
        if column.kind == "nominal":
            raise ValueError(f"{fault}: its categories have no order.")
        cells = pd.Series(list(cuts) if pd.api.types.is_list_like(cuts) else [cuts])
        try:
            thresholds = np.unique(column.encode(cells))
        except (TypeError, ValueError) as error:
            raise ValueError(
                f"{fault}: that is no {column.kind} like its own."
            ) from error
        if not np.isfinite(thresholds).all():
            raise ValueError(
                f"{fault}: a cut is missing, infinite or no known category."
            )
        if len(thresholds) > self._n_cuts:
            raise ValueError(f"{fault}: the most cuts in a column is {self._n_cuts}.")
        return thresholds


class SupervisedBinarizer(_FixableCutter):
    __doc__ = f"""Cut each column in two where that says most about the target.

    Numbers, dates and ordered categories are cut; other columns pass through.

    Parameters
    ----------
    {_docs.CRITERION}
    n_thresholds : int, default=None
        Try this many evenly spaced points strictly inside each column's range. By
        default every cut is tried.
    {_docs.ALWAYS_CUT}
    {_docs.MIN_SAMPLES_BIN}
    {_docs.FIXED}
    {_docs.ENCODE_ORDINAL}
    {_docs.READING}

    Attributes
    ----------
    {_docs.THRESHOLDS}
    {_docs.FITTED}

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from skdtx.preprocessing import SupervisedBinarizer
    >>> binarizer = SupervisedBinarizer().fit(*load_iris(return_X_y=True))
    >>> binarizer.thresholds_[2]
    array([2.45])
    >>> binarizer.transform([[5.0, 3.6, float("nan"), 0.2]])
    array([[ 0.,  1., -1.,  0.]])
    """

    _n_cuts = 1
    _parameter_constraints = {
        **_FixableCutter._parameter_constraints,
        "n_thresholds": [Interval(Integral, 1, 10_000_000, closed="both"), None],
    }

    def __init__(
        self,
        *,
        criterion: Any = None,
        n_thresholds: int | None = None,
        maxpchance: float = 1.0,
        min_samples_bin: float = 1,
        fixed_thresholds: dict[Any, Any] | None = None,
        encode: str = "ordinal",
        target_type: str = "auto",
        categorical_features: Any = "from_dtype",
        weight_kind: str = "auto",
        n_jobs: int | None = None,
    ):
        self.criterion = criterion
        self.n_thresholds = n_thresholds
        self.maxpchance = maxpchance
        self.min_samples_bin = min_samples_bin
        self.fixed_thresholds = fixed_thresholds
        self.encode = encode
        self.target_type = target_type
        self.categorical_features = categorical_features
        self.weight_kind = weight_kind
        self.n_jobs = n_jobs

    def _search(self, column: SortedColumn, rules: GrowthRules) -> Cuts:
        return one_cut(column, rules, self.n_thresholds)


class SupervisedTrinarizer(_FixableCutter):
    __doc__ = f"""Cut each column in three, at the best pair of cuts chosen together.

    Numbers, dates and ordered categories are cut; other columns pass through. With up
    to {MAX_EXACT_CUTS:,} candidate cuts, the pair is the best of all. With more it
    comes from ever finer grids, and is never worse than the best cut followed by the
    best second one. A column that has no room for three bins gets two.

    Parameters
    ----------
    {_docs.CRITERION}
        One that has its own ``gain`` scores a pair as two splits in turn, taken in the
        better order.
    {_docs.ALWAYS_CUT}
    {_docs.MIN_SAMPLES_BIN}
    {_docs.FIXED} Give a
        list for two cuts.
    {_docs.ENCODE_ORDINAL}
    {_docs.READING}

    Attributes
    ----------
    {_docs.THRESHOLDS}
    {_docs.FITTED}

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from skdtx.preprocessing import SupervisedTrinarizer
    >>> X, y = load_iris(return_X_y=True)
    >>> trinarizer = SupervisedTrinarizer(encode="label").fit(X[:, [3]], y)
    >>> trinarizer.transform([[0.2], [1.3], [2.0]]).ravel().tolist()
    ['<= 0.8', '(0.8, 1.75]', '> 1.75']
    """

    _n_cuts = 2

    def __init__(
        self,
        *,
        criterion: Any = None,
        maxpchance: float = 1.0,
        min_samples_bin: float = 1,
        fixed_thresholds: dict[Any, Any] | None = None,
        encode: str = "ordinal",
        target_type: str = "auto",
        categorical_features: Any = "from_dtype",
        weight_kind: str = "auto",
        n_jobs: int | None = None,
    ):
        self.criterion = criterion
        self.maxpchance = maxpchance
        self.min_samples_bin = min_samples_bin
        self.fixed_thresholds = fixed_thresholds
        self.encode = encode
        self.target_type = target_type
        self.categorical_features = categorical_features
        self.weight_kind = weight_kind
        self.n_jobs = n_jobs

    def _search(self, column: SortedColumn, rules: GrowthRules) -> Cuts:
        return two_cuts(column, rules)


class PChanceDiscretizer(_Cutter):
    __doc__ = f"""Cut each column into as many bins as the evidence supports.

    Numbers, dates and ordered categories are cut; other columns pass through. The bins
    are the leaves of a tree on that column alone, pruned from the top.

    Parameters
    ----------
    {_docs.CRITERION}
    maxpchance : float, default=0.05
        A bin is cut again only if the cut's pchance is no higher. A column that says
        nothing about the target is cut at most this share of the time.
    max_bins : int, default=None
        The most bins in a column, besides that of missing cells. The cuts that gain
        most are made first.
    {_docs.MIN_SAMPLES_BIN}
    {_docs.ENCODE_ORDINAL}
    {_docs.READING}

    Attributes
    ----------
    {_docs.THRESHOLDS}
    {_docs.FITTED}

    Examples
    --------
    >>> from skdtx.preprocessing import PChanceDiscretizer
    >>> X = [[hour, hour % 2] for hour in range(24)] * 10
    >>> y = [8 <= hour < 12 or 14 <= hour < 18 for hour, _ in X]
    >>> PChanceDiscretizer().fit(X, y).thresholds_
    [array([ 7.5, 11.5, 13.5, 17.5]), array([], dtype=float64)]
    """

    _parameter_constraints = {
        **_Cutter._parameter_constraints,
        "max_bins": [Interval(Integral, 2, None, closed="left"), None],
    }

    def __init__(
        self,
        *,
        criterion: Any = None,
        maxpchance: float = 0.05,
        max_bins: int | None = None,
        min_samples_bin: float = 1,
        encode: str = "ordinal",
        target_type: str = "auto",
        categorical_features: Any = "from_dtype",
        weight_kind: str = "auto",
        n_jobs: int | None = None,
    ):
        self.criterion = criterion
        self.maxpchance = maxpchance
        self.max_bins = max_bins
        self.min_samples_bin = min_samples_bin
        self.encode = encode
        self.target_type = target_type
        self.categorical_features = categorical_features
        self.weight_kind = weight_kind
        self.n_jobs = n_jobs

    def _search(self, column: SortedColumn, rules: GrowthRules) -> Cuts:
        tree, pchance = supported_tree(column, rules, self.maxpchance, self.max_bins)
        return Cuts.of(tree, pchance)
