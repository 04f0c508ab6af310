"""The estimates of an outcome tree, as every view words and lists them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from skdtx._core.outcome import Estimate, Outcome, numbers_of
from skdtx._model.words import format_name, format_number


class Estimates(NamedTuple):
    """Each node's estimate, and the outcome that knows what they mean."""

    outcome: Outcome
    by_node: Sequence[Estimate]

    def phrases(self, node: int) -> list[str]:
        """Return what the outcome says of a node, such as ``"risk 1.5"``."""
        words = self.outcome.describe(self.by_node[node])
        return [format_name(f"{label} {_shown(v)}") for label, v in words.items()]

    def curve(self, node: int) -> np.ndarray:
        """Return the points of a node's line, of shape (n_points, 2)."""
        return np.array(self.outcome.curve(self.by_node[node]), dtype=float).T

    def numbers(self) -> dict[str, Any]:
        """Return a column for each number in the estimates."""
        return dict(pd.DataFrame(map(numbers_of, self.by_node)).items())


def _shown(value: float | str) -> str:
    return value if isinstance(value, str) else format_number(value)
