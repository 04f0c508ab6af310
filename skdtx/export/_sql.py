"""A model as one SQL expression."""

from collections.abc import Iterator
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from skdtx._core.out_of_bag import likeliest
from skdtx._core.sklearn_private import Interval, StrOptions, validate_params
from skdtx._core.tree import Tree
from skdtx._model.bins import Source
from skdtx._model.conditions import (
    BinCondition,
    in_raw_terms,
    merged_paths,
    shown_branch,
)
from skdtx._model.estimators import find_model
from skdtx._model.fitted import class_position
from skdtx._model.model import AnyTerm, BinTerm, Model, SlopeTerm
from skdtx.export._dialects import Dialect, DuckDB, PostgreSQL, SQLite, join
from skdtx.export._transpiled import MySQL, Transpiled

_DIALECTS = {"sqlite": SQLite, "postgresql": PostgreSQL, "duckdb": DuckDB}
_MOST_NESTED = 6  # CASEs of a tree; SQLite parses some 15, less what is around them
_LARGEST_EXPONENT = 700  # past 709, some databases raise an error


@validate_params(
    {
        "dialect": [str],
        "output": [
            StrOptions({"prediction", "leaf", "points"}),
            Interval(Integral, 0, None, closed="left"),
        ],
    },
    prefer_skip_nested_validation=True,
)
def export_sql(
    model: Any,
    dialect: str = "sqlite",
    *,
    probability_of: Any = None,
    output: str | int = "prediction",
) -> str:
    """Return one SQL expression over the input columns that gives the prediction.

    NULL, NaN, unseen categories and values on a threshold go where ``predict`` sends
    them. :ref:`sql` lists the types of column and the size that each database takes.

    Parameters
    ----------
    model : estimator
        A fitted skdtx tree, forest, native booster or scorecard; a pipeline of skdtx
        transformers that ends in one, or in a scikit-learn linear model; or a fitted
        search around any of those.
    dialect : str, default="sqlite"
        The database that will run it: ``"sqlite"``, ``"postgresql"``, ``"duckdb"`` or,
        with the extra ``sql``, any that sqlglot knows, such as ``"mysql"``.
    probability_of : label, default=None
        A class, to get its probability in place of the predicted label.
    output : {"prediction", "leaf", "points"} or int, default="prediction"
        ``"leaf"`` gives a tree's segment: the number that ``apply`` gives. ``"points"``
        gives a scorecard's total. For a model with several outputs, give the position
        of one.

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
    found = _one_output(find_model(model), output)
    event = class_position(found.classes, probability_of)
    writer = _Writer(found, _dialect_for(found, dialect))
    if output in ("leaf", "points"):
        if event is not None:
            raise ValueError(f"Pass either probability_of or {output=}, not both.")
        expression = writer.leaf() if output == "leaf" else writer.points()
    elif event is not None:
        expression = writer.probability(event)
    else:
        expression = writer.number() if found.classes is None else writer.label()
    expression = writer.finish(expression)
    if (size := len(expression.encode())) > writer.sql.max_bytes:
        raise ValueError(
            f"This model is {size / 1e6:,.1f} MB of SQL, and {dialect} takes "
            f"{writer.sql.max_bytes / 1e6:,.0f} MB. Fit fewer or smaller trees, with "
            "n_estimators, max_depth or maxpchance, or use to_onnx."
        )
    return expression


def sql_conditions(model: Any, dialect: str) -> list[str]:
    """Return a ``WHERE`` clause for each leaf of a tree."""
    found = find_model(model)
    sql = _dialect_for(found, dialect)
    paths = (in_raw_terms(path) for _, path in merged_paths(found.trees[0].tree))
    tests = (join(" AND ", list(map(sql.condition, path))) for path in paths)
    return [sql.finish(test or "1 = 1") for test in tests]


def _one_output(model: Model, output: str | int) -> Model:
    position, n = 0 if isinstance(output, str) else output, model.n_outputs
    if position >= n or (output == "prediction" and n > 1):
        raise ValueError(
            f"This model has {n} output(s), and an expression gives one. Pass its "
            f"position, from 0 to {n - 1}, as output."
        )
    return model.output(position)


def _dialect_for(model: Model, name: str) -> Dialect:
    used = model.used_columns()
    name = "postgresql" if name == "postgres" else name  # as sqlglot calls it
    if name in _DIALECTS:
        return _DIALECTS[name](used, model.names)
    return (MySQL if name == "mysql" else Transpiled)(used, model.names, name)


class _Writer:
    """Writes each of a model's results."""

    def __init__(self, model: Model, sql: Dialect) -> None:
        self.model, self.sql = model, sql
        self._units = np.eye(model.n_scores)  # the weights that pick one score
        self._tests: dict[tuple[Tree, int], str] = {}  # each class asks for them again

    def finish(self, expression: str) -> str:
        """Give NULL for the rows that a linear model refuses, for a missing number."""
        numbers = [self.sql.number(term.column) for term in self.model.slopes]
        if numbers:
            present = join(" AND ", [f"{x} IS NOT NULL" for x in numbers])
            expression = f"CASE WHEN {present}\nTHEN {expression} END"
        return self.sql.finish(expression)

    def points(self) -> str:
        if self.model.points is None:
            name = type(self.model.estimator).__name__
            raise ValueError(f"output='points' needs a scorecard, not a {name}.")
        offset, factor = self.model.points
        return self._score(factor * self._units[0], offset)

    def leaf(self) -> str:
        if not self.model.is_one_tree:
            name = type(self.model.estimator).__name__
            raise ValueError(f"output='leaf' needs a single tree, not a {name}.")
        tree = self.model.trees[0].tree
        return self._tree(tree, list(range(tree.node_count)))

    def number(self) -> str:
        score = self._score(self._units[0])
        return self._exp(score) if self.model.link == "log" else score

    def label(self) -> str:
        model, sql, classes = self.model, self.sql, pd.Series(self.model.classes)
        labels = list(map(sql.literal, classes.tolist()))
        if model.is_one_tree:
            [term] = model.trees
            label = self._tree(term.tree, classes.take(likeliest(term.values)).tolist())
        elif len(labels) == 1:
            label = labels[0]
        elif len(labels) == 2:
            lead = self._rounded(np.array([-1.0, 1.0])[-model.n_scores :])
            label = f"CASE WHEN {lead} > 0\nTHEN {labels[1]} ELSE {labels[0]} END"
        else:
            label = sql.label_of_highest(list(map(self._rounded, self._units)), labels)
        return sql.real_result(label) if classes.dtype.kind == "f" else label

    def probability(self, event: int) -> str:
        model, units = self.model, self._units
        if model.link == "margin":
            name = type(model.estimator).__name__
            raise ValueError(f"This {name} has no probabilities that can be exported.")
        if model.link == "identity":
            return self._score(units[event])
        if model.link == "logit":
            leads = units * (-1 if event else 1)
        else:
            leads = np.delete(units - units[event], event, axis=0) / model.temperature
        one = self.sql.real(1.0)
        odds = [self._exp(self._score(lead)) for lead in leads]
        return self.sql.real_result(f"({one} / ({join(' + ', [one, *odds])}))")

    def _exp(self, x: str) -> str:
        sql, bound = self.sql, _LARGEST_EXPONENT
        return f"EXP({sql.greatest}(-{bound}, {sql.least}({bound}, {x})))"

    def _rounded(self, weights: np.ndarray) -> str:
        """Return ``_score``, in a form that ties where the estimator sees a tie."""
        score = self._score(weights)
        return f"ROUND(1e12 * {score})" if self.model.rounds_ties else score

    def _score(self, weights: np.ndarray, offset: float = 0.0) -> str:
        """Return a weighted sum of the scores, which takes each term once."""
        model, sql = self.model, self.sql
        parts = [
            self._term(term, term.values @ weights[term.scores])
            for term in model.terms
            if weights[term.scores].any()
        ]
        if (baseline := float(offset + model.baseline @ weights)) or not parts:
            parts.insert(0, sql.real_result(sql.real(baseline)))
        total = parts[0] if len(parts) == 1 else "(" + join("\n+ ", parts) + ")"
        if model.divisor == 1:
            return total
        return f"({total} / {sql.real(float(model.divisor))})"

    def _term(self, term: AnyTerm, values: np.ndarray) -> str:
        sql = self.sql
        if isinstance(term, SlopeTerm):
            return f"{sql.real(values.item())} * {sql.number(term.column)}"
        if isinstance(term, BinTerm):
            return sql.real_result(self._look_up(term.source, values))
        return sql.real_result(self._tree(term.tree, values.tolist()))

    def _look_up(self, source: Source, values: np.ndarray) -> str:
        """Write an arm for each value, and leave that of a missing cell to the ELSE."""
        sql, otherwise = self.sql, self.sql.real(values[-1].item())
        arms = [
            f"  WHEN {sql.condition(BinCondition(source, values == value))} "
            f"THEN {sql.real(value)}"
            for value in dict.fromkeys(values[values != values[-1]].tolist())
        ]
        lines = ["CASE", *arms, f"  ELSE {otherwise}", "END"]
        return "\n".join(lines) if arms else otherwise

    def _tree(self, tree: Tree, results: list[Any]) -> str:
        """Write a tree with as little nesting as it allows, since databases limit it.

        Only the simpler child of a split is nested, and the other continues its
        parent's CASE. Past ``_MOST_NESTED``, a child's arms join that CASE too, each
        behind the child's own test.
        """
        nesting = _nesting(tree)

        def arms(node: int, level: int) -> Iterator[tuple[list[str], int]]:
            while nesting[node]:
                children = [node + 1, int(tree.children_right[node])]
                if tree.missing_go_to_left[node]:  # in a tie, leave NULL to the ELSE
                    children.reverse()
                simpler, node = sorted(children, key=nesting.__getitem__)
                inner = (
                    [([], simpler)] if level < _MOST_NESTED else arms(simpler, level)
                )
                for tests, child in inner:
                    yield [self._test(tree, simpler), *tests], child
            yield [], node

        def write(node: int, level: int) -> str:
            if not nesting[node]:
                return self.sql.literal(results[node])
            lines = ["CASE"]
            for tests, child in arms(node, level + 1):
                head = f"WHEN {' AND '.join(tests)} THEN" if tests else "ELSE"
                lines.append(f"  {head} {write(child, level + 1)}")
            return ("\n" + "  " * level).join([*lines, "END"])

        return write(0, 0)

    def _test(self, tree: Tree, node: int) -> str:
        if (tree, node) not in self._tests:
            self._tests[tree, node] = self.sql.condition(shown_branch(tree, node))
        return self._tests[tree, node]


def _nesting(tree: Tree) -> list[int]:
    """Return how many CASEs deep each subtree is (its Strahler number, from 0)."""
    nesting = [0] * tree.node_count
    for node in np.flatnonzero(~tree.is_leaf)[::-1].tolist():
        left, right = nesting[node + 1], nesting[tree.children_right[node]]
        nesting[node] = max(left, right) + (left == right)
    return nesting
