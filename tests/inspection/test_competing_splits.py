"""``competing_splits`` against the tree itself, and stumps of one column at a time."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

from skdtx import (
    PChanceDiscretizer,
    PChanceTreeClassifier,
    PChanceTreeClassifierCV,
    PChanceTreeRegressor,
)
from skdtx.inspection import competing_splits, node_table


@pytest.mark.parametrize("clustered", [False, True])
@pytest.mark.parametrize(
    "model",
    [
        PChanceTreeClassifier(),
        PChanceTreeClassifier(class_weight="balanced", min_samples_leaf=0.05),
        PChanceTreeClassifier(max_bins=8, select_by="criterion", criterion="gini"),
        PChanceTreeClassifier(pchance_test="textbook", maxpchance=0.001),
        PChanceTreeClassifierCV(cv=2, maxpchances=[0.05, 0.1]),
        PChanceTreeRegressor(),
        PChanceTreeRegressor(min_weight_fraction_leaf=0.12),
    ],
)
def test_every_split_is_found_again_and_every_leaf_explained(model, clustered, loans):
    X, label, risk = loans()
    y = risk if isinstance(model, PChanceTreeRegressor) else label
    given = {"sample_weight": np.random.default_rng(0).uniform(1, 2, len(y))}
    given |= {"clusters": np.arange(len(y)) // 3} if clustered else {}
    tree = clone(model).fit(X, y, **given)
    level, nodes = getattr(tree, "maxpchance_", None), tree.tree_
    assert nodes.n_leaves > 2
    for node in range(nodes.node_count):
        table = competing_splits(tree, X, y, node, **given)
        if not nodes.is_leaf[node]:
            [chosen] = table.query("chosen").itertuples()
            assert chosen.Index == nodes.column(node).name
            assert chosen.agreement == pytest.approx(1)
            assert chosen.gain == pytest.approx(nodes.gain[node])
            assert chosen.pchance == pytest.approx(nodes.pchance[node], 1e-6, 0)
        elif tree.select_by == "pchance" and tree.pchance_test == "corrected":
            assert not (table["pchance"] <= (level or tree.maxpchance)).any()
            assert table["agreement"].isna().all()


def test_each_column_gets_its_own_stump(loans):
    X, y, _ = loans()
    model = PChanceTreeClassifier().fit(X := X.assign(constant=1), y)
    inside = model.decision_path(X).toarray().T == 1
    node = int(np.flatnonzero(~model.tree_.is_leaf)[1])
    table, rows = competing_splits(model, X, y, node), inside[node]
    assert table.index[-1] == "constant"
    assert table.loc["constant"].drop("chosen").isna().all()
    assert table["pchance_alone"].dropna().is_monotonic_increasing
    for name, row in table.drop("constant").iterrows():
        stump = PChanceTreeClassifier(maxpchance=1.0, max_depth=1)
        left = stump.fit(X[rows][[name]], y[rows]).apply(X[rows][[name]]) == 1
        same = (left == inside[node + 1][rows]).mean()
        assert row["rule"] == node_table(stump).loc[1, "rule"]
        assert row["pchance_alone"] == pytest.approx(stump.tree_.pchance[0])
        assert row["agreement"] == pytest.approx(max(same, 1 - same))
        if not row["chosen"]:
            assert row["pchance"] == pytest.approx(1 - (1 - row["pchance_alone"]) ** 4)


def test_sparse_rows_and_pipelines(loans):
    X, y, _ = loans()
    X = X[["income", "wage"]]
    model = PChanceTreeClassifier().fit(values := X.to_numpy(), y)
    pd.testing.assert_frame_equal(
        competing_splits(model, sparse.coo_array(values), y),
        competing_splits(model, values, y),
    )
    pipeline = make_pipeline(PChanceDiscretizer(), PChanceTreeClassifier()).fit(X, y)
    assert competing_splits(pipeline, X, y)["rule"].iloc[0].startswith("income <= 4")


def test_a_node_that_is_not_there_or_not_reached():
    model = PChanceTreeClassifier(maxpchance=1.0).fit([[0], [1]], [0, 1])
    with pytest.raises(ValueError, match="last is 2"):
        competing_splits(model, [[0], [1]], [0, 1], node=3)
    with pytest.raises(ValueError, match="No row of X reaches node 2"):
        competing_splits(model, [[0], [0]], [0, 1], node=2)


@pytest.mark.parametrize(
    "limit", [{"max_depth": 1}, {"max_leaf_nodes": 2}, {"min_impurity_decrease": 0.2}]
)
def test_a_leaf_that_a_limit_made_shows_the_split_that_it_could_have(limit, loans):
    X, y, _ = loans()
    model = PChanceTreeClassifier(**limit).fit(X, y)
    assert model.get_n_leaves() == 2
    table = competing_splits(model, X, y, node=1)
    assert table["rule"].notna().all()
    assert table.loc["town", "pchance"] < model.maxpchance


@pytest.mark.parametrize("constraint", [{"up": 1, "down": 1}, [1, 1]])
def test_each_column_keeps_its_monotonic_direction(constraint):
    X = pd.DataFrame({"up": [0, 0, 1, 1] * 20, "down": [0, 1] * 40})
    y = X["up"] - 2 * X["down"]
    model = PChanceTreeRegressor(monotonic_cst=constraint).fit(X, y)
    table = competing_splits(model, X, y)
    assert table.loc["up", "pchance"] == pytest.approx(model.tree_.pchance[0])
    assert np.isnan(table.loc["down", "pchance"])
