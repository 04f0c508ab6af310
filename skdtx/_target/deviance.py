"""Score predicted rates against counts, the same in any unit of exposure."""

from typing import Any

from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin

from skdtx._base.as_fitted import as_fitted
from skdtx._base.docs import ROWS, documented
from skdtx._target import target_of
from skdtx._target.counts import deviances_of, scores_rates


class ExposureScore(RegressorMixin):
    """A regressor whose ``fit`` takes ``exposure``, and sets ``mean_exposure_``."""

    __metadata_request__score = {"exposure": True}

    @documented(ROWS)
    def score(
        self: Any,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        exposure: ArrayLike | None = None,
    ) -> float:
        """Return R²; or D², if ``fit`` or this call is given an exposure.

        D² is the share of the Poisson deviance that the predicted rates explain. It is
        the same in any unit of exposure, and NaN if the rows have no events.

        Parameters
        ----------
        y : array-like of shape (n_samples,) or (n_samples, n_outputs)
            Their target; with exposure, their counts.
        exposure : array-like of shape (n_samples,), default=None
            Their exposure, in the unit that ``fit`` was given. By default all rows
            have the one exposure at which the rates predict the total of y.

        Returns
        -------
        float
            1 is the best, and a constant prediction scores 0 or less.
        """
        target_of(as_fitted(self)).check_exposure(exposure)
        if not scores_rates(self, exposure):
            return super().score(X, y, sample_weight)
        found = deviances_of(self, X, y, sample_weight, exposure)
        return found.explained(rescale=exposure is None)
