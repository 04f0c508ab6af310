"""A tree for people to read: as text, in Graphviz's DOT, as rules or as sentences."""

from collections.abc import Callable
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from skdtx._base.docs import documented
from skdtx._base.parameters import checked
from skdtx._base.sklearn_private import Interval
from skdtx._base.words import break_lines, format_category, format_name
from skdtx._base.wrappers import pass_through
from skdtx._data.frames import as_array_or_frame
from skdtx._engine import route
from skdtx._model.bins import CodedColumn, Source
from skdtx._model.conditions import (
    BinCondition,
    Condition,
    describe_path,
    in_raw_terms,
    merged_paths,
)
from skdtx._model.fitted import FittedTree, cut_at_depth, find_tree
from skdtx._model.notes import with_notes
from skdtx._model.outline import MAX_DEPTH, Outline
from skdtx._tree.decisions import threshold_note
from skdtx.export._sql import sql_conditions

_USUAL = """model : estimator
    A fitted skdtx tree, or a fitted search, pipeline, threshold or calibration
    around one.
probability_of : label, default=None
    A class, such as a rare event. Its probability is then given in place of the
    predicted class."""
_MAX_LEAVES = 256
_CATEGORIES_IN_A_BOX = 30
_LINE_WIDTH = 40
_MAX_LINES, _LONGEST_WORD = 20, 72  # dot refuses a string of more than 16 kB
_PREAMBLE = """digraph tree {
graph [fontname="Helvetica", ordering=out, splines=line];
node [shape=box, style="rounded,filled", color="#666666", fontname="Helvetica"];
edge [color="#666666", tailport=s, headport=n, arrowhead=none];"""
_CATEGORIES_IN_A_SENTENCE = 12


@checked(**MAX_DEPTH)
@documented(_USUAL)
def export_text(
    model: Any, *, max_depth: int | None = 100, probability_of: Any = None
) -> str:
    """Return a tree as text, a line for each node.

    A line gives the condition that leads to the node, its prediction, its training
    rows and the pchance of its split. Thresholds are exact.

    Parameters
    ----------
    max_depth : int or None, default=100
        Deeper nodes are left out, and the text says so. None shows them all.

    Returns
    -------
    str
        The lines.

    Examples
    --------
    >>> import pandas as pd
    >>> from skdtx import PChanceTreeClassifier
    >>> from skdtx.export import export_text
    >>> X = pd.DataFrame({"age": [4, 9, None, 30, 41] * 4})
    >>> y = ["child", "child", "adult", "adult", "adult"] * 4
    >>> print(export_text(PChanceTreeClassifier().fit(X, y)))  # doctest: +ELLIPSIS
    all rows: adult (probability 60.0%; observed 60.0% of 20 rows), split pchance ...
    |-- age <= 19.5: child (probability 90.5%; observed 100.0% of 8 rows)
    `-- age > 19.5 (or missing): adult (probability 93.7%; observed 100.0% of 12 rows)
    """
    fitted = find_tree(model).with_event(probability_of)
    tree = fitted.tree
    outline = Outline(fitted, tree.max_depth if max_depth is None else max_depth)
    lines, margins = [], {0: ""}
    for node in outline.nodes:
        head = outline.above(node)
        if node:
            parent = int(tree.parent[node])
            twig, stem = ("|-- ", "|   ") if node == parent + 1 else ("`-- ", "    ")
            head = f"{margins[parent]}{twig}{head}"
            margins[node] = margins[parent] + stem
        facts = filter(None, [fitted.answers.summary(node), outline.below(node)])
        lines.append(f"{head}: {', '.join(facts)}")
    return "\n".join([*lines, *outline.notes])


@checked(**MAX_DEPTH)
@documented(_USUAL)
def export_graphviz(
    model: Any, *, max_depth: int | None = None, probability_of: Any = None
) -> str:
    """Return a tree in the DOT language, each node headed by its condition.

    Parameters
    ----------
    max_depth : int, default=None
        Deeper nodes are left out, and the picture says so. By default it is the
        greatest depth that shows at most 256 leaves.
    probability_of : label, default=None
        A class, such as a rare event. Each node then gives its probability, and nodes
        with a higher probability are darker.

    Returns
    -------
    str
        Source for Graphviz's ``dot``. Save it as UTF-8.

    Examples
    --------
    >>> from skdtx import PChanceTreeClassifier
    >>> from skdtx.export import export_graphviz
    >>> model = PChanceTreeClassifier(maxpchance=1.0).fit([[1], [2]], ["no", "yes"])
    >>> print(export_graphviz(model))  # doctest: +ELLIPSIS
    digraph tree {
    ...
    2 [label="x0 > 1.5...yes (100.0% of 1 row)", fillcolor="#E69F007F"];
    0 -> 2;
    }
    """
    fitted = find_tree(model).with_event(probability_of)
    tree = fitted.tree
    outline = Outline(fitted, cut_at_depth(tree, max_depth, _MAX_LEAVES))
    lines = [_PREAMBLE]
    colours, strengths = fitted.answers.colours(np.array(outline.nodes))
    if notes := outline.notes:
        lines.append(f"label={_label(*notes, width=_LONGEST_WORD)};")
    for node in outline.nodes:
        # In the node, as dot lets the label of an edge run across other edges.
        head = outline.above(node, _CATEGORIES_IN_A_BOX)
        label = _label(head, fitted.answers.summary(node), outline.below(node))
        # Half opaque at most, so that black text stays legible.
        fill = f"{colours[node]}{round(127 * strengths[node]):02X}"
        lines.append(f'{node} [label={label}, fillcolor="{fill}"];')
        if node:
            lines.append(f"{tree.parent[node]} -> {node};")
    return "\n".join([*lines, "}"])


def _label(*texts: str, width: int = _LINE_WIDTH) -> str:
    """Quote text as wrapped lines. In a label, dot also reads HTML's entities."""
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
    lines = (line.translate(escapes) for text in texts for line in _wrap(text, width))
    return '"' + "\\n".join(lines) + '"'


def _wrap(text: str, width: int) -> list[str]:
    lines = [
        line[start : start + _LONGEST_WORD]
        for line in break_lines(text, width)
        for start in range(0, len(line), _LONGEST_WORD)
    ]
    if len(lines) > _MAX_LINES:  # the end stays, as it tells of missing values
        lines[_MAX_LINES - 3 : -2] = ["..."]
    return lines


@checked(confidence=[Interval(Real, 0, 1, closed="neither")], dialect=[str, None])
@documented(_USUAL)
def export_rules(
    model: Any,
    *,
    confidence: float = 0.95,
    dialect: str | None = None,
    probability_of: Any = None,
) -> pd.DataFrame:
    """Return a rule for each leaf. Every possible row meets exactly one of them.

    Parameters
    ----------
    confidence : float, default=0.95
        The level of the intervals, which allow for the search that chose the leaves.
    dialect : str, default=None
        Adds a column ``sql``, with each rule as a ``WHERE`` clause for that database;
        see :func:`export_sql`.
    probability_of : label, default=None
        A class, such as a rare event. ``probability`` and its interval are then that
        class's in every leaf, whichever class the leaf predicts.

    Returns
    -------
    DataFrame
        Indexed by ``leaf``, the number that ``apply`` gives, with the columns:

        - ``rule``: the path, merged into one condition for each column, in which
          ``!=`` and ``not in`` are true for every value that they do not list,
          including missing and unseen ones;
        - ``n_samples``, ``support``: its training rows, and their share of the weight;
        - ``prediction``, and for a classifier the ``probability`` of that class;
        - ``observed``, only under shrinkage or calibration: that class's share of the
          leaf's rows, or their mean or median;
        - ``ci_low``, ``ci_high``: Wilson's interval for the observed share,
          Student's for the observed number (NaN for a single row), or the quasi-Poisson
          score interval for a rate of events;
        - in their place for a survival or other outcome tree, each number in the
          leaf's estimate, such as ``median_survival``. An effect keeps its interval;
        - ``max_pchance``: the largest pchance on the path (NaN if there is no split);
        - ``weighted``, only if the rows had unequal sample or class weights: always
          True, as a reminder that the shares and means are weighted.

        With several outputs, each has its own columns, such as ``prediction_0``.

        ``attrs["notes"]``, which is printed below the table, states any threshold, and
        where missing values go in the columns that had none in ``fit``.

    Examples
    --------
    >>> import pandas as pd
    >>> from skdtx import PChanceTreeClassifier
    >>> from skdtx.export import export_rules
    >>> X = pd.DataFrame({"age": [5, 30, 40, 80] * 10})
    >>> model = PChanceTreeClassifier().fit(X, ["free", "full", "full", "half"] * 10)
    >>> export_rules(model)[["rule", "prediction", "ci_low"]].round(2)
    ... # doctest: +ELLIPSIS
                      rule prediction  ci_low
    leaf...
    1          age <= 17.5       free    0...
    3     17.5 < age <= 60       full    0...
    4             age > 60       half    0...
    """
    fitted = find_tree(model).with_event(probability_of)
    tree = fitted.tree
    leaves, paths = map(list, zip(*merged_paths(tree), strict=True))
    weight = tree.weighted_n_node_samples
    by_node = {
        "n_samples": tree.n_node_samples.astype(np.int64),
        "support": weight / weight[0],
    }
    by_node |= fitted.answers.by_output(lambda one: one.rule_figures(confidence))
    by_node["max_pchance"] = tree.path_max(tree.pchance)
    rules = pd.DataFrame(by_node).rename_axis("leaf").loc[leaves]
    if fitted.answers.weighted:
        rules["weighted"] = True
    rules.insert(0, "rule", [describe_path(path) for path in paths])
    if dialect is not None:
        rules["sql"] = sql_conditions(model, dialect)
    return with_notes(rules, *Outline(fitted, tree.max_depth).notes)


@documented(_USUAL)
def explain(model: Any, X: Any, *, probability_of: Any = None) -> list[str]:
    """Return each row's path through the tree, as sentences.

    There is a sentence for each column that the path tests, in the order of their first
    tests, and then one for the prediction.

    Parameters
    ----------
    X : array-like or DataFrame of shape (n_samples, n_features)
        Rows as ``model.predict`` takes them.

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
    test = condition.describe_known(name, _CATEGORIES_IN_A_SENTENCE)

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
