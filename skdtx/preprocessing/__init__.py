"""Transformers that cut each column, or merge its categories, by the target."""

from skdtx.preprocessing._collapser import CategoryCollapser
from skdtx.preprocessing._cutters import (
    PChanceDiscretizer,
    SupervisedBinarizer,
    SupervisedTrinarizer,
)

__all__ = [
    "CategoryCollapser",
    "PChanceDiscretizer",
    "SupervisedBinarizer",
    "SupervisedTrinarizer",
]
