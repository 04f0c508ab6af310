"""HyperoptSearchCV's gain from a second process, and its own cost for each trial."""

import tempfile
import time
from pathlib import Path

import hyperopt
from _common import seconds, show, synthetic
from hyperopt import hp
from scipy import stats
from sklearn.model_selection import RandomizedSearchCV
from sklearn.tree import DecisionTreeClassifier

from skdtx.model_selection import HyperoptSearchCV

TREE = DecisionTreeClassifier(random_state=0)
N_TRIALS = 200


def speed_up(search_class):
    """Time 8 trials of 3 folds, whose fits take over a second each."""
    X, y = synthetic("clf", 60_000)
    space = {"min_samples_leaf": stats.randint(1, 30)}
    search = search_class(TREE, space, n_iter=8, cv=3, refit=False, random_state=0)
    search.set_params(n_jobs=2).fit(X[:300], y[:300])  # starts the workers
    two = seconds(lambda: search.fit(X, y), repeats=1)
    fitting = search.n_splits_ * search.cv_results_["mean_fit_time"].sum()
    one = seconds(lambda: search.set_params(n_jobs=1).fit(X, y), repeats=1)
    return {
        "search": search_class.__name__,
        "s a fit": search.cv_results_["mean_fit_time"].mean(),
        "s, 1 job": one,
        "s, 2 jobs": two,
        "speed-up": one / two,
        # Unlike the speed-up, this holds when other programs compete for the cores.
        "workers busy": fitting / (2 * two),
    }


def overhead(name, search):
    """Time all that is not fitting, scoring or TPE."""
    X, y = synthetic("clf", 200)
    in_tpe = 0.0

    def timed_tpe(*args):
        nonlocal in_tpe
        start = time.perf_counter()
        documents = hyperopt.tpe.suggest(*args)
        in_tpe += time.perf_counter() - start
        return documents

    if isinstance(search, HyperoptSearchCV):
        search.set_params(algo=timed_tpe)
    search.set_params(n_iter=N_TRIALS, cv=5, refit=False, random_state=0)
    total = seconds(lambda: search.fit(X, y), repeats=1)
    results = search.cv_results_
    in_fits = 5 * (results["mean_fit_time"] + results["mean_score_time"]).sum()
    parts = {"fits": in_fits, "TPE": in_tpe, "overhead": total - in_fits - in_tpe}
    return {"search": name} | {f"{k}, ms": 1e3 * v / N_TRIALS for k, v in parts.items()}


if __name__ == "__main__":
    space = {
        "criterion": ["gini", "entropy"],
        "max_depth": stats.randint(1, 12),
        "min_samples_leaf": range(1, 30),
        "max_features": stats.uniform(0.1, 0.9),
        "ccp_alpha": stats.loguniform(1e-5, 0.1),
    }
    mixed = space | {"max_features": hp.quniform("share", 0.1, 1, 0.05)}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "search.jsonl")
        searches = {
            "HyperoptSearchCV": HyperoptSearchCV(TREE, mixed),
            "with a checkpoint": HyperoptSearchCV(TREE, mixed, checkpoint=path),
            "RandomizedSearchCV": RandomizedSearchCV(TREE, space),
        }
        show([overhead(name, search) for name, search in searches.items()])
    show([speed_up(HyperoptSearchCV), speed_up(RandomizedSearchCV)])
