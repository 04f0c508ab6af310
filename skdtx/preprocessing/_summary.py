"""The table that describes a column's bins, by the training rows or by others."""

from typing import Any

import numpy as np
import pandas as pd

from skdtx._target.bins import whole
from skdtx.preprocessing._bins import MISSING_LABEL, Bins, Tally

Figures = dict[str, Any]  # columns of a summary


def summarise(
    bins: Bins, counts: np.ndarray, figures: Figures, every_bin: bool
) -> pd.DataFrame:
    """Return a row for each bin; for unseen and missing cells, if there were any."""
    rows = pd.DataFrame(
        {
            "feature": bins.column.name,
            "bin": bins.ordinals,
            "label": [*bins.labels, MISSING_LABEL],
            **bins.contents(),
            "count": whole(counts),
            **figures,
            "gain": bins.gain,
            "pchance": bins.pchance,
        }
    )
    used = (counts > 0) | (figures.get("fit_count", counts) > 0)
    return rows if every_bin else rows[used | (rows.index < bins.n_shown)]


def stability_figures(fitted: Tally, later: Tally) -> Figures:
    """Return each bin's term of the population stability index."""
    before, after = _shares(fitted), _shares(later)
    used = (fitted.counts > 0) | (later.counts > 0)
    psi = np.where(used, (after - before) * np.log(after / before), 0.0)
    return {"fit_count": whole(fitted.counts), "psi": psi}


def _shares(tally: Tally) -> np.ndarray:
    """Return each bin's share of the weight. An empty one is given half a row."""
    shares = tally.weights / tally.weights.sum()
    return np.where(tally.counts > 0, shares, 0.5 / tally.counts.sum())
