"""Warnings about text that was probably not meant as it reads."""

import re
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

_NUMBER = re.compile(r"\s*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\s*")
# Decimal commas, digit groups, and a currency or percent sign.
_STYLED_NUMBER = re.compile(r"\s*[-+]?[$€£]?\d+([.,'\s]\d+)*\s?[%€]?\s*")


def warn_if_numbers(name: str, positions: np.ndarray, distinct: Sequence[Any]) -> None:
    """Warn if a text column, given factorized, is nearly all numbers."""
    texts = [str(value) for value in distinct]
    plain = np.array([bool(_NUMBER.fullmatch(text)) for text in texts], dtype=bool)
    styled = np.array([bool(_STYLED_NUMBER.fullmatch(t)) for t in texts], dtype=bool)
    numeric = plain | styled
    if not numeric.any():
        return
    most_cells = numeric[positions[positions >= 0]].mean() >= 0.9
    few_markers = numeric.sum() >= 5 * (~numeric).sum()  # "?" may fill many cells
    if not (most_cells or (few_markers and (~numeric).sum() <= 3)):
        return
    offender = distinct[int(np.argmin(plain.astype(int) + numeric))]
    warnings.warn(
        f"Column {name!r} is nearly all numbers, but it is text (see the cell "
        f"{offender!r}), so each value is read as a category. Convert it to numbers, "
        "for example with read_csv's na_values, decimal or thousands; or give it the "
        "category type if that is what it is.",
        UserWarning,
        stacklevel=2,
    )


def warn_if_misspelt(name: str, unseen: Sequence[Any], levels: Sequence[Any]) -> None:
    """Warn if an unseen category is a known one but for case or spaces."""
    if not unseen:
        return
    known = {_folded(level): level for level in levels}
    for value in unseen:
        if _folded(value) in known:
            warnings.warn(
                f"Column {name!r} holds {value!r}, which differs from the known "
                f"category {known[_folded(value)]!r} only by case, spaces or type. "
                "It counts as unseen.",
                UserWarning,
                stacklevel=2,
            )
            return


def _folded(value: Any) -> str:
    return "".join(str(value).split()).casefold()
