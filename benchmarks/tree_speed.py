"""Fit and predict times of the trees, against scikit-learn and xgboost, warm."""

import numpy as np
import xgboost
from _common import seconds, show, synthetic
from sklearn.model_selection import GridSearchCV
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from skdtx import PChanceTreeClassifier, PChanceTreeClassifierCV, PChanceTreeRegressor

FULL = {"maxpchance": 1.0, "select_by": "criterion"}


def gini_by_hand(counts):
    total = squares = 0.0
    for count in counts:
        total += count
        squares += count * count
    return 1.0 - squares / (total * total)


def fit_time(model, data, repeats=5):
    return seconds(lambda: model.fit(*data), repeats)


def row(work, ours, peer):
    return {
        "work": work,
        "seconds": ours,
        "peer seconds": peer,
        "times faster": peer / ours,
    }


def one_xgboost_tree(method):
    """Return a tree that is free to grow until its leaves are pure."""
    return xgboost.XGBClassifier(
        n_estimators=1,
        tree_method=method,
        max_depth=100,
        min_child_weight=0,
        reg_lambda=0,
        n_jobs=1,
    )


def classification():
    data = synthetic("clf")
    entropy = fit_time(DecisionTreeClassifier(criterion="entropy"), data, 2)
    gini = fit_time(DecisionTreeClassifier(), data, 2)
    for work, options, peer in [
        ("full entropy tree", FULL, entropy),
        ("full entropy tree, n_jobs=2", FULL | {"n_jobs": 2}, entropy),
        ("default classifier", {}, entropy),
        ("default classifier, n_jobs=2", {"n_jobs": 2}, entropy),
        ("full gini tree", FULL | {"criterion": "gini"}, gini),
        ("full tree, plugin gini", FULL | {"criterion": gini_by_hand}, gini),
    ]:
        yield row(work, fit_time(PChanceTreeClassifier(**options), data), peer)
    for method in "exact", "hist":
        ours = fit_time(one_xgboost_tree(method), data, 2)
        yield row(f"one xgboost tree, {method}", ours, entropy)


def regression():
    data = synthetic("reg")
    peer = fit_time(DecisionTreeRegressor(), data, 2)
    yield row(
        "full squared-error tree", fit_time(PChanceTreeRegressor(**FULL), data), peer
    )
    yield row("default regressor", fit_time(PChanceTreeRegressor(), data), peer)


def cross_validation():
    data, tree = synthetic("clf", 20_000), DecisionTreeClassifier(criterion="entropy")
    alphas = tree.cost_complexity_pruning_path(*data).ccp_alphas
    search = GridSearchCV(
        tree, {"ccp_alpha": np.quantile(alphas, np.linspace(0, 0.99, 10))}
    )
    ours = fit_time(PChanceTreeClassifierCV(), data)
    yield row("CV classifier, 20,000 rows", ours, fit_time(search, data, 1))


def prediction():
    X, y = synthetic("clf")
    ours = PChanceTreeClassifier(**FULL).fit(X, y)
    peer = DecisionTreeClassifier(criterion="entropy").fit(X, y)
    times = [
        seconds(lambda model=model: model.predict(X), 20) for model in (ours, peer)
    ]
    yield row("predict, full tree", *times)


if __name__ == "__main__":
    show([*classification(), *regression(), *cross_validation(), *prediction()])
