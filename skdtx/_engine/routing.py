"""Send rows down fitted trees, to find their leaves or to add up their predictions."""

import math
from collections.abc import Sequence
from typing import Annotated, Any
from weakref import WeakKeyDictionary

import numpy as np

from skdtx._core.threads import count_threads, in_threads
from skdtx._core.tree import Tree
from skdtx._engine.compiling import entry, inlined
from skdtx._engine.intrinsics import check_signals
from skdtx._engine.structs import (
    Bytes,
    Floats,
    Int32,
    Int32s,
    Ints,
    Struct,
    flatten,
    int64,
)

_BLOCK = 1024  # rows that go down a tree together, if they are stored by column
_BLOCK_OF_ROWS = 128  # or else: so that they stay in the cache
_SHALLOW = 63  # nodes, up to which each split is best put to every row
_FEW_ROWS = 32  # but not to so few
_ROWS_A_THREAD = 2000  # with fewer, starting threads costs more than they save
_ROWS_A_CHECK = 1_000_000


class _Step(Struct):
    """What routing reads at a node, side by side."""

    threshold: float
    feature: Int32
    right: Int32  # negative at a leaf


class _Route(Struct):
    """A tree, as the kernels read it."""

    steps: Annotated[np.ndarray, _Step]
    missing_left: Bytes
    category_start: Ints
    categories: Int32s
    value: Floats
    width: int
    n_nodes: int
    shallow: bool


class _Routing(Struct):
    """Rows, trees, and where the results go."""

    values: Floats
    row_step: int
    column_step: int
    row_start: Ints  # of sparse rows, into `values` and `columns`
    columns: Int32s
    trees: Annotated[np.ndarray, _Route]
    n_trees: int
    n_rows: int
    leaves: Ints  # (n_trees, n_rows), unless predictions are added up
    n_outputs: int
    totals: Floats
    total_row_step: int
    total_output_step: int
    rates: Floats  # one for each tree
    nodes: Int32s
    active: Int32s
    children: Ints
    row: Floats  # room for a sparse row


_ROUTES: WeakKeyDictionary[Tree, _Route] = WeakKeyDictionary()


def route(tree: Tree, values: Any) -> np.ndarray:
    """Return the leaf of each row of encoded values."""
    return route_all([tree], values)[0]


def route_all(trees: Sequence[Tree], values: Any, n_jobs: int | None = 1) -> np.ndarray:
    """Return each tree's leaf for each row."""
    leaves = np.empty((len(trees), values.shape[0]), dtype=np.int64)
    _run(_Routing(leaves=leaves.ravel()), trees, values, n_jobs)
    return leaves


def add_predictions(
    trees: Sequence[Tree],
    rates: np.ndarray,
    values: Any,
    totals: np.ndarray,
    n_jobs: int | None = 1,
) -> None:
    """Add each tree's leaf values, times its rate, to the totals of each row.

    Trees that have fewer values than ``totals`` has columns take the columns in turn.
    Threads share out rows, not trees, so that sums do not depend on their number.
    """
    flat, row_step, output_step = flatten(totals)
    routing = _Routing(
        n_outputs=totals.shape[1],
        totals=flat,
        total_row_step=row_step,
        total_output_step=output_step,
        rates=rates,
    )
    _run(routing, trees, values, n_jobs)


def _run(
    routing: _Routing, trees: Sequence[Tree], values: Any, n_jobs: int | None
) -> None:
    routes, (n_rows, n_columns) = list(map(_route_of, trees)), values.shape
    routing.update(trees=_Route.join(routes), n_trees=len(routes), n_rows=n_rows)
    if dense := isinstance(values, np.ndarray):
        flat, row_step, column_step = flatten(values)
        routing.update(values=flat, row_step=row_step, column_step=column_step)
    else:
        routing.update(
            values=np.ascontiguousarray(values.data),
            row_start=values.indptr.astype(np.int64),
            columns=np.ascontiguousarray(values.indices, dtype=np.int32),
        )
    n_threads = n_rows // _ROWS_A_THREAD
    n_threads = min(count_threads(n_jobs), n_threads) if n_threads > 1 else 1

    def run(i: int) -> None:
        own = routing if n_threads == 1 else _Routing().copy_from(routing)
        start, stop = n_rows * i // n_threads, n_rows * (i + 1) // n_threads
        own.allocate(nodes=_BLOCK, active=_BLOCK, children=2)
        if dense:
            _route_dense(own, start, stop)
        else:
            _route_sparse(own.update(row=np.zeros(n_columns)), start, stop)

    list(in_threads(run, range(n_threads), n_threads))


def _route_of(tree: Tree) -> _Route:
    if (known := _ROUTES.get(tree)) is not None:
        return known
    steps = _Step.array(tree.node_count)
    steps["threshold"], steps["feature"] = tree.threshold, tree.feature
    steps["right"] = tree.children_right
    _ROUTES[tree] = new = _Route(
        steps=steps,
        missing_left=tree.missing_go_to_left.view(np.uint8),
        category_start=np.append(0, tree.category_count.cumsum(dtype=np.int64)),
        categories=tree.categories,
        value=tree.value.ravel(),
        width=tree.value[0].size,
        n_nodes=tree.node_count,
        shallow=tree.node_count <= _SHALLOW and not len(tree.categories),
    )
    return new


@entry
def _route_dense(routing: _Routing, start: int, stop: int) -> None:
    n_routed, block = 0, _BLOCK if routing.row_step == 1 else _BLOCK_OF_ROWS
    for t in range(routing.n_trees):
        tree = routing.trees[t]
        for first in range(start, stop, block):
            n, values = (
                min(block, stop - first),
                routing.values[first * routing.row_step :],
            )
            if tree.shallow and routing.row_step == 1 and n > _FEW_ROWS:
                _ask_every_row(routing, tree, values, n)
            else:
                _descend(routing, tree, values, n)
            _deliver(routing, t, first, n)
            n_routed += n
            if n_routed > _ROWS_A_CHECK:
                n_routed = 0
                check_signals()


@inlined
def _descend(routing: _Routing, tree: _Route, values: Floats, n: int) -> None:
    """Move a block of rows down a level at a time, so their memory reads overlap."""
    nodes, active, steps = routing.nodes, routing.active, tree.steps
    row_step, column_step = routing.row_step, routing.column_step
    children = routing.children
    for i in range(n):
        nodes[i], active[i] = 0, i
    n_active = n if tree.n_nodes > 1 else 0
    while n_active:
        for k in range(n_active):
            i = int64(active[k])
            node = int64(nodes[i])
            x = values[i * row_step + int64(steps[node].feature) * column_step]
            # Looked up, as the compiler would make a branch of any sum: a coin toss.
            children[0], children[1] = steps[node].right, node + 1
            nodes[i] = children[int64(_goes_left(tree, steps[node], node, x))]
        # In the loop above, each row's reads would wait to learn where the last wrote.
        n_left = 0
        for k in range(n_active):
            i = int64(active[k])
            active[n_left] = i
            n_left += steps[int64(nodes[i])].right > 0
        n_active = n_left


@inlined
def _ask_every_row(routing: _Routing, tree: _Route, values: Floats, n: int) -> None:
    """Put each split to all rows, which vectorizes; move those that are at it."""
    nodes = routing.nodes
    for i in range(n):
        nodes[i] = 0
    for node in range(tree.n_nodes):
        step = tree.steps[node]
        if step.right > 0:
            x = values[int64(step.feature) * routing.column_step :]
            threshold, gaps_left = step.threshold, tree.missing_left[node] != 0
            here, to_right = np.int32(node), np.int32(step.right - node)
            for i in range(n):
                goes_left = (x[i] <= threshold) | (gaps_left & math.isnan(x[i]))
                move = np.int32(1) if goes_left else to_right
                # A product, as a choice here compiles to a slow masked store.
                nodes[i] += move * (nodes[i] == here)


@entry
def _route_sparse(routing: _Routing, start: int, stop: int) -> None:
    cells = routing.row
    for row in range(start, stop):
        for i in range(routing.row_start[row], routing.row_start[row + 1]):
            cells[routing.columns[i]] = routing.values[i]
        for t in range(routing.n_trees):
            tree, node = routing.trees[t], 0
            while tree.steps[node].right > 0:
                step = tree.steps[node]
                left = _goes_left(tree, step, node, cells[step.feature])
                node = node + 1 if left else int64(step.right)
            routing.nodes[0] = node
            _deliver(routing, t, row, 1)
        for i in range(routing.row_start[row], routing.row_start[row + 1]):
            cells[routing.columns[i]] = 0.0
        if row % _BLOCK == _BLOCK - 1:
            check_signals()


@inlined
def _goes_left(tree: _Route, step: _Step, node: int, x: float) -> bool:
    left = x <= step.threshold
    if math.isnan(x) or math.isnan(step.threshold):
        low, stop = tree.category_start[node], tree.category_start[node + 1]
        high = stop
        while low < high:
            middle = (low + high) // 2
            low, high = (
                (middle + 1, high) if tree.categories[middle] < x else (low, middle)
            )
        left = tree.missing_left[node] != 0 or (
            low < stop and tree.categories[low] == x
        )
    return left


@inlined
def _deliver(routing: _Routing, t: int, first: int, n: int) -> None:
    """Store the leaves of a block of rows, or add up their values."""
    nodes = routing.nodes
    if not routing.n_outputs:
        leaves = routing.leaves[t * routing.n_rows + first :]
        for i in range(n):
            leaves[i] = nodes[i]
        return
    width, rate, row_step = (
        routing.trees[t].width,
        routing.rates[t],
        routing.total_row_step,
    )
    for k in range(width):
        output = (t * width + k) % routing.n_outputs * routing.total_output_step
        totals, value = (
            routing.totals[first * row_step + output :],
            routing.trees[t].value[k:],
        )
        for i in range(n):
            totals[i * row_step] += rate * value[int64(nodes[i]) * width]
