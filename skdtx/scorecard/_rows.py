"""Place rows in their bins, and regress on the weights of evidence of those."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

from skdtx._data.frames import columns_of
from skdtx._data.schema import Schema
from skdtx._model.bins import Binning, Source

_FEW_ROWS = 8  # up to here, Python places cells more quickly than NumPy
_HIGHEST_C = 1e12  # as good as no penalty


class CardBins:
    """All the bins of a card in one sequence, column after column."""

    def __init__(self, binnings: list[Binning]) -> None:
        self.sources = [binning.source for binning in binnings]
        self.schema = tuple(source.column for source in self.sources)
        self.sizes = [len(binning.labels) for binning in binnings]
        self.woe = np.concatenate([binning.outputs[0] for binning in binnings])
        self._starts = np.cumsum([0, *self.sizes[:-1]])
        self._bin_of = np.concatenate(
            [b.bin_of + start for b, start in zip(binnings, self._starts, strict=True)]
        )
        self._first_cases = np.cumsum([0, *(len(b.bin_of) for b in binnings[:-1])])

    def by_column(self, figures: np.ndarray) -> list[np.ndarray]:
        """Split an array that has an entry for each bin."""
        return np.split(figures, self._starts[1:])

    def place(self, values: np.ndarray, data: Any) -> np.ndarray:
        """Return each encoded cell's bin. The raw ``data`` tell unseen from missing."""
        cells: Any = values.T
        if isinstance(data, pd.DataFrame) and np.isnan(values).any():
            cells = columns_of(data)
        elif isinstance(data, np.ndarray):
            cells = data.T
        if len(values) <= _FEW_ROWS:
            cases = np.empty(values.shape, np.intp)
            for i, row in enumerate(values.tolist()):
                cases[i] = [
                    source.case(x) if x == x else _no_value(source, cells, i)
                    for source, x in zip(self.sources, row, strict=True)
                ]
        else:
            cases = np.array(
                [s.cases(values[:, j], cells[j]) for j, s in enumerate(self.sources)]
            ).T
        return self._bin_of[cases + self._first_cases]


def _no_value(source: Source, cells: Any, row: int) -> int:
    """Return the case of a cell that is missing, or an unseen category."""
    return source.cases(np.array([np.nan]), cells[source.position][row : row + 1])[0]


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


def distinct_rows(
    binned: np.ndarray, y: np.ndarray, weight: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Merge the rows that agree in every bin and in their class; add their weights."""
    keys, n_keys = y.astype(np.int64), 2
    for bins in (binned - binned.min(axis=0)).T:
        if n_keys * (n_bins := int(bins.max()) + 1) > np.iinfo(np.int64).max:
            keys, n_keys = pd.factorize(keys)[0], len(keys)
        keys, n_keys = keys * n_bins + bins, n_keys * n_bins
    groups = pd.factorize(keys)[0]
    rows = np.empty(groups.max() + 1, dtype=np.intp)
    rows[groups] = np.arange(len(groups))
    return binned[rows], y[rows], np.bincount(groups, weight)


def regress(
    woe: np.ndarray,
    y: np.ndarray,
    weight: np.ndarray,
    candidates: np.ndarray,
    event: int,
    C: float,
) -> tuple[LogisticRegression, np.ndarray]:
    """Fit the columns that a mask allows, dropping the most contrary while any is.

    Return the regression, with a coefficient for every column, and the mask of those
    that are left.
    """
    # Scaling the weights sets the penalty under any of scikit-learn's names for it.
    weight, kept = weight * min(C, _HIGHEST_C), candidates.copy()
    regression = LogisticRegression(solver="newton-cholesky")
    while kept.any():
        slopes = regression.fit(woe[:, kept], y, weight).coef_[0]
        agreement = (-slopes if event else slopes).round(10)
        if agreement.min() >= 0:
            break
        kept[np.flatnonzero(kept)[agreement.argmin()]] = False
    else:
        slopes, totals = np.empty(0), np.bincount(y, weight)
        regression.classes_, regression.n_iter_ = np.arange(2), np.zeros(1, np.int32)
        regression.intercept_ = np.log(totals[1:] / totals[0])
    regression.coef_, regression.n_features_in_ = np.zeros((1, len(kept))), len(kept)
    regression.coef_[0, kept] = slopes
    return regression, kept
