"""Transformers that cut numbers, dates and ordered categories into intervals."""

from abc import abstractmethod
from numbers import Integral
from typing import Any

import numpy as np

from skdtx._base.declared import declared, parameter
from skdtx._base.sklearn_private import Interval
from skdtx._data.sample import Sample
from skdtx._data.schema import Schema
from skdtx._fit.settings import at_least, one_of
from skdtx._fit.stumps import best_cut, column_table
from skdtx.preprocessing._base import BaseBinner
from skdtx.preprocessing._bins import Intervals
from skdtx.preprocessing._monotone import TRENDS, follows, monotone_cuts
from skdtx.preprocessing._pairs import MAX_EXACT_CUTS, two_cuts
from skdtx.preprocessing._parameters import FITTED
from skdtx.preprocessing._search import (
    Cuts,
    Job,
    SortedColumn,
    drop_missing,
    score_fixed,
)
from skdtx.preprocessing._settings import (
    by_position,
    read_cuts,
    read_trends,
    require_room,
)
from skdtx.preprocessing._wording import word_intervals

_FITTED = f"""thresholds_ : list of ndarray
        For each column, its cuts in increasing order, as numbers, dates or categories.
        A value equal to a cut is in the lower bin. Empty if the column is not cut.
    {FITTED}"""


class _Cutter(BaseBinner):
    """Bins the columns that have an order."""

    _bins: dict[int, Intervals]
    _bins_categories = False
    _most_cuts: float = np.inf

    @abstractmethod
    def _search(self, column: SortedColumn) -> Cuts:
        """Return a column's best cuts."""

    def _complete(self, jobs: list[Job], schema: Schema) -> None:
        fixed = by_position("fixed_thresholds", self.fixed_thresholds, schema)
        for j, cuts in fixed.items():
            jobs[j].thresholds = read_cuts(schema[j], cuts, self._most_cuts)

    def _find_bins(
        self, values: np.ndarray, sample: Sample, job: Job
    ) -> tuple[Intervals, float | None]:
        values, sample = drop_missing(values, sample)
        cuts = Cuts() if job.thresholds is None else Cuts(job.thresholds)
        order = np.empty(0, dtype=np.int64)
        if len(values):
            ordered = SortedColumn(column_table(values, job.column), sample, job)
            if job.thresholds is not None:
                codes = job.thresholds.searchsorted(values)
                self._check_trend(codes, sample, job)
                cuts = Cuts(job.thresholds, *score_fixed(codes, sample, job))
            elif (cuts := self._search(ordered)).pchance > job.maxpchance:
                cuts = Cuts(pchance=cuts.pchance)
            order = ordered.order
        words = word_intervals(job.column, cuts.thresholds, values, order)
        bins = Intervals(job.column, *words, cuts.gain, cuts.pchance, cuts.thresholds)
        return bins, cuts.weakest if job.thresholds is None else None

    def _check_trend(self, codes: np.ndarray, sample: Sample, job: Job) -> None:
        if job.trend is None or follows(job.trend, codes, sample, job.rates):
            return
        values, _ = sample.values_by(codes, codes.max() + 1)
        means = values[:, job.rates.event]
        raise ValueError(
            f"monotonic is {job.trend!r} for column {job.column.name!r}, but its "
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
    {_FITTED}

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

    def _search(self, column: SortedColumn) -> Cuts:
        cut = best_cut(column.table, column.sample, column.job.rules, self.n_thresholds)
        if np.isnan(cut.threshold):
            return Cuts()
        return Cuts(np.array([cut.threshold]), cut.gain, cut.pchance, cut.pchance)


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
    {_FITTED}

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

    def _search(self, column: SortedColumn) -> Cuts:
        return two_cuts(column)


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
    {_FITTED}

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

    def _search(self, column: SortedColumn) -> Cuts:
        if column.job.trend is None:
            return Cuts.of(*column.supported_tree(self.max_bins))
        return monotone_cuts(column, column.job.trend, self.max_bins)

    def _complete(self, jobs: list[Job], schema: Schema) -> None:
        trends = read_trends(self.monotonic, schema)
        if any(trends.values()):
            self._rates.check_trend()
        super()._complete(jobs, schema)
        for job in jobs:
            if job.thresholds is not None:
                n_bins = len(job.thresholds) + 1
                require_room(job.column, n_bins, self.max_bins, "fixed_thresholds")
        for j, trend in trends.items():
            if trend in ("peak", "valley"):
                require_room(schema[j], 3, self.max_bins, f"monotonic={trend!r}")
            jobs[j].trend = trend
