"""The node at hand: the sums of its rows, for each kind of target.

A *gain* is the criterion's gain times the node's weight.
"""

import numpy as np

cimport cython
from libc.math cimport INFINITY, M_LN2, exp, fabs, log

from skdtx._engine cimport vectors
from skdtx._engine.common cimport TIE, allocate
from skdtx._engine.entries cimport centred_of, stretch_of
from skdtx._engine.formulas cimport as_moments, evaluate
from skdtx._engine.limits cimport ABSOLUTE_ERROR, ENTROPY, OTHER, POISSON
from skdtx._engine.vectors cimport Side, clipped

cdef double CLIP = 2.5  # mean absolute deviations: two standard ones of a normal law


cdef Node new_node(Entries entries, Team team):
    if entries.limits.n_classes:
        return ClassNode(entries, team)
    if entries.limits.n_scores:
        return ScoresNode(entries, team)
    if entries.limits.criterion == ABSOLUTE_ERROR:
        return MedianNode(entries, team)
    return NumberNode(entries, team)


cdef class Node:
    """One thread's description of the node that it works on."""

    def __init__(self, Entries entries, Team team):
        self.entries, self.limits, self.team, self.memory = entries, entries.limits, team, []
        self.groups = <Group*> allocate(self.memory, self.limits.n_labels, sizeof(Group))
        self.scores = <Score*> allocate(self.memory, self.limits.n_scores, sizeof(Score))
        self.sums = np.empty(self.limits.n_sums)

    cdef int describe(self) except -1 nogil:
        """Fill in the entries and the sums of the rows that `at` gives."""
        raise NotImplementedError

    cdef int calibrate(self) except -1 nogil:
        """Fill in `null`, for a node that is not pure."""
        raise NotImplementedError

    cdef int turn_to(self, Index score) except -1 nogil:
        """Make one of several scores the numeric target, and calibrate it."""
        raise NotImplementedError

    cdef double weight_on_left(self) noexcept nogil:
        cdef double total = 0
        for i in range(self.at.start, self.at.stop):
            total += self.entries.goes_left[i] * self.entries.weight[i]
        return total

    cdef void gather(self, Index start, Index stop) noexcept nogil:
        """Copy to some positions what the sample has by row."""
        rows = &self.entries.row[0]
        if not self.entries.weights.unit_weights:
            source, target = &self.entries.weights.weight[0], self.entries.weight
            for i in range(start, stop):
                target[i] = source[rows[i]]
        if not (self.entries.weights.unit_repeats or self.entries.weights.repeats_are_weights):
            source, target = &self.entries.weights.repeats[0], self.entries.repeats
            for i in range(start, stop):
                target[i] = source[rows[i]]

    cdef int _gather_all(self) except -1 nogil:
        self.n_rows = self.at.stop - self.at.start
        return self.team.share(_gather_part, <void*> self, self.n_rows)

    cdef double _weigh(self, Group* group) noexcept nogil:
        """Add up a group's weights; return the sum of its observations' squared ones.

        Kish's effective size is taken class by class, so that class weights cancel.
        """
        cdef Side whole
        whole.weight = whole.noise = group.repeats = group.stop - group.start
        if not self.entries.plain and group.stop - group.start == 1:
            whole.weight = self.entries.weight[group.start]
            group.repeats = self.entries.repeats[group.start]
            whole.noise = whole.weight * whole.weight / group.repeats
        elif not self.entries.plain:
            rows = stretch_of(self.entries, group.start, group.stop)
            vectors.weigh(&rows, &whole, &group.repeats)
        group.weight, group.scale = whole.weight, whole.weight / whole.noise
        return whole.noise


cdef int _gather_part(void* node, Index part, Index first, Index stop) except -1 nogil:
    start = (<Node> node).at.start
    (<Node> node).gather(start + first, start + stop)
    return 0


@cython.final
cdef class ClassNode(Node):
    cdef int describe(self) except -1 nogil:
        cdef Index i = self.at.start, stop = self.at.stop
        cdef double noise = 0
        rows, label_of = &self.entries.row[0], &self.entries.label_of[0]
        labels = &self.entries.label[0]
        self._gather_all()
        self.weight, self.repeats, self.n_groups = 0.0, 0.0, 0
        for k in range(self.limits.n_classes):
            self.sums[k] = 0.0
        while i < stop:
            group = &self.groups[self.n_groups]
            label = label_of[rows[i]]
            group.label, group.start = label, i
            while i + 16 < stop and label_of[rows[i + 16]] == label:
                for k in range(16):
                    labels[i + k] = label
                i += 16
            while i < stop and label_of[rows[i]] == label:
                labels[i], i = label, i + 1
            group.stop = i
            noise += self._weigh(group)
            self.sums[group.label] = group.weight
            self.weight += group.weight
            self.repeats += group.repeats
            self.n_groups += 1
        self.effective_n, self.pure = self.weight * self.weight / noise, self.n_groups == 1
        self.impurity = 0.0
        if not self.pure or self.limits.criterion == OTHER:
            self.impurity = evaluate(self.limits.impurity, &self.sums[0], NULL, self.limits.n_sums)
        self.tolerance = TIE * self.weight * max(fabs(self.impurity), 1.0)  # shares have a scale
        return 0

    cdef int calibrate(self) except -1 nogil:
        """A class of few rows adds less than a degree of freedom: a single row is on
        one side or the other, and neither is a surprise. The two curves follow the mean
        and the tail of a class's term of the statistic, under its rows' binomial law.
        """
        cdef double n = 0, mean = 0, dof = 0, commonest = 0, rarest = INFINITY
        cdef bint even = self.limits.gain_is_statistic
        for g in range(self.n_groups):
            count = self.groups[g].weight * self.groups[g].scale
            thinness = exp(-count / 6.0) if count < 300.0 else 0.0
            n += count
            mean += 1.0 - 0.55 * thinness * thinness
            dof += 1.0 - thinness
            rarest, commonest = min(rarest, count), max(commonest, count)
            even &= self.groups[g].scale == 1.0
        dof = max(dof - 1.0, 1.0)
        excess = max(mean - 1.0 - dof, 0.0)
        shift = excess + min(excess / 3.0, 0.8)  # what simulation asks for at 0.05
        self.null = Null(dof, shift, n, rarest / n, commonest / n, 0.0, 0.0, 0.0)
        self.statistic_per_gain = 2.0 * M_LN2 * even
        return 0


cdef class NumberNode(Node):
    """Its entries are centred on its mean."""

    cdef void gather(self, Index start, Index stop) noexcept nogil:
        """Start from the first target: a sum of large, close ones would lose digits."""
        Node.gather(self, start, stop)
        rows, target = &self.entries.row[0], &self.entries.targets[self.score, 0]
        deviation, origin = self.deviation, target[rows[self.at.start]]
        for i in range(start, stop):
            deviation[i] = target[rows[i]] - origin

    cdef int describe(self) except -1 nogil:
        self._describe_score(0)
        self.sums[0] = self.weight
        self.sums[1], self.sums[2] = self.moments.first, self.moments.second
        as_moments(&self.sums[0], self.mean)
        self.impurity = evaluate(self.limits.impurity, &self.sums[0], NULL, 3)
        self.tolerance = TIE * self.weight * fabs(self.impurity)
        return 0

    cdef int _describe_score(self, Index score) except -1 nogil:
        cdef double total = 0, lowest = 0, highest = 0
        start, stop, group = self.at.start, self.at.stop, self.groups
        self.score, self.centred = score, centred_of(self.entries, score)
        self.deviation = self.centred if self.entries.plain else &self.entries.deviation[0]
        self._gather_all()
        group.start, group.stop, self.n_groups = start, stop, 1
        noise = self._weigh(group)
        self.weight, self.repeats = group.weight, group.repeats
        self.effective_n = self.weight * self.weight / noise

        rows, deviation = stretch_of(self.entries, start, stop), self.deviation + start
        shift, self.centred[start], self.moments = 0.0, 0.0, Moments(0.0, 0.0, 0.0, 0.0)
        if self.n_rows > 1:  # half the nodes of a full tree have nothing to add up
            vectors.sum_and_range(&rows, deviation, &total, &lowest, &highest)
            shift = total / self.weight
            vectors.centre(&rows, shift, deviation, self.centred + start, &self.moments)
        if self.entries.squares != NULL:
            for i in range(start, stop):
                self.entries.squares[i] = self.centred[i] * self.deviation[i]
        origin = self.entries.targets[score, self.entries.row[start]]
        self.lowest, self.highest = lowest - shift, highest - shift
        self.value = self.mean = origin + shift
        self.mean_error = shift - (self.mean - origin)
        self.pure = lowest == highest or self.moments.noise == 0.0
        self.version += 1
        return 0

    cdef int calibrate(self) except -1 nogil:
        """The test is of winsorized deviations. A long tail holds most of the variance
        and little of the evidence. Any function of the target gives a valid test, and
        clipping costs a normal target almost no power. But it moves the mean of a
        skewed score, so scores that are alike only in mean are not clipped.
        """
        cdef Moments sums = self.moments
        farthest = max(self.highest, -self.lowest)
        self.clipping = Clipping(farthest, 0.0)
        if self.limits.equal_variance and not self.limits.uneven_exposure:
            self.clipping.limit = CLIP * (sums.distance / self.weight)
        if farthest > self.clipping.limit:
            rows = stretch_of(self.entries, self.at.start, self.at.stop)
            vectors.add_up_clipped(&rows, self.deviation + self.at.start, self.clipping, &sums)
            self.clipping.mean = sums.first / self.weight
            if rows.plain:
                sums.noise = sums.second = sums.second - sums.first * self.clipping.mean
            else:
                vectors.add_up_clipped(&rows, self.deviation + self.at.start, self.clipping, &sums)
        self.clipped_squares = sums.second
        # Heavy rows that also lie far out leave less evidence than Kish's size says.
        scale = sums.second / sums.noise
        if not self.limits.uneven_exposure:  # a long exposure makes a rate more precise
            scale = min(self.effective_n / self.weight, scale)
        self.groups[0].scale = scale
        self.null.dof, self.null.n_observed = 1.0, scale * self.weight
        self.null.variance = sums.second / self.weight
        self.null.lowest = clipped(self.clipping, self.lowest)
        self.null.highest = clipped(self.clipping, self.highest)
        return 0


@cython.final
cdef class MedianNode(NumberNode):
    """For absolute error. Its rows are in order of target."""

    cdef int describe(self) except -1 nogil:
        NumberNode.describe(self)
        rows, weights = &self.entries.row[0], self.entries.weight
        target = &self.entries.targets[0, 0]
        cdef double half = self.weight / 2.0, slack = TIE * self.weight
        cdef double below = 0, lower = 0, upper = 0, cost = 0
        for i in range(self.at.start, self.at.stop):
            # The two differ when exactly half the weight lies on each side.
            lower = target[rows[i]] if below < half - slack else lower
            upper = target[rows[i]] if below <= half + slack else upper
            below += weights[i]
        self.value = (lower + upper) / 2.0
        for i in range(self.at.start, self.at.stop):
            gap = target[rows[i]] - self.value
            self.entries.label[i] = gap > 0.0  # an order for categories that outliers spare
            cost += weights[i] * fabs(gap)
        self.impurity, self.tolerance = cost / self.weight, TIE * cost
        return 0


@cython.final
cdef class ScoresNode(NumberNode):
    """For several scores of each row, and for counts.

    Several class outputs are scores too, one for each class. Gini impurity is then
    their squared error, and entropy their Poisson deviance.
    """

    cdef int describe(self) except -1 nogil:
        cdef double cost = 0
        cdef bint pure = True
        for s in range(self.limits.n_scores):
            self._describe_score(s)
            squares = 0.0 if self.pure else self.moments.second
            self.scores[s] = Score(self.mean, squares, self.highest - self.lowest)
            pure &= self.pure
            if self.limits.criterion in (ENTROPY, POISSON):
                cost += self._deviance()
            else:
                cost += self.moments.second
        self.pure, self.impurity = pure, self.limits.score_scale * cost / self.weight
        self.tolerance = TIE * self.limits.score_scale * cost
        return 0

    cdef int calibrate(self) except -1 nogil:
        cdef Index score = self.limits.n_scores - 1
        while score and not self.scores[score].squares:
            score -= 1
        return self.turn_to(score)

    cdef int turn_to(self, Index score) except -1 nogil:
        if score != self.score:
            self._describe_score(score)
        return NumberNode.calibrate(self)

    cdef double _deviance(self) noexcept nogil:
        cdef double total = 0
        for i in range(self.at.start, self.at.start if self.pure else self.at.stop):
            rate = self.entries.targets[self.score, self.entries.row[i]]
            total += self.entries.weight[i] * half_deviance(rate, self.mean)
        return total


cdef double half_deviance(double observed, double expected) noexcept nogil:
    """Return half a term of Poisson's deviance, in the form that is never negative."""
    if not observed > 0.0:
        return expected
    return observed * log(observed / expected) - (observed - expected)
