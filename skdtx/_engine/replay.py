"""Test the splits of a tree that is already grown, by running its rows down it."""

from dataclasses import replace

import numpy as np

from skdtx._core.sample import Sample
from skdtx._core.tree import Tree
from skdtx._engine import layout
from skdtx._engine.assembly import textbook_log_pchance
from skdtx._engine.chance import log_pchance
from skdtx._engine.jit import entry
from skdtx._engine.layout import Columns, Record, Rows, Sums, row_of
from skdtx._engine.nodes import describe, partition
from skdtx._engine.routing import route
from skdtx._engine.selection import is_constant
from skdtx._engine.significance import audit, count_cuts, gauge
from skdtx._engine.table import Table
from skdtx._engine.workspace import Workspace, new_record

_NODES_A_CALL = 1000  # then the kernel returns, so that Ctrl-C is heard
_SPLIT = np.dtype(
    [(name, np.int64) for name in ("start", "stop", "feature", "right")]
    + [(name, np.float64) for name in ("log_pchance", "textbook", "size")]
)


def replay(
    tree: Tree,
    table: Table,
    sample: Sample,
    *,
    textbook: bool,
    min_samples_leaf: float,
    max_features: int,
) -> Tree:
    """Return the tree with each split's pchance, given the limits it grew under."""
    space, leaves = Workspace.prepare(table, sample), route(tree, table.values)
    counts = np.bincount(leaves[space.columns.members], minlength=tree.node_count)
    start, nodes = np.cumsum(counts) - counts, np.flatnonzero(~tree.is_leaf)
    splits = np.zeros(len(nodes), dtype=_SPLIT)
    splits["start"] = start[nodes]
    splits["stop"] = (start + tree.subtree_sums(counts))[nodes]
    splits["feature"], splits["right"] = tree.feature[nodes], tree.children_right[nodes]
    splits["size"] = 2  # with a statistic of 0, an untestable split gets pchance 1

    rules = space.new_rules(min_samples_leaf, max_features=max_features)
    buffers = space.columns, space.rows, space.new_sums()
    records = rules, new_record(layout.NODE), new_record(layout.CUT)
    for first in range(0, len(splits), _NODES_A_CALL):
        part = splits[first : first + _NODES_A_CALL]
        _test_splits(part, leaves, *buffers, *records)

    found = np.full(tree.node_count, np.nan)
    found[nodes] = splits["log_pchance"]
    if textbook:
        found[nodes] = textbook_log_pchance(
            splits["textbook"], splits["size"], space.n_classes > 0
        )
    return replace(tree, log_pchance=found)


@entry
def _test_splits(
    splits: np.ndarray,
    leaves: np.ndarray,
    columns: Columns,
    rows: Rows,
    sums: Sums,
    rules: Record,
    node: Record,
    cut: Record,
) -> None:
    for split in splits:
        start, stop, j = split.start, split.stop, split.feature
        members, spare = columns.members[start:stop], columns.spare[start:stop]
        for member in members:  # the leaves of the left subtree precede the right child
            rows.goes_left[row_of(member)] = leaves[row_of(member)] < split.right
        if not 0 < partition(members, rows.goes_left, spare) < len(members):
            continue
        describe(members, rows, sums, node, rules)
        cut.nominal = columns.nominal[j]
        count_cuts(columns.keys[j, start:stop], columns.tied[j], rows, node, rules, cut)
        n_varying = 0
        for column in range(len(columns.keys)):
            if not is_constant(columns.keys[column, start:stop]):
                partition(columns.keys[column, start:stop], rows.goes_left, spare)
                n_varying += 1
        if not node.pure:
            gauge(sums, node, rules)
            audit(members, rows, sums, node, rules, cut)
            n_tried = min(n_varying, rules.max_features)
            split.log_pchance = log_pchance(cut.log_bound, n_tried)
            split.textbook = cut.textbook
            split.size = node.n_classes if rules.classify else node.effective_n
