"""Say what each column that a pipeline's last step reads is, in the raw columns."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.feature_selection import SelectorMixin
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.preprocessing import FunctionTransformer

from skdtx._base.sklearn_private import safe_indexing
from skdtx._base.wrappers import output_names
from skdtx._data.frames import default_names
from skdtx._data.schema import Schema
from skdtx._model.bins import Coded, CodedColumn, Source, Steps, binnings_of, outputs_of

Named = tuple[str, Any]  # a step
Table = dict[int, tuple[int, Any]]  # by known column: its raw position, and any codes


def raw_names(steps: Sequence[Any]) -> tuple[str, ...]:
    """Return the names of the columns that the first of some steps was fitted on."""
    first = steps[0]
    if isinstance(first, Pipeline) and (inner := _transforming(first)):
        return raw_names([step for _, step in inner])
    if hasattr(first, "feature_names_in_"):
        return tuple(first.feature_names_in_)
    return tuple(default_names(getattr(first, "n_features_in_", 0)))


def trace(steps: Iterable[Named], n_columns: int) -> tuple[list[int], Coded]:
    """Return the raw position behind each output of some steps, and their codes.

    Raises ValueError for a step that does more than bin, choose and join columns.
    """
    lost: list[Named] = []
    table = _follow_steps(steps, (), {j: (j, None) for j in range(n_columns)}, lost)
    for name, step in lost:
        raise ValueError(
            f"The step {name!r}, one of the pipeline's earlier steps "
            f"({type(step).__name__}), cannot be translated: only skdtx's transformers "
            "can, and steps that choose or join columns without weights. Leave it out, "
            "or pass pipeline[-1] to get a model that reads the transformed columns."
        )
    return [origin for origin, _ in table.values()], _coded(table)


def codes_after(steps: Sequence[Any]) -> Coded:
    """Return the outputs of any steps that are known to hold codes."""
    table: Table = {j: (j, None) for j in range(len(raw_names(steps)) if steps else 0)}
    return _coded(_follow_steps((("", step) for step in steps), (), table, []))


def _coded(table: Table) -> Coded:
    return {j: codes for j, (_, codes) in table.items() if codes is not None}


def _follow_steps(
    steps: Iterable[Named], before: Steps, table: Table, lost: list[Named]
) -> Table:
    for name, step in steps:
        table, before = _follow(name, step, before, table, lost), (*before, step)
    return table


def _follow(name: str, step: Any, before: Steps, table: Table, lost: Any) -> Table:
    """Return what is known of a step's output. ``lost`` gets the steps that hide it."""
    if weights := getattr(step, "transformer_weights", None) or ():
        lost.append((name, step))
    found: Table = {}
    match step:
        case FunctionTransformer(func=None):  # a fitted "passthrough"
            return table
        case FrozenEstimator():
            return _follow(name, step.estimator, before, table, lost)
        case SelectorMixin():
            return _take(table, step.get_support(indices=True))
        case Pipeline():
            return _follow_steps(_transforming(step), before, table, lost)
        case ColumnTransformer():
            for name, part, key in step.transformers_:
                own = step.output_indices_[name]
                if own.stop > own.start and name not in weights:
                    chosen = Selection.of(step, key)
                    given = (*before, chosen), _take(table, chosen.positions), lost
                    found |= _shifted(_follow(name, part, *given), own.start)
        case FeatureUnion():
            start = 0
            for name, part in (p for p in step.transformer_list if p[1] != "drop"):
                outputs = _follow(name, part, before, table, lost)
                found |= {} if name in weights else _shifted(outputs, start)
                if (names := output_names([part]) if lost else outputs) is None:
                    break  # as nothing tells where the next part's columns are
                start += len(names)
        case _ if binnings_of(step) is not None:
            for k, (j, codes) in enumerate(outputs_of(step, before, _coded(table))):
                found[k] = table[j][0] if j in table else -1, codes
        case _:
            lost.append((name, step))
    return found


def _take(table: Table, positions: Iterable[int]) -> Table:
    return {new: table[old] for new, old in enumerate(positions) if old in table}


def _shifted(table: Table, start: int) -> Table:
    return {start + j: known for j, known in table.items()}


@dataclass(frozen=True)
class Selection:
    """A ``ColumnTransformer``'s choice of columns for one of its parts, as a step."""

    positions: list[int]
    names: list[str] | None

    @classmethod
    def of(cls, step: ColumnTransformer, key: Any) -> "Selection":
        names = getattr(step, "feature_names_in_", None)
        numbers = pd.DataFrame([range(step.n_features_in_)], columns=names)
        positions = np.ravel(safe_indexing(numbers, key, axis=1)).tolist()
        return cls(positions, None if names is None else names[positions].tolist())

    def transform(self, X: Any) -> Any:
        if self.names is not None and hasattr(X, "columns"):
            return safe_indexing(X, self.names, axis=1)
        rows = X if hasattr(X, "shape") else np.array(X, dtype=object)
        return safe_indexing(rows, self.positions, axis=1)

    def get_feature_names_out(self, names: Sequence[str] | None) -> list[str]:
        if names is None:
            names = default_names(max(self.positions) + 1)
        return self.names or [names[j] for j in self.positions]


def in_raw_columns(schema: Schema, coded: Coded, names: Sequence[str]) -> Schema:
    """Give each column its raw name, and tell those that hold codes what they mean."""

    @cache
    def renamed(source: Source, name: str) -> Source:
        return replace(source, column=replace(source.column, name=name))

    columns = []
    for j, (column, name) in enumerate(zip(schema, names, strict=True)):
        if (codes := coded.get(j)) is None:
            columns.append(replace(column, name=name))
        else:
            codes = replace(codes, source=renamed(codes.source, name))
            columns.append(CodedColumn(name, column.kind, column.levels, codes=codes))
    return tuple(columns)


def _transforming(pipeline: Pipeline) -> list[Named]:
    return [pair for pair in pipeline.steps if hasattr(pair[1], "transform")]
