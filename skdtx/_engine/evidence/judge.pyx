"""Choose the cut that splits a node, and give it its pchance.

Each column's cut comes with a quick statistic, which is optimistic. The corrections
need a pass over the node's rows and can only weaken a cut, so only the cuts that might
then still win, or back the winner, are tested in full.
"""

import numpy as np

cimport cython
from libc.math cimport INFINITY, exp2, isfinite, log

from skdtx._engine.common cimport index_of, make_key
from skdtx._engine.evidence cimport chance
from skdtx._engine.node cimport is_pair
from skdtx._engine.search.cut cimport MANY_CATEGORIES
from skdtx._engine.sorting cimport sort_keys
from skdtx._engine.threads cimport spend

# Weaker columns change no verdict at the usual levels, and each would cost a full test.
cdef double WEAKEST_SUPPORT = log(0.06)
# Without a limit, a share of all the columns of a wide table could need one.
cdef Index MAX_SUPPORTERS = 256
cdef Index MANY_ROWS = 100  # a pass over them takes longer than two bounds
cdef Index TOP_STEP = 2**30 - 1  # of those in which bounds are sorted


@cython.final
cdef class Judge:
    """Tests the cuts that a searcher has found."""

    def __init__(self, Searcher searcher):
        self.searcher = searcher
        self.keys = np.empty((2, searcher.table.n_columns), np.int64)
        if searcher.table.most_categories > MANY_CATEGORIES:
            self.table_test = TableTest(searcher.reader)
        if searcher.reader.entries.n_clusters:
            self.cluster_test = ClusterTest(searcher.reader)

    cdef double choose(self, Node node) except? 1 nogil:
        """Set `winner`, and mark its sides. Return the node's log pchance.

        If that is too high for a split, it need not be exact.
        """
        cuts, n_cuts = self.searcher.cuts, self.searcher.n_cuts
        n_tests = self.searcher.n_tried * node.limits.n_tests
        by_gain = cuts
        for i in range(1, n_cuts):
            if cuts[i].gain > by_gain.gain + node.tolerance:
                by_gain = cuts + i
        if not node.limits.by_pchance or is_pair(node):
            return self._judge_alone(node, by_gain, n_tests)

        for i in range(n_cuts):
            cuts[i].log_bound = INFINITY
        self.searcher.count_candidates(node, by_gain)
        by_gain.log_bound, needed = _least_bound(node, by_gain), _needed_bound(node, n_tests)
        self._bound_rivals(node, min(by_gain.log_bound, needed), n_tests)
        self.winner = marked = self._lowest_bound(by_gain)
        if node.limits.gain_is_statistic and self._joint_bound(n_tests) > needed + margin(needed):
            return 0.0
        self.searcher.reader.mark_sides(node, marked)
        lowest = self.test(node, marked)
        self._bound_rivals(node, min(lowest, needed), n_tests)
        cdef Index n_tested = 1, n_allowed = 1
        while n_tested == n_allowed:  # each test raises a bound, after which fewer may matter
            n_allowed, n_tested = 2 * n_tested, 0
            matters = self._highest_that_matters(lowest, min(lowest, needed), n_tests)
            for i in range(n_cuts):
                if not cuts[i].tested and cuts[i].log_bound < matters and n_tested < n_allowed:
                    marked, n_tested = cuts + i, n_tested + 1
                    self.searcher.reader.mark_sides(node, marked)
                    lowest = min(lowest, self.test(node, marked))
        self.winner = self._lowest_bound(by_gain)
        if self.winner != marked:
            self.searcher.reader.mark_sides(node, self.winner)
        return chance.log_pchance(self._joint_bound(n_tests), n_tests)

    cdef int _bound_rivals(self, Node node, double goal, Index n_tests) except -1 nogil:
        """Give their least bounds to the cuts that might beat a goal, or help to.

        A threshold's bound is at least its plain tail, which falls as the statistic rises.
        """
        cdef double too_weak = -INFINITY, highest = _highest_helper(goal, n_tests)
        for i in range(self.searcher.n_cuts):
            cut = self.searcher.cuts + i
            if cut.log_bound < INFINITY:
                continue
            if not (cut.nominal and cut.n_categories > MANY_CATEGORIES):
                if cut.statistic <= too_weak:
                    continue
                if chance.log_chi2_tail(cut.statistic - node.null.shift, node.null.dof) > highest:
                    too_weak = cut.statistic
                    continue
            self.searcher.count_candidates(node, cut)
            cut.log_bound = _least_bound(node, cut)
        return 0

    cdef double _judge_alone(self, Node node, Cut* cut, Index n_tests) except? 1 nogil:
        """Do the same for a cut that has won by its gain."""
        self.winner = cut
        self.searcher.reader.mark_sides(node, cut)
        if is_pair(node) or (node.limits.rough and _is_too_small(node, n_tests)):
            cut.left_weight = node.weight_on_left()
            return 0.0
        node.calibrate()
        if node.limits.rough:
            bound = self._rough_bound(node, cut, WEAKEST_SUPPORT - log(<double> n_tests))
            return 0.0 if bound == INFINITY else chance.log_pchance(bound, n_tests)
        self.searcher.count_candidates(node, cut)
        return chance.log_pchance(self.test(node, cut), n_tests)

    cdef double _rough_bound(self, Node node, Cut* cut, double highest) except? -1 nogil:
        """Return a log bound that is no lower than the true one, and on its side of 0.05.

        One above `highest` is not significant. The cheapest way that can tell is taken.
        """
        cdef double[2] statistics
        self.searcher.statistic.weigh_sides(node, cut)
        cut.statistic = self.searcher.statistic.at_most(node, cut)
        # Where the chi-square tail of one degree of freedom is still too high.
        if cut.statistic < 3.5 + 1.6 * (WEAKEST_SUPPORT - highest):
            return INFINITY
        self.searcher.count_candidates(node, cut)
        if node.limits.n_classes and not _has_many_categories(cut) and self.cluster_test is None:
            return _bound_of(node, cut, cut.statistic)  # their statistic takes no pass
        if cut.statistic < 40.0 and _least_bound(node, cut) > highest:
            return INFINITY
        if node.n_rows < MANY_ROWS or self.cluster_test is not None:
            return self._test_weighed(node, cut)
        if self.searcher.statistic.bracket(node, cut, statistics):
            bound = _bound_of(node, cut, statistics[0])
            if _has_many_categories(cut):
                bound = chance.log_table_or_subset(INFINITY, bound, cut)
            if bound < highest - log(0.06 / 0.05):
                return bound
            cut.statistic = statistics[1]
            if _least_bound(node, cut) > highest:
                return INFINITY
        return self._test_weighed(node, cut)

    cdef double test(self, Node node, Cut* cut) except? -1 nogil:
        """Finish the test of the cut whose sides are marked, and return its log bound."""
        self.searcher.statistic.weigh_sides(node, cut)
        return self._test_weighed(node, cut)

    cdef double _test_weighed(self, Node node, Cut* cut) except? -1 nogil:
        steps_a_row = 4 if self.cluster_test is None else 40
        spend(self.searcher.cutter.sweep.clock, steps_a_row * node.n_rows + 200)
        cut.log_bound = _bound_of(node, cut, self.searcher.statistic.full(node, cut))
        cut.tested = True
        if cut.log_bound == INFINITY:
            cut.log_bound = chance.NO_EVIDENCE
            return cut.log_bound
        if _has_many_categories(cut):
            by_table = self.table_test.log_bound(node, cut)
            cut.log_bound = chance.log_table_or_subset(by_table, cut.log_bound, cut)
        if self.cluster_test is not None:
            cut.log_bound = self.cluster_test.log_bound(node, cut)
        return cut.log_bound

    cdef Cut* _lowest_bound(self, Cut* leader) noexcept nogil:
        """Return the cut of the lowest bound. Ties go to the one that is given."""
        for i in range(self.searcher.n_cuts):
            if self.searcher.cuts[i].log_bound < leader.log_bound - margin(leader.log_bound):
                leader = self.searcher.cuts + i
        return leader

    cdef double _joint_bound(self, Index n_tests) noexcept nogil:
        """Return the winner's log bound, lowered if other columns do nearly as well.

        This is Simes's test: the bound of the k-th best column counts at a k-th. So
        columns that say the same thing do not each raise the bar.
        """
        lowest = self.winner.log_bound
        for k in range(self._sort_supporters(lowest, n_tests)):
            lowest = min(lowest, self._supporter(k) - log(k + 1.0))
        return lowest

    cdef double _highest_that_matters(
        self, double lowest, double goal, Index n_tests
    ) noexcept nogil:
        """Return the log bound above which no cut can help the joint one below a goal."""
        cdef Index n_helping = 1
        for k in range(self._sort_supporters(lowest, n_tests)):
            if self._supporter(k) - log(k + 1.0) < goal + margin(goal):
                n_helping = k + 1
        return _highest_helper(goal, n_helping)

    cdef Index _sort_supporters(self, double lowest, Index n_tests) noexcept nogil:
        """Put in order the cuts that could lower the lowest bound, and count them."""
        cdef Index n = 0
        cuts, limit = self.searcher.cuts, min(lowest + log(<double> n_tests), WEAKEST_SUPPORT)
        for i in range(self.searcher.n_cuts):  # one that is not tested may be lower still
            lowest = min(lowest, cuts[i].log_bound)
        for i in range(self.searcher.n_cuts):
            if cuts[i].log_bound < limit:
                height = max(0.0, cuts[i].log_bound - lowest) / max(limit - lowest, 1.0)
                self.keys[0, n] = make_key(<Key> (height * TOP_STEP), i)
                n += 1
        sort_keys(&self.keys[0, 0], &self.keys[1, 0], n, TOP_STEP)
        return min(n, MAX_SUPPORTERS)

    cdef double _supporter(self, Index k) noexcept nogil:
        return self.searcher.cuts[index_of(self.keys[1, k])].log_bound


cdef inline double _highest_helper(double goal, Index n_helping) noexcept nogil:
    """Return the highest log bound that could reach a goal, as the last of so many."""
    highest = max(goal, min(goal + log(<double> n_helping), WEAKEST_SUPPORT))
    return highest + margin(highest)


cdef inline bint _has_many_categories(const Cut* cut) noexcept nogil:
    return cut.nominal and cut.n_cuts >= MANY_CATEGORIES


cdef bint _is_too_small(Node node, Index n_tests) noexcept nogil:
    """Say whether a node's rows have too few arrangements for any to be significant."""
    cdef double n_observed = 0
    for g in range(node.n_groups):
        n_observed += node.groups[g].weight * node.groups[g].scale
    if n_observed > 40.0 or node.limits.uneven_exposure:
        return False
    return exp2(n_observed - 1.0) * 0.06 < n_tests


cdef double _bound_of(Node node, Cut* cut, double statistic) noexcept nogil:
    """Give a weighed cut its statistic. Return the log bound of its thresholds or subsets."""
    n_left, n_right = cut.n_left, cut.n_right
    # A side made of heavy rows holds fewer observations than its weight suggests.
    noise = cut.left_noise / n_left * n_right + cut.right_noise / n_right * n_left
    cut.statistic = statistic / max(noise / (n_left + n_right), 1.0)
    # Weights far below one observation can make any of these vanish or overflow.
    if not (min(n_left, n_right) > 0.0 and isfinite(noise + statistic)):
        return INFINITY
    return chance.log_bound(cut, &node.null, chance.log_one_arrangement(n_left, n_right), 1.0)


cdef double _least_bound(Node node, const Cut* cut) noexcept nogil:
    """Return the least log bound that the full test can leave a cut."""
    bound = chance.log_bound(cut, &node.null, -INFINITY, 1.0)
    return bound - chance.log_forgiven(cut) if _has_many_categories(cut) else bound


cdef double _needed_bound(Node node, Index n_tests) noexcept nogil:
    """Return the log bound above which the node stays a leaf, whichever cut wins."""
    if node.limits.lookahead or node.limits.max_log_pchance >= 0.0:
        return INFINITY
    return chance.as_log_bound(node.limits.max_log_pchance) - log(<double> n_tests)
