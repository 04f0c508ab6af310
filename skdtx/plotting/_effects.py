"""An effect tree's leaves with their intervals, and its Qini curve."""

import textwrap
from collections.abc import Sequence
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_scalar

from skdtx._base.palette import BLUE, GREY, PALE, SLATE
from skdtx._base.words import format_number
from skdtx._model.fitted import find_tree
from skdtx.inspection import node_table, qini_curve
from skdtx.plotting._axes import key, label, literal, mark, panels
from skdtx.plotting._display import AXES, display


@display(AXES)
class EffectDisplay:
    """Each leaf's effect and its interval, the largest on top: a forest plot.

    Parameters
    ----------
    rules : sequence of str
        What to write beside each leaf.
    effects : array-like of shape (n_leaves,)
        Their effects.
    intervals : array-like of shape (n_leaves, 2)
        The lower and the upper end of each.
    overall : float
        The effect in all the rows.
    confidence : float, default=0.95
        The level of the intervals.

    Attributes
    ----------
    errorbar_ : matplotlib ErrorbarContainer
        The points and their intervals, from the top down.

    Examples
    --------
    >>> import pandas as pd
    >>> from skdtx import PChanceEffectTree
    >>> from skdtx.plotting import EffectDisplay
    >>> X = pd.DataFrame({"age": [30, 30, 70, 70] * 50})
    >>> y = pd.DataFrame({"treated": [0, 1] * 100, "response": [2, 3, 5, 9] * 50})
    >>> EffectDisplay.from_estimator(PChanceEffectTree().fit(X, y)).effects.round(1)
    array([1., 4.])
    """

    rules: Sequence[str]
    effects: ArrayLike
    intervals: ArrayLike
    overall: float
    confidence: float = 0.95

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: Any = None,
        y: Any = None,
        *,
        sample_weight: ArrayLike | None = None,
        clusters: ArrayLike | None = None,
        confidence: float = 0.95,
        max_leaves: int = 20,
        ax: Any = None,
    ) -> Self:
        """Draw the effects that :func:`~skdtx.inspection.node_table` gives.

        They are those of the leaves' rows, before any shrinkage.

        Parameters
        ----------
        estimator : estimator
            A fitted effect tree, or a search or pipeline that ends in one.
        X : array-like or DataFrame of shape (n_samples, n_features), default=None
            New rows to estimate the effects from. By default, the training rows.
        y : DataFrame or structured array of length n_samples, default=None
            Their treatment and response.
        """
        if (X is None) != (y is None):
            raise ValueError("For the effects in new rows, pass both X and y.")
        weights = {"sample_weight": sample_weight, "clusters": clusters}
        nodes = node_table(estimator, X, y, confidence=confidence, **weights)
        if "n_treated" not in nodes:
            name = type(find_tree(estimator).estimator).__name__
            raise TypeError(f"Expected a PChanceEffectTree; got {name}.")
        leaves = nodes[nodes["is_leaf"]]
        sizes = leaves[["n_treated", "n_control"]].fillna(0).to_numpy()
        drawing = cls(
            rules=[
                f"{textwrap.fill(rule, 44, max_lines=3)}\n"
                f"({treated:,.0f} treated, {control:,.0f} control)"
                for rule, (treated, control) in zip(leaves["rule"], sizes, strict=True)
            ],
            effects=leaves["rate"].to_numpy(),
            intervals=leaves[["ci_low", "ci_high"]].to_numpy(),
            overall=nodes["rate"][0],
            confidence=confidence,
        )
        return drawing.plot(ax, max_leaves=max_leaves)

    def plot(self, ax: Any = None, *, max_leaves: int = 20) -> Self:
        """Draw the effects.

        Parameters
        ----------
        max_leaves : int, default=20
            The most leaves to draw: those of the narrowest intervals. If any are left
            out, the picture says so.
        """
        check_scalar(max_leaves, "max_leaves", Integral, min_val=1)
        effects, ends = np.asarray(self.effects), np.asarray(self.intervals)
        shown = np.ptp(ends, axis=1).argsort(kind="stable")[:max_leaves]
        shown = shown[(-effects[shown]).argsort(kind="stable")]
        rules = [self.rules[leaf] for leaf in shown]
        lines = 1 + max(rule.count("\n") for rule in rules)
        (ax,) = panels(ax, 1, (8.0, 1.3 + (0.2 + 0.16 * lines) * len(shown)))
        self.ax_, self.figure_ = ax, ax.figure
        ax.axvline(0, color=GREY, lw=1)
        overall = mark(ax, self.overall, f"all rows: {format_number(self.overall, 3)}")
        self.errorbar_ = ax.errorbar(
            effects[shown],
            range(len(shown)),
            xerr=abs(ends[shown].T - effects[shown]),
            fmt="o",
            color=BLUE,
            capsize=3,
            label=f"leaf, with its {100 * self.confidence:g}% interval",
        )
        ax.set_yticks(range(len(shown)), rules, **literal(*rules))
        ax.set_ylim(len(shown) - 0.4, -0.6)
        ax.tick_params(axis="y", length=0)
        ax.grid(False, axis="y")
        ax.grid(axis="x", color=PALE)
        part = f" ({len(shown)} of {len(effects):,} leaves)"
        label(ax.xaxis, "effect" + part * (len(shown) < len(effects)))
        key(ax, [self.errorbar_, overall])
        return self


@display(AXES)
class QiniDisplay:
    """The gain from treating the rows of the highest predicted effect first.

    Parameters
    ----------
    shares : array-like of shape (n_points,)
        The shares of the rows that are treated, from 0 to 1.
    gains : array-like of shape (n_points,)
        How much each raises the mean response of all the rows.

    Attributes
    ----------
    line_ : matplotlib Line2D
        The curve.

    Examples
    --------
    >>> from skdtx.plotting import QiniDisplay
    >>> QiniDisplay(shares=[0, 0.5, 1], gains=[0, 2, 2.5]).plot().line_.get_ydata()
    array([0. , 2. , 2.5])
    """

    shares: ArrayLike
    gains: ArrayLike

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: Any,
        y: Any,
        *,
        sample_weight: ArrayLike | None = None,
        clusters: ArrayLike | None = None,
        ax: Any = None,
    ) -> Self:
        """Draw what :func:`~skdtx.inspection.qini_curve` gives.

        Parameters
        ----------
        estimator : estimator
            A fitted effect tree, or a search or pipeline that ends in one.
        X : array-like or DataFrame of shape (n_samples, n_features)
            Rows that the tree was not fitted on.
        y : DataFrame or structured array of length n_samples
            Their treatment and response.
        """
        curve = qini_curve(
            estimator, X, y, sample_weight=sample_weight, clusters=clusters
        )
        return cls(shares=curve.shares, gains=curve.gains).plot(ax)

    def plot(self, ax: Any = None) -> Self:
        """Draw the curve, and the straight line of treating at random."""
        shares, gains = np.asarray(self.shares), np.asarray(self.gains)
        (ax,) = panels(ax, 1, (6.0, 4.0))
        self.ax_, self.figure_ = ax, ax.figure
        marker = "o" if len(shares) <= 25 else ""
        (self.line_,) = ax.plot(
            shares, gains, color=BLUE, marker=marker, ms=4, label="highest effect first"
        )
        ax.plot([0, 1], [0, gains[-1]], color=SLATE, ls="--", lw=1, label="at random")
        label(ax.xaxis, "share of the rows treated")
        label(ax.yaxis, "gain in the mean response")
        key(ax)
        return self
