"""How each database spells names, values and conditions, so that they match exactly."""

import datetime as dt
import math
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd

from skdtx._core.column import Column
from skdtx._core.tree import Tree
from skdtx._model.conditions import Condition

_KINDS_OF_VALUE: list[tuple[Any, str]] = [
    (str | pd.Interval | pd.Period, "text"),  # the last two as astype(str) gives them
    (bool, "boolean"),
    (int | float | Decimal, "exact number"),
    (dt.date, "date"),
    (dt.timedelta, "duration"),
]


class Dialect:
    """Standard SQL for the columns of one tree."""

    ignores_case = True

    def __init__(self, tree: Tree) -> None:
        used = np.unique(tree.feature[~tree.is_leaf])
        columns = [tree.schema[j] for j in used]
        if self.ignores_case:
            _refuse_lookalikes(columns, tree)
        self._operands = {column.name: self._operand(column) for column in columns}

    def condition(self, condition: Condition) -> str:
        """Return SQL that is true where a condition holds, else false or NULL."""
        column = condition.column
        x = self._operands[column.name]
        if column.kind in ("nominal", "ordinal"):
            test = self._membership(x, condition)
        else:
            test = self._range(x, condition)
        if not condition.missing:
            return test or "1 = 0"
        return f"({test} OR {x} IS NULL)" if test else f"{x} IS NULL"

    def literal(self, value: Any) -> str:
        """Return a category, label or threshold as a constant."""
        match _kind_of(value):
            case "text":
                return self.text(_without_nul(str(value)))
            case "boolean":
                return self.boolean(value)
            case "exact number":
                if not isinstance(value, float):
                    return str(value)
                return (
                    self.real(value) if math.isfinite(value) else self.infinity(value)
                )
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

    def read(self, x: str, kind: str, column: Column) -> str:
        """Return a column in the form that constants of its kind compare with."""
        if kind == "number":
            # NaN is missing to the tree, but to the database it is the largest number.
            return f"NULLIF(CAST({x} AS DOUBLE PRECISION), 'NaN')"
        if kind == "mixed":
            raise ValueError(
                f"Column {column.name!r} mixes types of category, which a column of "
                "this database cannot. Convert it to text, and fit again."
            )
        # An enum would reject a category that it does not declare.
        return f"CAST({x} AS TEXT)" if kind == "text" else x

    def _operand(self, column: Column) -> str:
        kinds = {_kind_of(level) for level in column.levels} or {column.kind}
        if None in kinds:
            odd = next(level for level in column.levels if _kind_of(level) is None)
            raise ValueError(
                f"Column {column.name!r} has the category {odd!r}, which SQL cannot "
                "express. Convert the column to text, and fit again."
            )
        kind = str(kinds.pop()) if len(kinds) == 1 else "mixed"
        return self.read(self.name(_without_nul(column.name)), kind, column)

    def _membership(self, x: str, condition: Condition) -> str:
        """List what passes or, where unseen categories pass too, what does not."""
        levels, codes = condition.column.levels, sorted(condition.codes)
        if condition.column.kind == "ordinal":
            codes = condition.admitted_codes()
            if condition.missing:
                codes = sorted(set(range(len(levels))).difference(codes))
        if not codes:
            return f"{x} IS NOT NULL" if condition.missing else ""
        listed = ", ".join(self.literal(levels[code]) for code in codes)
        return f"{x} {'NOT IN' if condition.missing else 'IN'} ({listed})"

    def _range(self, x: str, condition: Condition) -> str:
        if condition.low >= condition.high:
            return ""
        tests = [
            f"{x} {self.comparison(sign, condition.column.decode(bound))}"
            for sign, bound in ((">", condition.low), ("<=", condition.high))
            if math.isfinite(bound)
        ]
        return " AND ".join(tests) or f"{x} IS NOT NULL"


class PostgreSQL(Dialect):
    ignores_case = False

    def text(self, text: str) -> str:
        # An E string reads the same whatever standard_conforming_strings is set to.
        quoted = super().text(text)
        return "E" + quoted.replace("\\", "\\\\") if "\\" in text else quoted

    def real_result(self, expression: str) -> str:
        return f"CAST({expression} AS DOUBLE PRECISION)"


class DuckDB(Dialect):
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

    def read(self, x: str, kind: str, column: Column) -> str:
        if kind == "duration":
            raise ValueError(
                f"Column {column.name!r} holds durations, for which SQLite has no type "
                "or agreed unit. Convert it to seconds or days, and fit again."
            )
        if kind == "date":
            # datetime() brings any ISO text to UTC, but would round the microseconds.
            whole = f"substr({x}, 1, 19) || ltrim(substr({x}, 20), '.0123456789')"
            fraction = f"printf('%.6f', '0' || substr({x}, 20, 7))"
            return f"datetime({whole}) || substr({fraction}, 2)"
        return f"CAST({x} AS REAL)" if kind == "number" else x


DIALECTS = {"sqlite": SQLite, "postgresql": PostgreSQL, "duckdb": DuckDB}


def _kind_of(value: Any) -> str | None:
    return next((k for types, k in _KINDS_OF_VALUE if isinstance(value, types)), None)


def _without_nul(text: str) -> str:
    if "\0" in text:
        raise ValueError(f"{text!r} holds a NUL character, which SQL text cannot.")
    return text


def _refuse_lookalikes(used: list[Column], tree: Tree) -> None:
    spellings: dict[bytes, list[str]] = {}
    for column in tree.schema:  # as bytes, since only ASCII letters are folded
        spellings.setdefault(column.name.encode().lower(), []).append(column.name)
    for column in used:
        if len(alike := spellings[column.name.encode().lower()]) > 1:
            raise ValueError(
                f"The columns {alike} differ only in case, which this database "
                "ignores. Rename one, and fit again."
            )
