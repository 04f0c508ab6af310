"""A fitted tree as JSON: data only, versioned, and checked on the way in."""

import hashlib
import json
import math
from typing import Any, get_args

import numpy as np
import pandas as pd
from sklearn.base import is_classifier

from skdtx._core.column import Column, Kind, in_zone
from skdtx._core.sklearn_private import validate_params
from skdtx._core.state import CLASSES, stored_name
from skdtx._core.tree import ARRAYS, Tree
from skdtx._engine.fitting import adopt
from skdtx._model.fitted import find_tree
from skdtx.export._codec import decode, encode
from skdtx.export._soundness import check_tree, require

_FORMAT, _VERSION = "skdtx-tree", 2
_ATTRIBUTES = {
    "classes_": np.ndarray,
    "feature_names_in_": np.ndarray,
    "maxpchance_": float | int,
    "best_score_": float | int,
    "cv_results_": dict,
}
_JSON_TYPES: dict[str, set[type]] = {"b": {bool}, "i": {int}, "f": {int, float}}
_NOT_FINITE = "nan", "inf", "-inf"


def to_json(model: Any) -> str:
    """Return a fitted tree as JSON, which :func:`from_json` opens without running code.

    A parameter that is code, such as a criterion of your own or a ``cv`` splitter, is
    stored as a note. The loaded tree predicts the same, but needs that parameter set
    again before it can be refitted.

    Parameters
    ----------
    model : estimator
        A fitted skdtx tree, or a fitted search around one, whose best tree is stored. A
        pipeline that transforms its columns is refused.

    Returns
    -------
    str
        Strict JSON, in ASCII.

    Examples
    --------
    >>> from skdtx import PChanceTreeRegressor
    >>> from skdtx.export import to_json
    >>> to_json(PChanceTreeRegressor().fit([[1], [2]], [3.0, 4.0]))[:38]
    '{"format": "skdtx-tree", "version": 2,'
    """
    fitted = find_tree(model)
    fitted.require_raw_columns("to_json")
    estimator, tree = fitted.estimator, fitted.tree
    if (name := stored_name(type(estimator))) is None:
        raise TypeError(
            f"JSON holds no code, so it cannot store the class "
            f"{type(estimator).__name__}, which is not skdtx's own. Use pickle."
        )
    params = estimator.get_params(deep=False)
    attributes = {k: v for k, v in vars(estimator).items() if k in _ATTRIBUTES}
    document = {
        "format": _FORMAT,
        "version": _VERSION,
        "estimator": name,
        "params": {key: _write_parameter(value) for key, value in params.items()},
        "attributes": {key: encode(attributes[key]) for key in sorted(attributes)},
        "columns": [_write_column(column) for column in tree.schema],
        "nodes": _write_nodes(tree),
    }
    return json.dumps({**document, "checksum": _checksum(document)}, allow_nan=False)


@validate_params({"text": [str, bytes]}, prefer_skip_nested_validation=True)
def from_json(text: str | bytes) -> Any:
    """Return the fitted tree that :func:`to_json` stored.

    Parameters
    ----------
    text : str or bytes
        The JSON itself, not the name of a file.

    Returns
    -------
    estimator
        A fitted estimator of the stored class.

    Raises
    ------
    ValueError
        If the text is not a stored tree, is damaged, or comes from a newer skdtx.

    Examples
    --------
    >>> from skdtx import PChanceTreeRegressor
    >>> from skdtx.export import from_json, to_json
    >>> model = PChanceTreeRegressor(maxpchance=1.0).fit([[1], [2]], [3.0, 4.0])
    >>> from_json(to_json(model)).predict([[2]])
    array([4.])
    """
    document = _parse(text)
    try:
        estimator = _read_estimator(document)
        checksum = document.pop("checksum")
        require(checksum == _checksum(document), "it does not match its checksum")
    except KeyError as error:
        fault = f"the entry {error} is missing or unknown"
        raise ValueError(f"This stored tree is damaged: {fault}.") from error
    except Exception as error:  # a value of the wrong type can fail in any way
        raise ValueError(f"This stored tree is damaged: {error}.") from error
    return estimator


def _write_parameter(value: Any) -> Any:
    try:
        return encode(value)
    except TypeError:
        # No parameter accepts this text, so a refit cannot quietly use something else.
        return f"<{type(value).__name__} that to_json could not store>"


def _write_column(column: Column) -> dict[str, Any]:
    try:
        levels = encode(list(column.levels))
    except TypeError as error:
        raise TypeError(f"In column {column.name!r}, {error}. Use pickle.") from error
    name, kind, zone = column.name, column.kind, column.time_zone
    return {"name": name, "kind": kind, "levels": levels, "time_zone": zone}


def _write_nodes(tree: Tree) -> dict[str, list[Any]]:
    shrunken = tree.observed_value is not tree.value
    keys = [*ARRAYS, "observed_value"] if shrunken else ARRAYS
    return {key: _write_numbers(getattr(tree, key)) for key in keys}


def _write_numbers(array: np.ndarray) -> list[Any]:
    return [x if math.isfinite(x) else repr(x) for x in array.ravel().tolist()]


def _checksum(document: dict[str, Any]) -> str:
    """Hash the content, whatever its spacing, key order or spelling of numbers."""

    def number(text: str) -> float:
        return float(text) + 0.0  # -0.0 is 0.0

    content = json.loads(json.dumps(document), parse_int=number, parse_float=number)
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def _parse(text: str | bytes) -> dict[str, Any]:
    """Return a document that claims to be a tree in a version that we read."""
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise ValueError(
            f"This stored tree is damaged or not JSON: {error}."
        ) from error
    if not isinstance(document, dict) or document.get("format") != _FORMAT:
        raise ValueError("This JSON is not a tree that skdtx.export.to_json wrote.")
    version = document.get("version")
    if type(version) is not int or version < 1:
        raise ValueError(f"This stored tree is damaged: its version is {version!r}.")
    if version > _VERSION:
        raise ValueError(
            f"This tree was stored in version {version} of the format, by a newer "
            f"skdtx; this one reads up to version {_VERSION}. Upgrade skdtx to open it."
        )
    return document


def _read_estimator(document: dict[str, Any]) -> Any:
    # The name only picks among the classes that skdtx has defined: nothing is imported.
    name = document["estimator"]
    cls: Any = CLASSES.get(name)
    is_tree = name.startswith("skdtx.tree.PChance") and cls is not None
    require(is_tree, f"{name!r} is not a tree estimator")
    estimator = cls(**{key: decode(data) for key, data in document["params"].items()})
    attributes = {key: decode(data) for key, data in document["attributes"].items()}
    for key, value in attributes.items():
        require(isinstance(value, _ATTRIBUTES[key]), f"{key} has the wrong type")
    schema = tuple(map(_read_column, document["columns"]))
    require(len(schema) > 0, "it has no columns")
    require(len({c.name for c in schema}) == len(schema), "a column is repeated")
    if "feature_names_in_" in attributes:
        names = attributes["feature_names_in_"].tolist()
        require(names == [c.name for c in schema], "its columns have two sets of names")
    classes = attributes.pop("classes_") if is_classifier(estimator) else None
    if classes is not None:
        distinct = classes.ndim == 1 and len(set(classes)) == len(classes) > 0
        require(distinct, "classes_ is not a list of distinct labels")
    adopt(estimator, _read_tree(document, schema, classes), classes)
    vars(estimator).update(attributes)
    return estimator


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


def _read_tree(
    document: dict[str, Any], schema: tuple[Column, ...], classes: np.ndarray | None
) -> Tree:
    nodes, types = document["nodes"], dict(ARRAYS)
    if document["version"] == 1:
        del types["gain"]
    if "observed_value" in nodes:
        types["observed_value"] = types["value"]
    arrays = {
        key: _read_numbers(key, nodes[key], np.dtype(types[key])) for key in types
    }
    categories = arrays.pop("categories")
    n_nodes = len(arrays["children_right"])
    width = 1 if classes is None else len(classes)
    for key, array in arrays.items():
        shape = (n_nodes, 1, width) if key.endswith("value") else (n_nodes,)
        require(len(array) == math.prod(shape), f"{key} has the wrong length")
        arrays[key] = array.reshape(shape)
    value = arrays["value"]
    arrays["value"] = arrays.pop("observed_value", value)
    tree = Tree(schema, classes is None, categories=categories, **arrays).predicting(
        value
    )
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
