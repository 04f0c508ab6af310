"""Do node_table's intervals cover, and does oob_importance give noise no credit?"""

import numpy as np
import pandas as pd
from _common import data_parser, show, tables
from scipy.special import ndtr

from skdtx import PChanceForestClassifier, PChanceTreeClassifier, PChanceTreeRegressor
from skdtx.inspection import node_table, oob_importance

N_ROWS = 1000
SETTINGS = {
    "plain": {},
    "weights": {"weights": lambda rng, y: rng.lognormal(0, 0.8, len(y))},
    "weights by target": {"weights": lambda rng, y: np.where(y > 0.5, 1.5, 0.5)},
    "200 clusters": {"n_clusters": 200},
    "50 clusters": {"n_clusters": 50},
    "50 clusters, weights": {
        "n_clusters": 50,
        "weights": lambda rng, y: rng.lognormal(0, 0.8, len(y)),
    },
}


def draw(rng, classify, n_rows, weights=None, n_clusters=None):
    """Return X, y and how to read them. Uneven clusters share x0 and a shift."""
    X, noise, given = rng.normal(size=(n_rows, 6)), rng.normal(size=n_rows), {}
    if n_clusters:
        sizes = rng.gamma(3, size=n_clusters)
        clusters = rng.choice(n_clusters, n_rows, p=sizes / sizes.sum())
        X[:, 0] = rng.normal(size=n_clusters)[clusters]
        noise = 0.8 * noise + 0.6 * rng.normal(size=n_clusters)[clusters]
        given["clusters"] = clusters
    y = 2 * ndtr(X[:, 0]) + 0.4 * X[:, 1] + 0.3 * X[:, 2] + noise - 1.3
    y = 1 * (y > 0) if classify else y
    if weights:
        given["sample_weight"] = weights(rng, y)
    return X, y, given


def coverage(classify, setting, n_runs):
    """Return how often intervals hold a leaf's true rate, or are not given."""
    rng, kind = np.random.default_rng(0), PChanceTreeRegressor
    kind, event = (PChanceTreeClassifier, 1) if classify else (kind, None)
    X_all, y_all, given = draw(rng, classify, 100_000, setting.get("weights"))
    weight, found = given.get("sample_weight", np.ones(len(y_all))), []
    for _ in range(n_runs):
        X, y, given = draw(rng, classify, N_ROWS, **setting)
        model = kind(min_samples_leaf=20).fit(X, y, given.get("sample_weight"))
        leaves = model.apply(X_all)
        totals = np.bincount(leaves, weight)
        truth = np.bincount(leaves, weight * y_all)[totals > 0] / totals[totals > 0]
        X, y, given = draw(rng, classify, N_ROWS, **setting)
        views = {
            "training rows": node_table(model, probability_of=event),
            "new rows": node_table(model, X, y, probability_of=event, **given),
        }
        for name, table in views.items():
            table = table.loc[np.flatnonzero(totals)]
            holds = (table["ci_low"] <= truth) & (truth <= table["ci_high"])
            found.append(pd.DataFrame({name: holds[table["ci_low"].notna()]}))
        found.append(pd.DataFrame({"no interval": table["ci_low"].isna()}))
    return pd.concat(found).astype(float).mean().to_dict()


def noise_importance(X, y, seed):
    """Return the figures of a column of noise that is added to a table."""
    X = X.assign(noise=np.random.default_rng(seed).normal(size=len(X)))
    forest = PChanceForestClassifier(random_state=seed).fit(X, y)
    result = oob_importance(forest, X, y, random_state=seed)
    mean, impurity = result.importances_mean, forest.feature_importances_
    error = result.importances_se[-1]
    of_trees = result.importances_std[-1] / np.sqrt(result.importances.shape[1])
    return {
        "mean": mean[-1],
        "standard error": error,
        "within two": abs(mean[-1]) < 2 * error,
        "within two, by trees alone": abs(mean[-1]) < 2 * of_trees,
        "rank": (mean >= mean[-1]).sum(),
        "rank by impurity": (impurity >= impurity[-1]).sum(),
    }


if __name__ == "__main__":
    parser = data_parser(__doc__)
    parser.add_argument("--runs", type=int, default=300)
    arguments = parser.parse_args()
    show(
        {"target": target, "rows": name}
        | coverage(target == "class", setting, arguments.runs)
        for target in ("class", "number")
        for name, setting in SETTINGS.items()
    )
    _, X, y = next(t for t in tables(arguments.data, "clf") if t[0] == "credit_g")
    runs = pd.DataFrame(noise_importance(X, y, seed) for seed in range(100))
    print(runs.astype(float).agg(["mean", "median", "sem"]).round(5).to_string())
