"""Every node of a tree in one table, by the training rows or by new ones."""

from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from skdtx._base.parameters import checked
from skdtx._base.sklearn_private import Interval
from skdtx._engine import route
from skdtx._model.conditions import describe_path, merged_paths, missing_note
from skdtx._model.fitted import FittedTree, find_tree
from skdtx._model.notes import with_notes
from skdtx._target import target_of
from skdtx._target.base import OneOutput, blank_sample
from skdtx._target.reading import read_as_fitted
from skdtx._tree.tree import rows_by_node

Columns = dict[str, Any]
_OF_THE_TARGET = "rate", "ci_low", "ci_high", "lift", "p_value"
_ORDER = ["rule", "is_leaf", "n_samples", "share", "rate_of", "rate", "ci_low"]
_ORDER += ["ci_high", "lift", "pchance", "psi", "p_value", "weighted"]


@checked(confidence=[Interval(Real, 0, 1, closed="neither")])
def node_table(
    model: Any,
    X: Any = None,
    y: ArrayLike | None = None,
    *,
    probability_of: Any = None,
    sample_weight: ArrayLike | None = None,
    clusters: ArrayLike | None = None,
    exposure: ArrayLike | None = None,
    confidence: float = 0.95,
) -> pd.DataFrame:
    """Return the figures of every node, from the training rows or from rows you give.

    The training rows also chose the splits, so their intervals allow for that search.
    Those of rows that the tree was not fitted on are about half as wide.

    Parameters
    ----------
    model : estimator
        A fitted skdtx tree, or a fitted search or pipeline that ends in one.
    X : array-like or DataFrame of shape (n_samples, n_features), default=None
        Rows to send down the tree. By default the figures are the training rows'.
    y : array-like of shape (n_samples,) or (n_samples, n_outputs), default=None
        Their target. Without it, the figures that need it are NaN.
    probability_of : label, default=None
        The class whose rate is given. By default, the one that each node predicts.
    sample_weight : array-like of shape (n_samples,), default=None
        Their weights, read by the tree's ``weight_kind``. No class weights apply.
    clusters : array-like of shape (n_samples,), default=None
        A label for each row; rows that share one are not independent. Intervals and
        tests then allow for that.
    exposure : array-like of shape (n_samples,), default=None
        Their exposure, for a Poisson model. Rates and shares are then by exposure.
    confidence : float, default=0.95
        The level of the intervals.

    Returns
    -------
    DataFrame
        Indexed by ``node``, with the columns:

        - ``rule``, ``is_leaf``: the path to the node, and whether it ends there;
        - ``n_samples``, ``share``: its rows, and their share of the weight;
        - ``rate``: the observed share of the class ``rate_of``, or the mean target,
          never shrunken. Of the training rows under absolute error, it is the median;
        - ``ci_low``, ``ci_high``: Wilson's interval for a share, Student's for a mean
          (longer towards a long tail), and the quasi-Poisson score interval for a
          rate of events;
        - ``lift``: the rate, over that of all the rows;
        - ``pchance``: that of the node's split, from the fit;
        - ``psi``, given rows: the node's term of the population stability index,
          against the training rows. The leaves' terms add up to the tree's index;
        - ``p_value``, given rows: the node's split, as it stands, tested on them. The
          test is Pearson's over all classes, or Welch's;
        - ``weighted``, only if the figures are from training rows of unequal weight.

        Of a survival or other outcome tree, ``rate`` is the prediction, and a column
        follows for each number in the estimates. The training rows give an interval
        only for an effect. Rows that you give have the jackknife's, and their splits
        are tested on their scores.

        With several outputs, each has its own columns, such as ``rate_0``.

        A figure is NaN where the node has too few rows, or clusters, to give it.
        ``attrs["notes"]`` tells where missing values go if the rules do not.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from skdtx import PChanceTreeClassifier
    >>> from skdtx.inspection import node_table
    >>> X, y = load_breast_cancer(return_X_y=True, as_frame=True)
    >>> model = PChanceTreeClassifier(max_depth=1).fit(X[::2], y[::2])
    >>> table = node_table(model, X[1::2], y[1::2], probability_of=0)
    >>> table.loc[1, ["rate", "ci_low", "ci_high"]].astype(float).round(2).tolist()
    [0.11, 0.08, 0.17]
    """
    fitted = find_tree(model).with_event(probability_of)
    tree, by_row = fitted.tree, (sample_weight, clusters, exposure)
    if X is not None:
        columns = _of_rows(fitted, X, y, by_row, confidence)
    elif all(given is None for given in (y, *by_row)):
        columns = _of_training(fitted, confidence)
    else:
        raise ValueError(
            "y, sample_weight, clusters and exposure describe rows of X. Pass X too."
        )
    paths = merged_paths(tree, range(tree.node_count))
    columns["rule"] = [describe_path(path) for _, path in paths]
    columns |= {"is_leaf": tree.is_leaf, "pchance": tree.pchance}
    columns |= fitted.answers.by_output(lambda one: one.labels())
    table = pd.DataFrame({n: columns[n] for n in [*_ORDER, *columns] if n in columns})
    return with_notes(table.rename_axis("node"), missing_note(tree))


def _of_training(fitted: FittedTree, confidence: float) -> Columns:
    tree, answers = fitted.tree, fitted.answers
    columns = answers.by_output(lambda one: one.training_figures(confidence))
    columns["n_samples"] = tree.n_node_samples.astype(np.int64)
    columns["share"] = tree.weighted_n_node_samples / tree.weighted_n_node_samples[0]
    return columns | ({"weighted": True} if answers.weighted else {})


def _of_rows(
    fitted: FittedTree, X: Any, y: Any, by_row: tuple[Any, ...], confidence: float
) -> Columns:
    tree, (weight, _, exposure) = fitted.tree, by_row
    leaves = route(tree, values := fitted.encode(fitted.transform(X)))
    blank = blank_sample(weight, len(leaves))
    weights = target_of(fitted.estimator).per_exposure(blank, exposure).weight
    order, stretches = rows_by_node(tree, leaves, weights)
    sizes = np.array([rows.stop - rows.start for rows in stretches])
    totals = tree.subtree_sums(np.bincount(leaves, weights, tree.node_count)).clip(0)
    columns = {"n_samples": sizes, "share": totals / totals[0] * (sizes > 0)}
    columns["psi"] = _psi(fitted, **columns)
    if y is None:
        unknown = dict.fromkeys(_OF_THE_TARGET, np.nan)
        return columns | fitted.answers.by_output(lambda _: unknown)

    def figures(one: OneOutput, rows: Any) -> Columns:
        return one.figures_of(list(map(rows.take, stretches)), confidence)

    whole = read_as_fitted(fitted.estimator, values, y, *by_row)
    return fitted.answers.by_output(figures, whole.take(order).by_output()) | columns


def _psi(fitted: FittedTree, n_samples: np.ndarray, share: np.ndarray) -> np.ndarray:
    before = fitted.tree.weighted_n_node_samples
    if getattr(fitted.estimator, "class_weight", None) is not None:
        # The tree's weights hold the class weights, which are no change of population.
        before, share = fitted.tree.n_node_samples, n_samples / n_samples[0]
    before = before / before[0]
    # An empty node counts as half a row, or its term would be infinite.
    share = np.where(share > 0, share, np.minimum(0.5 / n_samples[0], before))
    return (share - before) * np.log(share / before)
