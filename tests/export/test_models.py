"""What the exports accept as a model."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from skdtx import PChanceTreeClassifier, PChanceTreeClassifierCV, export
from skdtx.ensemble import PChanceForestClassifier, ResidualBoostClassifier
from skdtx.model_selection import HyperoptSearchCV

X = pd.DataFrame({"age": np.arange(40.0), "noise": np.arange(40) % 3})
y = np.where(X["age"] < 20, "young", "old")
GRID = {"max_depth": [1, 2]}

VIEWS = {
    "text": export.export_text,
    "dot": export.export_graphviz,
    "rules": lambda model: export.export_rules(model).to_csv(),
    "explain": lambda model: " ".join(export.explain(model, X)),
}
HANDOVERS = {
    "sql": export.export_sql,
    "rules in sql": lambda model: export.export_rules(model, dialect="duckdb").to_csv(),
    "json": export.to_json,
    "sklearn": lambda model: export.to_sklearn(model).predict(X).tolist(),
}


def each(exports):
    return pytest.mark.parametrize("write", exports.values(), ids=exports)


@each(VIEWS | HANDOVERS)
@pytest.mark.parametrize("search", [GridSearchCV, partial(HyperoptSearchCV, n_iter=2)])
def test_a_search_stands_for_its_best_tree(write, search):
    fitted = search(PChanceTreeClassifier(), GRID, cv=2).fit(X, y)
    assert write(fitted) == write(fitted.best_estimator_)


@each(VIEWS | HANDOVERS)
def test_a_cv_tree_exports_as_the_tree_it_chose(write):
    model = PChanceTreeClassifierCV().fit(X, y)
    chosen = PChanceTreeClassifier(maxpchance=model.maxpchance_).fit(X, y)
    if write is export.to_json:
        assert export.from_json(write(model)).maxpchance_ == model.maxpchance_
    else:
        assert write(model) == write(chosen)


@pytest.mark.parametrize("kind", [PChanceForestClassifier, ResidualBoostClassifier])
def test_an_ensemble_is_refused_but_its_members_are_not(kind):
    ensemble = kind(n_estimators=2).fit(X, y)
    with pytest.raises(TypeError, match="Pass one of its estimators_"):
        export.export_text(ensemble)
    member = np.ravel(ensemble.estimators_)[0]
    loaded = export.from_json(export.to_json(member))
    assert "age <= " in export.export_text(loaded)
    assert export.explain(loaded, X) == export.explain(member, X)


@each(VIEWS)
def test_a_pipeline_shows_the_names_of_its_steps(write):
    pipeline = make_pipeline(StandardScaler(), PChanceTreeClassifier()).fit(X, y)
    assert "age <= " in write(pipeline)
    nameless = make_pipeline(FunctionTransformer(np.asarray))
    assert "x0 <= " in write(make_pipeline(nameless, clone(pipeline[-1])).fit(X, y))


@each(HANDOVERS)
def test_a_tree_is_not_handed_over_without_its_earlier_steps(write):
    with pytest.raises(ValueError, match=r"earlier steps \(StandardScaler\)"):
        write(make_pipeline(StandardScaler(), PChanceTreeClassifier()).fit(X, y))
    bare = make_pipeline("passthrough", PChanceTreeClassifier()).fit(X, y)
    assert write(bare) == write(bare[-1])


@each(VIEWS | HANDOVERS)
def test_what_holds_no_tree_is_refused(write):
    search = GridSearchCV(PChanceTreeClassifier(), GRID, cv=2, refit=False)
    for unfitted in PChanceTreeClassifier(), search:
        with pytest.raises(NotFittedError):
            write(unfitted)
    with pytest.raises(ValueError, match="refit=False"):
        write(search.fit(X, y))
    for other in LogisticRegression().fit(X, y), "tree.json":
        with pytest.raises(TypeError, match=f"got {type(other).__name__}"):
            write(other)
