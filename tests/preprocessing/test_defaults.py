"""With no option set, a later tree finds no more in the bins than is there."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal
from sklearn.pipeline import make_pipeline

from skdtx import (
    CategoryCollapser,
    PChanceDiscretizer,
    PChanceTreeClassifier,
    SupervisedBinarizer,
    SupervisedTrinarizer,
)
from skdtx.preprocessing._search import holm_level


def holm_rejects(pchances):
    """Compare Holm's adjusted p-values with 0.05."""
    ordered = pd.Series(np.asarray(pchances)).sort_values()
    adjusted = (ordered * np.arange(len(ordered), 0, -1)).cummax()
    return adjusted.sort_index().to_numpy() <= 0.05


def is_split(model):
    return (model.summary().groupby("feature", sort=False)["bin"].max() > 0).to_numpy()


def test_the_columns_that_are_split_are_those_that_holm_rejects(binner):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=200)
    X = np.round(rng.normal(np.outer(y, np.linspace(0, 1, 30)))) + 0.0
    X = np.char.add("v", X.astype(str)) if binner is CategoryCollapser else X
    model = binner().fit(X, y)
    pchances = model.summary().groupby("feature", sort=False)["pchance"].first()
    rejected = holm_rejects(pchances)
    assert_array_equal(is_split(model), rejected)
    assert 0 < rejected.sum() < is_split(binner(correction=None).fit(X, y)).sum()


def test_the_level_is_holms_on_any_pchances():
    rng = np.random.default_rng(0)
    for pchances in rng.random((200, 6)) ** 6:
        rejected = holm_rejects([*pchances, 1, 1])[:6]
        level = holm_level([*pchances, np.nan], 8, 0.05, leaves_tests=False)
        assert_array_equal(pchances <= level, rejected)


def test_the_first_cut_leaves_room_for_the_tests_of_a_later_tree():
    x, y = np.repeat([0.0, 1.0], 100), np.r_[np.arange(100) < 41, np.arange(100) < 59]
    pchance = SupervisedBinarizer().fit(np.c_[x], y).summary()["pchance"][0]
    assert 0.05 / 10 < pchance < 0.05 / 2
    for other, cut in (1.0, True), ("a", False), (np.where(y, np.nan, 1.0), False):
        model = SupervisedBinarizer().fit(pd.DataFrame({"x": x, "other": other}), y)
        assert is_split(model)[0] == cut


def test_a_tree_after_the_bins_seldom_splits_noise(binner):
    rng, n_split = np.random.default_rng(0), 0
    for _ in range(40):
        X = rng.integers(8, size=(150, 20))
        X = np.array(list("abcdefgh"))[X] if binner is CategoryCollapser else X
        model = make_pipeline(binner(), PChanceTreeClassifier())
        n_split += model.fit(X, rng.integers(2, size=150))[-1].get_n_leaves() > 1
    assert n_split <= 5  # a test of each column by itself gives about 20


def test_a_second_cut_must_earn_its_place():
    rng = np.random.default_rng(0)
    y = np.repeat([0, 1], 150)
    one_step = rng.random((300, 100)) + (rng.random((300, 100)) < 0.2 + 0.6 * np.c_[y])
    n_cuts = list(map(len, SupervisedTrinarizer().fit(one_step, y).thresholds_))
    assert min(n_cuts) == 1 and n_cuts.count(2) <= 10
    textbook = SupervisedTrinarizer(maxpchance=1.0).fit(one_step[:, :5], y)
    assert set(map(len, textbook.thresholds_)) == {2}
    x = np.arange(600)
    two_steps = rng.random(600) < 0.1 + 0.4 * (x // 200)
    assert_allclose(
        SupervisedTrinarizer().fit(np.c_[x], two_steps).thresholds_[0],
        [200, 400],
        atol=25,
    )


def test_a_missing_cell_that_fit_never_saw_is_predicted_as_most_rows_are(binner):
    x = np.repeat([0, 1], [100, 900])
    X = pd.DataFrame(
        {"x": np.array(["a", "b"])[x] if binner is CategoryCollapser else x}
    )
    model = make_pipeline(binner(encode="ordinal"), PChanceTreeClassifier()).fit(X, x)
    assert model.predict(X[:1].map(lambda _: None)).tolist() == [1]


@pytest.mark.parametrize(
    "y, kind",
    [
        (np.arange(400) % 26, "multiclass"),
        (np.arange(400) % 31, "continuous"),
        ((np.arange(400) % 31).astype(object), "continuous"),
        (np.arange(20) * 1000.0, "continuous"),
        (np.arange(10), "multiclass"),
        (pd.Series(np.arange(400) % 40, dtype="category"), "multiclass"),
        ([f"class {k % 40}" for k in range(400)], "multiclass"),
    ],
)
def test_numbers_with_many_values_are_a_quantity(y, kind):
    model = SupervisedBinarizer().fit(np.c_[np.arange(len(y))], y)
    assert model.target_type_ == kind


@pytest.mark.filterwarnings("error")
def test_set_params_changes_nothing_until_the_next_fit(binner, passengers):
    X, y = passengers
    model = binner().fit(X, y).set_output(transform="pandas")
    out, summary = model.transform(X), model.summary(X, y)
    model.set_params(encode="onehot", pos_label=0, maxpchance=1.0, criterion="gini")
    assert_frame_equal(model.transform(X), out)
    assert_frame_equal(model.summary(X, y), summary)


def test_only_the_weight_of_evidence_sets_unseen_categories_apart():
    X, y = [["a"]] * 60 + [["b"]] * 40, np.arange(100) >= 55
    for encode in "ordinal", "onehot", "label":
        model = CategoryCollapser(encode=encode).fit(X, y)
        assert_array_equal(model.transform([["new"]]), model.transform([["a"]]))
        assert model.summary([["new"]] * 3)["count"].tolist() == [0, 0, 3]
    assert CategoryCollapser(encode="woe").fit(X, y).transform([["new"]]) == 0


def test_further_splits_have_a_level_of_their_own():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 41))
    y = X[:, 0] + rng.logistic(size=400) > 0
    strict, fine = (
        PChanceDiscretizer(correction=None, refine_pchance=level).fit(X, y)
        for level in (None, 0.9)
    )
    assert set(strict.thresholds_[0]) < set(fine.thresholds_[0])
    assert_array_equal(is_split(strict), is_split(fine))
