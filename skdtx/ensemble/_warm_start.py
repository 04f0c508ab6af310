"""Refuse a warm start under settings that the kept members would break."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from skdtx._base.parameters import count_rows
from skdtx._data.monotonic import read_directions
from skdtx._target import target_of
from skdtx._tree.tree import Tree


def check_warm_start(ensemble: Any) -> None:
    """Compare the settings with those of the last fit, which its members all meet."""
    before = ensemble._fitted_with
    for name in before:
        new = getattr(ensemble, name)
        if not _same(new, before[name]) and _is_broken(name, ensemble, before[name]):
            raise ValueError(
                f"warm_start would keep trees that were fitted with {name}="
                f"{before[name]!r}, and do not meet {name}={new!r}. Restore it, or set "
                "warm_start=False to start afresh."
            )


def _same(a: Any, b: Any) -> bool:
    return np.array_equal(np.asarray(a, dtype=object), np.asarray(b, dtype=object))


def _is_broken(name: str, ensemble: Any, old: Any) -> bool:
    new = getattr(ensemble, name)
    if name == "monotonic_cst":
        schema = ensemble._schema
        now, then = (np.array(read_directions(c, schema) or 0) for c in (new, old))
        added = np.flatnonzero((now != 0) & (now != then))
        return any(np.isin(m.tree_.feature, added).any() for m in _members(ensemble))
    if name in _LIMITS:
        return any(_breaks_limit(member, name, new) for member in _members(ensemble))
    # The others decide what a leaf holds, how X is read, or which rows are unseen.
    holds_out = getattr(ensemble, "n_iter_no_change", None) is not None
    prunes = ensemble.maxpchance not in ("auto", 1.0)
    return {
        "loss": True,
        "alpha": getattr(ensemble, "loss", None) == "quantile",
        "criterion": target_of(ensemble).criterion_sets_values,
        "class_weight": True,
        "shrinkage": True,
        "categorical_features": True,
        "pchance_test": prunes and new == "corrected",
        "prune_direction": prunes and new == "top_down",
        "n_iter_no_change": old is None,
        "validation_fraction": holds_out,
    }.get(name, False)


def _members(ensemble: Any) -> Iterator[Any]:
    for part in ensemble.estimators_:
        yield from part if isinstance(part, np.ndarray) else [part]


def _sizes(tree: Tree) -> np.ndarray:
    return np.maximum(tree.n_node_samples, tree.effective_n_node_samples.round())


# The amounts of a tree that each parameter limits.
_LIMITS: dict[str, Callable[[Tree], Any]] = {
    "maxpchance": lambda tree: tree.pchance[~tree.is_leaf],
    "max_depth": lambda tree: tree.depth,
    "max_leaf_nodes": lambda tree: np.array(tree.n_leaves),
    "min_samples_leaf": lambda tree: _sizes(tree)[1:],
    "min_samples_split": lambda tree: _sizes(tree)[~tree.is_leaf],
    "min_weight_fraction_leaf": lambda tree: (
        tree.weighted_n_node_samples / tree.weighted_n_node_samples[0]
    ),
    "min_impurity_decrease": lambda tree: tree.split_decreases()[~tree.is_leaf],
}


def _breaks_limit(member: Any, name: str, limit: Any) -> bool:
    """Say whether a limit is stricter than a member's own, and its tree is past it."""
    own, amounts = getattr(member, name), _LIMITS[name](member.tree_)
    if name.startswith("max"):
        stricter = limit not in (None, "auto") and (own is None or limit < own)
        return stricter and (amounts > limit).any()
    if name.startswith("min_samples"):
        limit = count_rows(limit, _sizes(member.tree_)[0])
    return limit > own and (amounts < limit).any()
