"""Boosters and forests."""

from skdtx.ensemble._forest import PChanceForestClassifier, PChanceForestRegressor
from skdtx.ensemble._residual import ResidualBoostClassifier, ResidualBoostRegressor
from skdtx.ensemble._reweighting import ReweightingBoostClassifier
from skdtx.ensemble._xgb import EarlyStoppingXGBClassifier, EarlyStoppingXGBRegressor

__all__ = [
    "EarlyStoppingXGBClassifier",
    "EarlyStoppingXGBRegressor",
    "PChanceForestClassifier",
    "PChanceForestRegressor",
    "ResidualBoostClassifier",
    "ResidualBoostRegressor",
    "ReweightingBoostClassifier",
]
