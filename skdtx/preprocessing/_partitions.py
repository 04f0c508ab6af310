"""Fit a transformer on a Dask DataFrame, and transform one lazily."""

from collections.abc import Callable, Iterator
from copy import copy
from functools import partial, wraps
from typing import Any, TypeVar

import numpy as np

from skdtx._data.sample import Sample
from skdtx._data.schema import Schema
from skdtx._engine import Criterion, GrowthRules, resolve_criterion, usual_name
from skdtx._fit.dask.columns import summed_columns
from skdtx._fit.dask.partitions import (
    Partitions,
    example_rows,
    is_dask_dataframe,
    lazily,
    refuse,
)
from skdtx._fit.dask.survey import Questions, declare_columns, take_survey
from skdtx.preprocessing._settings import by_position
from skdtx.preprocessing._target_type import (
    declared_kind,
    kind_of_target,
    read_any_part,
    target_named,
)

_MOST_VALUES = 4096  # of a column, among which its cuts are sought

Binner = TypeVar("Binner")
# Gives the values and the sample of the columns at some positions.
Columns = Callable[[list[int]], Iterator[tuple[np.ndarray, Sample]]]


def read_partitions(
    binner: Any, X: Any, y: Any, sample_weight: Any, clusters: Any
) -> tuple[Schema, GrowthRules, Columns]:
    """Note the columns and the target on a transformer. Return what it is to bin."""
    partitions = Partitions.of(X, y, binner.verbose, sample_weight=sample_weight)
    declared = declare_columns(binner, X)
    for name in "special_values", "fixed_thresholds", "fixed_groups", "monotonic":
        if isinstance(setting := getattr(binner, name, None), dict):
            by_position(name, setting, declared)  # an unknown column costs no pass
    named = isinstance(binner.criterion, str | Criterion)
    medians = named and usual_name(resolve_criterion(binner.criterion, None))
    of_medians = medians == "absolute_error"
    refuse({"clusters": clusters is not None, "criterion='absolute_error'": of_medians})
    kind = declared_kind(binner)
    read_y = target_named(kind).read_part if kind else read_any_part
    asked = binner.categorical_features, binner.weight_kind, read_y, _MOST_VALUES
    survey = take_survey(partitions, Questions(*asked, reads=binner._takes))
    kind = kind or kind_of_target(survey.labels, survey.n_rows, y.dtype)
    summing = survey.summing(target_named(kind))
    binner._note_target(kind, summing.classes)
    reading = "frequency" if survey.counted else "importance"
    binner.weight_kind_ = reading if survey.weighted else None

    schema, specials, given = binner._read_settings(survey.schema)
    none = np.empty(0)
    fixed = {
        j: own.thresholds for j, own in given.items() if own.thresholds is not None
    }
    wanted = {
        j: (fixed.get(j, none), specials.get(j, none))
        for j, column in enumerate(schema)
        if binner._takes(column)
    }
    summed = summed_columns(partitions, survey, summing, wanted)
    rows = {j: (values, sample) for j, values, sample in summed}
    return survey.schema, binner._rules(survey.size), partial(map, rows.__getitem__)


def with_lazy_transforms(cls: type[Binner]) -> type[Binner]:
    """Let a Dask DataFrame past ``set_output``, whose wrappers would compute it."""
    binner: Any = cls
    eager_transform, eager_fit_transform = binner.transform, binner.fit_transform

    @wraps(eager_transform)
    def transform(self: Any, X: Any) -> Any:
        return _lazy(self, X) if is_dask_dataframe(X) else eager_transform(self, X)

    @wraps(eager_fit_transform)
    def fit_transform(self: Any, X: Any, y: Any = None, **fit_params: Any) -> Any:
        if is_dask_dataframe(X):
            return self.fit(X, y, **fit_params).transform(X)
        return eager_fit_transform(self, X, y, **fit_params)

    binner.transform, binner.fit_transform = transform, fit_transform
    return cls


def _lazy(binner: Any, X: Any) -> Any:
    binner, example = copy(binner), example_rows(X)
    binner._sklearn_output_config = {"transform": "pandas"}
    for j in set(getattr(binner, "_bins", ())).intersection(range(example.shape[1])):
        example.isetitem(j, np.nan)  # made-up categories would be warned of
    return lazily(binner, "transform", X, binner.transform(example).iloc[:0])
