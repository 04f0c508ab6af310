"""Fit and predict times of the ensembles and their peers, on one thread."""

import time

from _common import seconds, show, synthetic
from sklearn import ensemble
from threadpoolctl import threadpool_limits

import skdtx.ensemble as ours

ROUNDS = {"n_estimators": 50, "max_depth": 3, "learning_rate": 0.1}
TEXTBOOK = {"maxpchance": 1.0, "subsample": 1.0, "max_features": None, "max_bins": None}
HISTOGRAMS = ensemble.HistGradientBoostingClassifier(
    max_iter=50, max_depth=3, early_stopping=False
)
# The first model of each kind of work is the one that the others are compared with.
MODELS = {
    "100 stumps": {
        "AdaBoostClassifier": ensemble.AdaBoostClassifier(n_estimators=100),
        "skdtx": ours.ReweightingBoostClassifier(n_estimators=100),
    },
    "50 rounds, depth 3": {
        "GradientBoostingClassifier": ensemble.GradientBoostingClassifier(**ROUNDS),
        "skdtx": ours.ResidualBoostClassifier(**ROUNDS, **TEXTBOOK),
        "HistGradientBoostingClassifier": HISTOGRAMS,
    },
    "forest of 40": {
        "RandomForestClassifier": ensemble.RandomForestClassifier(40),
        "skdtx": ours.PChanceForestClassifier(40),
    },
}


def measure(model, X, y, repeats):
    """Return the seconds to fit, and to predict the same rows."""
    model.set_params(random_state=0).fit(X[:100], y[:100]).predict(X)
    fit = seconds(lambda: model.fit(X, y), repeats, time.process_time)
    return fit, seconds(lambda: model.predict(X), 3, time.process_time)


def rows(X, y):
    for work, models in MODELS.items():
        peer = None
        for name, model in models.items():
            fit, predict = times = measure(model, X, y, 2 if peer else 1)
            peer = peer or times
            yield {
                "work": work,
                "model": name,
                "fit seconds": fit,
                "times faster": peer[0] / fit,
                "predict seconds": predict,
                "predict, times faster": peer[1] / predict,
                "training accuracy": model.score(X, y),
            }


if __name__ == "__main__":
    with threadpool_limits(1):
        show(list(rows(*synthetic("clf", 30_000))))
