"""Fit a forest, ours or scikit-learn's, and read off what its first trees would say."""

import copy
from typing import Any, Self

from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline

from skdtx._fit.out_of_bag import keep_first


def forest_in(model: Any) -> tuple[Any, str]:
    """Return the last step of a model, and the prefix of that step's parameters."""
    prefix = ""
    while isinstance(model, Pipeline):
        name, model = model.steps[-1]
        prefix += f"{name}__"
    return model, prefix


def fit_forest(model: Any, X: Any, y: Any, params: dict[str, Any]) -> Any:
    """Fit a forest, or a pipeline that ends in one; return X as the forest saw it."""
    forest, _ = forest_in(model)
    if not hasattr(type(forest), "estimators_samples_"):
        raise ValueError(
            f"Out-of-bag scores need a forest, not {forest!r}. Use GridSearchCV."
        )
    if not forest.bootstrap:
        raise ValueError("Out-of-bag scores need a forest with bootstrap=True.")
    if model is forest:
        model.fit(X, y, **params)
        return X
    inner = model
    while inner.steps[-1][1] is not forest:
        inner = inner.steps[-1][1]
    # A later transform would not do: a TargetEncoder then lets each row see its own y.
    inner.steps = [*inner.steps[:-1], ("out-of-bag tap", _Tap()), inner.steps[-1]]
    model.fit(X, y, **params)
    return inner.steps.pop(-2)[1].seen_


class _Tap(BaseEstimator):
    """A pipeline step that remembers what passes through it in ``fit``."""

    def fit(self, X: Any, y: Any = None) -> Self:
        self.seen_ = X
        return self

    def transform(self, X: Any) -> Any:
        return X


def first_trees(model: Any, n_trees: int) -> Any:
    """Return the model that a smaller ``n_estimators`` would have given."""
    model = copy.copy(model)
    if isinstance(model, Pipeline):
        *head, (name, last) = model.steps
        model.steps = [*head, (name, first_trees(last, n_trees))]
        return model
    keep_first(model, n_trees)
    return model
