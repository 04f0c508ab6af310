"""Transformers that cut each column, or merge its categories, by the target."""

from skdtx.preprocessing import _codes  # noqa: F401  (registers the transformers)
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
