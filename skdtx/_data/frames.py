"""Bring any supported input to one of two forms: a numeric array or a frame."""

from typing import Any, TypeAlias

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from narwhals.dependencies import get_polars
from scipy import sparse
from sklearn.utils import check_array

from skdtx._data.cells import Cells, as_cells, from_arrow_dictionary
from skdtx._data.limits import check_size, has_long_integers
from skdtx._data.sparse import as_dense

Frame: TypeAlias = Any  # of pandas or of polars

_FLOAT = np.dtype(np.float64)
_FEW_COLUMNS = 32  # up to here, to ask each its type is quicker than to ask the frame
_FEW_ROWS = 16  # up to here, polars gives its rows more quickly than its columns

# Types of polars, by name.
_AS_OBJECTS = {"String", "Boolean"}
_IN_NUMPY = {"Float32", "Float64"} | {
    f"{kind}{bits}" for kind in ("Int", "UInt") for bits in (8, 16, 32, 64)
}
_IN_ROWS = _IN_NUMPY | _AS_OBJECTS | {"Categorical", "Enum"}


def _is_polars(X: Any) -> bool:
    """Do as narwhals' ``is_polars_dataframe`` does, in a tenth of the time."""
    return (polars := get_polars()) is not None and isinstance(X, polars.DataFrame)


def as_array_or_frame(X: Any) -> np.ndarray | pd.DataFrame:
    """Return X as a 2-D float64 array if it is all numbers, else as a pandas frame."""
    data = as_array_or_own_frame(X)
    return _to_pandas(data) if _is_polars(data) else data


def as_array_or_own_frame(X: Any) -> np.ndarray | Frame:
    """Do the same, but keep a polars frame, as converting it is slow for a few rows."""
    if isinstance(X, pd.DataFrame) or _is_polars(X):
        return _checked(X)
    if nw.dependencies.is_dask_dataframe(X):
        raise TypeError(
            "X is a Dask DataFrame, which only PChanceTreeClassifier, "
            "PChanceTreeRegressor and the transformers take, to fit, predict or "
            "transform. Here, pass rows that fit in memory: X.compute(), or a sample."
        )
    if len(shape := getattr(X, "shape", ())) == 2:
        check_size(*shape, sparse=sparse.issparse(X))
    if not isinstance(X, np.ndarray) and nw.dependencies.is_into_dataframe(X):
        return _checked(_to_pandas(X))
    if hasattr(X, "collect"):
        raise TypeError("X is a lazy frame. Call its collect() first.")
    if isinstance(X, list | tuple) and np.asarray(X).dtype.kind in "US":
        X = np.asarray(X, dtype=object)  # or numbers beside text would become text
    if isinstance(X, np.ma.MaskedArray):
        X = np.where(np.ma.getmaskarray(X), np.nan, X.data)
    if not (type(X) is np.ndarray and X.ndim == 2 and X.size and X.dtype.kind in "fiu"):
        X = check_array(X, accept_sparse=True, dtype=None, ensure_all_finite=False)
    if sparse.issparse(X):
        return as_dense(X)
    if X.dtype.kind == "f" or (X.dtype.kind in "iu" and not has_long_integers(X)):
        return X.astype(np.float64, copy=False)
    return pd.DataFrame(X, columns=default_names(X.shape[1]))


def default_names(n_columns: int) -> list[str]:
    """Return the names of the columns of an array."""
    return [f"x{j}" for j in range(n_columns)]


def split_numbers(
    data: np.ndarray | Frame, positions: list[int], *, learning: bool = True
) -> tuple[np.ndarray, dict[int, Cells]]:
    """Return a float64 array with the plain numbers, and the other columns' cells.

    The columns at ``positions`` count among the others. If there are none, the array
    may be the data's own. Unless ``learning``, cells may lose their column's type.
    """
    if isinstance(data, np.ndarray):
        values = np.array(data, order="F") if positions else data
        return values, {j: data[:, j] for j in positions}
    wanted = set(positions)
    if not (learning or isinstance(data, pd.DataFrame)) and len(data) <= _FEW_ROWS:
        types = [type(dtype).__name__ for dtype in data.dtypes]
        if _IN_ROWS.issuperset(types):
            return _split_rows(data.rows(), types, wanted)
    if not positions and (numbers := _all_numbers(data)) is not None:
        return numbers, {}
    values, others = np.empty(data.shape, order="F"), {}
    for j, cells in enumerate(columns_of(data, typed=learning)):
        if j not in wanted and _is_plain_number(cells.dtype):
            values[:, j] = cells
        else:
            others[j] = as_cells(cells)
    return values, others


def _split_rows(
    rows: list[tuple[Any, ...]], types: list[str], wanted: set[int]
) -> tuple[np.ndarray, dict[int, Cells]]:
    if not wanted and _IN_NUMPY.issuperset(types):
        return np.array(rows, np.float64, order="F"), {}
    columns, others = list(zip(*rows, strict=True)), {}
    for j, name in enumerate(types):
        if j in wanted or name not in _IN_NUMPY:
            others[j], columns[j] = np.array(columns[j], object), (0.0,) * len(rows)
    return np.array(columns, np.float64).T, others


def columns_of(frame: Frame, *, typed: bool = True) -> list[Cells]:
    """Return the array of each column. Unless ``typed``, categories may be objects."""
    if isinstance(frame, pd.DataFrame):
        # The public ways make a Series of each, which would be half of a small fit.
        return list(frame._iter_column_arrays())
    as_objects = _AS_OBJECTS if typed else _IN_ROWS
    return [_polars_cells(column, as_objects) for column in frame.get_columns()]


def _all_numbers(frame: Frame) -> np.ndarray | None:
    """Return a frame as float64, if its library is the quicker to convert it."""
    if not isinstance(frame, pd.DataFrame):
        plain = _is_one_float(frame)
        return np.asfortranarray(frame.to_numpy(), np.float64) if plain else None
    if frame.shape[1] > _FEW_COLUMNS:
        plain = all(map(_is_plain_number, frame.dtypes.tolist()))
    else:  # only if it may need no copy
        plain = all(cells.dtype == _FLOAT for cells in frame._iter_column_arrays())
    return np.asfortranarray(frame.to_numpy(np.float64)) if plain else None


def _is_one_float(polars_frame: Any) -> bool:
    return len(types := set(polars_frame.dtypes)) == 1 and types.pop().is_float()


def _is_plain_number(dtype: Any) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in "fiu"


def _polars_cells(column: Any, as_objects: set[str]) -> Cells:
    name = type(column.dtype).__name__
    if name in _IN_NUMPY:
        return column.to_numpy()
    if name in as_objects:
        return np.array(column.to_list(), dtype=object)
    return as_cells(_convert(nw.from_native(column, series_only=True)))


def _checked(X: Frame) -> Frame:
    check_size(*(shape := X.shape), sparse=False)
    if 0 in shape:
        raise ValueError(f"X needs at least one row and one column; got {shape}.")
    if isinstance(X, pd.DataFrame) and X.columns.has_duplicates:
        repeated = X.columns[X.columns.duplicated()][0]
        raise ValueError(f"X has more than one column named {repeated!r}.")
    return X


def _to_pandas(X: Any) -> pd.DataFrame:
    if _is_polars(X) and _is_one_float(X):
        return pd.DataFrame(X.to_numpy(), columns=X.columns, copy=False)
    columns = nw.from_native(X, eager_only=True).iter_columns()
    return pd.DataFrame({c.name: _convert(c) for c in columns}, copy=False)


def _convert(column: nw.Series) -> pd.Series | Cells:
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
        return pd.array(column.to_numpy())
    cells = pd.Series(column.to_list(), dtype=object)
    return cells.astype("category") if dtype == nw.Categorical else cells
