"""The default booster's loss and time, beside the defaults of LightGBM and CatBoost.

The loss is log loss or RMSE, over three folds of at most 10,000 rows of each table. The
time is CPU time on one thread. Each figure is ours over the peer's, so lower is better.
"""

import time
import warnings
from importlib import import_module

import numpy as np
import pandas as pd
from _common import data_parser, folds, tables
from sklearn.metrics import log_loss, root_mean_squared_error
from threadpoolctl import threadpool_limits

MOST_ROWS = 10_000
KINDS = {"clf": "Classifier", "reg": "Regressor"}
# By package: how its estimators' names start, and what makes them quiet and serial.
BOOSTERS = {
    "skdtx": ("ResidualBoost", {"random_state": 0}),
    "lightgbm": ("LGBM", {"n_jobs": 1, "verbose": -1}),
    "catboost": (
        "CatBoost",
        {"thread_count": 1, "verbose": 0, "allow_writing_files": False},
    ),
}


def as_it_needs(package, X):
    """Return the table as a package reads it, and what its ``fit`` must be told."""
    text = list(X.select_dtypes(exclude="number"))
    if package == "catboost":
        return X.fillna(dict.fromkeys(text, "missing")), {"cat_features": text}
    if package == "lightgbm":
        X = X.astype(dict.fromkeys(text, "category"))
        return X.set_axis(range(X.shape[1]), axis=1), {}
    return X, {}


def cross_validate(package, task, X, y):
    prefix, options = BOOSTERS[package]
    Booster = getattr(import_module(package), prefix + KINDS[task])
    X, told = as_it_needs(package, X)
    splitter, truth, predicted = folds(task), [], []
    splitter.n_splits, start = 3, time.process_time()
    for train, test in splitter.split(X, y):
        model = Booster(**options).fit(X.iloc[train], y.iloc[train], **told)
        if task == "clf":
            shares = pd.DataFrame(
                model.predict_proba(X.iloc[test]), None, model.classes_
            )
            predicted.append(shares.reindex(columns=np.unique(y), fill_value=0.0))
        else:
            predicted.append(model.predict(X.iloc[test]))
        truth.append(y.iloc[test])
    seconds = time.process_time() - start
    loss = log_loss if task == "clf" else root_mean_squared_error
    return np.array([loss(np.concatenate(truth), np.concatenate(predicted)), seconds])


def compare(folder, task, peers):
    for name, X, y in tables(folder, task):
        if len(X) > MOST_ROWS:
            X = X.sample(MOST_ROWS, random_state=0)
        y = y[X.index]
        own, row = cross_validate("skdtx", task, X, y), {"table": name}
        for peer in peers:
            ratios = own / cross_validate(peer, task, X, y)
            row[f"loss / {peer}"], row[f"time / {peer}"] = ratios
        yield row


def main():
    parser = data_parser(__doc__)
    peers = list(BOOSTERS)[1:]
    parser.add_argument("--peers", nargs="+", choices=peers, default=peers)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    for task in KINDS:
        rows = compare(arguments.data, task, arguments.peers)
        table = pd.DataFrame(rows).set_index("table")
        mean, worst = np.exp(np.log(table).mean()), table.max()
        table.loc["geometric mean"], table.loc["worst"] = mean, worst
        print(table.round(3).to_string(), flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
