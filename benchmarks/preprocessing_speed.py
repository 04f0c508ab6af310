"""Fit times on one thread: against stumps and optbinning."""

import argparse
import time
from functools import partial

from _common import seconds, show, synthetic
from optbinning import ContinuousOptimalBinning, OptimalBinning
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from threadpoolctl import threadpool_limits

from skdtx.preprocessing import SupervisedBinarizer, SupervisedTrinarizer

TARGETS = {"clf": "classes", "reg": "numbers"}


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
        ours = seconds(partial(transformer.fit, X, y), 5, time.process_time)
        theirs = seconds(
            partial(fit_each, peer, columns.copy(), y), 2, time.process_time
        )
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


if __name__ == "__main__":
    argparse.ArgumentParser(description=__doc__).parse_args()
    with threadpool_limits(1):
        show([row for task in TARGETS for row in against_peers(task)])
