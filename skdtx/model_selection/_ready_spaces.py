"""Search spaces that suit our estimators on most tables."""

from math import log
from typing import Any

from skdtx._core.sklearn_private import validate_params

_takes_step = validate_params({"step": [str, None]}, prefer_skip_nested_validation=True)


@_takes_step
def xgboost_space(step: str | None = None) -> dict[str, Any]:
    """Return a space for the xgboost estimators.

    It varies ``learning_rate``, ``gamma``, ``max_depth``, ``min_child_weight``,
    ``subsample`` and ``colsample_bytree``. Early stopping finds the number of rounds.

    Parameters
    ----------
    step : str, default=None
        The estimator's name in a Pipeline, which is put before each parameter.

    Returns
    -------
    dict
        A hyperopt expression for each parameter, for :class:`HyperoptSearchCV`.

    Examples
    --------
    >>> from skdtx.model_selection import xgboost_space
    >>> list(xgboost_space("model"))[:2]
    ['model__learning_rate', 'model__gamma']
    """
    return _space(
        step,
        learning_rate=("loguniform", log(0.02), log(0.5)),
        gamma=("loguniform", log(0.001), log(5)),
        max_depth=("quniform", 2, 12, 1),
        min_child_weight=("loguniform", log(0.25), log(16)),
        subsample=("quniform", 0.5, 1, 0.05),
        colsample_bytree=("quniform", 0.5, 1, 0.05),
    )


def _space(step: str | None, **recipes: tuple[Any, ...]) -> dict[str, Any]:
    """Build each ``(hp function, *arguments)``, labelled with its prefixed name."""
    from hyperopt import hp

    prefix = f"{step.removesuffix('__')}__" if step else ""
    return {
        prefix + name: getattr(hp, kind)(prefix + name, *arguments)
        for name, (kind, *arguments) in recipes.items()
    }
