"""Score a model on a Dask DataFrame, without bringing its rows together."""

from typing import Any

import numpy as np

from skdtx._base.as_fitted import as_fitted
from skdtx._data.sample import read_target
from skdtx._fit.dask.partitions import Partitions, Rows
from skdtx._fit.dask.survey import present_rows
from skdtx._target import target_of


def score_on_partitions(
    model: Any, X: Any, y: Any, sample_weight: Any, exposure: Any = None
) -> float:
    """Return what the model's ``score`` would give in memory, from one pass."""
    partitions = Partitions.of(X, y, 0, sample_weight=sample_weight, exposure=exposure)
    target = target_of(as_fitted(model))
    target.check_exposure(exposure)
    measure, total = target.score_in_parts(model, exposure)
    if not (parts := partitions.reduce(_measured, (model, measure), _join, "Scoring")):
        raise ValueError("X has no row of positive weight to score.")
    return float(total(*np.transpose(parts)))


def _measured(rows: Rows, plan: tuple[Any, Any]) -> list[Any]:
    (model, measure), (index, weight, exposure) = plan, present_rows(rows)
    if not len(weight := np.ones(len(rows.X)) if weight is None else weight):
        return []
    y = read_target(rows.y, len(rows.y))[index]
    return [measure(model, rows.X.iloc[index], y, weight, exposure)]


def _join(*found: list[Any]) -> list[Any]:
    return [part for parts in found for part in parts]
