"""A new kind of target is one file, such as this: nothing else needs to hear of it."""

import sqlite3

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text
from numpy.testing import assert_allclose
from sklearn.model_selection import cross_val_predict

from skdtx import PChanceTreeRegressor, PChanceTreeRegressorCV
from skdtx._target import Numbers, target_of
from skdtx._target.numbers import NumberAnswers
from skdtx.ensemble import PChanceForestRegressor
from skdtx.export import (
    explain,
    export_graphviz,
    export_rules,
    export_sql,
    export_text,
    to_json,
    to_onnx,
    to_sklearn,
)
from skdtx.inspection import competing_splits, node_table
from skdtx.plotting import TreeDisplay
from skdtx.pruning import prune


class Ratios(Numbers):
    """Positive numbers, of which nodes predict the mean logarithm."""

    def read(self, y, sample_weight, n_rows, clusters=None):
        sample = super().read(y, sample_weight, n_rows, clusters)
        if sample.y.min() <= 0:
            raise ValueError("A ratio must be positive.")
        return sample.but(y=np.log(sample.y))

    def answers(self, estimator, tree):
        return RatioAnswers(tree)


class RatioAnswers(NumberAnswers):
    def in_words(self, number):
        return f"{np.exp(number):.0f}-fold"

    def training_interval(self, confidence):
        return tuple(np.exp(super().training_interval(confidence)))


class RatioTree(PChanceTreeRegressor):
    pass


class RatioTreeCV(PChanceTreeRegressorCV):
    pass


class RatioForest(PChanceForestRegressor):
    pass


@target_of.register(RatioForest)
@target_of.register(RatioTree)
@target_of.register(RatioTreeCV)
def _(estimator):
    return Ratios()


RNG = np.random.default_rng(0)
X = RNG.normal(size=(400, 2))
Y = np.where(X[:, 0] > 0, 30, 2) * RNG.lognormal(0, 0.1, 400)


@pytest.mark.parametrize("kind", [RatioTree, RatioTreeCV])
def test_it_is_read_grown_and_scored_as_its_scores_are(kind):
    ours, plain = kind().fit(X, Y), kind.__base__().fit(X, np.log(Y))
    assert_allclose(ours.predict(X), plain.predict(X))
    assert getattr(ours, "best_score_", 0) == getattr(plain, "best_score_", 0)
    with pytest.raises(ValueError, match="must be positive"):
        kind().fit(X, -Y)


def test_later_rows_are_read_by_it():
    ours, plain = RatioTree().fit(X, Y), PChanceTreeRegressor().fit(X, np.log(Y))
    for question in node_table, competing_splits:
        assert question(ours, X, Y).equals(question(plain, X, np.log(Y)))
    tested = prune(ours, X, Y, pchance_test="textbook").tree_.log_pchance
    expected = prune(plain, X, np.log(Y), pchance_test="textbook").tree_.log_pchance
    assert_allclose(tested, expected)


def test_views_use_its_words_and_intervals():
    model = RatioTree(max_depth=1).fit(X, Y)
    html, said = model._html_repr(), explain(model, [[1.0, 0.0]])[0]
    for view in export_text(model), export_graphviz(model), html, said:
        assert "30-fold" in view
    for table in export_rules(model), node_table(model):
        assert 28 < table.loc[2, "ci_low"] < 30 < table.loc[2, "ci_high"] < 32


@pytest.mark.parametrize("rows", [(), (X, Y)], ids=["fitted", "with pruned branches"])
def test_its_picture_has_its_words(rows):
    ax = Figure().subplots()
    TreeDisplay.from_estimator(RatioTree(shrinkage=0).fit(X, Y), *rows, ax=ax)
    assert {"2-fold", "30-fold"} <= {text.get_text() for text in ax.findobj(Text)}


def test_it_is_cross_validated_and_scored_out_of_bag():
    plain = cross_val_predict(PChanceTreeRegressor(), X, np.log(Y))
    assert_allclose(cross_val_predict(RatioTree(), X, Y), plain)
    options = {"n_estimators": 30, "oob_score": True, "random_state": 0}
    forest = PChanceForestRegressor(**options).fit(X, np.log(Y))
    assert RatioForest(**options).fit(X, Y).oob_score_ == forest.oob_score_


def test_exports_predict_what_it_does():
    model = RatioTree().fit(X, Y)
    expected, database = model.predict(X), sqlite3.connect(":memory:")
    pd.DataFrame(X, columns=["x0", "x1"]).to_sql("rows", database)
    found = database.execute(f"SELECT {export_sql(model)} FROM rows").fetchall()
    database.close()
    assert_allclose(np.ravel(found), expected)
    assert_allclose(to_sklearn(model, X).predict(X), expected)
    with pytest.raises(TypeError, match="cannot store the class RatioTree"):
        to_json(model)
    runtime = pytest.importorskip("onnxruntime")
    session = runtime.InferenceSession(to_onnx(model).SerializeToString())
    [found] = session.run(None, {"x0": X[:, :1], "x1": X[:, 1:]})
    assert_allclose(found.ravel(), expected)


def test_dask_partitions_are_read_by_it():
    dd = pytest.importorskip("dask.dataframe")
    table = pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "y": Y})
    parts, columns = dd.from_pandas(table, npartitions=3), ["a", "b"]
    ours = RatioTree(max_bins=64).fit(parts[columns], parts["y"])
    in_memory = RatioTree(max_bins=64).fit(table[columns], Y)
    assert_allclose(ours.tree_.value, in_memory.tree_.value)
    with pytest.raises(ValueError, match="must be positive"):
        ours.fit(parts[columns], -parts["y"])
