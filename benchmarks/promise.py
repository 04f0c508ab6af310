"""How often the root splits on pure noise, at ``maxpchance=0.05``."""

import argparse
import zlib

import numpy as np
import pandas as pd
from _common import show
from _roots import RUNS_A_TABLE, Root, stump
from joblib import Parallel, delayed


def with_class_share(share):
    """Return a maker of labels in which at least one row is of the rare class."""
    return lambda rng, n: rng.permutation(np.arange(n) < max(round(share * n), 1))


CLASSES = {
    "balanced": lambda rng, n: rng.integers(2, size=n),
    "5% class": with_class_share(0.05),
    "1% class": with_class_share(0.01),
    "10 classes": lambda rng, n: rng.integers(10, size=n),
}
NUMBERS = {
    "normal": lambda rng, n: rng.normal(size=n),
    "log-normal": lambda rng, n: rng.lognormal(sigma=1.5, size=n),
    "90% zeros": lambda rng, n: rng.lognormal(size=n) * (rng.random(n) < 0.1),
    "0 or 1": lambda rng, n: rng.integers(2, size=n).astype(float),
}
COLUMNS = {
    "continuous": lambda rng, shape: rng.normal(size=shape),
    "tied": lambda rng, shape: rng.integers(5, size=shape),
    "binary": lambda rng, shape: rng.integers(2, size=shape),
    "30% missing": lambda rng, shape: np.where(
        rng.random(shape) < 0.3, np.nan, rng.normal(size=shape)
    ),
    "5 levels": lambda rng, shape: rng.integers(5, size=shape),
    "50 levels": lambda rng, shape: rng.integers(50, size=shape),
    "uneven levels": lambda rng, shape: np.minimum(rng.zipf(1.4, size=shape), 300),
    "unique text": lambda rng, shape: pd.DataFrame(
        np.char.add("id", rng.random(shape).argsort(axis=0).astype(str))
    ),
}
WEIGHTS = {
    "none": lambda rng, X, n: None,
    "balanced": lambda rng, X, n: None,  # through class_weight
    "uneven": lambda rng, X, n: rng.lognormal(size=n),
    "by column": lambda rng, X, n: np.where(X[:, 0] > 1.5, 10.5, 1.0),
}


def settings():
    """Yield ``rows, columns, kind of column, weights``, each run for every target."""
    for rows in 40, 200, 1000, 5000:
        yield rows, 10, "continuous", "none"
    for rows, columns in (40, 1), (1000, 1), (40, 100), (500, 100):
        yield rows, columns, "continuous", "none"
    for kind in list(COLUMNS)[1:]:
        for rows, columns in (40, 1), (40, 10), (500, 5):
            yield rows, columns, kind, "none"
    for weights in list(WEIGHTS)[1:]:
        for rows in 40, 1000:
            yield rows, 10, "continuous", weights
    yield 500, 5, "50 levels", "uneven"


def split_rate(setting, target, runs):
    """Return the percentage of runs in which the root splits."""
    rows, columns, kind, weights = setting
    model = stump(target in CLASSES, nominal=kind.endswith("levels"), n_columns=columns)
    if weights == "balanced":
        if target in NUMBERS:
            return np.nan
        model.set_params(class_weight="balanced")
    rng = np.random.default_rng(zlib.crc32(repr((*setting, target)).encode()))
    splits = 0
    for run in range(runs):
        if run % RUNS_A_TABLE == 0:
            X = COLUMNS[kind](rng, (rows, columns))
            root = Root(model, X)
        y = (CLASSES | NUMBERS)[target](rng, rows)
        splits += root.splits(y, WEIGHTS[weights](rng, X, rows))
    return 100 * splits / runs


def row(setting, runs):
    names = "rows", "columns", "kind", "weights"
    rates = {target: split_rate(setting, target, runs) for target in CLASSES | NUMBERS}
    return dict(zip(names, setting, strict=True)) | rates


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=2000)
    parser.add_argument("--jobs", type=int, default=1)
    arguments = parser.parse_args()
    show(Parallel(arguments.jobs)(delayed(row)(s, arguments.runs) for s in settings()))
