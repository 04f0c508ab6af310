"""What shrinkage=4 does to held-out log loss, accuracy and R²."""

import numpy as np
import pandas as pd
from _common import data_parser, folds, show, tables
from sklearn.metrics import log_loss
from sklearn.model_selection import cross_val_predict, cross_val_score

from skdtx import PChanceTreeClassifier, PChanceTreeRegressor, PChanceTreeRegressorCV


def classification(X, y, shrinkage):
    model, y = PChanceTreeClassifier(shrinkage=shrinkage), np.unique_inverse(y)[1]
    shares = cross_val_predict(model, X, y, cv=folds("clf"), method="predict_proba")
    return {
        "log loss": log_loss(y, shares),
        "rows given 0": (shares[np.arange(len(y)), y] == 0).sum(),
        "accuracy": (shares.argmax(axis=1) == y).mean(),
    }


def regression(X, y, shrinkage):
    models = {"R²": PChanceTreeRegressor, "CV R²": PChanceTreeRegressorCV}
    return {
        name: cross_val_score(model(shrinkage=shrinkage), X, y, cv=folds("reg")).mean()
        for name, model in models.items()
    }


if __name__ == "__main__":
    folder = data_parser(__doc__).parse_args().data
    for task, measure in ("clf", classification), ("reg", regression):
        rows = [
            {"table": name, "shrinkage": shrinkage, **measure(X, y, shrinkage)}
            for name, X, y in tables(folder, task)
            for shrinkage in (0, 4)
        ]
        show(rows)
        show(pd.DataFrame(rows).groupby("shrinkage", as_index=False).mean(True))
