"""What ``max_bins=255`` costs the gradient booster in five-fold score."""

import pandas as pd
from _common import data_parser, folds, show, tables
from sklearn.model_selection import cross_val_score

from skdtx import ResidualBoostClassifier, ResidualBoostRegressor


def rows(folder):
    for task, Booster in (
        ("clf", ResidualBoostClassifier),
        ("reg", ResidualBoostRegressor),
    ):
        for name, X, y in tables(folder, task):
            # With no more values than bins in any column, the two models are the same.
            if X.select_dtypes("number").nunique().gt(255).any():
                exact, binned = (
                    100
                    * cross_val_score(Booster(max_bins=n), X, y, cv=folds(task)).mean()
                    for n in (None, 255)
                )
                yield {
                    "table": name,
                    "exact": exact,
                    "binned": binned,
                    "loss": exact - binned,
                }


if __name__ == "__main__":
    found = list(rows(data_parser(__doc__).parse_args().data))
    show([*found, {"table": "mean", **pd.DataFrame(found).mean(numeric_only=True)}])
