"""Pairs of columns are tested within the same ``maxpchance``."""

import numpy as np
import pytest

import skdtx
from skdtx import PChanceTreeClassifier


def xor(seed, flipped=0.1):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(500, 10))
    return X, (X[:, 3] > 0) ^ (X[:, 7] > 0) ^ (rng.random(500) < flipped)


def finds_xor(model, seed):
    return model.fit(*xor(seed)).score(*xor(seed + 1000, flipped=0)) > 0.85


def test_xor_is_found_only_with_lookahead():
    model = PChanceTreeClassifier(lookahead=True)
    assert np.mean([finds_xor(model, seed) for seed in range(100)]) >= 0.95
    assert np.mean([finds_xor(PChanceTreeClassifier(), s) for s in range(30)]) < 0.3


def test_noise_is_seldom_split():
    model = PChanceTreeClassifier(lookahead=True)
    leaves = [model.fit(*xor(seed, flipped=0.5)).get_n_leaves() for seed in range(600)]
    assert np.mean(np.array(leaves) > 1) <= 0.065


@pytest.mark.parametrize("flipped", [0.1, 0.4])
def test_trees_are_nested(flipped):
    X, y = xor(0, flipped)
    coarser, sizes = np.zeros(len(y)), set()
    for maxpchance in 0, 1e-8, 1e-3, 0.05, 0.3, 0.9, 1:
        model = PChanceTreeClassifier(lookahead=True, maxpchance=maxpchance).fit(X, y)
        leaves = model.apply(X)
        assert len(set(zip(leaves, coarser, strict=True))) == model.get_n_leaves()
        coarser, sizes = leaves, sizes | {model.get_n_leaves()}
    assert len(sizes) > 2


@pytest.mark.parametrize(
    "model",
    [
        skdtx.PChanceTreeClassifierCV(lookahead=True, maxpchances=[0.01, 0.05]),
        skdtx.ResidualBoostClassifier(lookahead=True, maxpchance=0.05, n_estimators=10),
    ],
)
def test_other_estimators_look_ahead(model):
    assert finds_xor(model, 0)


def test_the_textbook_test_is_refused():
    with pytest.raises(ValueError, match="lookahead needs pchance_test='corrected'"):
        PChanceTreeClassifier(lookahead=True, pchance_test="textbook").fit(*xor(0))
