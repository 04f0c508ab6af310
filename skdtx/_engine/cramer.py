"""How surprising a child's mean is, judged by the node's own distribution of targets.

The mean of ``n`` draws reaches ``m`` with a chance of about ``exp(-n I(m))``, where
``I`` is Cramér's rate function. Unlike normal theory, that holds for skewed targets.
"""

import math

import numpy as np

from skdtx._engine.jit import kernel
from skdtx._engine.layout import KNOTS, Record, Rows, row_of
from skdtx._engine.nodes import weight_of


@kernel
def summarise(
    members: np.ndarray, rows: Rows, node: Record, rules: Record, atoms: np.ndarray
) -> None:
    """Reduce a node's deviations to a few atoms, so that a rate costs no pass.

    Knots are dense near the mean. Sharing a row between the knots beside it keeps
    the mean and can only spread the distribution, so it errs on the side of caution.
    """
    for i in range(len(atoms)):
        atoms[i, 1] = 0.0
    mean = node.mean
    highest = node.highest if node.highest > 0.0 else np.inf
    lowest = node.lowest if node.lowest < 0.0 else -np.inf
    for member in members:
        row = row_of(member)
        w, deviation = weight_of(rows, row, rules), rows.target[row] - mean
        side = 2 * (deviation > 0.0) - 1  # a branch here would be a coin toss
        place = KNOTS**2 * min(max(deviation / highest, deviation / lowest), 1.0)
        knot = min(int(math.sqrt(place)), KNOTS - 1)
        outer = w * (place - knot * knot) / (2 * knot + 1)
        atoms[KNOTS + side * knot, 1] += w - outer
        atoms[KNOTS + side * (knot + 1), 1] += outer
    for i in range(len(atoms)):
        if atoms[i, 1] > 0.0:
            reach = node.highest if i > KNOTS else node.lowest
            atoms[node.n_atoms, 1] = atoms[i, 1] / node.weight
            atoms[node.n_atoms, 0] = reach * ((i - KNOTS) / KNOTS) ** 2
            node.n_atoms += 1


@kernel
def rate(mean: float, variance: float, atoms: np.ndarray) -> float:
    """Return ``I(mean)``, the most of ``t mean - log E exp(t x)``, by Newton steps."""
    extreme = len(atoms) - 1 if mean > 0.0 else 0
    reach = atoms[extreme, 0]
    if mean * reach <= 0.0:
        return 0.0
    goal = mean / reach  # in these units the most extreme atom is at 1
    if goal > 1.0 - 1e-9:
        return -math.log(atoms[extreme, 1])
    t, low, high, best = min(mean * reach / variance, 30.0), 0.0, np.inf, 0.0
    for _ in range(60):
        mass = first = second = 0.0
        for i in range(len(atoms)):
            gap = atoms[i, 0] / reach - 1.0
            tilted = atoms[i, 1] * math.exp(t * gap)
            mass += tilted
            first += tilted * gap
            second += tilted * gap * gap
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
