"""The compiled engine: it grows trees, tests their splits and routes rows."""

from skdtx._engine.criterion import Criterion
from skdtx._engine.growth import Growth, GrowthRules, grow
from skdtx._engine.replay import replay
from skdtx._engine.routing import route

__all__ = ["Criterion", "Growth", "GrowthRules", "grow", "replay", "route"]
