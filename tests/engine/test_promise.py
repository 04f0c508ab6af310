"""On pure noise, the root splits at most ``maxpchance`` of the time.

This is a small version of ``benchmarks/promise.py``.
"""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from skdtx import PChanceTreeClassifier, PChanceTreeRegressor

RUNS = 300
MOST = stats.binom.isf(0.005, RUNS, 0.05)
FEWEST = stats.binom.ppf(0.005, RUNS, 0.04)

CLASSES = {
    "balanced": lambda rng, n: rng.integers(2, size=n),
    "5% class": lambda rng, n: rng.permutation(n) < 0.05 * n,
    "1% class": lambda rng, n: rng.permutation(n) < 0.01 * n,
    "10 classes": lambda rng, n: rng.integers(10, size=n),
}
NUMBERS = {
    "normal": lambda rng, n: rng.normal(size=n),
    "log-normal": lambda rng, n: rng.lognormal(sigma=1.5, size=n),
    "90% zeros": lambda rng, n: rng.lognormal(size=n) * (rng.random(n) < 0.1),
}
COLUMNS = {
    "continuous": lambda rng, shape: rng.normal(size=shape),
    "tied": lambda rng, shape: rng.integers(4, size=shape),
    "missing": lambda rng, shape: np.where(
        rng.random(shape) < 0.3, np.nan, rng.normal(size=shape)
    ),
    "50 levels": lambda rng, shape: pd.DataFrame(
        rng.integers(50, size=shape), dtype="category"
    ),
    "unique text": lambda rng, shape: pd.DataFrame(
        np.char.add("id", rng.random(shape).argsort(axis=0).astype(str))
    ),
}


def count_splits(target, kind, shape, uneven=False, **options):
    tree = PChanceTreeClassifier if target in CLASSES else PChanceTreeRegressor
    model, rng, splits = tree(max_depth=1, **options), np.random.default_rng(0), 0
    for _ in range(RUNS):
        X, y = COLUMNS[kind](rng, shape), (CLASSES | NUMBERS)[target](rng, shape[0])
        weight = rng.lognormal(size=len(y)) if uneven else None
        splits += model.fit(X, y, weight).get_n_leaves() > 1
    return splits


@pytest.mark.parametrize("shape", [(40, 1), (40, 10), (500, 10)])
def test_balanced_noise_is_split_about_as_often_as_allowed(shape):
    assert FEWEST <= count_splits("balanced", "continuous", shape) <= MOST


@pytest.mark.parametrize("target", [*list(CLASSES)[1:], *NUMBERS])
def test_any_target(target):
    assert count_splits(target, "continuous", (400, 5)) <= MOST


@pytest.mark.parametrize("kind", list(COLUMNS)[1:])
def test_any_column(kind):
    assert count_splits("balanced", kind, (100, 2)) <= MOST


@pytest.mark.parametrize("target", ["balanced", "log-normal"])
def test_uneven_weights(target):
    assert count_splits(target, "continuous", (200, 5), uneven=True) <= MOST


def test_class_weights():
    splits = count_splits("5% class", "continuous", (400, 5), class_weight="balanced")
    assert splits <= MOST


def test_classes_of_a_few_rows_each():
    assert count_splits("10 classes", "tied", (40, 1)) <= MOST


def test_a_large_smallest_leaf():
    splits = count_splits("normal", "continuous", (400, 1), min_samples_leaf=0.45)
    assert FEWEST <= splits <= MOST


def test_the_textbook_test_makes_no_such_promise():
    splits = count_splits("balanced", "continuous", (200, 10), pchance_test="textbook")
    assert splits > 0.9 * RUNS
