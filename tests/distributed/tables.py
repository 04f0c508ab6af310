"""Tables, in memory and in partitions."""

from itertools import pairwise

import dask.dataframe as dd
import numpy as np
import pandas as pd
from sklearn.base import clone

N = 1500


def parted(data, cuts=(400, 400, 401, 1100)):
    """Partitions of any size: by default one is empty, and one a single row."""
    ends = [0, *cuts, len(data)]
    parts = [data.iloc[a:b] for a, b in pairwise(ends)]
    return dd.from_map(lambda i: parts[i], range(len(parts)), meta=data.iloc[:0])


def table(seed=0):
    """Few-valued columns of each kind, in order of town, and a score of them."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "age": rng.integers(0, 50, N) / 10,
            "town": np.sort(rng.choice(list("abcdefghijklmnopqrstuvwx"), N)),
            "member": rng.random(N) < 0.4,
            "day": pd.Timestamp("2024") + pd.to_timedelta(rng.integers(0, 9, N), "D"),
            "size": pd.Categorical(rng.choice(list("SML"), N), list("SML"), True),
            "colour": rng.choice(["red", "green", "blue", "grey"], N),
            "nothing": np.nan,
        }
    )
    score = X.age / 2 + X.town.isin(list("acfmx")) + X.member * (X["size"] == "L")
    score += (X.colour == "red") - X.day.dt.day / 5 + rng.normal(size=N) / 2
    X.loc[rng.random(N) < 0.1, "age"] = np.nan
    X.loc[400:1099, "colour"] = None
    return X, score


def labels(score, n_classes=3):
    y = pd.qcut(score, n_classes, labels=list("zyxw")[:n_classes]).astype(str)
    return y.mask(y.index > N - 20, "only late") if n_classes > 2 else y


def both(model, X, y, weight=None, **options):
    lazy = [None if a is None else parted(a, **options) for a in (X, y, weight)]
    return clone(model).fit(*lazy), clone(model).fit(X, y, weight)


def never_read(data):
    def fail(_):
        raise AssertionError("A partition was read.")

    return dd.from_map(fail, range(5), meta=data.iloc[:0])
