from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import stats

from skdtx.preprocessing import CategoryCollapser


def table(**levels):
    """Return a column and a target, given each level's rows and positives."""
    x = [level for level, (rows, _) in levels.items() for _ in range(rows)]
    y = [i < positives for rows, positives in levels.values() for i in range(rows)]
    return pd.DataFrame({"x": x}), np.array(y)


def outputs(model, *levels):
    return model.transform(pd.DataFrame({"x": levels})).ravel().tolist()


RATES = {"a": (100, 90), "b": (99, 10), "c": (98, 50), "d": (97, 88), "e": (96, 9)}


def test_alike_levels_merge_and_groups_are_numbered_by_rate():
    model = CategoryCollapser(encode="ordinal").fit(*table(**RATES))
    assert model.groups_ == [[["b", "e"], ["c"], ["a", "d"]]]
    assert outputs(model, *"abcde") == [2, 0, 1, 2, 0]


@pytest.mark.parametrize("max_groups", [2, 3, 4, 5, None])
def test_max_groups(max_groups):
    model = CategoryCollapser(max_groups=max_groups, maxpchance=1.0)
    assert len(model.fit(*table(**RATES)).groups_[0]) == (max_groups or 5)


@pytest.mark.parametrize("n_classes", [2, 4, None])
@pytest.mark.parametrize("seed", range(4))
def test_two_groups_equal_brute_force(seed, n_classes):
    rng = np.random.default_rng(seed)
    x = rng.choice(list("abcdef"), 120)
    y = rng.integers(n_classes, size=120) if n_classes else rng.normal(size=120)

    def cost(group):
        sides = y[np.isin(x, group)], y[~np.isin(x, group)]
        spreads = [
            stats.entropy(np.bincount(s)) if n_classes else s.var() for s in sides
        ]
        return np.dot([len(side) for side in sides], spreads)

    model = CategoryCollapser(max_groups=2, maxpchance=1.0).fit(x[:, np.newaxis], y)
    subsets = [s for size in (1, 2, 3) for s in combinations("abcdef", size)]
    assert cost(model.groups_[0][0]) == pytest.approx(min(map(cost, subsets)))


def test_rare_levels_move_as_one_and_unseen_ones_join_them():
    rare = {f"rare{i}": (2, 2 * (i > 0)) for i in range(20)}
    model = CategoryCollapser().fit(*table(big=(200, 20), **rare))
    labels = outputs(model, "big", "rare0", "rare1", "new", None)
    assert labels == ["big", "other", "other", "other", "missing"]
    assert model.summary()["takes_unseen"].tolist() == [False, True]


def test_without_rare_levels_unseen_ones_join_the_heaviest_group():
    model = CategoryCollapser().fit(*table(a=(30, 1), b=(50, 49)))
    assert outputs(model, "new") == ["b"]


@pytest.mark.parametrize("min_frequency, n_groups", [(1, 3), (4, 3), (5, 2), (0.2, 2)])
def test_min_frequency(min_frequency, n_groups):
    model = CategoryCollapser(min_frequency=min_frequency, maxpchance=1.0)
    assert len(model.fit(*table(a=(20, 5), b=(4, 0), c=(3, 3))).groups_[0]) == n_groups


def test_missing_is_apart_even_from_a_level_of_that_name():
    X, y = table(missing=(30, 1), b=(30, 29), c=(30, 1))
    X.loc[X["x"] == "c", "x"] = None
    for encode in "ordinal", "label", "onehot":
        model = CategoryCollapser(encode=encode).fit(X, y)
        assert len(set(map(tuple, model.transform(X)))) == 3
    assert len(set(model.get_feature_names_out())) == 3


def test_a_column_that_is_all_missing_takes_new_levels():
    X = pd.DataFrame({"x": [None] * 4})
    model = CategoryCollapser().fit(X, [0, 1, 0, 1])
    assert outputs(model, "new", None) == ["other", "missing"]


@pytest.mark.parametrize(
    "levels, label",
    [
        (["Married-civ-spouse"], "Married-civ-spouse"),
        (["a, b", "c"], '"a, b", c'),
        (["x" * 500], "x" * 33 + "..."),
        ([f"town{i:03}" for i in range(300)], "town000, town001, town002 +297 more"),
        ([3, 5], "{3, 5}"),
        ([False, True], "False, True"),
    ],
)
def test_labels_are_short_and_readable(levels, label):
    X = pd.DataFrame({"x": pd.Categorical(levels * 6)})
    model = CategoryCollapser().fit(X, np.arange(len(X)) < len(X) / 2)
    assert model.summary()["label"].tolist() == [label]


def test_long_levels_that_start_alike_keep_distinct_labels():
    X, y = table(**{"x" * 50 + "a": (30, 0), "x" * 50 + "b": (30, 30)})
    assert len(set(CategoryCollapser().fit_transform(X, y).ravel())) == 2


def test_values_count_and_not_the_codes_of_categories():
    towns = ["Köln", "Bonn", "Zürich"]
    X = pd.DataFrame({"x": pd.Categorical(towns * 20, towns)})
    model = CategoryCollapser(encode="ordinal").fit(X, [1.5, 2.5, 3.5] * 20)
    reordered = pd.DataFrame({"x": pd.Categorical(towns, towns[::-1])})
    assert_array_equal(model.transform(reordered).ravel(), [0, 1, 2])


def test_numbers_are_collapsed_only_when_listed():
    X, y = np.tile([[10, 10], [20, 20], [30, 30]], (20, 1)), [0, 1, 0] * 20
    model = CategoryCollapser(categorical_features=[0], encode="ordinal").fit(X, y)
    assert model.groups_ == [[[10, 30], [20]], []]
    assert_array_equal(model.transform(X[:3]), [[0, 10], [1, 20], [0, 30]])
