"""Cross-validated score and size of the trees, beside published baselines."""

import numpy as np
import pandas as pd
from _common import data_parser, folds, show, tables
from sklearn.model_selection import cross_validate

import skdtx

MODELS = {
    "clf": {
        "default": skdtx.PChanceTreeClassifier,
        "cv": skdtx.PChanceTreeClassifierCV,
    },
    "reg": {"default": skdtx.PChanceTreeRegressor, "cv": skdtx.PChanceTreeRegressorCV},
}


def measure(folder, seed):
    """Yield a row like those of ``baselines.csv`` for each table and model."""
    for task, models in MODELS.items():
        for name, X, y in tables(folder, task):
            for method, model in models.items():
                options = {"random_state": seed} if method == "cv" else {}
                run = cross_validate(
                    model(**options), X, y, cv=folds(task), return_estimator=True
                )
                leaves = np.mean([tree.get_n_leaves() for tree in run["estimator"]])
                yield task, name, method, run["test_score"].mean(), leaves


def compare(results, task, ours, peer):
    """Return the means over the tables that the peer finished."""
    score, leaves = (
        results[c].loc[task, [ours, peer]].dropna() for c in ("score", "leaves")
    )
    sizes = np.exp(np.log(leaves).mean())
    return {
        "task": task,
        "ours": ours,
        "peer": peer,
        "tables": len(score),
        "our score": score[ours].mean(),
        "peer score": score[peer].mean(),
        "our leaves": sizes[ours],
        "peer leaves": sizes[peer],
    }


if __name__ == "__main__":
    parser = data_parser(__doc__)
    parser.add_argument("--seed", type=int, help="shuffles the CV trees' own folds")
    arguments = parser.parse_args()
    folder = arguments.data
    baselines = pd.read_csv(folder / "baselines.csv").drop(columns="fit_seconds")
    ours = pd.DataFrame(measure(folder, arguments.seed), columns=baselines.columns)
    results = pd.concat([ours, baselines]).pivot(
        index=["task", "dataset"], columns="method"
    )
    methods = ["default", "ctree", "cv", "j48", "sklearn_ccp_cv"]
    print(results.loc[:, (["score", "leaves"], methods)].round(4).to_string())
    show(
        [
            compare(results, "clf", "default", "ctree"),
            compare(results, "clf", "cv", "j48"),
            compare(results, "clf", "cv", "sklearn_ccp_cv"),
            compare(results, "reg", "default", "ctree"),
            compare(results, "reg", "cv", "ctree"),
            compare(results, "reg", "cv", "sklearn_ccp_cv"),
        ]
    )
