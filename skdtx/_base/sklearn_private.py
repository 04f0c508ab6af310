"""Every private scikit-learn name that skdtx uses, so that an upgrade has one stop."""

# ruff: noqa: F401 (the other modules import these names from here)

import copy
from collections.abc import Callable
from inspect import signature
from typing import Any

from sklearn import calibration
from sklearn.base import _fit_context as fit_context
from sklearn.calibration import (
    _CalibratedClassifier,
    _SigmoidCalibration,
    _TemperatureScaling,
)
from sklearn.metrics import make_scorer, recall_score
from sklearn.model_selection._search import BaseSearchCV
from sklearn.model_selection._validation import _fit_and_score as fit_and_score
from sklearn.tree._tree import NODE_DTYPE
from sklearn.tree._tree import Tree as SklearnTree
from sklearn.utils import _safe_indexing as safe_indexing
from sklearn.utils._param_validation import (
    HasMethods,
    Interval,
    RealNotInt,
    StrOptions,
    validate_parameter_constraints,
    validate_params,
)
from sklearn.utils._set_output import _get_output_config as get_output_config
from sklearn.utils.validation import _check_method_params as check_method_params
from sklearn.utils.validation import _num_samples as num_samples

# What a forest, or bagging, keeps one of for each member.
BY_MEMBER = "estimators_", "estimators_features_", "_seeds"
# From 1.10, calibrators read predict_proba where there is one and, unless they are
# isotonic, its logits. Before, they read decision_function, or else predict_proba.
CALIBRATES_LOGITS = hasattr(calibration, "_ensure_logits")
# What a fitted CalibratedClassifierCV is made of.
CALIBRATION_PARTS = _CalibratedClassifier, _SigmoidCalibration, _TemperatureScaling


def callback_arguments(routed: Any) -> dict[str, Any]:
    """Return what ``fit_and_score`` needs, from 1.10, to give callbacks metadata."""
    takes = "callback_params" in signature(fit_and_score).parameters
    return {"callback_params": routed.callback} if takes else {}


def callback_metadata(context: Any, hook: str, weight: Any) -> dict[str, Any] | None:
    """Return weights for a hook. From 1.10, routing refuses what no one asked for."""
    router = getattr(context, "_callbacks_routing", None)
    wanted = router.consumes(hook, ["sample_weight"]) if router else context._callbacks
    return {"sample_weight": weight} if wanted and weight is not None else None


def routed_to_hook(routed: Any, hook: str) -> dict[str, Any] | None:
    """Return the metadata that ``GridSearchCV`` would give a hook of its callbacks."""
    if "callback" in routed:  # from 1.10
        return routed.callback[hook]
    weight = routed.estimator.fit.get("sample_weight")
    return None if weight is None else {"sample_weight": weight}


def has_callbacks(estimator: Any) -> bool:
    """Say whether callbacks have been set on an estimator."""
    return hasattr(estimator, "_skl_callbacks")


def num_training_rows(forest: Any) -> int:
    """Return the number of rows that a forest, or bagging, was fitted on."""
    return forest._n_samples


def parameter_constraints(estimator: Any) -> dict[str, Any]:
    """Return what an estimator or its class declares that each parameter takes."""
    return getattr(estimator, "_parameter_constraints", {})


def public_scorer(scorer: Any) -> Any:
    """Return a search's ``scorer_``: the scorer, or several in a dict."""
    return getattr(scorer, "_scorers", scorer)


def takes_weights(scorer: Any) -> bool:
    """Say whether a scorer can be given ``sample_weight``."""
    if hasattr(scorer, "_accept_sample_weight"):
        return scorer._accept_sample_weight()
    return "sample_weight" in signature(scorer).parameters


def wrapping_class_metrics(scorer: Any, wrap: Callable[[Any], Any]) -> Any:
    """Return a scorer, or several in one, with each metric of class scores wrapped."""
    if hasattr(scorer, "_scorers"):
        scorer, each = copy.copy(scorer), scorer._scorers.items()
        scorer._scorers = {name: wrapping_class_metrics(s, wrap) for name, s in each}
    elif getattr(scorer, "_response_method", "predict") != "predict":
        scorer = copy.copy(scorer)
        scorer._score_func = wrap(scorer._score_func)
    return scorer


def tuned_event(tuned: Any) -> Any:
    """Return the ``pos_label`` of a fitted ``TunedThresholdClassifierCV``, or None."""
    return tuned._curve_scorer._get_pos_label()


def set_tuned_event(tuned: Any, pos_label: Any) -> None:
    """Give one that has its ``estimator_`` the scorer that tells ``predict`` that."""
    scoring = make_scorer(recall_score, pos_label=pos_label)
    twin = type(tuned)(tuned.estimator_, scoring=scoring)
    tuned._curve_scorer = twin._get_curve_scorer()


def has_log_link(linear_model: Any) -> bool:
    """Say whether a linear model was fitted with the log link, as Poisson's is."""
    loss = getattr(linear_model, "_base_loss", None)
    return loss is not None and type(loss.link).__name__ == "LogLink"


def restore_loss(estimator: Any) -> None:
    """Give a generalised linear model the loss that its ``predict`` reads."""
    if hasattr(estimator, "_get_loss"):
        estimator._base_loss = estimator._get_loss()
