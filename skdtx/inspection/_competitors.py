"""The splits that a node could have made: each column's best."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from skdtx._base.docs import ROWS, documented
from skdtx._base.parameters import checked
from skdtx._data.monotonic import read_directions
from skdtx._data.sparse import dense_columns
from skdtx._engine import route
from skdtx._fit.regrowing import regrower_of
from skdtx._fit.settings import TreeSettings, at_least
from skdtx._model.conditions import missing_note, shown_branch
from skdtx._model.fitted import find_tree
from skdtx._model.notes import with_notes
from skdtx._tree.tree import Tree

# What could keep a stump from showing its best split.
_UNHINDERED = {
    "max_depth": 1,
    "max_features": None,
    "max_leaf_nodes": None,
    "min_impurity_decrease": 0.0,
    "min_samples_split": 2,
    "pruner": None,
    "maxpchance": 1.0,
    "n_jobs": 1,
}
_COLUMNS = ["rule", "threshold", "gain", "pchance", "pchance_alone", "agreement"]


@checked(node=[at_least(0)])
@documented(ROWS)
def competing_splits(
    model: Any,
    X: Any,
    y: ArrayLike,
    node: int = 0,
    *,
    sample_weight: ArrayLike | None = None,
    clusters: ArrayLike | None = None,
    exposure: ArrayLike | None = None,
) -> pd.DataFrame:
    """Return each column's best split of a node, the strongest first.

    At a leaf this shows why there is no split. Either no ``pchance`` is as low as
    ``maxpchance``, or none is given because no cut is allowed. If one is low enough,
    then a limit such as ``max_depth``, or the pruner, made the leaf. So may
    ``monotonic_cst``: each column's direction holds here, but not the bounds that the
    splits above the node set on its values.

    Parameters
    ----------
    model : estimator
        A fitted skdtx tree, or a fitted search or pipeline that ends in one.
    X : array-like or DataFrame of shape (n_samples, n_features)
        All the training rows, or others. Those that reach the node are searched.
    node : int, default=0
        The node's number, as in :func:`node_table`.

    Returns
    -------
    DataFrame
        Indexed by ``column``, one of those that the tree receives, with:

        - ``rule``: what goes left;
        - ``threshold``: as in ``tree_``, so NaN for a subset of categories;
        - ``gain``: the criterion's, for each unit of weight;
        - ``pchance``: allowing for the search of every column, so that it compares with
          ``maxpchance``. ``pchance_alone`` allows only for this column's cuts;
        - ``agreement``: the share of the node's weight that it parts as the tree's
          split does, from 0.5 to 1; NaN at a leaf;
        - ``chosen``: whether the tree splits the node by this column.

        All but ``chosen`` are missing for a column that allows no cut.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from skdtx import PChanceTreeClassifier
    >>> from skdtx.inspection import competing_splits
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> rivals = competing_splits(PChanceTreeClassifier().fit(X, y), X, y)
    >>> rivals["agreement"].round(2).head(3).to_dict()
    {'petal width (cm)': 1.0, 'petal length (cm)': 1.0, 'sepal length (cm)': 0.9}
    """
    fitted = find_tree(model)
    tree, values = fitted.tree, fitted.encode(fitted.transform(X))
    if node >= tree.node_count:
        raise ValueError(f"node={node}, but the tree's last is {tree.node_count - 1}.")
    leaves = route(tree, values)
    inside = (node <= leaves) & (leaves < tree.subtree_end[node])
    settings = TreeSettings.of(fitted.estimator).but(**_UNHINDERED)
    regrower = regrower_of(fitted.estimator)
    whole = regrower.read(values, y, sample_weight, clusters, exposure)
    rows = whole.class_weighted(settings.class_weight).reweighted(inside)
    if not rows.weight.any():
        raise ValueError(f"No row of X reaches node {node}.")

    directions = read_directions(settings.monotonic_cst, tree.schema)
    stump_of = regrower.stumps(settings, whole, rows)
    joint = stump_of(values, tree.schema, directions)
    columns = dense_columns(values, [*range(len(tree.schema))])
    goes_left = None if tree.is_leaf[node] else leaves < tree.children_right[node]
    found, stumps, n_tried = [], [], 0
    for j, (column, cells) in enumerate(zip(tree.schema, columns, strict=True)):
        own = cells[:, np.newaxis].copy()
        stump = stump_of(own, (column,), directions[j : j + 1])
        found.append(_describe(stump, own, goes_left, rows.weight))
        stumps += [stump] * (stump.node_count > 1)
        n_tried += len(np.unique(own[rows.weight > 0, 0])) > 1
    names = pd.Index([column.name for column in tree.schema], name="column")
    table = pd.DataFrame(found, names, [*_COLUMNS, "log_pchance"])
    table["chosen"] = np.arange(len(names)) == tree.feature[node]
    if settings.pchance_test != "textbook":
        table["pchance"] = _best_of(n_tried, table["pchance_alone"].to_numpy())
    if joint.node_count > 1:  # columns that do nearly as well lower the winner's
        table.iloc[joint.feature[0], _COLUMNS.index("pchance")] = joint.pchance[0]
    # By logarithm, since a pchance may underflow; rounded, so that equals tie.
    table["log_pchance"] = table["log_pchance"].round(7)
    keys = ["log_pchance", "chosen", "gain"]
    table = table.sort_values(keys, ascending=[True, False, False])
    return with_notes(table.drop(columns=keys[0]), missing_note(*stumps))


def _best_of(n_columns: int, pchance: np.ndarray) -> np.ndarray:
    """Return the chance that one of so many columns does as well, by Sidak's rule."""
    with np.errstate(divide="ignore"):
        return -np.expm1(n_columns * np.log1p(-pchance))


def _describe(stump: Tree, values: Any, goes_left: Any, weight: Any) -> dict[str, Any]:
    """Return the figures of one column's best split."""
    if stump.node_count == 1:
        return {}
    agreement = np.nan
    if goes_left is not None:
        agreement = np.average((route(stump, values) == 1) == goes_left, weights=weight)
    return {
        "rule": shown_branch(stump, 1).describe(),
        "threshold": stump.threshold[0],
        "gain": stump.gain[0],
        "pchance": stump.pchance[0],
        "pchance_alone": stump.pchance[0],
        "log_pchance": stump.log_pchance[0],
        "agreement": np.maximum(agreement, 1 - agreement),
    }
