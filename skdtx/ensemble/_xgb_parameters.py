"""The parameters that the xgboost estimators share, and their attributes' docs.

Those that name columns are rewritten by position. xgboost would look the names up
itself, but it refuses some and then knows none.
"""

import json
import re
from collections.abc import Iterable, Mapping
from numbers import Integral, Real
from typing import Any

from skdtx._base.declared import declared, parameter
from skdtx._base.docs import FEATURES
from skdtx._base.sklearn_private import Interval
from skdtx._data.schema import Schema
from skdtx._fit.settings import as_in_trees, at_least

_AMOUNT = Interval(Real, 0.0, None, closed="left")
_SHARE = Interval(Real, 0.0, 1.0, closed="right")

# The parameters that xgboost knows by the same names.
PASSED_ON = (
    *("max_depth", "min_child_weight", "gamma", "subsample", "colsample_bytree"),
    *("reg_alpha", "reg_lambda", "base_score", "device"),
)
# xgboost resets their leaves to quantiles, whatever the constraints.
_UNCONSTRAINED = {"reg:absoluteerror", "reg:quantileerror"}


@declared()
class XGBParameters:
    """What an xgboost estimator takes.

    Parameters
    ----------
    n_estimators : int
        The maximum number of boosting rounds.
    learning_rate : float, sequence or callable
        One rate, a rate for each round (the last is used for all later rounds), or a
        function of the round, which counts from 0.
    n_iter_no_change : int or None
        Stop after this many rounds without a better validation metric. None runs all
        the rounds and holds no row out.
    validation_fraction : float
        The share of rows (of each class) to validate on, if ``fit`` gets no ``X_val``.
        If that is less than one row, there is no early stopping.
    tol : float
        The minimum change in the metric that counts as better.
    eval_metric : str or list of str
        xgboost's names of the metrics to record. The last one decides when to stop. By
        default the loss that is minimised.
    max_depth : int
        The maximum depth of a tree; 0 sets no limit.
    min_child_weight : float
        The minimum sum of the loss's second derivatives in a leaf.
    gamma : float
        The minimum gain for which a node is split.
    subsample : float
        The share of rows that each tree sees.
    colsample_bytree : float
        The share of columns that each tree sees.
    reg_alpha : float
        The L1 penalty on leaf values.
    reg_lambda : float
        The L2 penalty on leaf values.
    base_score : float
        The prediction before the first round. By default xgboost estimates it.
    xgb_params : dict
        Any other parameters of ``xgboost.train``, such as ``{"max_bin": 64}``. One that
        xgboost does not use is an error.
    random_state : int, RandomState or None
        Seeds the validation rows and xgboost's sampling.
    device : str
        Where xgboost runs, such as ``"cuda"``.
    n_jobs : int
        The number of threads. By default as many as OpenMP allows, as in xgboost.
    verbose : int
        Print the metrics once in this many rounds.
    """

    n_estimators: int = parameter(at_least(1), default=1000)
    learning_rate: Any = parameter(_AMOUNT, "array-like", callable, default=0.3)
    n_iter_no_change: int | None = parameter(at_least(1), None, default=10)
    validation_fraction: float = parameter(
        Interval(Real, 0.0, 1.0, closed="neither"), default=0.1
    )
    tol: float = parameter(_AMOUNT, default=0.0)
    eval_metric: Any = parameter(str, list, tuple, None, default=None)
    max_depth: int = parameter(at_least(0), default=6)
    min_child_weight: float = parameter(_AMOUNT, default=1.0)
    gamma: float = parameter(_AMOUNT, default=0.0)
    subsample: float = parameter(_SHARE, default=1.0)
    colsample_bytree: float = parameter(_SHARE, default=1.0)
    reg_alpha: float = parameter(_AMOUNT, default=0.0)
    reg_lambda: float = parameter(_AMOUNT, default=1.0)
    base_score: float | None = parameter(Real, None, default=None)
    xgb_params: dict[str, Any] | None = parameter(dict, None, default=None)
    device: str = parameter(str, default="cpu")
    categorical_features: Any = as_in_trees("categorical_features")
    random_state: Any = as_in_trees("random_state")
    n_jobs: int | None = as_in_trees("n_jobs")
    verbose: int = parameter("verbose", default=0)


FITTED = f"""booster_ : xgboost.Booster
        The model, which ends at the best round. Its input comes from ``to_dmatrix``.
    best_iteration_ : int
        The best round, counted from 0; without early stopping, the last.
    n_estimators_ : int
        The number of rounds kept.
    evals_result_ : dict
        For ``"train"`` and, if there were such rows, ``"validation"``: each metric's
        value in every round that ran.
    feature_importances_ : ndarray of shape (n_features,)
        Each column's share of the gain, beyond what splits of shuffled residuals gain.
        All are zero if no split gains more.
    {FEATURES}"""


def by_position(params: dict[str, Any], schema: Schema) -> dict[str, Any]:
    """Return the parameters, with their constraints in xgboost's text form."""
    params = dict(params)
    directions = params.get("monotone_constraints")
    if isinstance(directions, Mapping):
        given = {
            _position(column, schema, "monotone_constraints"): direction
            for column, direction in directions.items()
        }
        directions = [given.get(j, 0) for j in range(len(schema))]
    if not isinstance(directions, str | None):
        if not set(directions) <= {-1, 0, 1} or len(directions) > len(schema):
            raise ValueError(
                f"monotone_constraints must be -1, 0 or 1 for each of {len(schema)} "
                f"columns; got {directions!r}."
            )
        params["monotone_constraints"] = as_text(directions)
    groups = params.get("interaction_constraints")
    if not isinstance(groups, str | None):
        params["interaction_constraints"] = json.dumps(
            [
                [_position(key, schema, "interaction_constraints") for key in group]
                for group in groups
            ]
        )
    return params


def as_text(directions: Iterable[Any]) -> str:
    """Return monotone constraints as xgboost reads them."""
    return f"({','.join(str(int(direction)) for direction in directions)})"


def directions_in(params: dict[str, Any]) -> list[int]:
    """Return the monotone constraint of each of the first columns."""
    return list(
        map(int, re.findall(r"-?\d+", params.get("monotone_constraints") or ""))
    )


def columns_as_numbers(params: dict[str, Any], schema: Schema) -> set[int]:
    """Return the nominal columns that must go as numbers, or refuse what cannot hold.

    xgboost's splits by category have no direction, and its exact method has none.
    """
    directions = directions_in(params)
    if any(directions):
        _check_keeps_directions(params)
    method = params.get("updater", params.get("tree_method"))
    exact, numbers = method == "exact" or "grow_colmaker" in str(method), set()
    for j, column in enumerate(schema):
        constrained = any(directions[j : j + 1])
        if column.kind != "nominal" or not (constrained or exact):
            continue
        if constrained and not all(isinstance(level, bool) for level in column.levels):
            raise ValueError(
                f"monotone_constraints gives column {column.name!r} a direction, but "
                "its categories have no order. Make it a number or an ordered category."
            )
        if len(column.levels) > 2:
            raise ValueError(
                "tree_method='exact' cannot split the categories of column "
                f"{column.name!r}. Use 'hist' or 'approx', or encode the column."
            )
        numbers.add(j)
    return numbers


def _check_keeps_directions(params: dict[str, Any]) -> None:
    if (objective := params["objective"]) in _UNCONSTRAINED:
        raise ValueError(
            "xgboost does not keep monotone_constraints under "
            f"objective={objective!r}. Use ResidualBoostRegressor with monotonic_cst."
        )
    if "num_class" in params:
        raise ValueError(
            "monotone_constraints needs numbers or two classes, but y has "
            f"{params['num_class']} classes."
        )


def _position(key: Any, schema: Schema, parameter: str) -> int:
    names = [column.name for column in schema]
    if isinstance(key, Integral) and 0 <= int(key) < len(names):
        return int(key)
    if key not in names:
        raise ValueError(f"{parameter} lists the column {key!r}, which X lacks.")
    return names.index(key)
