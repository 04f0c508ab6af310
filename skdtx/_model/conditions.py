"""The one description of a branch, or of a path, that every export and plot reads."""

import math
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from skdtx._base.words import format_category, format_name
from skdtx._data.column import Column
from skdtx._model.bins import CodedColumn, Source
from skdtx._tree.tree import LEAF, Tree

# Rules list a category again and again. Values of other types may be equal, yet differ.
_format_text = lru_cache(2**16)(format_category)


@dataclass(frozen=True)
class Condition:
    """The cells of one column that a branch, or several in a row, lets through.

    In an ordered column they are those with ``low < x <= high``, in encoded units. In a
    nominal one they are the categories in ``codes`` or, if ``missing`` is set, all but
    those. An unseen category always goes with the missing cells. ``had_missing`` says
    whether any split on the column met missing cells in ``fit``.
    """

    column: Column
    missing: bool
    low: float = -math.inf
    high: float = math.inf
    codes: frozenset[int] = frozenset()
    had_missing: bool = False

    def __and__(self, other: "Condition") -> "Condition":
        if self.missing and other.missing:
            codes = self.codes | other.codes
        elif self.missing or other.missing:
            kept, barred = (other, self) if self.missing else (self, other)
            codes = kept.codes - barred.codes
        else:
            codes = self.codes & other.codes
        low, high = max(self.low, other.low), min(self.high, other.high)
        missing = self.missing and other.missing
        return replace(other, missing=missing, low=low, high=high, codes=codes)

    def admits(self, values: np.ndarray) -> np.ndarray:
        """Return which of some encoded values pass."""
        if self.column.kind == "nominal":
            return np.isin(values, list(self.codes)) != self.missing
        within = (self.low < values) & (values <= self.high)
        return np.where(np.isnan(values), self.missing, within)

    def admitted_codes(self) -> Sequence[int]:
        """Return the known categories that pass, of a nominal or ordinal column."""
        codes = range(len(self.column.levels))
        if self.column.kind == "ordinal":
            return codes[bisect_right(codes, self.low) : bisect_right(codes, self.high)]
        if self.missing:
            return [code for code in codes if code not in self.codes]
        return sorted(self.codes)

    def listed(self) -> tuple[list[int], bool]:
        """Return some categories, and whether all others pass instead of those."""
        if self.column.kind == "nominal":
            return sorted(self.codes), self.missing
        passes = self.admits(np.arange(len(self.column.levels)))
        return np.flatnonzero(passes != self.missing).tolist(), self.missing

    def describe(self, max_categories: int | None = None) -> str:
        """Return the condition as one line, such as ``age <= 6.5 (or missing)``.

        It tells of missing cells only if ``fit`` met some; see ``missing_note``. Of a
        nominal column, the side that takes unseen cells reads ``!=`` or ``not in``.
        """
        name = format_name(self.column.name)
        if not self.missing or self.only_missing:
            return self.describe_known(name, max_categories)
        if self.column.kind == "nominal" and _may_be_unseen(self.column):
            test, absent = self._subset(name, max_categories, negated=True), "missing"
        else:
            test = self.describe_known(name, max_categories)
            absent = _absent(self.column)
        return f"{test} (or {absent})" if self.had_missing else test

    @cached_property
    def line(self) -> str:
        """The whole description, which all the paths that share it may ask for."""
        return self.describe()

    def describe_known(self, subject: str, max_categories: int | None = None) -> str:
        """Say briefly which known cells pass, for a view that tells of others itself.

        A list may be cut at ``max_categories``. Thresholds are never rounded.
        """
        if self.only_missing:
            test = f"{subject} is {_absent(self.column)}"
        elif self.column.kind == "nominal":
            shorter = self.missing and 2 * len(self.codes) < len(self.column.levels)
            test = self._subset(subject, max_categories, negated=shorter)
        else:
            test = self._range(subject)
        return test.strip()

    @property
    def only_missing(self) -> bool:
        """Whether no known value passes."""
        if self.column.kind == "nominal":
            return len(self.codes) == (len(self.column.levels) if self.missing else 0)
        return self.low >= self.high

    def _range(self, subject: str) -> str:
        if self.column.kind == "ordinal" and len(codes := self.admitted_codes()) == 1:
            return f"{subject} = {format_category(self.column.levels[codes[0]])}"
        low, high = (
            format_category(self.column.decode(t)) for t in (self.low, self.high)
        )
        if self.low == -math.inf:
            unbounded = self.high == math.inf
            return f"{subject} is present" if unbounded else f"{subject} <= {high}"
        if self.high == math.inf:
            return f"{subject} > {low}"
        return f"{low} < {subject or 'x'} <= {high}"

    def _subset(self, subject: str, limit: int | None, *, negated: bool) -> str:
        """Name the categories that pass or, negated, those that do not."""
        codes = sorted(self.codes) if negated else self.admitted_codes()
        return _listing(self.column, codes, subject, limit, negated=negated)


@dataclass(frozen=True, eq=False)
class BinCondition:
    """The cells of a binned column whose codes a branch, or several, lets through.

    They need not be one interval, and unseen categories need not go with missing cells.
    """

    source: Source
    passes: np.ndarray  # for each of the source's cases

    @property
    def column(self) -> Column:
        return self.source.column

    @property
    def missing(self) -> bool:
        return bool(self.passes[-1])

    def listed(self) -> tuple[list[int], bool]:
        """Return some categories, and whether all others pass instead of those."""
        codes = np.arange(len(self.column.levels))
        passes = self.passes[self.source.cases(codes, codes)]
        unseen = bool(self.passes[-2])
        return np.flatnonzero(passes != unseen).tolist(), unseen

    def exceptions(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the special values that fail in an interval, and pass outside all."""
        specials, n_intervals = self.source.specials, len(self.source.thresholds) + 1
        inside = self.passes[self.source.thresholds.searchsorted(specials)]
        passing = self.passes[n_intervals : self.source.n_known]
        return specials[inside & ~passing], specials[passing & ~inside]

    @property
    def only_missing(self) -> bool:
        """Whether no value passes that ``describe_known`` could name."""
        nominal = self.column.kind == "nominal"
        return not self.passes[: self.source.n_known + nominal].any()

    def describe(self, max_categories: int | None = None) -> str:
        """Return the condition as one line; see ``Condition.describe``."""
        test = self.describe_known(format_name(self.column.name), max_categories)
        if self.only_missing or self.passes[:-1].all():
            return test
        if self.column.kind != "nominal" and sum(map(len, self._alternatives(""))) > 1:
            test = f"({test})"
        if not self.source.saw_missing:
            return test
        if absent := self._absent():
            return f"{test} (or {absent})"
        # Elsewhere "not in" takes the missing cells too.
        return f"{test} (not missing)" if self._takes_unseen() else test

    line = property(describe)

    def describe_known(self, subject: str, max_categories: int | None = None) -> str:
        """Say which cells pass, of those that are not missing."""
        if self.only_missing:
            test = f"{subject} is {self._absent() or 'missing'}"
        elif self.column.kind != "nominal":
            parts = self._alternatives(subject)
            test = " or ".join(
                f"({' and '.join(tests)})"
                if len(tests) > 1 and len(parts) > 1
                else " and ".join(tests)
                for tests in parts
            )
        elif self.passes[:-1].all():
            test = f"{subject} is present"
        else:
            negated = self._takes_unseen()
            codes = np.flatnonzero(self.passes[:-2] != negated).tolist()
            test = _listing(
                self.column, codes, subject, max_categories, negated=negated
            )
        return test.strip()

    def _absent(self) -> str:
        """Name the cells that pass though they have no place in the column's order."""
        unseen = self.column.kind == "ordinal" and self.passes[-2]
        unseen = unseen and _may_be_unseen(self.column)
        return " or ".join(["missing"] * self.missing + ["unseen"] * bool(unseen))

    def _takes_unseen(self) -> bool:
        nominal = self.column.kind == "nominal"
        return nominal and _may_be_unseen(self.column) and bool(self.passes[-2])

    def _alternatives(self, subject: str) -> list[list[str]]:
        """Return the ways for an ordered cell to pass, each as tests that all hold."""
        barred, added = self.exceptions()

        def tests(sign: str, specials: np.ndarray) -> list[str]:
            shown = (format_category(self.column.decode(v)) for v in specials)
            return [f"{subject} {sign} {value}".strip() for value in shown]

        ways = [
            [one.describe_known(subject), *tests("!=", barred[one.admits(barred)])]
            for one in self.intervals()
        ]
        return ways + [[test] for test in tests("=", added)]

    def intervals(self) -> list[Condition]:
        """Return the bins that pass, with neighbours joined."""
        edges = np.concatenate([[-np.inf], self.source.thresholds, [np.inf]])
        changes = np.diff(self.passes[: len(edges) - 1], prepend=False, append=False)
        ends = edges[changes].reshape(-1, 2).tolist()
        return [Condition(self.column, False, low, high) for low, high in ends]


def _may_be_unseen(column: Column) -> bool:
    levels = column.levels
    return bool(levels) and not (len(levels) == 2 and levels[1] is True)


def _absent(column: Column) -> str:
    return "missing or unseen" if _may_be_unseen(column) else "missing"


def _listing(
    column: Column,
    codes: Sequence[int],
    subject: str,
    limit: int | None,
    *,
    negated: bool,
) -> str:
    levels = (column.levels[code] for code in codes[:limit])
    shown = [_format_text(v) if type(v) is str else format_category(v) for v in levels]
    if len(shown) < len(codes):
        shown.append(f"... {len(codes) - len(shown):,} more")
    if len(codes) == 1:
        return f"{subject} {'!=' if negated else '='} {shown[0]}"
    return f"{subject} {'not in' if negated else 'in'} {{{', '.join(shown)}}}"


def in_raw_terms(conditions: Iterable[Condition]) -> list[Condition | BinCondition]:
    """Replace the conditions on codes by one on each column that was binned."""
    raw: dict[Source | int, Condition | BinCondition] = {}
    for place, condition in enumerate(conditions):
        if not isinstance(column := condition.column, CodedColumn):
            raw[place] = condition
            continue
        source = column.codes.source
        passes = condition.admits(column.encoded_codes)
        if isinstance(earlier := raw.get(source), BinCondition):
            passes &= earlier.passes
        raw[source] = BinCondition(source, passes)
    return list(raw.values())


def shown_branch(tree: Tree, node: int) -> Condition | BinCondition:
    """Return the condition that leads to a node, in the terms of the raw column."""
    return in_raw_terms([branch(tree, node)])[0]


def branch(tree: Tree, node: int) -> Condition:
    """Return the condition that leads to a node, not the root, from its parent."""
    parent = int(tree.parent[node])
    column, threshold = tree.column(parent), float(tree.threshold[parent])
    left = bool(node == parent + 1)
    missing = bool(tree.missing_go_to_left[parent]) == left
    had_missing = bool(tree.columns_with_missing[tree.feature[parent]])
    if math.isnan(threshold):
        codes = frozenset(tree.left_categories(parent).tolist())
        return Condition(column, missing, codes=codes, had_missing=had_missing)
    low, high = (-math.inf, threshold) if left else (threshold, math.inf)
    return Condition(column, missing, low, high, had_missing=had_missing)


def missing_note(*trees: Tree) -> str:
    """Say once where missing cells go, of the columns whose conditions do not say."""
    names: list[str] = []
    binned: dict[Source, list[BinCondition]] = {}
    splits = ((t, k) for t in trees for k in np.flatnonzero(~t.is_leaf).tolist())
    for tree, node in splits:
        column = tree.column(node)
        if isinstance(column, CodedColumn):
            if not (source := column.codes.source).saw_missing:
                children = node + 1, tree.children_right[node]
                sides = (shown_branch(tree, k) for k in children)
                [side] = (s for s in sides if isinstance(s, BinCondition) and s.missing)
                binned.setdefault(source, []).append(side)
        elif not tree.columns_with_missing[tree.feature[node]] and not (
            column.kind == "nominal" and _may_be_unseen(column)  # != says it
        ):
            or_unseen = " (or an unseen one)" * _may_be_unseen(column)
            names.append(format_name(column.name) + or_unseen)
    notes = []
    if names:
        listed = ", ".join(dict.fromkeys(names))
        notes.append(
            f"A missing value of {listed} takes the branch with more training weight."
        )
    for source, taken in binned.items():
        name = format_name(source.column.name)
        common = BinCondition(source, np.all([side.passes for side in taken], axis=0))
        named = taken if common.only_missing else [common]
        tests = (one.describe_known(name) for one in named)
        ways = "; ".join(dict.fromkeys(tests))
        notes.append(f"A {common._absent()} {name} goes with {ways}.")
    return " ".join(notes)


def merged_paths(
    tree: Tree, nodes: Iterable[int] | None = None
) -> Iterator[tuple[int, list[Condition]]]:
    """Yield each leaf, or each of some nodes, with its path, in the order of the tree.

    A path has one condition for each column, in the order of their first tests.
    """
    wanted = tree.is_leaf
    if nodes is not None:
        wanted = np.isin(np.arange(tree.node_count), list(nodes))
    leads_there = tree.subtree_sums(wanted.astype(np.intp)) > 0
    stack: list[tuple[int, dict[int, Condition]]] = [(0, {})]
    while stack:
        node, above = stack.pop()
        if wanted[node]:
            yield node, list(above.values())
        feature, right = int(tree.feature[node]), int(tree.children_right[node])
        for child in () if right == LEAF else (right, node + 1):
            if leads_there[child]:
                step = branch(tree, child)
                step = above[feature] & step if feature in above else step
                stack.append((child, {**above, feature: step}))


def describe_path(conditions: Iterable[Condition]) -> str:
    """Return conditions that must all hold, as one line."""
    return " and ".join(one.line for one in in_raw_terms(conditions)) or "always"
