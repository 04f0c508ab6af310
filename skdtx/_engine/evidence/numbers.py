"""The statistic of a cut, for a numeric target: the lower of Student's and Cramér's."""

import math

from skdtx._engine.compiling import entry, inlined, vectorized
from skdtx._engine.evidence import cramer
from skdtx._engine.evidence.sizes import weigh_sides
from skdtx._engine.keys import INDEX_MASK, RANK_SHIFT
from skdtx._engine.layout import NEGLIGIBLE, Cut, Workspace
from skdtx._engine.search.sides import is_left, side_rule
from skdtx._engine.structs import Ints


@inlined
def calibrate_numbers(work: Workspace, noise: float) -> None:
    """Work out the node's evidence, given the variance of its weighted sum."""
    node = work.node
    # Heavy rows that also lie far out leave less evidence than Kish's size says.
    work.groups[0].scale = min(node.effective_n / node.weight, node.squares / noise)
    node.dof, node.n_points = 1.0, 0


@entry
def quick_number_statistic(work: Workspace, keys: Ints, n: int, cut: Cut) -> float:
    """Return Student's statistic, from the gain if that will do."""
    between = cut.gain
    if not work.rules.gain_is_statistic:
        rule = side_rule(work, work.table.columns[cut.column], cut)
        weight = centred = 0.0
        for i in range(n):
            if is_left(rule, keys[i] >> RANK_SHIFT):
                weight += work.entries.weight[keys[i] & INDEX_MASK]
                centred += work.entries.centred[keys[i] & INDEX_MASK]
        between = _between(work, weight, centred)
    return _student(work, _explained(work, between))


@entry
def number_statistic(work: Workspace, cut: Cut) -> float:
    """Return the statistic of the sides in ``goes_left``."""
    node = work.node
    weigh_sides(work, cut)
    centred = _left_sum(work)
    cut.textbook = _explained(work, _between(work, cut.left_weight, centred))
    if node.n_points == 0:
        cramer.make_histogram(work)
    points, variance = work.histogram, node.squares / node.weight
    shift, rates = centred * work.groups[0].scale, 0.0
    for side in range(2):
        size, total = (cut.n_right, -shift) if side else (cut.n_left, shift)
        rates += size * cramer.rate(total / size, variance, points, node.n_points)
    return min(_student(work, cut.textbook), 2.0 * rates)


@vectorized
def _left_sum(work: Workspace) -> float:
    goes_left, centred, total = work.entries.goes_left, work.entries.centred, 0.0
    for i in range(work.node.start, work.node.stop):
        total += float(goes_left[i]) * centred[i]
    return total


@inlined
def _student(work: Workspace, explained: float) -> float:
    """Return Wallace's normal approximation to Student's t, squared."""
    n = max(work.node.weight * work.groups[0].scale - 2.5, 0.5)
    return -n * math.log1p(-explained)


@inlined
def _between(work: Workspace, left: float, centred: float) -> float:
    """Return the sum of squares between the two sides' means."""
    weight = work.node.weight
    return centred * centred * weight / (left * max(weight - left, NEGLIGIBLE * weight))


@inlined
def _explained(work: Workspace, between: float) -> float:
    """Return the share of the target's variance that a cut explains."""
    # The cap lies well above rounding error, so that perfect cuts tie.
    return min(between / work.node.squares, 1.0 - 1e-12)
