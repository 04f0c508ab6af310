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
    "binary": lambda rng, shape: rng.integers(2, size=shape),
    "missing": lambda rng, shape: np.where(
        rng.random(shape) < 0.3, np.nan, rng.normal(size=shape)
    ),
    "10 levels": lambda rng, shape: pd.DataFrame(
        rng.integers(10, size=shape), dtype="category"
    ),
    "50 levels": lambda rng, shape: pd.DataFrame(
        rng.integers(50, size=shape), dtype="category"
    ),
    "unique text": lambda rng, shape: pd.DataFrame(
        np.char.add("id", rng.random(shape).argsort(axis=0).astype(str))
    ),
}
WEIGHTS = {
    "uneven": lambda rng, X, y: rng.lognormal(size=len(y)),
    "by column": lambda rng, X, y: np.exp(1.5 * X[:, 0]),
    "by target": lambda rng, X, y: 0.1 + y**2,
}


def count_splits(target, kind, shape, weights=None, runs=RUNS, **options):
    tree = PChanceTreeClassifier if target in CLASSES else PChanceTreeRegressor
    model, rng, splits = tree(max_depth=1, **options), np.random.default_rng(0), 0
    for _ in range(runs):
        X, y = COLUMNS[kind](rng, shape), (CLASSES | NUMBERS)[target](rng, shape[0])
        weight = weights and WEIGHTS[weights](rng, X, y)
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
    assert count_splits(target, "continuous", (200, 5), "uneven") <= MOST


def test_weights_that_follow_a_column():
    assert count_splits("balanced", "continuous", (200, 1), "by column") <= MOST


def test_weights_that_follow_the_target():
    assert count_splits("normal", "binary", (500, 5), "by target") <= MOST


@pytest.mark.parametrize("target", ["balanced", "normal"])
def test_many_categories_use_their_level(target):
    assert FEWEST <= count_splits(target, "50 levels", (300, 1)) <= MOST


def test_rare_rows_in_categories_of_their_own_do_not_make_the_rest_alike():
    assert count_splits("5% class", "50 levels", (40, 1)) <= MOST


@pytest.mark.parametrize("target", ["balanced", "10 classes", "normal"])
def test_a_column_of_ids_gets_no_credit(target):
    assert count_splits(target, "unique text", (60, 1), runs=10, maxpchance=0.5) == 0


def test_a_small_effect_of_many_categories_is_found():
    rng, found = np.random.default_rng(0), 0
    model = PChanceTreeClassifier(max_depth=1, categorical_features=list(range(5)))
    for _ in range(60):
        X = rng.integers(50, size=(1000, 5))
        y = rng.random(1000) < 0.4 + 0.2 * (X[:, 0] % 2)
        found += model.fit(X, y).tree_.feature[0] == 0
    assert found >= 0.6 * 60


def test_a_small_effect_on_a_skewed_target_is_found():
    rng, found = np.random.default_rng(0), 0
    for _ in range(RUNS):
        X = rng.normal(size=(1000, 10))
        y = rng.lognormal(0.3 * (X[:, 0] > 0))
        found += PChanceTreeRegressor(max_depth=1).fit(X, y).tree_.feature[0] == 0
    assert found >= 0.56 * RUNS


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
