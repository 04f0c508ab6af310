"""Read the parameters that say something of single columns."""

from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from skdtx._core.cells import python_values
from skdtx._core.column import Column
from skdtx._core.schema import Schema

TRENDS = "auto", "ascending", "descending"


def by_position(name: str, setting: dict | None, schema: Schema) -> dict[int, Any]:
    """Key a parameter, which names columns or gives their positions, by position."""
    positions = {column.name: j for j, column in enumerate(schema)}
    found = {}
    for key, value in (setting or {}).items():
        j = positions.get(str(key), key)
        if not isinstance(j, Integral) or j not in range(len(schema)):
            raise ValueError(f"{name} names {key!r}, which X lacks.")
        if j in found:
            raise ValueError(f"{name} names column {schema[int(j)].name!r} twice.")
        found[int(j)] = value
    return found


def read_cuts(column: Column, cuts: Any, most: float) -> np.ndarray:
    """Return a column's ``fixed_thresholds``, encoded and increasing."""
    fault = f"fixed_thresholds cannot cut column {column.name!r} at {cuts!r}"
    if column.kind == "nominal":
        raise ValueError(f"{fault}: its categories have no order.")
    thresholds = np.unique(_encode(column, cuts, fault))
    if not np.isfinite(thresholds).all():
        raise ValueError(f"{fault}: a cut is missing, infinite or an unknown category.")
    if len(thresholds) > most:
        raise ValueError(f"{fault}: a column takes at most {most} cut(s).")
    return thresholds


def read_specials(column: Column, specials: Any) -> tuple[Column, np.ndarray]:
    """Return a column that knows its ``special_values``, and them encoded."""
    fault = f"special_values cannot set {specials!r} apart in column {column.name!r}"
    if column.kind == "nominal":  # a code that fit never met may still come later
        cells = pd.Series(_as_list(specials), dtype=object)
        new = cells[np.isnan(_encode(column, specials, fault))].dropna().unique()
        column = replace(column, levels=(*column.levels, *python_values(new)))
    encoded = pd.unique(_encode(column, specials, fault))
    if not np.isfinite(encoded).all():
        raise ValueError(
            f"{fault}: a value is missing, infinite or an unknown category. Missing "
            "cells always have a bin of their own."
        )
    return column, encoded


def as_stored(specials: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Round special values as a column of single precision has rounded its cells."""
    with np.errstate(over="ignore"):
        single = specials.astype(np.float32).astype(np.float64)
        rounded = np.array_equal(values, values.astype(np.float32), equal_nan=True)
    return pd.unique(np.where(rounded & np.isin(single, values), single, specials))


def read_trends(monotonic: Any, schema: Schema) -> dict[int, str | None]:
    """Return the trend that ``monotonic`` asks of each column that has an order."""
    if not isinstance(monotonic, dict):
        return {j: monotonic for j, c in enumerate(schema) if c.kind != "nominal"}
    trends = by_position("monotonic", monotonic, schema)
    for j, trend in trends.items():
        fault = f"monotonic cannot be {trend!r} for column {schema[j].name!r}"
        if trend not in (None, *TRENDS):
            raise ValueError(f"{fault}: it must be None or one of {TRENDS}.")
        if trend and schema[j].kind == "nominal":
            raise ValueError(f"{fault}: its categories have no order.")
    return trends


def _encode(column: Column, values: Any, fault: str) -> np.ndarray:
    try:
        return column.encode(pd.Series(_as_list(values)))
    except (TypeError, ValueError) as error:
        kind = "category" if column.levels else column.kind
        raise ValueError(f"{fault}: that is not a valid {kind} for it.") from error


def _as_list(values: Any) -> list[Any]:
    return list(values) if pd.api.types.is_list_like(values) else [values]
