"""Pictures of trees, cuts, ensembles and searches, drawn with matplotlib."""

from skdtx.plotting._binning import BinningDisplay
from skdtx.plotting._curves import BoostingDisplay, OOBDisplay
from skdtx.plotting._effects import EffectDisplay, QiniDisplay
from skdtx.plotting._importance import ImportanceDisplay
from skdtx.plotting._search import MaxPChanceDisplay, SearchDisplay
from skdtx.plotting._threshold import ThresholdDisplay
from skdtx.plotting._tree import TreeDisplay

__all__ = [
    "BinningDisplay",
    "BoostingDisplay",
    "EffectDisplay",
    "ImportanceDisplay",
    "MaxPChanceDisplay",
    "OOBDisplay",
    "QiniDisplay",
    "SearchDisplay",
    "ThresholdDisplay",
    "TreeDisplay",
]
