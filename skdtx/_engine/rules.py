"""How a tree grows, and the kernels that follow from that."""

from dataclasses import dataclass
from functools import lru_cache

from skdtx._core.sample import Sample
from skdtx._engine import building, nodes
from skdtx._engine.builtin_criteria import (
    ABSOLUTE_ERROR,
    ENTROPY,
    GINI,
    SQUARED_ERROR,
    as_concave,
)
from skdtx._engine.criterion import Criterion, compile_criterion
from skdtx._engine.evidence.setup import evidence_steps
from skdtx._engine.layout import Steps
from skdtx._engine.search import (
    columns,
    commonest,
    counted,
    entropy,
    medians,
    sides,
    sparse,
    subsets,
    sweeps,
)


@dataclass(frozen=True)
class GrowthRules:
    """How a tree grows. Sizes are in repeats (see ``Sample``)."""

    criterion: Criterion
    by_pchance: bool = False  # columns compete by corrected pchance, not by gain
    textbook: bool = False  # record the textbook pchance, not the corrected one
    stop_above: float = 1.0  # a hint: splits of a higher pchance need not be grown
    max_depth: int | None = None
    min_samples_split: float = 2
    min_samples_leaf: float = 1
    max_features: int | None = None


_ALWAYS = {
    "open_node": building.open_node,
    "search_columns": columns.search_columns,
    "mark_sides": sides.mark_sides,
    "split_node": building.split_node,
}
_BY_TARGET = {
    "classification": {"describe": nodes.describe_classes},
    "regression": {"describe": nodes.describe_numbers},
}
_BY_CRITERION = {
    None: {"sweep": sweeps.sweep_any},
    ENTROPY: {"sweep": entropy.sweep_entropy},
    GINI: {"sweep": sweeps.sweep_gini},
    SQUARED_ERROR: {"sweep": sweeps.sweep_squared_error},
    ABSOLUTE_ERROR: {
        "sweep": medians.sweep_medians,
        "describe_rows": medians.describe_median,
    },
}
_BY_NEED = {
    "whole entropy": {"sweep": entropy.sweep_whole_entropy},
    "counting": {"count_columns": counted.count_columns},
    "presorted": {"partition_keys": nodes.partition_keys},
    "nominal": {"search_subsets": subsets.search_subsets},
    "enumeration": {"best_subset": subsets.best_subset},
    "commonest": {"merge_commonest": commonest.merge_commonest},
    "sparse": {
        "list_stored_columns": sparse.list_stored_columns,
        "gather_sparse": sparse.gather_sparse,
    },
}


def steps_for(criterion: Criterion, sample: Sample, needs: tuple[str, ...]) -> Steps:
    """Return the kernels of a fit. Only these are compiled, or loaded."""
    steps = _engine_steps(criterion.task, as_concave(criterion), needs)
    tests = evidence_steps(sample.classes is not None, sample)
    return Steps().copy_from(steps).update(**tests, **compile_criterion(criterion))


@lru_cache
def _engine_steps(task: str, usual: Criterion | None, needs: tuple[str, ...]) -> Steps:
    chosen = _ALWAYS | _BY_TARGET[task] | _BY_CRITERION[usual]
    for need in needs:
        chosen |= _BY_NEED[need]
    return Steps(**chosen)
