"""A tree as one SQL expression."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from skdtx._core.sklearn_private import StrOptions, validate_params
from skdtx._core.tree import Tree
from skdtx._model.conditions import branch
from skdtx._model.fitted import FittedTree, find_tree
from skdtx.export._dialects import DIALECTS, Dialect


@validate_params(
    {"dialect": [StrOptions(set(DIALECTS))]}, prefer_skip_nested_validation=True
)
def export_sql(
    model: Any, dialect: str = "sqlite", *, probability_of: Any = None
) -> str:
    """Return one SQL expression over the input columns that gives the prediction.

    NULL, NaN, unseen categories and values on a threshold go where ``predict`` sends
    them. :ref:`sql` lists the types of column that each database may use.

    Parameters
    ----------
    model : estimator
        A fitted skdtx tree, or a fitted search around one. A pipeline that transforms
        its columns is refused.
    dialect : {"sqlite", "postgresql", "duckdb"}, default="sqlite"
        The database that will run it.
    probability_of : label, default=None
        A class, to get its probability in place of the predicted label.

    Returns
    -------
    str
        An expression to put after ``SELECT``.

    Examples
    --------
    >>> import pandas as pd
    >>> from skdtx import PChanceTreeClassifier
    >>> from skdtx.export import export_sql
    >>> X = pd.DataFrame({"sky": ["rain", "sun", "fog"] * 9})
    >>> model = PChanceTreeClassifier().fit(X, ["wet", "dry", "dry"] * 9)
    >>> print(export_sql(model))
    CASE
      WHEN `sky` COLLATE BINARY IN ('rain') THEN 'wet'
      ELSE 'dry'
    END
    """
    fitted = find_tree(model)
    fitted.require_raw_columns("export_sql")
    writer, results = DIALECTS[dialect](fitted.tree), _results(fitted, probability_of)
    expression = _case(fitted.tree, writer, pd.Series(results).tolist())
    return writer.real_result(expression) if results.dtype.kind == "f" else expression


def _results(fitted: FittedTree, label: Any) -> np.ndarray:
    """Return what the expression should give at each node."""
    if label is None:
        return fitted.predictions
    if fitted.classes is None:
        raise ValueError("probability_of names a class, but this is a regression tree.")
    labels = pd.Series(fitted.classes).tolist()
    if label not in labels:
        raise ValueError(f"probability_of={label!r} is not among the classes {labels}.")
    return fitted.tree.value[:, 0, labels.index(label)]


def _case(tree: Tree, writer: Dialect, results: list[Any]) -> str:
    """Write the tree with as little nesting as it allows.

    Databases limit nesting, SQLite to some 15 CASEs. So only the simpler child of a
    split is nested, and the other continues its parent's CASE: nesting then grows at
    most with the logarithm of the number of leaves, however deep the tree is.
    """
    nesting = _nesting(tree)

    def arms(node: int) -> Iterator[tuple[str, int]]:
        while nesting[node]:
            children = [node + 1, int(tree.children_right[node])]
            if tree.missing_go_to_left[node]:  # in a tie, leave NULL to the ELSE
                children.reverse()
            simpler, node = sorted(children, key=nesting.__getitem__)
            yield f"WHEN {writer.condition(branch(tree, simpler))} THEN", simpler
        yield "ELSE", node

    def write(node: int, margin: str) -> str:
        if not nesting[node]:
            return writer.literal(results[node])
        inner = margin + "  "
        lines = [f"{inner}{head} {write(child, inner)}" for head, child in arms(node)]
        return "\n".join(["CASE", *lines, f"{margin}END"])

    return write(0, "")


def _nesting(tree: Tree) -> list[int]:
    """Return how many CASEs deep each subtree is (its Strahler number, from 0)."""
    nesting = [0] * tree.node_count
    for node in np.flatnonzero(~tree.is_leaf)[::-1].tolist():
        left, right = nesting[node + 1], nesting[tree.children_right[node]]
        nesting[node] = max(left, right) + (left == right)
    return nesting
