"""The statistic of a cut, which by chance is about a chi-square."""

import numpy as np

cimport cython
from libc.math cimport log, log1p, sqrt

from skdtx._engine cimport vectors
from skdtx._engine.common cimport NEGLIGIBLE, Index, clip, index_of, rank_of
from skdtx._engine.entries cimport centred_of, stretch_of
from skdtx._engine.evidence.cramer cimport Distribution
from skdtx._engine.limits cimport POISSON
from skdtx._engine.search.columns cimport is_left
from skdtx._engine.vectors cimport KNOTS, Side, clipped

# The most that clipping may make of Student's statistic, so that the quick one still
# rules columns out.
cdef double MOST_FROM_CLIPPING = 2.0
cdef double SIXTH = 1 / 6.0  # added to a cell, it makes Stirling's factorial Gosper's


cdef Statistic new_statistic(ColumnReader reader):
    if reader.entries.limits.n_classes:
        return ClassStatistic(reader)
    return (ScoresStatistic if reader.entries.limits.n_scores > 1 else NumberStatistic)(reader)


cdef class Statistic:
    def __init__(self, ColumnReader reader):
        self.reader, self.entries = reader, reader.entries
        self.left = np.empty(max(self.entries.limits.n_labels, self.entries.limits.n_scores))

    cdef double quick(self, Node node, Ordered column, const Cut* cut) noexcept nogil:
        """Return the most that a cut's statistic can be, from the column's entries."""
        return 0.0

    cdef double at_most(self, Node node, Cut* cut) except? -1 nogil:
        """Do the same from the sides, once they are weighed, if that takes no pass."""
        if not node.limits.gain_is_statistic:
            return 1e6
        return _ceiling(node, _explained(cut.gain, node.moments.second))

    cdef bint bracket(self, Node node, Cut* cut, double* statistics) noexcept nogil:
        """Write the least and the most that the full one can be, if that is quicker."""
        return False

    cdef double full(self, Node node, Cut* cut) except? -1 nogil:
        """Return the statistic of the sides in `goes_left`, once they are weighed."""
        raise NotImplementedError

    cdef void weigh_sides(self, Node node, Cut* cut) noexcept nogil:
        """Work out how many observations each side is worth."""
        cdef Side left, right
        cdef Index n_left
        cut.left_weight = cut.n_left = cut.n_right = cut.left_noise = cut.right_noise = 0.0
        for g in range(node.n_groups):
            group = &node.groups[g]
            rows = stretch_of(self.entries, group.start, group.stop)
            goes_left = &self.entries.goes_left[group.start]
            if rows.plain:
                vectors.count_left(goes_left, rows.n, &n_left)
                left, right = Side(n_left, n_left), Side(rows.n - n_left, rows.n - n_left)
            else:
                vectors.weigh_sides(&rows, goes_left, &left, &right)
            group.left = left.weight
            cut.left_weight += left.weight
            cut.n_left += group.scale * left.weight
            cut.n_right += group.scale * right.weight
            cut.left_noise += group.scale * (group.scale * left.noise)
            cut.right_noise += group.scale * (group.scale * right.noise)


@cython.final
cdef class ClassStatistic(Statistic):
    """The likelihood-ratio chi-square."""

    cdef double quick(self, Node node, Ordered column, const Cut* cut) noexcept nogil:
        if node.statistic_per_gain:
            return max(node.statistic_per_gain * cut.gain, 0.0)
        sides = self.reader.sides_of(cut)
        for g in range(node.n_groups):
            self.left[node.groups[g].label] = 0.0
        for i in range(column.n):
            if is_left(sides, rank_of(column.keys[i])):
                position = index_of(column.keys[i])
                self.left[self.entries.label[position]] += self.entries.weight[position]
        return self._likelihood_ratio(node, self._left_share(node))

    cdef double at_most(self, Node node, Cut* cut) except? -1 nogil:
        return self.full(node, cut)

    cdef double full(self, Node node, Cut* cut) except? -1 nogil:
        """The exact chance of a table is `exp(-G / 2)` over the root of the product of
        its cells. Chi-square puts the expected cells there, which flatters a small
        table with cells near zero.
        """
        cdef double thinness = 0
        for g in range(node.n_groups):
            self.left[node.groups[g].label] = node.groups[g].left
        share, cut.textbook = self._left_share(node), 0.0
        for g in range(node.n_groups):
            group = &node.groups[g]
            count, left = group.weight * group.scale, group.left * group.scale
            cut.textbook += (left - count * share) ** 2 / (count * share * (1.0 - share))
            expected = (count * share + SIXTH) * (count * (1.0 - share) + SIXTH)
            thinness += log(expected / ((left + SIXTH) * (max(count - left, 0.0) + SIXTH)))
        return max(self._likelihood_ratio(node, share) - max(thinness, 0.0), 0.0)

    cdef double _left_share(self, Node node) noexcept nogil:
        """Return the left side's share of the observations of all classes."""
        cdef double left = 0
        for g in range(node.n_groups):
            left += self.left[node.groups[g].label] * node.groups[g].scale
        return clip(left / node.null.n_observed, 1e-15, 1.0 - 1e-15)

    cdef double _likelihood_ratio(self, Node node, double share) noexcept nogil:
        cdef double statistic = 0
        for g in range(node.n_groups):
            group = &node.groups[g]
            left = self.left[group.label]
            cells = _surprise(left, group.weight * share)
            cells += _surprise(group.weight - left, group.weight * (1.0 - share))
            statistic += 2.0 * group.scale * cells
        return max(statistic, 0.0)


cdef inline double _surprise(double observed, double expected) noexcept nogil:
    return observed * log(observed / expected) if observed > 0.0 else 0.0


cdef class NumberStatistic(Statistic):
    """The lower of Student's statistic and Cramér's."""

    cdef Distribution distribution
    cdef double centred  # the sum of the left side's weighted deviations
    cdef double clipped

    def __init__(self, ColumnReader reader):
        super().__init__(reader)
        self.distribution = Distribution()

    cdef double quick(self, Node node, Ordered column, const Cut* cut) noexcept nogil:
        cdef double between = cut.gain, weight = 0, centred = 0
        if not node.limits.gain_is_statistic:
            sides = self.reader.sides_of(cut)
            for i in range(column.n):
                if is_left(sides, rank_of(column.keys[i])):
                    weight += self.entries.weight[index_of(column.keys[i])]
                    centred += node.centred[index_of(column.keys[i])]
            between = _between(node, weight, centred)
        return _ceiling(node, _explained(between, node.moments.second))

    cdef bint bracket(self, Node node, Cut* cut, double* statistics) noexcept nogil:
        if node.limits.uneven_exposure or node.limits.n_scores or not node.limits.equal_variance:
            return False
        statistics[1] = self._by_student(node, cut)
        left_total = self.clipped * node.groups[0].scale
        rates = cut.n_left * _least_rate(node, left_total / cut.n_left)
        rates += cut.n_right * _least_rate(node, -left_total / cut.n_right)
        # Only a target of about two values varies so much. Its thin cells may cost this.
        if node.null.variance > -0.99 * node.null.lowest * node.null.highest:
            rates -= log(6.0 * node.null.n_observed)
        statistics[0] = clip(2.0 * rates, 0.0, statistics[1])
        return True

    cdef double full(self, Node node, Cut* cut) except? -1 nogil:
        statistic = self._by_student(node, cut)
        if node.limits.uneven_exposure:
            cut.left_noise = cut.right_noise = 0.0  # the sandwich allows for heavy rows
            return min(self._of_rates(node, cut, self.centred), _ceiling(node, cut.textbook))
        statistic = min(statistic, self._by_rates(node, cut, self.clipped * node.groups[0].scale))
        if node.limits.equal_variance:
            return statistic
        return self._by_larger_variance(node, cut, statistic)

    cdef double _by_student(self, Node node, Cut* cut) noexcept nogil:
        """Add up the left side, and return Student's statistic of the clipped deviations."""
        start, left = node.at.start, cut.left_weight
        rows, sides = stretch_of(self.entries, start, node.at.stop), &self.entries.goes_left[start]
        vectors.add_up_left(
            &rows, sides, node.deviation + start, node.clipping, &self.centred, &self.clipped
        )
        cut.textbook = _explained(_between(node, left, self.centred), node.moments.second)
        explained = _explained(_between(node, left, self.clipped), node.clipped_squares)
        return min(_student(node, explained), _ceiling(node, cut.textbook))

    cdef double _by_rates(self, Node node, const Cut* cut, double left_total) noexcept nogil:
        cdef double thinness = 0
        self.distribution.describe(node)
        rates = cut.n_left * self.distribution.rate_at(left_total / cut.n_left)
        rates += cut.n_right * self.distribution.rate_at(-left_total / cut.n_right)
        if self.distribution.n_points != 2:
            return 2.0 * rates
        # A target of two values makes a table too, whose thin cells need correcting.
        moved = left_total / (self.distribution.points[1] - self.distribution.points[0])
        for side in range(2):
            for point in range(2):
                expected = (cut.n_right if side else cut.n_left) * self.distribution.chances[point]
                found = max(expected + (moved if side != point else -moved), 0.0)
                thinness += log((expected + SIXTH) / (found + SIXTH))
        return max(2.0 * rates - max(thinness, 0.0), 0.0)

    cdef double _of_rates(self, Node node, const Cut* cut, double left_total) noexcept nogil:
        """Return the statistic of rates, from each row's count less its expected count.

        The sandwich variance is safe under any dispersion, but it takes a side's higher
        rate for variance too. A third of what that adds gives the likelihood ratio.
        """
        cdef double left = cut.left_weight / node.weight, right = max(1.0 - left, NEGLIGIBLE)
        cdef double sandwich = 0, fourths = 0
        cdef double by_rates = 1  # the sandwich, were variances to go by the sides' rates
        # One over the variance by exposure alone.
        unit = node.groups[0].scale / (node.moments.second * left * right)
        for i in range(node.at.start, node.at.stop):
            term = self.entries.weight[i] * node.deviation[i] * (self.entries.goes_left[i] - left)
            square = unit * term * term / self.entries.repeats[i]
            sandwich += square
            fourths += square * square / self.entries.repeats[i]
        if node.limits.criterion == POISSON:
            by_rates += left_total / (node.mean * node.weight) * (right / left - left / right)
        skewed, plain = (by_rates + 2.0) / 3.0, unit * left_total * left_total
        variance = max(skewed, sandwich * skewed / max(by_rates, skewed))
        # A few large terms, over their own squares, have short tails, as signs drawn at
        # random would. For normal terms, this is Student's correction.
        shortness = plain * fourths / max(sandwich, NEGLIGIBLE) ** 3 / 6.0
        return plain / variance * (1.0 + shortness)

    cdef double _by_larger_variance(
        self, Node node, const Cut* cut, double statistic
    ) noexcept nogil:
        """Allow for sides that differ in variance, though not in mean.

        Pooling splits too often where the smaller side varies more. So the statistic is
        divided by the ratio of its sandwich variance (White, 1980) to its pooled one, if
        that is above 1. Squared scores count a true difference as variance too, which
        costs power; an outcome that knows each score's variance can give it instead.
        """
        cdef double sandwich = 0, pooled = 0, total = 0, variance
        cdef bint given = self.entries.variance is not None
        share = cut.left_weight / node.weight
        for i in range(node.at.start, node.at.stop):
            contrast = self.entries.weight[i] * (self.entries.goes_left[i] - share)
            size = contrast * contrast / self.entries.repeats[i]
            if given:
                variance = self.entries.variance[self.entries.row[i]]
            else:
                variance = clipped(node.clipping, node.deviation[i]) ** 2
            sandwich += size * variance
            total += self.entries.weight[i] * variance
            pooled += size
        pooled *= total / node.weight
        if not sandwich > pooled:
            return statistic
        # The pooled statistic may have paid for a long tail already, and need not twice.
        unpaid = max(_student(node, cut.textbook), statistic) if given else statistic
        return min(statistic, unpaid * pooled / sandwich)


@cython.final
cdef class ScoresStatistic(NumberStatistic):
    """The statistic of the one of several scores that a cut parts best.

    ``Limits.n_tests`` makes Bonferroni's allowance for their number.
    """

    cdef double quick(self, Node node, Ordered column, const Cut* cut) noexcept nogil:
        cdef double weight = 0
        sides = self.reader.sides_of(cut)
        for s in range(node.limits.n_scores):
            self.left[s] = 0.0
        for i in range(column.n):
            if is_left(sides, rank_of(column.keys[i])):
                position = index_of(column.keys[i])
                weight += self.entries.weight[position]
                for s in range(node.limits.n_scores):
                    self.left[s] += centred_of(self.entries, s)[position]
        s = self._best_parted(node)
        explained = _explained(_between(node, weight, self.left[s]), node.scores[s].squares)
        n_rows = node.repeats if node.limits.uneven_exposure else node.effective_n
        return -MOST_FROM_CLIPPING * n_rows * log1p(-explained)

    cdef double full(self, Node node, Cut* cut) except? -1 nogil:
        cdef double total
        for s in range(node.limits.n_scores):
            centred, total = centred_of(self.entries, s), 0.0
            for i in range(node.at.start, node.at.stop):
                total += self.entries.goes_left[i] * centred[i]
            self.left[s] = total
        s = self._best_parted(node)
        if s != node.score:
            node.turn_to(s)
            self.weigh_sides(node, cut)
        return NumberStatistic.full(self, node, cut)

    cdef Index _best_parted(self, Node node) noexcept nogil:
        cdef Index best = 0
        cdef double most = -1
        for s in range(node.limits.n_scores):
            squares = node.scores[s].squares
            if squares > 0.0 and self.left[s] ** 2 / squares > most * (1.0 + 1e-7):
                best, most = s, self.left[s] ** 2 / squares
        return best


cdef double _least_rate(Node node, double mean) noexcept nogil:
    """Return Bennett's lower bound of Cramér's rate, which needs no pass over the rows."""
    reach = node.null.highest if mean > 0.0 else node.null.lowest
    # Sharing rows between knots spreads them by at most this.
    finest = max(node.null.highest, -node.null.lowest) / (KNOTS * KNOTS)
    variance = node.null.variance + finest * (finest + 2.0 * sqrt(node.null.variance))
    u = reach * mean / variance
    return variance / (reach * reach) * ((1.0 + u) * log1p(u) - u)


cdef inline double _between(Node node, double left, double centred) noexcept nogil:
    """Return the sum of squares between the two sides' means."""
    right = max(node.weight - left, NEGLIGIBLE * node.weight)
    return centred * centred * node.weight / (left * right)


cdef inline double _explained(double between, double squares) noexcept nogil:
    # The cap lies well above rounding error, so that perfect cuts tie.
    return min(between / squares, 1.0 - 1e-12)


cdef inline double _student(Node node, double explained) noexcept nogil:
    """Return Wallace's normal approximation to Student's t, squared."""
    return -max(node.null.n_observed - 2.5, 0.5) * log1p(-explained)


cdef inline double _ceiling(Node node, double explained) noexcept nogil:
    """Return the most that clipping may make of a cut, given what its means explain."""
    factor = min(node.moments.second / node.clipped_squares, MOST_FROM_CLIPPING)
    if node.limits.uneven_exposure:
        factor = MOST_FROM_CLIPPING
    return factor * _student(node, explained)
