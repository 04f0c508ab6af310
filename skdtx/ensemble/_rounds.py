"""One round of gradient boosting: a tree for each score, fitted to its residuals."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, partial
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from skdtx._base.randomness import MAX_SEED
from skdtx._base.threads import count_threads, in_threads
from skdtx._data.sample import Sample
from skdtx._engine import Grower, Growth, add_predictions, move_scores, shrunken_steps
from skdtx._fit.full_tree import FullTree, make_monotone
from skdtx._fit.settings import TreeSettings
from skdtx._tree.tree import Tree
from skdtx.ensemble._base import Rows, member_like
from skdtx.ensemble._losses import Loss, Standing
from skdtx.ensemble._subsamples import Subsampler
from skdtx.tree import PChanceTreeRegressor

_ROWS_A_BLOCK = 2**16  # losses are added up by block, whatever the number of threads
# With fewer of these, starting threads costs more than they save.
_BLOCKS_A_THREAD = 4
_CELLS_FOR_THREADS = 100_000
_SEEDS_AHEAD = 128

# With maxpchance="auto":
_SHRINKAGE = 10.0  # the squared z-score at which a split keeps half its move
_CAUTIOUS: dict[str, Any] = {
    "max_cuts": 3,  # drawn anew in each node, they smooth the sum of the trees
    "charge_categories": True,
    "min_squares": 25.0,  # spares the rows that are fitted well already
}
_FIRST_LEVEL = 0.02  # of the test that there is anything to learn, for all scores

_THOROUGH = {"max_features": None, "select_by": "pchance"}


class Round(NamedTuple):
    """A member for each score, their rate, and the training loss after them."""

    members: list[PChanceTreeRegressor]
    rate: float
    loss: float

    @property
    def trees(self) -> list[Tree]:
        return [member.tree_ for member in self.members]


class Scores:
    """Some rows' scores, residuals and mean loss, kept up to date as rounds come in."""

    def __init__(
        self, rows: Rows, baseline: np.ndarray, loss: Loss, n_jobs: int | None
    ) -> None:
        self.rows, self.loss, n_rows = rows, loss, len(rows.positions)
        self.y = np.ascontiguousarray(rows.sample.y, dtype=np.float64)
        self.scores = np.repeat(baseline[:, np.newaxis], n_rows, axis=1)
        self.residuals = np.empty_like(self.scores)
        weight = rows.sample.weight / rows.sample.weight.sum()
        self.now = Standing(self.y, weight, self.scores, self.residuals)
        self._fill = partial(loss.fill_residuals, self.now)
        starts = range(0, n_rows, _ROWS_A_BLOCK)
        self._blocks = [slice(start, start + _ROWS_A_BLOCK) for start in starts]
        self.n_threads = min(
            count_threads(n_jobs), len(starts) // _BLOCKS_A_THREAD or 1
        )
        threaded = partial(in_threads, n_jobs=self.n_threads)
        self._map: Any = threaded if self.n_threads > 1 else map
        self.refresh()

    def add(self, trees: list[Tree], rate: float, only: Any = None) -> None:
        """Add a round, by sending the rows down its trees; or only some listed ones."""
        rates, values = np.full(len(trees), rate), self.rows.values
        add_predictions(trees, rates, values, self.scores.T, self.n_threads, only)
        self.refresh()

    def refresh(self) -> None:
        """Work out the residuals and the loss, after a change of the scores."""
        self.loss.adapt(self.now)
        self.mean_loss = sum(self._map(self._fill, self._blocks))


class _TreeMaker:
    """Grows trees of residuals by some parameters, and makes members of them."""

    def __init__(
        self, booster: Any, parameters: dict[str, Any], table: Any, training: Scores
    ) -> None:
        self._booster, self._training = booster, training
        self.shrinks = parameters["maxpchance"] == "auto"
        unpruned: dict[str, Any] = {"maxpchance": 1.0} if self.shrinks else {}
        self._template = PChanceTreeRegressor(**parameters | unpruned)
        self.settings = TreeSettings.of(self._template).but(in_ensemble=True)
        rules = self.settings.rules(table.schema, training.rows.sample.size)
        if self.shrinks:
            rules = replace(rules, **_CAUTIOUS)
        limited = self.settings.min_impurity_decrease or self.settings.max_leaf_nodes
        self._prunes = limited or self.settings.maxpchance < 1
        self._draws = self.shrinks or rules.max_features != len(table.schema)
        # The trees of a round grow side by side; a single one shares out its own work.
        n_jobs = booster.n_jobs if len(training.scores) == 1 else 1
        self._grower, self._monotonic = Grower(table, rules, n_jobs), rules.monotonic
        sample = training.rows.sample
        self._fitted = [  # the residuals change in place
            sample.but(y=own, classes=None, mean_exposure=None)
            for own in training.residuals
        ]

    def grow(self, drawn: Sample, seeds: list[int], rate: float, k: int) -> Growth:
        """Return a tree of one score's residuals, whose values are steps."""
        training, settings, fitted = self._training, self.settings, self._fitted[k]
        if drawn.weight is not fitted.weight:
            fitted = fitted.but(weight=drawn.weight, repeats=drawn.repeats)
        growth = self._grower.grow(fitted, seeds[k] if self._draws else None)
        if self._prunes:
            growth = growth._replace(tree=settings.within_limits(growth.tree))
            full = FullTree(growth, settings.prune_direction, 0.0)
            growth = growth._replace(tree=full.observed_at(settings.maxpchance))
        steps = training.loss.steps(growth, fitted, training.now, rate)
        if self.shrinks:
            steps = shrunken_steps(growth.tree, steps, _SHRINKAGE)
        _set_values(growth.tree, steps)
        if not self._monotonic:
            return growth
        _set_values(growth.tree, _inner_means(growth.tree))
        return growth._replace(tree=make_monotone(growth.tree, self._monotonic))

    def member(self, tree: Tree, seed: int) -> PChanceTreeRegressor:
        """Return the estimator of a tree."""
        if not hasattr(self._template, "tree_"):
            self._booster._as_member(self._template, tree, None)
        return member_like(self._template, tree, seed)


class RoundGrower:
    """Grows a booster's rounds, each from the residuals that the last one left."""

    def __init__(
        self,
        booster: Any,
        parameters: dict[str, Any],
        training: Scores,
        random: np.random.RandomState,
    ) -> None:
        self._booster, self._parameters, self._training = booster, parameters, training
        self._table = booster._table(TreeSettings.of(booster), training.rows)
        several = len(training.scores) > 1
        large = self._table.n_rows * len(self._table.schema) >= _CELLS_FOR_THREADS
        self._n_threads = count_threads(booster.n_jobs) if several and large else 1
        self._seed_stream = _draw_seeds(random)
        self._subsampler = Subsampler(training.rows, booster.subsample)
        self._usual = self._maker = self._new_maker()
        self._seeds = [0] * len(training.scores)
        self.left_out: np.ndarray | None = None  # each row's weight, in the last round

    def next_trees(self, rate: float) -> tuple[list[Growth], bool]:
        """Return the next round's trees, and whether they leave nothing to do."""
        trees = self._grow(self._usual, self._draw(), rate)
        if not self._found_nothing(trees):
            return trees, False
        if not self._usual.shrinks:
            # A draw of rows or columns, or a many-valued column that wins by score, can
            # hide a significant split. Look at everything before giving up.
            trees = self._grow(self._thorough, self._training.rows.sample, rate)
        return trees, self._found_nothing(trees)

    def significant_stumps(self, rate: float) -> Round:
        """Return a round of all the rows' best splits, where they are significant."""
        level = _FIRST_LEVEL / len(self._seeds)
        maker = self._new_maker(**_THOROUGH, max_depth=1, maxpchance=level)
        stumps = self._grow(maker, self._training.rows.sample, rate)
        members = [maker.member(stump.tree, 0) for stump in stumps]
        return Round(members, rate, self._training.mean_loss)

    def accept(self, trees: list[Growth], rate: float) -> Round:
        """Add the trees to the training rows' scores, and return their round."""
        training, grown = self._training, [growth.tree for growth in trees]
        for k, (tree, rows) in enumerate(trees):
            move_scores(tree, rows, rate, training.scores[k])
        if len(trees[0].members) < len(training.y):
            training.add(grown, rate, (self._drawn.weight == 0).nonzero()[0])
        else:
            training.refresh()
        members = list(map(self._maker.member, grown, self._seeds))
        return Round(members, rate, training.mean_loss)

    def repeat(self, earlier: Round) -> None:
        """Go through a round of an earlier fit, and use up its random draws."""
        self._draw()
        self._training.add(earlier.trees, earlier.rate)

    def _draw(self) -> Sample:
        """Draw a round's seeds, and return its rows."""
        self._seeds = list(islice(self._seed_stream, len(self._seeds)))
        sample = self._training.rows.sample
        if self._booster.subsample == 1:
            return sample
        self._drawn = self._subsampler.draw(next(self._seed_stream))
        self.left_out = sample.weight - self._drawn.weight
        return self._drawn

    @cached_property
    def _thorough(self) -> _TreeMaker:
        return self._new_maker(**_THOROUGH)

    def _new_maker(self, **changes: Any) -> _TreeMaker:
        parameters = self._parameters | changes
        return _TreeMaker(self._booster, parameters, self._table, self._training)

    def _grow(self, maker: _TreeMaker, drawn: Sample, rate: float) -> list[Growth]:
        self._maker, grow = maker, partial(maker.grow, drawn, self._seeds, rate)
        if self._n_threads == 1:
            return list(map(grow, range(len(self._seeds))))
        with self._table.alarm:
            return list(in_threads(grow, range(len(self._seeds)), self._n_threads))

    def _found_nothing(self, trees: list[Growth]) -> bool:
        prunes, loss = self._usual.settings.maxpchance < 1, self._training.loss
        return (prunes or self._usual.shrinks) and all(
            (prunes and tree.node_count == 1) or loss.is_spent(tree)
            for tree, _ in trees
        )


def _draw_seeds(random: np.random.RandomState) -> Iterator[int]:
    while True:
        yield from random.randint(MAX_SEED, size=_SEEDS_AHEAD).tolist()


def _set_values(tree: Tree, value: np.ndarray) -> None:
    """Give a new tree other values, without the time that a copy takes."""
    value.setflags(write=False)
    vars(tree)["value"] = value


def _inner_means(tree: Tree) -> np.ndarray:
    """Return steps with each split at the mean of its leaves, to take bounds from."""
    steps, weight = tree.value[:, 0, 0], tree.weighted_n_node_samples
    means = tree.subtree_sums(steps * weight * tree.is_leaf) / weight
    return np.where(tree.is_leaf, steps, means).reshape(-1, 1, 1)
