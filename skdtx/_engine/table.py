"""The encoded table, sorted once for every tree that grows from it."""

from dataclasses import dataclass, replace

import numpy as np
from joblib import Parallel, delayed

from skdtx._core.schema import Schema
from skdtx._engine.sorting import sort_column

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
        tied = Parallel(n_jobs, require="sharedmem")(map(delayed(sort_column), keys))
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
