"""Find a column, where a fitted model cuts it, and the gain at each cut."""

from typing import Any

import numpy as np
import pandas as pd

from skdtx._base.wrappers import pass_through
from skdtx._data.column import Column
from skdtx._data.frames import as_array_or_frame, default_names
from skdtx._data.sample import Sample
from skdtx._engine import Criterion, GrowthRules, midpoints, usual_name
from skdtx._fit.stumps import best_cut, column_table
from skdtx._model.bins import CodedColumn, Source, binnings_of
from skdtx._model.conditions import BinCondition, in_raw_terms, merged_paths
from skdtx._model.fitted import find_tree
from skdtx._tree.tree import Tree
from skdtx.plotting._results import unwrap

_MAX_CUTS = 500  # about one for each pixel across a plot
_MISSING = -1


def fitted_cuts(estimator: Any, X: Any, feature: str | int) -> tuple[Any, ...]:
    """Return a pipeline's last step, and a column's cells, cuts and special values."""
    model, steps, _ = unwrap(estimator)
    is_tree = isinstance(getattr(model, "tree_", None), Tree)
    tree = find_tree(estimator).tree if is_tree else None
    if tree is None and not hasattr(model, "thresholds_"):
        raise TypeError(
            "Expected an skdtx tree, or a transformer that has thresholds_; got "
            f"{type(model).__name__}."
        )
    if tree is not None and (source := _source_of(tree, feature)):
        cells = pick(pass_through(source.before, X), source.position)[1]
        _check_name(cells, source.position, source.column.name)
        cuts = _decoded(source.column, _edges_used(tree, source), source.specials)
        return model, cells.rename(source.column.name), *cuts
    j, cells = pick(pass_through(steps, X), feature)
    names = getattr(model, "feature_names_in_", [cells.name] * model.n_features_in_)
    _check_name(cells, j, names[j] if j < len(names) else None)
    if tree is not None:
        thresholds = np.unique(tree.threshold[tree.feature == j])
        return model, cells, *_decoded(tree.schema[j], thresholds, [])
    if binning := (binnings_of(model) or {}).get(j):
        own = binning.source
        return model, cells, *_decoded(own.column, own.thresholds, own.specials)
    return model, cells, list(model.thresholds_[j]), []


def pick(X: Any, feature: str | int) -> tuple[int, pd.Series]:
    """Return the position and the cells of a column."""
    data = as_array_or_frame(X)
    if isinstance(data, np.ndarray):
        data = pd.DataFrame(data, columns=default_names(data.shape[1]), copy=False)
    names = [str(name) for name in data.columns]
    j = names.index(feature) if feature in names else feature
    if isinstance(j, str) or j not in range(len(names)):
        raise ValueError(f"X has no column {feature!r}.")
    return j, data.iloc[:, j]


def unordered(column: Column) -> ValueError:
    """Return the error for a column that cannot be cut."""
    return ValueError(
        f"Column {column.name!r} holds categories with no order, so it has no cuts."
    )


def _check_name(cells: pd.Series, j: int, fitted: Any) -> None:
    if fitted is None or str(cells.name) not in (str(fitted), f"x{j}"):
        raise ValueError(f"Column {cells.name!r} was not at position {j} in fit.")


def _source_of(tree: Tree, feature: str | int) -> Source | None:
    """Return the raw column behind one that a tree receives as codes, if it does."""
    for j, column in enumerate(tree.schema):
        if isinstance(column, CodedColumn):
            source = column.codes.source
            if feature in (j, column.name, source.column.name):
                return source
    return None


def _edges_used(tree: Tree, source: Source) -> np.ndarray:
    """Return the thresholds between bins that some leaf tells apart."""
    used = np.zeros(len(source.thresholds), dtype=bool)
    for _, path in merged_paths(tree):
        for condition in in_raw_terms(path):
            if isinstance(condition, BinCondition) and condition.source is source:
                used |= np.diff(condition.passes[: len(used) + 1])
    return source.thresholds[used]


def _decoded(column: Column, *encoded: Any) -> list[list[Any]]:
    if column.kind == "nominal":
        raise unordered(column)
    return [list(map(column.decode, values)) for values in encoded]


def candidate_cuts(x: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """Return the cuts between values, thinned if need be, and the chosen ones."""
    distinct = np.unique(x[~np.isnan(x)])
    cuts = midpoints(distinct[:-1], distinct[1:])
    if len(cuts) > _MAX_CUTS:
        # Keep some where values crowd, and some where they do not.
        by_rank = np.linspace(0, len(cuts) - 1, _MAX_CUTS // 2).astype(int)
        by_value = cuts.searchsorted(np.linspace(cuts[0], cuts[-1], _MAX_CUTS // 2))
        cuts = cuts[np.union1d(by_rank, by_value)]
    inside = chosen[(chosen >= distinct[0]) & (chosen < distinct[-1])]
    return np.union1d(cuts, inside)


def gain_curve(
    x: np.ndarray, sample: Sample, criterion: Criterion, cuts: np.ndarray
) -> np.ndarray:
    """Return the gain of each cut, with missing cells on whichever side gains more."""
    steps = np.where(np.isnan(x), _MISSING, cuts.searchsorted(x))
    if usual_name(criterion) != "absolute_error":  # medians need every row
        distinct, places = np.unique(steps, return_inverse=True)
        # Poisson's gain needs only the means, and takes no negative number.
        spread = usual_name(criterion) != "poisson"
        places, sample = sample.condensed(places, len(distinct), spread=spread)
        steps = distinct[places]
    missing, rules = steps == _MISSING, GrowthRules(criterion)

    def gain(right: np.ndarray) -> float:
        table = column_table(right.astype(np.float64), Column("side"))
        return np.nan_to_num(best_cut(table, sample, rules).gain)

    gains = np.array([gain(steps > k) for k in range(len(cuts))])
    if not missing.any():
        return gains
    return np.maximum(gains, [gain(missing | (steps > k)) for k in range(len(cuts))])
