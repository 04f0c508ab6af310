import numpy as np
import pytest
from scipy.stats import loguniform
from sklearn.datasets import load_wine
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

from skdtx import PChanceTreeClassifier, PChanceTreeClassifierCV, PChanceTreeRegressor
from skdtx.model_selection import HyperoptSearchCV
from skdtx.plotting import MaxPChanceDisplay, SearchDisplay

X, y = load_wine(return_X_y=True)


def legend(display):
    return [text.get_text() for text in display.axes_[0].get_legend().get_texts()]


def test_a_cv_tree_shows_its_scores_leaves_and_choice(people, assert_legible):
    model = PChanceTreeClassifierCV(cv=3, scoring="f1_macro", one_se=True)
    pipeline = make_pipeline("passthrough", model).fit(*people[:2])
    display = MaxPChanceDisplay.from_estimator(pipeline)
    for line, name in zip(display.lines_, ["test_score", "n_leaves"], strict=True):
        np.testing.assert_array_equal(
            line.get_ydata(), model.cv_results_[f"mean_{name}"]
        )
    assert [ax.get_ylabel() for ax in display.axes_] == ["f1_macro", "leaves"]
    place = display.axes_[0].lines[-1].get_xdata()[0]
    assert model.cv_results_["param_maxpchance"][place] == model.maxpchance_
    ticks = [text.get_text() for text in display.axes_[1].get_xticklabels()]
    assert len(set(ticks)) == len(model.cv_results_["params"])
    assert_legible(display.figure_)


def test_a_grid_shows_the_best_candidate_at_each_maxpchance(assert_legible):
    pipeline = Pipeline([("scale", StandardScaler()), ("t", PChanceTreeClassifier())])
    grid = {"t__maxpchance": [1.0, 0.0, 1e-6], "t__max_depth": [1, None]}
    search = GridSearchCV(pipeline, grid, cv=2).fit(X, y)
    display = MaxPChanceDisplay.from_estimator(search, X, y)
    scores = search.cv_results_["mean_test_score"].reshape(2, 3).max(axis=0)
    np.testing.assert_array_equal(display.lines_[0].get_ydata(), scores[[1, 2, 0]])
    trees = [PChanceTreeClassifier(maxpchance=p).fit(X, y) for p in (0.0, 1e-6, 1.0)]
    assert list(display.lines_[1].get_ydata()) == [t.get_n_leaves() for t in trees]
    assert display.chosen == search.best_params_["t__maxpchance"]
    assert_legible(display.figure_)
    assert len(MaxPChanceDisplay.from_estimator(search).axes_) == 1


def test_a_search_shows_its_progress_and_each_parameter(assert_legible):
    space = {
        "maxpchance": loguniform(1e-12, 1),
        "max_depth": [1, 2, 10, None],
        "criterion": ["gini", "entropy"],
        "min_samples_leaf": [2],
    }
    search = HyperoptSearchCV(PChanceTreeClassifier(), space, n_iter=12, cv=2)
    results = search.set_params(random_state=0).fit(X, y).cv_results_
    display, scores = SearchDisplay.from_estimator(search), results["mean_test_score"]
    best = [max(scores[: k + 1]) for k in range(12)]
    assert list(display.best_line_.get_ydata()) == best
    assert set(display.points_) == {"maxpchance", "max_depth", "criterion"}
    points = display.points_["maxpchance"]
    np.testing.assert_array_equal(
        points.get_data(), [results["param_maxpchance"], scores]
    )
    assert points.axes.get_xscale() == "log"
    points = display.points_["max_depth"]
    ticks = np.array([text.get_text() for text in points.axes.get_xticklabels()])
    assert list(ticks[points.get_xdata()]) == list(map(str, results["param_max_depth"]))
    assert_legible(display.figure_)


@pytest.mark.filterwarnings("ignore")
def test_failed_trials_and_inactive_parameters_have_no_points():
    grid = [{"max_depth": [-1, 1, 2]}, {"maxpchance": [0.5]}]
    search = GridSearchCV(PChanceTreeClassifier(), grid, cv=2).fit(X, y)
    display, scores = SearchDisplay.from_estimator(search), search.cv_results_
    assert display.axes_[0].get_xlabel() == "trial (1 failed)"
    assert display.best_line_.get_ydata()[-1] == search.best_score_
    assert display.points_["maxpchance"].get_xydata().tolist() == [
        [0.5, scores["mean_test_score"][3]]
    ]


class OwnScore(PChanceTreeClassifier):
    def score(self, X, y):
        return -self.get_n_leaves()


@pytest.mark.parametrize(
    "tree, name",
    [
        (PChanceTreeClassifier(), "accuracy"),
        (PChanceTreeRegressor(), "R²"),
        (OwnScore(), "score"),
    ],
)
def test_an_estimators_own_score_is_named_if_known(tree, name):
    search = GridSearchCV(Pipeline([("tree", tree)]), {"tree__maxpchance": [0, 1]})
    display = MaxPChanceDisplay.from_estimator(search.fit(X, y))
    assert display.axes_[0].get_ylabel() == name


@pytest.mark.parametrize("kind", [SearchDisplay, MaxPChanceDisplay])
def test_the_deciding_metric_is_the_default(kind):
    search = GridSearchCV(PChanceTreeClassifier(), {"maxpchance": [0, 1]}, cv=2)
    search.set_params(scoring=["accuracy", "f1_macro"], refit="f1_macro").fit(X, y)
    for metric, name in (None, "f1_macro"), ("accuracy", "accuracy"):
        display = kind.from_estimator(search, metric=metric)
        assert display.axes_[0].get_ylabel() == name
        assert list(display.scores) == list(search.cv_results_[f"mean_test_{name}"])
    with pytest.raises(ValueError, match="'r2' is not one of"):
        kind.from_estimator(search, metric="r2")


@pytest.mark.filterwarnings("error")
def test_awkward_names_stay_text(awkward, written, assert_legible):
    names = [name for name in awkward if "\n" not in name]
    candidates = [dict.fromkeys(awkward, name) for name in names]
    display = SearchDisplay(candidates=candidates, scores=range(len(names))).plot()
    lines = written(display.figure_)
    for name, shown in awkward.items():
        assert lines.count(shown) == 1 + len(awkward) * (name in names)
    assert_legible(display.figure_)


def test_bad_input_is_refused():
    search = GridSearchCV(PChanceTreeClassifier(), {"max_depth": [1, 2]}, cv=2)
    with pytest.raises(NotFittedError):
        SearchDisplay.from_estimator(search)
    with pytest.raises(ValueError, match="exactly one maxpchance"):
        MaxPChanceDisplay.from_estimator(search.fit(X, y))
    with pytest.raises(ValueError, match=r"no \['depth'\]; it has \['max_depth'\]"):
        SearchDisplay.from_estimator(search, parameters=["depth"])
    with pytest.raises(TypeError, match="cv_results_; got PChanceTreeClassifier"):
        SearchDisplay.from_estimator(search.best_estimator_)
    with pytest.raises(ValueError, match="No trial has a finite score"):
        SearchDisplay(candidates=[{}], scores=[np.nan]).plot()
