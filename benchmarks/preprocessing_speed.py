"""Fit times on one thread: against stumps and optbinning, and as the rows grow."""

import argparse
from functools import partial

from _common import seconds, show, synthetic
from optbinning import ContinuousOptimalBinning, OptimalBinning
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from threadpoolctl import threadpool_limits

from skdtx.preprocessing import (
    CategoryCollapser,
    PChanceDiscretizer,
    SupervisedBinarizer,
    SupervisedTrinarizer,
)

TARGETS = {"clf": "classes", "reg": "numbers"}
SIZES = 1_000, 10_000, 100_000, 1_000_000


def against_peers(task):
    """Yield the times of a transformer and of a peer fitted to each column."""
    X, y = synthetic(task)
    if task == "clf":
        stump = DecisionTreeClassifier(max_depth=1, criterion="entropy")
        binning = OptimalBinning
    else:
        stump, binning = DecisionTreeRegressor(max_depth=1), ContinuousOptimalBinning
    contests = [
        (SupervisedBinarizer(), "stumps", stump, X.T[:, :, None]),
        (SupervisedBinarizer(), "optbinning, 2 bins", binning(max_n_bins=2), X.T),
        (SupervisedTrinarizer(), "optbinning, 3 bins", binning(max_n_bins=3), X.T),
    ]
    for transformer, name, peer, columns in contests:
        ours = seconds(partial(transformer.fit, X, y), repeats=5)
        theirs = seconds(partial(fit_each, peer, columns.copy(), y))
        yield {
            "target": TARGETS[task],
            "transformer": type(transformer).__name__,
            "peer": name,
            "skdtx (s)": ours,
            "peer (s)": theirs,
            "times faster": theirs / ours,
        }


def fit_each(peer, columns, y):
    for column in columns:
        peer.fit(column, y)


def scaling(task):
    """Yield each transformer's first time, and its growth for ten times the rows."""
    numbers, y = synthetic(task, SIZES[-1])
    levels = (10 * numbers).round()  # some 100 to 300 in a column
    collapser = CategoryCollapser(categorical_features=list(range(numbers.shape[1])))
    cutters = SupervisedBinarizer(), SupervisedTrinarizer(), PChanceDiscretizer()
    for transformer in (*cutters, collapser):
        X = levels if transformer is collapser else numbers
        times = [seconds(partial(transformer.fit, X[:n], y[:n]), 2) for n in SIZES]
        yield {
            "target": TARGETS[task],
            "transformer": type(transformer).__name__,
            f"{SIZES[0]:,} rows (s)": times[0],
        } | {f"to {n:,}": times[i + 1] / times[i] for i, n in enumerate(SIZES[1:])}


if __name__ == "__main__":
    argparse.ArgumentParser(description=__doc__).parse_args()
    with threadpool_limits(1):
        for table in against_peers, scaling:
            show([row for task in TARGETS for row in table(task)])
