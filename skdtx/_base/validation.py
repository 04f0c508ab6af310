"""Check parameters, and stored arrays."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from skdtx._base.as_fitted import defaults_of
from skdtx._base.sklearn_private import validate_parameter_constraints


class QuickValidation(BaseEstimator):
    """An estimator that validates only the parameters that are not their defaults.

    scikit-learn's way would be a fifth of a small fit.
    """

    def _validate_params(self) -> None:
        cls: Any = type(self)
        changed = {
            name: getattr(self, name)
            for name, default in defaults_of(cls).items()
            if vars(self).get(name) is not default
        }
        validate_parameter_constraints(
            self._parameter_constraints, changed, cls.__name__
        )


def require(holds: object, fault: str) -> None:
    """Raise ValueError unless something holds everywhere."""
    if not np.all(np.asarray(holds)):
        raise ValueError(fault)
