"""What the transformers share: reading, binning column by column, and writing out."""

from abc import ABCMeta, abstractmethod
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from skdtx._base.as_fitted import remember_parameters
from skdtx._base.docs import ROWS, documented, documented_fit
from skdtx._base.parameters import accepting_raw_input, count_rows
from skdtx._base.sklearn_private import fit_context, get_output_config, num_samples
from skdtx._base.state import RemembersItsFit
from skdtx._base.threads import in_threads
from skdtx._data.cells import Cells
from skdtx._data.column import Column
from skdtx._data.frames import as_array_or_frame, columns_of
from skdtx._data.sample import Sample, read_target, read_weights
from skdtx._data.schema import Schema, encode_columns
from skdtx._engine import GrowthRules, resolve_criterion
from skdtx._fit.dask.partitions import is_dask_dataframe
from skdtx._model.bins import Binning, Source, binnings_of
from skdtx._target import Numbers
from skdtx._target.bins import FEWEST_FOR_EVIDENCE, BinMeans
from skdtx._target.reading import read_fit, read_rows
from skdtx.preprocessing import _output
from skdtx.preprocessing._bins import MISSING, MISSING_LABEL, Bins, Intervals, Tally
from skdtx.preprocessing._columns import (
    Columns,
    each_column,
    read_partitions,
    with_lazy_transforms,
)
from skdtx.preprocessing._parameters import BinnerParameters
from skdtx.preprocessing._search import Job, holm_level, parting, with_bins_apart
from skdtx.preprocessing._settings import as_stored, by_position, read_specials
from skdtx.preprocessing._target_type import (
    declared_kind,
    find_event,
    kind_of_target,
    target_named,
)
from skdtx.preprocessing._wording import feature_names, word_bins_apart


class _Fitted(NamedTuple):
    """What the search of one column found."""

    bins: Bins
    tally: Tally
    pchance: float  # of its first split; NaN if its bins were not searched for
    weakest: float  # any maxpchance down to this gives the same bins


@with_lazy_transforms
class BaseBinner(
    BinnerParameters, TransformerMixin, RemembersItsFit, metaclass=ABCMeta
):
    """A transformer that bins the columns of one kind, and passes the others on."""

    _bins: dict[int, Any]
    _bins_categories: bool  # or else the columns that have an order
    _event: int  # the position of pos_label among two classes

    def __sklearn_tags__(self) -> Tags:
        tags = accepting_raw_input(super().__sklearn_tags__())
        tags.target_tags.required = True
        if self.encode == "label" and not self._bins_categories:
            tags.transformer_tags.preserves_dtype = []
        return tags

    def _upgrade(self, state: dict[str, Any], version: int) -> None:
        super()._upgrade(state, version)
        state["correction"] = None
        if "_bins" in state:
            state.setdefault("_event", 1)  # format 1 gave the rate of the second class
            state |= {"encode_": state["encode"], "weight_kind_": None}

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_bins")

    @fit_context(prefer_skip_nested_validation=True)
    @documented_fit("transformer")
    def fit(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        clusters: ArrayLike | None = None,
    ) -> Self:
        """Find the bins of each column.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            Numbers, text, categories, booleans and dates; cells may be missing. For
            a Dask DataFrame, see :ref:`dask_fit`.
        y : array-like of shape (n_samples,)
            Class labels or numbers; see ``target_type``.
        """
        self.__dict__.pop("_bins", None)  # a failed fit must not leave old bins behind
        if is_dask_dataframe(X):
            jobs, columns = read_partitions(self, X, y, sample_weight, clusters)
        else:
            jobs, columns = self._read_columns(X, y, sample_weight, clusters)

        def fit_columns(positions: list[int], level: float) -> dict[int, _Fitted]:
            items = (
                (*rows, replace(jobs[j], maxpchance=level))
                for rows, j in zip(columns(positions), positions, strict=True)
            )
            fitted = in_threads(lambda own: self._fit_column(*own), items, self.n_jobs)
            return dict(zip(positions, fitted, strict=True))

        schema = [job.column for job in jobs]
        chosen = [j for j, column in enumerate(schema) if self._takes(column)]
        found = fit_columns(chosen, self.maxpchance)
        level = self._corrected_level(list(found.values()), len(schema))
        found |= fit_columns([j for j in chosen if found[j].weakest > level], level)
        # The categories of a column that passes through are not worth storing.
        self._schema = tuple(
            column if self._takes(column) else Column(column.name, column.kind)
            for column in schema
        )
        remember_parameters(self)
        self.encode_ = self.encode
        self._tallies = {j: own.tally for j, own in found.items()}
        self._bins = {j: own.bins for j, own in found.items()}
        self._publish()
        return self

    @documented(ROWS)
    def transform(self, X: Any) -> Any:
        """Replace the cells of each binned column by their bins.

        Returns
        -------
        ndarray or DataFrame of shape (n_samples, n_features_out)
            The columns, in their original order. An array has the dtype float64 if that
            holds every value exactly, and object otherwise. Under ``set_output``, each
            column has its own type. For a Dask DataFrame, the result is a lazy Dask
            DataFrame.
        """
        check_is_fitted(self)
        values, own_cells = self._read_rows(X)
        columns: list[_output.Output] = []
        for j, cells in enumerate(own_cells):
            if j in self._bins:
                columns += self._encoded(j, self._assign(j, values[:, j], cells))
            else:
                columns.append(_output.Kept(j, cells))
        container = get_output_config("transform", self)["dense"]
        if container == "pandas":
            return _output.as_pandas(columns, X)
        if container == "polars":
            return _output.as_polars(columns, X)
        return _output.as_array(columns, len(values))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Return the names of the output columns.

        The names are unique. xgboost refuses ``[``, ``]`` and ``<``, so they are
        replaced by ``(``, ``)`` and ``_lt_``.

        Parameters
        ----------
        input_features : array-like of str, default=None
            The names of the input columns: those of ``fit``, if it had any.

        Returns
        -------
        ndarray of str objects
            The input names or, for one-hot columns, names such as ``age_le_6.5``.
        """
        check_is_fitted(self)
        inputs = OneToOneFeatureMixin.get_feature_names_out(self, input_features)
        return feature_names(
            [(str(name), end) for j, name in enumerate(inputs) for end in self._ends(j)]
        )

    @documented(ROWS)
    def summary(
        self,
        X: Any = None,
        y: ArrayLike | None = None,
        *,
        sample_weight: ArrayLike | None = None,
    ) -> pd.DataFrame:
        """Describe every bin by its training rows, or by the rows of a later sample.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features), default=None
            Rows to count in the fitted bins, in place of the training rows.
        y : array-like of shape (n_samples,), default=None
            Their target. Without it, the columns that describe the target are left out.

        Returns
        -------
        pandas.DataFrame
            A row for each bin, and for a column's ``unseen`` categories and its
            ``missing`` cells if there were any:

            - ``feature``, ``bin`` (the ordinal code) and ``label``;
            - ``lower`` and ``upper``, the bin being ``lower < x <= upper``; or a
              group's ``levels``, and whether it ``takes_unseen`` ones;
            - ``count``, the number of rows, or the sum of their frequency weights;
            - only if other weights change the shares and rates, ``weighted``, and the
              sums that those come from: ``weighted_count`` and ``weighted_events``;
            - ``target_mean``; or ``target_rate``, of the class in ``event_class``; or
              ``target_rate_<class>`` for each of more than two;
            - for two classes, the count of ``events``, the weight of evidence ``woe``,
              and ``iv``, which adds up to the column's information value;
            - given X, the bin's ``fit_count``, and ``psi``, which adds up to the
              column's population stability index;
            - the ``gain`` and ``pchance`` of the whole column in ``fit``, its missing
              and special bins included. If the column is not cut, only those bins add
              to its gain. Its pchance then still takes its best split into account, and
              is NaN if it has no possible split and no such bins.
        """
        check_is_fitted(self)
        if X is None and (y is not None or sample_weight is not None):
            raise ValueError("summary was given y or sample_weight, but not their X.")
        tallies = self._tallies if X is None else self._tally(X, y, sample_weight)
        return self._summarise(tallies, target=X is None or y is not None)

    def _summarise(
        self, tallies: dict[int, Tally], target: bool = True, every_bin: bool = False
    ) -> pd.DataFrame:
        rates = self._rates if target else BinMeans()
        parts, weighted = [], any(map(rates.is_weighted, tallies.values()))
        for j, tally in tallies.items():
            bins = self._bins[j]
            figures = rates.weight_figures(tally) if weighted else {}
            if target:
                figures |= rates.figures(tally, bins.neutral)
            if tallies is not self._tallies:  # they are of a later sample
                figures |= self._tallies[j].stability_figures(tally)
            parts.append(bins.summarise(tally.counts, figures, every_bin))
        if not parts:
            shared = ["feature", "bin", "label", "count", "gain", "pchance"]
            return pd.DataFrame(columns=shared)
        return pd.concat(parts, ignore_index=True)

    def _read_columns(
        self, X: Any, y: Any, sample_weight: Any, clusters: Any
    ) -> tuple[list[Job], Columns]:
        """Note the columns and the target. Return the rows of the columns to bin."""
        n_rows, dtype = num_samples(X), getattr(y, "dtype", None)
        seen = read_target(y, n_rows)[read_weights(sample_weight, n_rows) > 0]
        kind = declared_kind(self) or kind_of_target(pd.unique(seen), len(seen), dtype)
        target = target_named(kind)
        values, schema, sample = read_fit(
            self, X, y, sample_weight, clusters, target=target, reads=self._takes
        )
        self._note_target(kind, sample.classes)
        if not (present := sample.weight > 0).all():
            values, sample = values[present], sample.take(present)

        return self._jobs(schema, sample.size), partial(each_column, values, sample)

    def _read_rows(self, X: Any) -> tuple[np.ndarray, list[Cells]]:
        """Return X encoded, and the cells of each column as they came."""
        data = as_array_or_frame(X)
        # Only objects in an array become a frame with names that we made up.
        made_up = isinstance(data, pd.DataFrame) and not hasattr(X, "columns")
        named = X if made_up else data
        values = encode_columns(self, named, self._schema, reads=self._takes)
        return values, columns_of(_output.own_cells(X, data))

    def _tally(self, X: Any, y: Any, sample_weight: Any) -> dict[int, Tally]:
        values, cells = self._read_rows(X)
        target = Numbers() if y is None else target_named(self.target_type_)
        y = np.zeros(len(values)) if y is None else y
        sample = read_rows(self, values, y, sample_weight, target=target)
        present = sample.weight > 0
        sample = sample.coded_by(self.classes_).take(present)
        tallies, rates = {}, target.in_bins(self.classes_, self._event)
        for j, bins in self._bins.items():
            codes = self._assign(j, values[:, j], cells[j])[present]
            tallies[j] = Tally.of(codes, len(bins.labels), sample, rates)
        return tallies

    def _note_target(self, kind: str, classes: np.ndarray | None) -> None:
        self._event = find_event(kind, classes, self.pos_label, self.encode)
        self.target_type_, self.classes_ = kind, classes

    @property
    def _rates(self) -> Any:
        """How the bins are measured: ``BinMeans``, or a subclass."""
        return target_named(self.target_type_).in_bins(self.classes_, self._event)

    def _jobs(self, schema: Schema, size: float) -> list[Job]:
        """Return what the parameters ask of each column, in a table of some size."""
        target = target_named(self.target_type_)
        named = target.usual_criterion if self.criterion is None else self.criterion
        criterion = resolve_criterion(named, target.task)
        fewest = count_rows(self.min_samples_bin, size)
        rules, rates = GrowthRules(criterion, min_samples_leaf=fewest), self._rates
        levels = self.maxpchance, getattr(self, "refine_pchance", None)
        jobs = [Job(column, rules, rates, *levels) for column in schema]
        asked = by_position("special_values", self.special_values, schema)
        for j, own in asked.items():
            if self._takes(schema[j]):
                jobs[j].column, jobs[j].specials = read_specials(schema[j], own)
        self._complete(jobs, schema)
        return jobs

    def _takes(self, column: Column) -> bool:
        return (column.kind == "nominal") == self._bins_categories

    def _corrected_level(self, found: list[_Fitted], n_columns: int) -> float:
        if self.correction is None or self.maxpchance == 1.0:
            return self.maxpchance
        leaves_tests = len(found) < n_columns or any(
            np.count_nonzero(own.tally.counts) > 1
            if np.isnan(own.pchance)
            else own.tally.counts[own.bins.ordinals < 0].any()
            for own in found
        )
        pchances = [own.pchance for own in found]
        return holm_level(pchances, n_columns, self.maxpchance, leaves_tests)

    def _fit_column(self, values: np.ndarray, sample: Sample, job: Job) -> _Fitted:
        ordinary, rates, specials = values, job.rates, job.specials
        if len(specials):
            specials = as_stored(specials, values)
            ordinary = np.where(np.isin(values, specials), np.nan, values)
        found, weakest = self._find_bins(ordinary, sample, job)
        bins = self._with_bins_apart(found, specials)
        apart = {MISSING: np.isnan(values)}
        apart |= {k: values == own for k, own in enumerate(specials, len(found.labels))}
        apart = {k: rows for k, rows in apart.items() if rows.any()}
        gain, pchance = with_bins_apart(
            found.gain, found.pchance, [*apart.values()], sample, job
        )
        tally = Tally.of(bins.assign(values), len(bins.labels), sample, rates)

        def differ(rows: np.ndarray) -> bool:
            return parting(rows, sample, job).pchance <= self.maxpchance

        judged = apart if self.maxpchance < 1.0 else {}
        neutral = [k for k in judged if rates.is_neutral(apart[k], sample, differ)]
        # No test has passed bins that were given, and 0 could break a given shape.
        if weakest is None and job.trend in (None, "auto") and self.maxpchance < 1.0:
            tiny = tally.counts[: len(found.labels)] < FEWEST_FOR_EVIDENCE
            neutral += np.flatnonzero(tiny).tolist()
        bins = replace(
            bins,
            gain=gain,
            pchance=pchance,
            missing_as=MISSING if tally.saw_missing else int(tally.counts.argmax()),
            neutral=neutral,
        )
        if weakest is None:
            return _Fitted(bins, tally, np.nan, 0.0)
        return _Fitted(bins, tally, found.pchance, weakest)

    def _with_bins_apart(self, bins: Any, specials: np.ndarray) -> Any:
        labels, names = word_bins_apart(bins, specials)
        bins = replace(bins, labels=labels, names=names, specials=specials)
        if not bins.column.has_categories:
            return bins
        own = len(labels) - 1
        return replace(bins, unseen_as=own if self.encode == "woe" else MISSING)

    @abstractmethod
    def _complete(self, jobs: list[Job], schema: Schema) -> None:
        """Add to the columns' jobs what a subclass's own parameters ask."""

    @abstractmethod
    def _find_bins(
        self, values: np.ndarray, sample: Sample, job: Job
    ) -> tuple[Bins, float | None]:
        """Bin one column as its job asks. Missing cells have no say.

        Also return the highest pchance that passed; None if the bins were given.
        """

    @abstractmethod
    def _publish(self) -> None:
        """Set the public attributes that describe the bins."""

    def _assign(self, j: int, values: np.ndarray, cells: Cells) -> np.ndarray:
        bins = self._bins[j]
        codes = bins.assign(np.ascontiguousarray(values))
        if bins.column.has_categories:
            unseen = bins.column.unseen(values, cells)
            codes = np.where(unseen, np.intp(bins.of_unseen), codes)
        return codes

    def _encoded(self, j: int, codes: np.ndarray) -> list[_output.New]:
        bins = self._bins[j]
        if self.encode_ == "woe":
            return [self._rates.woe(self._tallies[j], bins.neutral)[codes]]
        if self.encode_ == "ordinal":
            shown = np.where(bins.shown_as == MISSING, bins.missing_as, bins.shown_as)
            return [bins.ordinals[shown][codes]]
        codes = bins.shown_as[codes]
        if self.encode_ == "onehot":
            return [codes == code for code in self._hot_codes(j)]
        labels = [*bins.labels[: bins.n_shown], MISSING_LABEL]
        ordered = not self._bins_categories
        return [_output.Labelled(codes % len(labels), labels, ordered)]

    def _ends(self, j: int) -> list[str]:
        """Return what the names of a column's outputs add to its own."""
        if self.encode_ != "onehot" or j not in self._bins:
            return [""]
        names = [*self._bins[j].names, MISSING_LABEL]
        return [f"_{names[code]}" for code in self._hot_codes(j)]

    def _hot_codes(self, j: int) -> list[int]:
        missing = [MISSING] if self._tallies[j].saw_missing else []
        return [*range(self._bins[j].n_shown), *missing]


@binnings_of.register
def _binner(step: BaseBinner) -> dict[int, Binning]:
    """Tell exports and plots what a transformer's outputs stand for."""
    return {j: _describe(step, j) for j in step._bins}


def _describe(step: BaseBinner, j: int) -> Binning:
    bins = step._bins[j]
    codes = np.append(np.arange(len(bins.labels)), MISSING)
    if isinstance(bins, Intervals):
        source = Source(bins.column, bins.thresholds, (), j, bins.specials)
        unseen = [bins.of_unseen] * bins.column.has_categories
        bin_of = np.array([*range(source.n_known), *unseen, MISSING])
    else:
        source = Source(bins.column, np.empty(0), (), j)
        bin_of = bins.assign(np.append(np.arange(len(bins.group_of)), np.nan))
    return Binning(
        replace(source, saw_missing=step._tallies[j].saw_missing),
        bin_of % len(codes),
        [*bins.labels, MISSING_LABEL],
        bins.ordinals,
        [cells.tolist() for cells in step._encoded(j, codes)],
    )
