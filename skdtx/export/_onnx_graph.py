"""The parts of an ONNX graph: its nodes, its inputs' codes and its trees."""

import datetime as dt
import math
import re
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from itertools import count, product
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from onnx import TensorProto, helper, numpy_helper

from skdtx._data.column import Column
from skdtx._model.bins import CodedColumn, Source
from skdtx._tree.tree import Tree

DOUBLE, INT64, STRING = TensorProto.DOUBLE, TensorProto.INT64, TensorProto.STRING
_ML = "ai.onnx.ml"
_OPSETS = {"": 17, _ML: 3}
_IR_VERSION = 8  # the oldest that has those, since runtimes lag behind onnx
# A tensor of text has no missing value. These are what str() makes of Python's.
_MISSING_TEXTS = "", "nan", "None", "<NA>", "NaT"
# A test: its threshold, and where to go if it holds and if it fails. The place is a
# later test of the same split, by its position, or one of these.
_Test = tuple[float, int, int]
_LEFT, _RIGHT, _NOWHERE = -1, -2, -3
# The attributes of ``TreeEnsembleRegressor``.
_NODES = (
    "nodes_treeids",
    "nodes_nodeids",
    "nodes_modes",
    "nodes_featureids",
    "nodes_values",
    "nodes_truenodeids",
    "nodes_falsenodeids",
    "nodes_missing_value_tracks_true",
)
_TARGETS = "target_treeids", "target_nodeids", "target_ids", "target_weights"


class Graph:
    """A graph in the making. Every tensor has a row for each row of the table."""

    def __init__(self, columns: Sequence[Column], missing: str) -> None:
        self._missing = missing
        self._written: dict[int, tuple[Any, str]] = {}
        self._inputs = [
            helper.make_tensor_value_info(
                column.name, STRING if column.has_categories else DOUBLE, ["rows", 1]
            )
            for column in columns
        ]
        self._taken = {column.name for column in columns}
        self._numbers = count()
        self._nodes: list[Any] = []
        self._constants: list[Any] = []
        self._outputs: list[Any] = []

    def apply(
        self, operator: str, *inputs: Any, n_outputs: int = 1, **attributes: Any
    ) -> str:
        """Add a node, and return its first tensor. Inputs are tensors or constants."""
        names = [x if isinstance(x, str) else self._constant(x) for x in inputs]
        results = [
            self._free(f"{operator}_{next(self._numbers)}") for _ in range(n_outputs)
        ]
        # Older runtimes name fused nodes after these, and then refuse equal names.
        node = helper.make_node(operator, names, results, results[0], **attributes)
        self._nodes.append(node)
        return results[0]

    def once(self, subject: Any, write: Callable[[], str]) -> str:
        """Return the tensor of an object, which is written when first asked for."""
        if id(subject) not in self._written:
            self._written[id(subject)] = subject, write()
        return self._written[id(subject)][1]

    def output(self, name: str, tensor: str, dtype: Any, shape: list[int]) -> None:
        name, kind = self._free(name), helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        self._nodes.append(helper.make_node("Identity", [tensor], [name]))
        described = helper.make_tensor_value_info(name, kind, ["rows", *shape])
        self._outputs.append(described)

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
        codes = _codes_by_text(column, self._missing)
        level = self.apply(
            "LabelEncoder",
            column.name,
            domain=_ML,
            keys_strings=list(codes),
            values_int64s=list(codes.values()),
            default_int64=len(column.levels),
        )
        return level if column.bands is None else self._band(column, level)

    def _band(self, column: Column, level: str) -> str:
        """Place a raw number in its band. Any other text stops the run, as predict."""
        bands: Any = column.bands
        unknown, missing = self.apply("Equal", level, len(bands)), len(bands) + 1
        if bands.left.dtype.kind in "mM":  # ONNX cannot read a date from text
            beyond = self.apply("Where", unknown, missing + 1, level)
            level = self.apply("Gather", np.arange(missing + 1), beyond)
            self._nodes[-1].name += f": column {column.name!r} takes only its bands"
            return level
        text = self.apply("Where", unknown, column.name, np.array("NaN", object))
        x = self.apply("Cast", text, to=DOUBLE)
        self._nodes[-1].name += f": column {column.name!r} takes its bands, or numbers"
        low, high = (ends.to_numpy(float) for ends in (bands.left, bands.right))
        inside = self.apply(
            "And",
            self.apply("GreaterOrEqual" if bands.closed_left else "Greater", x, low),
            self.apply("LessOrEqual" if bands.closed_right else "Less", x, high),
        )
        codes = self.apply("Where", inside, np.arange(len(bands)), missing)
        first_band = self.apply("ReduceMin", codes, axes=[1])
        return self.apply("Where", unknown, first_band, level)

    def case(self, source: Source) -> str:
        """Return each cell's case, as ``Source.cases`` does."""
        if source.column.has_categories:
            codes = np.arange(len(source.column.levels))
            cases = np.append(source.cases(codes, codes), source.n_known + np.arange(2))
            return self.apply("Gather", cases, self.level(source.column))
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
        if not column.has_categories:
            return column.name
        values = np.append(np.arange(len(column.levels)), [np.nan, np.nan])
        return self.apply("Gather", values, self.level(column))

    def leaves(self, trees: Sequence[Tree]) -> str:
        """Return each row's leaf in each tree.

        The operator's results are float32, which holds the number of a leaf exactly,
        but not its value.
        """
        places: dict[str, int] = {}

        def place(column: Column) -> int:
            tensor = self.once(column, lambda: self.encoded(column))
            return places.setdefault(tensor, len(places))

        attributes = _tree_attributes(trees, place)
        if not places:  # the operator needs a column, even if no tree has a split
            place(trees[0].schema[0])
        thresholds = numpy_helper.from_array(np.array(attributes.pop("nodes_values")))
        leaves = self.apply(
            "TreeEnsembleRegressor",
            self.apply("Concat", *places, axis=1),
            domain=_ML,
            n_targets=len(trees),
            nodes_values_as_tensor=thresholds,
            **attributes,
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


def _codes_by_text(column: Column, missing: str) -> dict[str, int]:
    codes = {str(level): code for code, level in enumerate(column.levels)}
    if len(codes) < len(column.levels):
        raise ValueError(
            f"Column {column.name!r} has categories that read the same as text, such "
            "as 1 and '1', which ONNX cannot tell apart. Convert it to text, and fit "
            "again."
        )
    if missing in codes:
        raise ValueError(
            f"Column {column.name!r} has the category {missing!r}, which ONNX could "
            "not tell from a missing cell. Choose another text for those, such as "
            "to_onnx(model, missing='<missing>')."
        )
    others = {
        t: code for code, level in enumerate(column.levels) for t in _texts(level)
    }
    gaps = dict.fromkeys([*_MISSING_TEXTS, missing], len(column.levels) + 1)
    return gaps | others | codes


def _texts(level: Any) -> Iterator[str]:
    """Yield what ``astype(str)`` may make of a category, by its column's dtype."""
    if isinstance(level, int | float | Decimal):
        if level in (0, 1):
            yield str(bool(level))
        size = math.fabs(level) if -1e300 < level < 1e300 else math.inf
        if size < math.inf and level == int(level):  # a missing cell makes floats
            yield str(int(level))
        yield str(level)
        if size < math.inf and float(level) == level:
            yield str(float(level))
        in_range = isinstance(level, float) and size < 3e38
        if in_range and float(np.float32(level)) == level:
            yield str(np.float32(level))
    elif isinstance(level, pd.Interval) and isinstance(level.left, Real):
        for ends in product(_texts(float(level.left)), _texts(float(level.right))):
            yield f"{str(level)[0]}{', '.join(ends)}{str(level)[-1]}"
    elif isinstance(level, dt.date | dt.timedelta):
        # A column is written to the finest unit that any of its cells needs.
        as_pandas = pd.Timestamp if isinstance(level, dt.date) else pd.Timedelta
        text = str(as_pandas(level))
        day, clock, fraction, zone = re.split(r" (\+?\d+:\d+:\d+)(\.\d+)?", text)
        fraction = (fraction or ".").ljust(10, "0")
        if not (clock + fraction).strip("+0:.") + zone:
            yield day
        for digits, between in product((0, 4, 7, 10), " T"):
            if not fraction[digits:].strip("0."):
                yield f"{day}{between}{clock}{fraction[:digits]}{zone}"
    elif isinstance(level, bytes):
        yield level.decode(errors="replace")


def _tree_attributes(
    trees: Sequence[Tree], place: Callable[[Column], int]
) -> dict[str, Any]:
    """Return trees whose leaves give their numbers. ``place`` locates a column.

    Every test is ``x <= t``. onnxruntime 1.21 and 1.22 misread tests of equality, and
    every version loads a chain of them by a recursion as deep as the chain is long.
    """
    nodes: list[tuple[Any, ...]] = []
    targets = []
    for t, tree in enumerate(trees):
        tests = [_tests(tree, node) for node in range(tree.node_count)]
        *starts, end = np.cumsum([0, *(len(own) or 1 for own in tests)]).tolist()
        spare, rights = end, tree.children_right.tolist()
        for node, (start, own) in enumerate(zip(starts, tests, strict=True)):
            if not own:
                nodes.append((t, start, "LEAF", 0, 0.0, 0, 0, 0))
                targets.append((t, start, t, float(node)))
                continue
            j, missing = place(tree.column(node)), int(tree.missing_go_to_left[node])
            ends = {_LEFT: starts[node + 1], _RIGHT: starts[rights[node]]}
            for k, (threshold, *ways) in enumerate(own):
                ends[_NOWHERE] = spare
                spare += _NOWHERE in ways
                yes, no = (ends.get(way, start + way) for way in ways)
                nodes.append(
                    (t, start + k, "BRANCH_LEQ", j, threshold, yes, no, missing)
                )
        nodes += [(t, k, "LEAF", 0, 0.0, 0, 0, 0) for k in range(end, spare)]
        targets += [(t, k, t, 0.0) for k in range(end, spare)]
    columns = map(list, [*zip(*nodes, strict=True), *zip(*targets, strict=True)])
    return dict(zip(_NODES + _TARGETS, columns, strict=True))


def _tests(tree: Tree, node: int) -> list[_Test]:
    """Return a node's tests: none, one, or a binary search of its subset's codes."""
    if tree.children_right[node] < 0:
        return []
    if not len(codes := tree.left_categories(node)):
        return [(float(tree.threshold[node]), _LEFT, _RIGHT)]
    gaps = np.flatnonzero(np.diff(codes) > 1)
    firsts, lasts = codes[np.append(0, gaps + 1)], codes[np.append(gaps, -1)]
    runs = list(zip((firsts - 0.5).tolist(), (lasts + 0.5).tolist(), strict=True))
    tests: list[_Test] = []

    def search(low: int, high: int, is_last: bool) -> int:
        """Append the tests of some runs of codes, and return the first's position.

        The runtime lets a node follow the failure of one test only. So only the last
        test of all, which a missing cell reaches, goes right by failing.
        """
        here, middle = len(tests), (low + high) // 2
        if low == high:
            if is_last:
                return _RIGHT
            tests.append((np.inf, _RIGHT, _NOWHERE))
            return here
        tests.extend([(0.0, 0, 0)] * 2)
        tests[here + 1] = runs[middle][1], _LEFT, search(middle + 1, high, is_last)
        below = search(low, middle, False) if low < middle else _RIGHT
        tests[here] = runs[middle][0], below, here + 1
        return here

    search(0, len(runs), True)
    return tests
