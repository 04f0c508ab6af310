"""Names, values and conditions in standard SQL, spelt so that they match exactly."""

import datetime as dt
import math
from collections.abc import Callable, Sequence
from decimal import Decimal
from itertools import pairwise
from typing import Any
from uuid import UUID

import numpy as np
import pandas as pd

from skdtx._data.cells import python_values
from skdtx._data.column import Column
from skdtx._model.conditions import BinCondition, Condition

_LONGEST_CHAIN = 50
_KINDS_OF_VALUE: list[tuple[Any, str]] = [
    (str | UUID | pd.Interval | pd.Period, "text"),  # as str() gives them
    (bool, "boolean"),
    (int | float | Decimal, "exact number"),
    (dt.date, "date"),
    (dt.timedelta, "duration"),
]

# Named values. Those of a stage may use the table's columns, and earlier stages.
Stages = list[dict[str, str]]


class Dialect:
    """Standard SQL for a table whose columns have ``names``."""

    ignores_case = True  # in the names of columns
    has_booleans = True  # or else its flags are numbers already
    has_durations = True
    has_time_zones = True
    has_typed_columns = True
    casts_dates = True  # or else text compares as it is
    quotes = '""'  # around a name
    double = "DOUBLE PRECISION"
    timestamps = "TIMESTAMP", "TIMESTAMPTZ"  # without a time zone, and with one
    greatest, least, ln = "GREATEST", "LEAST", "LN"
    lateral = ",\n"  # joins a row that may use those before it
    longest_plain = math.inf  # characters; a longer expression reads each cell once
    max_bytes: float = 1e9  # of a statement

    def __init__(self, names: Sequence[str]) -> None:
        self.prefix = "skdtx_"  # of our own names, which must hide no column
        while any(name.lower().startswith(self.prefix) for name in names):
            self.prefix += "_"
        self.mark: Callable[[str], str] = str  # gives what stands for an operand
        self._spellings: dict[bytes, list[str]] = {}
        for name in names:  # as bytes, since only ASCII letters are folded
            self._spellings.setdefault(name.encode().lower(), []).append(name)
        # By identity, since a column's hash reads all its categories.
        self._operands: dict[int, tuple[Column, str]] = {}

    def condition(self, condition: Condition | BinCondition) -> str:
        """Return SQL that is true where a condition holds, else false or NULL."""
        column = condition.column
        x = self.operand(column)
        if column.has_categories:
            tests = [self._membership(x, column, *condition.listed())]
        elif isinstance(condition, BinCondition):
            tests = self._bins(x, condition)
        else:
            tests = [self._range(x, condition)]
        tests = [test for test in tests if test] + [f"{x} IS NULL"] * condition.missing
        return f"({join(' OR ', tests)})" if len(tests) > 1 else [*tests, "1 = 0"][0]

    def operand(self, column: Column) -> str:
        """Return a column in the form that compares as its cells do in Python."""
        if id(column) not in self._operands:
            self._operands[id(column)] = column, self._operand(column)
        return self.mark(self._operands[id(column)][1])

    def finish(self, stages: Stages, body: str) -> str:
        """Return one expression, which computes the stages and then the body."""
        return self.let(stages, body) if stages else body

    def let(self, stages: Stages, body: str) -> str:
        rows = (
            f"{self.row(stage)} AS {self.prefix}{k}" for k, stage in enumerate(stages)
        )
        return f"(SELECT {body}\nFROM {self.lateral.join(rows)})"

    def row(self, values: dict[str, str]) -> str:
        """Return a table of one row."""
        return f"(SELECT {named(values)})"

    def reference(self, stage: int, name: str) -> str:
        return f"{self.prefix}{stage}.{name}"

    def highest(self, values: list[str]) -> str:
        while len(values) > 1:
            groups = (", ".join(group) for group in _groups(values))
            values = [f"{self.greatest}({group})" for group in groups]
        return values[0]

    def label_of_highest(self, scores: list[str], labels: list[str]) -> str:
        """Return the first label whose score is the highest."""
        arms = map("WHEN {} THEN {}".format, scores[:-1], labels)
        lines = [f"CASE {self.highest(scores)}", *arms, f"ELSE {labels[-1]}", "END"]
        return "\n".join(lines)

    def rounded(self, x: str) -> str:
        return f"ROUND({x})"

    def literal(self, value: Any) -> str:
        """Return a category, label or threshold as a constant."""
        match _kind_of(value):
            case "text":
                return self.text(_without_nul(str(value)))
            case "boolean":
                return self.boolean(value)
            case "exact number":
                if value in (math.inf, -math.inf):
                    return self.infinity(float(value))
                return self.real(value) if isinstance(value, float) else str(value)
            case "date":
                return self.instant(pd.Timestamp(value))
            case "duration":
                return self.duration(pd.Timedelta(value))
        raise ValueError(f"SQL has no constant for {value!r}.")

    def category(self, value: Any) -> str:
        """Return a constant to compare with a column's ``operand``."""
        return self.literal(int(value) if isinstance(value, bool) else value)

    def comparison(self, sign: str, threshold: Any) -> str:
        return f"{sign} {self.literal(threshold)}"

    def name(self, name: str) -> str:
        opening, closing = self.quotes[0], self.quotes[1]
        return opening + name.replace(closing, 2 * closing) + closing

    def text(self, text: str) -> str:
        return "'" + text.replace("'", "''") + "'"

    def boolean(self, value: bool) -> str:
        return "TRUE" if value else "FALSE"

    def real(self, number: float) -> str:
        # With no exponent it would be a DECIMAL, whose conversion is not exact.
        text = repr(number)
        return text if "e" in text else f"{text}e0"

    def infinity(self, number: float) -> str:
        return f"CAST('{number}' AS {self.double})"

    def instant(self, instant: pd.Timestamp) -> str:
        if instant.tz is None:
            return f"{self.timestamps[0]} '{instant}'"
        return f"{self.timestamps[1]} '{instant.tz_convert('UTC')}'"

    def duration(self, length: pd.Timedelta) -> str:
        return f"INTERVAL '{length // pd.Timedelta(1, 'us')} microseconds'"

    def real_result(self, expression: str) -> str:
        """Make an expression of real constants give float64."""
        return expression

    def read_number(self, x: str, constants: Sequence[float]) -> str:
        """Return a column as float64, to compare with some constants."""
        # NaN is missing to the tree, but to the database it is the largest number.
        return f"NULLIF(CAST({x} AS DOUBLE PRECISION), 'NaN')"

    def read_flag(self, x: str) -> str:
        """Return a column as 0 and 1, whether it holds booleans or numbers."""
        return self.read_number(x, [0, 1]) if self.has_booleans else x

    def read_text(self, x: str, levels: Sequence[Any]) -> str:
        """Return a column as text that equals only the very same characters."""
        # The cast is for an enum, which would reject a category that it lacks.
        return f'CAST({x} AS TEXT) COLLATE "C"'

    def read_date(self, x: str) -> str:
        return x

    def read_duration(self, x: str) -> str:
        return x

    def cast_to(self, x: str, value: pd.Timestamp | pd.Timedelta) -> str:
        """Return a column, which may be text, as the type of a date or a duration."""
        kind = self.literal(value).split()[0]
        return f"CAST({x} AS {kind})" if self.casts_dates else x

    def _operand(self, column: Column, bounds: Sequence[float] = ()) -> str:
        alike = self._spellings.get(column.name.encode().lower(), [])
        if self.ignores_case and len(alike) > 1:
            raise ValueError(
                f"The columns {alike} differ only in case, which this database "
                "ignores. Rename one, and fit again."
            )
        x = self.name(_without_nul(column.name))
        match _kind_of_column(column):
            case "number":
                return self.read_number(x, column.levels or bounds)
            case "flag":
                return self.read_flag(x)
            case "text" if column.bands is not None:
                return self._band(x, column)
            case "text":
                return self.read_text(x, column.levels)
            case "date" if not self.has_time_zones and _has_zone(column):
                raise ValueError(
                    f"Column {column.name!r} has a time zone, which this database's "
                    "dates lack. Convert it to UTC without one, and fit again."
                )
            case "date":
                return self.read_date(x)
            case "duration" if self.has_durations:
                return self.read_duration(x)
            case "duration":
                raise ValueError(
                    f"Column {column.name!r} holds durations, for which this database "
                    "has no type or agreed unit. Convert it to seconds or days, and "
                    "fit again."
                )
            case "mixed" if self.has_typed_columns:
                raise ValueError(
                    f"Column {column.name!r} mixes types of category, which a column "
                    "of this database cannot. Convert it to text, and fit again."
                )
            case "mixed":
                return self.read_text(x, column.levels)
        return x

    def _band(self, x: str, column: Column) -> str:
        """Return the text of a cell's band, whether the cell is that or a raw value."""
        bands: Any = column.bands
        end, text = bands.left[0], self.read_text(x, column.levels)
        if isinstance(end, pd.Timestamp) and (self.has_time_zones or not end.tz):
            raw = self.read_date(self.cast_to(x, end))
        elif isinstance(end, pd.Timedelta) and self.has_durations:
            raw = self.read_duration(self.cast_to(x, end))
        elif bands.left.dtype.kind in "mM":  # the database cannot hold raw values
            return text
        else:
            ends = np.append(bands.left, bands.right)
            raw = self.read_number(x, ends[np.isfinite(ends)].tolist())
        signs = ">" + "=" * bands.closed_left, "<" + "=" * bands.closed_right
        lines = [f"CASE WHEN {text} LIKE '%,%' THEN {text}"]
        for band in column.levels:
            both = np.array([band.left, band.right], object)
            tests = [
                f"{raw} {self.comparison(sign, bound)}"
                for sign, bound in zip(signs, python_values(both), strict=True)
                if bound not in (math.inf, -math.inf)
            ]
            test = " AND ".join(tests) or f"{raw} IS NOT NULL"
            lines.append(f"WHEN {test} THEN {self.category(band)}")
        return " ".join([*lines, "END"])

    def _membership(
        self, x: str, column: Column, codes: list[int], negated: bool
    ) -> str:
        if not codes:
            return f"{x} IS NOT NULL" if negated else ""
        listed = ", ".join(self.category(column.levels[code]) for code in codes)
        return f"{x} {'NOT IN' if negated else 'IN'} ({listed})"

    def _bins(self, x: str, condition: BinCondition) -> list[str]:
        """Return tests of which one must hold: intervals, and special values."""
        column, (barred, added) = condition.column, condition.exceptions()

        def among(operator: str, specials: np.ndarray) -> list[str]:
            values = specials.tolist()
            listed = ", ".join(self.literal(column.decode(v)) for v in values)
            test = f"{self.mark(self._operand(column, values))} {operator} ({listed})"
            return [test] if values else []

        tests = among("IN", added)
        for one in condition.intervals():
            left_out = among("NOT IN", barred[one.admits(barred)])
            tests.append(" AND ".join([self._range(x, one), *left_out]))
        return tests

    def _range(self, x: str, condition: Condition) -> str:
        if condition.low >= condition.high:
            return ""
        column, tests = condition.column, []
        for sign, bound in (">", condition.low), ("<=", condition.high):
            if math.isfinite(bound):
                test = self.comparison(sign, column.decode(bound))
                tests.append(f"{self.mark(self._operand(column, [bound]))} {test}")
        return " AND ".join(tests) or f"{x} IS NOT NULL"


def join(operator: str, operands: list[str]) -> str:
    """Join operands, in brackets if they are many: databases limit a chain's depth."""
    while len(operands) > _LONGEST_CHAIN:
        operands = [f"({operator.join(group)})" for group in _groups(operands)]
    return operator.join(operands)


def named(values: dict[str, str]) -> str:
    """Return values as a select list."""
    return ",\n".join(f"{value} AS {name}" for name, value in values.items())


def _groups(items: list[str]) -> list[list[str]]:
    """Part a list evenly, so that no group has one item."""
    n_groups = math.ceil(len(items) / _LONGEST_CHAIN)
    ends = [len(items) * i // n_groups for i in range(n_groups + 1)]
    return [items[start:stop] for start, stop in pairwise(ends)]


def _kind_of(value: Any) -> str | None:
    return next((k for types, k in _KINDS_OF_VALUE if isinstance(value, types)), None)


def _kind_of_column(column: Column) -> str:
    """Return the kind of a column's values, be they categories or not."""
    levels = column.levels
    if not levels:
        return column.kind
    if odd := [level for level in levels if _kind_of(level) is None]:
        raise ValueError(
            f"Column {column.name!r} has the category {odd[0]!r}, which SQL cannot "
            "express. Convert the column to text, and fit again."
        )
    if set(levels) <= {0, 1}:  # to predict, True and 1 are one category
        return "flag"
    kinds = {_kind_of(level) for level in levels}
    if kinds == {"exact number"} and any(isinstance(level, float) for level in levels):
        return "number"
    return str(kinds.pop()) if len(kinds) == 1 else "mixed"


def _without_nul(text: str) -> str:
    if "\0" in text:
        raise ValueError(f"{text!r} holds a NUL character, which SQL text cannot.")
    return text


def _has_zone(column: Column) -> bool:
    zones = (getattr(level, "tzinfo", None) for level in column.levels)
    return bool(column.time_zone or any(zones))
