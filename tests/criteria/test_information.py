import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import stats
from sklearn.datasets import load_iris
from sklearn.metrics import mutual_info_score
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from skdtx import PChanceTreeClassifier
from skdtx.criteria import (
    best_thresholds,
    entropy,
    gini,
    information_gain,
    label_distribution,
)


@pytest.fixture
def iris():
    X, y = load_iris(return_X_y=True)
    rows = np.random.RandomState(0).permutation(150)[:100]
    return X[rows], y[rows]


def shared_bits(x, y):
    return mutual_info_score(x, y) / np.log(2)


def test_the_textbook_figures(iris):
    X, y = iris
    assert entropy([0.15, 0, 0.85]) == pytest.approx(0.60984, abs=5e-6)
    assert information_gain(X[:, 2], y, 2.45) == pytest.approx(0.893173, abs=5e-7)
    best = best_thresholds(X, y, n_thresholds=18).round(3)
    assert best.columns.tolist() == ["threshold", "gain", "pchance"]
    assert best.threshold.tolist() == [5.732, 3.389, 2.116, 0.605]
    assert best.gain.tolist() == [0.525, 0.338, 0.893, 0.893]


@pytest.mark.parametrize("counts", [[4], [3, 0, 9], [0.2, 0.3, 0.5], [1e-200, 3e-200]])
def test_impurities(counts):
    shares = np.divide(counts, sum(counts))
    assert entropy(counts) == pytest.approx(stats.entropy(counts, base=2))
    assert gini(counts) == pytest.approx(shares @ (1 - shares))


@pytest.mark.parametrize("measure", [entropy, gini])
@pytest.mark.parametrize("counts", [[], [0, 0], [2, -1], [1, np.nan], [[1, 2]], ["no"]])
def test_what_is_no_distribution_is_refused(measure, counts):
    with pytest.raises(ValueError, match="A distribution is"):
        measure(counts)


def test_label_distribution():
    shares = label_distribution(pd.Series(list("cabcc")))
    assert list(shares.items()) == [("a", 0.2), ("b", 0.2), ("c", 0.6)]


@pytest.mark.parametrize(
    "form", [list, np.array, pl.Series, lambda x: pd.Series(x, index=[0] * len(x))]
)
def test_information_gain_is_mutual_information(form):
    x, y = np.random.default_rng(0).integers(0, 4, (2, 60))
    assert information_gain(form(x), y) == pytest.approx(shared_bits(x, y))
    assert information_gain(form(x), y, 1) == pytest.approx(shared_bits(x <= 1, y))
    assert information_gain(form(x), y, 99) == 0
    gappy, branches = form(np.where(x == 3, np.nan, x)), [0, 1, 1, 2]
    expected = shared_bits(np.take(branches, x), y)
    assert information_gain(gappy, y, 0.5) == pytest.approx(expected)


def test_information_gain_cuts_in_a_columns_own_order():
    sizes = ["small", "medium", "large", "huge"]
    ordered = pd.Categorical(sizes, sizes, ordered=True)
    days = np.arange("2024-01-01", "2024-01-05", dtype="M8[D]").astype("M8[ns]")
    assert information_gain(ordered, [0, 0, 1, 1], "medium") == 1
    assert information_gain(days, [0, 0, 1, 1], pd.Timestamp("2024-01-02")) == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((["a", "b"], [0, 1], 0.5), "cannot be cut at 0.5"),
        ((np.eye(2), [0, 1]), "one column"),
        (([1, 2, 3], [0, 1]), "3 and 2"),
    ],
)
def test_information_gain_refuses(arguments, message):
    with pytest.raises(ValueError, match=message):
        information_gain(*arguments)


@pytest.mark.parametrize(
    "criterion", ["entropy", "gini", "squared_error", "absolute_error"]
)
def test_best_thresholds_equal_scikit_learns_stumps(criterion):
    X, y = np.random.default_rng(0).normal(size=(80, 3)), np.arange(80) % 3
    X[:, 0] += y
    Stump = DecisionTreeRegressor if "error" in criterion else DecisionTreeClassifier
    for x, best in zip(
        X.T, best_thresholds(X, y, criterion=criterion).gain, strict=True
    ):
        tree = Stump(criterion=criterion, max_depth=1).fit(x[:, None], y).tree_
        cost = tree.impurity * tree.n_node_samples / 80
        assert best == pytest.approx(cost[0] - cost[1:].sum())


def test_best_thresholds_report_the_criterions_own_gain(iris):
    x, y = iris[0][:, :1], iris[1]
    cut = best_thresholds(x, y, criterion="chi2").iloc[0]
    table = pd.crosstab(x[:, 0] <= cut.threshold, y)
    assert cut.gain == pytest.approx(stats.chi2_contingency(table).statistic / 100)
    cut = best_thresholds(x, y, criterion="gain_ratio").iloc[0]
    left = x[:, 0] <= cut.threshold
    assert cut.gain == pytest.approx(shared_bits(left, y) / shared_bits(left, left))


@pytest.mark.parametrize("k", [1, 2, 7, 200])
def test_a_grid_gives_its_first_best_point(iris, k):
    X, y = iris
    for x, cut in zip(X.T, best_thresholds(X, y, n_thresholds=k).values, strict=True):
        grid = np.linspace(x.min(), x.max(), k + 2)[1:-1]
        gains = [
            stats.entropy(np.bincount(y), base=2) - within(x <= t, y) for t in grid
        ]
        assert cut[:2] == pytest.approx([grid[np.argmax(gains)], max(gains)])


def within(left, y):
    return sum(s.mean() * entropy(np.bincount(y[s])) for s in (left, ~left))


def test_the_pchance_is_that_of_a_stump_on_the_column(iris):
    X, y = iris
    stump = PChanceTreeClassifier(max_depth=1).fit(X[:, 1:2], y).tree_
    assert best_thresholds(X, y).pchance["x1"] == stump.pchance[0]


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
@pytest.mark.parametrize("n_thresholds", [None, 1])
def test_best_thresholds_speak_in_each_columns_terms(frame, n_thresholds):
    days = pd.date_range("2024-01-01", periods=4).to_numpy()
    X = frame({"day": days, "town": list("abcc"), "same": [1] * 4})
    best = best_thresholds(X, [0, 0, 1, 1], n_thresholds=n_thresholds)
    assert best.index.tolist() == ["day", "town", "same"]
    assert best.threshold["day"] == pd.Timestamp("2024-01-02 12:00")
    assert pd.isna(best.threshold["town"])
    assert best.gain["town"] == 1
    assert best.loc["same"].isna().all()
