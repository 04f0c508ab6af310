"""Fit times on the real tables, from the raw DataFrame, as the peer's time over ours.

Needs lightgbm. Every fit is warm and on one thread, and its time is CPU time.
"""

import time

import lightgbm
import numpy as np
import pandas as pd
from _common import data_parser, seconds, tables
from sklearn import ensemble, tree
from threadpoolctl import threadpool_limits

import skdtx

try:
    from sklearnex import ensemble as intelex
except ImportError:
    intelex = None
    print("scikit-learn-intelex is not installed, and is left out.")

AS_LIGHTGBM = {
    "learning_rate": 0.1,
    "min_samples_leaf": 20,
    "max_bins": 255,
    "subsample": 1.0,
    "max_features": None,
    "maxpchance": 1.0,
}


def all_tables(folder):
    for task, kind in ("clf", "Classifier"), ("reg", "Regressor"):
        for name, X, y in tables(folder, task):
            rows = np.random.default_rng(0).permutation(len(y))
            yield name, kind, X.iloc[rows], y.iloc[rows]
    with np.load(folder / "mnist.npz") as digits:
        X, y = pd.DataFrame(digits["X"][:10_000]), pd.Series(digits["y"][:10_000])
    yield "mnist", "Classifier", X, y


def as_numbers(X):
    """Do the least that a peer needs done to text columns."""
    text = X.select_dtypes(exclude=["number", "bool"])
    return X.assign(**{c: pd.factorize(X[c])[0] for c in text}).to_numpy(np.float32)


def pairs(kind, n_rounds):
    """Yield each kind of work, with our estimator and the peer's."""
    Tree, Forest, Booster = (
        getattr(skdtx, name + kind)
        for name in ("PChanceTree", "PChanceForest", "ResidualBoost")
    )
    criterion = "entropy" if kind == "Classifier" else "squared_error"
    cart = getattr(tree, "DecisionTree" + kind)(criterion=criterion)
    yield "default tree", Tree(), cart
    yield "full tree", Tree(maxpchance=1.0, select_by="criterion"), cart
    yield (
        "forest",
        Forest(n_estimators=30),
        getattr(ensemble, "RandomForest" + kind)(30),
    )
    if intelex:
        rival = getattr(intelex, "RandomForest" + kind)(30, n_jobs=1)
        yield "forest, intelex", Forest(n_estimators=30), rival
    size = {"n_estimators": n_rounds, "max_depth": 5}
    peer = getattr(lightgbm, "LGBM" + kind)(**size, num_leaves=32, n_jobs=1, verbose=-1)
    yield "booster", Booster(**size, **AS_LIGHTGBM), peer


def cpu_seconds(work):
    """Return the best of three calls, or of as many as fit in a fifth of a second."""
    first = seconds(work, 1, time.process_time)
    repeats = min(int(0.2 / first), 2)
    return min(first, seconds(work, repeats, time.process_time)) if repeats else first


def ratio(ours, peer, X, y):
    """Take turns, so that a slow spell of the machine falls on both."""
    ours.fit(X[:2000], y[:2000])  # warms up
    fits = (lambda: peer.fit(as_numbers(X), y)), (lambda: ours.fit(X, y))
    theirs, own = np.min([list(map(cpu_seconds, fits)) for _ in range(3)], axis=0)
    return theirs / own


def measure(kind, X, y):
    n_rounds = 20 if kind == "Classifier" and y.nunique() > 2 else 100
    return {work: ratio(ours, peer, X, y) for work, ours, peer in pairs(kind, n_rounds)}


if __name__ == "__main__":
    folder = data_parser(__doc__).parse_args().data
    with threadpool_limits(1):
        rows = {name: measure(*table) for name, *table in all_tables(folder)}
    table = pd.DataFrame(rows).T
    summary = {"geometric mean": np.exp(np.log(table).mean()), "lowest": table.min()}
    print(pd.concat([table, pd.DataFrame(summary).T]).round(2).to_string())
