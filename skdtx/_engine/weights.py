"""A sample's weights, on the scale that the kernels work in."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from skdtx._core.sample import Sample

_LIGHTEST = 1e-60  # relative to the heaviest: products of weights must not vanish


class WeightKind(NamedTuple):
    """What is special about some weights. It decides the layout of a workspace."""

    unit_weights: bool
    unit_repeats: bool
    repeats_are_weights: bool
    whole: bool  # they are small whole numbers


class Weights(NamedTuple):
    """Weights that are small whole numbers, or else at most 1."""

    weight: np.ndarray
    repeats: np.ndarray
    kind: WeightKind
    unit: float  # what they were divided by
    lightest: float  # at most that of any row that is present
    total: float

    @classmethod
    def of(cls, sample: Sample) -> "Weights":
        """Rescale a sample's weights."""
        weight, repeats = map(np.ascontiguousarray, (sample.weight, sample.repeats))
        unit_repeats = bool((repeats == 1.0).all())
        if (weight == 1.0).all():
            kind = WeightKind(True, unit_repeats, unit_repeats, True)
            return cls(weight, repeats, kind, 1.0, 1.0, len(weight))
        unit, lightest = 1.0, 1.0
        if not (whole := _are_counts(weight)):
            present = weight > 0
            unit = weight.max()  # so equal weights become exactly 1
            weight = np.maximum(weight / unit, _LIGHTEST * present)
            lightest = weight.min(where=present, initial=1.0)
            whole = lightest == 1.0
        unit_weights = bool(whole and weight.max() == 1.0)
        same = (
            unit_weights
            if unit_repeats
            else np.array_equal(weight, repeats * (weight > 0))
        )
        kind = WeightKind(unit_weights, unit_repeats, same, bool(whole))
        return cls(weight, repeats, kind, float(unit), lightest, weight.sum())


def _are_counts(weight: np.ndarray) -> bool:
    small = weight.sum() <= max(4 * len(weight), 2**16)
    return bool(small and (weight == np.rint(weight)).all())


@lru_cache(maxsize=2)
def xlogx_table(n_bits: int) -> np.ndarray:
    """Return ``k log2(k)`` for each count of so many bits."""
    table = np.arange(2.0**n_bits)
    table[1:] *= np.log2(table[1:])
    return table
