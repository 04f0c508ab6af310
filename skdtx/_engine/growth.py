"""Grow a tree: drive the growth kernel, and assemble what it leaves."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs

from skdtx._core.sample import Sample
from skdtx._core.tree import Tree
from skdtx._engine import layout
from skdtx._engine.assembly import Piece, assemble, take_piece
from skdtx._engine.criterion import Criterion
from skdtx._engine.layout import Output
from skdtx._engine.linking import growth_kernel
from skdtx._engine.table import Table
from skdtx._engine.workspace import Workspace, new_record

_CELLS_A_CALL = 20_000_000  # then the kernel returns, so that Ctrl-C is heard
_VALUES_A_CALL = 2**16
_CELLS_FOR_THREADS = 200_000  # below this, starting threads costs more than they save
_TASKS_A_THREAD = 4


@dataclass(frozen=True)
class GrowthRules:
    """How a tree grows. Sizes are in repeats (see ``Sample``)."""

    criterion: Criterion
    by_pchance: bool = False  # columns compete by corrected pchance, not by gain
    textbook: bool = False  # record the textbook pchance, not the corrected one
    stop_above: float = 1.0  # a hint: splits of a higher pchance need not be grown
    max_depth: int | None = None
    min_samples_split: float = 2
    min_samples_leaf: float = 1
    max_features: int | None = None
    seed: int | None = None  # to try columns in random order; None: in their own


class Growth(NamedTuple):
    """A tree, and the rows that it grew from in the order of its leaves."""

    tree: Tree
    members: np.ndarray

    def leaves(self, n_rows: int) -> np.ndarray:
        """Return each row's leaf, or -1 if it was absent. The tree may be collapsed."""
        ids = np.flatnonzero(self.tree.is_leaf)
        leaves = np.full(n_rows, -1)
        leaves[self.members] = np.repeat(ids, self.tree.n_node_samples[ids])
        return leaves


def grow(
    table: Table, sample: Sample, rules: GrowthRules, n_jobs: int | None = None
) -> Growth:
    """Grow a tree from the rows of positive weight."""
    space = Workspace.prepare(table, sample, reorders=rules.max_depth != 1)
    grower, members = _Grower(space, rules), space.columns.members
    tasks = np.array([(0, len(members), 0, rules.seed or 0)], dtype=layout.TASK)
    n_threads = effective_n_jobs(n_jobs)
    if n_threads == 1 or space.columns.keys.size < _CELLS_FOR_THREADS:
        pieces = grower.run(tasks)[0]
    else:
        pieces = grower.run_in_threads(tasks, n_threads)
    weight_unit, classify = space.weight_unit, space.n_classes > 0
    del grower, space
    tree = assemble(pieces, table, weight_unit, classify, textbook=rules.textbook)
    return Growth(tree, members)


class _Grower:
    """Runs the growth kernel on one workspace."""

    def __init__(self, space: Workspace, rules: GrowthRules) -> None:
        self.space, self.criterion = space, rules.criterion
        self.functions = rules.criterion._compiled()
        sweep = rules.criterion._sweep()
        self.medians = space.new_medians(needed=sweep == layout.ABSOLUTE_ERROR)
        self.kernel = growth_kernel(space, sweep)
        # The slack leaves close calls to the pruner, which compares exactly.
        limit = math.log(max(rules.stop_above, 1e-300)) + 1e-9
        self.rules = space.new_rules(
            rules.min_samples_leaf,
            sweep=sweep,
            custom_gain=rules.criterion.gain is not None,
            by_pchance=rules.by_pchance,
            max_log_pchance=np.inf if rules.textbook else limit,
            max_depth=min(rules.max_depth or 2**62, 2**62),
            min_split=rules.min_samples_split if rules.min_samples_split > 2 else 0,
            max_features=rules.max_features or 0,
            shuffle=rules.seed is not None,
        )

    def run(
        self, tasks: np.ndarray, *, one_node: bool = False
    ) -> tuple[list[Piece], np.ndarray]:
        """Grow one task's subtree, or only its root. Return it, and the tasks left."""
        space, n_rows = self.space, int(tasks["stop"][0] - tasks["start"][0])
        width = space.n_classes or 1
        capacity = min(2 * n_rows, _VALUES_A_CALL // width + 1)
        output = Output(
            np.empty(capacity, dtype=layout.RESULT),
            np.empty((capacity, width)),
            np.empty(capacity + space.n_codes, dtype=np.int32),
        )
        stack, progress = np.empty(n_rows + 1, layout.TASK), new_record(layout.PROGRESS)
        stack[0], progress["n_tasks"] = tasks[0], 1
        arguments = (
            space.columns,
            space.new_work(*self.functions, self.medians),
            new_record(layout.NODE),
            self.rules,
            np.zeros(len(space.columns.keys), dtype=layout.CUT),
            stack,
            output,
            progress,
            1 if one_node else _CELLS_A_CALL,
        )
        pieces: list[Piece] = []
        while progress["n_tasks"] and not (one_node and pieces):
            self._call(arguments)
            pieces.append(take_piece(output, progress))
        return pieces, stack[: progress["n_tasks"]]

    def run_in_threads(self, tasks: np.ndarray, n_threads: int) -> list[Piece]:
        """Split the largest nodes until there are enough, then share them out."""
        pieces = []
        for _ in range(_TASKS_A_THREAD * n_threads):
            if len(tasks):
                top, children = self.run(tasks[:1], one_node=True)
                pieces += top
                tasks = np.concatenate([tasks[1:], children])
                tasks = tasks[np.argsort(tasks["start"] - tasks["stop"])]
        subtrees = Parallel(n_threads, require="sharedmem", batch_size=1)(
            delayed(self.run)(tasks[i : i + 1]) for i in range(len(tasks))
        )
        return pieces + [piece for subtree, _ in subtrees for piece in subtree]

    def _call(self, arguments: tuple[Any, ...]) -> None:
        try:
            self.kernel(*arguments)
        except Exception as error:
            raise ValueError(
                f"Criterion {self.criterion.name!r} failed: "
                f"{type(error).__name__}: {error}"
            ) from error
