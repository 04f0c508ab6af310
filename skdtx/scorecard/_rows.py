"""Place rows in their bins, which is all that a scorecard knows of them."""

from typing import Any

import numpy as np
import pandas as pd

from skdtx._core.schema import Schema
from skdtx._model.bins import Binning

Binned = list[np.ndarray]  # for each column, each row's bin


def with_text_coded(X: Any, values: np.ndarray, schema: Schema) -> Any:
    """Turn a frame's text into categories, which the binners read far more quickly."""
    if not isinstance(X, pd.DataFrame):
        return X
    X = X.copy(deep=False)
    for j, column in enumerate(schema):
        if column.kind == "nominal" and set(map(type, column.levels)) == {str}:
            codes = np.where(np.isnan(values[:, j]), -1, values[:, j]).astype(np.int32)
            X.isetitem(j, pd.Categorical.from_codes(codes, list(column.levels)))
    return X


def place(binnings: list[Binning], values: np.ndarray, cells: Any) -> Binned:
    """Return the bins of encoded rows. Their ``cells`` tell unseen from missing."""
    return [
        binning.bin_of[binning.source.cases(values[:, j], cells[j])]
        for j, binning in enumerate(binnings)
    ]


def look_up(figures: list[np.ndarray], binned: Binned) -> np.ndarray:
    """Return a table with each cell's figure, given that of each bin of each column."""
    return np.array([own[bins] for own, bins in zip(figures, binned, strict=True)]).T


def distinct_rows(
    binned: Binned, y: np.ndarray, weight: np.ndarray
) -> tuple[Binned, np.ndarray, np.ndarray]:
    """Merge the rows that agree in every bin and in their class; add their weights."""
    keys, n_keys = y.astype(np.int64), 2
    for bins in binned:
        if n_keys * (n_bins := int(bins.max()) + 1) > np.iinfo(np.int64).max:
            keys, n_keys = pd.factorize(keys)[0], len(keys)
        keys, n_keys = keys * n_bins + bins, n_keys * n_bins
    groups = pd.factorize(keys)[0]
    rows = np.empty(groups.max() + 1, dtype=np.intp)
    rows[groups] = np.arange(len(groups))
    return [bins[rows] for bins in binned], y[rows], np.bincount(groups, weight)
