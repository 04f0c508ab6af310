"""The array arithmetic of Tree, against plain recursion."""

import numpy as np
import pandas as pd
import pytest

from skdtx import PChanceTreeClassifier


@pytest.fixture(params=range(3))
def fitted(request):
    rng = np.random.default_rng(request.param)
    X = pd.DataFrame({"x": rng.normal(size=80), "c": rng.choice(list("abcdef"), 80)})
    model = PChanceTreeClassifier(maxpchance=1).fit(X, rng.integers(0, 3, 80))
    return model, X, rng


def paths(tree, path=(0,)):
    """Yield the path from the root to each node, depth first."""
    yield list(path)
    if not tree.is_leaf[path[-1]]:
        for child in tree.children_left[path[-1]], tree.children_right[path[-1]]:
            yield from paths(tree, (*path, child))


def test_structure(fitted):
    model, _, rng = fitted
    tree = model.tree_
    every, amounts = list(paths(tree)), rng.random(tree.node_count)
    assert [path[-1] for path in every] == list(range(tree.node_count))
    assert tree.depth.tolist() == [len(path) - 1 for path in every]
    assert tree.parent[1:].tolist() == [path[-2] for path in every[1:]]
    assert tree.path_max(amounts).tolist() == [amounts[path].max() for path in every]
    sums = [sum(amounts[p[-1]] for p in every if i in p) for i in range(len(every))]
    assert tree.subtree_sums(amounts) == pytest.approx(sums)


def test_collapsing_stops_each_row_at_its_first_chosen_node(fitted):
    model, X, rng = fitted
    tree, leaves = model.tree_, model.apply(X)
    chosen = (rng.random(tree.node_count) < 0.2) & (tree.depth > 1)
    stops = [next((i for i in p if chosen[i]), p[-1]) for p in paths(tree)]
    model.tree_ = tree.collapse(chosen)
    assert model.tree_.node_count == len(set(stops)) < tree.node_count
    np.testing.assert_array_equal(model.apply(X), tree.renumbered(chosen)[leaves])
    np.testing.assert_array_equal(model.predict_proba(X), tree.value[stops][leaves, 0])
    assert np.isnan(model.tree_.pchance[model.tree_.is_leaf]).all()


def test_a_tree_is_read_only_and_predictions_are_copies(fitted):
    model, X, _ = fitted
    for name in "threshold", "value", "pchance", "children_left":
        with pytest.raises(ValueError, match="read-only"):
            getattr(model.tree_, name)[0] = 0
    model.predict_proba(X)[:] = 0
    assert model.predict_proba(X).sum() == pytest.approx(len(X))
