"""What is gained by treating the rows that an effect tree ranks highest."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Bunch

from skdtx._base.docs import ROWS, documented
from skdtx._engine import route
from skdtx._model.fitted import find_tree
from skdtx._target.reading import read_as_fitted
from skdtx.outcomes import Effect


@documented(ROWS)
def qini_curve(
    model: Any,
    X: Any,
    y: Any,
    *,
    sample_weight: ArrayLike | None = None,
    clusters: ArrayLike | None = None,
) -> Bunch:
    """Return the gain from treating each share of the rows, highest effect first.

    The gain is adjusted for the columns, as the tree's effects are, so the treatment
    need not have been randomised. Rows that lack overlap add nothing to it.

    Parameters
    ----------
    model : estimator
        A fitted effect tree, or a fitted search or pipeline that ends in one.
    X : array-like or DataFrame of shape (n_samples, n_features)
        Rows that the tree was not fitted on.
    y : DataFrame or structured array of length n_samples
        Their treatment and response, as in ``fit``.

    Returns
    -------
    Bunch
        ``shares`` runs from 0 to 1: the share of the rows whose predicted effect is at
        least that in ``thresholds``. ``gains`` is how much treating just those raises
        the mean response of all the rows. ``area``, the Qini coefficient, lies between
        that curve and the straight line of treating at random.

    Examples
    --------
    >>> import pandas as pd
    >>> from skdtx import PChanceEffectTree
    >>> from skdtx.inspection import qini_curve
    >>> X = pd.DataFrame({"age": [30, 30, 70, 70] * 50})
    >>> y = pd.DataFrame({"treated": [0, 1] * 100, "response": [2, 3, 5, 9] * 50})
    >>> curve = qini_curve(PChanceEffectTree().fit(X, y), X, y)
    >>> curve.shares, curve.gains.round(1)
    (array([0. , 0.5, 1. ]), array([0. , 2. , 2.5]))
    """
    fitted = find_tree(model)
    if not isinstance(fitted.answers.outcome, Effect):
        name = type(fitted.estimator).__name__
        raise TypeError(f"Expected a PChanceEffectTree; got {name}.")
    values = fitted.encode(fitted.transform(X))
    rows = read_as_fitted(fitted.estimator, values, y, sample_weight, clusters)
    weight = rows.sample.weight / rows.sample.weight.sum()
    effects = fitted.estimator.outcome_.row_effects(rows.y, weight)
    if np.isnan(effects).any():
        raise ValueError("y needs treated and untreated rows that overlap.")
    predictions = fitted.tree.prediction[route(fitted.tree, values)]
    lowest, group = np.unique(-predictions, return_inverse=True)
    shares, gains = (
        np.append(0.0, np.bincount(group, part).cumsum())
        for part in (weight, weight * effects)
    )
    return Bunch(
        shares=shares,
        gains=gains,
        thresholds=np.append(np.inf, -lowest),
        area=float(np.trapezoid(gains, shares) - gains[-1] / 2),
    )
