"""Prune a model that is already fitted, ours or scikit-learn's."""

import copy
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from skdtx._base.as_fitted import as_fitted, remember_parameters
from skdtx._base.parameters import checked
from skdtx._base.sklearn_private import SklearnTree
from skdtx._data.column import Column
from skdtx._data.frames import default_names
from skdtx._data.monotonic import read_directions
from skdtx._data.sample import Sample
from skdtx._data.schema import Schema, encode_columns
from skdtx._engine import Table, rank_table, route
from skdtx._fit.full_tree import with_final_values
from skdtx._fit.out_of_bag import OTHER_ROWS, fills_leaves, member_samples
from skdtx._fit.regrowing import Regrower, regrower_of
from skdtx._fit.settings import TreeSettings, constraints
from skdtx._fit.shrinkage import shrink, shrinkage_at
from skdtx._target import target_of
from skdtx._target.counts import with_impurity_per_row
from skdtx._tree.pruner import (
    PruningRows,
    held_out_rows,
    resolve_pruner,
    selected_nodes,
    survival_levels,
)
from skdtx._tree.sklearn_trees import from_sklearn_tree, to_sklearn_tree
from skdtx._tree.tree import Tree, rows_by_node

# scikit-learn's tree has no place for the values before shrinkage, so its estimator
# keeps them in this attribute. A refit leaves the attribute, but replaces the tree.
_NOTE = "_skdtx_shrunken"
_BY_DEFAULT_ITS_OWN = constraints("prune_direction", "pchance_test", "shrinkage")


@checked(
    **constraints("maxpchance", "pruner"),
    **{name: [*accepts, None] for name, accepts in _BY_DEFAULT_ITS_OWN.items()},
)
def prune(
    estimator: Any,
    X: Any,
    y: ArrayLike,
    *,
    maxpchance: float = 0.05,
    pchance_test: str | None = None,
    prune_direction: str | None = None,
    shrinkage: float | str | None = None,
    pruner: Any = None,
    sample_weight: ArrayLike | None = None,
    clusters: ArrayLike | None = None,
    exposure: ArrayLike | None = None,
    X_val: Any = None,
    y_val: ArrayLike | None = None,
) -> Any:
    """Return a pruned copy of a fitted tree or forest.

    Parameters
    ----------
    estimator : estimator
        A fitted skdtx or scikit-learn tree, random forest or extra-trees forest. One
        from scikit-learn must have a single output. The estimator is not changed, and
        its ``monotonic_cst`` holds in the copy.
    X : array-like or DataFrame of shape (n_samples, n_features)
        Its training rows, in their order.
    y : array-like of shape (n_samples,) or (n_samples, n_outputs)
        Its training target.
    maxpchance : float, default=0.05
        The significance level. Splits with a higher pchance are removed.
    pchance_test : {"corrected", "textbook"}, default=None
        By default an skdtx tree's own test, and the corrected one for other trees.
    prune_direction : {"top_down", "bottom_up"}, default=None
        By default an skdtx tree's own, and top-down for other trees. Top-down, a tree
        whose root was offered only uninformative columns (see ``max_features``) becomes
        a single leaf.
    shrinkage : float or "auto", default=None
        As in :class:`~skdtx.tree.PChanceTreeClassifier`. By default the model's own, or
        else ``"auto"``. It replaces any earlier shrinkage, and does not affect the
        pruning.
    pruner : str or Pruner, default=None
        A further pruner, applied after ``maxpchance``.
    sample_weight : array-like of shape (n_samples,), default=None
        The weights that the estimator was fitted with.
    clusters : array-like of shape (n_samples,), default=None
        A label for each row; rows that share one are not independent. If given, the
        splits are tested again with them.
    exposure : array-like of shape (n_samples,), default=None
        The exposure that a Poisson model was fitted with.
    X_val : array-like or DataFrame, default=None
        Rows that the estimator has not seen, for a pruner that judges by held-out rows.
    y_val : array-like, default=None
        Their target; for a model that was fitted with ``exposure``, their rates.

    Returns
    -------
    estimator
        A fitted estimator of the same class. A forest's out-of-bag results are left
        out, as they describe the trees before pruning.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> from skdtx.pruning import prune
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> full = DecisionTreeClassifier(random_state=0).fit(X, y)
    >>> int(full.get_n_leaves()), int(prune(full, X, y).get_n_leaves())
    (22, 6)
    """
    pruned = copy.deepcopy(as_fitted(estimator))
    members, schema = _members(pruned)
    regrower = regrower_of(pruned)
    regrower.check_pruning(pruner, exposure)
    values = _read_values(pruned, members[0], X, schema)
    sample = _read_sample(regrower, values, y, sample_weight, clusters, exposure)
    target_of(pruned).check_training(sample)
    max_bins = getattr(members[0], "max_bins", None)
    table = rank_table(values, schema, max_bins=max_bins, sample=sample)
    direction = prune_direction or vars(members[0]).get("prune_direction", "top_down")
    if shrinkage is None:
        shrinkage = _shrinkage_of(members[0])
    own = getattr(pruned, "maxpchance_", getattr(pruned, "maxpchance", 1.0))
    amount = shrinkage_at(shrinkage, min(own, maxpchance))
    pruner = None if pruner is None else resolve_pruner(pruner)
    held_out = None
    if (X_val is None) != (y_val is None):
        raise ValueError("Pass both X_val and y_val, or neither.")
    if pruner and X_val is not None:
        values = _read_values(pruned, members[0], X_val, schema)
        held_out = values, _read_sample(regrower, values, y_val)
    elif pruner and held_out_rows(pruner, np.zeros(len(sample.y), int), 0).any():
        raise ValueError(f"{pruner!r} judges by held-out rows: pass X_val and y_val.")

    samples = [sample] if members[0] is pruned else member_samples(pruned, sample)
    for member, its_sample in zip(members, samples, strict=True):
        tree = _observed_tree(member, schema)
        retest = _needs_test(member, sample, pchance_test, member is not pruned)
        if retest or (pruner and not held_out):
            _check_rows(pruned, tree, table, its_sample, retest)
        if retest:
            tree = regrower.retested(member, tree, table, its_sample, pchance_test)
        tree = regrower.collapse(tree, survival_levels(tree, direction) > maxpchance)
        if pruner is not None:
            values, judge = held_out or (table.values, its_sample)
            rows = PruningRows(route(tree, values), judge.codes, judge.weight)
            ours = isinstance(member.tree_, Tree)
            seen = tree if ours else with_impurity_per_row(tree, sample.mean_exposure)
            tree = tree.collapse(selected_nodes(pruner, seen, rows))
        if clusters is not None and isinstance(member.tree_, Tree):
            order, _ = rows_by_node(tree, route(tree, table.values), its_sample.weight)
            tree = target_of(member).with_variances(tree, its_sample, order)
        _give_tree(member, tree, shrinkage, amount, direction)
    used = {"pchance_test": pchance_test, "prune_direction": direction}
    for model in {id(model): model for model in [pruned, *members]}.values():
        _describe_as_pruned(model, maxpchance, used | {"shrinkage": shrinkage})
    return pruned


def _members(estimator: Any) -> tuple[list[Any], Schema]:
    """Return the trees of a tree or forest, and the columns that they read."""
    check_is_fitted(estimator)
    is_forest = hasattr(estimator, "bootstrap") and hasattr(estimator, "criterion")
    members = list(estimator.estimators_) if is_forest else [estimator]
    tree = getattr(members[0], "tree_", None)
    if isinstance(tree, Tree):
        return members, tree.schema
    if not isinstance(tree, SklearnTree):
        raise TypeError(
            f"prune takes a tree or a forest, not a {type(estimator).__name__}."
        )
    if tree.n_outputs > 1:
        raise ValueError(
            f"prune takes a scikit-learn model of one output; this model has "
            f"{tree.n_outputs}."
        )
    names = getattr(estimator, "feature_names_in_", default_names(tree.n_features))
    return members, tuple(map(Column, names))


def _read_values(estimator: Any, member: Any, X: Any, schema: Schema) -> np.ndarray:
    values = encode_columns(estimator, X, schema, keep_sparse=True)
    if isinstance(member.tree_, Tree):
        return values
    return values.astype(np.float32).astype(np.float64)  # as scikit-learn routes them


def _read_sample(regrower: Regrower, values: Any, y: Any, *by_row: Any) -> Sample:
    """Read a target, and any weights, clusters and exposure."""
    sample = regrower.read(values, y, *by_row)
    weights = getattr(regrower.model, "class_weight", None)
    usual = isinstance(weights, dict | list) or weights == "balanced"
    return sample.class_weighted(weights if usual else None)


def _observed_tree(member: Any, schema: Schema) -> Tree:
    """Return a member's tree as ours, before any shrinkage."""
    if isinstance(member.tree_, Tree):
        return shrink(member.tree_, 0.0)
    tree = from_sklearn_tree(member.tree_, schema, target_of(member).numeric)
    if note := _note_of(member):
        return replace(tree, value=note["observed_value"])
    return tree


def _needs_test(member: Any, sample: Sample, test: str | None, in_forest: bool) -> bool:
    if not isinstance(member.tree_, Tree) or sample.clusters is not None:
        return True
    settings = TreeSettings.of(member).but(in_ensemble=in_forest)
    rough = settings.is_rough(member.tree_.schema, sample.size)
    return rough or test not in (None, member.pchance_test)


def _check_rows(
    model: Any, tree: Tree, table: Table, sample: Sample, retest: bool
) -> None:
    """Refuse rows that would be mistaken for those that a tree grew from."""
    present = sample.weight > 0
    n_grown, n_given = tree.n_node_samples[0], present.sum()
    if retest and n_given != n_grown:
        raise ValueError(
            f"The tree grew from {n_grown} rows, but got {n_given}. To test its "
            "splits, prune needs just those, and their sample_weight if any."
        )
    by_position = n_given == n_grown and getattr(model, "bootstrap", False)
    if by_position and not fills_leaves(tree, route(tree, table.values)[present]):
        raise ValueError(OTHER_ROWS)


def _give_tree(
    member: Any, tree: Tree, shrinkage: float | str, amount: float, direction: str
) -> None:
    monotonic = read_directions(getattr(member, "monotonic_cst", None), tree.schema)
    tree = with_final_values(tree, amount, direction, monotonic)
    if isinstance(member.tree_, Tree):
        member.tree_ = tree
        return
    member.tree_ = to_sklearn_tree(tree)
    vars(member)[_NOTE] = {
        "tree": member.tree_,
        "shrinkage": shrinkage,
        "observed_value": tree.observed_value,
    }


def _note_of(member: Any) -> dict[str, Any]:
    note = vars(member).get(_NOTE)
    return note if note and note["tree"] is member.tree_ else {}


def _shrinkage_of(member: Any) -> float | str:
    if isinstance(member.tree_, Tree):
        return member.shrinkage
    return _note_of(member).get("shrinkage", "auto")


def _describe_as_pruned(model: Any, maxpchance: float, used: dict[str, Any]) -> None:
    """Update a copy's attributes to describe its pruned trees."""
    state = vars(model)
    for name in [name for name in state if name.startswith("oob_") and name[-1] == "_"]:
        del state[name]
    for name in {"maxpchance", "maxpchance_"} & state.keys():
        state[name] = min(state[name], maxpchance)
    state.update({k: v for k, v in used.items() if k in state and v is not None})
    if "_fitted_with" in state:
        remember_parameters(model)
