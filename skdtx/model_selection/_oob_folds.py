"""Real folds, for a model whose out-of-bag rows would not be unseen."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from skdtx._base.sklearn_private import check_method_params, num_samples, safe_indexing
from skdtx._data.folds import Fold, deal
from skdtx._data.holdout import Units
from skdtx._target import target_of
from skdtx.model_selection._metadata import find, fit_requests, is_routing
from skdtx.model_selection._oob_forests import first_trees, forest_in

_N_FOLDS = 5


def folds_if_needed(
    model: Any,
    candidates: list[dict[str, Any]],
    X: Any,
    y: Any,
    params: dict[str, Any],
    fit_params: dict[str, Any],
) -> list[Fold]:
    """Return folds for all the candidates, unless each can be scored out of bag."""
    forest, prefix = forest_in(model)
    forests = [forest, *(c[prefix[:-2]] for c in candidates if prefix[:-2] in c)]
    clusters = find("clusters", model, params)
    splits_clusters = clusters is not None and not all(
        _gets_clusters(last, prefix, fit_params) for last in forests
    )
    heads: dict[Any, dict[str, Any]] = {}  # the distinct settings of the earlier steps
    for candidate in candidates:
        own = {k: v for k, v in candidate.items() if not f"{k}__".startswith(prefix)}
        heads[frozenset((name, id(value)) for name, value in own.items())] = own
    if not (splits_clusters or any(_requires_y(model, h, X) for h in heads.values())):
        return []
    sample = target_of(model).to_split(y, num_samples(X), clusters)
    n_folds = min(_N_FOLDS, len(Units.of(sample).strata))
    return deal(sample, max(n_folds, 2), np.random.RandomState(0))


def _earlier_steps(model: Any) -> Iterator[Any]:
    while isinstance(model, Pipeline):
        *earlier, model = (step for _, step in model.steps)
        yield from earlier


def _requires_y(model: Any, settings: dict[str, Any], X: Any) -> bool:
    """Try the earlier steps without y. Their tags would not tell: see SelectKBest's."""
    try:
        model = clone(model).set_params(**clone(settings, safe=False))
        for step in _earlier_steps(model):
            if step not in (None, "passthrough"):
                X = Pipeline([("step", step), ("end", "passthrough")]).fit_transform(X)
    except Exception:
        return True
    return False


def _gets_clusters(forest: Any, prefix: str, fit_params: dict[str, Any]) -> bool:
    if not has_fit_parameter(forest, "clusters"):
        return False
    if is_routing() and prefix:
        return bool(fit_requests(forest).get("clusters"))
    return fit_params.get(prefix + "clusters") is not None


def out_of_fold_means(
    model: Any,
    X: Any,
    y: Any,
    params: dict[str, Any],
    folds: list[Fold],
    sizes: list[int],
) -> Iterator[np.ndarray]:
    """Yield what ``out_of_bag_means`` does, from copies of a model fitted on folds."""
    n_rows, target = len(y), target_of(model)
    width = target.n_values(model, np.asarray(y)[:1].size)
    means, classes = np.zeros((len(sizes), n_rows, width)), target.labels_of(model)
    for train, test in folds:
        rows = safe_indexing(X, train), safe_indexing(y, train)
        fitted = clone(model).fit(*rows, **check_method_params(X, params, train))
        unseen = safe_indexing(X, test)
        for own, size in zip(means, sizes, strict=True):
            own[test] = target.values_of(first_trees(fitted, size), unseen, classes)
    return iter(means)
