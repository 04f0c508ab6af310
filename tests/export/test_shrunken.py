"""Exports predict shrunken values, and never pass them off as observed ones."""

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot as plt
from numpy.testing import assert_allclose
from sklearn.base import clone

from skdtx import PChanceTreeClassifier, PChanceTreeRegressor, export
from skdtx.plotting import TreeDisplay

from .runtimes import run_onnx

X = pd.DataFrame({"x": [0] * 20 + [1] * 20, "noise": [0, 1, 2, 3] * 10})
y = np.array([1] * 18 + [0] * 18 + [1] * 4)
CASES = [
    (PChanceTreeClassifier, None, "1 (probability {:.1%}; observed 90.0% of 20 rows)"),
    (PChanceTreeClassifier, 1, "P(1) = {:.1%} (observed 90.0%, 20 rows)"),
    (PChanceTreeRegressor, None, "{:.4} (observed 0.9, sd 0.3, 20 rows)"),
]


def shrunken(kind):
    """Return a tree, and its prediction for the first row."""
    model = kind(shrinkage=4).fit(X, y)
    guess = getattr(model, "predict_proba", model.predict)(X[:1]).ravel()[-1]
    assert 0.6 < guess < 0.88
    return model, guess


@pytest.mark.parametrize(("kind", "event", "words"), CASES)
def test_words_give_both_values(kind, event, words):
    model, guess = shrunken(kind)
    assert words.format(guess) in export.export_text(model, probability_of=event)
    assert words.format(guess) in export.explain(model, X, probability_of=event)[0]


@pytest.mark.parametrize(("kind", "event"), [case[:2] for case in CASES])
def test_intervals_are_of_the_observed_values(kind, event):
    model, guess = shrunken(kind)
    plain = clone(model).set_params(shrinkage=0).fit(X, y)
    rules, raw = (export.export_rules(m, probability_of=event) for m in (model, plain))
    figure = "probability" if "probability" in rules else "prediction"
    assert rules[figure].iloc[0] == guess
    assert_allclose(rules["observed"], raw[figure])
    assert_allclose(rules[["ci_low", "ci_high"]], raw[["ci_low", "ci_high"]])
    assert "observed" not in raw


@pytest.mark.parametrize(("kind", "event"), [case[:2] for case in CASES])
def test_the_picture_gives_both_values_beside_pruned_branches(kind, event):
    plt.switch_backend("agg")
    model, guess = shrunken(kind)
    display = TreeDisplay.from_estimator(model, X, y, probability_of=event)
    words = "\n".join(text.get_text() for text in display.ax_.texts)
    plt.close(display.figure_)
    assert display.pruned.any()
    assert display.tree.value[1, 0, -1] == pytest.approx(guess)
    assert "observed 90" in words or "observed 0.9\n" in words
    assert "shrunken predictions" in words


def test_hand_overs_predict_the_shrunken_values(sqlite):
    model, guess = shrunken(PChanceTreeClassifier)
    assert sqlite.select(X, export.export_sql(model, probability_of=1))[0] == guess
    assert run_onnx(export.to_onnx(model), X)[1][0, 1] == guess
    assert export.to_sklearn(model).predict_proba(X)[0, 1] == guess
