"""The parts of an ONNX graph: its nodes, its inputs' codes and its trees."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import count
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from skdtx._core.column import Column
from skdtx._core.tree import Tree
from skdtx._model.bins import CodedColumn, Source

DOUBLE, INT64, STRING = TensorProto.DOUBLE, TensorProto.INT64, TensorProto.STRING
_ML = "ai.onnx.ml"
_OPSETS = {"": 17, _ML: 3}
_IR_VERSION = 8  # the oldest that has those, since runtimes lag behind onnx
# A tensor of text has no missing value. These are what str() makes of Python's.
_MISSING_TEXTS = "", "nan", "None", "<NA>", "NaT"


class Graph:
    """A graph in the making. Every tensor has a row for each row of the table."""

    def __init__(self, columns: Sequence[Column]) -> None:
        self._inputs = [
            helper.make_tensor_value_info(
                column.name, STRING if is_category(column) else DOUBLE, ["rows", 1]
            )
            for column in columns
        ]
        self._taken = {column.name for column in columns}
        self._numbers = count()
        self._nodes: list[Any] = []
        self._constants: list[Any] = []
        self._outputs: list[Any] = []

    def apply(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        """Add a node, and return its tensor. An input is a tensor or a constant."""
        names = [x if isinstance(x, str) else self._constant(x) for x in inputs]
        result = self._free(f"{operator}_{next(self._numbers)}")
        self._nodes.append(helper.make_node(operator, names, [result], **attributes))
        return result

    def output(self, name: str, tensor: str, dtype: Any, shape: list[int]) -> None:
        name, kind = self._free(name), helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        self._nodes.append(helper.make_node("Identity", [tensor], [name]))
        self._outputs.append(
            helper.make_tensor_value_info(name, kind, ["rows", *shape])
        )

    def to_model(self, name: str) -> Any:
        graph = helper.make_graph(
            self._nodes, name, self._inputs, self._outputs, self._constants
        )
        return helper.make_model(
            graph,
            producer_name="skdtx",
            ir_version=_IR_VERSION,
            opset_imports=[helper.make_opsetid(*pair) for pair in _OPSETS.items()],
        )

    def level(self, column: Column) -> str:
        """Return a category's code; one past the last if unseen, two if missing."""
        codes = _codes_by_text(column)
        return self.apply(
            "LabelEncoder",
            column.name,
            domain=_ML,
            keys_strings=list(codes),
            values_int64s=list(codes.values()),
            default_int64=len(column.levels),
        )

    def case(self, source: Source) -> str:
        """Return each cell's case, as ``Source.cases`` does."""
        if source.column.kind == "nominal":
            return self.level(source.column)
        x, n_intervals = self.encoded(source.column), len(source.thresholds) + 1
        # The threshold at infinity gives a column without cuts something to add up.
        above = self.apply("Greater", x, np.append(source.thresholds, np.inf))
        case = self.apply("ReduceSum", self.apply("Cast", above, to=INT64), [1])
        tests = [self.apply("Equal", x, special) for special in source.specials]
        for number, test in enumerate([*tests, self.apply("IsNaN", x)], n_intervals):
            case = self.apply("Where", test, number, case)
        return case

    def encoded(self, column: Column) -> str:
        """Return a column as a tree sees it."""
        if isinstance(column, CodedColumn):
            case = self.case(column.codes.source)
            return self.apply("Gather", column.encoded_codes.astype(float), case)
        if not is_category(column):
            return column.name
        values = np.append(np.arange(len(column.levels)), [np.nan, np.nan])
        return self.apply("Gather", values, self.level(column))

    def leaves(self, trees: Sequence[Tree], cells: str, places: np.ndarray) -> str:
        """Return each row's leaf in each tree. Feature j is ``cells[:, places[j]]``.

        The operator's results are float32, which holds the number of a leaf exactly,
        but not its value.
        """
        lists: dict[str, list[Any]] = defaultdict(list)
        for t, tree in enumerate(trees):
            for name, array in _node_arrays(t, tree, places).items():
                lists[name] += array.tolist()
        thresholds = numpy_helper.from_array(np.array(lists.pop("nodes_values")))
        leaves = self.apply(
            "TreeEnsembleRegressor",
            cells,
            domain=_ML,
            n_targets=len(trees),
            nodes_values_as_tensor=thresholds,
            **lists,
        )
        return self.apply("Cast", leaves, to=INT64)

    def _constant(self, value: Any) -> str:
        name = self._free(f"constant_{next(self._numbers)}")
        self._constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    def _free(self, name: str) -> str:
        while name in self._taken:
            name += "_"
        return name


def is_category(column: Column) -> bool:
    return column.kind in ("nominal", "ordinal")


def _codes_by_text(column: Column) -> dict[str, int]:
    codes = {str(level): code for code, level in enumerate(column.levels)}
    if len(codes) < len(column.levels):
        raise ValueError(
            f"Column {column.name!r} has categories that read the same as text, such "
            "as 1 and '1', which ONNX cannot tell apart. Convert it to text, and fit "
            "again."
        )
    for code, level in enumerate(column.levels):
        # A missing cell turns a column of whole numbers into floats.
        if isinstance(level, int | float) and level % 1 == 0 and float(level) == level:
            codes = {str(int(level)): code, str(float(level)): code} | codes
    return dict.fromkeys(_MISSING_TEXTS, len(column.levels) + 1) | codes


def _node_arrays(t: int, tree: Tree, places: np.ndarray) -> dict[str, np.ndarray]:
    """Return a tree as the operator's attributes, with leaves that give their numbers.

    A split by subset becomes a chain of tests for one category each, which all lead
    to the same left child.
    """
    sizes = np.maximum(tree.category_count, 1)
    start, node = np.cumsum(sizes) - sizes, np.repeat(np.arange(len(sizes)), sizes)
    ids, leaf, subset = np.arange(len(node)), tree.is_leaf, tree.category_count > 0
    right = ids + 1
    right[start + sizes - 1] = np.where(leaf, 0, start[tree.children_right])
    values = tree.threshold[node]
    values[subset[node]] = tree.categories
    modes = np.select([leaf, subset], ["LEAF", "BRANCH_EQ"], "BRANCH_LEQ")
    leaves = np.flatnonzero(leaf)
    return {
        "nodes_treeids": np.full(len(ids), t),
        "nodes_nodeids": ids,
        "nodes_modes": modes[node],
        "nodes_featureids": np.where(leaf, 0, places[tree.feature.clip(0)])[node],
        "nodes_values": values,
        "nodes_truenodeids": np.where(leaf, 0, start + sizes)[node],
        "nodes_falsenodeids": right,
        "nodes_missing_value_tracks_true": tree.missing_go_to_left[node].astype(int),
        "target_treeids": np.full(len(leaves), t),
        "target_nodeids": start[leaves],
        "target_ids": np.full(len(leaves), t),
        "target_weights": leaves.astype(float),
    }
