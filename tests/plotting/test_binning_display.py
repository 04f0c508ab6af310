import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.pipeline import make_pipeline

from skdtx import (
    CategoryCollapser,
    PChanceDiscretizer,
    PChanceTreeClassifier,
    ScorecardClassifier,
)
from skdtx.plotting import BinningDisplay


@pytest.mark.parametrize("numeric", [False, True])
def test_bars_and_points_are_those_of_the_rows(people, assert_legible, numeric):
    X, y = people[0], people[1 + numeric]
    model = PChanceDiscretizer(
        fixed_thresholds={"age": [20, 50]},
        special_values={"age": 1},
        pos_label=None if numeric else "high",
    )
    display = BinningDisplay.from_estimator(model.fit(X, y), "age")
    bins = pd.cut(X["age"], [1, 20, 50, 99], labels=False).mask(X["age"] == 1, 3)
    groups = pd.Series(y if numeric else y == "high").groupby(bins.fillna(4))
    assert_allclose(display.bars_.datavalues, groups.size())
    assert_allclose(display.rate_lines_[0].get_ydata(), groups.mean())
    upper, lower = display.axes_
    assert upper.get_ylabel() == ("mean of the target" if numeric else "rate of high")
    names = [text.get_text() for text in lower.get_xticklabels()]
    assert names == ["<= 20", "(20, 50]", "> 50", "special 1", "missing"]
    assert_legible(display.figure_)


def test_a_later_sample_is_drawn_against_the_training_shares(people, assert_legible):
    X, y, _ = people
    card = ScorecardClassifier().fit(X, y)
    display = BinningDisplay.from_estimator(card, 2, X[:300])
    (ax,) = display.axes_
    marks = [ends[0, 1] for ends in ax.collections[0].get_segments()]
    assert_allclose(marks, card.summary().query("feature == 'job'")["count"] / 5)
    assert display.bars_.datavalues.sum() == 300
    assert ax.get_title("right").startswith("PSI 0.0")
    assert_legible(display.figure_)


def test_a_pipeline_is_searched_for_the_step_that_bins_the_column(people):
    X, y, _ = people
    steps = CategoryCollapser(), PChanceDiscretizer(), PChanceTreeClassifier()
    model = make_pipeline(*steps).set_output(transform="pandas").fit(X, y)
    for step, name in zip(steps, ["job", "age"], strict=False):
        display = BinningDisplay.from_estimator(model, name, X, y)
        counts = step.summary().query("feature == @name")["count"]
        assert_allclose(display.bars_.datavalues, counts)
    with pytest.raises(ValueError, match="bins no column 'height'"):
        BinningDisplay.from_estimator(model, "height")
    with pytest.raises(ValueError, match="describe one column; it has 5"):
        BinningDisplay(summary=steps[1].summary()).plot()


@pytest.mark.filterwarnings("error")
def test_awkward_names_stay_text(awkward, written):
    y, name = np.repeat(list(awkward)[:6], 20), "$\\frac$ $x^2$"
    model = CategoryCollapser().fit(pd.DataFrame({name: y}), y)
    lines = written(BinningDisplay.from_estimator(model, name).figure_)
    for shown in list(awkward)[:6]:  # the key, a tick, and for one the axis
        assert lines.count(shown) == 2 + (shown == name)
