"""Tell what kind of target a transformer is given, and which class is the event."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.multiclass import type_of_target

from skdtx._engine import Criterion, resolve_criterion
from skdtx._target import Classes, Numbers, Target

_MOST_CLASSES = 30  # more distinct numbers than this are a quantity
_FEW_CLASSES = 10  # and so are more than this, if few of them come twice


def declared_kind(binner: Any) -> str | None:
    """Return ``target_type_``, if a transformer's parameters settle it."""
    if binner.target_type != "auto":
        return binner.target_type
    knows = isinstance(binner.criterion, str | Criterion)
    numbers = knows and resolve_criterion(binner.criterion, None).task == "regression"
    return "continuous" if numbers else None


def read_any_part(*part: Any) -> tuple[np.ndarray, np.ndarray]:
    """Do as ``Target.read_part`` does, for labels that may turn out to be numbers."""
    labels, zeros = Classes().read_part(*part)
    numeric = pd.Series(labels).infer_objects().dtype.kind in "fiub"
    return labels, Numbers().read_part(*part)[1] if numeric else zeros


def kind_of_target(labels: np.ndarray, n_rows: float, dtype: Any) -> str:
    """Return ``target_type_``, given the distinct values of y and the type it had."""
    if labels.dtype == object:
        labels = np.asarray(pd.Series(labels, dtype=object).infer_objects())
    many = len(labels) > min(_MOST_CLASSES, max(_FEW_CLASSES, n_rows / 2))
    if many and labels.dtype.kind in "fiu" and str(dtype) != "category":
        return "continuous"
    # Each is repeated, as scikit-learn warns of labels that are mostly unique.
    return type_of_target(labels.repeat(3), "y", raise_unknown=True)


def target_named(kind: str) -> Target:
    """Return the target that a ``target_type_`` stands for."""
    return Numbers() if kind == "continuous" else Classes()


def find_event(
    kind: str, classes: np.ndarray | None, pos_label: Any, encode: str
) -> int:
    """Return the position of ``pos_label`` among two classes."""
    labels = [] if classes is None else pd.Series(classes).tolist()
    if kind == "binary" and len(labels) > 2:
        raise ValueError(f"target_type is 'binary', but y has {len(labels)} classes.")
    if len(labels) != 2 and (encode == "woe" or pos_label is not None):
        asked = "encode='woe'" if encode == "woe" else "pos_label"
        found = f"has {len(labels)} class(es)" if labels else "is continuous"
        raise ValueError(f"{asked} needs a target of two classes, but y {found}.")
    if pos_label is None:
        return 1
    if np.ndim(pos_label) or pos_label not in labels:
        raise ValueError(f"pos_label={pos_label!r} is not among the classes {labels}.")
    return labels.index(pos_label)
