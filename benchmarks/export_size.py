"""Time one query of a large model in each database. It needs the extra ``test``."""

import runpy
from functools import partial
from pathlib import Path

import numpy as np
from _common import data_parser, seconds, show, tables

from skdtx import PChanceForestClassifier, ResidualBoostClassifier
from skdtx.export import export_sql

RUNTIMES = runpy.run_path(Path(__file__).parents[1] / "tests/export/runtimes.py")
ALL = "sqlite", "postgres", "duck"
# Each with its numbers of training and queried rows, and the databases to ask.
MODELS = [
    (ResidualBoostClassifier(), 3000, 100, ALL),
    (ResidualBoostClassifier(), 3000, 12_000, ALL[:2]),  # PostgreSQL's JIT could start
    (PChanceForestClassifier(10, random_state=0), 20_000, 100, ALL),
]


def query(model, name, rows):
    with RUNTIMES[name]() as database:
        sql = export_sql(model, database.dialect, probability_of=model.classes_[1])
        time = seconds(partial(database.select, rows, sql), repeats=1)
    return {
        "model": repr(model),
        "leaves": sum(tree.get_n_leaves() for tree in np.ravel(model.estimators_)),
        "database": name,
        "rows": len(rows),
        "MB": len(sql) / 1e6,
        "seconds": time,
    }


if __name__ == "__main__":
    folder, found = data_parser(__doc__).parse_args().data, []
    X, y = next((X, y) for name, X, y in tables(folder, "clf") if name == "adult")
    for model, n_rows, n_queried, names in MODELS:
        model.fit(X[:n_rows], y[:n_rows])
        found += [query(model, name, X[-n_queried:]) for name in names]
    show(found)
