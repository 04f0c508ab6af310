"""The test of a cut whose sides may differ in variance, though not in mean.

The usual test pools the variance of the scores. It splits too often where the smaller
side varies more, as an uplift score does in the tails of a column that predicts the
response. The statistic is therefore divided by the ratio of its sandwich variance
(White, 1980) to its pooled one, if that is above 1.

Squared scores count a true difference as variance too, which costs power. An outcome
that knows each score's variance can give it instead.
"""

from skdtx._engine.compiling import entry
from skdtx._engine.evidence.numbers import student
from skdtx._engine.evidence.scores import score
from skdtx._engine.intrinsics import call
from skdtx._engine.layout import Cut, Workspace


@entry
def sandwich_statistic(work: Workspace, cut: Cut) -> float:
    """Return the statistic of the sides in ``goes_left``, by the larger variance."""
    statistic = call(work.steps.pooled_statistic, work, cut)
    node, entries, sandwich, pooled = work.node, work.entries, 0.0, 0.0
    share = cut.left_weight / node.weight
    for i in range(node.start, node.stop):
        contrast = entries.weight[i] * (entries.goes_left[i] - share)
        size = contrast * contrast / entries.repeats[i]
        sandwich += size * score(node, entries.deviation[i]) ** 2
        pooled += size
    pooled *= node.score_squares / node.weight
    return statistic * pooled / sandwich if sandwich > pooled else statistic


@entry
def given_variance_statistic(work: Workspace, cut: Cut) -> float:
    """Do the same by the variances that the outcome gave."""
    statistic = call(work.steps.pooled_statistic, work, cut)
    node, entries, given, pooled, total = work.node, work.entries, 0.0, 0.0, 0.0
    share = cut.left_weight / node.weight
    for i in range(node.start, node.stop):
        contrast = entries.weight[i] * (entries.goes_left[i] - share)
        size = contrast * contrast / entries.repeats[i]
        variance = work.rows.variance[entries.row[i]]
        given += size * variance
        total += entries.weight[i] * variance
        pooled += size
    pooled *= total / node.weight
    if not given > pooled:
        return statistic
    # The pooled statistic may have paid for a long tail already, and need not twice.
    unclipped = max(student(work, cut.textbook), statistic)
    return min(statistic, unclipped * pooled / given)
