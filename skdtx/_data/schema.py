"""Read X: learn its columns in ``fit``, and encode it by them ever after."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils.validation import validate_data

from skdtx._data.cells import Cells, as_list, is_text
from skdtx._data.column import Column
from skdtx._data.frames import (
    as_array_or_own_frame,
    columns_of,
    default_names,
    split_numbers,
)
from skdtx._data.limits import MAX_EXACT
from skdtx._data.sparse import as_csr, recode_columns
from skdtx._data.warnings import inspect_integers

Schema = tuple[Column, ...]
Reads = Callable[[Column], bool]


def learn_columns(
    estimator: Any,
    X: Any,
    categorical_features: Any = "from_dtype",
    *,
    reads: Reads | None = None,
    keep_sparse: bool = False,
    ordered: Callable[[list[str]], Sequence[bool]] | None = None,
) -> tuple[Any, Schema]:
    """Return X encoded as float64, and its schema.

    Sets ``n_features_in_`` and ``feature_names_in_`` on the estimator, if one is given.
    A column for which ``reads`` is false may hold infinity.
    ``ordered`` says, given the names, which columns need an order: booleans among them
    are read as the numbers 0 and 1.

    The values are an array or, from sparse input under ``keep_sparse``, a canonical
    ``csr_array``. They may share memory with X, so they must not be written to.
    """
    data = _as_table(X, keep_sparse)
    labels = _labels(X, data)
    if estimator is not None:
        _record_names(estimator, data, labels)
    names = list(map(str, labels)) if labels else default_names(data.shape[1])
    flags = _listed(categorical_features, names)
    needs_order = ordered(names) if ordered else [False] * len(names)
    learned: dict[int, Column] = {}

    def learn(j: int, cells: Cells) -> np.ndarray:
        flag = flags[j]
        in_doubt = flag is None and needs_order[j]
        if in_doubt and pd.api.types.infer_dtype(cells) == "boolean":
            flag = False
        learned[j], codes = Column.learn(names[j], cells, flag)
        return codes

    values = _encode(data, [j for j, flag in enumerate(flags) if flag], learn)
    schema = tuple([learned.get(j) or Column(name) for j, name in enumerate(names)])
    unread = _unread(schema, reads)
    read = _encode(values, unread, _zeros) if unread else values
    if _check_finite(read, schema) >= MAX_EXACT and hasattr(data, "columns"):
        for column, cells in zip(schema, columns_of(data), strict=True):
            if column.kind == "number":
                inspect_integers(column.name, cells)
    return values, schema


def encode_columns(
    estimator: Any,
    X: Any,
    schema: Schema,
    *,
    reads: Reads | None = None,
    keep_sparse: bool = False,
) -> Any:
    """Encode X as ``learn_columns`` did, after checking that it has its columns."""
    data = _as_table(X, keep_sparse)
    _check_names(estimator, data, _labels(X, data), schema)
    unread = set(_unread(schema, reads))

    def encode(j: int, cells: Cells) -> np.ndarray:
        return _zeros(j, cells) if j in unread else schema[j].encode(cells)

    coded = [j for j, column in enumerate(schema) if column.kind != "number"]
    values = _encode(data, sorted(unread.union(coded)), encode, learning=False)
    _check_finite(values, schema)
    return values


def _as_table(X: Any, keep_sparse: bool) -> Any:
    return as_csr(X) if keep_sparse and sparse.issparse(X) else as_array_or_own_frame(X)


def _encode(
    data: Any,
    positions: list[int],
    encode: Callable[[int, Cells], np.ndarray],
    *,
    learning: bool = True,
) -> Any:
    """Take numbers as they are; ``encode`` other columns and those at ``positions``."""
    if sparse.issparse(data):
        return recode_columns(data, positions, encode)
    values, others = split_numbers(data, positions, learning=learning)
    for j, cells in others.items():
        values[:, j] = encode(j, cells)
    return values


def _unread(schema: Schema, reads: Reads | None) -> list[int]:
    return [j for j, column in enumerate(schema) if not reads(column)] if reads else []


def _zeros(j: int, cells: Cells) -> np.ndarray:
    return np.zeros(len(cells))


def _check_finite(values: Any, schema: Schema) -> float:
    """Refuse infinity, and return the largest absolute value."""
    stored = values.data if sparse.issparse(values) else values
    highest = np.fmax.reduce(stored, axis=None, initial=0.0)  # which skips NaN
    largest = max(highest, -np.fmin.reduce(stored, axis=None, initial=0.0))
    if largest == np.inf:
        rows, columns = (abs(values) == np.inf).nonzero()
        raise ValueError(
            f"Column {schema[columns[0]].name!r} holds infinity, first in row "
            f"{rows[0]}. Replace it with a finite number, or with NaN to mark it as "
            "missing."
        )
    return largest


def _labels(X: Any, data: Any) -> list[Any]:
    """Return the column names that X came with, of whatever type; none for an array."""
    labels = getattr(data, "columns", [])
    if X is not data and not hasattr(X, "columns"):
        return []
    if not isinstance(labels, pd.Index):
        return labels
    # For text, that is quicker than the general way.
    return as_list(labels.array) if is_text(labels) else labels.tolist()


def _record_names(estimator: Any, data: Any, labels: list[Any]) -> None:
    """Do as ``validate_data`` does, which takes longer than reading a small table."""
    types = set(map(type, labels))
    if types == {str}:
        estimator.feature_names_in_ = np.array(labels, dtype=object)
    elif str in types:
        validate_data(estimator, data, skip_check_array=True)  # for its error
    else:
        vars(estimator).pop("feature_names_in_", None)
    estimator.n_features_in_ = data.shape[1]


def _check_names(estimator: Any, data: Any, labels: list[Any], schema: Schema) -> None:
    """Compare the columns with those of fit. scikit-learn words any difference."""
    fitted = getattr(estimator, "feature_names_in_", None)
    if fitted is not None and labels == list(fitted):
        return
    if fitted is not None or str in map(type, labels) or data.shape[1] != len(schema):
        named = data if labels else np.broadcast_to(0, data.shape)
        validate_data(estimator, named, skip_check_array=True, reset=False)
    if labels:  # scikit-learn checks only names that are text
        names, known = list(map(str, labels)), [column.name for column in schema]
        if names != known and sorted(names) == sorted(known):
            raise ValueError(f"X has the columns {names}, but fit had them as {known}.")


def _listed(categorical_features: Any, names: list[str]) -> Sequence[bool | None]:
    """Say for each column whether the user calls it categorical (None: by its type)."""
    if isinstance(categorical_features, str):
        return [None] * len(names)
    listed = np.asarray([] if categorical_features is None else categorical_features)
    if listed.dtype == bool:
        if listed.shape != (len(names),):
            raise ValueError(
                f"categorical_features is a mask of {listed.size} entries, but X has "
                f"{len(names)} columns."
            )
        return listed.tolist()
    keys: Sequence[Any] = range(len(names)) if listed.dtype.kind in "iu" else names
    wanted = set(listed.tolist())
    if unknown := sorted(wanted.difference(keys), key=str):
        raise ValueError(f"categorical_features lists {unknown}, which X lacks.")
    return [key in wanted for key in keys]
