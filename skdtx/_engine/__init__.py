"""The compiled engine: it grows trees, tests their splits and routes rows."""

from skdtx._engine.criterion import Criterion
from skdtx._engine.growth import Growth, grow
from skdtx._engine.replay import replay
from skdtx._engine.routing import add_predictions, route, route_all
from skdtx._engine.rules import GrowthRules
from skdtx._engine.table import Table

__all__ = [
    "Criterion",
    "Growth",
    "GrowthRules",
    "Table",
    "add_predictions",
    "grow",
    "replay",
    "route",
    "route_all",
]
