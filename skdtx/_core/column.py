"""One input column: what kind it is, and how its cells become float64."""

import math
from dataclasses import dataclass
from datetime import timezone, tzinfo
from functools import cached_property
from typing import Any, Literal
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from skdtx._core.state import VersionedRecord
from skdtx._core.suspects import (
    inspect_integers,
    inspect_text,
    spellings,
    warn_if_misspelt,
)

Kind = Literal["number", "date", "duration", "ordinal", "nominal"]

_MICROSECOND = np.timedelta64(1, "us")
_EPOCH = np.datetime64(0, "us")
_KINDS_BY_DTYPE: dict[str, Kind] = {
    **dict.fromkeys("fiu", "number"),
    "M": "date",
    "m": "duration",
}
_KINDS_BY_CONTENT: dict[str, Kind] = {
    **dict.fromkeys(
        ["integer", "floating", "mixed-integer-float", "decimal"], "number"
    ),
    **dict.fromkeys(["date", "datetime", "datetime64", "period"], "date"),
    **dict.fromkeys(["timedelta", "timedelta64"], "duration"),
}


@dataclass(frozen=True)
class Column(VersionedRecord):
    """How a column was read in ``fit``.

    A date is encoded as microseconds since 1970 (in UTC if it has a ``time_zone``), a
    duration as microseconds, and a category as its position in ``levels``. Missing
    cells and unseen categories are NaN. Only nominal columns are split by subset.
    """

    name: str
    kind: Kind = "number"
    levels: tuple[Any, ...] = ()
    time_zone: str | None = None

    @classmethod
    def infer(cls, cells: pd.Series, categorical: bool | None = None) -> "Column":
        """Describe a column. ``categorical`` overrules its type, where that can be."""
        name = str(cells.name)
        if hasattr(
            getattr(cells.dtype, "pyarrow_dtype", None), "ordered"
        ):  # categories
            cells = cells.array.__arrow_array__().to_pandas().rename(name)
        dtype = cells.dtype
        if dtype.kind == "c":
            raise ValueError(f"Complex data not supported, in column {name!r}.")
        if isinstance(dtype, pd.CategoricalDtype) and not categorical:
            if dtype.ordered:
                return cls(name, "ordinal", _portable(_plain(dtype.categories)))
            if categorical is None:
                return cls(name, "nominal", _sorted_levels(cells))
            cells = cells.astype(object)
        kind = _kind_of(cells)
        if categorical is False and pd.api.types.infer_dtype(cells) == "boolean":
            return cls(name)
        if categorical or kind == "nominal":
            if not categorical:
                inspect_text(name, *_factorize(cells))
            return cls(name, "nominal", _sorted_levels(cells))
        if dtype.kind in "iu":
            inspect_integers(name, cells)
        zone = _as_dates(cells).dt.tz if kind == "date" else None
        return cls(name, kind, time_zone=None if zone is None else zone_name(zone))

    def encode(self, cells: pd.Series) -> np.ndarray:
        """Return the cells as float64."""
        if cells.isna().all():
            return np.full(len(cells), np.nan)
        if self.kind in ("nominal", "ordinal"):
            return self._encode_levels(cells)
        if cells.dtype.kind == "O" and not isinstance(cells.dtype, pd.PeriodDtype):
            cells = cells.astype(object)  # categories, and Arrow's decimals
        found = _kind_of(cells)
        if found not in (self.kind, "nominal"):
            raise self._changed(self.kind, f"{found}s")
        try:
            if self.kind == "number":
                return pd.to_numeric(cells).to_numpy(np.float64, na_value=np.nan)
            if self.kind == "duration":
                return pd.to_timedelta(cells).to_numpy("m8[us]") / _MICROSECOND
            dates = _as_dates(cells)
        except (TypeError, ValueError, OverflowError) as error:
            raise self._changed(self.kind, f"something else ({error})") from error
        if (dates.dt.tz is None) != (self.time_zone is None):
            raise self._changed(
                "naive date" if self.time_zone is None else "time-zone-aware date",
                "dates without a time zone" if self.time_zone else "dates with one",
            )
        return (dates.to_numpy("M8[us]") - _EPOCH) / _MICROSECOND

    def decode(self, threshold: float) -> Any:
        """Return a threshold in the column's own terms: ``x <= it`` means the same."""
        if self.kind == "number" or not np.isfinite(threshold):
            return threshold
        whole = math.floor(threshold)
        if self.kind == "ordinal":
            return self.levels[whole]
        if self.kind == "duration":
            return pd.Timedelta(whole * _MICROSECOND)
        instant = pd.Timestamp(_EPOCH + whole * _MICROSECOND)
        if self.time_zone is None:
            return instant
        return in_zone(instant.tz_localize("UTC"), self.time_zone)

    @cached_property
    def _codes(self) -> dict[Any, float]:
        return {level: float(code) for code, level in enumerate(self.levels)}

    @cached_property
    def _spellings(self) -> dict[str, Any]:
        return spellings(self.levels)

    def _encode_levels(self, cells: pd.Series) -> np.ndarray:
        positions, distinct = _factorize(cells)
        unseen = [value for value in distinct if value not in self._codes]
        if self.levels and len(unseen) == len(distinct):
            was_text, is_text = _has_text(self.levels), _has_text(distinct)
            if was_text != is_text:
                was = "text value" if was_text else "non-text value"
                raise self._changed(was, f"values such as {distinct[0]!r}")
        if unseen:
            warn_if_misspelt(self.name, unseen, self._spellings)
        # A missing cell has position -1, which finds the NaN at the end.
        codes = [self._codes.get(value, np.nan) for value in distinct] + [np.nan]
        return np.array(codes)[positions]

    def _changed(self, was: str, now: str) -> ValueError:
        return ValueError(
            f"Column {self.name!r} held {was}s in fit, but now holds {now}."
        )


def _kind_of(cells: pd.Series) -> Kind:
    if cells.dtype.kind in _KINDS_BY_DTYPE:
        return _KINDS_BY_DTYPE[cells.dtype.kind]
    content = pd.api.types.infer_dtype(cells.dropna())
    return _KINDS_BY_CONTENT.get(content, "nominal")


def _as_dates(cells: pd.Series) -> pd.Series:
    if isinstance(cells.dtype, pd.PeriodDtype):
        return cells.dt.start_time
    if isinstance(cells.dtype, pd.ArrowDtype):
        cells = cells.astype(object)
    zones = set()
    if cells.dtype == object:
        zones = {str(getattr(cell, "tzinfo", None)) for cell in cells.dropna()}
    if len(zones) > 1 and "None" in zones:
        raise ValueError(
            f"Column {cells.name!r} mixes dates with and without a time zone."
        )
    # Only ISO text is read: 01/02/2024 could be either of two days.
    return pd.to_datetime(cells, format="ISO8601", utc=len(zones) > 1)


def _factorize(cells: pd.Series) -> tuple[np.ndarray, tuple[Any, ...]]:
    try:
        positions, distinct = pd.factorize(cells)
    except (TypeError, NotImplementedError) as error:
        raise TypeError(
            f"Column {cells.name!r} cannot be read ({error}): each cell of the X "
            "argument must be a string, a date, a boolean or a number."
        ) from error
    return positions, _plain(distinct)


def _plain(values: pd.Index) -> tuple[Any, ...]:
    return tuple(v.item() if isinstance(v, np.generic) else v for v in values.tolist())


def _sorted_levels(cells: pd.Series) -> tuple[Any, ...]:
    """Sort, so that codes, and so ties, do not depend on the order of the rows."""
    levels = _portable(_factorize(cells)[1])
    try:
        return tuple(sorted(levels))
    except TypeError:
        return tuple(sorted(levels, key=repr))


def _has_text(values: tuple[Any, ...]) -> bool:
    return any(isinstance(value, str) for value in values)


def zone_name(zone: tzinfo) -> str:
    """Return a name that pandas reads back; UTC, for a zone that has none."""
    if isinstance(zone, timezone):
        return str(timezone(zone.utcoffset(None)))
    return getattr(zone, "key", None) or getattr(zone, "zone", None) or "UTC"


def in_zone(instant: pd.Timestamp, zone: str) -> pd.Timestamp:
    """Use Python's own zones: a pickle of those that pandas 2 picks needs pytz."""
    return instant.tz_convert(zone if zone.startswith("UTC") else ZoneInfo(zone))


def _portable(value: Any) -> Any:
    """Return categories that unpickle under any version of pandas."""
    if type(value) is tuple:
        return tuple(map(_portable, value))
    if isinstance(value, pd.Interval):
        return pd.Interval(_portable(value.left), _portable(value.right), value.closed)
    if isinstance(value, pd.Timestamp) and value.tz is not None:
        return in_zone(value, zone_name(value.tz))
    return value
