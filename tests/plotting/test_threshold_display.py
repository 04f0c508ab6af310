import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot as plt
from matplotlib.dates import date2num
from scipy.stats import entropy
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skdtx import PChanceTreeClassifier, PChanceTreeRegressor
from skdtx.criteria import best_thresholds
from skdtx.plotting import ThresholdDisplay
from skdtx.preprocessing import (
    PChanceDiscretizer,
    SupervisedBinarizer,
    SupervisedTrinarizer,
)

IMPURITIES = {
    "entropy": lambda y: entropy(np.unique(y, return_counts=True)[1], base=2),
    "gini": lambda y: np.mean(y[:, np.newaxis] != y),
    "squared_error": np.var,
    "absolute_error": lambda y: np.abs(y - np.median(y)).mean(),
}


def cuts(display):
    return [line.get_xdata()[0] for line in display.cut_lines_]


def peak(display):
    x, gains = display.gain_line_.get_data()
    return x[gains.argmax()], gains.max()


def legend(display):
    return [text.get_text() for text in display.axes_[0].get_legend().get_texts()]


@pytest.mark.parametrize("criterion", IMPURITIES)
def test_gain_curve_matches_brute_force_on_repeated_rows(criterion):
    rng, impurity = np.random.default_rng(0), IMPURITIES[criterion]
    x = np.where(rng.random(80) < 0.2, np.nan, rng.integers(0, 12, 80))
    y, weight = rng.integers(0, 4, 80), rng.integers(0, 4, 80)
    display = ThresholdDisplay.from_data(
        x[:, np.newaxis], y, 0, criterion=criterion, sample_weight=weight
    )
    x, y = x.repeat(weight), y.repeat(weight)

    def gain(left):
        after = sum(side.mean() * impurity(y[side]) for side in (left, ~left))
        return impurity(y) - after

    places, gains = display.gain_line_.get_data()
    distinct = np.unique(x[~np.isnan(x)])
    np.testing.assert_array_equal(places, (distinct[1:] + distinct[:-1]) / 2)
    expected = [max(gain(x <= cut), gain(~(x > cut))) for cut in places]
    np.testing.assert_allclose(gains, expected, atol=1e-12)


@pytest.mark.parametrize("criterion", [*IMPURITIES, "chi2", "gain_ratio"])
@pytest.mark.parametrize("feature", [0, 1])
def test_the_default_cut_is_the_best_and_tops_the_curve(people, criterion, feature):
    X, y = people[0], people[1 + criterion.endswith("error")]
    best = best_thresholds(X.iloc[:, :2], y, criterion=criterion).iloc[feature]
    display = ThresholdDisplay.from_data(X, y, feature, criterion=criterion)
    assert cuts(display) == [best["threshold"]]
    assert peak(display)[1] == pytest.approx(best["gain"])


def test_bars_count_each_class(people):
    X, y, _ = people
    display = ThresholdDisplay.from_data(X, y, "age", n_bins=10)
    assert f"missing in {X['age'].isna().sum()} rows" in legend(display)
    assert legend(display)[:2] == ["high", "low"]
    for bars in display.axes_[0].containers:
        ages = X["age"][y == bars.get_label()]
        counts = [
            ages.between(b.get_x(), b.get_x() + b.get_width()).sum() for b in bars
        ]
        assert [bar.get_height() for bar in bars] == counts
        assert sum(counts) == ages.count() and len(counts) <= 10


def test_a_numeric_target_shows_its_mean_between_cuts(people):
    X, _, y = people
    display = ThresholdDisplay.from_data(
        X, y, "age", thresholds=[50, 20], criterion="squared_error"
    )
    (steps,) = display.axes_[0].patches
    means = y.groupby(pd.cut(X["age"], [0, 20, 50, 99]), observed=True).mean()
    np.testing.assert_allclose(steps.get_data().values, means)
    assert display.axes_[0].get_ylabel() == "pay"


@pytest.mark.parametrize("numeric", [False, True])
@pytest.mark.parametrize(
    "kind", [SupervisedBinarizer, SupervisedTrinarizer, PChanceDiscretizer]
)
def test_a_transformers_cuts_are_marked(people, kind, numeric):
    X, y = people[0], people[1 + numeric]
    model = kind().fit(X, y)
    display = ThresholdDisplay.from_estimator(model, X, y, "age")
    assert cuts(display) == list(model.thresholds_[0]) != []


def test_a_transformers_gain_leaves_out_missing_cells(people):
    X, y, _ = people
    model = SupervisedBinarizer().fit(X, y)
    display = ThresholdDisplay.from_estimator(model, X, y, "age")
    known = X["age"].notna().to_numpy()
    summary = SupervisedBinarizer().fit(X[known], y[known]).summary()
    gain = summary.query("feature == 'age'")["gain"].iloc[0]
    assert peak(display) == pytest.approx((model.thresholds_[0][0], gain))


def test_a_trees_cuts_and_class_weights_are_used(people):
    X, y = people[0].iloc[:, :2], people[1]
    tree = PChanceTreeClassifier(max_depth=1, class_weight={"high": 9, "low": 1})
    model = make_pipeline(StandardScaler(), tree).fit(X, y)
    display = ThresholdDisplay.from_estimator(model, X, y, tree.tree_.feature[0])
    expected = tree.tree_.threshold[0], tree.tree_.impurity_decreases().sum()
    assert cuts(display) == [expected[0]]
    assert peak(display) == pytest.approx(expected)


@pytest.mark.parametrize("kind", [SupervisedBinarizer, PChanceTreeRegressor])
def test_each_kind_of_column_has_its_own_units(people, assert_legible, kind):
    X, y = people[0][["size", "joined", "waited"]], people[2]
    model = kind().fit(X, y)
    size, joined, waited = displays = [
        ThresholdDisplay.from_estimator(model, X, y, name) for name in X
    ]
    assert 1.5 in cuts(size)
    assert size.axes_[1].get_xticklabels()[1].get_text() == "medium"
    assert min(abs(cuts(joined) - date2num(pd.Timestamp("2021-03-01")))) < 45
    assert waited.axes_[1].get_xlabel() == "waited (hours)"
    assert min(abs(np.array(cuts(waited)) - 4)) < 0.5
    for display in displays:
        assert_legible(display.figure_)


@pytest.mark.filterwarnings("error")
def test_awkward_names_stay_text(awkward, written, assert_legible):
    y, name = np.repeat(list(awkward), 5), "$\\frac$ $x^2$"
    X = pd.DataFrame({name: pd.Categorical(y, list(awkward), ordered=True)})
    display = ThresholdDisplay.from_data(X, y, name)
    lines = written(display.figure_)
    for shown in awkward.values():  # the key, a tick, and for one the axis
        assert lines.count(shown) == 2 + (shown == name)
    assert_legible(display.figure_)


def test_one_axes_is_divided_and_two_are_used(people):
    figure, axes = plt.subplots(3)
    assert ThresholdDisplay.from_data(*people[:2], 0, ax=axes[:2]).axes_ == [*axes[:2]]
    display = ThresholdDisplay.from_data(*people[:2], 0, ax=axes[2])
    assert display.figure_ is axes[2].figure is figure
    assert display.axes_[0].bbox.y1 == pytest.approx(axes[2].bbox.y1)
    with pytest.raises(ValueError, match=r"2 panel.*got 3"):
        display.plot(axes)


def test_bad_input_is_refused(people):
    X, y, _ = people
    model = PChanceTreeClassifier(max_depth=1).fit(X, y)
    for rows, feature, message in [
        (X, "job", "'job' holds categories with no order"),
        (X, "height", "no column 'height'"),
        (X, 6, "no column 6"),
        (X.assign(age=1), "age", "'age' has no two values"),
        (X.iloc[:, ::-1], "age", "'age' was not at position 5"),
    ]:
        with pytest.raises(ValueError, match=message):
            ThresholdDisplay.from_estimator(model, rows, y, feature)
    with pytest.raises(ValueError, match="'size' lacks some of the levels"):
        ThresholdDisplay.from_data(X, y, "size", thresholds=["tiny"])
    with pytest.raises(TypeError, match="got StandardScaler"):
        ThresholdDisplay.from_estimator(StandardScaler().fit(X[["age"]]), X, y, 0)
    assert not plt.get_fignums()


@pytest.mark.parametrize("encode", ["ordinal", "onehot", "label", "woe"])
def test_a_tree_after_binning_is_drawn_in_the_raw_column(encode):
    income = np.tile([-999, *range(100)], 5)
    X, y = pd.DataFrame({"other": 0, "income": income}), (income > 25) & (income <= 50)
    binner = PChanceDiscretizer(
        encode=encode,
        fixed_thresholds={"income": [10, 25, 50, 75]},
        special_values={"income": -999},
    )
    model = make_pipeline(binner, PChanceTreeClassifier()).fit(X, y)
    for feature in "income", 1:
        display = ThresholdDisplay.from_estimator(model, X, y, feature)
        assert cuts(display) == [25, 50]
        assert display.axes_[1].get_xlabel() == "income"
        assert -10 < display.axes_[1].get_xlim()[0] < 0
        assert "special in 5 rows" in legend(display)
