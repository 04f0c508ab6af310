"""One input column: what kind it is, and how its cells become float64."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import timezone, tzinfo
from functools import cached_property
from itertools import count, repeat
from typing import Any, Literal
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from skdtx._base.state import VersionedRecord
from skdtx._data.cells import (
    Cells,
    MixedZonesError,
    as_cells,
    as_durations,
    as_instants,
    as_list,
    as_numbers,
    factorize,
    is_text,
    python_values,
)
from skdtx._data.warnings import (
    inspect_text,
    inspect_unseen,
    of_another_form,
    spellings,
)

Kind = Literal["number", "date", "duration", "ordinal", "nominal"]

_FEW_CELLS = 16  # up to here, looking each up is quicker than factorizing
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
    def learn(
        cls, name: str, cells: Cells, categorical: bool | None = None
    ) -> tuple["Column", np.ndarray]:
        """Describe a column, and encode it.

        ``categorical`` overrules the column's type, where that can be.
        """
        if isinstance(cells, pd.Categorical) and not categorical:
            if cells.ordered:
                levels = _portable(tuple(python_values(cells.categories)))
                codes = np.where(cells.codes < 0, np.nan, cells.codes)
                return cls(name, "ordinal", levels), codes
            if categorical is None:
                return cls._of_levels(name, *_factorize(name, cells))
            cells = np.asarray(cells.astype(object))
        kind = _kind_of(name, cells)
        if categorical is False and pd.api.types.infer_dtype(cells) == "boolean":
            kind = "number"
        if categorical or kind == "nominal":
            positions, distinct = _factorize(name, cells)
            if not categorical:
                inspect_text(name, positions, distinct)
            return cls._of_levels(name, positions, distinct)
        try:
            values, zone = _measure(kind, cells)
        except MixedZonesError as error:
            raise ValueError(f"Column {name!r} {error}.") from None
        except (TypeError, ValueError, OverflowError) as error:
            raise ValueError(f"Column {name!r} cannot be read: {error}") from error
        return cls(name, kind, (), None if zone is None else zone_name(zone)), values

    @classmethod
    def _of_levels(
        cls, name: str, positions: np.ndarray, distinct: list[Any]
    ) -> tuple["Column", np.ndarray]:
        levels = _sorted_levels(distinct)
        codes = dict(zip(levels, count(0.0)))
        return cls(name, "nominal", levels), _look_up(codes, positions, distinct)

    @property
    def has_categories(self) -> bool:
        return self.kind in ("nominal", "ordinal")

    @property
    def n_unordered(self) -> int:
        """The number of categories among whose subsets a split is sought."""
        return len(self.levels) * (self.kind == "nominal")

    def encode(self, cells: pd.Series | Cells) -> np.ndarray:
        """Return the cells as float64."""
        cells = as_cells(cells)
        if self.has_categories:
            return self._encode_levels(cells)
        if isinstance(cells, pd.Categorical):
            cells = np.asarray(cells.astype(object))
        if self.kind == "number" and _are_boxed_numbers(cells):
            return cells.astype(np.float64)
        found = _kind_of(self.name, cells)
        if found != self.kind and pd.isna(cells).all():
            return np.full(len(cells), np.nan)
        if found not in (self.kind, "nominal"):
            raise self._changed(self.kind, f"{found}s")
        try:
            values, zone = _measure(self.kind, cells)
        except (TypeError, ValueError, OverflowError) as error:
            raise self._changed(self.kind, f"something else ({error})") from error
        if (zone is None) != (self.time_zone is None) and not np.isnan(values).all():
            raise self._changed(
                "naive date" if self.time_zone is None else "time-zone-aware date",
                "dates without a time zone" if self.time_zone else "dates with one",
            )
        return values

    def unseen(self, values: np.ndarray, cells: pd.Series | Cells) -> np.ndarray:
        """Say which cells, given also as encoded, are new categories, not missing."""
        found = np.isnan(values) & self.has_categories
        if found.any():
            unplaced = as_cells(cells)[found]
            found[found] = (
                ~np.asarray(pd.isna(unplaced))
                if self.bands is None
                else [isinstance(cell, pd.Interval) for cell in unplaced]
            )
        return found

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
        return {None: np.nan, np.nan: np.nan} | dict(zip(self.levels, count(0.0)))

    @cached_property
    def _spellings(self) -> dict[str, Any]:
        return spellings(self.levels)

    def _encode_levels(self, cells: Cells) -> np.ndarray:
        codes = self._codes
        if len(cells) <= _FEW_CELLS:
            with suppress(KeyError, TypeError):  # unseen or unreadable: see below
                return np.array([codes[cell] for cell in as_list(cells)])
        positions, distinct = _factorize(self.name, cells)
        if self.bands is not None:
            return np.append(self._band_codes(distinct), np.nan).take(positions)
        unseen = [value for value in distinct if value not in codes]
        if unseen and self.levels:
            if len(unseen) == len(distinct) and of_another_form(unseen, self.levels):
                was = "text value" if _has_text(self.levels) else "non-text value"
                raise self._changed(
                    was,
                    f"values such as {of_another_form(unseen, self.levels)[0]!r}, and "
                    f"no category such as {self.levels[0]!r}",
                )
            n_cells = int((positions >= 0).sum())
            n_strangers = n_cells if len(unseen) == len(distinct) else 0
            inspect_unseen(self.name, unseen, self._spellings, n_strangers)
        return _look_up(codes, positions, distinct)

    @cached_property
    def bands(self) -> pd.IntervalIndex | None:
        """The categories, if they are intervals that do not overlap, as of ``cut``."""
        if set(map(type, self.levels)) != {pd.Interval}:
            return None
        with suppress(TypeError, ValueError):  # of several types, or closed both ways
            bands = pd.IntervalIndex(self.levels)
            return None if bands.is_overlapping else bands
        return None

    def _band_codes(self, distinct: list[Any]) -> np.ndarray:
        """Place intervals, their text, or raw values; one outside all is missing."""
        bands: Any = self.bands
        known = self._codes | {str(band): self._codes[band] for band in self.levels}
        codes = np.array([known.get(value, np.nan) for value in distinct], dtype=float)
        if not (others := [value for value in distinct if value not in known]):
            return codes
        if set(map(type, others)) == {pd.Interval}:  # fit may not have met every band
            fits = not of_another_form([band.left for band in others], bands.left)
            if fits and not any(bands.overlaps(band).any() for band in others):
                return codes
        elif not of_another_form(others, bands.left):
            places = bands.get_indexer(pd.Index(others))
            codes[np.isnan(codes)] = np.where(places < 0, np.nan, places)
            return codes
        raise ValueError(
            f"Column {self.name!r} held bands such as {self.levels[0]} in fit, but now "
            f"holds {others[0]!r}. Pass the raw values, or cut them at the same edges."
        )

    def _changed(self, was: str, now: str) -> ValueError:
        return ValueError(
            f"Column {self.name!r} held {was}s in fit, but now holds {now}."
        )


def _look_up(
    codes: dict[Any, float], positions: np.ndarray, distinct: list[Any]
) -> np.ndarray:
    # A missing cell has position -1, which finds the NaN at the end.
    table = [*map(codes.get, distinct, repeat(np.nan)), np.nan]
    return np.array(table).take(positions)


def _kind_of(name: str, cells: Cells) -> Kind:
    if is_text(cells):
        return "nominal"
    if (letter := cells.dtype.kind) in _KINDS_BY_DTYPE:
        return _KINDS_BY_DTYPE[letter]
    if letter == "c":
        raise ValueError(f"Complex data not supported, in column {name!r}.")
    if letter == "b" or (len(cells) and isinstance(cells[0], str)):
        return "nominal"
    content = pd.api.types.infer_dtype(cells[~pd.isna(cells)])
    return _KINDS_BY_CONTENT.get(content, "nominal")


def _are_boxed_numbers(cells: Cells) -> bool:
    """Say whether cells are plain numbers held as objects, as in a transposed row."""
    if cells.dtype != object:
        return False
    return pd.api.types.infer_dtype(cells, skipna=False) in ("floating", "integer")


def _measure(kind: Kind, cells: Cells) -> tuple[np.ndarray, tzinfo | None]:
    """Return numbers, durations or dates as float64, and the time zone of dates."""
    if kind == "number":
        return as_numbers(cells), None
    if kind == "duration":
        return as_durations(cells) / _MICROSECOND, None
    instants, zone = as_instants(cells)
    return (instants - _EPOCH) / _MICROSECOND, zone


def _factorize(name: str, cells: Cells) -> tuple[np.ndarray, list[Any]]:
    try:
        return factorize(cells)
    except (TypeError, NotImplementedError) as error:
        raise TypeError(
            f"Column {name!r} cannot be read ({error}): each cell of the X "
            "argument must be a string, a date, a boolean or a number."
        ) from error


def _sorted_levels(distinct: list[Any]) -> tuple[Any, ...]:
    """Sort, so that codes, and so ties, do not depend on the order of the rows."""
    levels = [v if type(v) is str else _portable(v) for v in distinct]
    try:
        return tuple(sorted(levels))
    except TypeError:
        return tuple(sorted(levels, key=repr))


def _has_text(values: Sequence[Any]) -> bool:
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
