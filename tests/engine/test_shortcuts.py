"""The hints that let growth do less, against growth without them."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from skdtx import PChanceForestClassifier, PChanceForestRegressor, PChanceTreeRegressor
from skdtx._base.randomness import random_bits
from skdtx._engine import count_draws
from skdtx._fit.fitter import draw_seed
from skdtx._tree.pruner import beyond_best_splits


def grown(case, **changes):
    return replace(case, rules=replace(case.rules, **changes)).grow()


@pytest.mark.parametrize("n_leaves", [2, 3, 9])
@pytest.mark.parametrize("seed", range(4))
def test_the_best_splits_are_grown_and_little_else(
    criterion, seed, n_leaves, make_case, assert_same_tree
):
    case = make_case(criterion, seed, 600)
    full, few = grown(case), grown(case, max_leaves=n_leaves)
    assert few.n_leaves <= 2 * n_leaves
    assert_same_tree(
        *(tree.collapse(beyond_best_splits(tree, n_leaves)) for tree in (few, full))
    )


@pytest.mark.parametrize("level", [0.001, 0.05, 0.5])
@pytest.mark.parametrize("seed", range(6))
def test_a_node_is_given_up_only_if_it_would_be_pruned(
    criterion, seed, level, make_case, assert_same_tree
):
    case = make_case(criterion, seed, 400, by_pchance=True)
    full = grown(case)
    assert_same_tree(grown(case, stop_above=level), full.collapse(full.pchance > level))


@pytest.mark.parametrize("seed", range(8))
def test_a_rough_pchance_is_an_upper_bound_on_the_same_side_of_five_percent(
    criterion, seed, make_case
):
    case = make_case(criterion, seed, 2000, by_pchance=False, stop_above=1.0)
    exact, rough = grown(case), grown(case, rough=True)
    assert_array_equal(rough.threshold, exact.threshold)
    assert_array_equal(rough.missing_go_to_left, exact.missing_go_to_left)
    assert_array_equal(rough.pchance <= 0.05, exact.pchance <= 0.05)
    assert not np.any(rough.log_pchance < 1.001 * exact.log_pchance - 1e-9)


@pytest.mark.parametrize("max_features", [None, 2, 6])
@pytest.mark.parametrize("name", ["gini", "squared_error"])
@pytest.mark.parametrize("seed", range(10))
def test_screens_and_bundles_change_no_tree(
    name, seed, max_features, make_case, assert_same_tree
):
    """A sparse table has neither."""
    rules = {"by_pchance": False, "stop_above": 1.0, "max_features": max_features}
    case = make_case(name, seed, 1200, **rules)
    if seed % 2:  # as in a forest
        draws = np.random.default_rng(seed).poisson(1.0, 1200).astype(float)
        case.sample = case.sample.but(weight=draws, repeats=np.ones(1200))
    for max_bins in None, 32:
        expected = case.grow("sparse", max_bins=max_bins)
        for storage in "presorted", "ranked":
            tree = case.grow(storage, max_bins=max_bins, bundle=True)
            assert_same_tree(tree, expected)


@pytest.mark.parametrize("n_classes", [2, 5, 32, 33])
def test_a_screen_skips_the_zeros_of_any_number_of_classes(n_classes, assert_same_tree):
    rng = np.random.default_rng(n_classes)
    X = rng.integers(1, 256, (2500, 12)) * (rng.random((2500, 12)) < 0.3)
    y = (X[:, :3].sum(axis=1) // 20 + rng.integers(0, 3, 2500)) % n_classes
    forest = PChanceForestClassifier(2, max_features=8, random_state=0)
    members = [list(forest.fit(table, y)) for table in (X, sparse.csr_array(X))]
    for dense, stored in zip(*members, strict=True):
        assert_same_tree(dense.tree_, stored.tree_)


@pytest.mark.parametrize("weights", ["none", "whole", "uneven", "extreme"])
@pytest.mark.parametrize("n_values", [20, 250])
@pytest.mark.parametrize("Forest", [PChanceForestClassifier, PChanceForestRegressor])
def test_scarce_cells_that_are_listed_change_no_tree(
    Forest, n_values, weights, assert_same_tree
):
    """There are too many columns, and too many values, for a single list."""
    rng = np.random.default_rng(n_values)
    X = rng.integers(-3, n_values, (2100, 150)) * (rng.random((2100, 150)) < 0.25)
    X[:, ::9] = rng.integers(0, 5, (2100, 17))
    y = (X[:, [0, 1, 70, 149]] > 1).sum(axis=1) + rng.integers(0, 2, 2100)
    weight = {
        "none": None,
        "whole": rng.integers(0, 4, 2100),
        "uneven": rng.random(2100),
        "extreme": np.append(1e-13, rng.random(2099)),
    }[weights]
    forest = Forest(2, max_features=None, max_depth=3, bootstrap=False, random_state=0)
    members = [list(forest.fit(table, y, weight)) for table in (X, sparse.csr_array(X))]
    for dense, stored in zip(*members, strict=True):
        assert dense.get_n_leaves() == 8
        assert_same_tree(dense.tree_, stored.tree_)


def test_a_child_of_one_heavy_row_is_taken_from_its_parents_counts(assert_same_tree):
    rng = np.random.default_rng(0)
    X = rng.integers(1, 6, (600, 4)).astype(float)
    y = X[:, 1] + X[:, 2] + rng.normal(size=600)
    X[0, 0], y[0] = 9, 300
    model = PChanceTreeRegressor(maxpchance=1.0, select_by="criterion", max_depth=4)
    weight = np.append(3.0, rng.random(599) + 0.5)
    trees = [model.fit(table, y, weight).tree_ for table in (X, sparse.csr_array(X))]
    assert trees[0].n_node_samples[1] == 599
    assert_same_tree(*trees)


@pytest.mark.parametrize(("n", "n_drawn"), [(1, 3), (2, 5), (64, 64), (65, 700)])
def test_draws_are_numpys(n, n_drawn):
    """A stored forest holds only the seeds of its trees' rows."""
    for seed in range(5):
        drawn = np.random.RandomState(seed).randint(n, size=n_drawn, dtype=np.int32)
        counts = count_draws(random_bits(seed), n, n_drawn)
        assert_array_equal(counts, np.bincount(drawn, minlength=n))
        assert draw_seed(seed) == draw_seed(np.random.RandomState(seed))


@pytest.mark.parametrize("seed", range(3))
def test_no_split_rests_on_quick_bounds_alone(seed):
    """Those of rates are loose, so on a wide table many lie below a tested one."""
    rng, n = np.random.default_rng(seed), 40_000
    X = sparse.random_array((n, n), density=10 / n, format="csr", rng=rng)
    exposure = rng.lognormal(size=n)
    stump = PChanceTreeRegressor(criterion="poisson", max_depth=1)
    assert stump.fit(X, rng.poisson(exposure), exposure=exposure).get_n_leaves() == 1
