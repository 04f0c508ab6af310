"""Bins from a Dask DataFrame, against those from the same rows in memory."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

from skdtx import PChanceTreeClassifier
from skdtx.preprocessing import (
    CategoryCollapser,
    PChanceDiscretizer,
    SupervisedBinarizer,
    SupervisedTrinarizer,
)

from .tables import N, both, labels, never_read, parted, table

ALL = [SupervisedBinarizer, SupervisedTrinarizer, PChanceDiscretizer, CategoryCollapser]


@pytest.mark.parametrize("transformer", ALL)
@pytest.mark.parametrize("weighted", [False, True])
def test_bins_of_classes_are_the_same(transformer, weighted):
    X, score = table()
    weight = pd.Series(np.random.default_rng(0).integers(0, 4, N) / 3)
    model = transformer(min_samples_bin=0.05)
    X = X.drop(columns="town") if weighted else X
    ours, theirs = both(model, X, labels(score), weight if weighted else None)
    assert_frame_equal(ours.summary(), theirs.summary(), rtol=1e-6)
    assert ours.target_type_ == "multiclass"


@pytest.mark.parametrize("transformer", ALL)
def test_bins_of_numbers_are_the_same_but_for_their_pchance(transformer, only_sums):
    ours, theirs = (fitted.summary() for fitted in both(transformer(), *table()))
    found, expected = np.log(ours.pop("pchance")), np.log(theirs.pop("pchance"))
    assert_frame_equal(ours, theirs)
    np.testing.assert_allclose(found, expected, rtol=0.1, atol=0.05)


@pytest.mark.parametrize("transformer", ALL)
def test_bins_of_numbers_in_a_small_table_are_the_same(transformer):
    ours, theirs = both(transformer(), *table())
    assert_frame_equal(ours.summary(), theirs.summary(), rtol=1e-6, atol=0)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_many_values_are_counted_in_the_bins_that_they_are_given(dtype):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(40_000, 2)), columns=["a", "b"], dtype=dtype)
    y = X.a + rng.normal(size=len(X)) > 0
    X.loc[:2, "a"] = np.dtype(dtype).type(0.1)
    model = PChanceDiscretizer(
        max_bins=5,
        monotonic="auto",
        special_values={"a": [0.1]},
        fixed_thresholds={"b": [0.3]},
    )
    ours, theirs = both(model, X, y, cuts=[30_000])
    recounted = ours.summary(X, y)
    assert recounted["count"].tolist() == recounted["fit_count"].tolist()
    assert recounted["count"][5] == 3
    assert recounted.iv.sum() == pytest.approx(theirs.summary().iv.sum(), rel=0.002)


@pytest.mark.parametrize(
    "model",
    [
        PChanceDiscretizer(encode="onehot"),
        SupervisedBinarizer(encode="woe").set_output(transform="pandas"),
        CategoryCollapser(),
    ],
    ids=str,
)
def test_transform_is_lazy(model):
    X, score = table()
    lazy = (model := clone(model)).fit_transform(parted(X), parted(score > 1))
    names = model.transform(never_read(X)).columns
    assert list(names) == list(model.get_feature_names_out())
    expected = model.set_output(transform="pandas").transform(parted(X).compute())
    assert_frame_equal(lazy.compute(), expected)
    assert lazy.dtypes.equals(expected.dtypes)


def test_a_pipeline_stays_on_dask():
    X, score = table()
    steps = PChanceDiscretizer(encode="label"), CategoryCollapser()
    model = make_pipeline(*steps, PChanceTreeClassifier(max_depth=3))
    ours, theirs = both_pipelines = [
        clone(model).set_output(transform="pandas") for _ in range(2)
    ]
    ours.fit(parted(X), parted(score > 1))
    theirs.fit(X, score > 1)
    assert all(pipeline[-1].get_n_leaves() > 3 for pipeline in both_pipelines)
    assert ours.predict(parted(X)).compute().tolist() == theirs.predict(X).tolist()


def test_errors_come_before_the_first_pass():
    X, y = map(never_read, table())
    with pytest.raises(ValueError, match=r"absolute_error.* needs the rows"):
        PChanceDiscretizer(criterion="absolute_error").fit(X, y)
    with pytest.raises(ValueError, match="clusters needs the rows"):
        CategoryCollapser().fit(X, y, clusters=y)
    for name in "special_values", "fixed_thresholds", "monotonic":
        with pytest.raises(ValueError, match=f"{name} names 'height'"):
            PChanceDiscretizer(**{name: {"height": None}}).fit(X, y)
    with pytest.raises(ValueError, match="not fitted"):
        CategoryCollapser().transform(X)
