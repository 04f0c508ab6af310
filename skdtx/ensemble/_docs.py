"""The parts of the ensembles' docstrings that they share."""

from skdtx._base.docs import FEATURES

COLUMNS = f"""feature_importances_ : ndarray of shape (n_features,)
        Each column's share of the decrease in impurity, over the splits whose pchance
        is at most 0.05. All are zero if there is no such split.
    {FEATURES}"""
