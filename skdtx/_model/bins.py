"""Describe fitted bins, and the codes that stand for them."""

from bisect import bisect_left
from dataclasses import dataclass, field, replace
from functools import cached_property, singledispatch
from typing import Any

import numpy as np

from skdtx._base.wrappers import output_names
from skdtx._data.cells import Cells
from skdtx._data.column import Column

Steps = tuple[Any, ...]


@dataclass(frozen=True, eq=False)
class Source:
    """A column that a step bins. It is at ``position`` after the steps ``before``.

    Its cells fall into cases, each of which has one code. The cases of an ordered
    column are the intervals ``low < x <= high`` between ``thresholds``, and then its
    ``specials``, which no interval includes; both are in the column's encoded units.
    Those of a nominal one are its levels, special or not. Then comes any unseen level,
    in a column of categories, ordered or not. The last case is a missing cell.
    """

    column: Column
    thresholds: np.ndarray
    before: Steps
    position: int
    specials: np.ndarray = field(default_factory=lambda: np.empty(0))
    saw_missing: bool = True  # in fit

    @property
    def n_known(self) -> int:
        """The number of cases before those of unseen and missing cells."""
        if self.column.kind == "nominal":
            return len(self.column.levels)
        return len(self.thresholds) + len(self.specials) + 1

    @property
    def n_cases(self) -> int:
        return self.n_known + self.column.has_categories + 1

    @cached_property
    def _lists(self) -> tuple[list[float], list[float]]:
        return self.thresholds.tolist(), self.specials.tolist()

    def case(self, value: float) -> int:
        """Return the case of one encoded value that is not NaN."""
        if self.column.kind == "nominal":
            return int(value)
        thresholds, specials = self._lists
        if value in specials:
            return len(thresholds) + 1 + specials.index(value)
        return bisect_left(thresholds, value)

    def cases(self, values: np.ndarray, cells: Cells) -> np.ndarray:
        """Return the case of each cell, given also as the column encodes it."""
        unplaced = np.isnan(values)
        if self.column.kind == "nominal":
            cases = np.where(unplaced, 0, values).astype(np.intp)
        else:
            cases = self.thresholds.searchsorted(values)
        for case, special in enumerate(self.specials, len(self.thresholds) + 1):
            cases[values == special] = case
        if unplaced.any():
            cases[unplaced] = self.n_cases - 1
            cases[self.column.unseen(values, cells)] = self.n_known
        return cases


@dataclass(frozen=True, eq=False)
class Binning:
    """All that a fitted step does to one column.

    A cell's case (see ``Source``) decides its bin, and its bin decides the outputs. The
    ordinary bins come first, then those of special and unseen values, and the missing.
    """

    source: Source
    bin_of: np.ndarray  # for each case
    labels: list[str]  # for each bin
    ordinals: np.ndarray  # for each bin, its number in the step's summary
    outputs: list[list[Any]]  # for each column that ``encode`` makes, each bin's cell


@singledispatch
def binnings_of(step: Any) -> dict[int, Binning] | None:
    """Describe the columns that a fitted step bins, by position; others pass through.

    None if the step is no binner. Those register in ``skdtx.preprocessing``.
    """
    return None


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

    @property
    def n_unordered(self) -> int:
        return self.codes.source.column.n_unordered  # an earlier step sought them

    @cached_property
    def encoded_codes(self) -> np.ndarray:
        """The value that the tree sees in each case of the source."""
        return self.codes.encoded_by(self)


Coded = dict[int, Codes]  # those of a table's columns that hold codes, by position


def outputs_of(step: Any, before: Steps, coded: Coded) -> list[tuple[int, Any]]:
    """Return the input behind each of a binner's outputs, and its codes or None."""
    names = None if hasattr(step, "feature_names_in_") else output_names(list(before))
    outputs, binnings = [], binnings_of(step) or {}
    for j in range(step.n_features_in_):
        if (binning := binnings.get(j)) is None:
            outputs.append((j, coded.get(j)))
            continue
        source, bins = trace_bins(binning, before, coded)
        if names is not None and j not in coded:
            source = replace(source, column=replace(source.column, name=names[j]))
        for cells in binning.outputs:
            outputs.append((j, Codes(source, [cells[b] for b in bins])))
    return outputs


def trace_bins(
    binning: Binning, before: Steps, coded: Coded
) -> tuple[Source, list[int]]:
    """Return the source behind a binned column, and the bin of each of its cases."""
    source = binning.source
    if (codes := coded.get(source.position)) is None:
        return replace(source, before=before), binning.bin_of.tolist()
    # An earlier step's bins are binned again.
    cells = np.array(codes.cells, dtype=object)
    cases = source.cases(codes.encoded_by(source.column), cells)
    return codes.source, binning.bin_of[cases].tolist()
