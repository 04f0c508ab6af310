"""The parameters of xgboost that name columns, rewritten by position.

xgboost would look the names up itself, but it refuses some and then knows none.
"""

import json
import re
from collections.abc import Mapping
from numbers import Integral
from typing import Any

from skdtx._core.schema import Schema
from skdtx._core.suspects import warn


def by_position(params: dict[str, Any], schema: Schema) -> dict[str, Any]:
    """Return the parameters, with their constraints in xgboost's text form."""
    params = dict(params)
    directions = params.get("monotone_constraints")
    if isinstance(directions, Mapping):
        given = {
            _position(column, schema, "monotone_constraints"): direction
            for column, direction in directions.items()
        }
        directions = [given.get(j, 0) for j in range(len(schema))]
    if not isinstance(directions, str | None):
        params["monotone_constraints"] = f"({','.join(map(str, directions))})"
    groups = params.get("interaction_constraints")
    if not isinstance(groups, str | None):
        params["interaction_constraints"] = json.dumps(
            [
                [_position(key, schema, "interaction_constraints") for key in group]
                for group in groups
            ]
        )
    return params


def monotone_booleans(params: dict[str, Any], schema: Schema) -> set[int]:
    """Return the boolean columns that must go as numbers, to obey their constraint.

    xgboost's splits by category have no direction.
    """
    directions = re.findall(r"\d+", params.get("monotone_constraints") or "")
    booleans = set()
    for j, (column, direction) in enumerate(zip(schema, directions, strict=False)):
        if column.kind != "nominal" or not int(direction):
            continue
        if all(isinstance(level, bool) for level in column.levels):
            booleans.add(j)
        else:
            warn(
                f"monotone_constraints gives column {column.name!r} a direction, but "
                "its categories have no order. Make it a number or an ordered category."
            )
    return booleans


def _position(key: Any, schema: Schema, parameter: str) -> int:
    names = [column.name for column in schema]
    if isinstance(key, Integral) and 0 <= int(key) < len(names):
        return int(key)
    if key not in names:
        raise ValueError(f"{parameter} lists the column {key!r}, which X lacks.")
    return names.index(key)
