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
