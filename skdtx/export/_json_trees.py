"""Columns, and the nodes of a tree, as JSON data."""

import math
from typing import Any, get_args

import numpy as np
import pandas as pd

from skdtx._base.validation import require
from skdtx._data.column import Column, Kind, in_zone
from skdtx._data.schema import Schema
from skdtx._target import target_of
from skdtx._target.base import is_shrunken
from skdtx._tree.tree import ARRAYS, Tree
from skdtx.export._codec import decode, encode
from skdtx.export._soundness import check_tree

_JSON_TYPES: dict[str, set[type]] = {"b": {bool}, "i": {int}, "f": {int, float}}
_MEASURED = "variance", "n_units"
_NOT_FINITE = "nan", "inf", "-inf"


def write_column(column: Column) -> dict[str, Any]:
    try:
        levels = encode(list(column.levels))
    except TypeError as error:
        raise TypeError(f"In column {column.name!r}, {error}. Use pickle.") from error
    name, kind, zone = column.name, column.kind, column.time_zone
    return {"name": name, "kind": kind, "levels": levels, "time_zone": zone}


def write_nodes(tree: Tree) -> dict[str, Any]:
    keys = [*ARRAYS, "observed_value"] if is_shrunken(tree) else [*ARRAYS]
    keys += [key for key in _MEASURED if getattr(tree, key) is not None]
    nodes: dict[str, Any] = {key: _write_numbers(getattr(tree, key)) for key in keys}
    return nodes | {"n_outputs": tree.n_outputs} if tree.n_outputs > 1 else nodes


def _write_numbers(array: np.ndarray) -> list[Any]:
    return [x if math.isfinite(x) else repr(x) for x in array.ravel().tolist()]


def read_schema(columns: list[Any]) -> Schema:
    schema = tuple(map(_read_column, columns))
    require(len(schema) > 0, "it has no columns")
    require(len({c.name for c in schema}) == len(schema), "a column is repeated")
    return schema


def _read_column(data: dict[str, Any]) -> Column:
    name, kind, zone = data["name"], data["kind"], data["time_zone"]
    levels = tuple(decode(data["levels"]))
    require(isinstance(name, str), f"a column is named {name!r}")
    require(kind in get_args(Kind), f"column {name!r} is of the unknown kind {kind!r}")
    fitting = len(set(levels)) if kind in ("nominal", "ordinal") else 0
    require(len(levels) == fitting, f"column {name!r} has repeated or needless levels")
    if zone is not None:
        zoned = kind == "date" and isinstance(zone, str)
        require(zoned, f"column {name!r} cannot have the time zone {zone!r}")
        in_zone(pd.Timestamp(0, tz="UTC"), zone)  # raises if there is no such zone
    return Column(name, kind, levels, zone)


def read_tree(nodes: dict[str, Any], schema: Schema, model: Any, version: int) -> Tree:
    """Return a model's tree, once its arrays are known to be sound."""
    types = dict(ARRAYS)
    if version == 1:
        del types["gain"]
    types |= {key: np.float64 for key in ("observed_value", *_MEASURED) if key in nodes}
    arrays = {k: _read_numbers(k, nodes[k], np.dtype(types[k])) for k in types}
    categories = arrays.pop("categories")
    n_nodes = len(arrays["children_right"])
    n_outputs = nodes.get("n_outputs", 1)
    require(type(n_outputs) is int and n_outputs > 0, "n_outputs is not a count")
    target = target_of(model)
    width = target.n_values(model, n_outputs) // n_outputs
    for key, array in arrays.items():
        by_class = key.endswith(("value", "variance"))
        shape = (n_nodes, n_outputs, width) if by_class else (n_nodes,)
        require(len(array) == math.prod(shape), f"{key} has the wrong length")
        arrays[key] = array.reshape(shape)
    value = arrays["value"]
    arrays["value"] = arrays.pop("observed_value", value)
    observed = Tree(schema, target.numeric, categories=categories, **arrays)
    tree = observed.predicting(value)
    check_tree(tree)
    return tree


def _read_numbers(key: str, items: Any, dtype: np.dtype) -> np.ndarray:
    """Read a flat list, with none of the conversions that NumPy would make unasked."""
    require(isinstance(items, list), f"{key} is not a list")
    if dtype.kind == "f":
        items = [float(x) if x in _NOT_FINITE else x for x in items]
    allowed = _JSON_TYPES[dtype.kind]
    require(set(map(type, items)) <= allowed, f"{key} holds a value of the wrong type")
    return np.array(items, dtype=dtype)
