"""What all ensembles share: reading X once, for every member."""

import copy
from abc import ABCMeta
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from sklearn.callback import CallbackSupportMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from skdtx._base.as_fitted import remember_parameters
from skdtx._base.declared import parameters_of
from skdtx._base.parameters import accepting_raw_input, count_rows
from skdtx._base.state import RemembersItsFit
from skdtx._data.sample import Labels, Sample
from skdtx._data.schema import Schema, encode_columns
from skdtx._data.warnings import warn
from skdtx._engine import Table
from skdtx._fit.fitter import adopt
from skdtx._fit.settings import TreeParameters, TreeSettings
from skdtx._target import target_of
from skdtx._target.classes import class_attributes
from skdtx._target.reading import read_fit, read_rows
from skdtx._tree.tree import Tree
from skdtx.ensemble._warm_start import check_warm_start

SIGNIFICANT = 0.05  # the highest pchance of a split that adds to an importance

# What forests and gradient boosters hand on to their trees, if they take it themselves.
_HANDED_ON = parameters_of(TreeParameters).keys() - {"random_state", "n_jobs"}


class Rows(NamedTuple):
    """Encoded rows, and their positions in X."""

    values: Any  # an array, or a CSR array
    sample: Sample
    positions: np.ndarray

    def select(self, mask: np.ndarray) -> "Rows":
        """Return the rows of a mask, without a copy if that is all of them."""
        if mask.all():
            return self
        return Rows(self.values[mask], self.sample.take(mask), self.positions[mask])


class BaseEnsemble(CallbackSupportMixin, RemembersItsFit, metaclass=ABCMeta):
    """An estimator whose members all read one encoded table."""

    n_estimators: int
    random_state: Any
    n_jobs: int | None
    estimators_: Any
    classes_: Any
    n_classes_: Any
    _fitted_with: dict[str, Any]

    def __sklearn_tags__(self) -> Tags:
        return accepting_raw_input(super().__sklearn_tags__())

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "estimators_")

    def _upgrade(self, state: dict[str, Any], version: int) -> None:
        super()._upgrade(state, version)
        if "estimators_" in state:
            state["weight_kind_"] = None

    def __len__(self) -> int:
        """Return the number of members; of rounds, in gradient boosting."""
        return len(self.estimators_)

    def __getitem__(self, index: int | slice) -> Any:
        return self.estimators_[index]

    def __iter__(self) -> Iterator[Any]:
        return iter(self.estimators_)

    def __bool__(self) -> bool:
        return True  # even if unfitted, when there is no length

    def _read(
        self,
        X: Any,
        y: Any,
        sample_weight: Any,
        clusters: Any,
        member: Any,
        exposure: Any = None,
    ) -> Rows:
        """Start afresh, reading by the parameters that ``member`` has."""
        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)  # a failed fit must not leave the old model behind
        given = X, y, sample_weight, clusters, exposure
        values, schema, sample = read_fit(self, *given, member=member)
        self._schema: Schema = schema
        self.__dict__.update(class_attributes(sample.labels, list))
        self._remember(sample)
        return Rows(values, sample, np.arange(len(sample.y)))

    def _remember(self, sample: Sample) -> None:
        """Record how the members are fitted. A list or a dict may be edited later."""
        remember_parameters(self)
        for name, value in self._fitted_with.items():
            if isinstance(value, dict | list | np.ndarray):
                self._fitted_with[name] = copy.copy(value)
        if sample.mean_exposure is not None:
            self.mean_exposure_ = sample.mean_exposure

    def _read_more(
        self: Any,
        X: Any,
        y: Any,
        sample_weight: Any,
        clusters: Any,
        members: str,
        exposure: Any,
    ) -> Rows:
        """Read rows for a warm start, by the columns and classes of the first fit."""
        if self.n_estimators < len(self):
            raise ValueError(
                f"n_estimators={self.n_estimators} is below the {len(self)} {members} "
                "that warm_start keeps."
            )
        check_warm_start(self)
        values = self._encode(X)
        sample = read_rows(self, values, y, sample_weight, clusters, exposure)
        if sample.n_outputs != (n_outputs := getattr(self, "n_outputs_", 1)):
            raise ValueError(
                f"y has {sample.n_outputs} output(s), but the {members} that "
                f"warm_start keeps have {n_outputs}."
            )
        (target := target_of(self)).check_training(sample)
        sample = sample.coded_by(target.labels_of(self))
        if self.n_estimators == len(self):
            warn(
                f"warm_start keeps all {len(self)} {members}, so this fit grows none. "
                "Raise n_estimators, or set warm_start=False to start afresh."
            )
        self._remember(sample)
        return Rows(values, sample, np.arange(values.shape[0]))

    def _encode(self, X: Any) -> Any:
        check_is_fitted(self)
        return encode_columns(self, X, self._schema, keep_sparse=True)

    def _table(self, settings: TreeSettings, rows: Rows) -> Table:
        threaded = settings.but(n_jobs=self.n_jobs)
        return threaded.table(rows.values, self._schema, rows.sample)

    def _member_parameters(self, n_rows: float) -> dict[str, Any]:
        own = {name: value for name, value in vars(self).items() if name in _HANDED_ON}
        return own | sizes_as_counts(self, n_rows)

    def _as_member(self, member: Any, tree: Tree, classes: Labels | None) -> Any:
        """Give one of our trees its nodes, and leave it able to read X by itself."""
        if hasattr(self, "feature_names_in_"):
            member.feature_names_in_ = self.feature_names_in_
        adopt(member, tree, classes)
        return member


def member_like(fitted: Any, tree: Tree, seed: int) -> Any:
    """Return a copy of a fitted member with other nodes and another seed.

    To construct and fit one would take longer than to grow a small tree.
    """
    member = object.__new__(type(fitted))
    member.__dict__ = vars(fitted).copy()
    member.tree_, member.random_state = tree, seed
    member._fitted_with = fitted._fitted_with | {"random_state": seed}
    return member


def sizes_as_counts(estimator: Any, n_rows: float) -> dict[str, float]:
    """Return the size limits in rows. A member would take a share of its own draw."""
    return {
        "min_samples_split": max(count_rows(estimator.min_samples_split, n_rows), 2),
        "min_samples_leaf": count_rows(estimator.min_samples_leaf, n_rows),
    }


def significant_decreases(tree: Tree) -> np.ndarray:
    """Return each column's decrease of impurity, in the splits that are significant.

    Unpruned trees split on noise as well, and would credit a column for it.
    """
    kept = tree.pchance <= SIGNIFICANT
    decreases = tree.split_decreases()[kept].clip(0.0)
    return np.bincount(tree.feature[kept], decreases, len(tree.schema)) * 1.0


def significant_shares(tree: Tree) -> np.ndarray:
    """Return the same, as shares of the decrease in all the tree's splits."""
    return significant_decreases(tree) / (tree.split_decreases().clip(0.0).sum() or 1.0)


def shares(amounts: np.ndarray) -> np.ndarray:
    """Scale amounts to add up to 1, unless all are zero."""
    return amounts / (amounts.sum() or 1.0)
