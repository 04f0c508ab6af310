"""Trace a pipeline's bin codes back to the columns that they were made from."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, singledispatch
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.feature_selection import SelectorMixin
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import _safe_indexing

from skdtx._core.column import Column
from skdtx._core.frames import default_names

Steps = tuple[Any, ...]


@dataclass(frozen=True, eq=False)
class Source:
    """A column that a step bins. It is at ``position`` after the steps ``before``.

    Its cells fall into cases, each of which has one code. The cases of an ordered
    column are the intervals between ``thresholds``; those of a nominal one are its
    levels, and then any unseen level. The last case is a missing cell.
    """

    column: Column
    thresholds: np.ndarray
    before: Steps
    position: int

    def examples(self) -> np.ndarray:
        """Return an encoded value of each case."""
        if self.column.kind == "nominal":
            return np.append(np.arange(len(self.column.levels) + 1), np.nan)
        return np.append(self.thresholds, [np.inf, np.nan])


@dataclass(frozen=True, eq=False)
class Codes:
    """A column that a step puts out: its cell in each case of a source."""

    source: Source
    cells: list[Any]

    def encoded_by(self, column: Column) -> np.ndarray:
        """Return the cells as a later step encodes them; NaN for one it never saw."""
        if column.kind == "number":
            return np.array(self.cells, dtype=np.float64)
        known = {level: code for code, level in enumerate(column.levels)}
        return np.array([known.get(cell, np.nan) for cell in self.cells])


@dataclass(frozen=True)
class CodedColumn(Column):
    """A column of a tree that holds codes, and so is worded in its source's terms."""

    codes: Codes = field(kw_only=True)

    @cached_property
    def encoded_codes(self) -> np.ndarray:
        """The value that the tree sees in each case of the source."""
        return self.codes.encoded_by(self)


Coded = dict[int, Codes]  # those of a table's columns that hold codes, by position


def follow_steps(steps: Iterable[Any], before: Steps, coded: Coded) -> Coded:
    """Return the columns that hold codes after some steps, given those before them."""
    for step in steps:
        coded, before = follow(step, before, coded), (*before, step)
    return coded


@singledispatch
def follow(step: Any, before: Steps, coded: Coded) -> Coded:
    """Do the same for one step. Of an unknown step's output, nothing can be said.

    The steps that make codes register themselves, in ``skdtx.preprocessing``.
    """
    return {}


@follow.register
def _pipeline(step: Pipeline, before: Steps, coded: Coded) -> Coded:
    steps = (one for _, one in step.steps if hasattr(one, "transform"))
    return follow_steps(steps, before, coded)


@follow.register
def _frozen(step: FrozenEstimator, before: Steps, coded: Coded) -> Coded:
    return follow(step.estimator, before, coded)


@follow.register
def _function(step: FunctionTransformer, before: Steps, coded: Coded) -> Coded:
    return coded if step.func is None else {}  # a fitted "passthrough" has no func


@follow.register
def _selector(step: SelectorMixin, before: Steps, coded: Coded) -> Coded:
    return _take(coded, step.get_support(indices=True))


@follow.register
def _by_column(step: ColumnTransformer, before: Steps, coded: Coded) -> Coded:
    found: Coded = {}
    for name, part, key in step.transformers_:
        outputs = step.output_indices_[name]
        if outputs.stop > outputs.start and name not in (
            step.transformer_weights or ()
        ):
            chosen = _Selection.of(step, key)
            own = follow(part, (*before, chosen), _take(coded, chosen.positions))
            found |= {outputs.start + j: codes for j, codes in own.items()}
    return found


@follow.register
def _union(step: FeatureUnion, before: Steps, coded: Coded) -> Coded:
    found: Coded = {}
    start = 0
    for name, part in step.transformer_list:
        if part == "drop":
            continue
        if name not in (step.transformer_weights or ()):
            own = follow(part, before, coded)
            found |= {start + j: codes for j, codes in own.items()}
        try:
            start += len(part.get_feature_names_out())
        except AttributeError:  # then nothing tells where the next part's columns are
            break
    return found


def _take(coded: Coded, positions: Iterable[int]) -> Coded:
    return {new: coded[old] for new, old in enumerate(positions) if old in coded}


@dataclass(frozen=True)
class _Selection:
    """A ``ColumnTransformer``'s choice of columns for one of its parts, as a step."""

    positions: list[int]
    names: list[str] | None

    @classmethod
    def of(cls, step: ColumnTransformer, key: Any) -> "_Selection":
        names = getattr(step, "feature_names_in_", None)
        numbers = pd.DataFrame([range(step.n_features_in_)], columns=names)
        positions = np.ravel(_safe_indexing(numbers, key, axis=1)).tolist()
        return cls(positions, None if names is None else names[positions].tolist())

    def transform(self, X: Any) -> Any:
        if self.names is not None and hasattr(X, "columns"):
            return _safe_indexing(X, self.names, axis=1)
        rows = X if hasattr(X, "shape") else np.array(X, dtype=object)
        return _safe_indexing(rows, self.positions, axis=1)

    def get_feature_names_out(self, names: Sequence[str] | None) -> list[str]:
        if names is None:
            names = default_names(max(self.positions) + 1)
        return self.names or [names[j] for j in self.positions]
