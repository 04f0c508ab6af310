"""The encoded table as ranks, made once for every tree that grows from it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from skdtx._core.sample import Sample
from skdtx._core.schema import Schema
from skdtx._core.threads import count_threads, in_threads
from skdtx._engine.keys import INDEX_MASK, N_BUCKETS
from skdtx._engine.layout import NARROW, PRESORTED, SPARSE, WIDE, Cells, StoredColumn
from skdtx._engine.ranking import (
    HASH_SLOTS,
    MAX_NARROW,
    Ranker,
    merge_into_bins,
    rank_by_sorting,
    rank_few_valued,
)
from skdtx._engine.structs import flatten

_CELLS_FOR_THREADS = 100_000  # below this, starting threads costs more than they save
_UNDECIDED = -1

# A column is counted rather than presorted if it has only a handful of values, or so
# many rows for each that it can be counted in most nodes.
_HANDFUL = 16
_ROWS_A_VALUE = 96
_ROWS_A_VALUE_IF_SHALLOW = 6
_SHALLOW = 6


@dataclass(frozen=True)
class Table:
    """Encoded values, and each column's ranks in the storage that suits it."""

    values: Any  # float64 of shape (n_rows, n_columns): an array, or a CSR array
    schema: Schema
    cells: Cells
    single_use: bool  # a tree may use up the presorted keys, and spare a copy

    @classmethod
    def of(
        cls,
        values: Any,
        schema: Schema,
        *,
        presort: bool = True,
        max_depth: int | None = None,
        max_bins: int | None = None,
        sample: Sample | None = None,
        n_jobs: int | None = None,
        single_use: bool = False,
    ) -> "Table":
        """Rank every column, or bin it by the quantiles of the sample's rows.

        ``presort`` keeps many-valued columns in order, which pays if a node tries
        over a third of the columns.
        """
        n_rows, columns = values.shape[0], StoredColumn.array(len(schema))
        columns["nominal"] = [column.kind == "nominal" for column in schema]
        columns["storage"], columns["commonest"] = _UNDECIDED, -1
        cells = Cells(n_rows=n_rows, n_columns=len(schema), columns=columns)
        cells.cancelled = np.zeros(1, dtype=np.uint8)
        ranker = Ranker(max_bins=min(max_bins or 0, n_rows))
        if max_bins:
            sizes = np.ones(n_rows)
            if sample is not None:
                sizes = sample.repeats * (sample.weight > 0)
            ranker.update(
                row_sizes=sizes,
                total_size=sizes.sum(),
                unit_sizes=(sizes == 1).all(),
                merge_into_bins=merge_into_bins,
            )
        if sparse.issparse(values):
            _place_sparse(values, cells, ranker)
        else:
            _place_dense(values, cells, ranker, presort, max_depth)
        table = cls(values, schema, cells, single_use)
        table._sort_columns(ranker, n_jobs)
        return table

    @property
    def n_rows(self) -> int:
        return self.values.shape[0]

    @cached_property
    def most_categories(self) -> int:
        """The most ranks of a nominal column; 0 if there is none."""
        columns = self.cells.columns
        return int((columns["n_ranks"] * columns["nominal"]).max())

    @cached_property
    def is_mostly_one_value(self) -> bool:
        """Whether a many-valued column holds one value in most of its cells."""
        return bool(self.cells.columns["commonest"].max() >= 0)

    @cached_property
    def most_ranks(self) -> int:
        """The most ranks of a column that is not presorted."""
        columns = self.cells.columns
        return int((columns["n_ranks"] * (columns["storage"] != PRESORTED)).max())

    def order(self, j: int) -> np.ndarray:
        """Return the rows by their rank in a dense column."""
        column = self.cells.columns[j]
        stretch = slice(column["start"], column["start"] + self.n_rows)
        if column["storage"] == PRESORTED:
            return self.cells.keys[stretch] & INDEX_MASK
        ranks = self.cells.narrow if column["storage"] == NARROW else self.cells.wide
        return ranks[stretch].argsort(kind="stable")

    @contextmanager
    def stopping_threads(self) -> Iterator[None]:
        """After an error or Ctrl-C, stop the threads that still work on this table."""
        try:
            yield
        except BaseException:
            self.cells.cancelled[0] = 1
            raise

    def _sort_columns(self, ranker: Ranker, n_jobs: int | None) -> None:
        columns = self.cells.columns
        waiting = np.flatnonzero(columns["n_ranks"] == 0)
        if not len(waiting):
            return
        longest = int(columns["n_stored"].max()) + 1

        def sort(part: np.ndarray) -> None:
            own = _with_buffers(Ranker().copy_from(ranker), self.cells, longest)
            rank_by_sorting(own, part, len(part))

        if len(waiting) * longest < _CELLS_FOR_THREADS:
            sort(waiting)
        else:
            parts = np.array_split(waiting, count_threads(n_jobs))
            with self.stopping_threads():
                list(in_threads(sort, parts, n_jobs))
        _list_narrow(self.cells)


def _with_buffers(ranker: Ranker, cells: Cells, size: int) -> Ranker:
    binned, values = size if ranker.max_bins else 0, np.empty(size)
    ranker.allocate(keys=size, spare=size, buckets=N_BUCKETS, slots=HASH_SLOTS)
    ranker.allocate(run_sizes=binned, stored_sizes=binned)
    return ranker.update(table=cells, values=values, patterns=values.view(np.int64))


def _place_dense(
    values: np.ndarray,
    cells: Cells,
    ranker: Ranker,
    presort: bool,
    max_depth: int | None,
) -> None:
    """Rank the few-valued columns, and make room for the others."""
    (n_rows, n_columns), (flat, row_step, column_step) = values.shape, flatten(values)
    cells.update(values=flat, row_step=row_step, column_step=column_step)
    columns, max_bins = cells.columns, int(ranker.max_bins)
    columns["n_stored"] = n_rows

    most = MAX_NARROW
    if presort:
        shallow = max_depth is not None and max_depth <= _SHALLOW
        rows_a_value = _ROWS_A_VALUE_IF_SHALLOW if shallow else _ROWS_A_VALUE
        most = min(max(n_rows // rows_a_value, _HANDFUL), most)
    bounds = np.empty(n_columns * min(n_rows, MAX_NARROW))
    cells.update(narrow=np.empty(values.size, np.uint8), lowest=bounds, highest=bounds)
    _with_buffers(ranker, cells, MAX_NARROW + 1)
    rank_few_valued(ranker, flat.view(np.int64), min(most, max_bins or most))

    others = np.flatnonzero(columns["storage"] == _UNDECIDED)
    if not len(others):
        _list_narrow(cells)
        return
    nominal = columns["nominal"][others]
    storage = np.full(len(others), PRESORTED if presort else WIDE)
    if 0 < max_bins < most:
        storage[~nominal] = NARROW
    _make_room(cells, others, storage, max_bins)


def _make_room(
    cells: Cells, others: np.ndarray, storage: np.ndarray, max_bins: int
) -> None:
    """Give the columns that are still to be sorted their places in the buffers."""
    columns, n_rows = cells.columns, int(cells.n_rows)
    order = storage.argsort(kind="stable")  # narrow ranks come first
    others, storage = others[order], storage[order]
    n_hashed, n_ranks = len(columns) - len(others), int(columns["n_ranks"].sum())
    n_narrow, n_wide, n_presorted = np.bincount(storage, minlength=3).tolist()
    # A presorted number needs no values by rank, as its keys lead to its rows.
    room = max_bins + 1 if max_bins else n_rows * (storage != PRESORTED)
    room = np.where(columns["nominal"][others], n_rows, room)
    ends = n_ranks + room.cumsum()
    slots = [*range(n_hashed, n_hashed + n_narrow), *range(n_wide + n_presorted)]
    columns["storage"][others] = storage
    columns["start"][others] = np.multiply(slots, n_rows)
    columns["first_rank"][others] = np.where(room > 0, ends - room, -1)
    lowest = _extended(cells.lowest[:n_ranks], ends[-1])
    cells.update(
        narrow=_extended(
            cells.narrow[: n_hashed * n_rows], (n_hashed + n_narrow) * n_rows
        ),
        lowest=lowest,
        highest=lowest.copy() if max_bins else lowest,
    )
    cells.wide = np.empty(n_wide * n_rows, dtype=np.int32)
    cells.update(keys=np.empty(n_presorted * n_rows, np.int64), n_presorted=n_presorted)


def _extended(start: np.ndarray, size: int) -> np.ndarray:
    array = np.empty(size, dtype=start.dtype)
    array[: len(start)] = start
    return array


def _list_narrow(cells: Cells) -> None:
    narrow = np.flatnonzero(cells.columns["storage"] == NARROW)
    ends = (cells.columns["first_rank"] + cells.columns["n_ranks"])[narrow]
    cells.update(
        narrow_columns=narrow, n_narrow=len(narrow), n_narrow_ranks=ends.max(initial=0)
    )


def _place_sparse(values: Any, cells: Cells, ranker: Ranker) -> None:
    by_column, columns = values.tocsc(), cells.columns
    starts = by_column.indptr.astype(np.int64)
    columns["storage"], columns["start"] = SPARSE, starts[:-1]
    columns["n_stored"] = np.diff(starts)
    columns["first_rank"] = starts[:-1] + np.arange(len(columns))
    lowest = np.empty(by_column.nnz + len(columns))
    ranker.stored_values = by_column.data
    cells.update(
        sparse=True,
        keys=by_column.indices.astype(np.int64),
        row_start=values.indptr.astype(np.int64),
        row_columns=np.ascontiguousarray(values.indices, dtype=np.int32),
        lowest=lowest,
        highest=np.empty_like(lowest) if ranker.max_bins else lowest,
    )
