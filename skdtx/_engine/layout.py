"""The records and buffers that kernels share.

*Keys* are a node's cells of one column, in order. *Sums* describe a set of rows: the
weight of each class or, for a numeric target, the weight and the weighted sums of the
deviation from the node's mean and of its square. A *gain* is the criterion's gain times
the node's weight.
"""

from typing import Any, NamedTuple

import numpy as np

from skdtx._engine.jit import inlined

Record = Any  # one element of a structured array, which kernels pass by reference
Room = Any  # a pointer to a thread's Work, which is room[0]

# A key is one cell: the rank of its value in the high half, its row in the low half.
# Kernels so tell ties from cuts without reading the values.
RANK_SHIFT = 32
ROW_MASK = 2**31 - 1
MISSING_RANK = 2**31 - 1

# Which sweep serves a criterion. GENERIC calls the criterion; the rest are shortcuts.
GENERIC, ENTROPY, GINI, SQUARED_ERROR, ABSOLUTE_ERROR = range(5)

WEIGHT, SUM, SQUARES = range(3)  # the sums of a numeric target

# Gains closer than this, relative to the node, are ties and go to the first candidate.
# It is far above rounding error, which depends on row order and weight scale.
TIE = 1e-10

MAX_ENUMERATED = 10  # categories at a node, up to which every subset can be tried
MAX_LISTED = 32  # cuts of a column, up to which the test can look at each
BLOCK = 32  # keys, which the two-class entropy sweep can rule out at once
KNOTS = 32  # on each side of the mean, in the summary of a node's numeric targets


def _record(**fields: Any) -> np.dtype:
    return np.dtype(list(fields.items()), align=True)


RULES = _record(
    sweep=np.int64,
    max_depth=np.int64,
    max_features=np.int64,
    min_split=np.float64,
    min_leaf=np.float64,
    max_log_pchance=np.float64,  # a node whose split is above it stays a leaf
    classify=np.bool_,
    custom_gain=np.bool_,
    by_pchance=np.bool_,
    shuffle=np.bool_,
    unit_weights=np.bool_,
    unit_repeats=np.bool_,
)

# A node that waits on the stack: its rows are positions start to stop of every column.
TASK = _record(start=np.int64, stop=np.int64, depth=np.int64, seed=np.uint64)

# How much of the stack and of the output is in use.
PROGRESS = _record(n_tasks=np.int64, n_nodes=np.int64, n_categories=np.int64)

# The node at hand.
NODE = _record(
    start=np.int64,
    stop=np.int64,
    weight=np.float64,
    repeats=np.float64,
    effective_n=np.float64,
    impurity=np.float64,
    tolerance=np.float64,
    bar=np.float64,  # a sweep may pass over gains up to this: they have lost already
    n_classes=np.int64,  # those present
    dof=np.float64,  # by chance, a statistic is `shift` plus a chi-square of `dof`
    shift=np.float64,
    n_observed=np.float64,  # what the classes' effective sizes add up to
    extremes=(np.float64, 2),  # the shares of the rarest and the commonest class
    evidence=np.float64,  # the statistic for each unit of gain; 0 if it is no multiple
    mean=np.float64,
    lowest=np.float64,  # deviations from the mean
    highest=np.float64,
    n_atoms=np.int64,  # 0 until the targets have been summarised
    pure=np.bool_,
)

# A column's best cut. Its first `head` keys go left, and so do its last `tail` keys,
# which are missing cells.
CUT = _record(
    column=np.int64,
    head=np.int64,
    tail=np.int64,
    gain=np.float64,
    statistic=np.float64,
    log_bound=np.float64,
    textbook=np.float64,  # Pearson's chi-square, or the share of variance explained
    left_weight=np.float64,
    n_cuts=np.int64,  # how many there were to choose from
    first_share=np.float64,  # the left share of the first and last of them
    last_share=np.float64,
    shares=(np.float64, MAX_LISTED),  # or of each of them, if they are `listed`
    listed=np.bool_,
    nominal=np.bool_,
    has_missing=np.bool_,
    audited=np.bool_,
)

# A finished node, as it is handed to Python.
RESULT = _record(
    weight=np.float64,
    effective_n=np.float64,
    impurity=np.float64,
    target_std=np.float64,
    log_pchance=np.float64,
    textbook=np.float64,
    start=np.int32,
    n_rows=np.int32,
    feature=np.int32,
    below=np.int32,  # the rows on either side of the threshold
    above=np.int32,
    category_count=np.int32,
    missing_go_to_left=np.bool_,
    saw_missing=np.bool_,
)


class Columns(NamedTuple):
    """The sorted table. A node owns a stretch of positions, and a thread its nodes."""

    keys: np.ndarray  # (n_columns, n_present)
    members: np.ndarray  # the rows themselves, partitioned alike
    spare: np.ndarray  # room to rearrange keys in
    nominal: np.ndarray
    tied: np.ndarray


class Rows(NamedTuple):
    """What is known of each row, by row number."""

    label: np.ndarray
    target: np.ndarray
    weight: np.ndarray
    repeats: np.ndarray
    centred: np.ndarray  # weight times the deviation from the mean of the row's node
    goes_left: np.ndarray


class Counts(NamedTuple):
    """What the entropy sweep needs when weights are small whole numbers."""

    weight: np.ndarray
    flags: np.ndarray  # two classes and no weights: a bit a row, to stay in the cache
    ones_before: np.ndarray  # room for a count of them at each block
    xlogx: np.ndarray  # k log2 k; empty if the weights are anything else
    left: np.ndarray
    right: np.ndarray


class Sums(NamedTuple):
    """One thread's room for sums."""

    total: np.ndarray
    scale: np.ndarray  # observations for each unit of weight, by class
    running: np.ndarray
    left: np.ndarray
    right: np.ndarray
    atoms: np.ndarray  # (2 KNOTS + 1, 2): deviations and their probabilities


class Levels(NamedTuple):
    """One thread's room for a column's categories. Missing cells take the last code."""

    bounds: np.ndarray  # (n_codes, 2): where a category's keys start and stop
    order: np.ndarray  # a sort key in the high half, a code in the low half
    sums: np.ndarray  # (MAX_ENUMERATED, width)
    sizes: np.ndarray  # (MAX_ENUMERATED,), in repeats


class Medians(NamedTuple):
    """What absolute error needs, or else empty. All but ``rank`` go by position."""

    keys: np.ndarray  # the rows in order of their target
    rank: np.ndarray  # by row: its place in that order, within its node
    deviation: np.ndarray  # from the node's median, in that order
    fenwick: np.ndarray  # (n_present, 2): partial sums of weight and weighted deviation
    costs: np.ndarray  # (2, n_present): the error of each prefix and each suffix


class Output(NamedTuple):
    """Where one call of the growth kernel leaves its nodes."""

    results: np.ndarray
    values: np.ndarray  # (capacity, n_classes or 1)
    category_rows: np.ndarray  # one row from each category that goes left


class Work(NamedTuple):
    """All that one thread needs to search a column."""

    impurity: Any  # the criterion's compiled functions
    gain: Any
    rows: Rows
    counts: Counts
    sums: Sums
    levels: Levels
    medians: Medians


@inlined
def row_of(key: int) -> int:
    return key & ROW_MASK


@inlined
def rank_of(key: int) -> int:
    return key >> RANK_SHIFT


@inlined
def is_cut(keys: np.ndarray, i: int) -> bool:
    """Whether the values at ``i`` and ``i + 1`` differ."""
    return (keys[i] ^ keys[i + 1]) >> RANK_SHIFT != 0


@inlined
def clear(array: np.ndarray) -> None:
    for i in range(len(array)):
        array[i] = 0


@inlined
def copy(source: np.ndarray, destination: np.ndarray) -> None:
    for i in range(len(source)):
        destination[i] = source[i]
