"""The picture of a tree, with the branches that pruning removed if they are wanted."""

from collections.abc import Sequence
from dataclasses import field, replace
from numbers import Integral, Real
from types import SimpleNamespace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.utils import check_scalar

from skdtx._base.palette import GREY, MIST, PALE, tint
from skdtx._base.words import format_name, format_pchance, format_rows, wrap
from skdtx._fit.regrowing import regrower_of
from skdtx._fit.shrinkage import shrink, shrinkage_at
from skdtx._model.bins import CodedColumn
from skdtx._model.conditions import BinCondition, shown_branch
from skdtx._model.fitted import FittedTree, cut_at_depth, find_tree
from skdtx._target import Answers, target_of, target_of_tree
from skdtx._target.base import is_shrunken, is_weighted
from skdtx._target.looks import Card, Entry, Look
from skdtx._tree.decisions import DecidedTree, threshold_note
from skdtx._tree.tree import Tree
from skdtx.plotting._display import display

_LEAVES_BY_DEFAULT = 32
_LEAVES_AT_MOST = 128  # a figure that fits more takes gigabytes to save
_SIGNS = {"<=": "≤", "!=": "≠"}
_MAX_CATEGORIES = 8


@display()
class TreeDisplay:
    """A picture of a tree, in the columns, categories and labels of its data.

    A split shows its column, pchance and number of rows, and a leaf its prediction. A
    bar gives the class shares, or the spread of a numeric target. The width of an edge
    grows with the training weight that follows it, and a ring marks the side that
    missing values take. A survival tree has Kaplan-Meier curves in place of the bars.

    Parameters
    ----------
    tree : Tree
        An estimator's ``tree_``.
    class_names : sequence, default=None
        A name for each class, or a list of names for each output. None numbers them.
    pruned : ndarray of bool, of shape (tree.node_count,), default=None
        The nodes that pruning removed, which are drawn in grey.
    probability_of : label, default=None
        One of ``class_names``, whose probability is drawn in place of the classes.
    outcome : Outcome, default=None
        An outcome tree's ``outcome_``, which formats and draws the estimates.
    estimates : list of dict, default=None
        Its ``estimates_``.

    Attributes
    ----------
    nodes_ : ndarray
        The nodes of ``tree`` that are drawn.
    boxes_ : list of matplotlib Patch
        The box of each of those nodes.
    edges_ : list of matplotlib Patch
        The line that leads to each but the root.
    edge_labels_ : list of matplotlib Text
        The condition on each line.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from skdtx import PChanceTreeClassifier
    >>> from skdtx.plotting import TreeDisplay
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> model = PChanceTreeClassifier().fit(X[["petal length (cm)"]], y)
    >>> display = TreeDisplay.from_estimator(model)
    >>> display.edge_labels_[0].get_text()
    '≤ 2.45'
    """

    tree: Tree = field(kw_only=False)
    class_names: Sequence[Any] | None = None
    pruned: np.ndarray | None = None
    probability_of: Any = None
    outcome: Any = None
    estimates: Any = None
    # An estimator's target may be of a kind that the other fields cannot tell.
    _target: Any = field(default=None, init=False)

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: Any = None,
        y: ArrayLike | None = None,
        *,
        sample_weight: ArrayLike | None = None,
        clusters: ArrayLike | None = None,
        exposure: ArrayLike | None = None,
        pruned_depth: int = 1,
        class_names: Sequence[Any] | None = None,
        probability_of: Any = None,
        max_depth: int | None = None,
        fontsize: float | None = None,
        node_ids: bool = False,
        missing_rings: bool = True,
        ax: Any = None,
    ) -> Self:
        """Draw a fitted tree; given its training rows, with the pruned branches.

        Parameters
        ----------
        estimator : estimator
            A fitted skdtx tree, or a search, pipeline, threshold or calibration around
            one. The leaves show what its ``predict`` gives.
        X : array-like or DataFrame of shape (n_samples, n_features), default=None
            The training rows, from which the pruned branches are grown again.
        y : array-like of shape (n_samples,) or (n_samples, n_outputs), default=None
            Their target. Also pass any weights, clusters or exposure that ``fit`` had.
        pruned_depth : int, default=1
            How many pruned levels to draw under a leaf.
        class_names : sequence, default=None
            A name for each entry of ``classes_``. None uses the labels themselves.
        probability_of : label, default=None
            One of ``classes_``, such as a rare event. Each node then gives its
            probability, and leaves with a higher probability are darker.
        """
        check_scalar(pruned_depth, "pruned_depth", Integral, min_val=1)
        fitted = find_tree(estimator).with_event(probability_of)
        tree, pruned, answers = fitted.tree, None, fitted.answers
        estimates, target = answers.by_node, target_of(fitted.estimator)
        if X is not None or y is not None:
            if X is None or y is None:
                raise ValueError("To show the pruned branches, pass both X and y.")
            rows = X, y, sample_weight, clusters, exposure
            tree, pruned, estimates = _regrow(fitted, pruned_depth, *rows)
            if isinstance(decided := fitted.tree, DecidedTree):
                tree = DecidedTree.of(tree, decided.calibration, decided.rule)
        names = answers.classes if class_names is None else class_names
        drawing = cls(tree, class_names=names, pruned=pruned, estimates=estimates)
        if answers.event is not None:
            probability_of = target.class_names(tree, names)[answers.event]
        drawing.outcome, drawing.probability_of = answers.outcome, probability_of
        drawing._target = target
        return drawing.plot(
            ax,
            max_depth=max_depth,
            fontsize=fontsize,
            node_ids=node_ids,
            missing_rings=missing_rings,
        )

    def plot(
        self,
        ax: Any = None,
        *,
        max_depth: int | None = None,
        fontsize: float | None = None,
        node_ids: bool = False,
        missing_rings: bool = True,
    ) -> Self:
        """Draw the tree.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            The axes to fill. None makes a figure of the size that the tree needs.
        max_depth : int, default=None
            The last depth to draw. None takes the greatest depth that has at most 32
            leaves. No more than 128 leaves are ever drawn. If the tree is truncated,
            the picture says so.
        fontsize : float, default=None
            The size of the smallest text, in points; everything else is scaled to
            match. None gives about 8.5 in a new figure, or the size at which the tree
            fills ``ax``.
        node_ids : bool, default=False
            Whether to number the nodes, as ``apply`` and ``export_rules`` do.
        missing_rings : bool, default=True
            Whether to mark the side of each split that missing values take.
        """
        from skdtx.plotting._drawing import draw_tree

        if fontsize is not None:
            check_scalar(fontsize, "fontsize", Real, min_val=1, max_val=100)
        tree = self.tree
        pruned = np.zeros(tree.node_count, dtype=bool)
        pruned[:] = False if self.pruned is None else self.pruned
        kept = tree.collapse(np.append(pruned[1:], False))
        depth = self._depth(kept, max_depth)
        drawn, ends = tree.depth <= depth, tree.depth == depth
        self.nodes_ = np.flatnonzero(drawn)

        answers = self._answers()
        look = answers.look(drawn)
        cards = self._cards(look, pruned, depth, node_ids, missing_rings)
        key = look.key + [Entry("dashes", "pruned")] * bool(pruned[drawn].any())
        key += self._notes(answers, look, kept, depth, missing_rings)
        self.ax_, self.boxes_, self.edges_, self.edge_labels_ = draw_tree(
            tree.collapse(ends), cards, key, ax, fontsize
        )
        self.figure_ = self.ax_.figure
        return self

    def _answers(self) -> Answers:
        """Return what the nodes say, of which the fields hold the makings."""
        target = self._target or target_of_tree(self.tree, self.outcome)
        names = target.class_names(self.tree, self.class_names)
        model = SimpleNamespace(classes_=names, estimates_=self.estimates)
        return target.answers(model, self.tree).with_event(self.probability_of)

    def _depth(self, kept: Tree, max_depth: int | None) -> int:
        """Return the depth to draw to. The default limit counts only real leaves."""
        if max_depth is not None:
            check_scalar(max_depth, "max_depth", Integral, min_val=0)
        elif kept.n_leaves > _LEAVES_BY_DEFAULT:
            max_depth = cut_at_depth(kept, None, _LEAVES_BY_DEFAULT)
        most = cut_at_depth(self.tree, None, _LEAVES_AT_MOST)
        return most if max_depth is None else min(max_depth, most)

    def _cards(
        self, look: Look, pruned: np.ndarray, depth: int, node_ids: bool, rings: bool
    ) -> list[Card]:
        tree, cards = self.tree, []
        answers = tree.is_leaf | (np.append(pruned[1:], False) & ~pruned)
        leaves_below = tree.subtree_sums(np.where(answers & ~pruned, 1, 0))
        numbers = np.cumsum(~pruned) - 1  # in the fitted tree, which lacks the pruned
        for node in self.nodes_.tolist():
            card = (_leaf_card if answers[node] else _split_card)(tree, node, look)
            if node_ids and not pruned[node]:
                card.details += f"\nnode {numbers[node]}"
            if answers[node] and not tree.is_leaf[node]:
                column = wrap(f"pruned: {_split_name(tree, node)}", 22)
                pchance = format_pchance(tree.log_pchance[node])
                card.details += f"\n{column}\npchance {pchance}"
            elif tree.depth[node] == depth and leaves_below[node] > 1:
                card.details += f"\n{leaves_below[node]:,} leaves below"
                card.continues = True
            card = _with_branch(card, tree, node, ring=rings) if node else card
            cards.append(_greyed(card) if pruned[node] else card)
        return cards

    def _notes(
        self, answers: Answers, look: Look, kept: Tree, depth: int, rings: bool
    ) -> list[Entry]:
        notes = []
        if rings and len(self.nodes_) > 1:
            # A collapser sends unseen categories to a group, which the edges tell of.
            binned = any(isinstance(column, CodedColumn) for column in kept.schema)
            values = "missing" if binned else "missing and unseen"
            notes.append(Entry("ring", f"where {values} values go"))
        if is_weighted(kept):
            figures = answers.values_name
            notes.append(Entry(None, f"{figures} are weighted; row counts are not."))
        if is_shrunken(kept):
            calibrated = isinstance(kept, DecidedTree) and kept.calibration
            how = "calibrated" if calibrated else "shrunken"
            notes.append(Entry(None, f"{look.shown_by} show {how} predictions."))
        if isinstance(kept, DecidedTree) and kept.rule is not None:
            notes.append(Entry(None, threshold_note(kept, answers.classes)))
        if depth < kept.max_depth:
            whole = f"{kept.n_leaves:,} leaves and depth {kept.max_depth:,}"
            notes.append(Entry(None, f"Cut at depth {depth}: the tree has {whole}."))
        elif depth < self.tree.max_depth:
            notes.append(Entry(None, f"Cut at depth {depth}: pruned branches go on."))
        return notes


def _regrow(
    fitted: FittedTree, depth: int, X: Any, *by_row: Any
) -> tuple[Tree, np.ndarray, Any]:
    """Return a tree ``depth`` levels past each leaf, its added nodes, its estimates."""
    estimator, X = fitted.estimator, fitted.transform(X)
    fitted.encode(X)  # to check
    model = clone(estimator)
    model.max_depth = min(model.max_depth or np.inf, fitted.tree.max_depth + depth)
    regrower = regrower_of(model)
    grown = regrower.unpruned(X, *by_row)
    twins = _twins(fitted.tree, grown)
    pruned = np.ones(grown.node_count, dtype=bool)
    pruned[twins] = False
    leaf_depth = grown.path_max(np.where(pruned, 0, grown.depth))
    last = grown.depth >= leaf_depth + depth
    survivors = np.diff(grown.renumbered(last), prepend=-1) > 0
    maxpchance = getattr(estimator, "maxpchance_", getattr(model, "maxpchance", 1.0))
    shrinkage = shrinkage_at(model.shrinkage, maxpchance)
    shown = shrink(regrower.collapse(grown, last), shrinkage, model.prune_direction)
    estimates = getattr(model, "estimates_", None)
    return replace(shown, schema=fitted.tree.schema), pruned[survivors], estimates


def _twins(tree: Tree, grown: Tree) -> np.ndarray:
    """Return the regrown tree's node for each node of the fitted one."""
    twins = np.zeros(tree.node_count, dtype=np.intp)
    for node in range(tree.node_count):
        twin = twins[node]
        if not _same(tree, node, grown, twin):
            raise ValueError(
                "The pruned branches cannot be shown, as X and y do not grow this tree "
                "again. Pass the rows, sample_weight, clusters and exposure that it "
                "was fitted on, and fit it with an integer random_state if it uses one."
            )
        if not tree.is_leaf[node]:
            twins[node + 1] = twin + 1
            twins[tree.children_right[node]] = grown.children_right[twin]
    return twins


def _same(tree: Tree, node: int, grown: Tree, twin: int) -> bool:
    ours, theirs = tree.observed_value, grown.observed_value
    if (
        tree.n_node_samples[node] != grown.n_node_samples[twin]
        or ours.shape[1:] != theirs.shape[1:]
        or not np.allclose(ours[node], theirs[twin], atol=1e-9 * np.abs(ours[0]).max())
    ):
        return False
    return bool(tree.is_leaf[node]) or (
        tree.feature[node] == grown.feature[twin]
        and np.array_equal(tree.threshold[node], grown.threshold[twin], equal_nan=True)
    )


def _split_name(tree: Tree, node: int) -> str:
    """Return the name of the raw column that a node splits."""
    return format_name(shown_branch(tree, node + 1).column.name)


def _split_card(tree: Tree, node: int, look: Look) -> Card:
    """Describe a node by the question that it asks."""
    pchance = f"pchance {format_pchance(tree.log_pchance[node])}"
    details = [pchance, *look.at_split(node), format_rows(tree.n_node_samples[node])]
    title = wrap(_split_name(tree, node), 18)
    return Card(title, "\n".join(details), look.bar(node), look.curves(node))


def _leaf_card(tree: Tree, node: int, look: Look) -> Card:
    """Describe a node by its answer."""
    details = [*look.at_leaf(node), format_rows(tree.n_node_samples[node])]
    figures = look.bar(node), look.curves(node)
    colours = look.leaf_colours(node)
    return Card(look.title(node), "\n".join(details), *figures, **colours)


def _with_branch(card: Card, tree: Tree, node: int, *, ring: bool) -> Card:
    """Add the branch. Missing cells are named only if a split or a bin placed them."""
    condition = shown_branch(tree, node)
    test = condition.describe_known("", _MAX_CATEGORIES)
    if condition.column.kind in ("number", "date", "duration"):  # so no user's text
        test = test.replace("<=", _SIGNS["<="])
    label = wrap(_SIGNS.get(test[:2], test[:2]) + test[2:], 28, max_lines=6)
    placed = tree.saw_missing[tree.parent[node]]
    if isinstance(condition, BinCondition):
        placed = condition.source.saw_missing
    if placed and condition.missing and not condition.only_missing:
        label += "\n(or missing)"
    return replace(card, label=label, ring=ring and condition.missing)


def _greyed(card: Card) -> Card:
    """Take the colour out of a node that pruning removed."""
    from matplotlib.colors import to_hex

    def faded(part: Any) -> Any:
        return part._replace(colour=tint(to_hex(part.colour), 0.35))

    bar, curves = list(map(faded, card.bar)), tuple(map(faded, card.curves))
    card = replace(card, bar=bar, curves=curves)
    return replace(card, fill=MIST, border=GREY, edge=PALE, pruned=True)
