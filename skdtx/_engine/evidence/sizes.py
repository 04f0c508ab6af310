"""How many observations each side of a cut is worth."""

from skdtx._engine.compiling import vectorized
from skdtx._engine.layout import Cut, Workspace
from skdtx._engine.structs import int64


@vectorized
def weigh_sides(work: Workspace, cut: Cut) -> None:
    """Add up the weights of the sides in ``goes_left``, group by group."""
    entries, plain = work.entries, work.rules.unit_weights and work.rules.unit_repeats
    goes_left, weights, sizes = entries.goes_left, entries.weight, entries.repeats
    cut.left_weight = cut.n_left = cut.n_right = cut.left_noise = cut.right_noise = 0.0
    for g in range(work.node.n_groups):
        group = work.groups[g]
        left = right = left_squares = right_squares = 0.0
        if plain:
            n_left = 0
            for i in range(group.start, group.stop):
                n_left += int64(goes_left[i])
            left = left_squares = float(n_left)
            right = right_squares = group.weight - left
        else:
            for i in range(group.start, group.stop):
                side, square = float(goes_left[i]), weights[i] * weights[i] / sizes[i]
                left += side * weights[i]
                right += (1.0 - side) * weights[i]
                left_squares += side * square
                right_squares += (1.0 - side) * square
        group.left = left
        cut.left_weight += left
        cut.n_left += group.scale * left
        cut.n_right += group.scale * right
        cut.left_noise += group.scale * (group.scale * left_squares)
        cut.right_noise += group.scale * (group.scale * right_squares)
