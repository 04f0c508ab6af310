"""The encoded table, sorted once for every tree that grows from it."""

from dataclasses import dataclass, replace

import numpy as np
from joblib import Parallel, delayed

from skdtx._core.schema import Schema

# A key is one cell: the rank of its value in the high half, its row in the low half.
# Kernels so tell ties from cuts without reading the values.
RANK_SHIFT = 32
ROW_MASK = 2**31 - 1
MISSING_RANK = 2**31 - 1

_CELLS_A_BLOCK = 2**15


@dataclass(frozen=True)
class Table:
    """Encoded values, with each column's rows in order and its missing cells last."""

    values: np.ndarray  # (n_rows, n_columns) float64
    schema: Schema
    keys: np.ndarray  # (n_columns, n_rows) int64
    tied: np.ndarray  # (n_columns,) bool: some value repeats or is missing
    single_use: bool = False  # a tree may reorder `keys` in place and spare a copy

    @classmethod
    def sort(
        cls,
        values: np.ndarray,
        schema: Schema,
        *,
        n_jobs: int | None = None,
        single_use: bool = False,
    ) -> "Table":
        """Sort every column of encoded values."""
        keys = np.empty(values.shape[::-1], dtype=np.int64)
        # In blocks, as reading each column in turn would fetch every row each time.
        n_rows = max(_CELLS_A_BLOCK // len(schema), 8)
        for start in range(0, len(values), n_rows):
            rows = slice(start, start + n_rows)
            keys.view(np.float64)[:, rows] = values[rows].T
        tied = Parallel(n_jobs, require="sharedmem")(map(delayed(_sort_column), keys))
        return cls(values, schema, keys, np.array(tied), single_use)

    def column(self, j: int) -> "Table":
        """Return a table of one column, without copying."""
        one = slice(j, j + 1)
        return replace(
            self,
            values=self.values[:, one],
            schema=self.schema[one],
            keys=self.keys[one],
            tied=self.tied[one],
        )


def _sort_column(keys: np.ndarray) -> bool:
    """Turn a column's values into its keys, and return whether it has ties."""
    column = keys.view(np.float64)
    np.fmin(column, np.inf, out=column)  # NaN becomes infinity, which input cannot hold
    order, ordered = _argsort(column)
    keys[0] = 0
    np.not_equal(ordered[1:], ordered[:-1], out=keys[1:])
    np.cumsum(keys, out=keys)
    keys[np.searchsorted(ordered, np.inf) :] = MISSING_RANK
    tied = keys[-1] != len(keys) - 1
    keys <<= RANK_SHIFT
    keys |= order
    return bool(tied)


def _argsort(column: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the order of a column and its sorted values, faster than ``argsort``.

    A plain sort is several times quicker, so the row number replaces the lowest bits
    of each value. The few values that differ only there are put right afterwards.
    """
    low_bits = (1 << len(column).bit_length()) - 1
    bits = column.view(np.int64)
    packed = bits >> 63
    packed &= np.iinfo(np.int64).max
    packed ^= bits  # negative floats now sort as integers too
    packed &= ~low_bits
    packed |= np.arange(len(column))
    packed.sort()
    order = packed & low_bits
    ordered = column.take(order)
    wrong = np.unique(packed[1:][ordered[1:] < ordered[:-1]] & ~low_bits)
    if len(wrong):
        start = packed.searchsorted(wrong)
        size = packed.searchsorted(wrong | low_bits, "right") - start
        places = np.arange(size.sum()) + np.repeat(start + size - size.cumsum(), size)
        repair = places[np.argsort(ordered[places])]
        order[places], ordered[places] = order[repair], ordered[repair]
    return order, ordered
