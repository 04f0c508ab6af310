"""Searches for good parameters."""

from skdtx.model_selection._search.estimator import HyperoptSearchCV

__all__ = ["HyperoptSearchCV"]
