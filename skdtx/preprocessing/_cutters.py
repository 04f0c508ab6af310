"""Transformers that cut numbers, dates and ordered categories into intervals."""

from abc import abstractmethod
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from skdtx._base.declared import declared, parameter
from skdtx._base.sklearn_private import Interval
from skdtx._data.column import Column
from skdtx._data.sample import Sample
from skdtx._data.schema import Schema
from skdtx._engine import GrowthRules
from skdtx._fit.settings import at_least, one_of
from skdtx._fit.stumps import column_table
from skdtx.preprocessing._base import BaseBinner
from skdtx.preprocessing._bins import Intervals
from skdtx.preprocessing._monotone import TRENDS, follows, monotone_cuts
from skdtx.preprocessing._pairs import MAX_EXACT_CUTS, two_cuts
from skdtx.preprocessing._parameters import FITTED, THRESHOLDS
from skdtx.preprocessing._search import (
    Cuts,
    SortedColumn,
    drop_missing,
    one_cut,
    score_fixed,
    supported_tree,
)
from skdtx.preprocessing._settings import (
    by_position,
    read_cuts,
    read_trends,
    require_room,
)
from skdtx.preprocessing._wording import word_intervals


class _Given(NamedTuple):
    """What the user asks of one column."""

    thresholds: np.ndarray | None = None
    trend: str | None = None  # of the mean, or of the event's rate


class _Cutter(BaseBinner):
    """Bins the columns that have an order."""

    _bins: dict[int, Intervals]
    _bins_categories = False
    _most_cuts: float = np.inf

    @abstractmethod
    def _search(
        self, column: SortedColumn, rules: GrowthRules, given: _Given, level: float
    ) -> Cuts:
        """Return a column's best cuts, where ``level`` stands for ``maxpchance``."""

    def _given(
        self, schema: Schema, specials: dict[int, np.ndarray]
    ) -> tuple[Schema, dict[int, _Given]]:
        fixed = by_position("fixed_thresholds", self.fixed_thresholds, schema)
        return schema, {
            j: _Given(read_cuts(schema[j], cuts, self._most_cuts))
            for j, cuts in fixed.items()
        }

    def _find_bins(
        self,
        values: np.ndarray,
        column: Column,
        sample: Sample,
        rules: GrowthRules,
        given: _Given | None,
        level: float,
    ) -> tuple[Intervals, float | None]:
        values, sample = drop_missing(values, sample)
        given = given or _Given()
        cuts = Cuts() if given.thresholds is None else Cuts(given.thresholds)
        order = np.empty(0, dtype=np.int64)
        if len(values):
            ordered = SortedColumn(column_table(values, column), sample)
            if given.thresholds is not None:
                codes = given.thresholds.searchsorted(values)
                self._check_trend(column, given.trend, codes, sample)
                scores = score_fixed(codes, sample, rules.criterion)
                cuts = Cuts(given.thresholds, *scores)
            elif (cuts := self._search(ordered, rules, given, level)).pchance > level:
                cuts = Cuts(pchance=cuts.pchance)
            order = ordered.order
        words = word_intervals(column, cuts.thresholds, values, order)
        bins = Intervals(column, *words, cuts.gain, cuts.pchance, cuts.thresholds)
        return bins, cuts.weakest if given.thresholds is None else None

    def _check_trend(
        self, column: Column, trend: str | None, codes: np.ndarray, sample: Sample
    ) -> None:
        if trend is None or follows(trend, codes, sample, self._rates):
            return
        values, _ = sample.values_by(codes, codes.max() + 1)
        means = values[:, self._rates.event]
        raise ValueError(
            f"monotonic is {trend!r} for column {column.name!r}, but its "
            f"fixed_thresholds make bins whose rates or means are "
            f"{', '.join(f'{mean:.4g}' for mean in means)}. Change one of the two."
        )

    def _publish(self) -> None:
        self.thresholds_ = [
            self._bins[j].decoded() if j in self._bins else np.empty(0)
            for j in range(self.n_features_in_)
        ]


@declared(without=("refine_pchance",))
class SupervisedBinarizer(_Cutter):
    __doc__ = f"""Cut each column in two, at the threshold that best predicts y.

    Numbers, dates and ordered categories are cut; other columns pass through.

    Parameters
    ----------
    ...
    n_thresholds : int
        Try this many evenly spaced points strictly inside each column's range. By
        default every cut is tried.

    Attributes
    ----------
    {THRESHOLDS}
    {FITTED}

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from skdtx.preprocessing import SupervisedBinarizer
    >>> binarizer = SupervisedBinarizer().fit(*load_iris(return_X_y=True))
    >>> binarizer.thresholds_[2]
    array([2.45])
    >>> binarizer.transform([[5.0, 3.6, float("nan"), 0.2]])
    array([[0., 1., 1., 0.]])
    """

    _most_cuts = 1
    n_thresholds: int | None = parameter(
        Interval(Integral, 1, 10_000_000, closed="both"), None, default=None
    )

    def _search(
        self, column: SortedColumn, rules: GrowthRules, given: _Given, level: float
    ) -> Cuts:
        return one_cut(column, rules, self.n_thresholds)


@declared(without=("refine_pchance",))
class SupervisedTrinarizer(_Cutter):
    __doc__ = f"""Cut each column in three, at the best pair of cuts chosen together.

    Numbers, dates and ordered categories are cut; other columns pass through. With up
    to {MAX_EXACT_CUTS:,} candidate cuts, the pair is the best of all. With more, it is
    found on successively finer grids, and is never worse than a greedy search for one
    cut and then another. A column gets two bins if it has too few values or rows for
    three, or if one cut is significant and a second is not.

    A criterion that defines its own ``gain`` scores a pair of cuts as two successive
    splits, in whichever order is better.

    Parameters
    ----------
    ...

    Attributes
    ----------
    {THRESHOLDS}
    {FITTED}

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from skdtx.preprocessing import SupervisedTrinarizer
    >>> X, y = load_iris(return_X_y=True)
    >>> trinarizer = SupervisedTrinarizer(encode="label").fit(X[:, [3]], y)
    >>> trinarizer.transform([[0.2], [1.3], [2.0]]).ravel().tolist()
    ['<= 0.8', '(0.8, 1.75]', '> 1.75']
    """

    _most_cuts = 2

    def _search(
        self, column: SortedColumn, rules: GrowthRules, given: _Given, level: float
    ) -> Cuts:
        return two_cuts(column, rules, level)


@declared()
class PChanceDiscretizer(_Cutter):
    __doc__ = f"""Cut each column into as many bins as the evidence supports.

    Numbers, dates and ordered categories are cut; other columns pass through. The bins
    are the leaves of a tree on that column alone, pruned from the top.

    Parameters
    ----------
    ...
    max_bins : int
        The maximum number of bins in a column, not counting missing values. The cuts
        with the highest gain are made first.
    monotonic : str or dict
        Merge bins until the rate of ``pos_label``, or the mean of a numeric target, is
        ``"ascending"``, ``"descending"``, a ``"peak"`` or a ``"valley"``.
        ``"monotone"`` takes the direction with the higher information value or, for a
        numeric target, explained variance; that also decides which cuts to keep under
        ``max_bins``. ``"auto"`` does the same, unless a peak or a valley is
        significantly better. A dict gives a shape by column name or position. Missing
        cells and special values are exempt. Fixed cuts that break a shape other than
        ``"auto"`` are an error.

    Attributes
    ----------
    {THRESHOLDS}
    {FITTED}

    Examples
    --------
    >>> from skdtx.preprocessing import PChanceDiscretizer
    >>> X = [[hour, hour % 2] for hour in range(24)] * 10
    >>> y = [8 <= hour < 12 or 14 <= hour < 18 for hour, _ in X]
    >>> PChanceDiscretizer().fit(X, y).thresholds_
    [array([ 7.5, 11.5, 13.5, 17.5]), array([], dtype=float64)]
    """

    max_bins: int | None = parameter(at_least(2), None, default=None)
    monotonic: str | dict[Any, str | None] | None = parameter(
        one_of(*TRENDS), dict, None, default=None
    )

    def _search(
        self, column: SortedColumn, rules: GrowthRules, given: _Given, level: float
    ) -> Cuts:
        limits = level, self.refine_pchance, self.max_bins
        if given.trend is None:
            return Cuts.of(*supported_tree(column, rules, *limits))
        return monotone_cuts(column, rules, *limits, given.trend, self._rates)

    def _given(
        self, schema: Schema, specials: dict[int, np.ndarray]
    ) -> tuple[Schema, dict[int, _Given]]:
        trends = read_trends(self.monotonic, schema)
        if any(trends.values()):
            self._rates.check_trend()
        _, given = super()._given(schema, specials)
        for j, own in given.items():
            n_bins = np.size(np.asarray(own.thresholds)) + 1
            require_room(schema[j], n_bins, self.max_bins, "fixed_thresholds")
        for j, trend in trends.items():
            if trend in ("peak", "valley"):
                require_room(schema[j], 3, self.max_bins, f"monotonic={trend!r}")
            given[j] = given.get(j, _Given())._replace(trend=trend)
        return schema, given
