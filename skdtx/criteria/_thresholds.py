"""Each column's best single cut."""

from dataclasses import replace
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from skdtx._core.sample import Sample, read_sample
from skdtx._core.schema import learn_columns
from skdtx._core.sklearn_private import Interval, validate_params
from skdtx._core.tree import Tree
from skdtx._engine import Criterion, GrowthRules, grow
from skdtx._engine.table import Table
from skdtx.criteria._registry import resolve_criterion


class BestCut(NamedTuple):
    """A column's best cut; all NaN if it has none."""

    threshold: float = np.nan
    gain: float = np.nan
    pchance: float = np.nan


@validate_params(
    {
        "criterion": [str, Criterion, callable],
        "n_thresholds": [Interval(Integral, 1, 10_000_000, closed="both"), None],
    },
    prefer_skip_nested_validation=True,
)
def best_thresholds(
    X: Any, y: ArrayLike, *, criterion: Any = "entropy", n_thresholds: int | None = None
) -> pd.DataFrame:
    """Find the most informative cut of each column.

    Parameters
    ----------
    X : array-like or DataFrame of shape (n_samples, n_features)
        The columns.
    y : array-like of shape (n_samples,)
        Class labels, or numbers if the criterion is for regression.
    criterion : str, Criterion or callable, default="entropy"
        How cuts are scored.
    n_thresholds : int, default=None
        Try this many evenly spaced points strictly inside each column's range. By
        default every cut is tried.

    Returns
    -------
    pandas.DataFrame
        A row for each column: its ``threshold``, the criterion's ``gain``, and the
        ``pchance``, corrected for the cuts tried in that column. A nominal column gives
        its best subset's gain and no threshold; a constant column gives NaN.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from skdtx.criteria import best_thresholds
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> best_thresholds(X, y)[["threshold", "gain"]].round(3).rename_axis(None)
                       threshold   gain
    sepal length (cm)       5.55  0.557
    sepal width (cm)        3.35  0.283
    petal length (cm)       2.45  0.918
    petal width (cm)        0.80  0.918
    """
    rules = GrowthRules(resolve_criterion(criterion, None))
    table = Table.sort(*learn_columns(None, X))
    classify = rules.criterion.task == "classification"
    sample = read_sample(y, None, len(table.values), classify=classify)
    rows = []
    for j, column in enumerate(table.schema):
        cut = best_cut(table.column(j), sample, rules, n_thresholds)
        rows.append(cut._replace(threshold=column.decode(cut.threshold)))
    names = X.columns if isinstance(X, pd.DataFrame) else [c.name for c in table.schema]
    return pd.DataFrame(rows, index=pd.Index(names, name="feature"))


def best_cut(
    table: Table, sample: Sample, rules: GrowthRules, n_thresholds: int | None = None
) -> BestCut:
    """Return the best cut of a table of one column: the root of a stump."""
    grid = None
    if n_thresholds is not None and table.schema[0].kind != "nominal":
        grid, table = on_grid(table, sample, n_thresholds)
    stump = grow(table, sample, replace(rules, max_depth=1)).tree
    if stump.node_count == 1:
        return BestCut()
    threshold = stump.threshold[0]
    if grid is not None and np.isfinite(threshold):
        steps = table.values[sample.weight > 0]
        threshold = grid[int(steps[steps <= threshold].max())]  # the first that ties
    return BestCut(threshold, split_gain(stump, rules.criterion), stump.pchance[0])


def on_grid(table: Table, sample: Sample, n_points: int) -> tuple[np.ndarray, Table]:
    """Return evenly spaced points, and a column as how many lie below each value."""
    values = table.values[:, 0]
    known = values[(sample.weight > 0) & ~np.isnan(values)]
    low, high = (known.min(), known.max()) if len(known) else (0.0, 0.0)
    grid = 2 * np.linspace(low / 2, high / 2, n_points + 2)[1:-1]  # lest it overflow
    steps = np.where(np.isnan(values), np.nan, np.searchsorted(grid, values))
    return grid, Table.sort(steps[:, np.newaxis], table.schema, single_use=True)


def split_gain(tree: Tree, criterion: Criterion, node: int = 0) -> float:
    """Return the criterion's gain for a node's split, per unit of the node's weight."""
    children = [node + 1, tree.children_right[node]]
    weight = tree.weighted_n_node_samples[children]
    if criterion.gain is None:
        after = weight @ tree.impurity[children] / weight.sum()
        return float(tree.impurity[node] - after)
    if criterion.task == "classification":
        left, right = tree.value[children, 0] * weight[:, np.newaxis]
    else:
        variance = tree.target_std[children] ** 2
        left, right = np.column_stack([weight, tree.value[children, 0, 0], variance])
    return float(criterion.gain(left, right))
