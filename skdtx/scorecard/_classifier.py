"""Logistic regression on the weights of evidence of bins, scaled to points."""

import math
from inspect import getdoc
from numbers import Integral, Real
from typing import Any, Self
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import expit
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags, check_scalar
from sklearn.utils.validation import check_is_fitted

from skdtx._base.as_fitted import defaults_of, remember_parameters
from skdtx._base.declared import declared, parameter, parameters_of
from skdtx._base.docs import (
    FEATURES,
    PARAMETERS,
    ROWS,
    WEIGHT_KIND,
    documented,
    documented_fit,
)
from skdtx._base.parameters import accepting_raw_input
from skdtx._base.sklearn_private import Interval, fit_context
from skdtx._base.state import RemembersItsFit
from skdtx._data.frames import as_array_or_frame
from skdtx._data.sample import Sample
from skdtx._data.schema import encode_columns
from skdtx._model.card import card_binnings, reason_ranks
from skdtx._target.reading import read_fit, read_rows
from skdtx.preprocessing import CategoryCollapser, PChanceDiscretizer
from skdtx.scorecard import _report
from skdtx.scorecard._rows import CardBins, distinct_rows, regress, with_text_coded

_POSITIVE = Interval(Real, 0, None, closed="neither")
_NO_EVIDENCE, _WRONG_SIGN = "no significant bins", "wrong sign"
_DECIMALS = 9  # of scores that are taken to be equal
# By the discretizer of each fit. They are quick to make again, so they are not stored.
_BINS: WeakKeyDictionary[PChanceDiscretizer, CardBins] = WeakKeyDictionary()


def _as_in_binning(name: str, **changes: Any) -> Any:
    return parameters_of(PChanceDiscretizer)[name]._replace(**changes)


@declared()
class ScorecardClassifier(ClassifierMixin, RemembersItsFit):
    __doc__ = f"""A scorecard for two classes: each bin of a column is worth points.

    Every column is binned and replaced by its weight of evidence, and a logistic
    regression weighs the columns. Points rise as the event gets less likely. A column
    is dropped if it has no significant bins, or if its points would run against its
    event rates.

    Parameters
    ----------
    pos_label : int, float, bool or str
        The class that is the event, such as a default on a loan. By default it is the
        rarer of two text labels, and otherwise the second in sorted order.
    monotonic : str, dict or None
        The shape of the event rate across the bins of an ordered column:
        ``"ascending"``, ``"descending"``, ``"monotone"`` for either, ``"peak"`` or
        ``"valley"``. ``"auto"`` is monotone, unless a peak or a valley is significantly
        better. None allows any shape, as does a dict for the columns that it omits.
    special_values : dict
        Codes that each get a bin of their own, by column name or position.
    pdo : float
        The points that double the odds of non-event to event.
    base_points : float
        The points of a row whose odds are ``base_odds``.
    base_odds : float
        The number of non-events for each event at ``base_points``.
    whole_points : bool
        Round each bin's points, for the table, the scores, the reasons and the exports
        alike. Probabilities are not rounded.
    fixed_thresholds : dict
        Cuts to make without a search, by column name or position.
    fixed_groups : dict
        Groups of categories to make without a search, such as
        ``{{"home": [["owner"], ["rent", "parents"]]}}``. The training categories that
        none of them lists make one more.
    maxpchance : float
        A column is split, and a missing or special bin has a weight of evidence, only
        if its pchance is no higher. It holds for each column by itself.
    refine_pchance : float or None
        The level for the further splits of such a column. The default favours ranking
        well; None holds every split to ``maxpchance``, and gives a shorter card.
    max_bins : int
        The most bins in a column, besides those of missing cells and special values.
    min_samples_bin : int or float
        The fewest rows in such a bin. A float is a share of all rows.
    C : float
        The inverse strength of the regression's L2 penalty.

    Attributes
    ----------
    discretizer_ : PChanceDiscretizer
        Fitted to the raw table, it gives the ordered columns' weights of evidence.
    collapser_ : CategoryCollapser
        Also fitted to the raw table, it gives those of all other columns.
    logistic_regression_ : LogisticRegression
        Fitted to the weights of evidence, a column for each of X, in X's order. Its
        classes 0 and 1 are positions in ``classes_``.
    dropped_ : dict
        The name of each column that earns no points, and the reason.
    points_ : list of ndarray
        For each column, the points of its bins, in the order of :meth:`table`.
    reference_points_ : ndarray of shape (n_features,)
        The training rows' mean points in each column, which reasons are measured from.
    band_edges_, band_shares_ : ndarray
        The cuts between the score bands of :meth:`report`, and the training rows' share
        in each band.
    offset_, factor_ : float
        A row's points are ``offset_ + factor_ * ln(odds of non-event to event)``.
    classes_ : ndarray of shape (2,)
        The sorted labels.
    pos_label_ : int, float, bool or str
        The event.
    {WEIGHT_KIND}
    {FEATURES}

    Examples
    --------
    >>> import pandas as pd
    >>> from skdtx import ScorecardClassifier
    >>> X = pd.DataFrame({{"home": ["rents"] * 100 + ["owns"] * 100}})
    >>> y = ["bad"] * 20 + ["good"] * 175 + ["bad"] * 5
    >>> card = ScorecardClassifier(whole_points=True).fit(X, y)
    >>> card.table()[["label", "count", "events", "points"]]
         label  count  events  points
    0     owns    100       5     569
    1    rents    100      20     528
    2   unseen      0       0     543
    3  missing      0       0     543
    """

    pos_label: Any = _as_in_binning("pos_label")
    monotonic: str | dict[Any, str | None] | None = _as_in_binning(
        "monotonic", default="auto"
    )
    special_values: dict[Any, Any] | None = _as_in_binning("special_values")
    pdo: float = parameter(_POSITIVE, default=20)
    base_points: float = parameter(
        Interval(Real, None, None, closed="neither"), default=600
    )
    base_odds: float = parameter(_POSITIVE, default=50)
    whole_points: bool = parameter("boolean", default=False)
    fixed_thresholds: dict[Any, Any] | None = _as_in_binning("fixed_thresholds")
    fixed_groups: dict[Any, Any] | None = parameter(dict, None, default=None)
    maxpchance: float = _as_in_binning("maxpchance")
    refine_pchance: float | None = _as_in_binning("refine_pchance", default=0.5)
    max_bins: int | None = _as_in_binning("max_bins")
    min_samples_bin: float = _as_in_binning("min_samples_bin", default=0.02)
    C: float = parameter(Interval(Real, 0, None, closed="right"), default=1.0)
    categorical_features: Any = _as_in_binning("categorical_features")
    weight_kind: str = _as_in_binning("weight_kind")
    n_jobs: int | None = _as_in_binning("n_jobs")

    def __sklearn_tags__(self) -> Tags:
        tags = accepting_raw_input(super().__sklearn_tags__())
        tags.classifier_tags.multi_class = False
        return tags

    def _upgrade(self, state: dict[str, Any], version: int) -> None:
        super()._upgrade(state, version)
        state["refine_pchance"] = None
        if "logistic_regression_" not in state:
            return
        # Such a card used every column, and measured reasons from the best bin.
        self.__dict__.update(state)
        points = self._bin_points(np.ones(self.n_features_in_, dtype=bool))
        state |= {"points_": points, "dropped_": {}, "weight_kind_": None}
        state["reference_points_"] = np.array([own.max() for own in points])
        state["band_edges_"] = state["band_shares_"] = None

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "points_")

    @fit_context(prefer_skip_nested_validation=True)
    @documented_fit("scorecard")
    def fit(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        clusters: ArrayLike | None = None,
    ) -> Self:
        """Bin the columns, and fit the regression.

        Parameters
        ----------
        y : array-like of shape (n_samples,)
            Labels of two classes.
        """
        self.__dict__.pop("points_", None)  # in case this fit fails
        values, schema, sample = read_fit(self, X, y, sample_weight, keep_sparse=False)
        self.classes_: Any = sample.classes
        self.pos_label_ = _find_event(sample, self.pos_label)
        coded = with_text_coded(X, values, schema)
        self._fit_binners(coded, y, sample_weight, clusters)
        remember_parameters(self)
        self.factor_ = self.pdo / math.log(2)
        self.offset_ = self.base_points - self.factor_ * math.log(self.base_odds)
        # Relative weights must not decide, by their scale, how much the penalty counts.
        weight, present = sample.weight / sample.weight.sum(), sample.weight > 0
        binned = self._bins().place(values, values)[present]
        rows = binned, sample.y[present], sample.size * weight[present]
        self._fit_points(*distinct_rows(*rows))
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """Return each row's log-odds of ``classes_[1]``, whichever is the event."""
        return self._log_odds(self._read(X)[1])

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return each row's probability of each class in ``classes_``."""
        return expit(np.outer(self.decision_function(X), [-1, 1]))

    def predict(self, X: Any) -> np.ndarray:
        """Return each row's likelier class."""
        second = self.decision_function(X) > 0
        return self.classes_[second.astype(np.intp)]

    @documented(ROWS)
    def points(self, X: Any, *, by_column: bool = False) -> np.ndarray:
        """Return each row's score: the sum of its bins' points in :meth:`table`.

        Parameters
        ----------
        by_column : bool, default=False
            Give the points of each column, in place of their sum.

        Returns
        -------
        ndarray of shape (n_samples,) or (n_samples, n_features)
            The points; integers under ``whole_points``.
        """
        binned = self._read(X)[1]
        points = np.concatenate(self.points_)[binned]
        return points if by_column else _total(points)

    def table(self) -> pd.DataFrame:
        """Return the scorecard.

        Returns
        -------
        pandas.DataFrame
            The rows and columns of :meth:`summary`, with each column's ``coefficient``
            for the log-odds of a non-event, each bin's ``points``, and why a column was
            ``dropped``, if it was. The intercept is spread evenly over the others.
            There are rows for missing cells and unseen categories, even if empty.
        """
        check_is_fitted(self)
        parts = [b._summarise(b._tallies, every_bin=True) for b in self._binners()]
        table = self._joined(parts)
        slopes = self.logistic_regression_.coef_[0] * (-1 if self._event() else 1)
        return table.assign(
            coefficient=np.repeat(slopes + 0.0, self._bins().sizes),
            points=np.concatenate(self.points_),
            dropped=table["feature"].map(self.dropped_).astype(object),
        )

    @documented(*PARAMETERS.findall(getdoc(PChanceDiscretizer.summary) or ""))
    def summary(
        self,
        X: Any = None,
        y: ArrayLike | None = None,
        *,
        sample_weight: ArrayLike | None = None,
    ) -> pd.DataFrame:
        """Describe every bin by its training rows, or by the rows of a later sample.

        Returns
        -------
        pandas.DataFrame
            As :meth:`skdtx.preprocessing.PChanceDiscretizer.summary`, for all columns.
            Given X, ``psi`` adds up to each column's population stability index.
        """
        check_is_fitted(self)
        parts = [b.summary(X, y, sample_weight=sample_weight) for b in self._binners()]
        return self._joined(parts)

    @documented(ROWS)
    def report(
        self,
        X: Any,
        y: ArrayLike | None = None,
        *,
        sample_weight: ArrayLike | None = None,
    ) -> _report.Report:
        """Validate the card on some rows: how well it ranks them, and what has moved.

        Parameters
        ----------
        y : array-like of shape (n_samples,), default=None
            Their labels. Without them, only stability is reported.
        sample_weight : array-like of shape (n_samples,), default=None
            Their weights, which apply to every figure but the counts.

        Returns
        -------
        sklearn.utils.Bunch
            It shows as tables in a notebook, and its ``plot()`` draws it.

            - ``auc``, ``gini`` and ``ks`` say how well the points part the rows of
              ``event_class`` from the others. They are NaN without rows of both.
            - ``psi`` is the population stability index of the score, against training.
            - ``bands`` has a row for each tenth of the training scores,
              ``lower < points <= upper``: its ``count``, ``share``, ``fit_share`` and
              ``psi``, the ``expected_rate`` and the ``event_rate``, its ``events``, and
              the share of each class up to it, ``cum_events`` and ``cum_non_events``.
            - ``columns`` has a row for each ``feature``: its ``coefficient``,
              ``min_points`` and ``max_points``, its information value in training and
              here (``fit_iv`` and ``iv``), its ``psi``, and why it was ``dropped``.
        """
        values, binned = self._read(X)
        labels = np.zeros(len(values)) if y is None else y
        sample = read_rows(self, values, labels, sample_weight)
        sample = sample if y is None else sample.coded_by(self.classes_)
        binned, sample = binned[sample.weight > 0], sample.take(sample.weight > 0)
        points = _total(np.concatenate(self.points_)[binned]).round(_DECIMALS)
        expected = expit(self._log_odds(binned) * (1 if self._event() else -1))
        events = None if y is None else sample.y == self._event()
        edges, shares = self.band_edges_, self.band_shares_
        if edges is None:  # a card of format 2 kept no training scores
            edges, shares = _report.score_bands(points, sample.weight)[0], np.nan
        bands = _report.band_table(edges, shares, points, expected, events, sample)
        later = self.summary(X, y, sample_weight=sample_weight)
        return _report.Report(
            **_report.ranking_figures(points, events, sample.weight),
            psi=float(bands["psi"].sum(skipna=False)),
            bands=bands,
            columns=_report.column_table(self.table(), later),
            event_class=self.pos_label_,
        )

    @documented(ROWS)
    def reasons(self, X: Any, n_reasons: int = 4) -> pd.DataFrame:
        """Name the columns in which each row is furthest below the mean points.

        Parameters
        ----------
        n_reasons : int, default=4
            The most reasons for a row.

        Returns
        -------
        pandas.DataFrame
            Column names under ``reason_1``, ``reason_2`` and so on, with the index of
            X. The largest shortfall is first and, of equal ones, the earlier column. A
            column at or above the training rows' mean is no reason, so a row may end
            in missing cells.
        """
        check_scalar(n_reasons, "n_reasons", Integral, min_val=1)
        binned = self._read(X)[1]
        ranks = np.concatenate(reason_ranks(self))[binned]
        order = np.argsort(-ranks, axis=1)[:, :n_reasons]
        names = np.array([column.name for column in self._bins().schema], dtype=object)
        reasons = names[order]
        reasons[np.take_along_axis(ranks, order, axis=1) == 0] = None
        return pd.DataFrame(
            reasons,
            dtype=object,
            index=X.index if isinstance(X, pd.DataFrame) else None,
            columns=[f"reason_{k + 1}" for k in range(order.shape[1])],
        )

    def _fit_binners(self, X: Any, y: Any, sample_weight: Any, clusters: Any) -> None:
        """Fit both binners, each with those of the card's parameters that it takes."""
        own = {name: getattr(self, name) for name in defaults_of(ScorecardClassifier)}
        own |= {"encode": "woe", "target_type": "binary", "max_groups": self.max_bins}
        own["pos_label"] = self.pos_label_
        own["weight_kind"] = self.weight_kind_ or self.weight_kind
        # No tree follows, and many weak columns add up to a better score.
        own["correction"] = None

        def fitted(kind: Any) -> Any:
            taken = {name: own[name] for name in own.keys() & defaults_of(kind)}
            return kind(**taken).fit(X, y, sample_weight, clusters=clusters)

        self.discretizer_ = fitted(PChanceDiscretizer)
        self.collapser_ = fitted(CategoryCollapser)

    def _fit_points(
        self, binned: np.ndarray, y: np.ndarray, weight: np.ndarray
    ) -> None:
        bins = self._bins()
        # One bin alone differs from the average only by what the neutral ones leave.
        woes = bins.by_column(bins.woe.round(_DECIMALS))
        told = np.array([np.count_nonzero(own) > 1 for own in woes])
        self.logistic_regression_, kept = regress(
            bins.woe[binned], y, weight, told, self._event(), self.C
        )
        self.dropped_ = {
            bins.schema[j].name: _WRONG_SIGN if told[j] else _NO_EVIDENCE
            for j in np.flatnonzero(~kept)
        }
        points = self._bin_points(kept)
        if self.whole_points:
            points = [np.rint(own).astype(np.int64) for own in points]
        earned = np.concatenate(points)[binned]
        self.reference_points_ = weight @ earned / weight.sum()
        bands = _report.score_bands(_total(earned).round(_DECIMALS), weight)
        self.band_edges_, self.band_shares_ = bands
        self.points_ = points

    def _bin_points(self, kept: np.ndarray) -> list[np.ndarray]:
        """Return the unrounded points. The columns that are kept share the base."""
        bins, regression = self._bins(), self.logistic_regression_
        scale = -self.factor_ if self._event() else self.factor_
        shares = kept / kept.sum() if kept.any() else ~kept / len(kept)
        bases = shares * (self.offset_ + scale * regression.intercept_[0])
        columns = zip(bases, regression.coef_[0], bins.by_column(bins.woe), strict=True)
        return [base + scale * slope * woe + 0.0 for base, slope, woe in columns]

    def _event(self) -> int:
        """Return the position of the event among the classes."""
        return self.discretizer_._event

    def _binners(self) -> list[PChanceDiscretizer | CategoryCollapser]:
        return [one for one in (self.discretizer_, self.collapser_) if one._bins]

    def _joined(self, summaries: list[pd.DataFrame]) -> pd.DataFrame:
        """Put the binners' rows in the order of the columns."""
        rows = pd.concat(summaries)
        first = ["feature", "bin", "label", "lower", "upper", "levels", "takes_unseen"]
        columns = dict.fromkeys([*(name for name in first if name in rows), *rows])
        places = {column.name: j for j, column in enumerate(self._bins().schema)}
        return rows[list(columns)].sort_values(
            "feature", key=lambda f: f.map(places), kind="stable", ignore_index=True
        )

    def _bins(self) -> CardBins:
        if (bins := _BINS.get(self.discretizer_)) is None:
            bins = _BINS[self.discretizer_] = CardBins(card_binnings(self))
        return bins

    def _read(self, X: Any) -> tuple[np.ndarray, np.ndarray]:
        """Return X encoded, and the bin of each cell."""
        check_is_fitted(self)
        bins, data = self._bins(), as_array_or_frame(X)
        values = encode_columns(self, data if hasattr(X, "columns") else X, bins.schema)
        return values, bins.place(values, data)

    def _log_odds(self, binned: np.ndarray) -> np.ndarray:
        regression = self.logistic_regression_
        return self._bins().woe[binned] @ regression.coef_[0] + regression.intercept_


def _find_event(sample: Sample, pos_label: Any) -> Any:
    """Return the label of the event. The binners check one that the user gave."""
    if len(labels := pd.Series(sample.classes).tolist()) != 2:
        raise ValueError(
            "Only binary classification is supported. A scorecard needs an event "
            f"and a non-event, but y has {len(labels)} class(es)."
        )
    if pos_label is not None:
        known = not np.ndim(pos_label) and pos_label in labels
        return labels[labels.index(pos_label)] if known else pos_label
    if not isinstance(labels[0], str):
        return labels[1]
    # Rows come before weights, which are often there to make up for a rare class.
    rows = np.bincount(sample.y, sample.repeats * (sample.weight > 0))
    first, second = zip(rows, np.bincount(sample.y, sample.weight), strict=True)
    return labels[0] if first < second else labels[1]


def _total(points: np.ndarray) -> np.ndarray:
    """Add up the columns one by one, as the exports do, so that all round alike."""
    return points.cumsum(axis=1)[:, -1].copy()
