import pandas as pd
import pytest

from skdtx import PChanceTreeClassifier
from skdtx.criteria import entropy, information_gain, label_distribution
from skdtx.datasets import load_play_tennis


def test_the_textbook_figures():
    X, y = load_play_tennis(return_X_y=True)
    assert y.value_counts().to_dict() == {"yes": 9, "no": 5}
    assert entropy(label_distribution(y)) == pytest.approx(0.940, abs=5e-4)
    gains = {name: information_gain(X[name], y) for name in X}
    expected = {"outlook": 0.247, "temp": 0.029, "humidity": 0.152, "windy": 0.048}
    assert gains == pytest.approx(expected, abs=5e-4)


def test_the_parts_agree_and_are_fresh_copies():
    edited = load_play_tennis().data
    edited.iloc[0, 0] = "foggy"
    tennis = load_play_tennis()
    pd.testing.assert_frame_equal(tennis.data.join(tennis.target), tennis.frame)
    assert tennis.data.iloc[0, 0] == "sunny"
    assert tennis.feature_names == list(tennis.data)
    assert tennis.target_names == sorted(set(tennis.target))


def test_fourteen_days_can_be_learned_but_prove_nothing():
    X, y = load_play_tennis(return_X_y=True)
    model = PChanceTreeClassifier(maxpchance=1, select_by="criterion").fit(X, y)
    assert model.tree_.column(0).name == "outlook"
    assert model.score(X, y) == 1
    assert PChanceTreeClassifier().fit(X, y).get_n_leaves() == 1
