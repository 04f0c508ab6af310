"""What the transformers share: reading, binning column by column, and writing out."""

from abc import ABCMeta, abstractmethod
from dataclasses import replace
from itertools import repeat
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import check_is_fitted

from skdtx._core.cells import Cells
from skdtx._core.column import Column
from skdtx._core.frames import as_array_or_frame, columns_of
from skdtx._core.limits import MAX_CLASSES
from skdtx._core.parameters import (
    CONSTRAINTS,
    accepting_raw_input,
    constraints,
    count_rows,
)
from skdtx._core.sample import Sample, read_sample, read_target, read_weights
from skdtx._core.schema import Schema, encode_columns, learn_columns
from skdtx._core.sklearn_private import StrOptions, fit_context, get_output_config
from skdtx._core.sparse import dense_columns
from skdtx._core.state import VersionedEstimator
from skdtx._core.threads import in_threads
from skdtx._distributed.partitions import is_dask_dataframe
from skdtx._engine import Criterion, GrowthRules
from skdtx._engine.named_criteria import resolve_criterion
from skdtx.preprocessing import _output, _summary
from skdtx.preprocessing._bins import MISSING, MISSING_LABEL, Bins, Tally
from skdtx.preprocessing._partitions import (
    Columns,
    read_partitions,
    with_lazy_transforms,
)
from skdtx.preprocessing._search import with_bins_apart
from skdtx.preprocessing._settings import as_stored, by_position, read_specials
from skdtx.preprocessing._wording import feature_names, word_specials

_DEFAULT_CRITERIA = {"classification": "entropy", "regression": "squared_error"}


@with_lazy_transforms
class BaseBinner(TransformerMixin, VersionedEstimator, metaclass=ABCMeta):
    """A transformer that bins the columns of one kind, and passes the others on."""

    criterion: Any
    maxpchance: float
    min_samples_bin: float
    encode: str
    pos_label: Any
    special_values: dict[Any, Any] | None
    target_type: str
    categorical_features: Any
    weight_kind: str
    n_jobs: int | None

    _bins: dict[int, Any]
    _bins_categories: bool  # or else the columns that have an order
    _event: int  # the position of pos_label among two classes

    _parameter_constraints = {
        **constraints(
            "maxpchance", "categorical_features", "weight_kind", "n_jobs", "verbose"
        ),
        "criterion": [*constraints("criterion")["criterion"], None],
        "min_samples_bin": CONSTRAINTS["min_samples_leaf"],
        "encode": [StrOptions({"ordinal", "onehot", "label", "woe"})],
        "pos_label": "no_validation",
        "special_values": [dict, None],
        "target_type": [StrOptions({"auto", "continuous", "binary", "multiclass"})],
    }

    def __sklearn_tags__(self) -> Tags:
        tags = accepting_raw_input(super().__sklearn_tags__())
        tags.target_tags.required = True
        if self.encode == "label" and not self._bins_categories:
            tags.transformer_tags.preserves_dtype = []
        return tags

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Format 1 had no pos_label, and gave the rate of the second class.
        super().__setstate__({"_event": 1, **state} if "_bins" in state else state)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_bins")

    @fit_context(prefer_skip_nested_validation=True)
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
        sample_weight : array-like of shape (n_samples,), default=None
            See ``weight_kind``. A row of weight zero is ignored.
        clusters : array-like of shape (n_samples,), default=None
            The cluster of each row, such as its patient. Rows of one cluster are not
            independent, and every pchance is adjusted for that.

        Returns
        -------
        self
            The fitted transformer.
        """
        self.__dict__.pop("_bins", None)  # a failed fit must not leave old bins behind
        if is_dask_dataframe(X):
            schema, rules, columns = read_partitions(
                self, X, y, sample_weight, clusters
            )
        else:
            schema, rules, columns = self._read_columns(X, y, sample_weight, clusters)
        schema, specials = self._read_specials(schema)
        given = self._given(schema)
        chosen = [j for j, column in enumerate(schema) if self._takes(column)]

        def fit_column(item: tuple[int, np.ndarray, Sample]) -> tuple[Bins, Tally]:
            j, cells, sample = item
            apart = specials.get(j, np.empty(0))
            return self._fit_column(
                cells, schema[j], sample, rules, given.get(j), apart
            )

        found = list(in_threads(fit_column, columns, self.n_jobs))
        # The categories of a column that passes through are not worth storing.
        self._schema = tuple(
            column if self._takes(column) else Column(column.name, column.kind)
            for column in schema
        )
        self._tallies = {j: tally for j, (_, tally) in zip(chosen, found, strict=True)}
        self._bins = {j: bins for j, (bins, _) in zip(chosen, found, strict=True)}
        self._publish()
        return self

    def transform(self, X: Any) -> Any:
        """Replace the cells of each binned column by their bins.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            Rows with the columns of ``fit``.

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
        sample_weight : array-like of shape (n_samples,), default=None
            Their weights.

        Returns
        -------
        pandas.DataFrame
            A row for each bin, and one for a column's missing cells if it had any:

            - ``feature``, ``bin`` (the ordinal code) and ``label``;
            - ``lower`` and ``upper``, the bin being ``lower < x <= upper``; or a
              group's ``levels``, and whether it ``takes_unseen`` ones;
            - ``count``, the number of rows, or the sum of their frequency weights;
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
        parts = []
        for j, tally in tallies.items():
            figures: _summary.Figures = {}
            if X is None or y is not None:
                figures |= _summary.target_figures(tally, self.classes_, self._event)
            if X is not None:
                figures |= _summary.stability_figures(self._tallies[j], tally)
            parts.append(_summary.summarise(self._bins[j], tally.counts, figures))
        if not parts:
            shared = ["feature", "bin", "label", "count", "gain", "pchance"]
            return pd.DataFrame(columns=shared)
        return pd.concat(parts, ignore_index=True)

    def _read_columns(
        self, X: Any, y: Any, sample_weight: Any, clusters: Any
    ) -> tuple[Schema, GrowthRules, Columns]:
        """Note the columns and the target. Return the rows of each column to bin."""
        values, schema = learn_columns(
            self, X, self.categorical_features, reads=self._takes, keep_sparse=True
        )
        sample = self._read_sample(y, sample_weight, clusters, values.shape[0])
        self._event = self._find_event()
        if not (present := sample.weight > 0).all():
            values, sample = values[present], sample.take(present)
        chosen = [j for j, column in enumerate(schema) if self._takes(column)]
        columns = zip(chosen, dense_columns(values, chosen), repeat(sample))
        return schema, self._rules(sample.size), columns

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
        sample = read_sample(
            np.zeros(len(values)) if y is None else y,
            sample_weight,
            len(values),
            classify=y is not None and self.classes_ is not None,
            weight_kind=self.weight_kind,
        )
        present = sample.weight > 0
        sample = sample.coded_by(self.classes_).take(present)
        return {
            j: Tally.of(
                self._assign(j, values[:, j], cells[j])[present],
                len(bins.labels),
                sample,
            )
            for j, bins in self._bins.items()
        }

    def _read_sample(
        self, y: Any, sample_weight: Any, clusters: Any, n_rows: int
    ) -> Sample:
        y, kind = read_target(y, n_rows), self.target_type
        if kind == "auto" and self._criterion_is_for_numbers():
            kind = "continuous"
        elif kind == "auto":
            known = y[read_weights(sample_weight, n_rows) > 0]
            if known.dtype == object:  # which are slow to sort
                known = pd.Series(pd.unique(known), dtype=object).infer_objects()
            kind = type_of_target(np.asarray(known), "y", raise_unknown=True)
            if kind == "multiclass" and len(pd.unique(known)) > MAX_CLASSES:
                raise ValueError(
                    f"y has more than {MAX_CLASSES:,} classes. "
                    "If it is a quantity, pass target_type='continuous'."
                )
        sample = read_sample(
            y,
            sample_weight,
            n_rows,
            classify=kind != "continuous",
            weight_kind=self.weight_kind,
            clusters=clusters,
        )
        if kind == "binary" and sample.classes is not None and len(sample.classes) > 2:
            raise ValueError(
                f"target_type is 'binary', but y has {len(sample.classes)} classes."
            )
        self.target_type_, self.classes_ = kind, sample.classes
        return sample

    def _find_event(self) -> int:
        labels = [] if self.classes_ is None else pd.Series(self.classes_).tolist()
        if len(labels) != 2 and (self.encode == "woe" or self.pos_label is not None):
            asked = "encode='woe'" if self.encode == "woe" else "pos_label"
            found = f"has {len(labels)} class(es)" if labels else "is continuous"
            raise ValueError(f"{asked} needs a target of two classes, but y {found}.")
        if self.pos_label is None:
            return 1
        if np.ndim(self.pos_label) or self.pos_label not in labels:
            raise ValueError(
                f"pos_label={self.pos_label!r} is not among the classes {labels}."
            )
        return labels.index(self.pos_label)

    def _read_specials(self, schema: Schema) -> tuple[Schema, dict[int, np.ndarray]]:
        columns, specials = list(schema), {}
        for j, own in by_position(
            "special_values", self.special_values, schema
        ).items():
            if self._takes(schema[j]):
                columns[j], specials[j] = read_specials(schema[j], own)
        return tuple(columns), specials

    def _criterion_is_for_numbers(self) -> bool:
        knows = isinstance(self.criterion, str | Criterion)
        return knows and resolve_criterion(self.criterion, None).task == "regression"

    def _rules(self, size: float) -> GrowthRules:
        task: Any = "regression" if self.classes_ is None else "classification"
        named = _DEFAULT_CRITERIA[task] if self.criterion is None else self.criterion
        fewest = count_rows(self.min_samples_bin, size)
        return GrowthRules(resolve_criterion(named, task), min_samples_leaf=fewest)

    def _takes(self, column: Column) -> bool:
        return (column.kind == "nominal") == self._bins_categories

    def _given(self, schema: Schema) -> dict[int, Any]:
        """Return what the user asks of single columns, for ``_find_bins``."""
        return {}

    def _fit_column(
        self,
        values: np.ndarray,
        column: Column,
        sample: Sample,
        rules: GrowthRules,
        given: Any,
        specials: np.ndarray,
    ) -> tuple[Bins, Tally]:
        ordinary = values
        if len(specials):
            specials = as_stored(specials, values)
            ordinary = np.where(np.isin(values, specials), np.nan, values)
        bins = self._find_bins(ordinary, column, sample, rules, given)
        apart = [np.isnan(values), *(values == special for special in specials)]
        gain, pchance = with_bins_apart(
            bins.gain, bins.pchance, apart, sample, rules.criterion
        )
        labels, names = word_specials(column, specials, bins.labels, bins.names)
        bins = replace(
            bins,
            labels=labels,
            names=names,
            gain=gain,
            pchance=pchance,
            specials=specials,
        )
        return bins, Tally.of(bins.assign(values), len(labels), sample)

    @abstractmethod
    def _find_bins(
        self,
        values: np.ndarray,
        column: Column,
        sample: Sample,
        rules: GrowthRules,
        given: Any,
    ) -> Bins:
        """Bin one column. Missing cells have a bin of their own, and so no say."""

    @abstractmethod
    def _publish(self) -> None:
        """Set the public attributes that describe the bins."""

    def _assign(self, j: int, values: np.ndarray, cells: Cells) -> np.ndarray:
        return self._bins[j].assign(np.ascontiguousarray(values))

    def _encoded(self, j: int, codes: np.ndarray) -> list[_output.New]:
        if self.encode == "ordinal":
            bins = self._bins[j]
            return [bins.ordinals[codes] if len(bins.specials) else codes]
        if self.encode == "woe":
            return [self._tallies[j].woe(self._event)[codes]]
        if self.encode == "onehot":
            return [codes == code for code in self._hot_codes(j)]
        labels = [*self._bins[j].labels, MISSING_LABEL]
        positions = codes.astype(np.intp) % len(labels)
        return [_output.Labelled(positions, labels, ordered=not self._bins_categories)]

    def _ends(self, j: int) -> list[str]:
        """Return what the names of a column's outputs add to its own."""
        if self.encode != "onehot" or j not in self._bins:
            return [""]
        names = [*self._bins[j].names, MISSING_LABEL]
        return [f"_{names[code]}" for code in self._hot_codes(j)]

    def _hot_codes(self, j: int) -> list[int]:
        missing = [MISSING] if self._tallies[j].saw_missing else []
        return [*range(len(self._bins[j].labels)), *missing]
