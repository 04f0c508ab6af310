"""Bring any supported input to one of two forms: a numeric array or a pandas frame."""

from collections.abc import Iterator
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import check_array

from skdtx._core.cells import Cells, as_cells, from_arrow_dictionary
from skdtx._core.limits import check_size, has_long_integers


def as_array_or_frame(X: Any) -> np.ndarray | pd.DataFrame:
    """Return X as a 2-D float64 array if it is all numbers, else as a pandas frame."""
    if nw.dependencies.is_dask_dataframe(X):
        raise TypeError(
            "X is a Dask DataFrame, which only PChanceTreeClassifier, "
            "PChanceTreeRegressor and the transformers take, to fit, predict or "
            "transform. Here, pass rows that fit in memory: X.compute(), or a sample."
        )
    if len(shape := getattr(X, "shape", ())) == 2:
        check_size(*shape, sparse=sparse.issparse(X))
    if isinstance(X, pd.DataFrame) or nw.dependencies.is_into_dataframe(X):
        return _as_frame(X)
    if hasattr(X, "collect"):
        raise TypeError("X is a lazy frame. Call its collect() first.")
    if isinstance(X, list | tuple) and np.asarray(X).dtype.kind in "US":
        X = np.asarray(X, dtype=object)  # or numbers beside text would become text
    if isinstance(X, np.ma.MaskedArray):
        X = np.where(np.ma.getmaskarray(X), np.nan, X.data)
    if not (type(X) is np.ndarray and X.ndim == 2 and X.size and X.dtype.kind in "fiu"):
        X = check_array(X, accept_sparse=True, dtype=None, ensure_all_finite=False)
    if sparse.issparse(X):
        return _as_dense(X)
    if X.dtype.kind == "f" or (X.dtype.kind in "iu" and not has_long_integers(X)):
        return X.astype(np.float64, copy=False)
    return pd.DataFrame(X, columns=default_names(X.shape[1]))


def default_names(n_columns: int) -> list[str]:
    """Return the names of the columns of an array."""
    return [f"x{j}" for j in range(n_columns)]


def split_numbers(
    data: np.ndarray | pd.DataFrame, positions: list[int]
) -> tuple[np.ndarray, dict[int, Cells]]:
    """Return a float64 array with the plain numbers, and the other columns' cells.

    The columns at ``positions`` count among the others. If there are none, the array
    may be the data's own.
    """
    if isinstance(data, np.ndarray):
        values = np.array(data, order="F") if positions else data
        return values, {j: data[:, j] for j in positions}
    blocks = list(_blocks(data))
    if len(blocks) == 1 and not positions and _holds_numbers(block := blocks[0][1]):
        return np.asfortranarray(block.T, dtype=np.float64), {}
    columns, others, wanted = np.empty(data.shape[::-1]), {}, set(positions)
    for place, block in blocks:
        if block.ndim == 1:
            others[place[0]] = as_cells(block)
        elif not _holds_numbers(block):
            others.update(zip(place, block, strict=True))
        else:
            columns[place.indexer] = block
            if wanted and not wanted.isdisjoint(place):
                others.update({j: block[i] for i, j in enumerate(place) if j in wanted})
    return columns.T, others


def columns_of(frame: pd.DataFrame) -> list[Cells]:
    """Return the array of each column, of whatever type it is."""
    columns: dict[int, Cells] = {}
    for place, block in _blocks(frame):
        columns.update(zip(place, block if block.ndim == 2 else [block], strict=True))
    return [columns[j] for j in range(len(columns))]


def _blocks(frame: pd.DataFrame) -> Iterator[tuple[Any, Cells]]:
    """Yield the arrays that a frame is stored in, each with its columns' positions.

    An array is one column, or has a row for each of several. This is our one use of
    pandas' internals: every public way builds a Series or a frame for each array, which
    takes longer than all the rest of reading a small table.
    """
    return ((block.mgr_locs, block.values) for block in frame._mgr.blocks)


def _holds_numbers(block: Cells) -> bool:
    return isinstance(block, np.ndarray) and block.dtype.kind in "fiu"


def _as_dense(X: Any) -> np.ndarray:
    try:
        return X.astype(np.float64).toarray(order="F")
    except MemoryError as error:
        n_rows, n_columns = X.shape
        raise ValueError(
            f"This sparse input is made dense, and its {n_rows:,} x {n_columns:,} "
            f"cells need {8e-9 * n_rows * n_columns:.1f} GB, more than is free. "
            "Select fewer columns or pass fewer rows."
        ) from error


def _as_frame(X: Any) -> pd.DataFrame:
    if not isinstance(X, pd.DataFrame):
        X = _to_pandas(X)
    if 0 in X.shape:
        raise ValueError(f"X needs at least one row and one column; got {X.shape}.")
    if X.columns.has_duplicates:
        repeated = X.columns[X.columns.duplicated()][0]
        raise ValueError(f"X has more than one column named {repeated!r}.")
    return X


def _to_pandas(X: Any) -> pd.DataFrame:
    types = set(X.dtypes) if nw.dependencies.is_polars_dataframe(X) else set()
    if len(types) == 1 and types.pop().is_float():
        return pd.DataFrame(X.to_numpy(), columns=X.columns, copy=False)
    columns = nw.from_native(X, eager_only=True).iter_columns()
    return pd.DataFrame({c.name: _convert(c) for c in columns}, copy=False)


def _convert(column: nw.Series) -> pd.Series | np.ndarray:
    """Convert a polars or Arrow column; their own converters would need pyarrow."""
    dtype = column.dtype
    if dtype.is_numeric() and dtype not in (nw.Int128, nw.UInt128):  # not in NumPy
        return column.to_numpy()
    if dtype == nw.Categorical and column.implementation.is_pyarrow():
        return pd.Series(from_arrow_dictionary(column.to_native()))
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
