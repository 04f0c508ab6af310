"""An estimator's parameters and fitted state as JSON data, and back.

A name in a file only picks among the classes that are allowed here: nothing is imported
or called by it.
"""

from collections.abc import Callable
from dataclasses import fields
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.feature_selection import SelectorMixin
from sklearn.frozen import FrozenEstimator
from sklearn.utils.validation import check_is_fitted

from skdtx._base.as_fitted import as_fitted
from skdtx._base.sklearn_private import BaseSearchCV
from skdtx._base.state import FORMAT_VERSION, VersionedRecord, stamp, stored_name
from skdtx._base.validation import require
from skdtx._core.state import CLASSES
from skdtx._data.column import Column
from skdtx._data.schema import Schema
from skdtx._fit.fitter import adopt
from skdtx._target import target_of
from skdtx._target.outcome import AbsentOutcome, Outcome
from skdtx.export._codec import decode, encode, refuse
from skdtx.export._json_sklearn import (
    FOREIGN,
    KeptColumns,
    put_together,
    sklearn_name,
    take_apart,
)
from skdtx.export._json_trees import read_schema, read_tree, write_column, write_nodes
from skdtx.export._soundness import check_estimator

_PACKAGES = tuple(
    f"skdtx.{name}."
    for name in ("tree", "outcomes", "ensemble", "preprocessing", "scorecard")
)
_OF_A_TREE = {
    "classes_": np.ndarray | list,  # a list for several outputs
    "feature_names_in_": np.ndarray,
    "maxpchance_": float | int,
    "best_score_": float | int,
    "mean_exposure_": float | None,
    "weight_kind_": str | None,
    "cv_results_": dict,
    "outcome_": Outcome | None,  # None for a plugin
    "estimates_": list,
}
_PRIVATE = (
    "_bags",
    "_bins",
    "_tallies",
    "_event",
    "_held_out",
    "_uncalibrated",
    "_sklearn_output_config",
)


def is_storable(name: Any, base: type = BaseEstimator) -> bool:
    """Say whether a name is that of one of our classes that JSON holds."""
    ours = isinstance(name, str) and name.startswith(_PACKAGES) and "XGB" not in name
    return ours and issubclass(CLASSES.get(name, object), base)


class Writer:
    """Writes one estimator. A record that its parts share is written once."""

    def __init__(self) -> None:
        self._records: dict[Any, int] = {}
        self._written: list[Any] = []
        self._schema: Schema = ()  # of the estimator in hand, which its members share

    def document(self, estimator: Any) -> dict[str, Any]:
        entry = self._estimator(estimator)
        return {**entry, "records": self._written} if self._written else entry

    def _estimator(self, estimator: Any) -> dict[str, Any]:
        estimator = as_fitted(estimator)
        if name := sklearn_name(type(estimator)):
            params, state = take_apart(estimator)
            return {
                "estimator": name,
                "params": {k: encode(v, self._part) for k, v in params.items()},
                "attributes": {k: encode(v, self._part) for k, v in state.items()},
            }
        tree, outer = getattr(estimator, "tree_", None), self._schema
        schema = tree.schema if tree else getattr(estimator, "_schema", ())
        is_member = bool(tree and outer)
        names = [key for key in sorted(vars(estimator)) if _is_state(key, bool(tree))]
        if is_member and "feature_names_in_" in names:
            names.remove("feature_names_in_")
        columns = [] if is_member else list(map(write_column, schema))
        self._schema = schema
        entry = {
            "estimator": _name_of(estimator),
            "params": {
                k: self._parameter(v)
                for k, v in estimator.get_params(deep=False).items()
            },
            "attributes": {k: self._encode(getattr(estimator, k)) for k in names},
            **({"columns": columns} if columns else {}),
            **({"nodes": write_nodes(tree)} if tree else {}),
        }
        self._schema = outer
        return entry

    def _parameter(self, value: Any) -> Any:
        def template(value: Any) -> Any:
            if not is_storable(stored_name(type(value))):
                refuse(value)
            return self._other(type(value)(**value.get_params(deep=False)))

        try:
            return encode(value, template)
        except TypeError:
            return _placeholder(value)

    def _part(self, value: Any) -> Any:
        """Write what a pipeline or wrapper holds: a model, a template, or code."""
        if hasattr(value, "best_estimator_") and not isinstance(value, FrozenEstimator):
            return self._part(value.best_estimator_)
        if sklearn_name(type(value)) or is_storable(stored_name(type(value))):
            return self._other(value)
        if isinstance(value, BaseEstimator) and _is_fitted(value):
            kept = KeptColumns.of(value) if isinstance(value, SelectorMixin) else value
            return self._other(kept)
        if isinstance(value, BaseSearchCV) or hasattr(value, "param_grid"):
            return self._part(value.estimator)  # a wrapper reads its template's tags
        return _placeholder(value)

    def _encode(self, value: Any) -> Any:
        return encode(value, self._other)

    def _other(self, value: Any) -> Any:
        if isinstance(value, Outcome) and not is_storable(stored_name(type(value))):
            return None
        if isinstance(value, FrozenEstimator):  # its wrapper holds it several times
            return self._record(value, lambda: self._estimator(value))
        if isinstance(value, BaseEstimator) or sklearn_name(type(value)):
            return {"estimator": self._estimator(value)}
        if isinstance(value, Column):
            return {"column": self._schema.index(value)}
        if not is_storable(name := stored_name(type(value)), VersionedRecord):
            refuse(value)
        state = {f.name: getattr(value, f.name) for f in fields(value)}
        return self._record(
            value,
            lambda: {
                "type": name,
                "fields": {k: self._encode(v) for k, v in state.items()},
            },
        )

    def _record(self, value: Any, write: Callable[[], Any]) -> Any:
        if value not in self._records:
            self._written.append(write())
            self._records[value] = len(self._written) - 1
        return {"record": self._records[value]}


class Reader:
    """Reads one document."""

    def __init__(self, document: dict[str, Any]) -> None:
        self._document = document
        self._records: dict[int, Any] = {}
        self._schema: Schema = ()
        self._names: Any = None  # the feature_names_in_ of the estimator in hand
        self._others = {
            "estimator": self.estimator,
            "column": lambda position: self._schema[position],
            "record": self._record,
        }

    def estimator(self, entry: dict[str, Any]) -> Any:
        name = entry["estimator"]
        if isinstance(name, str) and name in FOREIGN:
            parts = self._decode(entry["params"]), self._decode(entry["attributes"])
            return put_together(FOREIGN[name], *parts)
        require(is_storable(name), f"{name!r} is not a tree estimator or other model")
        cls: Any = CLASSES[name]
        estimator, version = object.__new__(cls), self._document["version"]
        params = self._decode(entry["params"])
        if version == FORMAT_VERSION:
            estimator.__init__(**params)
        else:  # the migration below must see which parameters the file lacks
            methods = [key for key in params if callable(getattr(cls, key, None))]
            require(not methods, f"{methods} are no parameters of it")
            vars(estimator).update(params)
        outer = self._schema, self._names
        is_tree = name.startswith("skdtx.tree.")
        for key in entry["attributes"]:
            settable = key in _PRIVATE or not hasattr(cls, key)
            known = _is_state(key, is_tree) and settable
            require(known, f"{key!r} is no attribute of it")
        if "columns" in entry:
            self._schema = read_schema(entry["columns"])
            self._names = _read_names(entry["attributes"], self._schema)
        state = self._decode(entry["attributes"])
        if is_tree and "nodes" in entry:
            self._adopt(estimator, entry["nodes"], state)
        elif "columns" in entry:
            state["_schema"] = self._schema
        state = vars(estimator) | state
        vars(estimator).clear()
        estimator.__setstate__(state | dict.fromkeys(stamp({}), version))
        # A member is checked with its ensemble, and a template has nothing to check.
        if not outer[0] and hasattr(cls, "fit") and estimator.__sklearn_is_fitted__():
            check_estimator(estimator)
        self._schema, self._names = outer
        return estimator

    def _adopt(self, estimator: Any, nodes: Any, state: dict[str, Any]) -> None:
        for key, value in state.items():
            require(isinstance(value, _OF_A_TREE[key]), f"{key} has the wrong type")
        if state.get("outcome_", True) is None:
            state["outcome_"] = AbsentOutcome()
        require(len(self._schema) > 0, "it has no columns")
        vars(estimator).update(state)
        target, version = target_of(estimator), self._document["version"]
        tree = read_tree(nodes, self._schema, estimator, version)
        adopt(estimator, tree, target.labels_of(estimator))
        target.check_stored(estimator, tree)
        if self._names is not None:
            estimator.feature_names_in_ = self._names

    def _decode(self, entries: dict[str, Any]) -> dict[str, Any]:
        return {key: decode(data, self._others) for key, data in entries.items()}

    def _record(self, number: int) -> Any:
        if number not in self._records:
            entry = self._document["records"][number]
            if "estimator" in entry:
                self._records[number] = self.estimator(entry)
            else:
                name = entry["type"]
                require(is_storable(name, VersionedRecord), f"{name!r} is not a record")
                self._records[number] = CLASSES[name](**self._decode(entry["fields"]))
        return self._records[number]


def _read_names(attributes: dict[str, Any], schema: Schema) -> np.ndarray | None:
    if "feature_names_in_" not in attributes:
        return None
    names = decode(attributes["feature_names_in_"])
    same = names.tolist() == [column.name for column in schema]
    require(same, "its columns have two sets of names")
    return names


def _is_state(key: str, of_a_tree: bool) -> bool:
    if of_a_tree:
        return key in _OF_A_TREE
    return key in _PRIVATE or (key.endswith("_") and not key.startswith("_"))


def _name_of(estimator: Any) -> str | None:
    if not is_storable(name := stored_name(type(estimator))):
        raise TypeError(
            f"JSON holds no code, so it cannot store the class "
            f"{type(estimator).__name__}, which is not skdtx's own. Use pickle."
        )
    return name


def _placeholder(value: Any) -> str:
    """No parameter accepts this text, so a refit cannot quietly use another value."""
    return f"<{type(value).__name__} that to_json could not store>"


def _is_fitted(estimator: Any) -> bool:
    try:
        check_is_fitted(estimator)
    except NotFittedError:
        return False
    return True
