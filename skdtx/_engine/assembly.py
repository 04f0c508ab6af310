"""Turn the growth kernel's output into a ``Tree``."""

import numpy as np
from scipy import special

from skdtx._core.tree import LEAF, UNDEFINED, Tree
from skdtx._engine.layout import Output, Record
from skdtx._engine.table import Table

Piece = dict[str, np.ndarray]


def take_piece(output: Output, progress: Record) -> Piece:
    """Copy what a call of the kernel left, field by field."""
    results = output.results[: progress["n_nodes"]]
    return {name: results[name].copy() for name in results.dtype.names or ()} | {
        "value": output.values[: len(results)].copy(),
        "category_rows": output.category_rows[: progress["n_categories"]].copy(),
    }


def assemble(
    pieces: list[Piece],
    table: Table,
    weight_unit: float,
    classify: bool,
    *,
    textbook: bool,
) -> Tree:
    """Join pieces of a tree, grown in any order. They are emptied, to save memory."""

    def joined(name: str) -> np.ndarray:
        return np.concatenate([piece.pop(name) for piece in pieces])

    def field(name: str) -> np.ndarray:
        return joined(name)[order]

    start, n_rows, counts = joined("start"), joined("n_rows"), joined("category_count")
    # Depth first is by first position, and a parent before its smaller left child.
    order = np.argsort((start.astype(np.int64) << 32) - n_rows, kind="stable")
    start, n_rows = start[order], n_rows[order]

    feature, category_count = field("feature"), counts[order]
    splits = np.flatnonzero(feature >= 0)
    feature[feature < 0] = UNDEFINED
    right = np.full(len(order), LEAF, dtype=np.int32)
    right[splits] = np.searchsorted(start, start[splits] + n_rows[splits + 1])

    threshold = np.full(len(order), float(UNDEFINED))
    threshold[splits] = midpoints(
        table.values[field("below")[splits], feature[splits]],
        table.values[field("above")[splits], feature[splits]],
    )
    threshold[category_count > 0] = np.nan

    value = field("value")
    effective_n = field("effective_n")
    log_pchance, statistic = field("log_pchance"), field("textbook")[splits]
    log_pchance[feature < 0] = np.nan
    if textbook:
        size = np.count_nonzero(value, axis=1) if classify else effective_n
        log_pchance[splits] = textbook_log_pchance(statistic, size[splits], classify)

    return Tree(
        schema=table.schema,
        numeric_target=not classify,
        children_right=right,
        feature=feature,
        threshold=threshold,
        missing_go_to_left=field("missing_go_to_left"),
        saw_missing=field("saw_missing"),
        category_count=category_count,
        categories=_categories(joined("category_rows"), counts, order, feature, table),
        log_pchance=log_pchance,
        value=value[:, np.newaxis, :],
        impurity=field("impurity"),
        target_std=field("target_std"),
        n_node_samples=n_rows,
        weighted_n_node_samples=field("weight") * weight_unit,
        effective_n_node_samples=effective_n,
    )


def textbook_log_pchance(
    statistic: np.ndarray, size: np.ndarray, classify: bool
) -> np.ndarray:
    """Return the log p of Pearson's test over ``size`` classes, or of the F test of a
    share of the variance of ``size`` observations.
    """
    if classify:
        p = special.chdtrc(size - 1, statistic)
        # Where p underflows, the first term of its expansion is right to a few percent.
        a, x = (size - 1) / 2, np.maximum(statistic / 2, size)
        far = a * np.log(x) - x - special.gammaln(a) - np.log(x + 1 - a)
    else:
        a = np.maximum(size / 2 - 1, 1e-12)
        p = np.where(size < 2 + 1e-9, 1.0, special.betainc(a, 0.5, 1 - statistic))
        far = a * np.log1p(-statistic) - np.log(a) - special.betaln(a, 0.5)
        far -= np.log(np.maximum(statistic, 1e-300)) / 2
    return np.where(p > 1e-300, np.log(np.maximum(p, 1e-300)), far)


def midpoints(below: np.ndarray, above: np.ndarray) -> np.ndarray:
    """Return midpoints that are at least ``below`` and less than ``above``.

    Between 34.2 and 34.22 that is 34.21, not the 34.209999999999994 of binary sums.
    """
    middle = below / 2 + above / 2
    with np.errstate(all="ignore"):
        digits = 13 - np.floor(np.log10(np.maximum(abs(below), abs(above))))
        scale = 10.0 ** np.clip(digits, 0, 22)  # powers of ten that are exact
        short = np.rint(middle * scale) / scale
        close = abs(short - middle) < 1e-4 * (above - below)
    middle = np.where(close, short, middle)
    middle = np.where((below <= middle) & (middle < above), middle, below)
    return np.where(np.isnan(above), np.inf, middle)


def _categories(
    rows: np.ndarray,
    counts: np.ndarray,
    order: np.ndarray,
    feature: np.ndarray,
    table: Table,
) -> np.ndarray:
    """Return the codes of the categories that go left, sorted by node and code."""
    if not len(rows):
        return rows
    nodes = np.repeat(np.argsort(order), counts)
    codes = table.values[rows, feature[nodes]]
    return codes[np.lexsort((codes, nodes))]
