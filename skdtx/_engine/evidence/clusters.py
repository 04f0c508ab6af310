"""The test of a cut where the rows of a cluster are not independent.

Each row has one score, and the sides' difference in it is estimated by weighted least
squares. It is judged twice, and the weaker verdict stands: by one correlation for all
clusters, which is steady, and by leaving out each cluster in turn, which assumes less.
"""

import math

from skdtx._engine.compiling import entry, inlined, kernel
from skdtx._engine.evidence.chance import (
    NO_EVIDENCE,
    log_bound,
    log_one_arrangement,
    log_table_or_subset,
)
from skdtx._engine.evidence.layout import (
    BLOCKS,
    MANY_CATEGORIES,
    MAX_LISTED,
    ClusterSums,
    Side,
)
from skdtx._engine.evidence.scores import score
from skdtx._engine.intrinsics import call
from skdtx._engine.layout import Cut, Workspace

_MOST_REMOVED = 0.99  # of a cluster's mean, so that the mean of all stays defined
# These three are fitted to simulations of 20 to 300 clusters.
_EVENING = 10.0  # a cluster that is a tenth of the node counts half as much a row
_ROUGHNESS_POWER = 1.5
_LEAST_ROUGHNESS = 0.2


@entry
def cluster_bound(work: Workspace, cut: Cut) -> float:
    """Return the log bound of a cut whose plain test is done. It is never the lower."""
    node, (n, variance) = work.node, _add_up(work)
    bound, n_left, n_right, alone = cut.log_bound, 0.0, 0.0, True
    for c in range(n):
        sums = _cluster(work, c)
        n_left += sums.left.weight > 0.0
        n_right += sums.right.weight > 0.0
        alone &= sums.repeats <= 1.0
    if not alone:
        node.n_clusters, floor = n, log_one_arrangement(n_left, n_right)
        bound = max(_column_bound(work, cut, variance, floor), bound)
    for c in range(n):
        sums = _cluster(work, c)
        sums.repeats = sums.squares = 0.0
        _clear(sums.left)
        _clear(sums.right)
    return bound


@inlined
def _cluster(work: Workspace, c: int) -> ClusterSums:
    return work.by_cluster[work.node_clusters[c]]


@inlined
def _clear(side: Side) -> None:
    side.weight = side.size = side.total = 0.0


@inlined
def _add_up(work: Workspace) -> tuple[int, float]:
    """List the node's clusters in ``node_clusters``. Return how many, and the variance.

    A class's score is how much more of it goes left than of the node. Along that
    direction, the sides differ most.
    """
    node, entries, n, squares, left = work.node, work.entries, 0, 0.0, 0.0
    for g in range(node.n_groups):
        left += work.groups[g].left * work.groups[g].scale / node.n_observed
    unit = 0.0 if work.rules.n_classes else math.sqrt(node.weight / node.score_squares)
    for g in range(node.n_groups):
        group = work.groups[g]
        value = group.left / group.weight - left
        for i in range(group.start, group.stop):
            if not work.rules.n_classes:
                value = unit * score(node, entries.deviation[i])
            cluster, repeats = work.cluster[entries.row[i]], entries.repeats[i]
            sums, weight = work.by_cluster[cluster], entries.weight[i] * group.scale
            work.node_clusters[n] = cluster
            n += sums.repeats == 0.0
            side = sums.left if entries.goes_left[i] else sums.right
            size = weight * weight / max(repeats, 1.0)
            side.weight += weight
            side.size += size
            side.total += weight * value
            sums.repeats += repeats
            sums.squares += size * value * value
            squares += weight * value * value
    return n, squares / node.n_observed


@inlined
def _column_bound(work: Workspace, cut: Cut, variance: float, floor: float) -> float:
    """Return the log bound of the cut, or of its whole table, by the clusters."""
    bound = _cut_bound(work, cut, variance, floor)
    if bound == math.inf:  # no table can make up for a side that is one cluster
        return NO_EVIDENCE
    fewest_cuts = 2 if work.node.n_clusters <= BLOCKS else MANY_CATEGORIES
    if cut.nominal and cut.n_cuts >= fewest_cuts:
        by_table = call(work.clustered_table_bound, work, cut)
        return log_table_or_subset(by_table, bound, cut)
    return bound


@inlined
def _cut_bound(work: Workspace, cut: Cut, variance: float, floor: float) -> float:
    """Return the log bound of the cut: the higher of those by its two variances."""
    node, n = work.node, work.node.n_clusters
    _choose_weights(work, n, 0.0, 0.0, 0.0)
    plain, plain_variance, _, _ = _estimate(work, n, 0.0, variance)
    of_scores, of_sides = _correlations(work, n, variance, cut)
    _choose_weights(work, n, of_scores, of_sides, _EVENING / node.n_observed)
    difference, model, jackknife, dof = _estimate(work, n, of_scores, variance)

    if not (difference * plain > 0.0 and dof > 0.0 and 0.0 < jackknife < math.inf):
        return math.inf

    design_effect, student = model / plain_variance, difference**2 / jackknife
    by_model = cut.statistic * min((difference / plain) ** 2 / design_effect, 1.0)
    # Wallace's approximation, with Bartlett's for several classes.
    by_jackknife = (dof + node.dof / 2.0 - 1.0) * math.log1p(student / dof)
    # What whole clusters add to the variance changes little from one cut to the next,
    # unless the column's rows tie.
    inflation = (jackknife + difference**2 / dof) / model
    if not math.isfinite(design_effect + by_model + by_jackknife + inflation):
        return math.inf  # weights so uneven that sums vanish or overflow
    roughness = min(node.repeats / (cut.n_cuts + 1) / inflation, 1.0)
    roughness = max(roughness**_ROUGHNESS_POWER, _LEAST_ROUGHNESS)

    n_observed, shares = node.n_observed, work.shares[cut.column * MAX_LISTED :]
    # Small sides reach less. Halved, as clusters are discrete.
    node.n_observed /= max(design_effect / 2.0, 1.0)
    cut.statistic = by_model
    bound = log_bound(floor, node, cut, shares, 1.0)
    cut.statistic = by_jackknife
    bound = max(log_bound(floor, node, cut, shares, roughness), bound)
    node.n_observed = n_observed
    return bound


@inlined
def _correlations(
    work: Workspace, n: int, variance: float, cut: Cut
) -> tuple[float, float]:
    """Return how alike two rows of a cluster are: in their scores, and their sides."""
    share = cut.n_left / (cut.n_left + cut.n_right)
    pairs = scores = sides = 0.0
    for c in range(n):
        sums = _cluster(work, c)
        left, right = sums.left, sums.right
        if sums.repeats > 1.0:
            weight = left.weight + right.weight
            pairs += weight - (left.size + right.size) / weight
            scores += ((left.total + right.total) ** 2 - sums.squares) / weight
            own = left.size * (1.0 - share) ** 2 + right.size * share**2
            sides += ((left.weight - share * weight) ** 2 - own) / weight
    scores, sides = scores / variance / pairs, sides / (share * (1.0 - share)) / pairs
    return min(max(scores, 0.0), 1.0), min(max(sides, 0.0), 1.0)


@kernel
def _choose_weights(
    work: Workspace, n: int, of_scores: float, of_sides: float, even: float
) -> None:
    """Weigh each cluster's difference between its own sides, and its mean.

    A cluster counts for one over its design effect (Moulton's factor). Where it leans
    to one side only by chance, its mean adds noise and nothing else, and counts less.
    ``even`` holds back the largest, which leaves the jackknife more freedom.
    """
    for c in range(n):
        sums = _cluster(work, c)
        weight = sums.left.weight + sums.right.weight
        size = max(weight * weight / (sums.left.size + sums.right.size), 1.0)
        shared = size * of_scores / (1.0 + (size - 1.0) * of_scores)
        by_chance = (1.0 - of_sides) / (1.0 + (size - 1.0) * of_sides)
        sums.within = 1.0 / (1.0 + (size - 1.0) * (of_scores * of_sides + even))
        sums.between = sums.within * (1.0 - min(shared * by_chance, _MOST_REMOVED))


@kernel
def _estimate(
    work: Workspace, n: int, correlation: float, variance: float
) -> tuple[float, float, float, float]:
    """Return the sides' difference, its two variances, and the jackknife's freedom."""
    mass = share = mean = information = difference = 0.0
    for c in range(n):
        sums = _cluster(work, c)
        mass += sums.between * (sums.left.weight + sums.right.weight)
        share += sums.between * sums.left.weight
        mean += sums.between * (sums.left.total + sums.right.total)
    share, mean = share / mass, mean / mass
    for c in range(n):
        sums = _cluster(work, c)
        to_left, to_right = _contrast(sums, share)
        information += to_left * sums.left.weight
        difference += to_left * sums.left.total + to_right * sums.right.total
    difference /= information
    fit = mass, share, mean, information, difference

    model = jackknife = spread = 0.0
    for c in range(n):
        sums = _cluster(work, c)
        (to_left, to_right), left, right = _contrast(sums, share), sums.left, sums.right
        lean = to_left * left.weight + to_right * right.weight
        own = to_left * to_left * left.size + to_right * to_right * right.size
        expected = variance * ((1.0 - correlation) * own + correlation * lean * lean)
        expected /= information * information
        model += expected
        if sums.repeats <= 1.0:  # a lone row is left to the plain test
            jackknife += expected
            continue
        jackknife += _change_without(sums, fit) ** 2
        spread += expected * expected
    n_effective = model * model / spread
    return difference, model, jackknife * (1.0 - 1.0 / n_effective), n_effective - 1.0


@inlined
def _contrast(sums: ClusterSums, share: float) -> tuple[float, float]:
    """Return what the scores on each side of a cluster add to the difference."""
    own_share = sums.left.weight / (sums.left.weight + sums.right.weight)
    lean = sums.between * (own_share - share)
    return lean + sums.within * (1.0 - own_share), lean - sums.within * own_share


@inlined
def _change_without(sums: ClusterSums, fit: tuple) -> float:
    """Return how the difference changes without a cluster, by the normal equations."""
    mass, share, mean, information, difference = fit
    (to_left, to_right), left, right = _contrast(sums, share), sums.left, sums.right
    lean = to_left * left.weight + to_right * right.weight
    other_mass = mass - sums.between * (left.weight + right.weight)
    other_information = information - to_left * left.weight + share * lean
    determinant = other_mass * other_information - lean * lean
    if determinant < 1e-9 * mass * information:
        return math.inf  # it holds a whole side
    left_rest = left.total - left.weight * (mean + difference * (1.0 - share))
    right_rest = right.total - right.weight * (mean - difference * share)
    change = other_mass * (to_left * left_rest + to_right * right_rest)
    return (change + lean * sums.between * (left_rest + right_rest)) / determinant
