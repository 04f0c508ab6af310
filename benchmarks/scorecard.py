"""The scorecard's AUC and fit time, and its monotone bins, against optbinning."""

import time

import numpy as np
from _common import data_parser, folds, show, tables
from optbinning import BinningProcess, OptimalBinning
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_limits

from skdtx import PChanceDiscretizer, ScorecardClassifier

NAMES = "credit_g", "adult", "bank_marketing", "titanic"
LEAST_SHARE = 0.05


def peer(X):
    """Return optbinning at its defaults, followed by logistic regression."""
    text = list(X.select_dtypes(exclude="number"))
    binning = BinningProcess(list(X), categorical_variables=text)
    return make_pipeline(binning, LogisticRegression(max_iter=1000))


def cross_validate(model, X, y):
    """Return the mean AUC, and the median processor time of a fit."""
    scores, times = [], []
    for train, test in folds("clf").split(X, y):
        rows = X.iloc[train]
        start = time.process_time()
        model.fit(rows, y[train])
        times.append(time.process_time() - start)
        scores.append(roc_auc_score(y[test], model.predict_proba(X.iloc[test])[:, 1]))
    return np.mean(scores), np.median(times)


def scorecards(name, X, y):
    auc, ours = cross_validate(ScorecardClassifier(), X, y)
    peer_auc, theirs = cross_validate(peer(X), X, y)
    return {
        "table": name,
        "AUC": auc,
        "optbinning's AUC": peer_auc,
        "fit (s)": ours,
        "times faster": theirs / ours,
    }


def information_value(x, y, cuts):
    """Score any cuts by one formula, over the cells that are not missing."""
    known = ~np.isnan(x)
    counts = np.zeros((len(cuts) + 1, 2))
    np.add.at(counts, (np.searchsorted(cuts, x[known]), y[known]), 1)
    others, events = (counts / counts.sum(axis=0))[counts.all(axis=1)].T
    return (others - events) @ np.log(others / events)


def monotone_bins(name, X, y):
    """Return our information value over optbinning's, summed over numeric columns."""
    X, row = X.select_dtypes("number").astype(float), {"table": name}
    for most in 3, 5, None:
        limits = {"max_bins": most, "min_samples_bin": LEAST_SHARE, "maxpchance": 1.0}
        fitted = PChanceDiscretizer(monotonic="auto", **limits).fit(X, y)
        binning = OptimalBinning(
            monotonic_trend="auto_asc_desc", max_n_bins=most, min_bin_size=LEAST_SHARE
        )
        ours = theirs = 0.0
        for x, cuts in zip(X.to_numpy().T, fitted.thresholds_, strict=True):
            ours += information_value(x, y, cuts)
            # optbinning puts a value that equals a cut in the upper bin.
            theirs += information_value(
                x, y, np.nextafter(binning.fit(x, y).splits, -np.inf)
            )
        row[f"max_bins={most}"] = ours / theirs
    return row


def noise(n_rows, rate, n_draws=100):
    """Return the percentage of noise columns that get more than one monotone bin."""
    rng, row = np.random.default_rng(0), {"rows": n_rows, "event rate": rate}
    for trend in "auto", "ascending":
        model, cut = PChanceDiscretizer(monotonic=trend), []
        for _ in range(n_draws):
            model.fit(rng.normal(size=(n_rows, 20)), rng.random(n_rows) < rate)
            cut += [len(cuts) > 0 for cuts in model.thresholds_]
        row[trend] = 100 * np.mean(cut)
    return row


if __name__ == "__main__":
    folder = data_parser(__doc__).parse_args().data
    chosen = [
        (name, X, np.unique(y, return_inverse=True)[1])
        for name, X, y in tables(folder, "clf")
        if name in NAMES
    ]
    with threadpool_limits(1):
        show(rows := [scorecards(*table) for table in chosen])
        for name in "AUC", "optbinning's AUC":
            print(f"Mean {name}: {np.mean([row[name] for row in rows]):.4f}")
        show([monotone_bins(*table) for table in chosen])
        show([noise(500, 0.5), noise(2000, 0.05)])
