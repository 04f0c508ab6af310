"""Decision trees pruned by significance."""

from skdtx._core.tree import Tree
from skdtx.tree._cv import PChanceTreeClassifierCV, PChanceTreeRegressorCV
from skdtx.tree._estimators import PChanceTreeClassifier, PChanceTreeRegressor

__all__ = [
    "PChanceTreeClassifier",
    "PChanceTreeClassifierCV",
    "PChanceTreeRegressor",
    "PChanceTreeRegressorCV",
    "Tree",
]
