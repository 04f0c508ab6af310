"""Hashes of a partition, which mean the same on every worker and in every pass."""

from numbers import Number
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pandas.util import hash_array, hash_pandas_object

from skdtx._data.column import Column
from skdtx._data.repeats import row_keys
from skdtx._fit.dask.partitions import Rows

_MOST_KEYS = 2**17


class Checksums(NamedTuple):
    """Sums that tell one partition's cells from others, in whatever order they are."""

    targets: list[int]  # of y, and of any weights and exposure
    columns: np.ndarray


def portable(column: Column, cells: np.ndarray) -> np.ndarray:
    """Return encoded cells, with each category as a hash in place of a local code."""
    if column.kind != "nominal":
        return cells
    # Equal numbers have one hash, whatever their types. That of text varies by process.
    texts = [str(hash(v) if isinstance(v, Number) else v) for v in column.levels]
    hashes = hash_array(np.array(texts, dtype=object), categorize=False)
    hashes >>= np.uint64(11)
    return np.append(hashes, np.nan).take(np.nan_to_num(cells, nan=-1).astype(np.intp))


def checksum(cells: np.ndarray) -> np.uint64:
    """Return the checksum of a column's portable cells."""
    plain = cells + 0.0  # which has one zero, and then one NaN
    plain[np.isnan(plain)] = np.nan
    return plain.view(np.uint32).sum(dtype=np.uint64)  # by halves, so no bit overflows


def target_checksums(rows: Rows) -> list[int]:
    """Return the checksums of all that a partition has besides X."""
    given = rows.y, rows.sample_weight, rows.exposure
    return [int(_hashes(column).sum()) for column in given if column is not None]


def keys_of(rows: Rows, columns: list[np.ndarray]) -> np.ndarray:
    """Return a row of three keys for some rows: X, the target, and whether present."""
    targets = [_hashes(own) for own in (rows.y, rows.exposure) if own is not None]
    present = np.asarray(rows.sample_weight, dtype=float) > 0
    keys = [row_keys(*columns), row_keys(*targets), present.astype(np.uint64)]
    return joined_keys([np.column_stack(keys)])


def joined_keys(parts: list[np.ndarray]) -> np.ndarray:
    """Keep the rows of the lowest keys: a sample in which equal X stay together."""
    keys = np.concatenate(parts)
    if len(keys) <= _MOST_KEYS:
        return keys
    return keys[keys[:, 0].argpartition(_MOST_KEYS)[:_MOST_KEYS]]


def changed(what: Any) -> ValueError:
    """Return the error for a partition that is not what the first pass read."""
    return ValueError(
        f"{what} changed between two reads of the table. Dask computes a table again "
        "for each pass, so call persist() on one that is sampled, shuffled or still "
        "being written, and then take X and y from it."
    )


def _hashes(column: pd.Series) -> np.ndarray:
    return hash_pandas_object(column, index=False).to_numpy()
