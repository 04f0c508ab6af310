"""How each supported database departs from standard SQL."""

import math
import re
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd

from skdtx.export._dialect import Dialect, Stages, named


class PostgreSQL(Dialect):
    ignores_case = False
    lateral = ",\nLATERAL "
    longest_plain = 4000  # which its JIT compiles in about a second

    def finish(self, stages: Stages, body: str) -> str:
        if len(body) > self.longest_plain:
            name = f"{self.prefix}result"
            stages, body = [*stages, {name: body}], self.reference(len(stages), name)
        return super().finish(stages, body)

    def row(self, values: dict[str, str]) -> str:
        """Keep long values from the JIT, which would take minutes to compile them.

        It leaves alone a VALUES list of several rows. A row with a subplan, as of
        IN, is prepared once, where any other is prepared again for each table row.
        """
        if sum(map(len, values.values())) <= self.longest_plain:
            return f"(SELECT {named(values)} OFFSET 0)"  # or each use would get a copy
        cells = ",\n".join([*values.values(), "0 IN (SELECT 0)"])
        rows = f"VALUES ({cells}), (NULL{', NULL' * len(values)})"
        return f"(SELECT * FROM ({rows}) AS uncompiled ({', '.join(values)}) LIMIT 1)"

    def real(self, number: float) -> str:
        return repr(number)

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
            # The text of a float8 would depend on the session's extra_float_digits.
            exact = f"WHEN pg_typeof({x}) = 'float8'::regtype THEN {x}::float8"
            return f"NULLIF(CASE {exact} ELSE {x}::text::float8 END, 'NaN')"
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
    def let(self, stages: Stages, body: str) -> str:
        # A subquery would become a join, which need not keep the order of the rows.
        for k, stage in reversed(list(enumerate(stages))):
            row = ",\n".join(f"'{name}': {value}" for name, value in stage.items())
            body = f"[{body}\nFOR {self.prefix}{k} IN [{{{row}}}]][1]"
        return body

    def label_of_highest(self, scores: list[str], labels: list[str]) -> str:
        # DuckDB would compute the operand of a CASE again for each WHEN.
        entries = (
            f"{{'score': {score}, 'rank': {-k}, 'label': {label}}}"
            for k, (score, label) in enumerate(zip(scores, labels, strict=True))
        )
        return "list_sort([" + ",\n".join(entries) + "], 'ASC')[-1].label"

    def comparison(self, sign: str, threshold: Any) -> str:
        if isinstance(threshold, pd.Timestamp) and sign in ("<=", ">"):
            # DuckDB may hold nanoseconds, which the tree drops.
            sign = {"<=": "<", ">": ">="}[sign]
            threshold += pd.Timedelta(np.timedelta64(1, "us"))
        return super().comparison(sign, threshold)


class SQLite(Dialect):
    has_booleans = has_durations = has_typed_columns = casts_dates = False
    greatest, least = "max", "min"
    quotes = "``"  # in double quotes, a column that the table lacks would be text

    def let(self, stages: Stages, body: str) -> str:
        # OFFSET keeps SQLite from copying a value into each of its uses.
        prefix, tables = self.prefix, [f"{self.prefix}0 AS {self.row(stages[0])}"]
        for k, stage in enumerate(stages[1:], 1):
            row = f"SELECT *, {named(stage)} FROM {prefix}{k - 1} LIMIT 1 OFFSET 0"
            tables.append(f"{prefix}{k} AS ({row})")
        named_tables = ",\n".join(tables)
        return f"(WITH {named_tables}\nSELECT {body} FROM {prefix}{len(stages) - 1})"

    def reference(self, stage: int, name: str) -> str:
        return name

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


class MySQL(Dialect):
    has_booleans = has_durations = has_time_zones = casts_dates = False
    max_bytes = 16e6  # within MariaDB's default max_allowed_packet
    quotes = "``"

    def row(self, values: dict[str, str]) -> str:
        # In MariaDB, no other table in a FROM may use the outer query's columns.
        cells = ",\n".join(values.values())
        columns = ", ".join(
            f"{name} DOUBLE PATH '$[{k}]'" for k, name in enumerate(values)
        )
        return f"JSON_TABLE(JSON_ARRAY({cells}), '$' COLUMNS ({columns}))"

    def text(self, text: str) -> str:
        # Hexadecimal depends on neither sql_mode nor the connection's character set.
        if text and text.isascii() and "\\" not in text:
            return super().text(text)
        return f"_utf8mb4 X'{text.encode().hex()}'"

    def infinity(self, number: float) -> str:
        raise ValueError(f"MySQL has no constant for {number}.")

    def read_number(self, x: str, constants: Sequence[float]) -> str:
        # Drivers parse the server's text, and so get 0.2 from the FLOAT that a cast
        # turns into 0.20000000298.
        return f"CAST(CAST({x} AS CHAR) AS DOUBLE)"

    def read_text(self, x: str, levels: Sequence[Any]) -> str:
        # The default collations ignore case, accents and trailing spaces.
        return f"CAST(CONVERT({x} USING utf8mb4) AS BINARY)"


class Spark(Dialect):
    quotes, double = "``", "DOUBLE"
    timestamps = "TIMESTAMP_NTZ", "TIMESTAMP_LTZ"

    def let(self, stages: Stages, body: str) -> str:
        for k, stage in reversed(list(enumerate(stages))):
            row = f"array(struct({named(stage)}))"
            body = f"transform({row},\n{self.prefix}{k} -> {body})[0]"
        return body

    def name(self, name: str) -> str:
        if "${" in name:
            raise ValueError(
                f"Spark would read a variable in the name of column {name!r}. Rename "
                "it, and fit again."
            )
        return super().name(name)

    def text(self, text: str) -> str:
        # Settings decide what a backslash means, and ${x} is replaced by a variable.
        if re.search(r"['\\]|\$\{", text):
            return f"CAST(X'{text.encode().hex()}' AS STRING)"
        return super().text(text)

    def cast_to(self, x: str, value: pd.Timestamp | pd.Timedelta) -> str:
        if isinstance(value, pd.Timedelta):
            return f"CAST({x} AS INTERVAL DAY TO SECOND)"
        return super().cast_to(x, value)

    def read_number(self, x: str, constants: Sequence[float]) -> str:
        return f"nanvl(CAST({x} AS DOUBLE), NULL)"

    def read_text(self, x: str, levels: Sequence[Any]) -> str:
        return f"CAST({x} AS STRING)"


class BigQuery(Dialect):
    has_durations = False
    max_bytes = 1_024_000
    double, timestamps = "FLOAT64", ("DATETIME", "TIMESTAMP")

    def row(self, values: dict[str, str]) -> str:
        return f"UNNEST([STRUCT({named(values)})])"

    def name(self, name: str) -> str:
        if not name or re.search(r"""[!"$()*,./;?@[\\\]^`{}~\n\r]""", name):
            raise ValueError(
                f"BigQuery cannot have a column named {name!r}. Rename it, and fit "
                "again."
            )
        return f"`{name}`"

    def text(self, text: str) -> str:
        escapes = {"\\": "\\\\", "'": "\\'", "\n": "\\n", "\r": "\\r"}
        return f"'{text.translate(str.maketrans(escapes))}'"

    def read_number(self, x: str, constants: Sequence[float]) -> str:
        if set(constants) == {0.5}:  # it may be a BOOL, which has no cast to FLOAT64
            x = f"REPLACE(REPLACE(CAST({x} AS STRING), 'true', '1'), 'false', '0')"
        return f"IF(IS_NAN(CAST({x} AS FLOAT64)), NULL, CAST({x} AS FLOAT64))"

    def read_flag(self, x: str) -> str:
        return self.read_number(x, [0.5])

    def read_text(self, x: str, levels: Sequence[Any]) -> str:
        return f"COLLATE(CAST({x} AS STRING), '')"  # which removes any collation


class SQLServer(Dialect):
    has_durations = False
    ln, lateral = "LOG", "\nCROSS APPLY "
    max_bytes = 65_536 * 4096  # packets of the default size
    quotes = "[]"

    def rounded(self, x: str) -> str:
        return f"ROUND({x}, 0)"

    def text(self, text: str) -> str:
        # A backslash at the end of a line would be dropped, with the line break.
        return re.sub(r"\\(?=[\r\n])", r"\\' + N'", "N" + super().text(text))

    def category(self, value: Any) -> str:
        constant = super().category(value)
        return f"{constant} + N'.'" if constant.startswith("N'") else constant

    def boolean(self, value: bool) -> str:
        return f"CAST({value:d} AS BIT)"

    def infinity(self, number: float) -> str:
        raise ValueError(f"SQL Server has no constant for {number}.")

    def instant(self, instant: pd.Timestamp) -> str:
        if instant.tz is None:
            return f"CAST('{instant.isoformat()}' AS DATETIME2)"
        return f"CAST('{instant.tz_convert('UTC').isoformat()}' AS DATETIMEOFFSET)"

    def cast_to(self, x: str, value: pd.Timestamp | pd.Timedelta) -> str:
        return f"CAST({x} AS {'DATETIMEOFFSET' if value.tzinfo else 'DATETIME2'})"

    def read_number(self, x: str, constants: Sequence[float]) -> str:
        return f"CAST({x} AS FLOAT)"

    def read_text(self, x: str, levels: Sequence[Any]) -> str:
        # Every collation ignores trailing spaces, so both sides end in a full stop.
        return f"(CAST({x} AS NVARCHAR(MAX)) + N'.') COLLATE Latin1_General_BIN2"


DIALECTS: dict[str, type[Dialect]] = {
    "sqlite": SQLite,
    "postgresql": PostgreSQL,
    "postgres": PostgreSQL,
    "duckdb": DuckDB,
    "mysql": MySQL,
    "spark": Spark,
    "bigquery": BigQuery,
    "tsql": SQLServer,
}


def _came_from_float32(number: float) -> bool:
    """Say whether a number is long in decimal but short in binary.

    So are most float32 values, and the thresholds between them, which have a few bits
    more and are rounded to 14 digits.
    """
    if float(f"{number:.9g}") == number:
        return False
    bits = math.frexp(number)[0] * 2**28
    return math.isclose(bits, round(bits), rel_tol=1e-13)
