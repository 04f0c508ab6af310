"""Each column's share of each prediction, as Shapley values."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import Bunch

from skdtx._base.wrappers import pass_through
from skdtx._data.frames import as_array_or_frame
from skdtx._data.schema import encode_columns
from skdtx._engine import shapley_values
from skdtx._model.estimators import find_model, trees_of
from skdtx._model.model import Model


def shap_values(model: Any, X: Any) -> Bunch:
    """Return exact path-dependent TreeSHAP values, in the columns of ``X``.

    A column that is left out of a coalition follows both sides of its splits, in
    proportion to their training weight. So no background rows are needed.

    Parameters
    ----------
    model : estimator
        A fitted skdtx tree, forest or native booster; a fitted search around one; or a
        pipeline of skdtx transformers that ends in one. Its ``n_jobs`` sets threads.
    X : array-like or DataFrame of shape (n_samples, n_features)
        Rows with the columns of ``fit``.

    Returns
    -------
    Bunch
        The arguments of ``shap.Explanation``:

        - ``values``, of shape (n_samples, n_features), with a last axis of classes
          where the model has a raw output for each. With several outputs, that axis
          holds each output's number, or its classes, in turn;
        - ``base_values``, the raw output's mean in training, once for each row;
        - ``data``, the cells of ``X``, and ``feature_names``.

        A row's values and base value add up to its raw output: ``predict_proba`` of a
        tree or forest, ``decision_function`` of a booster, or ``predict`` of a
        regressor (its logarithm, for a booster with the Poisson loss).

    Examples
    --------
    >>> import pandas as pd
    >>> from skdtx import PChanceTreeRegressor
    >>> from skdtx.inspection import shap_values
    >>> X = pd.DataFrame({"town": ["Ely", "York"] * 20, "rooms": [2, 2, 3, 3] * 10})
    >>> model = PChanceTreeRegressor(shrinkage=0)
    >>> model = model.fit(X, [200, 300, 240, 340] * 10)
    >>> result = shap_values(model, X[:1])
    >>> result.base_values.round(), result.values.round()
    (array([270.]), array([[-50., -20.]]))
    """
    found = find_model(model)
    if not found.trees:
        raise TypeError(
            f"shap_values explains trees; got {type(found.estimator).__name__}."
        )
    estimator, received = found.estimator, pass_through(found.steps, X)
    schema = trees_of(estimator)[0].schema  # under the names that the estimator knows
    cells = encode_columns(estimator, received, schema, keep_sparse=True)
    terms = [(term.tree, term.values, term.first) for term in found.trees]
    shape = len(found.names), found.n_scores
    n_jobs = getattr(estimator, "n_jobs", None)
    values = shapley_values(terms, found.origins, shape, cells, n_jobs)
    values /= found.divisor
    base_values = np.tile(_expected_scores(found), (len(values), 1))
    return _Result(
        values=values[..., found.raw_output],
        base_values=base_values[:, found.raw_output],
        data=_as_shown(X),
        feature_names=list(found.names),
    )


class _Result(Bunch):
    """A Bunch whose ``values`` is that entry, and not the method of a dict."""

    @property
    def values(self) -> np.ndarray:
        return self["values"]


def _expected_scores(model: Model) -> np.ndarray:
    scores = model.baseline.copy()
    for term in model.trees:
        leaves, weight = term.tree.is_leaf, term.tree.weighted_n_node_samples
        scores[term.scores] += weight[leaves] / weight[0] @ term.values[leaves]
    return scores / model.divisor


def _as_shown(X: Any) -> np.ndarray:
    """Return the cells as shap's plots read them: floats, or else objects and NaN."""
    frame = pd.DataFrame(X.toarray() if sparse.issparse(X) else as_array_or_frame(X))
    numeric = all(dtype.kind in "fiu" for dtype in frame.dtypes)
    cells = frame.to_numpy(np.float64 if numeric else object)
    return np.where(frame.isna(), np.nan, cells)
