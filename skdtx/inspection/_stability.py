"""How a tree changes when it is fitted again on part of its rows."""

from collections import Counter
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.utils import check_random_state, indexable
from sklearn.utils.validation import has_fit_parameter

from skdtx._base.docs import ROWS, documented
from skdtx._base.sklearn_private import (
    Interval,
    num_samples,
    safe_indexing,
    validate_params,
)
from skdtx._base.threads import in_threads
from skdtx._base.wrappers import look_inside
from skdtx._data.column import Column
from skdtx._data.sample import Sample
from skdtx._data.schema import learn_columns
from skdtx._fit.settings import at_least
from skdtx._model.conditions import BinCondition, shown_branch
from skdtx._model.fitted import find_tree
from skdtx._model.model import raw_column
from skdtx._model.notes import with_notes
from skdtx._target import target_of
from skdtx._target.reading import read_rows
from skdtx._tree.tree import Tree

_MISSING_NOTE = (
    "In a column that had no missing value, one would take the branch or the bin with "
    "more training weight."
)
_QUANTILES = {"threshold": 0.5, "threshold_low": 0.1, "threshold_high": 0.9}


class _Cut(NamedTuple):
    """A tree's highest split on a column."""

    at_root: bool
    rule: str
    threshold: float  # encoded; not finite if it is no point on the column's scale
    column: Column


@validate_params(
    {
        "n_resamples": [at_least(1)],
        "max_samples": [Interval(Real, 0, 1, closed="neither")],
        "random_state": ["random_state"],
        "n_jobs": [Integral, None],
    },
    prefer_skip_nested_validation=False,
)
@documented(ROWS)
def stability(
    model: Any,
    X: Any,
    y: ArrayLike,
    *,
    n_resamples: int = 100,
    max_samples: float = 0.632,
    sample_weight: ArrayLike | None = None,
    clusters: ArrayLike | None = None,
    exposure: ArrayLike | None = None,
    random_state: Any = None,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """Refit a tree on random subsets, and count how it uses each column.

    Rows are drawn without replacement, since a row drawn twice would pass for evidence.

    Parameters
    ----------
    model : estimator
        An skdtx tree, or a pipeline that ends in one, whose steps are all refitted. Of
        a fitted search, the best estimator is. The model itself is left as it was.
    X : array-like or DataFrame of shape (n_samples, n_features)
        The rows to draw from.
    n_resamples : int, default=100
        The number of trees to fit.
    max_samples : float, default=0.632
        The share of the rows, or clusters, in each subset. A bootstrap sample holds
        about the default. The nearer to 1, the more alike the trees must be.
    sample_weight : array-like of shape (n_samples,), default=None
        Their weights. If they count repeated rows, the repeats are drawn one by one.
    clusters : array-like of shape (n_samples,), default=None
        A label for each row. Whole clusters are then drawn. The tree, and each step
        whose ``fit`` names them, is given the clusters and the weights.
    random_state : int or RandomState, default=None
        Seeds the draws.
    n_jobs : int, default=None
        The number of threads.

    Returns
    -------
    DataFrame
        Indexed by ``column``, the most used first, with:

        - ``used``, ``root``: the share of the trees that split on it, and at the root;
        - ``threshold``, ``threshold_low``, ``threshold_high``: the median, and the 10th
          and 90th percentiles, of where each tree's highest split on it cuts; NaN for
          unordered categories;
        - ``rule``: what those splits most often send left.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from skdtx import PChanceTreeRegressor
    >>> from skdtx.inspection import stability
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> table = stability(PChanceTreeRegressor(), X, y, n_resamples=20, random_state=0)
    >>> sorted(table.index[table["used"] > 0.8])
    ['bmi', 's5']
    """
    estimator, steps = look_inside(model, until="tree_")
    values = np.empty((num_samples(X), 0))
    if sample_weight is not None and np.ndim(X) == 2:  # X tells a table of counts
        values = learn_columns(None, X, reads=lambda _: False, keep_sparse=True)[0]
    target = target_of(clone(estimator))
    sample = read_rows(estimator, values, y, sample_weight, clusters, target=target)
    target.per_exposure(sample, exposure)  # for its errors
    # A subset of a table of counts may not look like one.
    kind = "frequency" if sample.repeats.max() > 1 else "importance"
    steps = [_reading_as(kind, step) for step in [*steps, estimator]]
    (X, y), random = indexable(X, y), check_random_state(random_state)

    def refit(weight: np.ndarray) -> Tree:
        rows = np.flatnonzero(weight)
        given = {} if sample_weight is None else {"sample_weight": weight[rows]}
        if sample.clusters is not None:
            given["clusters"] = sample.clusters[rows]
        if exposure is not None:
            given["exposure"] = np.asarray(exposure)[rows]
        cells, labels = safe_indexing(X, rows), safe_indexing(y, rows)
        *earlier, last = clone(steps)
        for step in earlier:
            own = {name: given[name] for name in given if has_fit_parameter(step, name)}
            cells = step.fit_transform(cells, labels, **own)
        return find_tree(make_pipeline(*earlier, last.fit(cells, labels, **given))).tree

    draws = (_draw(sample, max_samples, random) for _ in range(n_resamples))
    cuts: dict[str, list[_Cut]] = {}
    for tree in in_threads(refit, draws, n_jobs):
        for column in tree.schema:
            cuts.setdefault(raw_column(column).name, [])
        for name, cut in _highest_cuts(tree).items():
            cuts[name].append(cut)
    table = pd.DataFrame(
        [_summarise(found, n_resamples) for found in cuts.values()],
        index=pd.Index(cuts, name="column"),
        columns=["used", "root", *_QUANTILES, "rule"],
    )
    table = table.sort_values(["used", "root"], ascending=False)
    return with_notes(table, _MISSING_NOTE)


def _reading_as(weight_kind: str, step: Any) -> Any:
    if getattr(step, "weight_kind", None) != "auto":
        return step
    return clone(step).set_params(weight_kind=weight_kind)


def _draw(sample: Sample, share: float, random: np.random.RandomState) -> np.ndarray:
    """Return each row's weight in one subset."""
    if sample.clusters is None and sample.repeats.max() > 1:
        repeats = np.ceil(sample.repeats.clip(max=2**31 - 1)).astype(int)
        return sample.weight / repeats * random.binomial(repeats, share)
    present = np.unique(sample.units[sample.weight > 0])
    drawn = random.permutation(present)[: max(round(share * len(present)), 1)]
    return sample.weight * np.isin(sample.units, drawn)


def _highest_cuts(tree: Tree) -> dict[str, _Cut]:
    """Return the split nearest the root on each column; of several, the heaviest."""
    cuts = {}
    for node in np.lexsort((-tree.weighted_n_node_samples, tree.depth)).tolist():
        if tree.is_leaf[node] or (column := raw_column(tree.column(node))).name in cuts:
            continue
        left, threshold = shown_branch(tree, node + 1), tree.threshold[node]
        if isinstance(left, BinCondition):
            threshold = _edge(left)
        cuts[column.name] = _Cut(node == 0, left.describe(), threshold, column)
    return cuts


def _edge(condition: BinCondition) -> float:
    """Return the raw threshold of a condition on bins, if it has just one."""
    edges = np.flatnonzero(np.diff(condition.passes[: condition.source.n_known]))
    if condition.column.kind == "nominal" or len(edges) != 1:
        return np.nan
    return condition.source.thresholds[edges[0]]


def _summarise(cuts: list[_Cut], n_resamples: int) -> dict[str, Any]:
    at_root = sum(cut.at_root for cut in cuts)
    summary: dict[str, Any] = {
        "used": len(cuts) / n_resamples,
        "root": at_root / n_resamples,
    }
    if cuts:
        summary["rule"] = Counter(cut.rule for cut in cuts).most_common(1)[0][0]
    points = [cut for cut in cuts if np.isfinite(cut.threshold)]
    points.sort(key=lambda cut: cut.threshold)
    for name, quantile in _QUANTILES.items() if points else ():
        cut = points[round(quantile * (len(points) - 1))]
        summary[name] = cut.column.decode(cut.threshold)
    return summary
