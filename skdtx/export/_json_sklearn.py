"""The scikit-learn objects that JSON holds: pipelines, their steps, and wrappers."""

from copy import copy
from inspect import isclass, signature
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn import feature_selection, linear_model, svm
from sklearn.base import BaseEstimator
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import ColumnTransformer
from sklearn.feature_selection import SelectorMixin
from sklearn.frozen import FrozenEstimator
from sklearn.isotonic import IsotonicRegression
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.preprocessing import FunctionTransformer, LabelBinarizer
from sklearn.utils import Tags

from skdtx._base.parameters import accepting_raw_input
from skdtx._base.sklearn_private import (
    CALIBRATES_LOGITS,
    CALIBRATION_PARTS,
    restore_loss,
    set_tuned_event,
    tuned_event,
)
from skdtx._base.state import name_in_package
from skdtx._base.validation import require
from skdtx._model.estimators import link_of


class KeptColumns(SelectorMixin, BaseEstimator):
    """The choice of a feature selector that JSON cannot hold, such as ``RFE``."""

    support_: np.ndarray

    @classmethod
    def of(cls, selector: Any) -> Self:
        kept = cls()
        kept.support_ = selector.get_support()
        for name in "n_features_in_", "feature_names_in_", "_sklearn_output_config":
            if hasattr(selector, name):
                setattr(kept, name, getattr(selector, name))
        return kept

    def fit(self, X: Any, y: Any = None) -> Self:
        raise ValueError(
            "to_json stored only the columns that this selector chose. Put the "
            "selector back in the pipeline to fit it again."
        )

    def _get_support_mask(self) -> np.ndarray:
        return self.support_

    def __sklearn_tags__(self) -> Tags:
        return accepting_raw_input(super().__sklearn_tags__())


_FILTERS = "SelectKBest", "SelectPercentile", "SelectFpr", "SelectFdr", "SelectFwe"
_LINEAR = (getattr(linear_model, name) for name in linear_model.__all__)
FOREIGN: dict[str, type] = {
    name_in_package(cls): cls
    for cls in (
        *(Pipeline, ColumnTransformer, FeatureUnion, FunctionTransformer),
        *(FrozenEstimator, FixedThresholdClassifier, TunedThresholdClassifierCV),
        *(CalibratedClassifierCV, IsotonicRegression, *CALIBRATION_PARTS),
        *(feature_selection.VarianceThreshold, KeptColumns),
        *(getattr(feature_selection, name) for name in _FILTERS),
        *(svm.LinearSVC, svm.LinearSVR, LabelBinarizer, *filter(isclass, _LINEAR)),
    )
}
_PRIVATE = (
    "_sklearn_output_config",
    "_label_binarizer",  # of a ridge classifier; the others are a ColumnTransformer's
    "_columns",
    "_remainder",
    "_transformer_to_input_indices",
    "_transformers_feature_names_out",
)


def sklearn_name(cls: type) -> str | None:
    """Return the name that one of these classes is stored under; None for any other."""
    return name_in_package(cls) if FOREIGN.get(name_in_package(cls)) is cls else None


def take_apart(thing: Any) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return the parameters that were set, and the fitted state.

    Defaults are left out, since another release may have dropped or renamed them.
    """
    state, params = vars(thing), {}
    for name, parameter in signature(type(thing)).parameters.items():
        value, default = state[name], parameter.default
        if type(value) is not type(default) or value != default:
            params[name] = value
    attributes = {
        name: value.toarray() if sparse.issparse(value) else value
        for name, value in sorted(state.items())
        if _is_state(name)
    }
    if isinstance(thing, TunedThresholdClassifierCV) and attributes:
        attributes["pos_label_"] = tuned_event(thing)
    elif isinstance(thing, CalibratedClassifierCV) and attributes:
        if thing.method != "isotonic" or hasattr(thing.estimator, "decision_function"):
            attributes["of_logits_"] = CALIBRATES_LOGITS
    elif isinstance(thing, linear_model.TweedieRegressor) and attributes:
        params["link"] = link_of(thing)
    return params, attributes


def put_together(cls: Any, params: dict[str, Any], attributes: dict[str, Any]) -> Any:
    """Return the object that ``take_apart`` was given."""
    known = signature(cls).parameters
    thing = cls(**{name: value for name, value in params.items() if name in known})
    for name, value in attributes.items():
        require(_is_state(name), f"{name!r} is no attribute of it")
        vars(thing)[name] = value
    if vars(thing).pop("of_logits_", CALIBRATES_LOGITS) != CALIBRATES_LOGITS:
        raise ValueError(
            "its calibration needs a scikit-learn "
            f"{'before' if CALIBRATES_LOGITS else 'of at least'} 1.10, since that "
            "release changed which scores are calibrated"
        )
    if "pos_label_" in attributes:
        set_tuned_event(thing, vars(thing).pop("pos_label_"))
    if attributes:
        restore_loss(thing)
    return copy(thing) if cls is IsotonicRegression else thing  # which rebuilds its f_


def _is_state(name: str) -> bool:
    public = name.endswith("_") and not name.startswith("_")
    return name in _PRIVATE or (public and name != "f_")
