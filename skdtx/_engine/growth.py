"""Grow trees: load a sample into a workspace, run the kernels, assemble the nodes."""

import threading
from typing import Any, NamedTuple

import numpy as np

from skdtx._core.sample import Sample
from skdtx._core.threads import count_threads
from skdtx._core.tree import Tree
from skdtx._engine.assembly import assemble
from skdtx._engine.criterion import blaming
from skdtx._engine.layout import TIE, Workspace
from skdtx._engine.nodes import clear_scratch, place_keys, place_rows
from skdtx._engine.rules import GrowthRules
from skdtx._engine.scheduling import grow_in_threads, grow_subtree, share_columns
from skdtx._engine.table import Table
from skdtx._engine.weights import Weights, xlogx_table
from skdtx._engine.workspace import new_workspaces

_CELLS_FOR_THREADS = 20_000_000  # over all levels; fewer do not repay starting threads
_USUAL_DEPTH = 16
_WIDEST_WEIGHTS = 1e11  # the total over the lightest, for counts to survive subtraction


class Growth(NamedTuple):
    """A tree, and the rows that it grew from in the order of its leaves."""

    tree: Tree
    members: np.ndarray


class Grower(threading.local):
    """Grows one tree after another from a table. Each thread keeps its own buffers."""

    def __init__(self, table: Table, rules: GrowthRules, n_jobs: int | None = None):
        self.table, self.rules = table, rules
        depth = min(rules.max_depth or _USUAL_DEPTH, _USUAL_DEPTH)
        large = table.n_rows * len(table.schema) * depth >= _CELLS_FOR_THREADS
        self._n_threads = count_threads(n_jobs) if large else 1
        self._works: list[Workspace] = []
        self._presorted = table.cells.n_presorted > 0
        self._kind: Any = None
        self._last: Any = Sample(np.empty(0), np.empty(0), np.empty(0))
        self._order = np.empty(0, dtype=np.int32)

    def grow(self, sample: Sample, seed: int | None = None) -> Growth:
        """Grow a tree from the rows of positive weight.

        With a seed, columns are tried in random order, and else in their own.
        """
        work = self.load(sample, seed)
        with blaming(self.rules.criterion):
            if len(self._works) == 1:
                pieces = grow_subtree(work, copy=False)
            else:
                pieces = grow_in_threads(self._works, self.table)
        members = work.entries.row[: work.n_present].copy()
        n_classes, width = work.rules.n_classes, work.rules.n_scores or 1
        if self.table.single_use:  # free the largest buffers before the tree is made
            self.table.cells.keys = work.entries.keys = np.empty(0, dtype=np.int64)
            del self._works, self._order, work
        schema, textbook = self.table.schema, self.rules.textbook
        return Growth(assemble(pieces, schema, n_classes, width, textbook), members)

    def load(self, sample: Sample, seed: int | None = None) -> Workspace:
        """Return a workspace whose one task is the root."""
        last, self._last = self._last, sample
        reweighted = (
            sample.weight is not last.weight or sample.repeats is not last.repeats
        )
        renewed = reweighted and self._load_weights(sample)
        work, *others = self._works
        if renewed or sample.y is not last.y:
            self._load_target(work, sample)
        place_rows(work, self._order, seed is not None, seed or 0)
        for other in others:
            other.update(rules=work.rules, rows=work.rows, entries=work.entries)
            clear_scratch(other)
        # Stumps leave the keys where they are, ready for the next on the same rows.
        if self._presorted and (
            renewed or self.rules.max_depth != 1 or not _same_rows(sample, last)
        ):
            share_columns(place_keys, self._works, len(self.table.schema))
        return work

    def _load_weights(self, sample: Sample) -> bool:
        """Load the weights, and say whether they needed new workspaces."""
        weights = Weights.of(sample)
        xlogx = np.empty(0)
        if weights.kind.whole and sample.classes is not None:
            xlogx = xlogx_table(int(weights.total).bit_length())
        if renewed := weights.kind != self._kind:
            self._kind = weights.kind
            self._works = new_workspaces(
                self.table, self.rules, sample, weights.kind, self._n_threads
            )
        work = self._works[0]
        work.entries.xlogx = xlogx
        work.rows.update(weight=weights.weight, repeats=weights.repeats)
        work.rules.update(
            all_present=weights.kind.unit_weights and weights.total == len(sample.y),
            weight_unit=weights.unit,
            lightest=weights.lightest,
            # A little less, so that just that weight passes whatever the rounding.
            min_leaf_weight=self.rules.min_weight_fraction_leaf
            * weights.total
            * (1 - TIE),
            subtracts=weights.total < _WIDEST_WEIGHTS * weights.lightest,
        )
        return renewed

    def _load_target(self, work: Workspace, sample: Sample) -> None:
        if sample.classes is not None:
            work.rows.label = labels = sample.y.astype(np.uint16)
            self._order = labels.argsort(kind="stable").astype(np.int32)
            return
        scores = np.ascontiguousarray(sample.y.T, dtype=np.float64).ravel()
        work.rows.update(target=scores, scores=scores)
        if sample.variances is not None:
            work.rows.variance = sample.variances
        if work.rules.needs_rows:
            self._order = sample.y.argsort().astype(np.int32)
        elif not len(self._order):
            self._order = np.arange(len(sample.y), dtype=np.int32)


def _same_rows(sample: Sample, last: Sample) -> bool:
    return sample.y is last.y and np.array_equal(sample.weight > 0, last.weight > 0)


def grow(
    table: Table, sample: Sample, rules: GrowthRules, n_jobs: int | None = None
) -> Growth:
    """Grow a single tree."""
    return Grower(table, rules, n_jobs).grow(sample)
