"""Estimators that give a scorer a model's out-of-bag predictions."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

from skdtx._base.sklearn_private import num_samples
from skdtx._data.outputs import (
    each_output,
    likeliest_labels,
    logarithms_of,
    probabilities_of,
    share_all_right,
)


class _StandIn(BaseEstimator):
    def __init__(self, model: Any, means: np.ndarray) -> None:
        self.model, self.means = model, means

    def __getattr__(self, name: str) -> Any:
        # Other methods would predict with the trees that had seen the row.
        if name.startswith("_") or callable(found := getattr(self.model, name)):
            raise AttributeError(f"Out-of-bag scoring does not offer {name!r}.")
        return found

    def _means_of(self, X: Any) -> np.ndarray:
        if num_samples(X) != len(self.means):
            raise ValueError(
                "An out-of-bag scorer must predict the X that it is given."
            )
        return self.means.copy()


class ClassifierStandIn(ClassifierMixin, _StandIn):
    def predict(self, X: Any) -> np.ndarray:
        return likeliest_labels(self._by_output(X), self.classes_)

    def predict_proba(self, X: Any) -> Any:
        return probabilities_of(self._by_output(X), self.classes_)

    def predict_log_proba(self, X: Any) -> Any:
        return logarithms_of(self.predict_proba(X))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        if isinstance(self.classes_, list):
            return share_all_right(y, self.predict(X), sample_weight)
        return super().score(X, y, sample_weight)

    def _attributes(self) -> dict[str, Any]:
        values = self._by_output(self.means).swapaxes(1, 2)
        return {"oob_decision_function_": values if values.shape[2] > 1 else self.means}

    def _by_output(self, X: Any) -> np.ndarray:
        n_outputs = len(each_output(self.classes_))
        return self._means_of(X).reshape(len(self.means), n_outputs, -1)


class RegressorStandIn(RegressorMixin, _StandIn):
    def predict(self, X: Any) -> np.ndarray:
        means = self._means_of(X)
        return means[:, 0] if means.shape[1] == 1 else means

    def _attributes(self) -> dict[str, Any]:
        return {"oob_prediction_": self.predict(self.means)}
