"""How surprising a child's mean is, judged by the node's own distribution of scores.

The mean of ``n`` draws reaches ``m`` with a chance of about ``exp(-n I(m))``, where
``I`` is Cramér's rate function. Unlike normal theory, that holds for skewed targets.
"""

import math

import numpy as np

from skdtx._engine.compiling import inlined, vectorized
from skdtx._engine.evidence.layout import KNOTS
from skdtx._engine.evidence.scores import score
from skdtx._engine.exponential import exp_below_zero
from skdtx._engine.intrinsics import add_pair
from skdtx._engine.layout import Workspace
from skdtx._engine.structs import Floats, Int32s

# `Workspace.histogram` holds the points, their probabilities, and room to add them up.
N_POINTS = 2 * KNOTS + 1
CHUNK = 256
_COPIES = 4  # of the sums, so that no addition waits for the one before
_SUMS = 2 * N_POINTS
HISTOGRAM_SIZE = _SUMS * (1 + _COPIES) + CHUNK


@inlined
def make_histogram(work: Workspace) -> None:
    """Reduce a node's scores to a few points, so that a rate costs no pass.

    Knots are dense near the mean. Sharing a row between the knots beside it keeps
    the mean and can only spread the distribution, so it errs on the side of caution.
    """
    node, entries, points = work.node, work.entries, work.histogram
    sums, outer, cells = (
        points[_SUMS:],
        points[_SUMS * (1 + _COPIES) :],
        work.spare_rows,
    )
    many = node.stop - node.start > CHUNK
    for start in range(node.start, node.stop, CHUNK):
        size, weights = min(node.stop - start, CHUNK), entries.weight[start:]
        _place(work, entries.deviation[start:], size, cells, outer)
        for i in range(size):
            share, copy = weights[i] * outer[i], i & (_COPIES - 1) * many
            add_pair(sums, copy * _SUMS + cells[i], weights[i] - share, share)
    if many:
        for copy in range(1, _COPIES):
            for i in range(_SUMS):
                sums[i] += sums[copy * _SUMS + i]
                sums[copy * _SUMS + i] = 0.0

    # The cells of a side run outwards from the mean, so the lower side is read back.
    n, low, high = 0, sums, sums[2 * KNOTS :]
    for knot in range(-KNOTS, KNOTS + 1):
        side, step = (low, -2 * knot) if knot < 0 else (high, 2 * knot)
        weight = side[step] if abs(knot) < KNOTS else 0.0
        weight += side[step - 1] if knot else low[0]
        reach = node.highest_score if knot > 0 else node.lowest_score
        points[n] = reach * (knot * knot / KNOTS**2)
        points[N_POINTS + n] = weight
        n += weight > 0.0
    for i in range(_SUMS):
        sums[i] = 0.0
    for i in range(n):
        points[N_POINTS + i] /= node.weight
    node.n_points = n


@vectorized
def _place(
    work: Workspace, deviation: Floats, size: int, cells: Int32s, outer: Floats
) -> None:
    """Find each row's cell between two knots, and the outer knot's share of it."""
    node = work.node
    up = KNOTS**2 / node.highest_score if node.highest_score > 0.0 else 0.0
    down = KNOTS**2 / node.lowest_score if node.lowest_score < 0.0 else 0.0
    for i in range(size):
        value = score(node, deviation[i])
        above = value > 0.0
        place = value * (up if above else down)
        place = float(KNOTS**2) if place > KNOTS**2 - 1e-9 else place
        knot = np.floor(math.sqrt(place))
        knot = KNOTS - 1.0 if knot > KNOTS - 1.0 else knot
        outer[i] = (place - knot * knot) / (2.0 * knot + 1.0)
        cells[i] = np.int32(2.0 * (knot + (KNOTS if above else 0.0)))


@inlined
def rate(mean: float, variance: float, points: Floats, n: int) -> float:
    """Return ``I(mean)``, the most of ``t mean - log E exp(t x)``, by Newton steps."""
    extreme = n - 1 if mean > 0.0 else 0
    reach = points[extreme]
    if not mean * reach > 0.0:
        return 0.0
    goal = mean / reach  # in these units the most extreme point is at 1
    if goal > 1.0 - 1e-9:
        return -math.log(points[N_POINTS + extreme])
    t, low, high, best = min(mean * reach / variance, 30.0), 0.0, math.inf, 0.0
    for _ in range(60):
        mass, first, second = _tilted_moments(points, n, 1.0 / reach, t)
        best = max(best, t * (goal - 1.0) - math.log(mass))
        slope = goal - 1.0 - first / mass
        step = slope / max(second / mass - (first / mass) ** 2, 1e-300)
        if slope * step < 1e-4 * best + 1e-14:
            return best + slope * step / 2.0
        low, high = (t, high) if slope > 0.0 else (low, t)
        t = min(t + step, 4.0 * t)
        if not low < t < high:
            t = (low + high) / 2.0
    return best


@vectorized
def _tilted_moments(
    points: Floats, n: int, unit: float, t: float
) -> tuple[float, float, float]:
    mass = first = second = 0.0
    for i in range(n):
        gap = points[i] * unit - 1.0
        tilted = points[N_POINTS + i] * exp_below_zero(t * gap)
        mass += tilted
        first += tilted * gap
        second += tilted * gap * gap
    return mass, first, second
