"""Warnings about input that was probably not meant as it reads."""

import inspect
import re
import unicodedata
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import datetime
from itertools import islice
from numbers import Number
from typing import Any

import numpy as np
import pandas as pd

from skdtx._data.cells import Cells, as_cells
from skdtx._data.limits import has_long_integers

_NUMBER = re.compile(r"\s*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\s*")
# Decimal commas, digit groups, brackets for minus, and a currency or percent sign.
_STYLED_NUMBER = re.compile(
    r"\s*[-+'(\u2212]?[$€£]?\s?-?\d+([.,'\s]\d+)*([eE][-+]?\d+)?\s?[%€]?[-)]?\s*"
)
_DATE = re.compile(
    r"\s*(\d{4}([-/.])\d\d?\2\d\d?|\d\d?([-/.])\d\d?\3\d{4})([T ]\d\d?:.*)?\s*"
)
_FIGURE = re.compile(f"{_DATE.pattern}|{_NUMBER.pattern}|{_STYLED_NUMBER.pattern}")
# Quotes and dashes as word processors set them, and characters that have no width.
_TYPESET = str.maketrans(
    "\u2018\u2019\u201c\u201d\u2010\u2013\u2014\u2212",
    "''\"\"----",
    "\u00ad\u200b\u200c\u200d\u200e\u200f\u2060\ufeff",
)
_SLIGHTLY = "only by case, spaces, a final dot, Unicode form or type"
_SAMPLE_SIZE = 100
_MOST_MARKERS = 3  # such as "?", among numbers
_PLACEHOLDERS = {"", "?", "nan", "n/a"}
_MOST_SPELLINGS = 100  # among more values than this, some look alike by chance
_LIBRARIES = {"skdtx", "sklearn", "joblib"}
_HELD: ContextVar[list[str] | None] = ContextVar("held_warnings", default=None)


def warn(message: str) -> None:
    """Warn at the user's own line, however many library calls lie in between."""
    if (held := _HELD.get()) is not None:
        held.append(message)
        return
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").split(".")[0] in _LIBRARIES:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, UserWarning, stacklevel=level)


@contextmanager
def held_warnings() -> Iterator[list[str]]:
    """Collect this thread's messages from ``warn``, for a worker to send back."""
    held: list[str] = []
    token = _HELD.set(held)
    try:
        yield held
    finally:
        _HELD.reset(token)


def inspect_text(name: str, positions: np.ndarray, distinct: Sequence[Any]) -> None:
    """Warn if a text column, given factorized, is dates, numbers or misspelt."""
    if _has_figures(positions, distinct) and (fault := _misread(positions, distinct)):
        warn(f"Column {name!r} {fault}")
    elif twins := _twins(distinct):
        one, other = _quoted(*twins)
        warn(
            f"Column {name!r} holds both {one} and {other}, which count as two "
            "categories. Spell them alike, or give the column the category type."
        )


def inspect_integers(name: str, cells: Cells) -> None:
    """Warn if float64 merges some of a column's integers."""
    known = as_cells(cells)
    known = np.asarray(known[~pd.isna(known)])
    if pd.api.types.infer_dtype(known) != "integer" or not has_long_integers(known):
        return
    if len(pd.unique(known)) > len(pd.unique(known.astype(np.float64))):
        warn(
            f"Column {name!r} holds integers of 16 digits or more, and some differ too "
            "little to be told apart. Subtract an offset, or give it the category type."
        )


def inspect_labels(classes: np.ndarray) -> None:
    """Warn if two classes look like one, or a class like a missing value."""
    labels = [label for label in classes.tolist() if isinstance(label, str)]
    if twins := _twins(labels):
        one, other = _quoted(*twins)
        warn(
            f"y holds both {one} and {other}, which count as two classes. "
            "Spell them alike if they are one."
        )
    elif blanks := [text for text in labels if text.strip().lower() in _PLACEHOLDERS]:
        warn(
            f"y holds the label {blanks[0]!r}, which counts as a class. If it marks a "
            "missing label, drop those rows."
        )


def spellings(values: Iterable[Any]) -> dict[str, Any]:
    """Return values by their text, less its case, spaces, final dot and the like."""
    return {_folded(value): value for value in values}


def of_another_form(unseen: Sequence[Any], levels: Iterable[Any]) -> list[Any]:
    """Return some of the unseen values that no category could equal, by its type."""
    forms = set(map(_form, islice(levels, _SAMPLE_SIZE)))
    return [value for value in unseen[:_SAMPLE_SIZE] if _form(value) not in forms]


def inspect_unseen(
    name: str, unseen: Sequence[Any], known: dict[str, Any], n_cells: int
) -> None:
    """Warn if unseen categories look like known ones in another spelling or form.

    ``known`` is the ``spellings`` of the categories of fit. ``n_cells`` counts the
    cells that hold the unseen ones if no cell holds any other, and is otherwise zero.
    """
    if pair := _near_miss(unseen, known):
        warn(
            f"Column {name!r} holds {pair[0]}, which differs from the known category "
            f"{pair[1]} {_SLIGHTLY}. It counts as unseen."
        )
        return
    odd = of_another_form(unseen, known.values())
    # Names and identifiers are all new as well, but they do not repeat.
    recoded = len(unseen) > 1 and n_cells >= 5 * len(unseen)
    if odd or recoded:
        warn(
            f"Column {name!r} held categories such as {next(iter(known.values()))!r} "
            f"in fit, but now holds {(odd or unseen)[0]!r}, which counts as unseen. "
            "Prepare the column as it was prepared for fit."
        )


def warn_if_mislabelled(y: Any, classes: np.ndarray) -> None:
    """Warn if a label to be scored is a known class but for its spelling."""
    known = classes.tolist()
    unseen = set(pd.unique(np.asarray(y).ravel()).tolist()).difference(known)
    if pair := _near_miss(sorted(unseen, key=str), spellings(known)):
        warn(
            f"y holds {pair[0]}, which differs from the class {pair[1]} {_SLIGHTLY}. "
            "Its rows count as misclassified."
        )


def _has_figures(positions: np.ndarray, distinct: Sequence[Any]) -> bool:
    """Say, from a sample, whether ``_misread`` could find numbers or dates."""
    if len(distinct) > _SAMPLE_SIZE:
        known = positions[positions >= 0]
        sample = known[:: len(known) // _SAMPLE_SIZE].tolist()
        distinct = [*distinct[: _MOST_MARKERS + 1], *(distinct[i] for i in sample)]
    return any(map(_FIGURE.fullmatch, map(str, distinct)))


def _misread(positions: np.ndarray, distinct: Sequence[Any]) -> str | None:
    """Say what is wrong with a text column that is nearly all dates or numbers."""
    texts = [str(value) for value in distinct]
    counts = np.bincount(positions + 1)[1:]
    dates, plain = _matches(_DATE, texts), _matches(_NUMBER, texts)
    numeric = plain | _matches(_STYLED_NUMBER, texts)
    if _nearly_all(dates, counts):
        return (
            f"is dates written as text (see the cell {texts[int(dates.argmax())]!r}), "
            "so each is read as a category. Convert it with pandas.to_datetime, or "
            "give it the category type."
        )
    if _nearly_all(numeric, counts):
        offender = distinct[int(np.argmin(plain.astype(int) + numeric))]
        return (
            f"is nearly all numbers, but it is text (see the cell {offender!r}), so "
            "each value is read as a category. Convert it to numbers, for example with "
            "read_csv's na_values, decimal or thousands; or give it the category type "
            "if that is what it is."
        )
    return None


def _matches(pattern: re.Pattern[str], texts: list[str]) -> np.ndarray:
    return np.array([bool(pattern.fullmatch(text)) for text in texts], dtype=bool)


def _nearly_all(matches: np.ndarray, counts: np.ndarray) -> bool:
    """Say whether most cells match, or all but a few markers, which may fill many."""
    n_others = np.count_nonzero(~matches)
    few_markers = n_others <= _MOST_MARKERS and matches.sum() >= 5 * n_others
    most_cells = counts[matches].sum() >= 0.9 * counts.sum()
    return bool(matches.any() and (few_markers or most_cells))


def _form(value: Any) -> Any:
    """Return what is shared by all the values that could equal this one."""
    if isinstance(value, datetime):
        return datetime, value.tzinfo is None
    if isinstance(value, Number) and not isinstance(value, bool):
        return Number
    return type(value)


def _as_seen(text: str) -> str:
    """Return one spelling for all the ways in which Unicode can write some text."""
    if text.isascii():
        return text
    return unicodedata.normalize("NFKC", text).translate(_TYPESET)


def _folded(value: Any) -> str:
    if isinstance(value, float) and not value.is_integer():
        return f"{value:.7g}"  # as much as float32 keeps
    return "".join(_as_seen(str(value)).split()).casefold().removesuffix(".")


def _quoted(one: Any, other: Any) -> tuple[str, str]:
    """Quote two values, with escapes if they would look the same without."""
    quote = ascii if _as_seen(str(one)) == _as_seen(str(other)) else repr
    return quote(one), quote(other)


def _near_miss(unseen: Sequence[Any], known: dict[str, Any]) -> tuple[str, str] | None:
    """Quote the first unseen value that is nearly a known one, and that one."""
    few = len(known) <= _MOST_SPELLINGS
    for value in unseen:
        twin = known.get(_folded(value))
        # Among many names, De Witt and DeWitt are two.
        if twin is not None and (few or _count_words(value) == _count_words(twin)):
            return _quoted(value, twin)
    return None


def _count_words(value: Any) -> int:
    return len(_as_seen(str(value)).split())


def _twins(values: Sequence[Any]) -> tuple[Any, Any] | None:
    """Return two spellings of one value. Letter codes, such as a and A, may differ."""
    few, text = len(values) <= _MOST_SPELLINGS, "\0".join(map(str, values))
    if text.isascii():  # a quick look at all of them, which blurs more than is needed
        bare = "".join(text.lower().replace(".", "").split()).split("\0") if few else []
        if len(set(bare)) == len(bare):
            return None
    seen: dict[str, Any] = {}
    for value in values:
        key = _as_seen(str(value))
        if few and len(key := key.strip()) > 1:
            key = _folded(key)
        if key in seen:
            return seen[key], value
        seen[key] = value
    return None
