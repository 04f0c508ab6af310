"""Survival and uplift trees: false splits, concordance, curves and speed."""

import runpy
import time
import timeit
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from _common import data_parser, folds, show
from scipy import special, stats
from sklearn.model_selection import cross_validate

from skdtx import PChanceOutcomeTree, PChanceSurvivalTree, PChanceTreeRegressor

PLUGIN = Path(__file__).parents[1] / "example_plugin" / "skdtx_example_plugin.py"


def columns(rng, n_rows):
    """Return five normal columns, three binary ones and two of eight categories."""
    levels = rng.integers([2, 2, 2, 8, 8], size=(n_rows, 5))
    return np.column_stack([rng.normal(size=(n_rows, 5)), levels])


def survival(rng, X, censored, tied=False, uneven=0.0):
    failure = rng.exponential(size=len(X))
    end = rng.exponential(1 / censored - 1, len(X))
    end *= np.exp(uneven * X[:, 0])
    seen = np.minimum(failure, end)
    if tied:
        seen = np.digitize(seen, np.quantile(seen, [0.2, 0.4, 0.6, 0.8]))
    return np.rec.fromarrays([seen, failure <= end], names="time,event")


def trial(rng, X, share=0.5, binary=False, prognostic=0.0, moderated=0.0):
    treated, level = rng.random(len(X)) < share, prognostic * X[:, 0]
    if binary:  # a rate of a few percent, which the treatment raises by 5 points
        response = rng.random(len(X)) < special.expit(level - 3) / 2 + 0.05 * treated
    else:
        effect = 1 + moderated * (X[:, 1] > 0)
        response = level + effect * treated + rng.normal(size=len(X))
    return np.rec.fromarrays([treated, response], names="treated,response")


def cases():
    """Yield each target's name, outcome and simulation. Only the last has an effect."""
    for share in 0.1, 0.5, 0.9:
        for tied in False, True:
            name = f"{share:.0%} censored" + ", 5 distinct times" * tied
            yield name, "survival", partial(survival, censored=share, tied=tied)
    uneven = partial(survival, censored=0.5, uneven=1.0)
    yield "50% censored, follow-up depends on a column", "survival", uneven
    uplift = runpy.run_path(str(PLUGIN))["Uplift"]
    for name, options in {
        "50% treated": {},
        "50% treated, a column predicts the response": {"prognostic": 2},
        "20% treated, a column predicts the response": {"prognostic": 2, "share": 0.2},
        "rare binary response": {"binary": True},
        "rare binary response, a column predicts it": {"binary": True, "prognostic": 2},
        "power: the effect doubles in half the rows": {"moderated": 1},
    }.items():
        yield name, uplift, partial(trial, **options)


def root_splits(n_runs):
    for name, outcome, draw in cases():
        model = PChanceOutcomeTree(outcome, max_depth=1, categorical_features=[8, 9])
        rng = np.random.default_rng(0)
        tables = (columns(rng, 500) for _ in range(n_runs))
        leaves = [model.fit(X, draw(rng, X)).get_n_leaves() for X in tables]
        yield {"target": name, "% split": 100 * (np.mean(leaves) - 1)}


def gap_to_scipy(model, X, y):
    """Return the largest difference between a leaf's curve and SciPy's."""
    times, gaps = np.unique(y["time"]), []
    for _, rows in y.groupby(model.apply(X)):
        data = stats.CensoredData.right_censored(rows["time"], rows["event"] == 0)
        ours = model.predict_survival_function(X.loc[rows.index[:1]], times)
        gaps.append(abs(ours - stats.ecdf(data).sf.evaluate(times)).max())
    return max(gaps)


def cpu_seconds(model, X, y):
    return timeit.timeit(lambda: model.fit(X, y), timer=time.process_time, number=1)


def real_tables(folder):
    baselines = pd.read_csv(folder / "baselines_outcomes.csv", index_col=[1, 2])
    for path in sorted((folder / "survival").glob("*.csv.gz")):
        name, X = path.name.removesuffix(".csv.gz"), pd.read_csv(path)
        y = pd.DataFrame({column: X.pop(column) for column in ("time", "event")})
        model, cv = PChanceSurvivalTree(), folds("clf").split(X, y["event"])
        found = cross_validate(model, X, y, cv=cv, return_estimator=True)
        pairs = (model, y), (PChanceTreeRegressor(), y["time"])
        times = [[cpu_seconds(m, X, target) for m, target in pairs] for _ in range(50)]
        ours, theirs = np.min(times, axis=0)
        yield {
            "table": name,
            "C": found["test_score"].mean(),
            "ctree's C": baselines.loc[(name, "ctree"), "score"],
            "leaves": np.mean([tree.get_n_leaves() for tree in found["estimator"]]),
            "ctree's leaves": baselines.loc[(name, "ctree"), "leaves"],
            "gap to SciPy": gap_to_scipy(model, X, y),
            "time / regressor's": ours / theirs,
        }


if __name__ == "__main__":
    parser = data_parser(__doc__)
    parser.add_argument("--runs", type=int, default=2000, help="of each simulation")
    arguments = parser.parse_args()
    rows = list(real_tables(arguments.data))
    show([*rows, {"table": "mean", **pd.DataFrame(rows).mean(numeric_only=True)}])
    if arguments.runs:
        show(list(root_splits(arguments.runs)))
