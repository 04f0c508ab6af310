"""Read X: learn its columns in ``fit``, and encode it by them ever after."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import validate_data

from skdtx._core.column import Column
from skdtx._core.frames import as_array_or_frame, default_names
from skdtx._core.suspects import inspect_frame

Schema = tuple[Column, ...]
Reads = Callable[[Column], bool]


def _every(column: Column) -> bool:
    return True


def learn_columns(
    estimator: Any,
    X: Any,
    categorical_features: Any = "from_dtype",
    *,
    reads: Reads = _every,
) -> tuple[np.ndarray, Schema]:
    """Return X encoded as float64, and its schema.

    Sets ``n_features_in_`` and ``feature_names_in_`` on the estimator, if one is given.
    A column for which ``reads`` is false is encoded as zeros, whatever it holds.
    """
    data = as_array_or_frame(X)
    if estimator is not None:
        validate_data(estimator, _named(X, data), skip_check_array=True)
    if isinstance(data, np.ndarray):
        names = default_names(data.shape[1])
        schema = tuple(
            Column.infer(pd.Series(data[:, j], name=name), True)
            if listed
            else Column(name)
            for j, (name, listed) in enumerate(
                zip(names, _listed(categorical_features, names), strict=True)
            )
        )
    else:
        flags = _listed(categorical_features, [str(name) for name in data.columns])
        schema = tuple(
            Column.infer(cells, listed)
            for (_, cells), listed in zip(data.items(), flags, strict=True)
        )
        inspect_frame(data)
    return _encode(data, schema, reads), schema


def encode_columns(
    estimator: Any, X: Any, schema: Schema, *, reads: Reads = _every
) -> np.ndarray:
    """Return X encoded as float64, after checking that it has the columns of fit."""
    data = as_array_or_frame(X)
    validate_data(estimator, _named(X, data), skip_check_array=True, reset=False)
    if isinstance(X, pd.DataFrame):  # scikit-learn checks only names that are text
        names, known = [str(name) for name in X], [column.name for column in schema]
        if names != known and sorted(names) == sorted(known):
            raise ValueError(f"X has the columns {names}, but fit had them as {known}.")
    return _encode(data, schema, reads)


def _named(X: Any, data: np.ndarray | pd.DataFrame) -> Any:
    """Return what scikit-learn should read names from: not ones that we made up."""
    made_up = isinstance(data, pd.DataFrame) and not hasattr(X, "columns")
    return np.broadcast_to(0, data.shape) if made_up else data


def _encode(
    data: np.ndarray | pd.DataFrame, schema: Schema, reads: Reads
) -> np.ndarray:
    as_it_is = (column.kind == "number" and reads(column) for column in schema)
    if isinstance(data, np.ndarray) and all(as_it_is):
        values = data
    else:
        values = np.empty(data.shape, order="F")
        for j, (_, cells) in enumerate(pd.DataFrame(data, copy=False).items()):
            values[:, j] = schema[j].encode(cells) if reads(schema[j]) else 0.0
    if np.isinf(values).any():
        row, j = np.argwhere(np.isinf(values))[0]
        raise ValueError(
            f"Column {schema[j].name!r} holds infinity, first in row {row}. Replace it "
            "with a finite number, or with NaN to mark it as missing."
        )
    return values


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
