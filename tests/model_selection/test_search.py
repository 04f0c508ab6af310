"""HyperoptSearchCV as a replacement for RandomizedSearchCV."""

import pickle
import subprocess
import sys
import time
from collections import Counter
from functools import partial

import hyperopt
import hyperopt.atpe
import numpy as np
import pandas as pd
import pytest
import sklearn
from hyperopt import hp
from joblib import parallel_config
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sklearn.base import BaseEstimator, clone
from sklearn.callback import FitCallback
from sklearn.cluster import KMeans
from sklearn.datasets import load_diabetes, load_iris
from sklearn.exceptions import FitFailedWarning
from sklearn.linear_model import Ridge
from sklearn.metrics import get_scorer
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, cross_val_score
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import check_estimator

from skdtx.model_selection import HyperoptSearchCV

pytestmark = pytest.mark.filterwarnings("ignore:One or more of the t")

X, y = load_iris(return_X_y=True)
TREE = DecisionTreeClassifier(random_state=0)
TREE_SPACE = {"max_depth": [1, 2, 3], "ccp_alpha": stats.uniform(0, 0.3)}
LINE = {"x": hp.uniform("x", 0, 1)}
ONE_FOLD = [(np.arange(100), np.arange(100, 150))]


class Hill(BaseEstimator):
    """Scores best at 0.3, fails above ``limit``, and logs its fits."""

    log = []

    def __init__(self, x=0.0, limit=1.0, pause=0.0):
        self.x, self.limit, self.pause = x, limit, pause

    def fit(self, X, y=None):
        self.log.append((self.x, X.tobytes()))
        time.sleep(self.pause)
        if self.x > self.limit:
            raise RuntimeError("fell off the hill")
        return self

    def score(self, X, y=None):
        return -abs(self.x - 0.3)


def climb(space=LINE, hill=None, **options):
    Hill.log.clear()
    options = {"cv": ONE_FOLD, "refit": False, "random_state": 0} | options
    return HyperoptSearchCV(hill or Hill(), space, **options).fit(X)


def assert_agrees_with_grid_search(search, *data, **params):
    search.fit(*data, **params)
    points = [{k: [v] for k, v in p.items()} for p in search.cv_results_["params"]]
    shared = ("estimator", "cv", "scoring", "refit", "return_train_score")
    options = {name: getattr(search, name) for name in shared}
    grid = GridSearchCV(param_grid=points, **options).fit(*data, **params)
    assert search.cv_results_.keys() == grid.cv_results_.keys()
    for key, column in grid.cv_results_.items():
        if not key.endswith("_time"):
            assert_array_equal(search.cv_results_[key], column, err_msg=key)
    for name in ("best_index_", "best_score_", "best_params_", "multimetric_"):
        assert getattr(search, name, None) == getattr(grid, name, None)
    return grid


@pytest.mark.filterwarnings("ignore")
def test_passes_the_checks_around_a_foreign_estimator_of_many_outputs():
    space = {"alpha": hp.uniform("a", 0, 0.1)}
    check_estimator(HyperoptSearchCV(Ridge(), space, n_iter=2, cv=2))


def two_metrics(model, X, y):
    return {"right": model.score(X, y), "small": -model.get_n_leaves()}


@pytest.mark.parametrize(
    "options",
    [
        {"return_train_score": True},
        {"refit": False},
        {"scoring": ["accuracy", "f1_macro"], "refit": "f1_macro"},
        {"scoring": ["accuracy", "f1_macro"], "refit": False},
        {"scoring": two_metrics, "refit": "small", "return_train_score": True},
        {"scoring": two_metrics, "refit": lambda r: r["mean_test_right"].argmin()},
    ],
)
def test_results_equal_a_grid_search_of_the_same_candidates(options):
    search = HyperoptSearchCV(TREE, TREE_SPACE, n_iter=6, cv=2, random_state=0)
    assert_agrees_with_grid_search(search.set_params(**options), X, y)


def test_delegates_to_the_best_estimator_and_pickles():
    frame = pd.DataFrame(X, columns=list("abcd")).mask(X > 7)
    search = HyperoptSearchCV(TREE, TREE_SPACE, n_iter=3, cv=2, random_state=0)
    grid = assert_agrees_with_grid_search(search, frame, y)
    search = pickle.loads(pickle.dumps(search))
    assert_array_equal(search.predict_proba(frame), grid.predict_proba(frame))
    assert search.score(frame, y) == grid.score(frame, y)
    assert list(search.feature_names_in_) == list("abcd")
    assert not hasattr(search, "decision_function")


@pytest.mark.parametrize("routing", [False, True])
def test_groups_and_weights_reach_the_splitter_estimator_and_scorer(routing):
    X, y = load_diabetes(return_X_y=True)
    rng = np.random.default_rng(0)
    params = {"groups": rng.integers(6, size=442), "sample_weight": rng.random(442)}
    with sklearn.config_context(enable_metadata_routing=routing):
        model, scorer = Ridge(), get_scorer("r2")
        if routing:
            params["other"] = rng.random(442)
            model.set_fit_request(sample_weight=True)
            scorer.set_score_request(sample_weight="other")
        search = HyperoptSearchCV(
            model, {"alpha": [0.1, 1]}, cv=GroupKFold(3), scoring=scorer
        )
        grid = assert_agrees_with_grid_search(search, X, y, **params)
    assert_allclose(search.predict(X), grid.predict(X))


def test_needs_no_target_and_takes_a_precomputed_kernel():
    means = HyperoptSearchCV(KMeans(random_state=0), {"n_clusters": [2, 3]}, cv=2)
    assert_agrees_with_grid_search(means, X)
    kernel = HyperoptSearchCV(SVC(kernel="precomputed"), {"C": [0.01, 1]}, cv=2)
    assert_agrees_with_grid_search(kernel, X @ X.T, y)
    assert cross_val_score(kernel, X @ X.T, y, cv=2).min() > 0.9


@pytest.mark.parametrize("cv", [KFold(3, shuffle=True), KFold(3).split(X)])
def test_every_trial_sees_the_same_folds(cv):
    climb(cv=cv, n_iter=6)
    assert list(Counter(rows for _, rows in Hill.log).values()) == [6, 6, 6]


@pytest.mark.parametrize("make", [int, np.random.RandomState, np.random.default_rng])
def test_any_kind_of_seed_repeats(make):
    first, again, other = (
        climb(n_iter=14, random_state=make(seed)).cv_results_["params"]
        for seed in (0, 0, 1)
    )
    assert first == again != other


def test_the_number_of_jobs_does_not_change_the_result():
    options = {"n_iter": 16, "cv": KFold(2, shuffle=True), "random_state": 0}
    one, two = (
        HyperoptSearchCV(TREE, TREE_SPACE, n_jobs=n, **options).fit(X, y).cv_results_
        for n in (1, 2)
    )
    assert one["params"] == two["params"]
    assert_array_equal(one["split1_test_score"], two["split1_test_score"])


@pytest.mark.parametrize(
    "algo",
    [None, hyperopt.anneal.suggest, partial(hyperopt.tpe.suggest, n_startup_jobs=5)],
)
def test_later_trials_gather_near_the_best(algo):
    scores = climb(n_iter=60, algo=algo).cv_results_["mean_test_score"]
    assert np.median(scores[20:]) > -0.17  # random search: -0.25


def mixed(other):
    return partial(
        hyperopt.mix.suggest, p_suggest=[(0.5, hyperopt.rand.suggest), (0.5, other)]
    )


def test_algorithms_can_be_mixed():
    search = climb(algo=mixed(hyperopt.anneal.suggest), n_iter=25)
    assert len(search.cv_results_["params"]) == 25


@pytest.mark.parametrize("algo", [hyperopt.atpe.suggest, mixed(hyperopt.atpe.suggest)])
def test_atpe_is_refused_before_any_fit(algo):
    with pytest.raises(ValueError, match="algo cannot be hyperopt's atpe"):
        climb(algo=algo, n_iter=25)
    assert not Hill.log


@pytest.mark.parametrize(
    "algo",
    [None, hyperopt.anneal.suggest, partial(hyperopt.tpe.suggest, n_startup_jobs=5)],
)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.FitFailedWarning")
def test_candidates_do_not_depend_on_how_numpy_sorts_ties(algo, monkeypatch):
    """NumPy's order for ties differs between CPUs. Here it is first or last."""
    space = {
        "x": hp.quniform("x", 0, 1, 0.25),
        "limit": hp.qloguniform("limit", np.log(0.3), np.log(3), 0.25),
        "pause": hp.uniform("pause", 0, 1e-6),
    }
    argsort = np.argsort

    def candidates(direction):
        def sort(values, *args, **kwargs):
            if args or kwargs:
                return argsort(values, *args, **kwargs)
            return np.lexsort([direction * np.arange(len(values)), values])

        monkeypatch.setattr(np, "argsort", sort)
        return climb(space, algo=algo, n_iter=50).cv_results_["params"]

    assert candidates(1) == candidates(-1)


@pytest.mark.parametrize("objective, low", [(None, True), ("high", False)])
def test_the_objective_steers(objective, low):
    scoring = {"low": lambda m, X: -m.x, "high": lambda m, X: m.x}
    search = climb(scoring=scoring, objective=objective, n_iter=40)
    assert (search.cv_results_["param_x"][10:].mean() < 0.5) == low


def test_an_unknown_metric_is_reported_after_one_trial():
    with pytest.raises(ValueError, match="'hihg' is not one of"):
        climb(scoring=lambda m, X: {"high": m.x}, objective="hihg")
    assert len(Hill.log) == 1


def test_a_failing_candidate_is_a_nan_row_ranked_last():
    search = HyperoptSearchCV(TREE, {"max_depth": [-1, 1, 2]}, cv=2, random_state=0)
    with pytest.warns(FitFailedWarning, match="max_depth"):
        search.fit(np.arange(24.0)[:, None], np.repeat([0, 1, 2], 8))
    table = pd.DataFrame(search.cv_results_).set_index("param_max_depth")
    assert search.best_params_ == {"max_depth": 2}
    assert np.isnan(table["mean_test_score"][-1])
    assert table["rank_test_score"][-1] == 3


@pytest.mark.parametrize("error_score", [np.nan, 0])
def test_failures_steer_away_and_never_win(error_score):
    with pytest.warns(FitFailedWarning):
        search = climb(hill=Hill(limit=0.4), n_iter=60, error_score=error_score)
    failed = search.cv_results_["param_x"] > 0.4
    assert failed[20:].mean() < 0.4  # random search: 0.6
    assert_array_equal(search.cv_results_["mean_test_score"][failed], error_score)
    assert set(search.cv_results_["rank_test_score"][failed]) == {(~failed).sum() + 1}


@pytest.mark.filterwarnings("ignore")
def test_a_callable_with_several_metrics_may_fail_on_the_first_trials():
    def scoring(model, X):
        return {"inverse": 1 / model.x, "x": model.x}

    points = [{"x": 2.0}, {"x": 0.0}, {"x": 0.5}]
    search = climb(scoring=scoring, refit="x", initial_points=points, n_iter=3)
    assert_array_equal(search.cv_results_["mean_test_inverse"], [np.nan, np.nan, 2])
    assert search.best_index_ == 2


@pytest.mark.parametrize("error_score", [np.nan, 0])
def test_raises_when_every_trial_fails(error_score):
    with pytest.raises(ValueError, match=r"(?s)All the 6 trials failed.*fell off"):
        climb(hill=Hill(limit=-1), n_iter=6, error_score=error_score)


def test_error_score_raise_gives_the_first_error():
    with pytest.raises(RuntimeError, match="fell off"):
        climb(hill=Hill(limit=0.1), error_score="raise")


def test_a_small_space_is_fitted_once_through():
    search = climb({"x": hp.quniform("x", 0, 1, 0.05)}, n_iter=50)
    assert sorted(x for x, _ in Hill.log) == [i / 20 for i in range(21)]
    assert search.stop_reason_ == "exhausted"


def test_initial_points_come_first_once_and_as_given():
    points = [{"x": 0.5}, {}, {"x": 0.5}, {"x": -7, "limit": 2}]
    search = climb({"x": [0.25, 0.5]}, initial_points=points)
    assert search.cv_results_["params"] == [*points[:2], points[3], {"x": 0.25}]
    assert list(search.cv_results_["param_x"].mask) == [False, True, False, False]


def test_a_misspelt_initial_point_is_refused_before_any_fit():
    with pytest.raises(ValueError, match="Invalid parameter 'z'"):
        climb(initial_points=[{"x": 0.5}, {"z": 1}])
    assert not Hill.log


@pytest.mark.parametrize("batch_size", [1, 4, 50])
def test_stops_exactly_when_the_score_has_stalled(batch_size):
    search = climb(n_iter=500, n_iter_no_change=7, batch_size=batch_size)
    assert len(Hill.log) == search.best_index_ + 1 + 7
    assert search.stop_reason_ == "n_iter_no_change"


@pytest.mark.parametrize("timeout", [0, 0.2])
def test_a_timeout_starts_no_further_trial_but_still_refits(timeout):
    search = climb(hill=Hill(pause=0.2), timeout=timeout, refit=True)
    assert len(search.cv_results_["params"]) == 1
    assert search.best_estimator_.x == search.best_params_["x"]
    assert search.stop_reason_ == "timeout"


def test_the_progress_bar_shows_the_best_score(capsys):
    climb(n_iter=5)
    assert capsys.readouterr() == ("", "")
    search = climb(n_iter=5, verbose=1)
    shown = capsys.readouterr().out
    assert "5/5" in shown
    assert f"best score {search.best_score_:.4f}" in shown


def test_callbacks_hear_of_every_fit():
    heard = Counter()

    class Listener(FitCallback):
        def on_fit_task_end(self, estimator, context):
            heard[context.task_name] += 1

    search = HyperoptSearchCV(Hill(), LINE, n_iter=5, cv=2)
    clone(search.set_callbacks(Listener())).fit(X)
    assert heard == {
        "candidate-split-evaluation": 10,
        "search": 1,
        "refit-with-best-params": 1,
        "fit": 1,
    }


@pytest.mark.filterwarnings("ignore:.*does not support callbacks")
def test_callbacks_get_the_weights_of_every_fit():
    heard = Counter()

    def hear(context, weight):
        heard[context.task_name, None if weight is None else weight.sum()] += 1

    class Listener(FitCallback):
        if sklearn.__version__.startswith("1.9."):

            def on_fit_task_begin(self, estimator, context, *, metadata=None):
                hear(context, (metadata or {}).get("sample_weight"))
        else:

            def on_fit_task_begin(self, estimator, context, *, sample_weight=None):
                hear(context, sample_weight)

        on_fit_task_end = on_fit_task_begin

        def _accept_sample_weight(self, hook_name):
            return True

    search = HyperoptSearchCV(TREE, TREE_SPACE, n_iter=2, cv=2)
    search.set_callbacks(Listener()).fit(X, y, sample_weight=np.full(150, 2.0))
    assert heard == {
        ("fit", 300): 2,
        ("search", None): 2,
        ("candidate-split-evaluation", 150): 8,
        ("refit-with-best-params", 300): 2,
    }


def test_a_timeout_holds_with_parallel_workers():
    with parallel_config(backend="threading"):
        search = climb(hill=Hill(pause=0.2), timeout=0.1, n_jobs=2, batch_size=1)
    assert len(Hill.log) == len(search.cv_results_["params"]) == 1


def test_importing_does_not_load_hyperopt():
    code = "import sys, skdtx.model_selection; sys.exit('hyperopt' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
