"""Ensembles and pipelines as SQL, run in real databases."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.base import is_classifier
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import BaggingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import Pipeline, make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from skdtx import PChanceTreeClassifier, ScorecardClassifier
from skdtx.ensemble import (
    PChanceForestClassifier,
    PChanceForestRegressor,
    ResidualBoostClassifier,
    ReweightingBoostClassifier,
)
from skdtx.export import export_rules, export_sql, to_onnx
from skdtx.export._dialects import MySQL
from skdtx.preprocessing import CategoryCollapser, PChanceDiscretizer

from .runtimes import run_onnx


def assert_agrees(database, model, X):
    def select(**options):
        return database.select(X, export_sql(model, database.dialect, **options))

    if not is_classifier(model):
        assert_allclose(select(), model.predict(X), rtol=1e-12, atol=1e-14)
        return
    assert select() == model.predict(X).tolist()
    if hasattr(model, "predict_proba"):
        for k in 0, -1:
            found = select(probability_of=model.classes_[k])
            assert_allclose(found, model.predict_proba(X)[:, k], atol=1e-12)


def test_ensembles(database, ensemble_case):
    assert_agrees(database, *ensemble_case(without=database.lacks))


def test_pipelines(database, pipeline_case):
    assert_agrees(database, *pipeline_case(without=database.lacks))


@pytest.mark.parametrize("event", [True, False])
def test_points(database, tickets, event):
    _, X, y = tickets
    card = ScorecardClassifier(pos_label=event).fit(X, y == "free")
    found = database.select(X, export_sql(card, database.dialect, output="points"))
    assert_allclose(found, card.points(X))


def test_rules_and_leaves_after_binning(sqlite, tickets):
    _, X, y = tickets
    binner = PChanceDiscretizer(special_values={"age": [30]})
    model = make_pipeline(binner, PChanceTreeClassifier()).fit(X, y)
    leaves = model[-1].apply(model[0].transform(X))
    assert sqlite.select(X, export_sql(model, output="leaf")) == leaves.tolist()
    for leaf, rule in export_rules(model, dialect="sqlite")["sql"].items():
        assert [bool(met) for met in sqlite.select(X, rule)] == list(leaves == leaf)


def test_a_linear_model_gives_null_for_a_missing_number(database, tickets):
    _, X, y = tickets
    model = make_pipeline(CategoryCollapser(encode="onehot"), LogisticRegression())
    model.fit(X.fillna({"age": 40}), y == "free")
    for label in None, True:
        sql = export_sql(model, database.dialect, probability_of=label)
        assert [v is None for v in database.select(X, sql)] == X["age"].isna().tolist()


def test_special_dates_and_steps_that_pass_arrays(database):
    rng, days = np.random.default_rng(0), pd.date_range("2024", periods=6)
    X = pd.DataFrame({"day": rng.choice(days, 80), "paid": rng.random(80) < 0.5})
    X["town"] = rng.choice(["Ely", "York", None], 80)
    binner = PChanceDiscretizer(maxpchance=1.0, special_values={"day": [days[2]]})
    grouper = CategoryCollapser(maxpchance=1.0, encode="woe")
    for last in LogisticRegression(), PChanceTreeClassifier(maxpchance=1.0):
        model = make_pipeline(binner, grouper, last).fit(X, rng.random(80) < 0.5)
        assert_agrees(database, model, X)


def test_several_numbers_for_each_row(sqlite, tickets):
    _, X, y = tickets
    binner = FrozenEstimator(CategoryCollapser(encode="onehot").fit(X[["card"]], y))
    model = make_pipeline(binner, Ridge()).fit(X[["card"]], pd.get_dummies(y) * 1.0)
    expected = model.predict(X[["card"]])
    assert_allclose(run_onnx(to_onnx(model), X)[0], expected)
    for k in range(3):
        assert_allclose(sqlite.select(X, export_sql(model, output=k)), expected[:, k])
    for output in "prediction", 3:
        with pytest.raises(ValueError, match=r"3 output.*from 0 to 2"):
            export_sql(model, output=output)


def test_a_tree_with_the_classes_of_several_outputs(sqlite, tickets):
    model, X, y = tickets
    first = model.tree_.value
    second = np.dstack([first[..., :1], 1 - first[..., :1], 0 * first[..., :1]])
    model.tree_ = replace(model.tree_, value=np.hstack([first, second]))
    model.classes_ = [model.classes_, np.array(["free", "paid"])]
    results = run_onnx(to_onnx(model), X)
    for k, labels in enumerate([y, np.where(y == "free", y, "paid")]):
        assert sqlite.select(X, export_sql(model, output=k)) == labels.tolist()
        assert results[2 * k].tolist() == labels.tolist()


def test_a_step_is_refused_by_its_name(tickets):
    _, X, y = tickets
    by_column = ColumnTransformer([("scale", StandardScaler(), ["age"])])
    for step in by_column, Pipeline([("scale", StandardScaler())]), StandardScaler():
        model = Pipeline([("scale", step), ("tree", PChanceTreeClassifier())])
        with pytest.raises(ValueError, match=r"step 'scale'.*\(StandardScaler\)"):
            export_sql(model.fit(X[["age"]], y))


@pytest.fixture(scope="module")
def long_booster():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.normal(size=60), "town": rng.choice(list("abc"), 60)})
    model = ResidualBoostClassifier(
        n_estimators=1200, learning_rate=0.01, max_depth=1, maxpchance=1.0
    )
    return model.fit(X, rng.random(60) < 0.5), X


def test_more_trees_than_a_database_lets_a_sum_have(database, long_booster):
    model, X = long_booster
    assert model.n_estimators_ == 1200
    found = database.select(X, export_sql(model, database.dialect, probability_of=True))
    assert_allclose(found, model.predict_proba(X)[:, 1], atol=1e-12)


def test_more_classes_than_sqlite_lets_a_function_have(sqlite):
    X = pd.DataFrame({"x": np.arange(390) // 3})
    model = PChanceForestClassifier(2, max_depth=3, random_state=0).fit(X, X["x"])
    assert_agrees(sqlite, model, X)


def test_bushy_trees_are_not_nested_without_limit(sqlite):
    X = pd.DataFrame({"day": pd.date_range("2020", periods=512)})
    y = np.arange(512.0)
    model = PChanceForestRegressor(2, bootstrap=False).fit(X, y)
    tree = model.estimators_[0]
    assert (tree.get_depth(), tree.get_n_leaves()) == (9, 512)
    assert "\n" + "  " * 7 not in export_sql(tree)
    assert_agrees(sqlite, model, X[::7])


def test_scores_too_large_for_exp(database):
    X = pd.DataFrame({"x": [0.0, 1.0] * 9})
    model = ResidualBoostClassifier(n_estimators=1).fit(X, X["x"] > 0)
    model.learning_rates_ = model.learning_rates_ * 1e5
    assert np.abs(model.decision_function(X)).min() > 1000
    assert_agrees(database, model, X)


def test_a_model_past_the_size_of_a_statement_is_refused(maria, tickets, monkeypatch):
    [(packet,)] = maria.query("SELECT @@max_allowed_packet")
    assert 0.9 * packet < MySQL.max_bytes < packet
    monkeypatch.setattr(MySQL, "max_bytes", len(export_sql(tickets[0], "mysql")) - 1)
    with pytest.raises(ValueError, match="MB of SQL, and mysql takes"):
        export_sql(tickets[0], "mysql")


def test_what_is_not_made_of_our_trees_is_refused(tickets):
    _, X, y = tickets
    X = X[["age"]].fillna(0)
    with pytest.raises(TypeError, match="got GaussianNB"):
        export_sql(ReweightingBoostClassifier(GaussianNB(), n_estimators=2).fit(X, y))
    with pytest.raises(TypeError, match="got BaggingClassifier"):
        export_sql(BaggingClassifier(PChanceTreeClassifier(), 2).fit(X, y))


def test_a_leaf_is_that_of_one_tree(tickets):
    tree, X, y = tickets
    with pytest.raises(ValueError, match="needs a single tree"):
        export_sql(PChanceForestClassifier(2).fit(X, y), output="leaf")
    with pytest.raises(ValueError, match="needs a scorecard"):
        export_sql(tree, output="points")
    with pytest.raises(ValueError, match="not both"):
        export_sql(tree, output="leaf", probability_of="free")


def test_bins_that_follow_an_unnamed_part_of_a_union_are_still_bins(database):
    X = pd.DataFrame({"x": np.random.default_rng(0).normal(50, 10, 300)})
    both = make_union(FunctionTransformer(), PChanceDiscretizer(encode="onehot"))
    model = make_pipeline(both, Ridge()).fit(X, 3.5 * (abs(X["x"] - 50) < 5))
    found = database.select(X, export_sql(model, database.dialect))
    assert_allclose(found, model.predict(X), atol=1e-12)
