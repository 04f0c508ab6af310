"""Why each row got its prediction, in sentences."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from skdtx._base.words import format_category, format_name
from skdtx._base.wrappers import pass_through
from skdtx._data.frames import as_array_or_frame
from skdtx._engine import route
from skdtx._model.bins import CodedColumn, Source
from skdtx._model.conditions import BinCondition, Condition, in_raw_terms, merged_paths
from skdtx._model.fitted import FittedTree, find_tree
from skdtx._tree.decisions import threshold_note

_MAX_CATEGORIES = 12


def explain(model: Any, X: Any, *, probability_of: Any = None) -> list[str]:
    """Return each row's path through the tree, as sentences.

    There is a sentence for each column that the path tests, in the order of their first
    tests, and then one for the prediction.

    Parameters
    ----------
    model : estimator
        A fitted skdtx tree, or a fitted search, pipeline, threshold or calibration
        around one.
    X : array-like or DataFrame of shape (n_samples, n_features)
        Rows as ``model.predict`` takes them.
    probability_of : label, default=None
        A class, such as a rare event. The last sentence then gives its probability, in
        place of the predicted class.

    Returns
    -------
    list of str
        A paragraph for each row.

    Examples
    --------
    >>> import pandas as pd
    >>> from skdtx import PChanceTreeClassifier
    >>> from skdtx.export import explain
    >>> X = pd.DataFrame({"age": [4, 9, None, 30, 41] * 4})
    >>> y = ["child", "child", "adult", "adult", "adult"] * 4
    >>> print(*explain(PChanceTreeClassifier().fit(X, y), X[1:3]), sep="\\n")
    ... # doctest: +ELLIPSIS
    age is 9, so age <= 19.5. The tree predicts child (probability 90.5%; ...
    age is missing, which goes with age > 19.5. The tree predicts adult (...
    """
    fitted = find_tree(model).with_event(probability_of)
    tree, received = fitted.tree, fitted.transform(X)
    values = fitted.encode(received)
    leaves = pd.Series(route(tree, values))
    rows_of = leaves.groupby(leaves).indices
    cells = _tested_cells(fitted, X, received, values)
    paragraphs, note = [""] * len(leaves), threshold_note(tree, fitted.answers.classes)
    for leaf, conditions in merged_paths(tree, rows_of):
        reasons = [(_reason(c), cells[_subject(c)]) for c in in_raw_terms(conditions)]
        verdict = f"The tree predicts {fitted.answers.summary(leaf)}. {note}".rstrip()
        for row in rows_of[leaf].tolist():
            sentences = (say(*column[row]) for say, column in reasons)
            paragraphs[row] = " ".join([*sentences, verdict])
    return paragraphs


def _tested_cells(
    fitted: FittedTree, X: Any, received: Any, values: np.ndarray
) -> dict[Source | str, list[tuple[Any, bool]]]:
    """Return the raw cells of each tested column, and whether each was unplaced."""
    tree, frame, found = fitted.tree, _frame(received), {}
    inputs: dict[tuple[int, ...], pd.DataFrame] = {}  # of the steps that bin
    subject: Source | str
    for j in np.unique(tree.feature[~tree.is_leaf]):
        if not isinstance(column := tree.schema[j], CodedColumn):
            subject, cells, encoded = column.name, frame.iloc[:, j], values[:, j]
        elif (subject := column.codes.source) not in found:
            if (key := tuple(map(id, subject.before))) not in inputs:
                inputs[key] = _frame(pass_through(subject.before, X))
            cells = inputs[key].iloc[:, subject.position]
            encoded = subject.column.encode(cells)
        else:
            continue
        found[subject] = list(zip(cells.tolist(), np.isnan(encoded), strict=True))
    return found


def _frame(X: Any) -> pd.DataFrame:
    return pd.DataFrame(as_array_or_frame(X), copy=False)


def _subject(condition: Condition | BinCondition) -> Source | str:
    if isinstance(condition, BinCondition):
        return condition.source
    return condition.column.name


def _reason(condition: Condition | BinCondition) -> Callable[[Any, bool], str]:
    """Return a function that says how a cell meets a condition."""
    name = format_name(condition.column.name)
    test = condition.describe_known(name, _MAX_CATEGORIES)

    def say(cell: Any, unplaced: bool) -> str:
        if not unplaced:
            shown = format_category(cell)
            implied = test in (f"{name} = {shown}", f"{name} is present")
            return f"{name} is {shown}{'' if implied else f', so {test}'}."
        shown = (
            "missing" if pd.isna(cell) else f"{format_category(cell)} (unseen in fit)"
        )
        implied = condition.only_missing
        return f"{name} is {shown}{'' if implied else f', which goes with {test}'}."

    return say
