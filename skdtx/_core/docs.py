"""The parts of docstrings that trees and ensembles share."""

REGRESSION_CRITERION = """criterion : str or Criterion, default="squared_error"
        ``"squared_error"``, ``"absolute_error"`` (leaves hold medians) or a plugin."""

CLASSES = """classes_ : ndarray of shape (n_classes,)
        The sorted labels.
    n_classes_ : int
        Their number."""
