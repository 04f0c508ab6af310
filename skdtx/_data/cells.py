"""The cells of one column, read as the array that pandas keeps them in."""

from datetime import datetime, tzinfo
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from skdtx._data.text import factorize_text

Cells: TypeAlias = Any  # a NumPy array, or any of pandas' extension arrays

_ARROW_TEXT = ("string", "large_string")
# How the names of the Arrow types start on which pandas can compute.
_ARROW_USUAL = ("int", "uint", "float", "double", "bool", "date", "timestamp", "dur")


class MixedZonesError(ValueError):
    """Some dates of a column have a time zone, and others have none."""


def array_of(column: pd.Series) -> Cells:
    """Return the array that a Series is kept in."""
    dtype = column.dtype
    in_numpy = isinstance(dtype, np.dtype) and dtype.kind not in "mM"
    return column.values if in_numpy else column.array


def as_cells(column: pd.Series | Cells) -> Cells:
    """Return a column as an array, of a type that the functions here can read."""
    if isinstance(column, pd.Series):
        column = array_of(column)
    if type(column.dtype) is not pd.ArrowDtype:
        return column
    name = str(column.dtype.pyarrow_dtype)
    if name in _ARROW_TEXT or name.startswith(_ARROW_USUAL):
        return column
    if name.startswith("dictionary"):
        return from_arrow_dictionary(column.__arrow_array__())
    return np.fromiter(column.__arrow_array__().to_pylist(), dtype=object)


def from_arrow_dictionary(column: Any) -> pd.Categorical:
    """Convert Arrow's categories, which unlike pandas' may repeat or be null."""
    parts = []
    for chunk in column.chunks or [column.combine_chunks()]:
        positions, levels = pd.factorize(chunk.dictionary.to_pandas())
        indices = chunk.indices.cast("int64").fill_null(-1).to_numpy()
        codes = np.append(positions, -1)[indices]
        parts.append(pd.Categorical.from_codes(codes, levels))
    return union_categoricals(parts).set_ordered(column.type.ordered)


def as_list(cells: Cells) -> list[Any]:
    """Return a few cells as Python objects."""
    if isinstance(cells, pd.arrays.ArrowExtensionArray):
        return cells.__arrow_array__().to_pylist()
    if isinstance(cells, pd.Categorical):
        levels = cells.categories.array
        return [levels[code] if code >= 0 else None for code in cells.codes.tolist()]
    return cells.tolist()


def is_text(cells: Cells) -> bool:
    """Say whether the type of some cells allows only text."""
    dtype = cells.dtype
    if isinstance(dtype, pd.ArrowDtype):
        return str(dtype.pyarrow_dtype) in _ARROW_TEXT
    return isinstance(dtype, pd.StringDtype)


def factorize(cells: Cells) -> tuple[np.ndarray, list[Any]]:
    """Return each cell's position among the distinct values, and those values.

    The position of a missing cell is -1.
    """
    if not is_text(cells):
        positions, distinct = pd.factorize(cells)
        return positions, python_values(distinct)
    if isinstance(cells, pd.arrays.ArrowExtensionArray):
        return factorize_text(cells.__arrow_array__())
    positions, distinct = pd.factorize(np.asarray(cells))
    return positions, distinct.tolist()


def python_values(values: Cells | pd.Index) -> list[Any]:
    """Return values as Python's own objects, rather than NumPy's."""
    return [v.item() if isinstance(v, np.generic) else v for v in values.tolist()]


def as_numbers(cells: Cells) -> np.ndarray:
    """Return numbers, or text that spells them, as float64."""
    if cells.dtype.kind not in "fiub":
        cells = pd.to_numeric(np.asarray(cells, dtype=object))
    if isinstance(cells, np.ndarray):
        return cells.astype(np.float64)
    return cells.to_numpy(np.float64, na_value=np.nan)


def as_durations(cells: Cells) -> np.ndarray:
    """Return durations, or text that spells them with a unit, in microseconds."""
    if isinstance(cells.dtype, pd.ArrowDtype) and cells.dtype.kind == "m":
        return cells.__arrow_array__().to_numpy().astype("m8[us]")
    if cells.dtype.kind == "m":
        return np.asarray(cells).astype("m8[us]")
    cells = np.asarray(cells, dtype=object)
    if pd.api.types.infer_dtype(cells[~(missing := pd.isna(cells))]) == "timedelta":
        return np.where(missing, "NaT", cells).astype("m8[us]")  # even of 300 years
    texts = [cell for cell in cells if isinstance(cell, str)]
    if pd.notna(pd.to_numeric(texts, errors="coerce")).any():
        raise ValueError("numbers without a unit")
    return pd.to_timedelta(cells).to_numpy("m8[us]")


def as_instants(cells: Cells) -> tuple[np.ndarray, tzinfo | None]:
    """Return dates in microseconds, in UTC if they have a time zone, and that zone."""
    dtype = cells.dtype
    if isinstance(cells, pd.arrays.DatetimeArray):
        return cells.to_numpy("M8[us]"), cells.tz
    if isinstance(dtype, pd.PeriodDtype):
        return cells.asfreq("us", "start").asi8.view("M8[us]"), None
    if isinstance(dtype, pd.ArrowDtype) and dtype.kind == "M":
        name = getattr(dtype.pyarrow_dtype, "tz", None)
        zone = pd.DatetimeTZDtype(tz=name).tz if name else None
        return cells.__arrow_array__().to_numpy().astype("M8[us]"), zone
    return _objects_as_instants(np.asarray(cells, dtype=object))


def _objects_as_instants(cells: np.ndarray) -> tuple[np.ndarray, tzinfo | None]:
    known = ~pd.isna(cells)
    if pd.api.types.infer_dtype(cells[known]) == "period":
        return as_instants(pd.PeriodIndex(cells).array)
    zones = {str(getattr(cell, "tzinfo", None)) for cell in cells[known]}
    if len(zones) > 1 and "None" in zones:
        raise MixedZonesError("mixes dates with and without a time zone")
    try:
        # Only ISO text is read: 01/02/2024 could be either of two days.
        dates = pd.to_datetime(cells, format="ISO8601", utc=len(zones) > 1)
    except pd.errors.OutOfBoundsDatetime:  # in pandas 2, before 1677 or after 2262
        stamps = [
            pd.Timestamp(datetime.fromisoformat(c) if isinstance(c, str) else c)
            for c in cells[known]
        ]
        instants = np.full(len(cells), "NaT", dtype="M8[us]")
        instants[known] = [stamp.to_datetime64() for stamp in stamps]
        return instants, stamps[0].tz
    return as_instants(dates.array)
