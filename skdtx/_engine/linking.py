"""Put the growth kernel together from the parts that a fit needs.

The criterion, the sweep and the search for subsets reach the kernel as pointers to
functions. So it is compiled once, and each part only when a fit first needs it.
"""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numba
from numba import types

from skdtx._engine import layout, sweeps
from skdtx._engine.builder import build_nodes
from skdtx._engine.criterion import GAIN, IMPURITY
from skdtx._engine.flags import sweep_flags
from skdtx._engine.jit import collector_paused, plugged
from skdtx._engine.medians import sweep_medians
from skdtx._engine.subsets import search_subset
from skdtx._engine.workspace import Workspace

_FLOATS, _GRID, _KEYS = types.float64[::1], types.float64[:, ::1], types.int64[::1]
_FLAGS, _SMALL, _LARGE = types.bool_[::1], types.uint32[::1], types.uint64[::1]
_NODE, _RULES, _CUT, _TASK, _RESULT, _PROGRESS = map(
    numba.from_dtype,
    (
        layout.NODE,
        layout.RULES,
        layout.CUT,
        layout.TASK,
        layout.RESULT,
        layout.PROGRESS,
    ),
)


def _tuple(kind: type, *fields: types.Type) -> types.Type:
    return types.NamedTuple(fields, kind)


_COLUMNS = _tuple(layout.Columns, types.int64[:, ::1], _KEYS, _KEYS, _FLAGS, _FLAGS)
_OUTPUT = _tuple(layout.Output, _RESULT[::1], _GRID, types.int32[::1])
_WORK = _tuple(
    layout.Work,
    IMPURITY,
    GAIN,
    _tuple(layout.Rows, types.uint16[::1], *[_FLOATS] * 4, types.uint8[::1]),
    _tuple(layout.Counts, _SMALL, _KEYS, _KEYS, _FLOATS, _LARGE, _LARGE),
    _tuple(layout.Sums, *[_FLOATS] * 5, _GRID),
    _tuple(layout.Levels, types.int64[:, ::1], _KEYS, _GRID, _FLOATS),
    _tuple(layout.Medians, _KEYS, _SMALL, _FLOATS, _GRID, _GRID),
)
_CONTEXT = types.CPointer(_WORK), _NODE, _RULES
_GAIN_AND_HEAD = types.Tuple([types.float64, types.int64])
_SWEEP = types.FunctionType(_GAIN_AND_HEAD(_KEYS, types.int64, types.int64, *_CONTEXT))
_SEARCH = types.FunctionType(types.none(_SWEEP, _KEYS, _KEYS, *_CONTEXT, _CUT))


def growth_kernel(space: Workspace, sweep: int) -> Callable[..., None]:
    """Return ``build_nodes``, with its first two arguments filled in."""
    search = search_subset if space.columns.nominal.any() else _no_subsets
    return _linked(_choose_sweep(space, sweep), search)


def _choose_sweep(space: Workspace, sweep: int) -> Any:
    if sweep == layout.ENTROPY:
        if not len(space.whole_weights):
            return sweeps.sweep_entropy
        return sweep_flags if len(space.flags) else sweeps.sweep_counts
    if sweep == layout.GINI and space.n_classes > 2:
        return sweeps.sweep_gini
    others = {
        layout.GENERIC: sweeps.sweep_generic,
        layout.ABSOLUTE_ERROR: sweep_medians,
    }
    return others.get(sweep, sweeps.sweep_means)


@plugged
def _no_subsets(
    sweep: Any, keys: Any, spare: Any, room: Any, node: Any, rules: Any, cut: Any
) -> None:
    """Stand in for ``search_subset`` where no column is nominal."""


@cache
@collector_paused()
def _linked(sweep: Any, search: Any) -> Callable[..., None]:
    sweep.compile(_SWEEP.signature)
    search.compile(_SEARCH.signature)
    buffers = _COLUMNS, _WORK, _NODE, _RULES, _CUT[::1], _TASK[::1], _OUTPUT, _PROGRESS
    kernel = build_nodes.compile((_SWEEP, _SEARCH, *buffers, types.int64))
    return partial(kernel, sweep, search)
