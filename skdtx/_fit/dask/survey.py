"""The first pass: the columns, their values, the labels and the weights."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from skdtx._data.column import Column
from skdtx._data.exposure import counts_as_rates
from skdtx._data.limits import MAX_CLASSES, check_rows
from skdtx._data.monotonic import constrained_columns
from skdtx._data.repeats import weight_reading
from skdtx._data.sample import read_weights
from skdtx._data.schema import Reads, Schema, learn_columns
from skdtx._data.warnings import held_warnings, warn
from skdtx._fit.dask import fingerprints
from skdtx._fit.dask.fingerprints import Checksums
from skdtx._fit.dask.partitions import Partitions, Rows, converts_objects, example_rows
from skdtx._fit.dask.sketches import Sketch
from skdtx._target import Numbers, Target
from skdtx._target.sums import Summing

_CLOCK = r"\d\d?:\d\d:\d\d[-+.:\d]*"
# How Python prints booleans, dates and durations.
_PRINTED = re.compile(
    rf"True|False|\d{{4}}-\d\d-\d\d( {_CLOCK})?|(-?\d+ days?,? \+?)?{_CLOCK}"
)
_CONVERTED = (
    "Dask turns a column of Python objects into text, unless the setting "
    "'dataframe.convert-string' is False when the frame is made."
)
_NO_VALUES = Sketch(np.empty(0), np.empty(0), False)
_NO_KEYS = np.empty((0, 3), np.uint64)


class Questions(NamedTuple):
    """What a survey is to find out."""

    categorical_features: Any
    weight_kind: str
    read_y: Callable[..., tuple[np.ndarray, np.ndarray]]  # as `Target.read_part`
    room: int  # in a sketch
    reads: Reads | None = None
    ordered: Callable[[list[str]], list[bool]] | None = None


@dataclass(frozen=True)
class Survey:
    """What some partitions hold. A row of weight zero brings only its categories."""

    schema: Schema
    filled: np.ndarray  # by column: whether any cell is not missing
    sketches: list[Sketch]  # of a nominal column, only `has_missing` counts
    sketches_by_weight: list[Sketch]  # the same, were weights to count rows
    labels: np.ndarray  # distinct; cut short once they are too many for classes
    numbers: Sketch  # of a target that may be numeric
    n_rows: int  # that are present
    weighted: bool
    exposed: bool
    weight: float  # before any exposure
    lightest: float  # after it
    heaviest: float
    counted: bool  # weights are frequencies
    keys: np.ndarray  # of some rows, if they are to show whether this is so
    exposures: tuple[float, float]  # the least and the most
    checksums: dict[int, Checksums]  # by partition
    warnings: list[str]  # of the partition that has most

    def __sizeof__(self) -> int:
        sketches = *self.sketches, *self.sketches_by_weight, self.numbers
        sizes = (sketch.values.nbytes + sketch.sizes.nbytes for sketch in sketches)
        return sum(sizes) + self.keys.nbytes

    def summing(self, target: Target) -> Summing:
        """Check the target, and return how its rows are to be added up."""
        # Relative weights count as exposure.
        spans = self.exposures if self.counted else (self.lightest, self.heaviest)
        return target.summing(self.labels, self.numbers.values, spans)

    @property
    def size(self) -> float:
        """The number of observations."""
        return self.weight if self.counted else self.n_rows

    @property
    def sized_sketches(self) -> list[Sketch]:
        """The sketches whose sizes are numbers of observations."""
        return self.sketches_by_weight if self.counted else self.sketches


def declare_columns(estimator: Any, X: Any) -> Schema:
    """Note the columns on an estimator, and return what their types alone say."""
    rows, listed = example_rows(X), estimator.categorical_features
    with held_warnings():  # the rows are made up
        ordered = constrained_columns(estimator)
        schema = learn_columns(estimator, rows, listed, ordered=ordered)[1]
    # Objects may turn out to be anything. An ordinal column suits every setting.
    return tuple(
        Column(column.name, "ordinal") if dtype == np.dtype(object) else column
        for column, dtype in zip(schema, X.dtypes, strict=True)
    )


def take_survey(partitions: Partitions, questions: Questions) -> Survey:
    """Read every partition, and refuse what a fit in memory would."""
    merge = partial(_join, room=questions.room)
    survey = partitions.reduce(_survey, questions, merge, "Reading the columns")
    if survey is None:
        raise ValueError("X needs at least one row, but all its partitions are empty.")
    if not survey.weight:
        raise ValueError(
            "sample_weight or exposure leaves every weight at zero: no row is left."
        )
    for column, dtype in zip(survey.schema, partitions.dtypes, strict=True):
        if not questions.reads or questions.reads(column):
            _refuse_converted(column, dtype)
    for message in survey.warnings:
        numbers = "nearly all numbers" in message and converts_objects()
        warn(f"{message} {_CONVERTED}" if numbers else message)
    check_rows(survey.n_rows)
    if len(survey.keys):
        x, y, present = survey.keys.T
        counted = weight_reading("auto", present, x, y) == "frequency"
        return replace(survey, counted=counted)
    return survey


def _refuse_converted(column: Column, dtype: Any) -> None:
    """Refuse text that Dask may have made of booleans, dates or durations."""
    text = isinstance(dtype, pd.StringDtype) and column.levels and converts_objects()
    if text and all(map(_PRINTED.fullmatch, column.levels)):
        raise ValueError(
            f"Column {column.name!r} is text such as {column.levels[0]!r}. "
            f"{_CONVERTED} Set it so, or give the column its own type, with astype: "
            "'boolean', a date or a duration, or else 'category'."
        )


def present_rows(rows: Rows) -> tuple[Any, np.ndarray | None, np.ndarray | None]:
    """Return the index of the rows that weigh, and any weights and exposures."""
    given, n_rows = rows.sample_weight, len(rows.X)
    if given is None and rows.exposure is None:
        return slice(None), None, None
    absent = given is not None and (given == 0).to_numpy(bool, na_value=False).all()
    if not n_rows or absent:
        none = np.empty(0)
        return slice(0), none, None if rows.exposure is None else none
    weight = read_weights(given, n_rows)
    if rows.exposure is None:
        index = slice(None) if weight.all() else weight > 0
        return index, weight[index], None
    counts = Numbers().read(rows.y, None, n_rows)
    exposure = counts_as_rates(counts, rows.exposure).weight
    index = weight * exposure > 0
    return index, weight[index], exposure[index]


def _survey(rows: Rows, questions: Questions) -> Survey | None:
    if not len(rows.X):
        return None
    with held_warnings() as warnings:
        values, schema = learn_columns(
            None,
            rows.X,
            questions.categorical_features,
            reads=questions.reads,
            ordered=questions.ordered,
        )
    index, weight, exposure = present_rows(rows)
    given = None if rows.sample_weight is None else weight
    counted = given is not None and (
        questions.weight_kind == "frequency"
        or (questions.weight_kind == "auto" and not (given % 1).any())
    )
    exposed = weight if weight is None or exposure is None else weight * exposure

    filled = rows.X.notna().any().to_numpy()
    cells = list(map(fingerprints.portable, schema, values.T))
    checksums = np.array(list(map(fingerprints.checksum, cells)))
    in_doubt = counted and questions.weight_kind == "auto"
    # A column of missing cells may be taken for one of a kind that is not read.
    read = ~filled | [not questions.reads or questions.reads(own) for own in schema]

    def sketch(weight: np.ndarray | None) -> list[Sketch]:
        return [
            Sketch.of(own[index], weight, questions.room) if wanted else _NO_VALUES
            for own, wanted in zip(values.T, read, strict=True)
        ]

    labels, numbers = questions.read_y(rows.y, index, exposure)
    return Survey(
        schema,
        filled,
        sketch(None),
        sketch(weight) if counted else [],
        labels,
        Sketch.of(numbers, exposed, questions.room),
        n_rows=len(numbers),
        weighted=weight is not None,
        exposed=rows.exposure is not None,
        weight=len(values) if weight is None else weight.sum(),
        lightest=1.0 if exposed is None else exposed.min(initial=np.inf),
        heaviest=1.0 if exposed is None else exposed.max(initial=0.0),
        counted=counted,
        keys=fingerprints.keys_of(rows, cells) if in_doubt else _NO_KEYS,
        exposures=(1.0, 1.0)
        if exposure is None
        else (exposure.min(initial=np.inf), exposure.max(initial=0.0)),
        checksums={
            rows.number: Checksums(fingerprints.target_checksums(rows), checksums)
        },
        warnings=warnings,
    )


def _join(*found: Survey | None, room: int) -> Survey | None:
    if not (surveys := [survey for survey in found if survey is not None]):
        return None

    def sketches(name: str) -> list[Sketch]:
        columns = zip(*(getattr(survey, name) for survey in surveys), strict=True)
        return [Sketch.join(list(column), room) for column in columns]

    filled = np.array([survey.filled for survey in surveys])
    columns = zip(*(survey.schema for survey in surveys), strict=True)
    labels = [survey.labels for survey in surveys if len(survey.labels)]
    counted = all(survey.counted for survey in surveys)
    least, most = zip(*(survey.exposures for survey in surveys), strict=True)
    return Survey(
        tuple(map(_join_columns, columns, filled.T)),
        np.logical_or.reduce(filled),
        sketches("sketches"),
        sketches("sketches_by_weight") if counted else [],
        pd.unique(np.concatenate(labels or [np.empty(0)]))[: MAX_CLASSES + 1],
        Sketch.join([survey.numbers for survey in surveys], room),
        n_rows=sum(survey.n_rows for survey in surveys),
        weighted=surveys[0].weighted,
        exposed=surveys[0].exposed,
        weight=sum(survey.weight for survey in surveys),
        lightest=min(survey.lightest for survey in surveys),
        heaviest=max(survey.heaviest for survey in surveys),
        counted=counted,
        keys=fingerprints.joined_keys([survey.keys for survey in surveys])
        if counted
        else _NO_KEYS,
        exposures=(min(least), max(most)),
        checksums={k: v for survey in surveys for k, v in survey.checksums.items()},
        warnings=max((survey.warnings for survey in surveys), key=len),
    )


def _join_columns(readings: tuple[Column, ...], filled: np.ndarray) -> Column:
    """Return one column, given how partitions read it. Missing cells have no say."""
    first, *others = [readings[i] for i in np.flatnonzero(filled)] or readings[:1]
    for other in others:
        if other.kind != first.kind:
            raise ValueError(
                f"Column {first.name!r} is of kind {first.kind!r} in one partition and "
                f"{other.kind!r} in another. Give it one type, with astype."
            )
        if first.kind == "ordinal" and other.levels != first.levels:
            raise ValueError(
                f"The ordered categories of column {first.name!r} differ between "
                "partitions. Give it one CategoricalDtype, with astype."
            )
    if first.kind != "nominal" or all(other == first for other in others):
        return first
    levels = [level for column in (first, *others) for level in column.levels]
    cells = np.fromiter(levels, dtype=object)
    return replace(first, levels=Column.learn(first.name, cells, True)[0].levels)
