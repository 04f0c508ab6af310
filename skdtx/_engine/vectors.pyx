"""Passes over rows that the compiler turns into vector instructions.

This module alone is compiled to add up in any order, and to expect finite numbers.
"""

from libc.math cimport M_LN2, copysign, fabs, log, sqrtf
from libc.string cimport memset

from skdtx._engine.common cimport add_pair, from_bits, lowest_bit

cdef enum:
    MAX_RANKS = 256
    CHUNK = 256  # rows, whose scores for all classes stay in the cache


cdef vectorized count_columns(
    Pairs pairs, const Byte** ranks, double** cells, Index n_columns
) noexcept nogil:
    """Add to the cells of some columns side by side, so that no addition waits for the last."""
    if n_columns == 5:  # with a constant, the loop is compiled for it
        _count_columns(pairs, ranks, cells, 5)
    elif n_columns == 4:
        _count_columns(pairs, ranks, cells, 4)
    elif n_columns == 3:
        _count_columns(pairs, ranks, cells, 3)
    elif n_columns == 2:
        _count_columns(pairs, ranks, cells, 2)
    else:
        _count_columns(pairs, ranks, cells, 1)


cdef inline void _count_columns(
    Pairs pairs, const Byte** ranks, double** cells, Index n_columns
) noexcept nogil:
    cdef const Byte* own_ranks[<int> SIDE_BY_SIDE]  # copies, which can stay in registers
    cdef double* own_cells[<int> SIDE_BY_SIDE]
    cdef Index row
    for c in range(n_columns):
        own_ranks[c], own_cells[c] = ranks[c], cells[c]
    for i in range(pairs.n):
        row, first, second = pairs.rows[i], pairs.firsts[i], pairs.seconds[i]
        for c in range(n_columns):
            add_pair(own_cells[c] + 2 * <Index> own_ranks[c][row], first, second)


cdef vectorized count_column(
    Pairs pairs, const Byte* ranks, double* cells, Index n_ranks
) noexcept nogil:
    """Add to one column's cells. For the same reason, many rows go to four copies in turn."""
    cdef double[8 * MAX_RANKS] copies
    cdef Index n_fours = pairs.n // 4 if pairs.n > 12 * n_ranks else 0
    if n_fours:
        memset(copies, 0, 8 * n_ranks * sizeof(double))
        for four in range(n_fours):
            for copy in range(4):
                i = 4 * four + copy
                cell = copies + 8 * <Index> ranks[pairs.rows[i]] + 2 * copy
                add_pair(cell, pairs.firsts[i], pairs.seconds[i])
        for rank in range(n_ranks):
            for copy in range(4):
                cell = copies + 8 * rank + 2 * copy
                add_pair(cells + 2 * rank, cell[0], cell[1])
    for i in range(4 * n_fours, pairs.n):
        add_pair(cells + 2 * <Index> ranks[pairs.rows[i]], pairs.firsts[i], pairs.seconds[i])


cdef vectorized best_threshold(
    const double* cells, Index n, const double* before, double shift, double total, double least,
    double* gain,
) noexcept nogil:
    """Raise a gain to the highest sum of squares between the first cells and the others.

    A cell is a weight, and a sum of deviations from a point `shift` below the mean. One
    `before` is always on the left. Each side must weigh at least `least`.
    """
    cdef double[2 * MAX_RANKS] sums
    cdef double[2] running = [before[0], before[1]]
    cdef double best = gain[0] / total, excess = 0
    for i in range(n):
        add_pair(running, cells[2 * i], cells[2 * i + 1])
        sums[2 * i], sums[2 * i + 1] = running[0], running[1]
    for i in range(n):  # most columns fall short, which takes no division to see
        left, centred = sums[2 * i], sums[2 * i + 1] - sums[2 * i] * shift
        excess = max(excess, centred * centred - best * left * max(total - left, least))
    for i in range(n if excess > 0.0 else 0):
        left, centred = sums[2 * i], sums[2 * i + 1] - sums[2 * i] * shift
        allowed = copysign(1e300, min(left, total - left) - least)
        best = max(best, min(centred * centred / max(left * (total - left), least**2), allowed))
    gain[0] = best * total if excess > 0.0 else gain[0]


cdef vectorized subtract_cells(
    double* cells, const double* others, Index n, double shift
) noexcept nogil:
    """Take off cells whose deviations are from a point `shift` higher."""
    for i in range(n):
        weight, deviation = others[2 * i], others[2 * i + 1]
        cells[2 * i] -= weight
        cells[2 * i + 1] -= deviation + weight * shift


cdef vectorized remainder(
    const double* total, const double* cells, Index n, double* rest
) noexcept nogil:
    """Write what some cells lack of a total."""
    cdef double first = 0, second = 0
    for i in range(n):
        first += cells[2 * i]
        second += cells[2 * i + 1]
    rest[0], rest[1] = total[0] - first, total[1] - second


cdef vectorized scan_pairs(Scan* scan, double* cells) noexcept nogil:
    """Move the filled cells, a weight and a sum each, to one side in turn. Empty them."""
    cdef double left = 0, amount = 0, kept = not scan.apart
    for w in range(scan.n_words):
        word = scan.filled[w]
        while word:
            cell, word = cells + 2 * (64 * w + lowest_bit(word)), word & word - 1
            left, amount = kept * left + cell[0], kept * amount + cell[1]
            cell[0] = cell[1] = 0.0
            _note_side(scan, left, amount * amount)


cdef vectorized scan_classes(
    Scan* scan, int32_t* cells, Index width, const double* shares, double* seen
) noexcept nogil:
    """Do the same to cells of whole weights: one of all classes, and then one of each.

    `shares` are those in the node, from 1 on. `seen` is room for the weights of a side.
    """
    cdef double[<int> LANES] squares
    cdef double left = 0, kept = 0
    for w in range(scan.n_words):
        word = scan.filled[w]
        while word:
            cell, word = cells + width * (64 * w + lowest_bit(word)), word & word - 1
            squares[0] = squares[1] = squares[2] = squares[3] = 0.0
            left = kept * left + cell[0]
            for k in range(0, width, 4):
                _add_classes(cell + k, shares + k, seen + k, kept, left, squares)
            kept = not scan.apart
            _note_side(scan, left, squares[0] + squares[1] + squares[2] + squares[3])


cdef inline void _add_classes(
    int32_t* cell, const double* shares, double* seen, double kept, double left, double* squares
) noexcept nogil:
    cdef double[<int> LANES] sums
    for lane in range(LANES):
        sums[lane] = kept * seen[lane] + cell[lane]
        squares[lane] += (sums[lane] - left * shares[lane]) ** 2
    for lane in range(LANES):
        seen[lane], cell[lane] = sums[lane], 0


cdef inline void _note_side(Scan* scan, double left, double square) noexcept nogil:
    right = scan.total - left
    scan.n_sides += right > scan.empty
    if scan.apart:
        scan.sum += square / left
    if scan.total * square > scan.gain * left * right and min(left, right) >= scan.least:
        scan.gain = scan.total * square / (left * right)


cdef inline double _per_repeat(const Stretch* rows, Index i, double square) noexcept nogil:
    return square if rows.single else square / rows.repeats[i]


cdef vectorized weigh(const Stretch* rows, Side* whole, double* repeats) noexcept nogil:
    cdef double weight = 0, noise = 0, size = 0
    for i in range(rows.n):
        weight += rows.weight[i]
        size += 1.0 if rows.single else rows.repeats[i]
        noise += _per_repeat(rows, i, rows.weight[i] * rows.weight[i])
    whole[0], repeats[0] = Side(weight, noise), size


cdef vectorized weigh_sides(
    const Stretch* rows, const Byte* goes_left, Side* left, Side* right
) noexcept nogil:
    cdef double side, on_left = 0, on_right = 0, left_noise = 0, right_noise = 0
    for i in range(rows.n):
        side, weight = goes_left[i], rows.weight[i]
        noise = _per_repeat(rows, i, weight * weight)
        on_left += side * weight
        on_right += (1.0 - side) * weight
        left_noise += side * noise
        right_noise += (1.0 - side) * noise
    left[0], right[0] = Side(on_left, left_noise), Side(on_right, right_noise)


cdef vectorized count_left(const Byte* goes_left, Index n, Index* n_left) noexcept nogil:
    cdef int32_t count = 0
    for i in range(n):
        count += goes_left[i]
    n_left[0] = count


cdef vectorized sum_and_range(
    const Stretch* rows, const double* values, double* total, double* low, double* high
) noexcept nogil:
    cdef double weighted = 0, lowest = values[0], highest = values[0]
    for i in range(rows.n):
        weighted += values[i] if rows.plain else values[i] * rows.weight[i]
        lowest, highest = min(lowest, values[i]), max(highest, values[i])
    total[0], low[0], high[0] = weighted, lowest, highest


cdef vectorized centre(
    const Stretch* rows, double mean, double* values, double* weighted, Moments* out
) noexcept nogil:
    """Take the mean off some values. Unless rows are plain, also write them weighted."""
    cdef double first = 0, second = 0, noise = 0, distance = 0
    if rows.plain:
        for i in range(rows.n):
            gap = values[i] - mean
            values[i] = gap
            first += gap
            second += gap * gap
            distance += fabs(gap)
        out[0] = Moments(first, second, second, distance)
        return
    for i in range(rows.n):
        gap = values[i] - mean
        term = rows.weight[i] * gap
        values[i], weighted[i] = gap, term
        first += term
        second += term * gap
        noise += _per_repeat(rows, i, term * term)
        distance += fabs(term)
    out[0] = Moments(first, second, noise, distance)


cdef vectorized add_up_clipped(
    const Stretch* rows, const double* deviation, Clipping clipping, Moments* out
) noexcept nogil:
    cdef double first = 0, second = 0, noise = 0
    if rows.plain:
        for i in range(rows.n):
            value = clipped(clipping, deviation[i])
            first += value
            second += value * value
        out[0] = Moments(first, second, second, 0.0)
        return
    for i in range(rows.n):
        value = clipped(clipping, deviation[i])
        term = rows.weight[i] * value
        first += term
        second += term * value
        noise += _per_repeat(rows, i, term * term)
    out[0] = Moments(first, second, noise, 0.0)


cdef vectorized add_up_left(
    const Stretch* rows,
    const Byte* goes_left,
    const double* deviation,
    Clipping clipping,
    double* centred,
    double* clipped_sum,
) noexcept nogil:
    """Add up the left side's weighted deviations, as they are and clipped."""
    cdef double weight, raw = 0, limited = 0
    for i in range(rows.n):
        weight = goes_left[i] if rows.plain else goes_left[i] * rows.weight[i]
        raw += weight * deviation[i]
        limited += weight * clipped(clipping, deviation[i])
    centred[0], clipped_sum[0] = raw, limited


cdef vectorized place_between_knots(
    const double* deviation,
    Index n,
    Clipping clipping,
    double lowest,
    double highest,
    int32_t* cells,
    double* past,
) noexcept nogil:
    """Find each row's cell between two knots, and how far it lies past the inner one.

    The knots of a side lie at the squares, from the mean out to its farthest row.
    """
    cdef double last = KNOTS * KNOTS
    cdef double reach = last + 1e-9  # so that the farthest row is just at the last
    cdef double up = reach / highest if highest > 0.0 else 0.0
    cdef double down = reach / lowest if lowest < 0.0 else 0.0
    cdef int32_t knot
    for i in range(n):
        value = clipped(clipping, deviation[i])
        place = min(max(value * up, value * down), last)
        knot = <int32_t> (sqrtf(<float> place) * <float> 0.9999999)
        past[i] = place - knot * knot
        cells[i] = 2 * knot + <int32_t> (KNOTS + copysign(KNOTS, value))


cdef vectorized tilted_moments(
    const double* points, const double* chances, Index n, double unit, double t,
    double* moments,
) noexcept nogil:
    """Write three moments of `point * unit - 1`, with chances tilted by `t`."""
    cdef double mass = 0, first = 0, second = 0
    for i in range(n):
        gap = points[i] * unit - 1.0
        tilted = chances[i] * _exp_below_zero(t * gap)
        mass += tilted
        first += tilted * gap
        second += tilted * gap * gap
    moments[0], moments[1], moments[2] = mass, first, second


cdef vectorized squared_residuals(
    const double* y, const double* weight, const double* scores, Index n,
    double* residuals, double* loss,
) noexcept nogil:
    cdef double total = 0
    for i in range(n):
        residual = y[i] - scores[i]
        residuals[i] = residual
        total += weight[i] * residual * residual
    loss[0] = total


cdef vectorized logistic_residuals(
    const double* y, const double* weight, const double* scores, Index n,
    double* residuals, double* loss,
) noexcept nogil:
    cdef double total = 0
    for i in range(n):
        score = scores[i]
        odds = _exp_below_zero(-fabs(score))  # of the less likely class
        residuals[i] = y[i] - max(copysign(1.0, score), odds) / (1.0 + odds)
        wrong_by = max((1.0 - 2.0 * y[i]) * score, 0.0)
        total += weight[i] * (_log1p_up_to_one(odds) + wrong_by)
    loss[0] = total


cdef vectorized softmax_residuals(
    const double* y, const double* weight, const double* scores, Index n, Index n_classes,
    Index step, double* residuals, double* loss,
) noexcept nogil:
    """`step` leads from one class's scores, or residuals, to the next."""
    cdef double[CHUNK] highest, total
    loss[0] = 0.0
    while n > 0:
        size = min(n, <Index> CHUNK)
        for i in range(size):
            highest[i], total[i] = scores[i], 0.0
        for k in range(1, n_classes):
            for i in range(size):
                highest[i] = max(highest[i], scores[k * step + i])
        for k in range(n_classes):
            for i in range(size):
                odds = residuals[k * step + i] = _exp_below_zero(scores[k * step + i] - highest[i])
                total[i] += odds
        for k in range(n_classes):
            for i in range(size):
                residuals[k * step + i] /= -total[i]
        for i in range(size):
            place = <Index> y[i] * step + i
            residuals[place] += 1.0
            loss[0] += weight[i] * (log(total[i]) + (highest[i] - scores[place]))
        y, weight, scores, residuals = y + size, weight + size, scores + size, residuals + size
        n -= size


# The C library's exp and log1p take four times as long, and keep a loop from being
# vectorized. They would be a third of a boosting round.

cdef inline double _exp_below_zero(double x) noexcept nogil:
    """Return `exp(x)` to 14 digits, for `x` up to about 0; 0 below -700."""
    cdef double within = 0.5 + copysign(0.5, x + 700.0)  # a branch would not be vectorized
    cdef double bounded = x * within
    cdef int32_t halvings = <int32_t> (0.5 - bounded * (1.0 / M_LN2))
    cdef double r = bounded + halvings * M_LN2
    r2 = r * r
    r4 = r2 * r2
    low = (1 / 2.0 + r * (1 / 6.0)) + r2 * (1 / 24.0 + r * (1 / 120.0))
    middle = (1 / 720.0 + r * (1 / 5040.0)) + r2 * (1 / 40320.0 + r * (1 / 362880.0))
    high = (1 / 3628800.0 + r * (1 / 39916800.0)) + r2 * (1 / 479001600.0)
    series = 1.0 + (r + r2 * (low + r4 * (middle + r4 * high)))
    scale = from_bits(<uint64_t> (1023 - halvings) << 52)
    return series * scale * within


cdef inline double _log1p_up_to_one(double x) noexcept nogil:
    """Return `log(1 + x)` to 15 digits, for `x` from 0 to 1."""
    cdef double halved = 0.5 + copysign(0.5, x - 0.4142)  # keeps the series of atanh short
    z = (x - halved) / (x + 2.0 + halved)
    z2 = z * z
    z4 = z2 * z2
    even = 1.0 + z4 * (1 / 5.0 + z4 * (1 / 9.0 + z4 * (1 / 13.0 + z4 * (1 / 17.0))))
    odd = 1 / 3.0 + z4 * (1 / 7.0 + z4 * (1 / 11.0 + z4 * (1 / 15.0 + z4 * (1 / 19.0))))
    return 2.0 * z * (even + z2 * odd) + halved * M_LN2
