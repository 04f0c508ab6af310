"""What HyperoptSearchCV makes of each kind of space."""

from collections import Counter

import numpy as np
import pytest
from hyperopt import anneal, hp, rand
from hyperopt.pyll import scope
from scipy import stats
from sklearn.base import BaseEstimator, clone
from sklearn.datasets import load_iris
from sklearn.pipeline import Pipeline
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from skdtx.model_selection import HyperoptSearchCV

X, y = load_iris(return_X_y=True)
ONE_FOLD = [(np.arange(0, 150, 2), np.arange(1, 150, 2))]


class Blank(BaseEstimator):
    def __init__(self, a=None, b=None, c=None):
        self.a, self.b, self.c = a, b, c

    def fit(self, X, y):
        return self

    def score(self, X, y):
        return float(isinstance(self.a, int) and self.a == 40)


def run(space, estimator=None, **options):
    options = {"n_iter": 16, "cv": ONE_FOLD, "random_state": 0} | options
    estimator = Blank() if estimator is None else estimator
    search = HyperoptSearchCV(estimator, space, error_score="raise", **options)
    return clone(search).fit(X, y)


def tried(space, estimator=None, **options):
    return run(space, estimator, **options).cv_results_["params"]


def shown(values):
    """Compare by repr, which tells 1 from 1.0 and from np.int64(1)."""
    return sorted(map(repr, values))


def test_a_choice_gives_its_value_and_not_its_index():
    search = run({"a": hp.choice("a", [20, 40, 60])})
    assert search.best_params_ == {"a": 40}
    assert sorted(search.cv_results_["param_a"]) == [20, 40, 60]


@pytest.mark.parametrize(
    "expression, values",
    [
        (hp.quniform("v", 2, 4, 1), [2, 3, 4]),
        (hp.quniform("v", 0.5, 1, 0.1), [0.5, 0.6, 0.7, 0.8, 0.9, 1.0]),
        (hp.quniform("v", -0.1, 0.1, 0.1), [-0.1, 0.0, 0.1]),
        (hp.quniform("v", low=1, high=10, q=3), [3, 6, 9]),
        (hp.qloguniform("v", np.log(1), np.log(20), 5), [5, 10, 15, 20]),
        (hp.uniformint("v", 1, 3), [1, 2, 3]),
        (hp.randint("v", 3), [0, 1, 2]),
        (hp.randint("v", 5, 17), range(5, 17)),
        (hp.pchoice("v", [(0.2, "x"), (0.8, None)]), ["x", None]),
        (hp.choice("v", [None, hp.quniform("w", 1, 2, 1)]), [None, 1, 2]),
        (hp.choice("v", [[1, 2], (3,)]), [[1, 2], (3,)]),
        (
            hp.choice("v", [None, {0: 1, 1: 5}, {"x": 2}]),
            [None, {0: 1, 1: 5}, {"x": 2}],
        ),
        (scope.float(hp.quniform("v", 1, 2, 1)), [1.0, 2.0]),
        (2 ** hp.quniform("v", 1, 3, 1), [2, 4, 8]),
        ((hp.quniform("v", 1, 2, 1), 7), [(1, 7), (2, 7)]),
        ({0: 1, 1: hp.randint("v", 2)}, [{0: 1, 1: 0}, {0: 1, 1: 1}]),
        ([1, 1.0, True, 1], [1, 1.0, True]),
        ([[1], [1, 2], {"x": 1}], [[1], [1, 2], {"x": 1}]),
        ([None, stats.randint(1, 3)], [None, 1, 2]),
        (("x", "y"), ["x", "y"]),
        (range(12), range(12)),
        (np.array([3, 1, 2, 9]), [1, 2, 3, 9]),
        (stats.randint(2, 5), [2, 3, 4]),
        ("text", ["text"]),
    ],
    ids=lambda _: "",
)
def test_finite_spaces_give_exactly_their_values(expression, values):
    assert shown(p["a"] for p in tried({"a": expression})) == shown(values)


@pytest.mark.skipif(not hasattr(stats, "Binomial"), reason="needs SciPy 1.16")
def test_a_random_variable_gives_exactly_its_values():
    drawn = tried({"a": stats.Binomial(n=2, p=0.5)})
    assert shown(p["a"] for p in drawn) == shown([0, 1, 2])


@pytest.mark.parametrize(
    "expression, low, high",
    [
        (hp.randint("v", 2**31 - 1), 0, 2**31 - 2),
        (hp.randint("v", -(2**64), 2**64), -(2**64), 2**64 - 1),
        (hp.uniformint("v", 0, 2**63), 0, 2**63),
        (range(10, -(2**40), -3), -(2**40), 10),
        (hp.randint("v", 1e3), 0, 999),
        (hp.qloguniform(b"v", -2, 4, 1), 1, 54),
        (hp.loguniform("v", -1000, 0), 0.0, 1.0),
        (hp.uniform("v", 0, 0), 0.0, 0.0),
        (hp.loguniform("v", 0, 0), 1.0, 1.0),
        (hp.qnormal("v", 3.3, 0, 1), 3, 3),
    ],
    ids=lambda _: "",
)
@pytest.mark.parametrize("algo", [None, anneal.suggest])
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_vast_and_single_valued_variables_run(expression, low, high, algo):
    space = {"a": expression, "b": hp.uniform("b", 0, 1)}
    values = [point["a"] for point in tried(space, algo=algo)]
    assert len(values) == 16
    assert all(type(value) is type(low) and low <= value <= high for value in values)
    assert (len(set(values)) > 1) == (low < high)


def test_an_empty_space_scores_the_estimator_as_it_stands():
    search = run({}, Blank(a=40))
    assert (search.best_params_, search.best_score_) == ({}, 1)
    assert search.stop_reason_ == "exhausted"


def test_draws_follow_their_distributions():
    space = {
        "a": stats.expon(scale=3),
        "b": hp.uniformint("b", 1, 3),
        "c": hp.loguniform("c", 0, 5),
    }
    results = run(space, n_iter=300, algo=rand.suggest).cv_results_
    assert stats.kstest(results["param_a"].data, space["a"].cdf).pvalue > 0.01
    assert stats.chisquare(list(Counter(results["param_b"]).values())).pvalue > 0.01
    assert stats.kstest(np.log(results["param_c"].data) / 5, "uniform").pvalue > 0.01


def test_an_object_with_only_rvs_is_sampled():
    class Pair:
        def rvs(self, random_state):
            return tuple(random_state.randint(2, size=2).tolist())

    assert {p["a"] for p in tried({"a": Pair()}, n_iter=4)} == set(np.ndindex(2, 2))


def test_integer_parameters_get_ints_from_continuous_distributions():
    space = {
        "tree__max_depth": hp.loguniform("depth", 0, 3),
        "tree__max_leaf_nodes": stats.uniform(2, 20),
        "tree__max_features": hp.uniform("share", 0.6, 1),
    }
    for point in tried(space, Pipeline([("tree", DecisionTreeClassifier())]), n_iter=4):
        assert [type(point[name]) for name in space] == [int, int, float]


BRANCHES = [
    {"kernel": "linear"},
    {"kernel": "poly", "degree": [2, 3]},
    {"kernel": "rbf", "gamma": hp.choice("how", ["auto", stats.loguniform(0.01, 1)])},
]


@pytest.mark.parametrize(
    "space",
    [
        BRANCHES,
        hp.choice("branch", BRANCHES),
        {"anything": hp.choice("branch", BRANCHES)},
        {"kernel": hp.choice("branch", BRANCHES)},
        {"kernel": BRANCHES},
    ],
    ids=lambda _: "",
)
def test_conditional_parameters_are_flat_and_masked_where_inactive(space):
    results = run(space, SVC()).cv_results_
    kernels = results["param_kernel"]
    assert set(kernels) == {"linear", "poly", "rbf"}
    assert list(results["param_degree"].mask) == list(kernels != "poly")
    assert list(results["param_gamma"].mask) == list(kernels != "rbf")
    assert set(results["param_degree"].compressed()) == {2, 3}


def test_a_pipeline_step_can_be_chosen_with_its_own_parameters():
    branches = [
        {"model": SVC(), "model__C": hp.uniform("C", 1, 2)},
        {"model": DecisionTreeClassifier(), "model__max_depth": hp.uniform("d", 1, 9)},
    ]
    pipeline = Pipeline([("model", SVC())])
    points = tried({"model": hp.choice("model", branches)}, pipeline, n_iter=8)
    kinds = {tuple(map(type, point.values())) for point in points}
    assert kinds == {(SVC, float), (DecisionTreeClassifier, int)}
    assert tried({"model": {"C": [2]}}, pipeline) == [{"model__C": 2}]


def test_a_shared_variable_survives_clone():
    shared = hp.uniform("shared", 0, 1)
    assert all(p["b"] == 2 * p["a"] for p in tried({"a": shared, "b": 2 * shared}))


def test_the_algorithm_learns_where_initial_points_lie():
    told = []

    def spy(ids, domain, trials, seed):
        told.extend(trial["misc"]["vals"] for trial in trials.trials)
        return rand.suggest(ids, domain, trials, seed)

    space = {
        "a": hp.choice("a", ["x", hp.uniform("inner", 0, 1)]),
        "b": stats.uniform(0, 8),
    }
    points = [{"a": 0.5, "b": 2}, {"a": "x", "b": 99}]
    run(space, initial_points=points, algo=spy, n_iter=3)
    assert told == [
        {"a": [1], "inner": [0.5], ":b": [0.25]},
        {"a": [0], "inner": [], ":b": []},
    ]
    assert tried(space, initial_points=points)[:2] == points


@pytest.mark.parametrize(
    "space, message",
    [
        ({"a": []}, "empty list.*a"),
        ({"a": hp.quniform("v", 1, 2, 5)}, "no value for 'v'"),
        ({"a": hp.loguniform("v", 1, 1000)}, "'v' must be logarithms"),
        ({"a": stats.uniform(0, -1)}, "invalid arguments"),
        ({"a": hp.uniform("v", 0, 1), "b": hp.uniform("v", 0, 1)}, "the label 'v'"),
        ({"a": hp.normal("v", hp.uniform("w", 0, 1), 1)}, "'v' depend on another"),
        ({"a": [1], "group": {"a": [2]}}, r"sets \['a'\] twice"),
        ({"a": hp.uniform("v", 0, np.inf)}, "'v' cannot be drawn: its arguments"),
        ({"a": hp.quniform("v", 0, 1, 0)}, "'v' cannot be drawn: q must"),
        ({"a": hp.quniform("v", 0, 1)}, r"'v' lacks \['q'\]"),
        ({"a": hp.normal("v", 0, -1)}, "'v' cannot be drawn: sigma must"),
        ({"a": hp.lognormal("v", 1000, 1)}, "'v' cannot be drawn: mu and sigma"),
        ({"a": hp.randint("v", 2.5)}, "'v' cannot be drawn: its bounds"),
        ({"a": hp.pchoice("v", [(2, 0), (3, 1)])}, "'v' cannot be drawn: its prob"),
        ({"a": scope.uniform(0, 1)}, "scope.uniform at ':a'"),
        ({"a": stats.norm([0, 1])}, "':a' has invalid arguments"),
        ({"d": [1]}, "Invalid parameter 'd'"),
        (hp.uniform("v", 0, 1), "space must be a dict"),
        ([1, 2], "space must be a dict"),
    ],
    ids=lambda _: "",
)
def test_a_bad_space_is_explained(space, message):
    with pytest.raises((TypeError, ValueError), match=message):
        run(space)
