"""The private scikit-learn names that the search uses."""

from sklearn.model_selection._validation import _fit_and_score as fit_and_score
from sklearn.utils.validation import _check_method_params as check_method_params

__all__ = ["check_method_params", "fit_and_score"]
