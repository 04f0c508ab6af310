"""The neutral model that every hand-over reads: input steps, terms and a link.

A row's scores are the baseline plus what each term adds, over the divisor. The link
turns them into predictions. Nothing here knows which estimator it describes.
"""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from skdtx._data.column import Column
from skdtx._data.outputs import each_output
from skdtx._data.schema import Schema
from skdtx._model.bins import CodedColumn, Source
from skdtx._model.card import ColumnPoints
from skdtx._tree.tree import Tree

# "logit" has one score, for the second of two classes. "margin" picks classes as
# "logit" and "softmax" do, but gives no probabilities.
Link = Literal["identity", "log", "logit", "softmax", "margin"]


@dataclass(frozen=True, eq=False)
class Term:
    """An addend of the scores. ``values`` has a column for each, from ``first`` on."""

    values: np.ndarray
    first: int

    @property
    def scores(self) -> slice:
        """The scores that it adds to."""
        return slice(self.first, self.first + self.values.shape[1])


@dataclass(frozen=True, eq=False)
class TreeTerm(Term):
    """Adds the values of a row's leaf. The tree's weight is part of them."""

    tree: Tree


@dataclass(frozen=True, eq=False)
class BinTerm(Term):
    """Adds the values of the case that a raw cell falls in."""

    source: Source


@dataclass(frozen=True, eq=False)
class SlopeTerm(Term):
    """Adds a raw number times its one row of values. The number is never missing."""

    column: Column


AnyTerm = TreeTerm | BinTerm | SlopeTerm


@dataclass(frozen=True, eq=False)
class Model:
    """What a fitted estimator computes.

    ``schema`` has the columns that the terms read, and ``origins`` the position of each
    among the raw columns, whose ``names`` they carry. A tree with several values at a
    node, for classes or outputs, has a score for each, in the order of ``Tree.value``.
    """

    estimator: Any
    schema: Schema
    terms: tuple[AnyTerm, ...]
    baseline: np.ndarray
    link: Link = "identity"
    classes: Any = None  # the labels; a list of them for several outputs
    divisor: float = 1.0
    temperature: float = 1.0  # divides the scores once more, within a softmax
    rounds_ties: bool = False  # scores equal to 12 decimals tie; the first class wins
    in_order: bool = False  # a decision needs the very sum that Python gets, to the bit
    points: tuple[ColumnPoints, ...] = ()  # a scorecard's
    steps: tuple[Any, ...] = ()
    names: tuple[str, ...] = ()
    origins: tuple[int, ...] = ()

    @property
    def n_scores(self) -> int:
        return len(self.baseline)

    @property
    def widths(self) -> list[int]:
        """The number of classes of each output, or 1 for a number."""
        if self.classes is None:
            return [1] * self.n_scores
        return list(map(len, each_output(self.classes)))

    @property
    def n_outputs(self) -> int:
        return len(self.widths)

    @property
    def raw_output(self) -> Any:
        """The index that picks the estimator's own raw output from a row's scores."""
        if self.n_scores == 1 and (self.classes is None or self.link != "identity"):
            return 0
        held = np.arange(max(self.widths)) < np.c_[self.widths]
        return slice(None) if held.all() else held.ravel()

    def output(self, k: int) -> "Model":
        """Return the model of one output."""
        if self.n_outputs == 1:
            return self
        start = k * self.n_scores // self.n_outputs  # those of fewer classes are padded
        own = slice(start, start + self.widths[k])
        classes = self.classes and self.classes[k]
        terms = tuple(replace(term, values=term.values[:, own]) for term in self.terms)
        return replace(self, terms=terms, baseline=self.baseline[own], classes=classes)

    @property
    def trees(self) -> list[TreeTerm]:
        return [term for term in self.terms if isinstance(term, TreeTerm)]

    @property
    def bins(self) -> list[BinTerm]:
        return [term for term in self.terms if isinstance(term, BinTerm)]

    @property
    def slopes(self) -> list[SlopeTerm]:
        return [term for term in self.terms if isinstance(term, SlopeTerm)]

    @property
    def is_one_tree(self) -> bool:
        """Whether the estimator is a tree, whose predictions are those of its nodes."""
        return hasattr(self.estimator, "tree_")

    @property
    def is_average(self) -> bool:
        """Whether the estimator is a tree or a forest: the mean of its trees."""
        return self.link == "identity" and self.rounds_ties

    def used_columns(self) -> list[Column]:
        """Return the raw columns that some term depends on."""
        split = [term.tree.feature[~term.tree.is_leaf] for term in self.trees]
        positions = np.unique(np.concatenate(split or [np.arange(len(self.schema))]))
        return list(dict.fromkeys(raw_column(self.schema[j]) for j in positions))


def raw_column(column: Column) -> Column:
    """Return the column that codes were made from; any other is raw itself."""
    return column.codes.source.column if isinstance(column, CodedColumn) else column
