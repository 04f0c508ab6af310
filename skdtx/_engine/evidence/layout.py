"""The fields that the test adds to a node, a cut and a workspace."""

from typing import Annotated

import numpy as np

from skdtx._engine.structs import Floats, Function, Int32s, Struct

MAX_LISTED = 32  # cuts of a column, up to which the test can look at each
MANY_CATEGORIES = 16  # a column with more in a node also has its whole table tested
BLOCKS = 64  # into which clusters are dealt for the test of a whole table
KNOTS = 16  # on each side of the mean, in the histogram of a node's numeric targets


class NodeEvidence(Struct):
    """How the statistic of a node's cuts behaves by chance."""

    dof: float  # by chance, a statistic is `shift` plus a chi-square of `dof`
    shift: float
    n_observed: float  # what the classes' effective sizes add up to
    rarest: float  # the shares of two classes
    commonest: float
    statistic_per_gain: float  # 0 if the statistic is no multiple of the gain
    clip: float  # a row's score is its deviation, clipped to this, less `clipped_mean`
    clipped_mean: float
    score_squares: float
    lowest_score: float
    highest_score: float
    n_points: int  # in the histogram of its scores; 0 until that is made
    n_clusters: int  # that have rows in it; set by the test of a cut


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


class Powers(Struct):
    """Sums of numbers, of their squares and of their cubes."""

    first: float
    second: float
    third: float


class CategorySums(Struct):
    """A category's rows so far, in the test of a whole table. Zero between tests."""

    group: int  # of the latest row
    size: float  # the sum of squared weights
    size_pairs: float  # and of the products of two of them
    same: Powers  # of the weighted scores in that group
    other: Powers  # and in the groups before it
    pairs: Powers  # of the products of two rows' weighted scores


class Side(Struct):
    """Some rows on one side of a cut."""

    weight: float
    size: float  # the sum of their squared weights
    total: float  # of their weighted scores


class ClusterSums(Struct):
    """A cluster's rows in the node at hand. Zero between tests."""

    left: Side
    right: Side
    repeats: float
    squares: float  # of their weighted scores
    within: float  # the weight of its sides' difference
    between: float  # and of its mean
    block: int  # in the test of a whole table


class EvidenceBuffers(Struct):
    """One thread's room for tests."""

    shares: Floats  # (n_columns, MAX_LISTED)
    histogram: Floats  # of a numeric target
    table_bound: Function  # set only if a column is nominal
    by_category: Annotated[np.ndarray, CategorySums]
    cluster_bound: Function
    by_cluster: Annotated[np.ndarray, ClusterSums]
    cluster: Int32s  # by row number
    n_clusters: int  # 0 if rows are independent
    node_clusters: Int32s
    clustered_table_bound: Function  # set only if a column is nominal
    row_weights: Floats  # by position
    row_terms: Floats
    products: Floats
