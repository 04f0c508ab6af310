"""Decision trees whose splits you can defend."""

from skdtx.tree import (
    PChanceTreeClassifier,
    PChanceTreeClassifierCV,
    PChanceTreeRegressor,
    PChanceTreeRegressorCV,
)

__version__ = "0.1.0"

__all__ = [
    "PChanceTreeClassifier",
    "PChanceTreeClassifierCV",
    "PChanceTreeRegressor",
    "PChanceTreeRegressorCV",
]
