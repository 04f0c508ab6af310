"""The effect tree, against SciPy, statsmodels and trials whose truth is known."""

import itertools

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from matplotlib import pyplot as plt
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special, stats
from sklearn.exceptions import UndefinedMetricWarning
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skdtx import PChanceEffectTree, PChanceOutcomeTree, PChanceSurvivalTree
from skdtx.export import export_rules, export_text, from_json, to_json, to_onnx
from skdtx.inspection import competing_splits, node_table, qini_curve
from skdtx.outcomes import Effect
from skdtx.outcomes._effect import log_tail
from skdtx.plotting import EffectDisplay, QiniDisplay
from skdtx.pruning import prune

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")


def study(seed=0, n_rows=600, step=0.0, chance=lambda X: 0.5):
    """Column 0 predicts the response, and the effect of 1 has a step in column 1."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, 4))
    treated = rng.random(n_rows) < chance(X)
    level = 2 * X[:, 0] + 2 * (X[:, 0] > 0)
    response = level + treated * (1 + step * (X[:, 1] > 0)) + rng.normal(size=n_rows)
    return X, pd.DataFrame({"treated": treated, "response": response})


def confounded(X):
    return special.expit(X[:, 0])


def test_it_finds_for_whom_the_treatment_works(trial):
    X, y = trial
    model = PChanceEffectTree().fit(X, y)
    rules = export_rules(model)
    assert model.tree_.threshold[0] == 60.5
    assert_allclose(rules["prediction"], [0, 2], atol=0.15)
    assert ((rules["ci_low"] < [0, 2]) & (rules["ci_high"] > [0, 2])).all()
    arms = y.groupby([model.apply(X), "treated"])["response"]
    assert_allclose(rules[["control_mean", "treated_mean"]], arms.mean().unstack())
    assert_array_equal(rules[["n_control", "n_treated"]], arms.size().unstack())
    leaf, text = rules.iloc[1], export_text(model)
    assert f"95% interval {leaf['ci_low']:.3g} to {leaf['ci_high']:.3g}" in text
    assert f"{leaf['n_treated']:.0f} treated: mean {leaf['treated_mean']:.4g}" in text
    assert export_text(from_json(to_json(model))) == text


def test_with_nothing_to_adjust_for_the_interval_is_welchs():
    y = study()[1]
    root = node_table(PChanceEffectTree().fit(np.zeros((600, 1)), y)).iloc[0]
    arms = [y["response"][y["treated"] == arm] for arm in (1, 0)]
    assert root["rate"] == pytest.approx(arms[0].mean() - arms[1].mean())
    expected = stats.ttest_ind(*arms, equal_var=False).confidence_interval()
    assert_allclose([root["ci_low"], root["ci_high"]], expected, atol=0.005)


def test_with_clusters_the_variance_is_statsmodels():
    rng, cluster = np.random.default_rng(0), np.arange(1200) // 20
    treated = 1.0 * (cluster % 2)
    response = rng.normal(size=60)[cluster] + rng.normal(size=1200)
    y = pd.DataFrame({"treated": treated, "response": response})
    model = PChanceEffectTree().fit(np.zeros((1200, 1)), y, clusters=cluster)
    theirs = sm.OLS(response, sm.add_constant(treated))
    theirs = theirs.fit(cov_type="cluster", cov_kwds={"groups": cluster})
    assert model.tree_.variance.item() == pytest.approx(theirs.bse[1] ** 2, rel=0.08)
    assert model.tree_.n_units.item() == pytest.approx(60)


@pytest.mark.parametrize("known", [False, True])
def test_confounding_neither_splits_nor_biases(known):
    n_splits, effects, naive = 0, [], []
    for seed in range(30):
        X, y = study(seed, chance=confounded)
        y = y.assign(propensity=confounded(X)) if known else y
        model = PChanceEffectTree(max_depth=1).fit(X, y)
        n_splits += model.get_depth()
        root = model.estimates_[0]
        effects.append(root["effect"])
        naive.append(root["treated_mean"] - root["control_mean"])
    assert n_splits <= 3
    assert np.mean(effects) == pytest.approx(1, abs=0.07) and np.mean(naive) > 3


@pytest.mark.parametrize(
    "level",
    [
        lambda X: X["a"] * (X["b"] > 0.6),
        lambda X: X["a"] * np.where(X["kind"].isin(["p", "r"]), 1, -1),
        lambda X: 1.5 * np.sin(2 * X["a"]),
    ],
    ids=["above a threshold", "by category", "along a curve"],
)
def test_a_confounder_whose_slope_changes_leaves_no_bias(level):
    effects = []
    for seed in range(6):
        rng = np.random.default_rng(seed)
        X = pd.DataFrame(rng.normal(size=(2000, 2)), columns=["a", "b"])
        X["kind"] = rng.choice(list("pqrst"), 2000)
        treated = rng.random(2000) < 0.1 + 0.8 * special.expit(level(X))
        response = level(X) + treated + rng.normal(0, 0.2, 2000)
        y = pd.DataFrame({"treated": treated, "response": response})
        effects.append(PChanceEffectTree().fit(X, y).estimates_[0]["effect"])
    assert np.mean(effects) == pytest.approx(1, abs=0.012)


def test_a_small_step_is_found_beside_a_strong_predictor():
    trees = [PChanceEffectTree().fit(*study(seed, step=0.8)) for seed in range(20)]
    assert sum(tree.tree_.feature[0] == 1 for tree in trees) >= 15
    assert sum(tree.get_n_leaves() > 2 for tree in trees) <= 3


def no_test(outcome, y, sample, goes_left):
    return None


@pytest.mark.parametrize("plugin", [False, True])
def test_a_side_whose_few_controls_missed_the_response_is_no_evidence(plugin, uplift):
    """Fisher's test of that side alone is not significant, at 0.09."""
    rows = [(1, 1, 1, 40), (1, 1, 0, 140), (1, 0, 0, 15), (0, 1, 1, 10), (0, 0, 1, 1)]
    table = np.array([*rows, (0, 1, 0, 3600), (0, 0, 0, 400)])
    cells = table[:, :3].repeat(table[:, 3], axis=0)
    y = pd.DataFrame({"treated": cells[:, 1], "response": cells[:, 2]})
    outcome = type(uplift) if plugin else Effect
    guarded, unguarded = (
        PChanceOutcomeTree(kind, maxpchance=1.0).fit(cells[:, :1], y).tree_.pchance[0]
        for kind in (outcome, type("Unguarded", (outcome,), {"_log_tail": no_test}))
    )
    assert guarded > (0.002 if plugin else 0.03) > 5 * unguarded


@pytest.mark.parametrize("seed", range(4))
def test_the_saddlepoint_tail_is_near_the_exact_one(seed):
    rng = np.random.default_rng(seed)
    loads, chance = rng.normal(size=16), rng.uniform(0.6, 0.9, 16)
    draws = np.array(list(itertools.product([0.0, 1.0], repeat=16)))
    order = (draws @ loads).argsort()
    tails = np.where(draws, chance, 1 - chance).prod(axis=1)[order].cumsum()
    for tail in 0.05, 0.01, 1e-3:
        drawn = draws[order[tails.searchsorted(tail)]]
        found = np.exp(log_tail(loads, drawn, chance, np.ones(16)))
        assert found == pytest.approx(2 * tail, rel=0.3)
    assert (
        np.log(tails[0]) <= log_tail(loads, draws[order[0]], chance, np.ones(16)) < -8
    )


@pytest.mark.parametrize("least", [1, 10, 40])
def test_each_leaf_has_enough_of_both_arms(least):
    X, y = study(step=2, chance=lambda X: special.expit(X[:, 1] / 2 - 1))
    X = pd.DataFrame(X).mask(np.random.default_rng(0).random(X.shape) < 0.05)
    X[3] = (3 * X[3]).round().astype("category")
    model = PChanceEffectTree(min_samples_arm=least, maxpchance=1.0).fit(X, y)
    sizes = pd.crosstab(model.apply(X), y["treated"]).to_numpy()
    assert least <= sizes.min() < 2 * least + 1 and len(sizes) > 60 / least


def test_rows_without_overlap_are_named_and_left_out():
    X, y = study(n_rows=3000, chance=lambda X: 0.5 * (X[:, 2] < 0.5))
    y["response"] += 50 * np.sin(9 * X[:, 3]) * (X[:, 2] > 0.6)
    with pytest.warns(UserWarning, match=r"overlap in [23]\d% .* where x2 > 0\.[4-6]"):
        model = PChanceEffectTree().fit(X, y)
    assert_allclose(model.predict(X), 1, atol=0.2)
    assert "no overlap in" in export_text(model)

    y["propensity"] = 0.5 * (X[:, 2] < 0.5)
    with pytest.warns(UserWarning, match="do not overlap"):
        root = PChanceEffectTree().fit(X, y).estimates_[0]
    assert root["overlap"] == pytest.approx(np.mean(X[:, 2] < 0.5))


def test_a_column_that_records_the_treatment_is_refused():
    X, y = study()
    with pytest.raises(ValueError, match=r"overlap in 100%.*records the treatment"):
        PChanceEffectTree().fit(np.c_[X, y["treated"]], y)


def test_whole_weights_are_repeated_rows_in_any_order():
    X, y = study(step=2, chance=confounded)
    rng = np.random.default_rng(0)
    weight = rng.integers(0, 4, len(X))
    rows = rng.permutation(np.arange(len(X)).repeat(weight))
    weighted = PChanceEffectTree(weight_kind="frequency").fit(X, y, weight)
    repeated = PChanceEffectTree().fit(X[rows], y.iloc[rows])
    assert_allclose(weighted.predict(X), repeated.predict(X))
    same = ["ci_low", "n_treated", "max_pchance"]
    assert_allclose(export_rules(weighted)[same], export_rules(repeated)[same])


def test_a_table_of_counts_is_read_as_one():
    table = np.array(list(itertools.product([0, 1], repeat=3)))
    counts = np.array([900, 100, 270, 30, 150, 150, 200, 800])
    y = pd.DataFrame(table[:, 1:], columns=["treated", "response"])
    model = PChanceEffectTree(shrinkage=0).fit(table[:, :1], y, counts)
    assert_allclose(model.predict([[0], [1]]), [0.0, 0.3], atol=0.003)


def test_units_and_a_common_effect_change_no_split():
    X, y = study(step=2, chance=confounded)
    moved = y.assign(response=1e9 * (y["response"] + 100 * y["treated"] + 1e4))
    plain = PChanceEffectTree().fit(X, y)
    other = PChanceEffectTree().fit(1e-6 * X + 1, moved, np.full(len(X), 1e-9))
    assert_allclose(other.tree_.log_pchance, plain.tree_.log_pchance, rtol=1e-5)
    assert_allclose(other.predict(1e-6 * X + 1) / 1e9 - 100, plain.predict(X), 1e-5)


@pytest.mark.parametrize("effect", [0.0, 0.3])
def test_a_response_without_noise_gives_one_leaf(effect):
    X, y = study(chance=confounded)
    model = PChanceEffectTree().fit(X, y.assign(response=0.1 + effect * y["treated"]))
    assert model.get_n_leaves() == 1
    assert_allclose(model.predict(X), effect, atol=1e-12)


def test_a_search_over_a_pipeline_prefers_the_true_subgroups():
    X, y = study(n_rows=1500, step=2, chance=confounded)
    pipeline = make_pipeline(StandardScaler(), PChanceEffectTree())
    grid = {"pchanceeffecttree__maxpchance": [0.0, 0.05, 1.0]}
    search = GridSearchCV(pipeline, grid, cv=2, error_score="raise").fit(X, y)
    none, some, too_many = search.cv_results_["mean_test_score"]
    assert some > 0.1 > abs(none) and some > too_many + 0.05
    assert len(export_rules(search)) == 2
    with pytest.warns(UndefinedMetricWarning, match="no treated and untreated rows"):
        assert np.isnan(search.score(X, y.assign(treated=1)))


def test_onnx_gives_the_effects():
    X, y = study(step=2)
    model = PChanceEffectTree().fit(X, y)
    onnxruntime = pytest.importorskip("onnxruntime")
    session = onnxruntime.InferenceSession(to_onnx(model).SerializeToString())
    feed = {cells.name: X[:, [int(cells.name[1:])]] for cells in session.get_inputs()}
    assert_allclose(session.run(None, feed)[0].ravel(), model.predict(X), rtol=1e-6)


def test_prune_and_competing_splits_agree_with_the_fit():
    X, y = study(step=1, chance=confounded)
    clusters = np.arange(len(X)) // 3
    model = PChanceEffectTree().fit(X, y, clusters=clusters)
    best = competing_splits(model, X, y, clusters=clusters).iloc[0]
    assert best["chosen"] and best["pchance"] == pytest.approx(model.tree_.pchance[0])
    full = PChanceEffectTree(maxpchance=1.0, max_depth=2).fit(X, y, clusters=clusters)
    pruned = prune(full, X, y, clusters=clusters)
    assert_allclose(pruned.predict(X), model.predict(X), rtol=0.01)
    assert_allclose(pruned.tree_.variance, model.tree_.variance)


def test_the_qini_curve_adds_up_the_true_effects():
    model = PChanceEffectTree().fit(*study(n_rows=2000, step=2))
    X, y = study(1, n_rows=8000, step=2, chance=confounded)
    curve = qini_curve(model, X, y)
    assert_allclose(curve.shares, [0, 0.5, 1], atol=0.03)
    assert_allclose(curve.gains, [0, 1.5, 2], atol=0.1)
    assert curve.area == pytest.approx(0.25, abs=0.03)
    line = QiniDisplay.from_estimator(model, X, y).line_
    assert_array_equal(line.get_data(), [curve.shares, curve.gains])
    plt.close()


@pytest.mark.parametrize("new", [False, True])
def test_the_plot_of_effects_draws_each_leafs_interval(new):
    model = PChanceEffectTree().fit(*study(step=2))
    rows = study(1, step=2) if new else ()
    leaves = node_table(model, *rows).query("is_leaf")[::-1]
    display = EffectDisplay.from_estimator(model, *rows)
    points, _, (bars,) = display.errorbar_
    assert_allclose(points.get_xdata().astype(float), leaves["rate"])
    ends = np.array(bars.get_segments())[:, :, 0]
    assert_allclose(ends, leaves[["ci_low", "ci_high"]])
    assert display.ax_.get_yticklabels()[0].get_text().startswith("x1 > ")
    assert "1 of 2 leaves" in display.plot(max_leaves=1).ax_.get_xlabel()
    plt.close("all")


def test_the_plots_refuse_other_trees(patients):
    model = PChanceSurvivalTree().fit(*patients)
    for display in EffectDisplay, QiniDisplay:
        with pytest.raises(TypeError, match="Expected a PChanceEffectTree"):
            display.from_estimator(model, *patients)


@pytest.mark.parametrize(
    ("column", "cells", "message"),
    [
        ("treated", [0, 2, 1], "'treated' of y must be 0 or 1.*row 1 holds 2"),
        ("treated", ["a", "b", "a"], "'treated' of y .*row 0 holds 'a'"),
        ("treated", [1, 1, 1], "'treated' of y is 1 in all 3"),
        ("response", [1, None, 1], "'response' of y is missing"),
        ("response", [1, 1e300, 1], "'response' of y goes beyond"),
        ("propensity", [0.5, 50, 0.5], "'propensity' of y .* Row 1 has 50"),
        ("propensity", [0.5, 0, 0.5], "own arm possible. Row 1 has 0, and its"),
        ("propensity", [0.5, None, 0.5], "'propensity' of y is missing"),
    ],
)
def test_a_bad_cell_is_named(column, cells, message):
    y = pd.DataFrame({"treated": [0, 1, 1], "response": [1, 2, 3]} | {column: cells})
    with pytest.raises(ValueError, match=message):
        PChanceEffectTree().fit([[0], [1], [2]], y)


def test_an_arm_of_one_row_or_one_cluster_gives_no_interval():
    X, y = study()
    one_row = PChanceEffectTree().fit(X[:3], y[:3].assign(treated=[0, 1, 1]))
    one_cluster = PChanceEffectTree().fit(X, y, clusters=y["treated"])
    for model in one_row, one_cluster:
        assert export_rules(model)["ci_low"].isna().all()
        assert "interval" not in export_text(from_json(to_json(model)))


def test_curved_confounding_leaves_little_bias():
    effects = []
    for seed in range(5):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(2000, 6))
        level = 2 * np.sin(2 * X[:, 0]) + X[:, 1] * X[:, 2]
        treated = rng.random(2000) < special.expit(level / 2)
        y = pd.DataFrame({"treated": treated, "response": rng.normal(level)})
        effects.append(PChanceEffectTree().fit(X, y).estimates_[0]["effect"])
    assert abs(np.mean(effects)) < 0.08
