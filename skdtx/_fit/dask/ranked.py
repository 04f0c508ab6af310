"""The second pass: each cell becomes its rank, which stays on the worker."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from skdtx._data.column import Column
from skdtx._data.sample import Sample
from skdtx._data.schema import Schema
from skdtx._data.warnings import held_warnings
from skdtx._engine import count_below, midpoints, rank_table
from skdtx._fit.dask import fingerprints
from skdtx._fit.dask.fingerprints import Checksums
from skdtx._fit.dask.partitions import Partitions, Rows
from skdtx._fit.dask.sketches import Sketch
from skdtx._fit.dask.survey import Survey, present_rows
from skdtx._target.sums import Summing


class Scale(NamedTuple):
    """The ranks of one column: its bins, any values apart, and then missing cells."""

    position: int  # in X
    lowest: np.ndarray  # by bin: the least and the greatest value that the survey met
    highest: np.ndarray
    has_missing: bool
    apart: np.ndarray = np.empty(0)

    @classmethod
    def of(
        cls, j: int, column: Column, sketch: Sketch, max_bins: int | None
    ) -> "Scale":
        """Bin a column as a table in memory would, were the sketch all its values."""
        lowest = highest = sketch.values
        if column.kind == "nominal":
            lowest = highest = np.arange(len(column.levels), dtype=np.float64)
        elif max_bins and len(lowest) > max_bins:
            sample = Sample(lowest, sketch.sizes, sketch.sizes)
            table = rank_table(
                lowest[:, np.newaxis], (column,), max_bins=max_bins, sample=sample
            )
            lowest, highest = table.bins(0)
        return cls(j, lowest, highest, sketch.has_missing)

    @property
    def n_ranks(self) -> int:
        return len(self.lowest) + len(self.apart) + self.has_missing

    @property
    def values(self) -> np.ndarray:
        """The value that stands for each rank."""
        return np.concatenate([self.lowest, self.apart, [np.nan] * self.has_missing])

    def rank(self, cells: np.ndarray) -> np.ndarray:
        """Return each cell's rank. Bins meet where a split between them would lie."""
        edges = midpoints(self.highest[:-1], self.lowest[1:])
        ranks = count_below(cells, edges, self.n_ranks - 1)
        for rank, value in enumerate(self.apart, len(self.lowest)):
            ranks[cells == value] = rank
        return ranks


@dataclass(frozen=True)
class Coding:
    """How every partition is ranked, and so how its sums are laid out."""

    schema: Schema
    scales: list[Scale]
    summing: Summing
    weighted: bool
    counted: bool  # weights are frequencies
    exposed: bool  # and are multiplied by an exposure, which adds no evidence
    weight_unit: float  # a power of two that weights are divided by

    @classmethod
    def of(cls, survey: Survey, scales: list[Scale], summing: Summing) -> "Coding":
        """Return the coding of the table that was surveyed."""
        unit = 2.0 ** math.floor(math.log2(survey.heaviest))
        weights = survey.weighted, survey.counted, survey.exposed, unit
        return cls(survey.schema, scales, summing, *weights)

    @property
    def uneven_weights(self) -> bool:
        """Whether observations may differ in weight."""
        return self.exposed or (self.weighted and not self.counted)

    @cached_property
    def first_ranks(self) -> np.ndarray:
        """Where each column's ranks start among those of all, and the last one ends."""
        return np.cumsum([0, *(scale.n_ranks for scale in self.scales)])

    @cached_property
    def pairs_uneven_rows(self) -> bool:
        """Whether a test of many categories may need more powers of the weights."""
        uneven = self.weighted and not self.counted
        return uneven and any(
            self.schema[scale.position].kind == "nominal" and scale.n_ranks > 16
            for scale in self.scales
        )

    @cached_property
    def starts(self) -> np.ndarray:
        """Each column's place in ``narrow`` or, as its complement, in ``wide``."""
        narrow = np.diff(self.first_ranks) <= 256  # which fit in a byte
        return np.where(narrow, narrow.cumsum() - 1, -(~narrow).cumsum())

    @cached_property
    def statistics(self) -> list[str]:
        """What is added up. ``noise`` is the sum of observations' squared weights."""
        names = ["rows", "weight", "repeats", "noise"] if self.weighted else ["rows"]
        return names + self.summing.statistics(self.weighted, self.pairs_uneven_rows)

    def node_shape(self, n_columns: int) -> tuple[int, int, int]:
        """Return the shape of one node's sums of the first so many columns."""
        n_ranks = int(self.first_ranks[n_columns])
        return self.summing.n_labels, n_ranks, len(self.statistics)

    @property
    def only_counts(self) -> bool:
        """Whether sums are whole numbers, which can be subtracted without error."""
        return len(self.statistics) == 1

    def node_bytes(self, n_columns: int) -> int:
        """Return the size of one node's sums of the first so many columns."""
        return (4 if self.only_counts else 8) * math.prod(self.node_shape(n_columns))

    def listed_bytes(self, n_rows: int) -> int:
        """Return the most that the listed rows of one node take."""
        return n_rows * (4 * len(self.scales) + 28)


@dataclass(frozen=True)
class Ranked:
    """The rows of one partition that have any weight."""

    narrow: np.ndarray  # row by row, a byte for each column of few ranks
    wide: np.ndarray  # and an int32 for each of the others
    y: np.ndarray  # numbers, or positions among the classes
    weight: np.ndarray | None
    exposure: np.ndarray | None

    def __sizeof__(self) -> int:  # by which Dask places it, and spills it to disk
        return sum(array.nbytes for array in vars(self).values() if array is not None)

    def take(self, rows: np.ndarray) -> "Ranked":
        """Return a copy of some rows."""
        arrays: list[Any] = [a if a is None else a[rows] for a in vars(self).values()]
        return Ranked(*arrays)

    @classmethod
    def join(cls, parts: list["Ranked"]) -> "Ranked":
        """Return the rows of several partitions, one after the other."""
        fields = zip(*(vars(part).values() for part in parts), strict=True)
        arrays: list[Any] = [
            a[0] if a[0] is None else np.concatenate(a) for a in fields
        ]
        return cls(*arrays)


def rank_partitions(
    partitions: Partitions, coding: Coding, survey: Survey
) -> Partitions:
    """Return each partition as ranks, uncomputed. It must be as the survey found it."""
    return partitions.mapped(_rank_rows, (coding, survey.checksums))


def _rank_rows(rows: Rows, plan: tuple[Coding, dict[int, Checksums]]) -> Ranked:
    coding, surveyed = plan[0], plan[1].get(rows.number)  # None, if it was empty
    found = fingerprints.target_checksums(rows) if len(rows.X) else None
    if found != (surveyed and surveyed.targets):
        raise fingerprints.changed("The rows")
    index, weight, exposure = present_rows(rows)
    y = coding.summing.codes(rows.y, index, exposure) if len(rows.y) else np.empty(0)
    narrow = np.empty(((coding.starts >= 0).sum(), len(y)), np.uint8)
    wide = np.empty(((coding.starts < 0).sum(), len(y)), np.int32)
    scales = coding.scales if len(y) else []
    for scale, start in zip(scales, coding.starts, strict=False):
        cells = _encode(rows, scale.position, coding.schema, surveyed)
        (narrow[start] if start >= 0 else wide[~start])[:] = scale.rank(cells[index])
    return Ranked(narrow.T.copy(), wide.T.copy(), y, weight, exposure)


def _encode(rows: Rows, j: int, schema: Schema, surveyed: Any) -> np.ndarray:
    changed = fingerprints.changed(f"Column {schema[j].name!r}")
    try:
        with held_warnings():  # of unseen categories
            cells = schema[j].encode(rows.X.iloc[:, j])
    except ValueError as error:
        raise changed from error
    checksum = fingerprints.checksum(fingerprints.portable(schema[j], cells))
    if checksum != surveyed.columns[j]:
        raise changed
    return cells
