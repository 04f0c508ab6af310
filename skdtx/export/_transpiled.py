"""Every further dialect: plain SQL, which sqlglot then spells for the database."""

import math
from collections.abc import Sequence
from typing import Any

import pandas as pd

from skdtx._core.column import Column
from skdtx.export._dialects import Dialect


class Transpiled(Dialect):
    """Only what databases agree on, in sqlglot's own spelling."""

    has_durations = False
    max_bytes = math.inf  # unknown

    def __init__(self, used: Sequence[Column], names: Sequence[str], name: str) -> None:
        try:
            import sqlglot
        except ImportError as error:
            raise ValueError(
                f"The 'dialect' parameter is {name!r}, but any other than 'sqlite', "
                "'postgresql' and 'duckdb' needs sqlglot: pip install 'skdtx[sql]'."
            ) from error
        known = sorted(dialect.value for dialect in sqlglot.Dialects if dialect.value)
        if name not in known:
            raise ValueError(
                f"The 'dialect' parameter must be 'postgresql' or one of {known}. Got "
                f"{name!r} instead."
            )
        self._target = name
        super().__init__(used, names)

    def finish(self, expression: str) -> str:
        import sqlglot

        [spelt] = sqlglot.transpile(
            expression,
            write=self._target,
            unsupported_level=sqlglot.ErrorLevel.RAISE,
        )
        return spelt

    def real(self, number: float) -> str:
        # With no exponent it would be a DECIMAL, whose conversion is not exact.
        text = repr(number)
        return text if "e" in text else f"{text}e0"

    def infinity(self, number: float) -> str:
        raise ValueError(f"{self._target} has no portable constant for {number}.")

    def instant(self, instant: pd.Timestamp) -> str:
        if instant.tz is not None:
            raise ValueError(
                f"{self._target} has no portable constant for {instant}, which has a "
                "time zone. Convert its column to UTC without one, and fit again."
            )
        return f"CAST('{instant}' AS TIMESTAMP(6))"

    def read_number(self, x: str, constants: Sequence[float]) -> str:
        return f"CAST({x} AS DOUBLE)"

    def read_flag(self, x: str) -> str:
        return f"CAST({x} AS INTEGER)"

    def read_text(self, x: str, levels: Sequence[Any]) -> str:
        return x


class MySQL(Transpiled):
    max_bytes = 16e6  # within MariaDB's default max_allowed_packet

    def read_number(self, x: str, constants: Sequence[float]) -> str:
        # Drivers parse the server's text, and so get 0.2 from the FLOAT that a cast
        # turns into 0.20000000298.
        return super().read_number(f"CAST({x} AS TEXT)", constants)

    def read_flag(self, x: str) -> str:
        return x

    def read_text(self, x: str, levels: Sequence[Any]) -> str:
        # The default collations ignore case, accents and trailing spaces.
        return f"CAST(CAST({x} AS TEXT) AS BINARY)"
