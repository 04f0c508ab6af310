"""What the two xgboost estimators share: fitting, storing and raw predictions."""

from abc import ABCMeta, abstractmethod
from collections.abc import Callable, Iterator
from functools import partial
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted

from skdtx._base.docs import ROWS, documented, documented_fit
from skdtx._base.parameters import accepting_raw_input
from skdtx._base.sklearn_private import fit_context
from skdtx._base.state import VersionedEstimator
from skdtx._base.threads import count_threads
from skdtx._data.holdout import validation_rows
from skdtx._data.sample import Sample
from skdtx._data.schema import encode_columns
from skdtx._target import target_of
from skdtx._target.reading import read_fit
from skdtx.ensemble._schedule import rate_in_round
from skdtx.ensemble._xgb_metrics import BestRound
from skdtx.ensemble._xgb_native import (
    Recoding,
    drops_trees,
    explaining_refusals,
    gains_above,
    gains_by_chance,
    import_xgboost,
    load_booster,
    train,
)
from skdtx.ensemble._xgb_parameters import (
    PASSED_ON,
    XGBParameters,
    by_position,
    columns_as_numbers,
)

_MAX_SUM = 1e19  # xgboost squares sums of gradients in float32

# xgboost's other names for our parameters.
_ALIASES = {
    "alpha": "reg_alpha",
    "early_stopping_rounds": "n_iter_no_change",
    "eta": "learning_rate",
    "lambda": "reg_lambda",
    "min_split_loss": "gamma",
    "nthread": "n_jobs",
    "num_boost_round": "n_estimators",
    "seed": "random_state",
}

Rows = tuple[np.ndarray, Sample]  # those of weight zero are absent
Parts = dict[str, Rows]


class BaseXGB(XGBParameters, VersionedEstimator, metaclass=ABCMeta):
    """An estimator on ``xgboost.train``, without the kind of target."""

    def __sklearn_tags__(self) -> Tags:
        return accepting_raw_input(super().__sklearn_tags__())

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "booster_")

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        if "booster_" in state:
            # A Booster's own pickle is a snapshot that later xgboosts need not read.
            state["booster_"] = bytes(self.booster_.save_raw("ubj"))
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "booster_" in state:
            params = {"device": self.device, "nthread": self._n_threads()}
            self.booster_ = load_booster(state["booster_"], params)

    def _upgrade(self, state: dict[str, Any], version: int) -> None:
        super()._upgrade(state, version)
        if "booster_" in state:
            state["weight_kind_"] = None
            state["_dropout"] = drops_trees(state["xgb_params"] or {})
            state["_by_chance"] = np.zeros(state["n_estimators_"])  # all splits count

    @fit_context(prefer_skip_nested_validation=True)
    @documented_fit("estimator")
    def fit(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        clusters: ArrayLike | None = None,
        X_val: Any = None,
        y_val: ArrayLike | None = None,
        sample_weight_val: ArrayLike | None = None,
    ) -> Self:
        """Boost until the validation metric stops improving; keep the best round.

        Parameters
        ----------
        y : array-like of shape (n_samples,)
            The target.
        sample_weight : array-like of shape (n_samples,), default=None
            Rows of weight zero are ignored. Weights that are all below 1 are scaled up
            to average 1, since ``min_child_weight`` would forbid their splits.
        clusters : array-like of shape (n_samples,), default=None
            A label for each row; rows that share one are not independent. Whole
            clusters are held out; xgboost's ``subsample`` still draws rows.
        X_val : array-like or DataFrame of shape (n_val, n_features), default=None
            Validation rows, in place of ``validation_fraction``. A Pipeline transforms
            them only if it has ``transform_input=["X_val"]``.
        y_val : array-like of shape (n_val,), default=None
            Their target.
        sample_weight_val : array-like of shape (n_val,), default=None
            Their weights.
        """
        import_xgboost()
        self.__dict__.pop("booster_", None)  # a failed fit must not leave the old model
        values, self._schema, sample = read_fit(
            self, X, y, sample_weight, clusters, keep_sparse=False
        )
        check_sum("sample_weight", sample.weight)
        given = self._read_validation(X_val, y_val, sample_weight_val, sample)
        parts = self._split(values, sample, given)
        params, parts = self._pose(self._native_params(), parts, sample)
        self._recoding = Recoding.learn(
            *parts["train"],
            self._schema,
            named=hasattr(self, "feature_names_in_"),
            as_numbers=columns_as_numbers(params, self._schema),
        )
        patience = self.n_iter_no_change if "validation" in parts else None
        with explaining_refusals(params):
            matrices = {
                name: self._recoding.dmatrix(*rows, n_threads=self._n_threads())
                for name, rows in parts.items()
            }
            booster, self.evals_result_ = train(
                params,
                matrices,
                n_rounds=self.n_estimators,
                rate_of=partial(rate_in_round, self.learning_rate),
                best=BestRound(patience, self.tol) if patience else None,
                must_use=set(self.xgb_params or ()),
                verbose=self.verbose,
            )
            self._by_chance = gains_by_chance(booster, params, matrices["train"])
        self.booster_, self._dropout = booster, drops_trees(params)
        self.n_estimators_ = self.booster_.num_boosted_rounds()
        self.best_iteration_ = self.n_estimators_ - 1
        return self

    @documented(ROWS)
    def to_dmatrix(self, X: Any) -> Any:
        """Encode rows as ``booster_`` expects them, say for xgboost's SHAP values.

        Returns
        -------
        xgboost.DMatrix
            The same rows and columns.
        """
        check_is_fitted(self)
        values = encode_columns(self, X, self._schema)
        return self._recoding.dmatrix(values, n_threads=self._n_threads())

    @property
    def feature_importances_(self) -> np.ndarray:
        """Each column's share of the gain beyond chance; zeros if there is none."""
        check_is_fitted(self)
        gains = gains_above(self._by_chance, self.booster_)
        return gains / (gains.sum() or 1.0)

    @abstractmethod
    def _pose(
        self, params: dict[str, Any], parts: Parts, sample: Sample
    ) -> tuple[dict[str, Any], Parts]:
        """Complete the parameters and the weights for this kind of target."""

    def _total(self, X: Any) -> np.ndarray:
        matrix = self.to_dmatrix(X)
        return self.booster_.predict(matrix).astype(np.float64)

    def _stages(self, X: Any) -> Iterator[np.ndarray]:
        if self._dropout:
            raise ValueError(
                "A model with dropout has no staged predictions, since each round "
                "rescales earlier trees. evals_result_ has each round's metrics; or "
                "take rate_drop and one_drop out of xgb_params."
            )
        # xgboost caches its last prediction for a matrix, and adds only the new round.
        matrix = self.to_dmatrix(X)
        for stop in range(1, self.n_estimators_ + 1):
            outputs = self.booster_.predict(matrix, iteration_range=(0, stop))
            yield outputs.astype(np.float64)

    def _read_validation(
        self, X_val: Any, y_val: Any, weight: Any, training: Sample
    ) -> Rows | None:
        if X_val is None and y_val is None and weight is None:
            return None
        if X_val is None or y_val is None:
            raise ValueError("Validation rows need both X_val and y_val.")
        try:
            values = encode_columns(self, X_val, self._schema)
            sample = target_of(self).read(y_val, weight, len(values))
        except ValueError as error:
            raise ValueError(
                f"In the validation rows (X_val, y_val): {error}"
            ) from error
        return values, sample.coded_by(training.classes, "y_val")

    def _split(self, values: np.ndarray, sample: Sample, given: Rows | None) -> Parts:
        """Return the rows to train on and, if there are any, those to validate on."""
        if given is not None:
            return {"train": (values, sample), "validation": given}
        held = np.zeros(len(values), dtype=bool)
        if self.n_iter_no_change is not None:
            random = check_random_state(self.random_state)
            held = validation_rows(sample, self.validation_fraction, random)
        parts = {"train": (values, sample.reweighted(~held))}
        if held.any():
            parts["validation"] = values, sample.reweighted(held)
        return parts

    def _native_params(self) -> dict[str, Any]:
        extra, own = self.xgb_params or {}, self.get_params(deep=False)
        for key in extra:
            if (name := _ALIASES.get(key, key)) in own:
                raise ValueError(
                    f"xgb_params holds {key!r}: set the estimator's {name} instead."
                )
        if extra.get("booster") == "gblinear":
            raise ValueError("The booster 'gblinear' cannot go back to its best round.")
        seed = self.random_state
        if not isinstance(seed, Integral):
            seed = check_random_state(seed).randint(2**31 - 1)
        params = {name: own[name] for name in PASSED_ON if own[name] is not None}
        params["eval_metric"] = np.atleast_1d(self.eval_metric or []).tolist()
        extra = by_position(extra, self._schema)
        return {**params, "seed": seed, "nthread": self._n_threads(), **extra}

    def _n_threads(self) -> int:
        """Return ``n_jobs`` as xgboost counts: 0 is as many as OpenMP allows."""
        return 0 if self.n_jobs is None else count_threads(self.n_jobs)


def reweighted(parts: Parts, factor_of: Callable[[Sample], Any]) -> Parts:
    """Multiply the weights of the training and validation rows alike."""
    return {
        name: (values, sample.reweighted(factor_of(sample)))
        for name, (values, sample) in parts.items()
    }


def lift(sample: Sample) -> float:
    """Return the factor that brings weights to a mean of 1, if all are below 1."""
    weight = sample.weight[sample.weight > 0]
    return 1.0 / weight.mean() if weight.max() < 1 else 1.0


def check_sum(name: str, amounts: np.ndarray) -> None:
    """Refuse weights, or a weighted target, that xgboost could not add up."""
    if amounts.sum() > _MAX_SUM:
        raise ValueError(
            f"{name} adds up to more than {_MAX_SUM:g}, which overflows xgboost's "
            "float32. Rescale it."
        )
