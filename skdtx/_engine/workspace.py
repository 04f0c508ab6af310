"""Lay a table and a sample out in the buffers that kernels work on."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from skdtx._core.sample import Sample
from skdtx._engine import layout
from skdtx._engine.jit import entry
from skdtx._engine.layout import (
    Columns,
    Counts,
    Levels,
    Medians,
    Rows,
    Sums,
    Work,
    row_of,
)
from skdtx._engine.table import Table

_LIGHTEST = 1e-60  # relative to the heaviest: products of weights must not vanish


@dataclass(frozen=True)
class Workspace:
    """The buffers that the threads of one tree share."""

    columns: Columns
    rows: Rows
    whole_weights: np.ndarray  # empty unless the weights are small whole numbers
    weight_unit: float  # what the weights were divided by
    n_classes: int  # 0 for a numeric target
    n_codes: int

    @classmethod
    def prepare(
        cls, table: Table, sample: Sample, *, reorders: bool = True
    ) -> "Workspace":
        """Drop absent rows and normalise weights. ``reorders``: keys will be moved."""
        n_rows, present = len(sample.y), sample.weight > 0
        members = np.flatnonzero(present)
        nominal = np.array([column.kind == "nominal" for column in table.schema])
        keys = np.ascontiguousarray(table.keys)
        if len(members) < n_rows:
            keys = np.empty((len(keys), len(members)), dtype=np.int64)
            _select(table.keys, present, keys)
        elif (reorders or nominal.any()) and not table.single_use:
            keys = keys.copy()

        weight, unit = sample.weight, 1.0
        if not _are_counts(weight):
            unit = weight.max()  # so equal weights become exactly 1
            weight = np.maximum(weight / unit, _LIGHTEST * present)
        n_classes = 0 if sample.classes is None else len(sample.classes)
        counted = (
            n_classes and (unit == 1.0 or weight.min() == 1.0) and _are_counts(weight)
        )
        rows = Rows(
            label=(sample.y if n_classes else np.zeros(n_rows)).astype(np.uint16),
            target=np.array(sample.y, dtype=np.float64),
            weight=np.array(weight, dtype=np.float64),
            repeats=np.array(sample.repeats, dtype=np.float64),
            centred=np.empty(n_rows),
            goes_left=np.zeros(n_rows, dtype=np.uint8),
        )
        return cls(
            Columns(keys, members, np.empty_like(members), nominal, table.tied),
            rows,
            weight.astype(np.uint32) if counted else np.empty(0, dtype=np.uint32),
            float(unit),
            n_classes,
            max(len(column.levels) for column in table.schema) + 1,
        )

    @cached_property
    def flags(self) -> np.ndarray:
        """The labels as bits, if there are two classes and no weights; else empty."""
        if self.n_classes != 2 or self.whole_weights.max(initial=0) != 1:
            return np.empty(0, dtype=np.int64)
        bits = np.packbits(self.rows.label, bitorder="little")
        return np.pad(bits, (0, -len(bits) % 8)).view("<i8").astype(np.int64)

    def new_sums(self) -> Sums:
        """Return one thread's room for sums."""
        atoms = np.zeros((2 * layout.KNOTS + 1, 2))
        return Sums._make([*np.zeros((5, self.n_classes or 3)), atoms])

    def new_work(self, impurity: Any, gain: Any, medians: Medians) -> Work:
        """Return one thread's buffers."""
        width = self.n_classes or 3
        xlogx = np.empty(0)
        if len(self.whole_weights):
            xlogx = _xlogx_table(int(self.whole_weights.sum()).bit_length())
        blocks = np.empty(len(self.columns.members) // layout.BLOCK + 1, dtype=np.int64)
        left, right = np.zeros((2, width), dtype=np.uint64)
        return Work(
            impurity,
            gain,
            self.rows,
            Counts(self.whole_weights, self.flags, blocks, xlogx, left, right),
            self.new_sums(),
            Levels(
                bounds=np.empty((self.n_codes, 2), dtype=np.int64),
                order=np.empty(self.n_codes, dtype=np.int64),
                sums=np.empty((layout.MAX_ENUMERATED, width)),
                sizes=np.empty(layout.MAX_ENUMERATED),
            ),
            medians,
        )

    def new_rules(self, min_samples_leaf: float, **fields: float) -> layout.Record:
        """Return a ``RULES`` record, with what the data decides filled in."""
        rules, n_present = new_record(layout.RULES), len(self.columns.members)
        rules["classify"] = self.n_classes > 0
        rules["unit_weights"] = np.count_nonzero(self.rows.weight == 1.0) == n_present
        rules["unit_repeats"] = (self.rows.repeats == 1.0).all()
        rules["min_leaf"] = min_samples_leaf if min_samples_leaf > 1 else 0
        for name, value in fields.items():
            rules[name] = value
        return rules

    def new_medians(self, *, needed: bool) -> Medians:
        """Return the buffers of absolute error, which threads share."""
        members = self.columns.members[: None if needed else 0]
        return Medians(
            keys=members[np.argsort(self.rows.target[members])],
            rank=np.empty(needed * len(self.rows.target), dtype=np.uint32),
            deviation=np.empty(len(members)),
            fenwick=np.empty((len(members), 2)),
            costs=np.empty((2, len(members))),
        )


def new_record(dtype: np.dtype) -> layout.Record:
    """Return a zeroed record that kernels can write to."""
    return np.zeros(1, dtype=dtype)[0]


def _are_counts(weight: np.ndarray) -> bool:
    small = weight.sum() <= max(4 * len(weight), 2**16)
    return bool(small and np.array_equal(weight, np.rint(weight)))


@lru_cache(maxsize=2)
def _xlogx_table(n_bits: int) -> np.ndarray:
    counts = np.arange(2.0**n_bits)
    return counts * np.log2(np.maximum(counts, 1.0))


@entry
def _select(keys: np.ndarray, present: np.ndarray, out: np.ndarray) -> None:
    """Copy the keys of the rows that are present, in order and without a branch."""
    for j in range(len(keys)):
        i = filled = np.uint64(0)
        while filled < np.uint64(out.shape[1]):
            out[j, filled] = keys[j, i]
            filled += np.uint64(present[row_of(keys[j, i])])
            i += np.uint64(1)
