"""xgboost as scikit-learn estimators that stop early by themselves."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import RegressorMixin

from skdtx._base.declared import declared, parameter
from skdtx._base.docs import CLASSES
from skdtx._data.sample import Sample
from skdtx._data.warnings import warn
from skdtx._fit.settings import one_of
from skdtx._target.classes import class_attributes
from skdtx.ensemble._boosting import StagedClassifier, StagedRegressor
from skdtx.ensemble._xgb_base import BaseXGB, Parts, check_sum, lift, reweighted
from skdtx.ensemble._xgb_metrics import favours_a_class
from skdtx.ensemble._xgb_parameters import FITTED, as_text, directions_in

_FOR_MULTICLASS = {"error": "merror", "logloss": "mlogloss"}
_FOR_BINARY = {many: two for two, many in _FOR_MULTICLASS.items()}
_NEEDS = {"rank": "groups of rows", "multi": "classes", "survival:aft": "intervals"}
# The limits and penalties that xgboost compares with sums of weights.
_WEIGHED = ("min_child_weight", "gamma", "reg_alpha", "reg_lambda")


@declared()
class EarlyStoppingXGBClassifier(StagedClassifier, BaseXGB):
    __doc__ = f"""An xgboost classifier that takes raw tables and stops early by itself.

    It minimises log loss. The metrics ``"error"`` and ``"logloss"`` serve for any
    number of classes. It predicts by the best round. xgboost must be installed.

    Parameters
    ----------
    ...
    class_weight : dict or "balanced"
        Weights of the classes, in training and in validation.
    pos_label : label
        Which of two classes is positive for xgboost: in its metrics, ``base_score``,
        ``scale_pos_weight``, ``monotone_constraints`` and ``booster_``. By default the
        second. But if the labels are text, a metric of one class, such as ``"aucpr"``,
        makes it the rarer; constraints and ``base_score`` are still of the second.

    Attributes
    ----------
    {FITTED}
    {CLASSES}
    pos_label_ : label or None
        The positive class, if there are two.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from skdtx.ensemble import EarlyStoppingXGBClassifier
    >>> iris = load_iris(as_frame=True)
    >>> X, y = iris.data, iris.target_names[iris.target]
    >>> model = EarlyStoppingXGBClassifier(random_state=0).fit(X, y)
    >>> model.predict(X.iloc[[0, -1]]).tolist()
    ['setosa', 'virginica']
    """

    class_weight: Any = parameter(dict, one_of("balanced"), None, default=None)
    pos_label: Any = parameter(default=None)

    def _upgrade(self, state: dict[str, Any], version: int) -> None:
        super()._upgrade(state, version)
        if "booster_" in state:
            labels = state["classes_"].tolist()
            state["pos_label_"] = labels[1] if len(labels) == 2 else None

    def _probabilities(self, outputs: np.ndarray) -> np.ndarray:
        if outputs.ndim == 2:
            return outputs / outputs.sum(axis=1, keepdims=True)  # summed in float32
        if self.pos_label_ == self.classes_[0]:
            return np.column_stack([outputs, 1 - outputs])
        return np.column_stack([1 - outputs, outputs])

    def _labels(self, outputs: np.ndarray) -> np.ndarray:
        return self.classes_[self._probabilities(outputs).argmax(axis=1)]

    def _pose(
        self, params: dict[str, Any], parts: Parts, sample: Sample
    ) -> tuple[dict[str, Any], Parts]:
        self.__dict__.update(class_attributes(sample.classes))
        weighted = sample.class_weighted(self.class_weight)
        totals = np.bincount(sample.y, weighted.weight)
        if np.count_nonzero(totals) < 2:
            raise ValueError(
                "xgboost needs two classes or more, but y has only one class with any "
                f"weight: {self.classes_.tolist()[totals.argmax()]!r}."
            )
        factors = totals / np.bincount(sample.y, sample.weight)
        parts = reweighted(parts, lambda part: factors[part.y])
        if not all(part.weight.any() for _, part in parts.values()):
            raise ValueError("class_weight leaves every validation row at weight zero.")
        params, parts = params | self._task(params), reweighted(parts, lift)
        self.pos_label_ = self._positive(params["eval_metric"], sample)
        if self.n_classes_ > 2 or self.pos_label_ == self.classes_[1]:
            return params, parts
        if self.pos_label is None:  # what the user said of the second class must hold
            if directions := directions_in(params):
                params["monotone_constraints"] = as_text(-d for d in directions)
            if "base_score" in params:
                params["base_score"] = 1 - params["base_score"]
        return params, {
            name: (values, replace(part, y=1 - part.y))
            for name, (values, part) in parts.items()
        }

    def _positive(self, metrics: list[str], sample: Sample) -> Any:
        labels = self.classes_.tolist()
        if self.pos_label is not None:
            if len(labels) > 2 or self.pos_label not in labels:
                raise ValueError(
                    f"pos_label={self.pos_label!r} must be one of two classes, but y "
                    f"has {labels}."
                )
            return labels[labels.index(self.pos_label)]
        if len(labels) > 2:
            return None
        first, second = np.bincount(sample.y, sample.weight)
        by_rarity = isinstance(labels[0], str) and any(map(favours_a_class, metrics))
        return labels[0 if by_rarity and first < second else 1]

    def _task(self, params: dict[str, Any]) -> dict[str, Any]:
        """Return the parameters that depend on the number of classes."""
        if chosen := sorted(params.keys() & {"objective", "num_class"}):
            raise ValueError(f"xgb_params holds {chosen}, which fit chooses from y.")
        task: dict[str, Any] = {"objective": "binary:logistic"}
        if self.n_classes_ > 2:
            task = {"objective": "multi:softprob", "num_class": self.n_classes_}
        names = _FOR_MULTICLASS if self.n_classes_ > 2 else _FOR_BINARY
        metrics = [names.get(name, name) for name in params["eval_metric"]]
        return {**task, "eval_metric": metrics}


@declared()
class EarlyStoppingXGBRegressor(RegressorMixin, StagedRegressor, BaseXGB):
    __doc__ = f"""An xgboost regressor that takes raw tables and stops early by itself.

    It predicts by the best round. xgboost must be installed.

    Parameters
    ----------
    ...
    objective : str
        xgboost's name of the loss, such as ``"reg:absoluteerror"``.

    Attributes
    ----------
    {FITTED}

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from skdtx.ensemble import EarlyStoppingXGBRegressor
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> model = EarlyStoppingXGBRegressor(max_depth=2, random_state=0).fit(X, y)
    >>> errors = model.evals_result_["validation"]["rmse"]
    >>> errors[model.best_iteration_] == min(errors)
    True
    """

    objective: str = parameter(str, default="reg:squarederror")

    def _predictions(self, outputs: np.ndarray) -> np.ndarray:
        return outputs

    def _pose(
        self, params: dict[str, Any], parts: Parts, sample: Sample
    ) -> tuple[dict[str, Any], Parts]:
        if need := _NEEDS.get(self.objective, _NEEDS.get(self.objective.split(":")[0])):
            raise ValueError(
                f"objective={self.objective!r} needs {need}, but this estimator fits "
                "one number for each row."
            )
        if self.objective == "reg:quantileerror" and "quantile_alpha" not in params:
            raise ValueError(
                "objective='reg:quantileerror' needs quantile_alpha in xgb_params."
            )
        check_sum("y", sample.weight * np.abs(sample.y))
        y = sample.y[sample.weight > 0]
        scale = _gain_scale(y) if self.objective == "reg:squarederror" else 1.0
        _warn_if_unresolved(y, scale)
        scaled = {name: params[name] * scale for name in _WEIGHED}
        parts = reweighted(parts, lambda part: scale * lift(part))
        return {**params, **scaled, "objective": self.objective}, parts


def _warn_if_unresolved(y: np.ndarray, gain_scale: float) -> None:
    """Warn of a target whose differences xgboost would lose."""
    largest, span = np.abs(y).max(), np.ptp(y)
    if 0 < span < 100 * np.spacing(np.float32(largest)):
        fault = f"around {largest:g}, which xgboost's float32 cannot resolve"
    elif span > 0 and span**2 * gain_scale < 1e-6:
        fault = "in all, and xgboost may ignore gains so small"
    else:
        return
    warn(
        f"y spans only {span:g} {fault}. Standardise it, for example with "
        "scikit-learn's TransformedTargetRegressor."
    )


def _gain_scale(y: np.ndarray) -> float:
    """Return a factor for the weights and the penalties that lets a tiny target split.

    xgboost ignores a gain below 1e-6, whatever the unit of y. A common power of two in
    the weights and the penalties multiplies every gain and changes no leaf.
    """
    spread = y.std()
    if not 0 < spread < 0.01:
        return 1.0
    return 4.0 ** min(math.ceil(-math.log2(spread)), 33)  # sums must fit in float32
