"""All compiled code: it ranks tables, grows trees, tests their splits and routes rows.

Nothing outside this package imports its inner modules.
"""

from skdtx._engine.boosting import (
    fill_residuals,
    move_scores,
    newton_steps,
    shrunken_steps,
)
from skdtx._engine.counting import PartitionCounter, count_below
from skdtx._engine.criterion import (
    ENTROPY,
    GINI,
    SQUARED_ERROR,
    Criterion,
    Task,
    formulas_of,
    usual_name,
)
from skdtx._engine.draws import count_draws, draw_mask
from skdtx._engine.grow.points import PointGrower
from skdtx._engine.grow.replay import replay
from skdtx._engine.grow.trees import Grower, Growth, grow_tree
from skdtx._engine.named_criteria import register_criterion, resolve_criterion
from skdtx._engine.predict import add_predictions, route, route_all
from skdtx._engine.ranking import rank_table
from skdtx._engine.rules import GrowthRules
from skdtx._engine.search.pairs import best_pair
from skdtx._engine.shap import shapley_values
from skdtx._engine.table import Table, midpoints
from skdtx._engine.values import monotone_values, shrunken_values

__all__ = [
    "ENTROPY",
    "GINI",
    "SQUARED_ERROR",
    "Criterion",
    "Grower",
    "Growth",
    "GrowthRules",
    "PartitionCounter",
    "PointGrower",
    "Table",
    "Task",
    "add_predictions",
    "best_pair",
    "count_below",
    "count_draws",
    "draw_mask",
    "fill_residuals",
    "formulas_of",
    "grow_tree",
    "midpoints",
    "monotone_values",
    "move_scores",
    "newton_steps",
    "rank_table",
    "register_criterion",
    "replay",
    "resolve_criterion",
    "route",
    "route_all",
    "shapley_values",
    "shrunken_steps",
    "shrunken_values",
    "usual_name",
]
