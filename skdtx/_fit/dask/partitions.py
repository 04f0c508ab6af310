"""All that is asked of Dask: map over partitions, reduce, persist, and stay lazy."""

import sys
import time
from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from narwhals.stable.v2.dependencies import is_dask_dataframe as is_dask_dataframe

_FAN_IN = 4  # results that one task merges, and so holds at once


@dataclass(frozen=True)
class Partitions:
    """The partitions of a table, as delayed objects."""

    parts: Sequence[Any]
    verbose: int
    dtypes: Sequence[Any] = ()  # of X

    @classmethod
    def of(cls, X: Any, y: Any, verbose: int, **amounts: Any) -> "Partitions":
        """Pair each partition of X with its other ``Rows``. Nothing is read."""
        if y is None:
            raise ValueError("fit requires y to be passed, but the target y is None.")
        given = {"y": y} | {k: own for k, own in amounts.items() if own is not None}
        columns = [_lined_up(name, column, X) for name, column in given.items()]
        paired = X.map_partitions(
            _paired,
            *columns,
            names=" ".join(given),
            meta=(None, object),
            enforce_metadata=False,
        )
        # Simplified, Dask reads only the columns in use. Optimized, it would also join
        # the files of a narrow frame, which may part X from y.
        parts = paired.simplify().to_delayed(optimize_graph=False)
        return cls(parts, verbose, list(X.dtypes))

    def mapped(self, function: Callable[[Any, Any], Any], plan: Any) -> "Partitions":
        """Return ``function(part, plan)`` of each partition, uncomputed."""
        import dask

        shared = dask.delayed(_Sealed(plan))  # one copy in the graph
        parts = [dask.delayed(_apply)(function, part, shared) for part in self.parts]
        return Partitions(parts, self.verbose)

    def kept(self) -> "Partitions":
        """Keep each partition where it is computed.

        Dask remembers how each came about, and makes it again if its worker is lost.
        """
        import dask

        return Partitions(dask.persist(*self.parts), self.verbose)

    def reduce(
        self,
        function: Callable[[Any, Any], Any],
        plan: Any,
        merge: Callable[..., Any],
        title: str,
    ) -> Any:
        """Make one pass: merge ``function(part, plan)`` over all partitions.

        The order of merging is fixed, so rounding does not depend on the cluster.
        """
        import dask

        start, results = time.perf_counter(), self.mapped(function, plan).parts
        while len(results) > 1:
            results = [
                dask.delayed(merge)(*results[i : i + _FAN_IN])
                for i in range(0, len(results), _FAN_IN)
            ]
        result = results[0].compute()
        if self.verbose:
            seconds = time.perf_counter() - start
            print(
                f"{title}: {len(self.parts):,} partitions in {seconds:.1f} s, "
                f"{sys.getsizeof(result) / 1e6:.2f} MB of sums"
            )
        return result


class _Sealed:
    """Hides a value from Dask, which would search its tuples and lists for tasks."""

    def __init__(self, value: Any) -> None:
        self.value = value


def _apply(function: Callable[[Any, Any], Any], part: Any, plan: _Sealed) -> Any:
    try:
        return function(part, plan.value)
    except ValueError as error:
        if not isinstance(part, Rows):
            raise
        # The message may name a row, which is counted from the partition's first.
        raise ValueError(f"In partition {part.number}: {error}") from error


@dataclass(frozen=True)
class Rows:
    """One partition, as the user gave it."""

    number: int
    X: pd.DataFrame
    y: pd.Series
    sample_weight: pd.Series | None = None
    exposure: pd.Series | None = None


def _paired(
    X: pd.DataFrame, *columns: pd.Series, names: str, partition_info: Any = None
) -> Rows:
    number = partition_info["number"]
    given = dict(zip(names.split(), columns, strict=True))
    for name, column in given.items():
        if len(column) != len(X):
            fault = f"has {len(X):,} rows of X and {len(column):,} of {name}"
        elif not column.index.equals(X.index):
            fault = f"has one index in X and another in {name}"
        else:
            continue
        raise _not_lined_up(name, f"partition {number} {fault}")
    return Rows(number, X, **given)


def _lined_up(name: str, column: Any, X: Any) -> Any:
    """Return a Dask Series, after all the checks that need no row."""
    import dask.dataframe as dd

    if isinstance(column, dd.DataFrame):
        if len(column.columns) != 1:
            raise ValueError(
                f"With a Dask DataFrame, {name} must be one column, but it has "
                f"{len(column.columns)}. Fit a model for each."
            )
        column = column[column.columns[0]]
    if not isinstance(column, dd.Series):
        package = type(column).__module__.partition(".")[0] + "."
        raise TypeError(
            f"X is a Dask DataFrame, so {name} must be a Dask Series with the same "
            f"partitions; got {package.removeprefix('builtins.')}"
            f"{type(column).__name__}. Take both from one Dask DataFrame."
        )
    if column.npartitions != X.npartitions:
        fault = f"X has {X.npartitions} and {name} has {column.npartitions}"
        raise _not_lined_up(name, fault)
    if column.known_divisions and X.known_divisions and column.divisions != X.divisions:
        raise _not_lined_up(name, "their divisions differ")
    return column


def _not_lined_up(name: str, fault: str) -> ValueError:
    return ValueError(
        f"The partitions of X and {name} do not line up: {fault}. Take both from one "
        "Dask DataFrame, after any filtering or repartitioning."
    )


def refuse(faults: dict[str, Any]) -> None:
    """Raise for the first of some settings that is in use, as they all need rows."""
    for setting, in_use in faults.items():
        if in_use:
            raise ValueError(
                f"{setting} needs the rows themselves, and a fit on a Dask DataFrame "
                "sees only their sums. Do without it, or fit on a sample in memory."
            )


def converts_objects() -> bool:
    """Say whether Dask makes text of the Python objects in a new frame."""
    import dask

    return dask.config.get("dataframe.convert-string", None) is not False


def example_rows(X: Any) -> pd.DataFrame:
    """Return made-up rows that have the columns and types of a Dask DataFrame."""
    from dask.dataframe.utils import make_meta, meta_nonempty

    return meta_nonempty(make_meta(X))


def lazily(
    estimator: Any,
    method: str,
    X: Any,
    empty: pd.DataFrame | pd.Series,
    output: int | None = None,
) -> Any:
    """Return a method's results for each partition, uncomputed, typed as ``empty``.

    ``output`` picks one, if the method returns a list.
    """
    # A copy, so that a later fit does not change what is still to be computed.
    task = _Sealed((deepcopy(estimator), method, empty, output))
    meta = empty.set_axis(example_rows(X).index[:0])
    return X.map_partitions(_answer, task, meta=meta, enforce_metadata=False)


def _answer(X: pd.DataFrame, task: _Sealed) -> pd.DataFrame | pd.Series:
    estimator, method, empty, output = task.value
    if not len(X):
        return empty.set_axis(X.index)
    answer = getattr(estimator, method)(X)
    answer = answer if output is None else answer[output]
    if not isinstance(answer, np.ndarray):
        return answer
    if isinstance(empty, pd.Series):
        return pd.Series(answer, X.index, empty.dtype)
    return pd.DataFrame(answer, X.index, empty.columns)
