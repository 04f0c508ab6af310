"""Searches for good parameters."""

from skdtx.model_selection._boosting_cv import boosting_cv
from skdtx.model_selection._oob import OOBGridSearch
from skdtx.model_selection._ready_spaces import (
    forest_space,
    residual_boost_space,
    reweighting_boost_space,
    tree_space,
    xgboost_space,
)
from skdtx.model_selection._search.estimator import HyperoptSearchCV

__all__ = [
    "HyperoptSearchCV",
    "OOBGridSearch",
    "boosting_cv",
    "forest_space",
    "residual_boost_space",
    "reweighting_boost_space",
    "tree_space",
    "xgboost_space",
]
