"""The colours of classes, in every view of a tree and every plot."""

# Okabe and Ito's palette for colour-blind readers, the most distinct pairs first.
PALETTE = (
    *("#0072B2", "#E69F00", "#009E73", "#CC79A7"),
    *("#56B4E9", "#D55E00", "#F0E442", "#000000"),
)
# A notebook may be dark, and DOT writes on its colours, so those two leave black out.
N_COLOURED = len(PALETTE) - 1


def class_colour(position: int) -> str:
    """Return the colour of a class; grey, once the distinct ones are used up."""
    return PALETTE[position] if position < N_COLOURED else "#999999"
