"""Ensembles of trees."""

from skdtx.ensemble._xgb import EarlyStoppingXGBClassifier, EarlyStoppingXGBRegressor

__all__ = ["EarlyStoppingXGBClassifier", "EarlyStoppingXGBRegressor"]
