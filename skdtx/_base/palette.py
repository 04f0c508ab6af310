"""The colours of classes, in every view of a tree and every plot."""

import numpy as np

# Okabe and Ito's palette for colour-blind readers, the most distinct pairs first.
PALETTE = (
    *("#0072B2", "#E69F00", "#009E73", "#CC79A7"),
    *("#56B4E9", "#D55E00", "#F0E442", "#000000"),
)
BLUE, ORANGE = PALETTE[:2]
INK, SOFT_INK = "#1F2933", "#46535F"
SLATE = "#66727F"  # for lines that must show under a light style or a dark one
GREY, PALE, MIST = "#9AA5B1", "#DDE1E6", "#F5F6F8"
EVENT_COLOUR = PALETTE[5]  # in shades, for the probability of one class
# A notebook may be dark, and DOT writes on its colours, so those two leave black out.
N_COLOURED = len(PALETTE) - 1


def class_colour(position: int) -> str:
    """Return the colour of a class; grey, once the distinct ones are used up."""
    return PALETTE[position] if position < N_COLOURED else "#999999"


def shades(figures: np.ndarray, shown: np.ndarray) -> np.ndarray:
    """Scale the nodes' figures so that those of the nodes shown run from 0 to 1."""
    low, span = figures[shown].min(), np.ptp(figures[shown])
    return (figures - low) / span if span else np.full(len(figures), 0.5)


def pool_classes(
    weights: np.ndarray, names: list[str]
) -> tuple[np.ndarray, list[str], list[str]]:
    """Give each class a colour; beyond the palette, the lightest ones share a grey.

    Returns the group of each class, and the name and colour of each group.
    """
    own = np.sort(np.argsort(-weights, kind="stable")[: len(PALETTE)])
    groups = np.full(len(names), len(own))
    groups[own] = np.arange(len(own))
    labels, colours = [names[k] for k in own], list(PALETTE[: len(own)])
    if n_others := len(names) - len(own):
        others = (
            names[groups.argmax()] if n_others == 1 else f"{n_others} other classes"
        )
        return groups, [*labels, others], [*colours, PALE]
    return groups, labels, colours


def tint(colour: str, strength: float) -> tuple[float, float, float]:
    """Mix a colour with white, so that dark text can be read on it."""
    red, green, blue = (1 - strength * (1 - c / 255) for c in bytes.fromhex(colour[1:]))
    return red, green, blue
