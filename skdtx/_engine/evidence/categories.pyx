"""The test of a column's whole table, for when it has too many subsets to count.

It asks whether two rows of one category are more alike than chance has it. That is
Pearson's statistic, or the sum of squares between categories, without each row's
product with itself. So a category of one row says nothing, nor does a column of IDs.
"""

import numpy as np

cimport cython
from libc.math cimport isfinite, sqrt
from libc.string cimport memset

from skdtx._engine.common cimport allocate
from skdtx._engine.evidence.chance cimport as_log_bound, log_chi2_tail
from skdtx._engine.vectors cimport clipped


@cython.final
cdef class TableTest:
    def __init__(self, ColumnReader reader):
        self.reader, self.entries, self.memory = reader, reader.entries, []
        self.ranks = np.empty(reader.table.n_rows, np.int32)
        self.sums = <CategorySums*> allocate(
            self.memory, reader.table.most_categories, sizeof(CategorySums)
        )

    cdef double log_bound(self, Node node, const Cut* cut) except? -1 nogil:
        """Return the log bound of the table of a cut's column."""
        self.reader.list_ranks(node, cut.column, &self.ranks[0])
        for g in range(node.n_groups):
            self._add_pairs(node, g)
        return as_log_bound(self._log_tail(node, cut))

    cdef void _add_pairs(self, Node node, Index g) noexcept nogil:
        """Pair each row of a group with the earlier rows of its category, and with its
        own repeats.

        For two classes, the product of targets is `1 / share - 1` if they are one and
        the same, and -1 if not. A numeric target is taken in standard deviations.

        The repeats of a row weigh alike. If it stands for rows that do not, `unevenness`
        has the sum of their weights' cubes, and the sums over their pairs of the
        products of squares and of cubes, each for a total weight of 1.
        """
        cdef double alike = 1, unit = 1
        cdef Powers own
        group = &node.groups[g]
        if node.limits.n_classes:
            alike = node.null.n_observed / (group.weight * group.scale) - 1.0
        else:
            unit = 1.0 / sqrt(node.null.variance)
        for i in range(group.start, group.stop):
            sums, repeats = &self.sums[self.ranks[i]], self.entries.repeats[i]
            same, other = &sums.same, &sums.other
            if sums.group != g:
                _add(other, same[0])
                same[0] = Powers(0.0, 0.0, 0.0)
            term = weight = self.entries.weight[i] * group.scale
            if not node.limits.n_classes:
                term *= unit * clipped(node.clipping, node.deviation[i])
            square, size = term * term / repeats, weight * weight / repeats
            cube, of_pairs = square * term / repeats, max(1.0 - 1.0 / repeats, 0.0) / 2.0
            own = Powers(of_pairs * term * term, of_pairs * square * square, of_pairs * cube * cube)
            own_sizes = of_pairs * size * size
            if self.entries.unevenness is not None:
                uneven = &self.entries.unevenness[self.entries.row[i], 0]
                cube, own.third = uneven[0] * term**3, uneven[2] * term**6
                own_sizes = own.second = uneven[1] * term**4
            _add(
                &sums.pairs,
                Powers(
                    alike * (term * same.first + own.first) - term * other.first,
                    alike * alike * (square * same.second + own.second) + square * other.second,
                    alike * alike * alike * (cube * same.third + own.third) - cube * other.third,
                ),
            )
            _add(same, Powers(term, square, cube))
            sums.size_pairs += size * sums.size + own_sizes
            sums.group, sums.size = g, sums.size + size

    cdef double _log_tail(self, Node node, const Cut* cut) noexcept nogil:
        """Return the log tail of the categories' total, and clear their sums.

        Its variance is the larger of what independence expects and what its own pairs
        show. Each category's term is taken for a centred chi-square, and their total is
        matched to one by its skewness.
        """
        cdef double total = 0, second = 0, third = 0, expected = 0, cubes = 0
        n_ranks = self.reader.table.columns[cut.column].n_ranks
        for i in range(min(n_ranks, node.n_rows)):
            sums = &self.sums[i if n_ranks <= node.n_rows else self.ranks[node.at.start + i]]
            if sums.size > 0.0:
                unit = 1.0 / sums.size
                total += sums.pairs.first * unit
                second += sums.pairs.second * unit * unit
                third += sums.pairs.third * unit * unit * unit
                variance = sums.size_pairs * unit * unit
                expected, cubes = expected + variance, cubes + variance * sqrt(variance)
            memset(sums, 0, sizeof(CategorySums))
        if not (total > 0.0 and cubes > 0.0):
            return 0.0
        variance = max(second, node.null.dof * expected)
        z, dof = total / sqrt(variance), node.null.dof * expected**3 / cubes**2
        # Skewed pairs raise the total and its deviation together (Hall, 1992).
        z += max(third / variance**1.5, 0.0) * (2.0 * z * z + 1.0) / 6.0
        statistic = dof + z * sqrt(2.0 * dof)
        if not isfinite(statistic):
            return 0.0
        # Deviations sum to zero, which takes a little from the product of every pair.
        centring = node.null.dof * max(1.0 - (cut.n_cuts + 1) / node.repeats, 0.0)
        return log_chi2_tail(statistic, max(dof - centring, node.null.dof))


cdef inline void _add(Powers* sums, Powers more) noexcept nogil:
    sums.first += more.first
    sums.second += more.second
    sums.third += more.third
