"""The fields that the test adds to a node, a cut and a workspace."""

from skdtx._engine.structs import Floats, Int32s, Struct

MAX_LISTED = 32  # cuts of a column, up to which the test can look at each
KNOTS = 32  # on each side of the mean, in the histogram of a node's numeric targets


class NodeEvidence(Struct):
    """How the statistic of a node's cuts behaves by chance."""

    dof: float  # by chance, a statistic is `shift` plus a chi-square of `dof`
    shift: float
    n_observed: float  # what the classes' effective sizes add up to
    rarest: float  # the shares of two classes
    commonest: float
    statistic_per_gain: float  # 0 if the statistic is no multiple of the gain
    n_points: int  # in the histogram of its targets; 0 until that is made


class CutEvidence(Struct):
    """The search that found a cut, and the cut's test."""

    n_cuts: int  # how many there were to choose from
    first_share: float  # the left share of the first and last of them
    last_share: float
    listed: bool  # `shares` has that of each
    statistic: float
    textbook: float  # Pearson's chi-square, or the share of variance explained
    log_bound: float
    tested: bool  # or else the statistic is only an optimistic one
    left_weight: float
    n_left: float  # the observations on each side
    n_right: float
    left_noise: float  # and the sums of their squared weights, on the same scale
    right_noise: float


class EvidenceBuffers(Struct):
    """One thread's room for tests."""

    shares: Floats  # (n_columns, MAX_LISTED)
    histogram: Floats  # of a numeric target
    cluster: Int32s  # by row number
    n_clusters: int  # 0 if rows are independent
