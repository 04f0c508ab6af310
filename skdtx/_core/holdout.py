"""Set rows aside for validation."""

import numpy as np


def draw_held_out(
    strata: np.ndarray, fraction: float, random_state: np.random.RandomState
) -> np.ndarray:
    """Return a mask of a share of each stratum, leaving each at least one row.

    scikit-learn's stratified split refuses a class of one row; here it just stays in.
    """
    held = np.zeros(len(strata), dtype=bool)
    for stratum in np.unique(strata):
        rows = random_state.permutation(np.flatnonzero(strata == stratum))
        held[rows[: min(round(fraction * len(rows)), len(rows) - 1)]] = True
    return held
