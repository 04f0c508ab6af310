"""The kinds of target: how each is read, grown, scored, measured and put into words.

A kind is one file, with a ``Target`` and the ``Answers`` of its fitted trees. Other
code calls their methods, and need not know which kind it has.
"""

from functools import singledispatch
from typing import Any

from sklearn.base import (
    ClassifierMixin,
    MultiOutputMixin,
    RegressorMixin,
    is_classifier,
)

from skdtx._target.base import Answers, Target
from skdtx._target.classes import Classes
from skdtx._target.counts import Counts
from skdtx._target.estimates import OutcomeTarget
from skdtx._target.numbers import Medians, Numbers
from skdtx._tree.tree import Tree

__all__ = ["BY_TASK", "Answers", "Classes", "Numbers", "Target", "target_of"]

BY_TASK: dict[Any, Target] = {kind.task: kind() for kind in (Classes, Numbers)}


@singledispatch
def target_of(estimator: Any) -> Target:
    """Return what an estimator predicts, ours or scikit-learn's.

    An estimator of another kind of target registers its own version.
    """
    chosen_by = "loss" if hasattr(estimator, "loss") else "criterion"
    choice = getattr(estimator, chosen_by, None)
    name = getattr(choice, "name", choice)
    kind: type[Target] = Numbers
    if _classifies(estimator):
        kind = Classes
    elif name in ("poisson", "absolute_error"):
        kind = Counts if name == "poisson" else Medians
    return kind(isinstance(estimator, MultiOutputMixin), chosen_by)


def target_of_tree(tree: Tree, outcome: Any) -> Target:
    """Return what a tree predicts, as far as can be told without its estimator."""
    if outcome is not None:
        return OutcomeTarget(outcome=outcome)
    return Numbers() if tree.numeric_target else Classes()


def _classifies(estimator: Any) -> bool:
    """Ask its class first, as making its tags is a twentieth of a small fit."""
    if isinstance(estimator, ClassifierMixin | RegressorMixin):
        return isinstance(estimator, ClassifierMixin)
    return is_classifier(estimator)
