"""Warnings about input that was probably not meant as it reads."""

import inspect
import re
import warnings
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from skdtx._core.limits import has_long_integers

_NUMBER = re.compile(r"\s*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\s*")
# Decimal commas, digit groups, brackets for minus, and a currency or percent sign.
_STYLED_NUMBER = re.compile(
    r"\s*[-+'(\u2212]?[$€£]?\s?-?\d+([.,'\s]\d+)*([eE][-+]?\d+)?\s?[%€]?[-)]?\s*"
)
_DATE = re.compile(
    r"\s*(\d{4}([-/.])\d\d?\2\d\d?|\d\d?([-/.])\d\d?\3\d{4})([T ]\d\d?:.*)?\s*"
)
_PLACEHOLDERS = {"", "?", "nan", "n/a"}
_MOST_SPELLINGS = 100  # among more values than this, some look alike by chance
_LIBRARIES = {"skdtx", "sklearn", "joblib"}


def warn(message: str) -> None:
    """Warn at the user's own line, however many library calls lie in between."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").split(".")[0] in _LIBRARIES:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, UserWarning, stacklevel=level)


def inspect_text(name: str, positions: np.ndarray, distinct: Sequence[Any]) -> None:
    """Warn if a text column, given factorized, is dates, numbers or misspelt."""
    texts = [str(value) for value in distinct]
    counts = np.bincount(positions[positions >= 0], minlength=len(texts))
    dates, plain = _matches(_DATE, texts), _matches(_NUMBER, texts)
    numeric = plain | _matches(_STYLED_NUMBER, texts)
    if _nearly_all(dates, counts):
        warn(
            f"Column {name!r} is dates written as text (see the cell "
            f"{texts[int(dates.argmax())]!r}), so each is read as a category. Convert "
            "it with pandas.to_datetime, or give it the category type."
        )
    elif _nearly_all(numeric, counts):
        offender = distinct[int(np.argmin(plain.astype(int) + numeric))]
        warn(
            f"Column {name!r} is nearly all numbers, but it is text (see the cell "
            f"{offender!r}), so each value is read as a category. Convert it to "
            "numbers, for example with read_csv's na_values, decimal or thousands; or "
            "give it the category type if that is what it is."
        )
    elif twins := _twins(distinct):
        warn(
            f"Column {name!r} holds both {twins[0]!r} and {twins[1]!r}, which count as "
            "two categories. Spell them alike, or give the column the category type."
        )


def inspect_integers(name: str, cells: pd.Series) -> None:
    """Warn if float64 merges some of a column's integers."""
    known = cells.dropna()
    if has_long_integers(known) and known.nunique() > len(np.unique(np.float64(known))):
        warn(
            f"Column {name!r} holds integers of 16 digits or more, and some differ too "
            "little to be told apart. Subtract an offset, or give it the category type."
        )


def inspect_labels(classes: np.ndarray) -> None:
    """Warn if two classes look like one, or a class like a missing value."""
    labels = [label for label in classes.tolist() if isinstance(label, str)]
    if twins := _twins(labels):
        warn(
            f"y holds both {twins[0]!r} and {twins[1]!r}, which count as two classes. "
            "Spell them alike if they are one."
        )
    elif blanks := [text for text in labels if text.strip().lower() in _PLACEHOLDERS]:
        warn(
            f"y holds the label {blanks[0]!r}, which counts as a class. If it marks a "
            "missing label, drop those rows."
        )


def spellings(values: Iterable[Any]) -> dict[str, Any]:
    """Return values by their text, less its case, spaces and final dot."""
    return {_folded(value): value for value in values}


def warn_if_misspelt(name: str, unseen: Sequence[Any], known: dict[str, Any]) -> None:
    """Warn if an unseen category is among the ``spellings`` of the known ones."""
    if pair := _near_miss(unseen, known):
        warn(
            f"Column {name!r} holds {pair[0]!r}, which differs from the known category "
            f"{pair[1]!r} only by case, spaces, a final dot or type. It counts as "
            "unseen."
        )


def warn_if_mislabelled(y: Any, classes: np.ndarray) -> None:
    """Warn if a label to be scored is a known class but for its spelling."""
    known = classes.tolist()
    unseen = set(pd.unique(np.asarray(y).ravel()).tolist()).difference(known)
    if pair := _near_miss(sorted(unseen, key=str), spellings(known)):
        warn(
            f"y holds {pair[0]!r}, which differs from the class {pair[1]!r} only by "
            "case, spaces, a final dot or type. Its rows count as misclassified."
        )


def inspect_frame(frame: pd.DataFrame) -> None:
    """Warn if a frame shows the marks of a file that was read the wrong way."""
    first, top = frame.columns[0], frame.iloc[:20, 0]
    if first in ("Unnamed: 0", "") and frame.iloc[:, 0].is_unique:
        warn(
            f"Column {first!r} looks like a saved index, and the order of the rows may "
            "give the target away. Drop it, or read the file with index_col=0."
        )
    elif frame.shape[1] == 1 and (separator := _separator(top)):
        warn(
            f"X has the single column {first!r}, whose cells hold {separator!r} (see "
            f"{top.iloc[0]!r}). Was the file read with the wrong sep?"
        )
    elif _names_are_cells(frame):
        warn(
            f"The column names {frame.columns[:3].tolist()} look like a row of data. "
            "If the file has no header, read it with header=None."
        )


def _matches(pattern: re.Pattern[str], texts: list[str]) -> np.ndarray:
    return np.array([bool(pattern.fullmatch(text)) for text in texts], dtype=bool)


def _nearly_all(matches: np.ndarray, counts: np.ndarray) -> bool:
    """Say whether most cells match, or all but a few markers, which may fill many."""
    n_others = np.count_nonzero(~matches)
    few_markers = n_others <= 3 and matches.sum() >= 5 * n_others
    most_cells = counts[matches].sum() >= 0.9 * counts.sum()
    return bool(matches.any() and (few_markers or most_cells))


def _folded(value: Any) -> str:
    return "".join(str(value).split()).casefold().removesuffix(".")


def _near_miss(unseen: Sequence[Any], known: dict[str, Any]) -> tuple[Any, Any] | None:
    pairs = ((v, known[_folded(v)]) for v in unseen if _folded(v) in known)
    return next(pairs, None)


def _twins(values: Sequence[Any]) -> tuple[Any, Any] | None:
    """Return two spellings of one value. Letter codes, such as a and A, may differ."""
    seen: dict[str, Any] = {}
    for value in values if len(values) <= _MOST_SPELLINGS else ():
        text = str(value).strip()
        key = _folded(text) if len(text) > 1 else text
        if key in seen:
            return seen[key], value
        seen[key] = value
    return None


def _separator(cells: pd.Series) -> str | None:
    """Return a separator that parts each cell into three or more, if there is one."""
    if len(cells) < 2 or not all(isinstance(cell, str) for cell in cells):
        return None
    found = (sep for sep in ";\t|," if all(cell.count(sep) > 1 for cell in cells))
    return next(found, None)


def _names_are_cells(frame: pd.DataFrame) -> bool:
    """Say whether most columns are named by a value that they could hold."""
    names = frame.columns.tolist()
    if len(names) < 2 or not all(isinstance(name, str) for name in names):
        return False
    numbers = [float(name) if _NUMBER.fullmatch(name) else np.nan for name in names]
    steps = np.diff([number for number in numbers if number == number])
    if 2 * len(steps) >= len(names) and (steps > 0).all():
        return False  # years, wavelengths or positions
    misses = 0
    for number, (name, cells) in zip(numbers, frame.items(), strict=True):
        if cells.dtype.kind in "fiu":
            known = cells.dropna() if number == number else cells[:0]
            misses += not (len(known) and known.min() <= number <= known.max())
        else:
            misses += name not in map(str, cells.iloc[:1000])
        if misses > len(names) / 4:
            return False
    return True
