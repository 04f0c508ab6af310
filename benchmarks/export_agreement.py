"""Run exported models in real databases and onnxruntime, and compare with ``predict``.

It needs the extra ``test``, and the programs of PostgreSQL and MariaDB.
"""

import runpy
import warnings
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pandas as pd
from _common import data_parser, show, tables
from sklearn.base import is_classifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline

import skdtx
from skdtx.export import export_sql, to_onnx

RUNTIMES = runpy.run_path(Path(__file__).parents[1] / "tests/export/runtimes.py")
FOREST = {"n_estimators": 5, "max_depth": 6, "random_state": 0}


def models(task, y):
    binning = [
        skdtx.PChanceDiscretizer(encode="onehot", max_bins=4),
        skdtx.CategoryCollapser(encode="onehot"),
    ]
    if task == "reg":
        binning = [step.set_params(target_type="continuous") for step in binning]
        yield skdtx.PChanceTreeRegressor(max_depth=8)
        yield skdtx.PChanceForestRegressor(**FOREST)
        yield skdtx.ResidualBoostRegressor(n_estimators=10)
        yield make_pipeline(*binning, Ridge())
        return
    yield skdtx.PChanceTreeClassifier(max_depth=8)
    yield skdtx.PChanceForestClassifier(**FOREST)
    yield skdtx.ResidualBoostClassifier(n_estimators=max(10 // y.nunique(), 1))
    yield skdtx.ReweightingBoostClassifier(n_estimators=10)
    yield make_pipeline(*binning, LogisticRegression())
    if y.nunique() == 2:
        yield skdtx.ScorecardClassifier()


def probing_rows(X, y, task, rng):
    """Return 200 rows with missing cells, unseen categories and values on cuts."""
    rows = X.sample(200, replace=True, random_state=rng).reset_index(drop=True)
    tree = next(models(task, y)).fit(X, y).tree_
    for j, column in enumerate(tree.schema):
        cuts = tree.threshold[(tree.feature == j) & np.isfinite(tree.threshold)]
        cells = rows[column.name]
        if column.kind == "number" and len(cuts):
            cells = cells.astype(float).mask(
                rng.random(200) < 0.3, rng.choice(cuts, 200)
            )
        elif cells.dtype.kind == "O":
            cells = cells.mask(rng.random(200) < 0.05, "unseen")
        rows[column.name] = cells.convert_dtypes() if cells.dtype == bool else cells
    return rows.mask(rng.random(rows.shape) < 0.05)


def answers(databases, model, rows):
    """Yield each runtime's predictions, and probabilities of the last class."""
    classify = is_classifier(model)
    first, *rest = RUNTIMES["run_onnx"](to_onnx(model), rows)
    yield "onnxruntime", first.ravel(), rest[0][:, -1] if classify else None
    for database in databases:

        def select(database=database, **options):
            return database.select(rows, export_sql(model, database.dialect, **options))

        shares = select(probability_of=model.classes_[-1]) if classify else None
        yield type(database).__name__, select(), shares


def errors(databases, model, rows):
    expected = model.predict(rows)
    for runtime, found, shares in answers(databases, model, rows):
        if shares is None:
            wrong, error = 0, np.abs(found - expected).max() / np.abs(expected).max()
        else:
            wrong = int((np.asarray(found) != expected).sum())
            error = np.abs(shares - model.predict_proba(rows)[:, -1]).max()
        yield {"runtime": runtime, "wrong": wrong, "error": error}


if __name__ == "__main__":
    folder, found = data_parser(__doc__).parse_args().data, []
    warnings.simplefilter("ignore")  # of the unseen categories
    with ExitStack() as stack:
        names = "sqlite", "duck", "postgres", "maria"
        databases = [stack.enter_context(RUNTIMES[name]()) for name in names]
        for task in "clf", "reg":
            for name, X, y in tables(folder, task):
                X = X.sample(min(len(X), 2000), random_state=0)
                y = y[X.index]
                rows = probing_rows(X, y, task, np.random.default_rng(0))
                for model in models(task, y):
                    own = errors(databases, model.fit(X, y), rows)
                    found += [{"table": name, **row} for row in own]
    summary = pd.DataFrame(found).groupby("runtime", as_index=False)
    show(
        summary.agg(
            tables=("table", "nunique"),
            models=("table", "size"),
            wrong_labels=("wrong", "sum"),
            largest_error=("error", "max"),
        )
    )
