"""Search spaces that suit our estimators on most tables."""

from math import log
from typing import Any

from skdtx._base.docs import documented
from skdtx._base.parameters import checked

_documented = documented(
    """step : str, default=None
    The estimator's name in a Pipeline, used as a prefix for each parameter.""",
    returns="""dict
    A hyperopt expression for each parameter, for :class:`HyperoptSearchCV`.""",
)

# A name of a function of hyperopt's ``hp``, then its arguments after the label.
_Recipe = tuple[Any, ...]


@checked(step=[str, None])
@_documented
def tree_space(step: str | None = None) -> dict[str, Any]:
    """Return a space for the pchance trees, classifier or regressor.

    It varies ``maxpchance``, ``prune_direction``, ``select_by`` and
    ``min_samples_leaf``. A tree found with a large ``maxpchance`` may predict well, but
    its splits are no longer significant.

    Examples
    --------
    >>> from skdtx.model_selection import tree_space
    >>> list(tree_space())
    ['maxpchance', 'prune_direction', 'select_by', 'min_samples_leaf']
    """
    return _space(
        "tree",
        step,
        maxpchance=(
            "choice",
            [0.001, 0.01, 0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.99, 1.0],
        ),
        prune_direction=("choice", ["top_down", "bottom_up"]),
        select_by=("choice", ["pchance", "criterion"]),
        min_samples_leaf=("qloguniform", log(1), log(32), 1),
    )


@checked(step=[str, None])
@_documented
def forest_space(step: str | None = None) -> dict[str, Any]:
    """Return a space for the forests, classifier or regressor.

    It varies ``max_features``, ``min_samples_leaf`` and ``max_samples``, so the forest
    must keep ``bootstrap=True``. More trees only help, so their number is left to you.

    Examples
    --------
    >>> from skdtx.model_selection import forest_space
    >>> list(forest_space())
    ['max_features', 'min_samples_leaf', 'max_samples']
    """
    return _space(
        "forest",
        step,
        max_features=("quniform", 0.1, 1, 0.05),
        min_samples_leaf=("qloguniform", log(1), log(12), 1),
        max_samples=("quniform", 0.5, 1, 0.05),
    )


@checked(step=[str, None])
@_documented
def residual_boost_space(step: str | None = None) -> dict[str, Any]:
    """Return a space for the residual boosters, classifier or regressor.

    It varies ``learning_rate``, ``max_depth``, ``min_samples_leaf``, ``subsample`` and
    ``max_features``. It suits 100 rounds or more, with or without early stopping.

    Examples
    --------
    >>> from skdtx.model_selection import residual_boost_space
    >>> list(residual_boost_space("model"))[:2]
    ['model__learning_rate', 'model__max_depth']
    """
    return _space(
        "residual_boost",
        step,
        learning_rate=("loguniform", log(0.02), log(0.3)),
        max_depth=("quniform", 2, 8, 1),
        min_samples_leaf=("qloguniform", log(1), log(32), 1),
        subsample=("quniform", 0.5, 1, 0.05),
        max_features=("quniform", 0.2, 1, 0.05),
    )


@checked(step=[str, None])
@_documented
def reweighting_boost_space(step: str | None = None) -> dict[str, Any]:
    """Return a space for the reweighting booster, whose members must be trees.

    It varies ``n_estimators``, ``learning_rate``, and the members' ``max_depth`` and
    ``min_samples_leaf``.

    Examples
    --------
    >>> from skdtx.model_selection import reweighting_boost_space
    >>> list(reweighting_boost_space("model"))[1:3]
    ['model__learning_rate', 'model__estimator__max_depth']
    """
    return _space(
        "reweighting_boost",
        step,
        n_estimators=("qloguniform", log(30), log(300), 10),
        learning_rate=("loguniform", log(0.05), log(1.5)),
        estimator__max_depth=("quniform", 1, 8, 1),
        estimator__min_samples_leaf=("qloguniform", log(1), log(32), 1),
    )


@checked(step=[str, None])
@_documented
def xgboost_space(step: str | None = None) -> dict[str, Any]:
    """Return a space for the xgboost estimators.

    It varies ``learning_rate``, ``gamma``, ``max_depth``, ``min_child_weight``,
    ``subsample`` and ``colsample_bytree``. Early stopping finds the number of rounds.

    Examples
    --------
    >>> from skdtx.model_selection import xgboost_space
    >>> list(xgboost_space("model"))[:2]
    ['model__learning_rate', 'model__gamma']
    """
    return _space(
        "xgboost",
        step,
        learning_rate=("loguniform", log(0.02), log(0.5)),
        gamma=("loguniform", log(0.001), log(5)),
        max_depth=("quniform", 2, 12, 1),
        min_child_weight=("loguniform", log(0.25), log(16)),
        subsample=("quniform", 0.5, 1, 0.05),
        colsample_bytree=("quniform", 0.5, 1, 0.05),
    )


def _space(title: str, step: str | None, **recipes: _Recipe) -> dict[str, Any]:
    """Labels hold the title and the step, as no two in a search may be the same."""
    from hyperopt import hp, pyll

    prefix = f"{step.removesuffix('__')}__" if step else ""
    space = {}
    for name, (kind, *arguments) in recipes.items():
        drawn = getattr(hp, kind)(f"{title}:{prefix}{name}", *arguments)
        whole = kind.startswith("q") and isinstance(arguments[-1], int)
        space[prefix + name] = pyll.scope.int(drawn) if whole else drawn
    return space
