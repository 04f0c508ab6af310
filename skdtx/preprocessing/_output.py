"""Join new columns and those that pass through, in the container that is asked for."""

from typing import Any, TypeAlias

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from pandas.arrays import IntegerArray

from skdtx._core.limits import MAX_EXACT

# A new column is an array of numbers or a Categorical; one that passes is a Series.
Cells: TypeAlias = np.ndarray | pd.Categorical | pd.Series


def own_cells(X: Any, data: np.ndarray | pd.DataFrame) -> pd.DataFrame:
    """Return X as a frame, given it as read, undoing what that did to its cells."""
    if isinstance(X, list | tuple) and isinstance(data, pd.DataFrame):
        X = np.array(X, dtype=object)
    if type(X) is np.ndarray:
        return pd.DataFrame(X, dtype=object if X.dtype == object else None, copy=False)
    frame = pd.DataFrame(data, copy=False)
    for column in X if nw.dependencies.is_polars_dataframe(X) else ():
        if column.dtype.is_integer() and column.has_nulls():
            whole, missing = column.fill_null(0), column.is_null()
            frame[column.name] = IntegerArray(whole.to_numpy(), missing.to_numpy())
    return frame


def as_array(columns: list[Cells]) -> np.ndarray:
    """Return float64 if that holds every cell exactly, and objects otherwise."""
    numeric = all(map(_fits_float64, columns))
    shape = len(columns[0]), len(columns)
    out = np.empty(shape, dtype=np.float64 if numeric else object, order="F")
    for j, cells in enumerate(columns):
        if isinstance(cells, np.ndarray):
            out[:, j] = cells.astype(np.float64)
        elif numeric:
            out[:, j] = cells.to_numpy(np.float64, na_value=np.nan)
        elif cells.dtype == object:
            out[:, j] = cells
        else:  # scikit-learn knows NaN, but neither pd.NA nor NaT
            out[:, j] = np.where(cells.isna(), np.nan, _as_objects(cells))
    return out


def as_pandas(columns: list[Cells], X: Any) -> pd.DataFrame:
    """Return a frame. Columns that came from one keep their types, and X its index."""
    series = [_as_series(cells, X).reset_index(drop=True) for cells in columns]
    frame = pd.concat(series, axis=1, ignore_index=True)
    return frame.set_axis(X.index) if isinstance(X, pd.DataFrame) else frame


def as_polars(columns: list[Cells], X: Any) -> Any:
    """Return a polars frame. Columns that came from one are handed on untouched."""
    import polars as pl

    native = nw.dependencies.is_polars_dataframe(X)
    return pl.DataFrame(
        {
            str(j): X[cells.name]
            if native and isinstance(cells, pd.Series)
            else _as_polars_series(_as_series(cells, X))
            for j, cells in enumerate(columns)
        }
    )


def _fits_float64(cells: Cells) -> bool:
    if isinstance(cells, np.ndarray):
        return True
    content = pd.api.types.infer_dtype(cells)
    if content in ("integer", "integer-na", "mixed-integer-float"):
        return bool(cells.dropna().between(-MAX_EXACT, MAX_EXACT).all())
    return content in ("floating", "boolean", "empty")


def _as_objects(cells: pd.Series | pd.Categorical) -> np.ndarray:
    """Return the cells as objects; whole numbers stay so beside missing cells."""
    if not isinstance(cells.dtype, pd.CategoricalDtype):
        return cells.astype(object).to_numpy()
    cells = pd.Categorical(cells)
    return np.append(cells.categories.astype(object), np.nan)[cells.codes]


def _as_series(cells: Cells, X: Any) -> pd.Series:
    if not isinstance(cells, pd.Series):
        return pd.Series(cells, dtype=float if isinstance(cells, np.ndarray) else None)
    # Objects in any other input only hide their column's type.
    return cells if isinstance(X, pd.DataFrame) else cells.infer_objects()


def _as_polars_series(cells: pd.Series) -> Any:
    """Convert a column; polars' own converter would need pyarrow for text."""
    import polars as pl

    dtype = cells.dtype
    if isinstance(dtype, np.dtype) and dtype.kind != "O":
        return pl.from_pandas(cells)
    if isinstance(dtype, pd.CategoricalDtype):  # in polars, categories are text
        levels = [str(level) for level in dtype.categories]
        texts = np.array([*levels, None], dtype=object)[cells.cat.codes].tolist()
        return pl.Series(
            texts, dtype=pl.Enum(levels) if dtype.ordered else pl.Categorical
        )
    values = cells.astype(object).where(cells.notna(), None).tolist()
    # pandas names its nullable types as polars does, but for text and booleans.
    name = {"str": "String", "string": "String", "boolean": "Boolean"}.get(
        dtype.name, dtype.name
    )
    if name == "object" and cells.isna().all():  # how pandas 2 holds text
        name = "String"
    return pl.Series(values, dtype=getattr(pl, name, None), strict=False)
