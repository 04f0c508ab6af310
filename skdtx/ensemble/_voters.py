"""How the reweighting booster fits its members and collects their votes."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from skdtx._core.schema import Schema
from skdtx._core.state import VersionedEstimator
from skdtx._engine import route
from skdtx.tree import PChanceTreeClassifier


def grows_from_table(member: Any) -> bool:
    """Say whether a member can share the sorted table. A subclass may fit otherwise."""
    return type(member) is PChanceTreeClassifier


def reads_raw_input(member: Any, schema: Schema) -> bool:
    """Say whether a member gets X as it came, rather than encoded as numbers."""
    if grows_from_table(member):
        return False
    parts = [member, *member.get_params().values()]
    encodes = any(isinstance(part, Pipeline | VersionedEstimator) for part in parts)
    return encodes or all(column.kind == "number" for column in schema)


def votes_of(member: Any, inputs: Any, classes: np.ndarray) -> np.ndarray:
    """Return the position in ``classes`` of a member's prediction for each row."""
    if grows_from_table(member):
        return member.tree_.prediction.take(route(member.tree_, inputs))
    votes = pd.Index(classes).get_indexer(pd.Index(np.ravel(member.predict(inputs))))
    if (votes < 0).any():
        raise ValueError(
            f"estimator must be a classifier, but {member!r} predicted a value that is "
            "not among the labels of y."
        )
    return votes
