"""The parts of docstrings that trees and ensembles share."""

REGRESSION_CRITERION = """criterion : str or Criterion, default="squared_error"
        ``"squared_error"``, ``"absolute_error"`` (leaves hold medians) or a plugin."""

CLASSES = """classes_ : ndarray of shape (n_classes,)
        The sorted labels.
    n_classes_ : int
        Their number."""

MAX_BINS = """max_bins : int, default=None
        Search at most so many quantile bins of each ordered column, which is faster on
        large tables; 255 is usual. The pchance allows for the cuts that were tried. By
        default every cut is tried."""

SHRINKAGE = """shrinkage : float, default=0.0
        Pulls each node's value towards its ancestors', the more so the weaker the
        evidence for the splits above it, so that no class gets probability 0. Try 4.
        The splits stay the same, and ``tree_.observed_value`` keeps the raw values."""
