"""Hand out the columns of a table, in memory or on Dask, and transform one lazily."""

from collections.abc import Callable, Iterator
from copy import copy
from dataclasses import replace
from functools import partial, wraps
from typing import Any, TypeVar

import numpy as np
from scipy import sparse

from skdtx._data.sample import Sample
from skdtx._data.sparse import dense_columns
from skdtx._engine import Criterion, resolve_criterion, usual_name
from skdtx._fit.dask.levels import summed_columns
from skdtx._fit.dask.partitions import (
    Partitions,
    example_rows,
    is_dask_dataframe,
    lazily,
    refuse,
)
from skdtx._fit.dask.survey import Questions, declare_columns, take_survey
from skdtx.preprocessing._search import Job
from skdtx.preprocessing._settings import by_position
from skdtx.preprocessing._target_type import (
    declared_kind,
    kind_of_target,
    read_any_part,
    target_named,
)

_FEWEST_ALIKE = 4  # rows of each kind, on average, for merging them to pay
_MOST_VALUES = 4096  # of a column, among which its cuts are sought

Binner = TypeVar("Binner")
# Gives the values and the sample of the columns at some positions.
Columns = Callable[[list[int]], Iterator[tuple[np.ndarray, Sample]]]


def each_column(
    values: np.ndarray | sparse.csr_array, sample: Sample, positions: list[int]
) -> Iterator[tuple[np.ndarray, Sample]]:
    """Yield the cells and the sample of some columns.

    A sparse column's zeros are merged where their rows agree in target and weight, so
    the work follows the stored cells. Where few rows agree, each column is made dense.
    """
    merges = sparse.issparse(values) and sample.clusters is None
    if merges:
        rows = np.column_stack([sample.y, sample.weight, sample.repeats])
        _, firsts, kinds = np.unique(
            rows, axis=0, return_index=True, return_inverse=True
        )
    if not (merges and _FEWEST_ALIKE * len(firsts) <= len(kinds)):
        yield from ((cells, sample) for cells in dense_columns(values, positions))
        return
    matrix, kinds = sparse.csc_array(values), kinds.ravel()
    sizes = np.bincount(kinds)
    for j in positions:
        stored = slice(*matrix.indptr[j : j + 2])
        rows = matrix.indices[stored]
        zeros = sizes - np.bincount(kinds[rows], minlength=len(sizes))
        own = sample.take(np.append(rows, firsts[zeros > 0]))
        times = np.append(np.ones(len(rows)), zeros[zeros > 0])
        cells = np.append(matrix.data[stored], np.zeros(np.count_nonzero(zeros)))
        weight, repeats = own.weight * times, own.repeats * times
        yield cells, replace(own, weight=weight, repeats=repeats)


def read_partitions(
    binner: Any, X: Any, y: Any, sample_weight: Any, clusters: Any
) -> tuple[list[Job], Columns]:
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

    jobs = binner._jobs(survey.schema, survey.size)
    wanted = {
        j: (np.empty(0) if job.thresholds is None else job.thresholds, job.specials)
        for j, job in enumerate(jobs)
        if binner._takes(job.column)
    }
    rows = summed_columns(partitions, survey, summing, wanted)
    return jobs, partial(map, rows.__getitem__)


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
