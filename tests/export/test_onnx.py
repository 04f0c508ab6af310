"""The ONNX graph, run in onnxruntime, must give what ``predict`` gives."""

import numpy as np
import onnx
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.base import is_classifier

from skdtx import PChanceTreeClassifier, PChanceTreeRegressor
from skdtx.ensemble import PChanceForestRegressor
from skdtx.export import to_onnx

from .runtimes import run_onnx


def assert_agrees(model, X):
    graph = to_onnx(model)
    onnx.checker.check_model(graph, full_check=True)
    results = run_onnx(graph, X)
    if not is_classifier(model):
        assert_allclose(results[0][:, 0], model.predict(X), rtol=1e-12, atol=1e-14)
        return
    assert results[0].tolist() == model.predict(X).tolist()
    if hasattr(model, "predict_proba"):
        assert_allclose(results[1], model.predict_proba(X), atol=1e-12)
    else:
        assert len(results) == 1


@pytest.mark.parametrize("seed", range(8))
def test_trees(random_case, seed):
    assert_agrees(*random_case(seed))


def test_ensembles(ensemble_case):
    assert_agrees(*ensemble_case())


def test_pipelines(pipeline_case):
    assert_agrees(*pipeline_case())


def test_inputs_and_outputs(tickets):
    def described(values):
        return [(v.name, onnx.helper.printable_type(v.type)) for v in values]

    graph = to_onnx(tickets[0]).graph
    assert described(graph.input) == [
        ("age", "DOUBLE, rowsx1"),
        ("card", "STRING, rowsx1"),
    ]
    assert described(graph.output) == [
        ("label", "STRING, rows"),
        ("probabilities", "DOUBLE, rowsx3"),
    ]


def test_awkward_text_stays_text(awkward):
    assert_agrees(*awkward[1:])


@pytest.mark.parametrize("labels", [[False, True], [-3, 2**40], [1.0, 2.0], ["1", "a"]])
def test_labels_keep_their_type_beside_columns_named_as_outputs(labels):
    X = pd.DataFrame({"label": [0.1, 0.2], "probabilities": 1.0, "Concat_0": "a"})
    assert_agrees(PChanceTreeClassifier(maxpchance=1.0).fit(X, labels), X)


def test_categories_that_read_as_missing_cells_do():
    X = pd.DataFrame({"x": ["None", "nan", "a", None]})
    assert_agrees(PChanceTreeClassifier(maxpchance=1.0).fit(X, range(4)), X)


def test_whole_numbers_may_come_as_floats():
    X = pd.DataFrame({"x": [3, 10, 20]})
    model = PChanceTreeClassifier(maxpchance=1.0, categorical_features=["x"])
    assert_agrees(model.fit(X, range(3)), X.astype(float))


def test_a_single_leaf():
    X = pd.DataFrame({"x": ["a", "a"]})
    assert_agrees(PChanceTreeRegressor().fit(X, [0.1, 0.2]), X)


def test_five_thousand_levels(deep):
    assert_agrees(*deep)


def test_many_trees_with_subsets_within_subsets():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.integers(0, 30, (300, 12))).map("l{}".format).add_prefix("c")
    model = PChanceForestRegressor(70, max_features=1, max_depth=8, random_state=0)
    assert_agrees(model.fit(X, rng.random(300)), X)


@pytest.mark.parametrize(
    ("columns", "message"),
    [({"x": [1, "1"]}, "'x' has categories"), ({"": [1, 2]}, "''")],
)
@pytest.mark.filterwarnings("ignore:Column")
def test_what_onnx_cannot_say_is_refused(columns, message):
    model = PChanceTreeClassifier(maxpchance=1.0).fit(pd.DataFrame(columns), [0, 1])
    with pytest.raises(ValueError, match=message):
        to_onnx(model)
