"""The best score after 50 trials: HyperoptSearchCV, RandomizedSearchCV and Optuna.

All three tune the same xgboost model over the same distributions, on the same folds.
"""

import numpy as np
import optuna
import pandas as pd
from _common import data_parser, show, tables
from scipy import stats
from sklearn.base import clone
from sklearn.model_selection import (
    KFold,
    RandomizedSearchCV,
    StratifiedKFold,
    cross_val_score,
)
from xgboost import XGBClassifier, XGBRegressor

from skdtx.model_selection import HyperoptSearchCV

N_TRIALS = 50
TABLES = {"clf": ["breast_w", "credit_g", "titanic"], "reg": ["auto_mpg", "concrete"]}
SPACE = {
    "learning_rate": stats.loguniform(0.01, 1),
    "max_depth": stats.randint(1, 9),
    "min_child_weight": stats.loguniform(0.1, 50),
    "reg_lambda": stats.loguniform(0.01, 100),
    "subsample": stats.uniform(0.3, 0.7),
    "colsample_bytree": stats.uniform(0.3, 0.7),
}


def best_of(search_class):
    def best(model, X, y, seed, **setup):
        search = search_class(
            model, SPACE, n_iter=N_TRIALS, refit=False, random_state=seed, **setup
        )
        return search.fit(X, y).best_score_

    return best


def best_of_optuna(model, X, y, seed, **setup):
    def suggest(trial, name):
        kind, (low, high) = SPACE[name].dist.name, SPACE[name].support()
        if kind == "randint":
            return trial.suggest_int(name, int(low), int(high))
        return trial.suggest_float(name, low, high, log=kind == "loguniform")

    def objective(trial):
        params = {name: suggest(trial, name) for name in SPACE}
        return cross_val_score(clone(model).set_params(**params), X, y, **setup).mean()

    sampler = optuna.samplers.TPESampler(seed=seed)
    study = optuna.create_study(direction="maximize", sampler=sampler)
    study.optimize(objective, n_trials=N_TRIALS)
    return study.best_value


SEARCHES = {
    "skdtx": best_of(HyperoptSearchCV),
    "random": best_of(RandomizedSearchCV),
    "optuna": best_of_optuna,
}


def compare(task, X, y, n_seeds):
    """Return each search's mean best score, and our lead over random search."""
    X = pd.get_dummies(X).to_numpy(dtype=np.float32)
    if task == "clf":
        y = pd.factorize(y)[0]
        booster, splitter, scoring = XGBClassifier, StratifiedKFold, "neg_log_loss"
    else:
        y = y.to_numpy()
        booster, splitter, scoring = XGBRegressor, KFold, "r2"
    model = booster(n_estimators=20, max_bin=32, n_jobs=1, random_state=0)
    setup = {"cv": splitter(3, shuffle=True, random_state=0), "scoring": scoring}
    scores = pd.DataFrame(
        {name: best(model, X, y, seed, **setup) for name, best in SEARCHES.items()}
        for seed in range(n_seeds)
    )
    lead = scores["skdtx"] - scores["random"]
    return {
        "metric": scoring,
        **scores.mean(),
        "lead": lead.mean(),
        "its error": lead.sem(),
        "seeds won": f"{(lead > 0).sum()}/{n_seeds}",
    }


if __name__ == "__main__":
    parser = data_parser(__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    args = parser.parse_args()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    rows = []
    for task, names in TABLES.items():
        for name, X, y in tables(args.data, task):
            if name in names:
                rows.append({"table": name, **compare(task, X, y, args.seeds)})
                print(f"{name}: lead {rows[-1]['lead']:.4f}", flush=True)
    show(rows)
