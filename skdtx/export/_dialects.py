"""How each database spells names, values and conditions, so that they match exactly."""

import datetime as dt
import math
from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from itertools import pairwise
from typing import Any
from uuid import UUID

import numpy as np
import pandas as pd

from skdtx._core.column import Column
from skdtx._model.conditions import BinCondition, Condition

_LONGEST_CHAIN = 50
_KINDS_OF_VALUE: list[tuple[Any, str]] = [
    (str | UUID | pd.Interval | pd.Period, "text"),  # as str() gives them
    (bool, "boolean"),
    (int | float | Decimal, "exact number"),
    (dt.date, "date"),
    (dt.timedelta, "duration"),
]


class Dialect:
    """Standard SQL for the ``used`` columns of a table, which has ``names``."""

    ignores_case = True  # in the names of columns
    has_durations = True
    has_typed_columns = True
    greatest, least = "GREATEST", "LEAST"
    max_bytes: float = 1e9  # of a statement

    def __init__(self, used: Sequence[Column], names: Sequence[str]) -> None:
        if self.ignores_case:
            _refuse_lookalikes(used, names)
        self._operands = {column: self._operand(column) for column in used}

    def condition(self, condition: Condition | BinCondition) -> str:
        """Return SQL that is true where a condition holds, else false or NULL."""
        column = condition.column
        x = self._operands[column]
        if column.kind in ("nominal", "ordinal"):
            tests = [self._membership(x, column, *condition.listed())]
        elif isinstance(condition, BinCondition):
            tests = self._bins(x, condition)
        else:
            tests = [self._range(x, condition)]
        tests = [test for test in tests if test] + [f"{x} IS NULL"] * condition.missing
        return f"({join(' OR ', tests)})" if len(tests) > 1 else [*tests, "1 = 0"][0]

    def number(self, column: Column) -> str:
        """Return a numeric column as float64, or NULL where it is missing."""
        return self._operands[column]

    def finish(self, expression: str) -> str:
        """Return a whole expression as the database takes it."""
        return expression

    def label_of_highest(self, scores: list[str], labels: list[str]) -> str:
        """Return the first label whose score is the highest."""
        highest = scores
        while len(highest) > 1:
            groups = (", ".join(group) for group in _groups(highest))
            highest = [f"{self.greatest}({group})" for group in groups]
        arms = map("WHEN {} THEN {}".format, scores[:-1], labels)
        return "\n".join([f"CASE {highest[0]}", *arms, f"ELSE {labels[-1]}", "END"])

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

    def comparison(self, sign: str, threshold: Any) -> str:
        return f"{sign} {self.literal(threshold)}"

    def name(self, name: str) -> str:
        return '"' + name.replace('"', '""') + '"'

    def text(self, text: str) -> str:
        return "'" + text.replace("'", "''") + "'"

    def boolean(self, value: bool) -> str:
        return "TRUE" if value else "FALSE"

    def real(self, number: float) -> str:
        return repr(number)

    def infinity(self, number: float) -> str:
        return f"CAST('{number}' AS DOUBLE PRECISION)"

    def instant(self, instant: pd.Timestamp) -> str:
        if instant.tz is None:
            return f"TIMESTAMP '{instant}'"
        return f"TIMESTAMPTZ '{instant.tz_convert('UTC')}'"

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
        return self.read_number(x, [0, 1])

    def read_text(self, x: str, levels: Sequence[Any]) -> str:
        """Return a column as text that equals only the very same characters."""
        # The cast is for an enum, which would reject a category that it lacks.
        return f'CAST({x} AS TEXT) COLLATE "C"'

    def read_date(self, x: str) -> str:
        return x

    def read_duration(self, x: str) -> str:
        return x

    def _operand(self, column: Column, bounds: Sequence[float] = ()) -> str:
        """Return a column in the form that compares as its cells do in Python."""
        x = self.name(_without_nul(column.name))
        match _kind_of_column(column):
            case "number":
                return self.read_number(x, column.levels or bounds)
            case "flag":
                return self.read_flag(x)
            case "text":
                return self.read_text(x, column.levels)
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

    def _membership(
        self, x: str, column: Column, codes: list[int], negated: bool
    ) -> str:
        if not codes:
            return f"{x} IS NOT NULL" if negated else ""
        values = (column.levels[code] for code in codes)
        listed = ", ".join(
            self.literal(int(v) if isinstance(v, bool) else v) for v in values
        )
        return f"{x} {'NOT IN' if negated else 'IN'} ({listed})"

    def _bins(self, x: str, condition: BinCondition) -> list[str]:
        """Return tests of which one must hold: intervals, and special values."""
        column, (barred, added) = condition.column, condition.exceptions()

        def among(operator: str, specials: np.ndarray) -> list[str]:
            values = specials.tolist()
            listed = ", ".join(self.literal(column.decode(v)) for v in values)
            test = f"{self._operand(column, values)} {operator} ({listed})"
            return [test] if values else []

        return among("IN", added) + [
            " AND ".join(
                [self._range(x, one), *among("NOT IN", barred[one.admits(barred)])]
            )
            for one in condition.intervals()
        ]

    def _range(self, x: str, condition: Condition) -> str:
        if condition.low >= condition.high:
            return ""
        column, tests = condition.column, []
        for sign, bound in (">", condition.low), ("<=", condition.high):
            if math.isfinite(bound):
                test = self.comparison(sign, column.decode(bound))
                tests.append(f"{self._operand(column, [bound])} {test}")
        return " AND ".join(tests) or f"{x} IS NOT NULL"


class PostgreSQL(Dialect):
    ignores_case = False

    def text(self, text: str) -> str:
        # An E string reads the same whatever standard_conforming_strings is set to.
        quoted = super().text(text)
        return "E" + quoted.replace("\\", "\\\\") if "\\" in text else quoted

    def duration(self, length: pd.Timedelta) -> str:
        # Up to version 14, each field must fit in 32 bits. Each has its own sign, so
        # that IntervalStyle cannot matter.
        days, seconds, micros = length.days, length.seconds, length.microseconds
        return f"INTERVAL '{days:+} days +{seconds}.{micros:06} seconds'"

    def real_result(self, expression: str) -> str:
        return f"CAST({expression} AS DOUBLE PRECISION)"

    def read_number(self, x: str, constants: Sequence[float]) -> str:
        """Read a number as the driver did that supplied the constants.

        Most drivers parse the server's text, and so get 0.2 from the ``real`` that a
        cast, or a driver that reads binary, turns into 0.20000000298.
        """
        text = f"CAST({x} AS TEXT)"
        if set(constants) <= {0, 0.5, 1}:  # it may be a boolean, which has no cast
            x = f"replace(replace({text}, 'true', '1'), 'false', '0')"
        elif not any(map(_came_from_float32, constants)):
            x = text
        return super().read_number(x, constants)

    def read_text(self, x: str, levels: Sequence[Any]) -> str:
        if any(str(level).endswith(" ") for level in levels):
            # Drivers keep the padding of a char(n), which a cast would strip.
            x = f"CASE WHEN {x} IS NOT NULL THEN concat({x}) END"
        return super().read_text(x, levels)

    def read_duration(self, x: str) -> str:
        # A year is 365 days to psycopg, but 360 in a comparison.
        return f"({x} + EXTRACT(YEAR FROM {x}) * INTERVAL '5 days')"


class DuckDB(Dialect):
    def label_of_highest(self, scores: list[str], labels: list[str]) -> str:
        # DuckDB would compute the operand of a CASE again for each WHEN.
        entries = (
            f"{{'score': {score}, 'rank': {-k}, 'label': {label}}}"
            for k, (score, label) in enumerate(zip(scores, labels, strict=True))
        )
        return "list_sort([" + ",\n".join(entries) + "])[-1].label"

    def comparison(self, sign: str, threshold: Any) -> str:
        if isinstance(threshold, pd.Timestamp):
            # DuckDB may hold nanoseconds, which the tree drops.
            sign = {"<=": "<", ">": ">="}[sign]
            threshold += pd.Timedelta(np.timedelta64(1, "us"))
        return super().comparison(sign, threshold)

    def real(self, number: float) -> str:
        # With no exponent it would be a DECIMAL, whose conversion is not exact.
        text = repr(number)
        return text if "e" in text else f"{text}e0"


class SQLite(Dialect):
    has_durations = False
    has_typed_columns = False
    greatest, least = "max", "min"

    def name(self, name: str) -> str:
        # In double quotes, a column that the table lacks would be taken as text.
        return "`" + name.replace("`", "``") + "`"

    def boolean(self, value: bool) -> str:
        return str(int(value))

    def real(self, number: float) -> str:
        """Return a constant that survives SQLite's slightly inexact parser."""
        if 0 < abs(number) < 1e-280:
            return f"({self.real(number * 2.0**200)} / {self.real(2.0**200)})"
        error = abs(Fraction(repr(number)) - Fraction(number))
        safe = error <= Fraction(math.ulp(math.nextafter(number, 0))) * Fraction(9, 20)
        return repr(number) if safe else f"{number:.17e}"

    def infinity(self, number: float) -> str:
        return "9e999" if number > 0 else "-9e999"

    def instant(self, instant: pd.Timestamp) -> str:
        utc = instant if instant.tz is None else instant.tz_convert(None)
        return self.text(utc.isoformat(" ", "microseconds"))

    def read_number(self, x: str, constants: Sequence[float]) -> str:
        # An imported file leaves '' for a missing number, which would be cast to 0.
        return f"CAST(NULLIF({x}, '') AS REAL)"

    def read_flag(self, x: str) -> str:
        return x

    def read_text(self, x: str, levels: Sequence[Any]) -> str:
        return f"{x} COLLATE BINARY"

    def read_date(self, x: str) -> str:
        """Bring ISO text to UTC, in the spelling of ``instant``.

        datetime() knows only offsets such as +01:00, and would round the microseconds.
        So it gets the clock time alone, and the opposite of the offset to add to it.
        """
        offset = f"ltrim(substr({x}, 11), 'T 0123456789:.')"
        clock = f"substr({x}, 1, min(19, length({x}) - length({offset})))"
        sign = f"substr('-+', 1 + (substr({x}, 11) GLOB '*-*'), 1)"
        hours, minutes = f"substr({offset}, 2, 2)", f"ltrim(substr({offset}, 4), ':')"
        shift = f"printf('%s%02d:%02d', {sign}, {hours}, {minutes})"
        fraction = f"printf('%.6f', substr({x}, instr({x} || '.', '.'), 7))"
        return f"datetime({clock}, {shift}) || substr({fraction}, 2)"


def join(operator: str, operands: list[str]) -> str:
    """Join operands, in brackets if they are many: databases limit a chain's depth."""
    while len(operands) > _LONGEST_CHAIN:
        operands = [f"({operator.join(group)})" for group in _groups(operands)]
    return operator.join(operands)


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


def _came_from_float32(number: float) -> bool:
    """Say whether a number is long in decimal but short in binary.

    So are most float32 values, and the thresholds between them, which have a few bits
    more and are rounded to 14 digits.
    """
    if float(f"{number:.9g}") == number:
        return False
    bits = math.frexp(number)[0] * 2**28
    return math.isclose(bits, round(bits), rel_tol=1e-13)


def _without_nul(text: str) -> str:
    if "\0" in text:
        raise ValueError(f"{text!r} holds a NUL character, which SQL text cannot.")
    return text


def _refuse_lookalikes(used: Sequence[Column], names: Sequence[str]) -> None:
    spellings: dict[bytes, list[str]] = {}
    for name in names:  # as bytes, since only ASCII letters are folded
        spellings.setdefault(name.encode().lower(), []).append(name)
    for column in used:
        if len(alike := spellings[column.name.encode().lower()]) > 1:
            raise ValueError(
                f"The columns {alike} differ only in case, which this database "
                "ignores. Rename one, and fit again."
            )
