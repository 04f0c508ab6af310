"""A model as an ONNX graph."""

from collections.abc import Iterator
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from skdtx._core.column import Column
from skdtx._model.estimators import find_model
from skdtx._model.model import Model, raw_column

if TYPE_CHECKING:
    from skdtx.export._onnx_graph import Graph

_MOST_VALUES = 64  # gathered at once for each row, which bounds a run's memory


def to_onnx(model: Any) -> Any:
    """Return a model as ONNX, with text categories and the missing side.

    It needs the extra ``onnx``. :ref:`onnx` shows how to run it.

    Parameters
    ----------
    model : estimator
        Any model that :func:`export_sql` takes.

    Returns
    -------
    onnx.ModelProto
        It has an input for each column, under the column's name, of shape (rows, 1):

        - string for categories, as ``str`` writes them, with ``""`` for a missing cell;
        - double for numbers, with NaN for a missing cell. Durations are microseconds,
          and dates are microseconds since 1970.

        A classifier's outputs are ``label``, of shape (rows,), and ``probabilities``,
        of shape (rows, classes). A regressor's is ``prediction``, of shape (rows, 1).
        With several outputs, ``prediction`` has a column for each, and a classifier has
        ``label_0``, ``probabilities_0``, ``label_1`` and so on.

    Examples
    --------
    >>> import pandas as pd
    >>> from skdtx import PChanceTreeClassifier
    >>> from skdtx.export import to_onnx
    >>> X = pd.DataFrame({"sky": ["rain", "sun", "fog"] * 9, "wind": range(27)})
    >>> model = PChanceTreeClassifier().fit(X, ["wet", "dry", "dry"] * 9)
    >>> [column.name for column in to_onnx(model).graph.input]
    ['sky', 'wind']
    """
    if find_spec("onnx") is None:
        raise ImportError("to_onnx needs onnx: pip install 'skdtx[onnx]'.")
    from skdtx.export._onnx_graph import Graph

    found = find_model(model)
    if "" in found.names:
        raise ValueError(
            "ONNX cannot have a column named ''. Rename it, and fit again."
        )
    graph = Graph(_inputs(found))
    if found.classes is None:
        scores = _scores(graph, found)
        prediction = graph.apply("Exp", scores) if found.link == "log" else scores
        graph.output("prediction", prediction, float, [found.n_scores])
    else:
        for k in range(found.n_outputs):
            _classify(graph, found.output(k), f"_{k}" * (found.n_outputs > 1))
    return graph.to_model(type(found.estimator).__name__)


def _inputs(model: Model) -> list[Column]:
    """Return the raw columns that reach the estimator, in their order."""
    by_name: dict[str, Column] = {}
    for column in map(raw_column, model.schema):
        first = by_name.setdefault(column.name, column)
        if bool(first.levels) != bool(column.levels):
            raise ValueError(
                f"The pipeline reads column {column.name!r} both as numbers and as "
                "categories, but an input of ONNX has one type."
            )
    return [by_name[name] for name in model.names if name in by_name]


def _scores(graph: "Graph", model: Model) -> str:
    total: Any = model.baseline
    for addend in _addends(graph, model):
        total = graph.apply("Add", total, addend)
    return graph.apply("Div", total, float(model.divisor))


def _addends(graph: "Graph", model: Model) -> Iterator[str]:
    if model.trees:
        yield from _tree_sums(graph, model)
    for term in model.bins:
        cases = graph.apply("Squeeze", graph.case(term.source), [1])
        yield graph.apply("Gather", model.widened(term), cases)
    for slope in model.slopes:
        yield graph.apply("Mul", slope.column.name, model.widened(slope))


def _tree_sums(graph: "Graph", model: Model) -> Iterator[str]:
    """Yield the sums of a few trees at a time."""
    terms, size = model.trees, max(_MOST_VALUES // model.n_scores, 1)
    # The operator needs a column, even if no tree has a split.
    used = np.unique(np.concatenate([term.tree.feature.clip(0) for term in terms]))
    cells = graph.apply(
        "Concat", *(graph.encoded(model.schema[j]) for j in used), axis=1
    )
    places = np.searchsorted(used, np.arange(len(model.schema)))
    for start in range(0, len(terms), size):
        group = terms[start : start + size]
        leaves = graph.leaves([term.tree for term in group], cells, places)
        tables = [model.widened(term) for term in group]
        offsets = np.cumsum([0, *map(len, tables[:-1])])
        rows = graph.apply("Add", leaves, offsets)
        values = graph.apply("Gather", np.concatenate(tables), rows)
        yield graph.apply("ReduceSum", values, [1], keepdims=0)


def _classify(graph: "Graph", model: Model, suffix: str) -> None:
    labels, scores = _as_tensor(model.classes), _scores(graph, model)
    if model.n_scores < len(labels):  # the first of two classes scores 0
        scores = graph.apply("Pad", scores, [0, 1, 0, 0])
    ranked = scores
    if model.rounds_ties:
        ranked = graph.apply("Round", graph.apply("Mul", scores, 1e12))
    winners = graph.apply("ArgMax", ranked, axis=1, keepdims=0)
    graph.output(
        f"label{suffix}", graph.apply("Gather", labels, winners), labels.dtype, []
    )
    if model.link in ("logit", "softmax"):
        scores = graph.apply("Div", scores, float(model.temperature))
        scores = graph.apply("Softmax", scores, axis=1)
    if model.link != "margin":
        graph.output(f"probabilities{suffix}", scores, float, [len(labels)])


def _as_tensor(classes: Any) -> np.ndarray:
    """Return labels as booleans or numbers if they are, and else as text."""
    labels = pd.Series(classes).infer_objects()
    if labels.dtype.kind in "biuf":
        return labels.to_numpy()
    return np.array([str(label) for label in labels], dtype=object)
