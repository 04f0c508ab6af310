"""Bring any supported input to one of two forms: a numeric array or a pandas frame."""

from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import check_array

from skdtx._core.limits import check_size, has_long_integers


def as_array_or_frame(X: Any) -> np.ndarray | pd.DataFrame:
    """Return X as a 2-D float64 array if it is all numbers, else as a pandas frame."""
    if len(getattr(X, "shape", ())) == 2:
        check_size(*X.shape, sparse=sparse.issparse(X))
    if nw.dependencies.is_into_dataframe(X):
        return _as_frame(X)
    if hasattr(X, "collect"):
        raise TypeError("X is a lazy frame. Call its collect() first.")
    if isinstance(X, list | tuple) and np.asarray(X).dtype.kind in "US":
        X = np.asarray(X, dtype=object)  # or numbers beside text would become text
    if isinstance(X, np.ma.MaskedArray):
        X = np.where(np.ma.getmaskarray(X), np.nan, X.data)
    X = check_array(X, accept_sparse=True, dtype=None, ensure_all_finite=False)
    if sparse.issparse(X):
        return X.astype(np.float64).toarray(order="F")
    if X.dtype.kind == "f" or (X.dtype.kind in "iu" and not has_long_integers(X)):
        return X.astype(np.float64, copy=False)
    return pd.DataFrame(X, columns=default_names(X.shape[1]))


def default_names(n_columns: int) -> list[str]:
    """Return the names of the columns of an array."""
    return [f"x{j}" for j in range(n_columns)]


def _as_frame(X: Any) -> pd.DataFrame:
    if not isinstance(X, pd.DataFrame):
        columns = nw.from_native(X, eager_only=True).iter_columns()
        X = pd.DataFrame({column.name: _as_series(column) for column in columns})
    if 0 in X.shape:
        raise ValueError(f"X needs at least one row and one column; got {X.shape}.")
    if X.columns.has_duplicates:
        repeated = X.columns[X.columns.duplicated()][0]
        raise ValueError(f"X has more than one column named {repeated!r}.")
    return X


def _as_series(column: nw.Series) -> pd.Series:
    """Convert a polars or Arrow column; their own converters would need pyarrow."""
    dtype = column.dtype
    if dtype.is_numeric():
        return pd.Series(column.to_numpy())
    if dtype == nw.Categorical and column.implementation.is_pyarrow():
        return column.to_native().to_pandas()  # which keeps any order
    if isinstance(dtype, nw.Enum):
        levels = list(dtype.categories)
        return pd.Series(pd.Categorical(column.to_list(), levels, ordered=True))
    if isinstance(dtype, nw.Datetime) and dtype.time_zone:
        utc = column.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
        instants = pd.Series(utc.to_numpy()).dt.tz_localize("UTC")
        return instants.dt.tz_convert(dtype.time_zone)
    if isinstance(dtype, nw.Datetime | nw.Duration):
        return pd.Series(column.to_numpy())
    cells = pd.Series(column.to_list(), dtype=object)
    return cells.astype("category") if dtype == nw.Categorical else cells
