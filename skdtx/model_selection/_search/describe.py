"""Descriptions of Python objects as JSON data, by which a checkpoint knows its search.

A pickle's hash would be shorter to write, but it changes with library versions and
memory layout, fails on lambdas, and cannot say what differs.
"""

import hashlib
import inspect
import json
import math
import re
from collections.abc import Mapping
from functools import partial
from types import FunctionType
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from scipy import sparse

# The code of these packages is trusted to score as it did.
_LIBRARIES = {"builtins", "functools", "numpy", "pandas", "scipy", "skdtx", "sklearn"}
# These change no score, and may well change when a search moves to another machine.
_IGNORED_PARAMETERS = {"n_jobs", "verbose"}
_UNSHRUNKEN = {"shrinkage": 0.0}
_UNCORRECTED = {"correction": None}
_TEXTBOOK_BOOSTER = {
    "maxpchance": 1.0,
    "n_estimators": 100,
    "subsample": 1.0,
    "max_depth": 3,
    "max_features": None,
    "max_bins": None,
    "learning_rate": 0.1,
    "random_state": None,
}

# The defaults that have changed, as a checkpoint names only what differs from them.
# Here is the one that each such parameter had in 0.1.0; for a later parameter, the
# value that does what that release did.
FIRST_DEFAULTS: dict[str, dict[str, Any]] = {
    "skdtx.CategoryCollapser": _UNCORRECTED,
    "skdtx.PChanceDiscretizer": _UNCORRECTED,
    "skdtx.PChanceForestClassifier": _UNSHRUNKEN,
    "skdtx.PChanceForestRegressor": _UNSHRUNKEN,
    "skdtx.PChanceOutcomeTree": _UNSHRUNKEN,
    "skdtx.PChanceSurvivalTree": _UNSHRUNKEN,
    "skdtx.PChanceTreeClassifier": _UNSHRUNKEN,
    "skdtx.PChanceTreeClassifierCV": _UNSHRUNKEN,
    "skdtx.PChanceTreeRegressor": _UNSHRUNKEN,
    "skdtx.PChanceTreeRegressorCV": _UNSHRUNKEN,
    "skdtx.ResidualBoostClassifier": _TEXTBOOK_BOOSTER,
    "skdtx.ResidualBoostRegressor": _TEXTBOOK_BOOSTER,
    "skdtx.ScorecardClassifier": {"maxpchance": 0.5, "refine_pchance": None},
    "skdtx.SupervisedBinarizer": {"maxpchance": 1.0, **_UNCORRECTED},
    "skdtx.SupervisedTrinarizer": {"maxpchance": 1.0, **_UNCORRECTED},
}

# Parameters whose default has another meaning in checkpoints of formats 1 and 2. There
# any value is taken, if a stored trial scores the same with it.
REDEFINED = {"maxpchances", "pos_label", "scoring", "target_type", "weight_kind"}


def digest(obj: Any) -> str:
    """Return a short hash of an object's content."""
    return _hash(json.dumps(describe(obj), sort_keys=True).encode())


def has_own_code(description: Any) -> bool:
    """Say whether a description names a function or class of the user's."""
    if isinstance(description, dict):
        description = list(description.values())
    if isinstance(description, list):
        return any(map(has_own_code, description))
    return isinstance(description, _Name) and (
        description.partition(".")[0] not in _LIBRARIES or "<" in description
    )


def without_bytecode(description: Any) -> Any:
    """Reduce each function in a description of format 1 or 2 to its name."""
    match description:
        case [str(name), str(code), [_, _], dict()] if re.fullmatch(r"\w{16}", code):
            return name
        case list():
            return list(map(without_bytecode, description))
        case dict():
            return {key: without_bytecode(part) for key, part in description.items()}
    return description


def describe(obj: Any, _parents: tuple[int, ...] = ()) -> Any:
    """Return JSON data that is the same for equal objects in any process."""
    if isinstance(obj, np.number | np.bool_):
        obj = obj.item()
    if obj is None or isinstance(obj, str | int):
        return obj
    if isinstance(obj, float):
        return obj if math.isfinite(obj) else str(obj)
    if isinstance(obj, type | FunctionType):
        return _name(obj)
    if id(obj) in _parents:
        return "..."
    inner = partial(describe, _parents=(*_parents, id(obj)))
    if isinstance(obj, Mapping):
        return {_key(key): inner(value) for key, value in obj.items()}
    if isinstance(obj, list | tuple):
        return [inner(item) for item in obj]
    if isinstance(obj, set | frozenset):
        return sorted(map(inner, obj), key=repr)
    return inner(_content(obj))


def _content(obj: Any) -> Any:
    """Return the simpler objects that decide how this one behaves."""
    if isinstance(obj, bytes):
        return _hash(obj)
    if isinstance(obj, np.ndarray):
        return _array(obj)
    if sparse.issparse(obj):
        rows = sparse.csr_array(obj, copy=True)
        rows.sum_duplicates()
        return [rows.shape, rows.data, rows.indices, rows.indptr]
    if isinstance(obj, pd.DataFrame):
        return list(obj.items())
    if isinstance(obj, pd.Series):
        if isinstance(obj.dtype, pd.CategoricalDtype):
            return [obj.to_numpy(), obj.cat.categories.to_numpy(), obj.cat.ordered]
        return obj.to_numpy()
    table = nw.from_native(obj, pass_through=True, eager_only=True, allow_series=True)
    if isinstance(table, nw.DataFrame):
        return [(column.name, column.to_native()) for column in table.iter_columns()]
    if isinstance(table, nw.Series):
        return [str(table.dtype), table.to_numpy()]
    if hasattr(obj, "py_func"):  # compiled by numba; its pickle holds a random id
        return obj.py_func
    if hasattr(obj, "get_params"):
        return {"class": type(obj), **_chosen_parameters(obj)}
    try:
        recipe = obj.__reduce_ex__(4)
    except TypeError:  # a lock, a file or a module has no content to compare
        return type(obj)
    return recipe if isinstance(recipe, str) else [type(obj), *recipe[1:3]]


def _array(array: np.ndarray) -> dict[str, Any]:
    if array.dtype.kind in "OSUT":
        content = json.dumps(array.tolist(), default=describe).encode()
    else:
        # The width of whole numbers depends on the platform and changes no result.
        dtype = "<i8" if array.dtype.kind == "i" else array.dtype.newbyteorder("<")
        content = array.astype(dtype, copy=False).tobytes()
    return {"shape": array.shape, "hash": _hash(content)}


def _chosen_parameters(estimator: Any) -> dict[str, Any]:
    """Leave out each parameter that has its first default.

    Neither a new parameter nor a new default then changes the description of a model.
    """
    signature = inspect.signature(type(estimator)).parameters
    defaults = {name: parameter.default for name, parameter in signature.items()}
    defaults |= FIRST_DEFAULTS.get(_name(type(estimator)), {})
    return {
        name: value
        for name, value in estimator.get_params(deep=False).items()
        if name not in _IGNORED_PARAMETERS
        and (name not in defaults or digest(value) != digest(defaults[name]))
    }


class _Name(str):
    """The name of a function or class, which is all that describes it."""


def _name(obj: Any) -> _Name:
    """Leave the module path out, since private modules move."""
    return _Name(f"{str(obj.__module__).partition('.')[0]}.{obj.__qualname__}")


def _key(key: Any) -> str:
    return key if isinstance(key, str) else json.dumps(describe(key))


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
