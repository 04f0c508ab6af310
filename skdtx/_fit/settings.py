"""The parameters of a tree, declared once, and what they ask of the engine.

Every tree, forest and gradient booster inherits ``TreeParameters``. The code below the
estimators is given a ``TreeSettings``.
"""

from dataclasses import FrozenInstanceError
from numbers import Integral, Real
from typing import Any, Self

from skdtx._base.declared import declared, parameter, parameters_of
from skdtx._base.parameters import count_features, count_rows
from skdtx._base.sklearn_private import HasMethods, Interval, RealNotInt, StrOptions
from skdtx._data.monotonic import read_directions
from skdtx._data.sample import Sample
from skdtx._data.schema import Schema
from skdtx._engine import GrowthRules, Table, rank_table, resolve_criterion
from skdtx._fit.shrinkage import shrinkage_at
from skdtx._target import Target, target_of
from skdtx._tree.pruner import beyond_best_splits
from skdtx._tree.tree import Tree

_SHARE = Interval(RealNotInt, 0.0, 1.0, closed="right")
_NOT_NEGATIVE = Interval(Real, 0.0, None, closed="left")


def at_least(least: int) -> Interval:
    """Return the constraint of a whole number."""
    return Interval(Integral, least, None, closed="left")


def one_of(*words: str) -> StrOptions:
    """Return the constraint of a choice among words."""
    return StrOptions(set(words))


@declared()
class TreeParameters:
    """What an estimator that grows trees takes.

    Parameters
    ----------
    maxpchance : float
        The significance level. Splits whose pchance (p-value) is higher are removed,
        and 1.0 keeps them all. With the corrected test and top-down pruning, it bounds
        the probability of splitting a node whose target is independent of X.
    pchance_test : {"corrected", "textbook"}
        The corrected test allows for the search among cuts and columns. The textbook
        one (Pearson's chi-square, or the F test in regression) does not, so it keeps
        many splits that are noise.
    prune_direction : {"top_down", "bottom_up"}
        ``"top_down"`` removes an insignificant split with its whole subtree.
        ``"bottom_up"`` removes it only if both its children are leaves. That can keep
        an interaction such as XOR, but no longer bounds the rate of false splits.
    select_by : {"pchance", "criterion", "auto"}
        How a node chooses among the columns' best cuts. ``"pchance"`` takes the lowest
        corrected p-value, which does not favour columns with many values.
        ``"criterion"`` takes the highest gain, as CART does, and is faster. ``"auto"``
        uses the gain, unless a column has more than max(10, √n_samples) categories.
    lookahead : bool
        Whether to test pairs of columns where none is significant alone, within the
        same ``maxpchance``. It finds an interaction such as XOR, and takes longer.
    shrinkage : float or "auto"
        Pulls each node's value towards its ancestors', so that no class gets
        probability 0. The less significant the splits above a node, the stronger the
        pull. ``"auto"`` is 4, or 0 if ``maxpchance`` is 1.0. The splits do not change,
        and ``tree_.observed_value`` keeps the raw values.
    criterion : str or Criterion
        ``"squared_error"``, ``"absolute_error"`` (leaves hold medians), ``"poisson"``
        (for counts; see ``exposure`` in ``fit``) or a plugin.
    pruner : str or Pruner
        A further pruner, applied after ``maxpchance``.
    categorical_features : "from_dtype" or array-like
        The categorical columns, as names, indices or a mask. By default they are the
        text, category and boolean columns. Text is always categorical.
    max_depth : int or None
        The maximum depth of a tree.
    min_samples_split : int or float
        The minimum number of rows in a node that is split, or a share of all rows.
    min_samples_leaf : int or float
        The minimum number of rows in a leaf. A float is a share of all rows.
    min_weight_fraction_leaf : float
        The minimum share of a tree's total weight in a leaf.
    max_leaf_nodes : int or None
        The maximum number of leaves. Splits are taken in order of their gain, and
        ``maxpchance`` then prunes that tree, so fewer may be left.
    min_impurity_decrease : float
        The minimum decrease in the tree's weighted mean impurity for a split.
    max_features : int, float, {"sqrt", "log2"} or None
        The number of randomly drawn columns that each node considers. A float is a
        share of them, and None is all.
    max_bins : int or None
        The maximum number of quantile bins of an ordered column. Only the cuts between
        bins are tried, which is faster on large tables; 255 is usual. The pchance
        allows for the cuts that were tried. With None, every cut is tried.
    monotonic_cst : array-like of int or dict
        For each column, or by column name: 1 if predictions may only rise with it, -1
        if they may only fall, and 0 if they are free. With two classes it applies to
        the probability of the second. More classes or several outputs are an error.
    weight_kind : {"auto", "frequency", "importance"}
        Whether ``sample_weight`` holds frequencies (repeats of a row) or relative
        weights, for which tests use the effective sample size. ``"auto"`` reads whole
        numbers as frequencies only in a :ref:`table of counts <weights>`.
    random_state : int, RandomState or None
        Seeds every draw of rows and columns.
    n_jobs : int
        The number of threads. The result does not depend on it.
    """

    maxpchance: float = parameter(Interval(Real, 0.0, 1.0, closed="both"), default=0.05)
    pchance_test: str = parameter(one_of("corrected", "textbook"), default="corrected")
    prune_direction: str = parameter(
        one_of("top_down", "bottom_up"), default="top_down"
    )
    select_by: str = parameter(
        one_of("pchance", "criterion", "auto"), default="pchance"
    )
    lookahead: bool = parameter("boolean", default=False)
    shrinkage: float | str = parameter(_NOT_NEGATIVE, one_of("auto"), default="auto")
    criterion: Any = parameter(
        str, callable, HasMethods(["impurity"]), default="squared_error"
    )
    pruner: Any = parameter(str, HasMethods(["select"]), None, default=None)
    categorical_features: Any = parameter(
        one_of("from_dtype"), "array-like", None, default="from_dtype"
    )
    max_depth: int | None = parameter(at_least(1), None, default=None)
    min_samples_split: float = parameter(at_least(2), _SHARE, default=2)
    min_samples_leaf: float = parameter(at_least(1), _SHARE, default=1)
    min_weight_fraction_leaf: float = parameter(
        Interval(Real, 0.0, 0.5, closed="both"), default=0.0
    )
    max_leaf_nodes: int | None = parameter(at_least(2), None, default=None)
    min_impurity_decrease: float = parameter(_NOT_NEGATIVE, default=0.0)
    max_features: Any = parameter(
        at_least(1), _SHARE, one_of("sqrt", "log2"), None, default=None
    )
    max_bins: int | None = parameter(at_least(2), None, default=None)
    monotonic_cst: Any = parameter("array-like", dict, None, default=None)
    weight_kind: str = parameter(
        one_of("auto", "frequency", "importance"), default="auto"
    )
    random_state: Any = parameter("random_state", default=None)
    n_jobs: int | None = parameter(Integral, None, default=None)


_DECLARED = parameters_of(TreeParameters)
_DEFAULTS = {name: p.default for name, p in _DECLARED.items()} | {"class_weight": None}


def as_in_trees(name: str) -> Any:
    """Declare one of these parameters again, in an estimator of another kind."""
    return _DECLARED[name]


def constraints(*names: str) -> dict[str, list[Any]]:
    """Return what some of these parameters accept, for others that take them too."""
    return {name: list(_DECLARED[name].accepts) for name in names}


class TreeSettings(TreeParameters):
    """The frozen values that a tree is grown by."""

    class_weight: Any
    target: Target
    in_ensemble: bool = False  # where an unused pchance need only be a bound

    def __init__(self, **values: Any) -> None:
        vars(self).update(_DEFAULTS, **values)

    def __setattr__(self, name: str, value: Any) -> None:
        raise FrozenInstanceError(f"cannot assign to field {name!r}")

    @classmethod
    def of(cls, estimator: Any) -> Self:
        """Return the settings that an estimator's parameters have now."""
        return cls(
            **{name: getattr(estimator, name, v) for name, v in _DEFAULTS.items()},
            target=target_of(estimator),
        )

    def but(self, **changes: Any) -> Self:
        """Return these settings with some changed."""
        return type(self)(**vars(self) | changes)

    def is_rough(self, schema: Schema, n_rows: float) -> bool:
        """Say whether a pchance is only an upper bound, on its own side of 0.05."""
        unused = self.maxpchance == 1 and not shrinkage_at(self.shrinkage, 1.0)
        rough = self.in_ensemble and unused and self.pchance_test == "corrected"
        return rough and not self._selects_by_pchance(schema, n_rows)

    def table(
        self, values: Any, schema: Schema, sample: Sample, single_use: bool = False
    ) -> Table:
        """Return the table that such trees grow from fastest."""
        share = count_features(self.max_features, len(schema)) / len(schema)
        return rank_table(
            values,
            schema,
            presort=share == 1 if self.max_bins else share > 1 / 3,
            bundle=share > 0.1 and not single_use,
            max_depth=self.max_depth,
            max_bins=self.max_bins,
            sample=sample,
            n_jobs=self.n_jobs,
            single_use=single_use,
        )

    def rules(self, schema: Schema, n_rows: float, n_outputs: int = 1) -> GrowthRules:
        """Return the rules that grow all that ``maxpchance``, or a lower one, keeps.

        Sizes that are shares are shares of ``n_rows``.
        """
        if self.lookahead and self.pchance_test == "textbook":
            raise ValueError(
                "lookahead needs pchance_test='corrected': the textbook test does not "
                "allow for the search among pairs of columns."
            )
        depth, n_leaves = self.max_depth, self.max_leaf_nodes
        # All splits compete for max_leaf_nodes. If only the significant ones did, a
        # higher maxpchance could displace a split, and the trees would not be nested.
        stops = self.prune_direction == "top_down" and n_leaves is None
        if n_leaves is not None:
            depth = min(n_leaves - 1, depth or n_leaves)
        return GrowthRules(
            resolve_criterion(self.criterion, self.target.task),
            by_pchance=self._selects_by_pchance(schema, n_rows),
            textbook=self.pchance_test == "textbook",
            stop_above=self.maxpchance if stops else 1.0,
            # A split that is deleted for gaining too little makes room for another.
            max_leaves=None if self.min_impurity_decrease else n_leaves,
            max_depth=depth,
            min_samples_split=count_rows(self.min_samples_split, n_rows),
            min_samples_leaf=count_rows(self.min_samples_leaf, n_rows),
            max_features=count_features(self.max_features, len(schema)),
            min_weight_fraction_leaf=float(self.min_weight_fraction_leaf),
            lookahead=bool(self.lookahead),
            equal_variance=self.target.equal_variance,
            monotonic=read_directions(self.monotonic_cst, schema),
            rough=self.is_rough(schema, n_rows),
            n_outputs=n_outputs,
        )

    def within_limits(self, tree: Tree) -> Tree:
        """Delete the splits that gain too little, or less than enough others."""
        if least := self.min_impurity_decrease:
            tree = tree.collapse(tree.split_decreases() < least * (1 - 1e-12))
        if self.max_leaf_nodes is not None:
            tree = tree.collapse(beyond_best_splits(tree, self.max_leaf_nodes))
        return tree

    def _selects_by_pchance(self, schema: Schema, n_rows: float) -> bool:
        if self.select_by != "auto":
            return self.select_by == "pchance"
        # By score, a column of so many categories would win on noise.
        levels = max(column.n_unordered for column in schema)
        return levels > 10 and levels**2 > n_rows
