"""Storing and resuming a search."""

import functools
import inspect
import json
import shutil
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hyperopt import hp
from joblib import parallel_config
from numpy.testing import assert_array_equal
from scipy import sparse, stats
from sklearn.base import BaseEstimator
from sklearn.metrics import fbeta_score, make_scorer
from sklearn.model_selection import KFold, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

import skdtx
from skdtx.model_selection import HyperoptSearchCV
from skdtx.model_selection._search.describe import FIRST_DEFAULTS

pytestmark = pytest.mark.filterwarnings(
    "ignore:One or more of the t", "ignore::sklearn.exceptions.FitFailedWarning"
)

X = np.column_stack([np.arange(60.0) * 7 % 11, np.arange(60.0) * 5 % 13])
y = (X.sum(axis=1) > 11).astype(int)
SPACE = {
    "max_depth": hp.choice("limited", [None, hp.quniform("depth", 0, 4, 1)]),
    "ccp_alpha": stats.uniform(0, 0.1),
    "criterion": ["gini", "entropy"],
}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "search.jsonl"


@pytest.fixture
def fits(monkeypatch):
    """Log each fit of a tree, and press Ctrl-C at fit number ``fits.interrupt``."""

    class Log(list):
        interrupt = None

    log, real_fit = Log(), DecisionTreeClassifier.fit

    @functools.wraps(real_fit)
    def fit(self, *args, **kwargs):
        log.append(self)
        if len(log) == log.interrupt:
            raise KeyboardInterrupt
        return real_fit(self, *args, **kwargs)

    monkeypatch.setattr(DecisionTreeClassifier, "fit", fit)
    return log


def make(path, **options):
    defaults = {
        "estimator": DecisionTreeClassifier(random_state=0),
        "space": SPACE,
        "n_iter": 3,
        "cv": 2,
        "refit": False,
        "random_state": 0,
    }
    return HyperoptSearchCV(checkpoint=path, **defaults | options)


def records(path):
    return [json.loads(line) for line in path.read_bytes().split(b"\n")[1:-1]]


def assert_same(one, other):
    assert one.cv_results_.keys() == other.cv_results_.keys()
    assert one.cv_results_["params"] == other.cv_results_["params"]
    for key in one.cv_results_:
        if "_test_" in key or "_train_" in key:
            assert_array_equal(one.cv_results_[key], other.cv_results_[key])


@pytest.mark.parametrize("interrupt", [1, 4, 28, 33])
@pytest.mark.parametrize(
    "options",
    [
        {"initial_points": [{"max_depth": 9}, {}], "n_iter_no_change": 16},
        {"scoring": ["f1", "accuracy"], "return_train_score": True, "batch_size": 3},
    ],
)
def test_ctrl_c_then_resume_ends_as_if_uninterrupted(path, fits, interrupt, options):
    search = make(path, n_iter=19, **options)
    fits.interrupt = interrupt
    with pytest.raises(KeyboardInterrupt):
        search.fit(X, y)
    assert len(records(path)) == (interrupt - 1) // 2
    search.fit(X, y)
    assert len(fits) <= 2 * len(search.cv_results_["params"]) + 2
    assert_same(search, make(None, n_iter=19, **options).fit(X, y))


SCRIPT = """
import os, sys, time
from hyperopt import hp
from sklearn.datasets import load_iris
from sklearn.model_selection import KFold
from sklearn.tree import DecisionTreeClassifier
from skdtx.model_selection import HyperoptSearchCV

def scoring(model, X, y):
    if "hang" in sys.argv and len(open(sys.argv[1]).readlines()) > 14:
        time.sleep(600)
    return model.score(X, y)

space = {"ccp_alpha": hp.uniform("alpha", 0, 0.3), "criterion": ["gini", "entropy"]}
for path in sys.argv[1:]:
    search = HyperoptSearchCV(
        DecisionTreeClassifier(random_state=0), space, n_iter=22, scoring=scoring,
        cv=KFold(2, shuffle=True), random_state=0, checkpoint=path,
    ).fit(*load_iris(return_X_y=True))
    print(search.cv_results_["params"], search.cv_results_["mean_test_score"].tolist())
"""


def test_kill_9_then_resume_in_a_new_process(path):
    command = [sys.executable, "-c", SCRIPT, path]
    with subprocess.Popen([*command, "hang"], cwd=path.parent) as child:
        try:
            while not path.exists() or len(records(path)) < 14:
                assert child.poll() is None
                time.sleep(0.05)
        finally:
            child.kill()
    before = path.read_bytes()
    output = subprocess.check_output([*command, path.with_name("fresh")], text=True)
    resumed, fresh = output.splitlines()
    assert resumed == fresh
    assert path.read_bytes().startswith(before)
    assert [record["trial"] for record in records(path)] == list(range(22))


@pytest.mark.parametrize("seed", [None, np.random.RandomState(0)])
def test_resumes_without_a_fixed_seed(path, seed):
    search = make(path, random_state=seed, cv=KFold(2, shuffle=True, random_state=seed))
    whole = make(None).set_params(**search.get_params()).set_params(n_iter=14).fit(X, y)
    path.write_bytes(b"".join(path.read_bytes().splitlines(keepends=True)[:4]))
    assert_same(search.set_params(n_iter=14).fit(X, y), whole)


def test_n_iter_counts_stored_trials_and_may_change(path, fits):
    for n_iter, n_fits in [(13, 13), (13, 13), (5, 13), (18, 18)]:
        search = make(path, n_iter=n_iter).fit(X, y)
        assert len(search.cv_results_["params"]) == n_iter
        assert len(fits) == 2 * n_fits
    assert_same(search, make(None, n_iter=18).fit(X, y))


class Waiter(BaseEstimator):
    released = threading.Event()

    def __init__(self, slow=False):
        self.slow = slow

    def fit(self, X, y):
        assert not self.slow or self.released.wait(30)
        return self

    def score(self, X, y):
        return float(self.slow)


def test_a_finished_trial_is_stored_while_an_earlier_one_still_runs(path):
    def release():
        deadline = time.monotonic() + 30
        while not (path.exists() and records(path)) and time.monotonic() < deadline:
            time.sleep(0.01)
        Waiter.released.set()

    search = make(path, estimator=Waiter(), space={"slow": [False]}, n_jobs=2)
    search.set_params(initial_points=[{"slow": True}], cv=[([0], [1])])
    threading.Thread(target=release).start()
    with parallel_config(backend="threading"):
        search.fit(X, y)
    assert [record["trial"] for record in records(path)] == [1, 0]
    path.write_bytes(b"".join(path.read_bytes().splitlines(keepends=True)[:2]))
    search.set_params(n_jobs=1).fit(X, y)
    assert list(search.cv_results_["mean_test_score"]) == [1, 0]
    assert [record["trial"] for record in records(path)] == [1, 0]


def test_a_file_cut_at_any_point_resumes(path):
    whole = make(path).fit(X, y)
    content = path.read_bytes()
    header = content.index(b"\n")
    for size in [0, 5, header, header + 1, header + 9, len(content) - 9, -1]:
        path.write_bytes(content[:size])
        assert_same(make(path).fit(X, y), whole)
        assert [record["trial"] for record in records(path)] == [0, 1, 2]


def assert_refused(search, message, *data, **params):
    before = search.checkpoint.read_bytes()
    with pytest.raises(ValueError, match=message):
        search.fit(*data, **params)
    assert search.checkpoint.read_bytes() == before


@pytest.mark.parametrize(
    "options, name",
    [
        ({"cv": StratifiedKFold(2, shuffle=True, random_state=0)}, "folds"),
        ({"estimator__min_samples_leaf": 2}, r"estimator \(min_samples_leaf\)"),
        ({"space": SPACE | {"ccp_alpha": stats.uniform(0, 0.2)}}, "space"),
        ({"space": SPACE | {"criterion": ["entropy", "gini"]}}, "space"),
        ({"scoring": "f1"}, "scoring"),
        ({"initial_points": [{}]}, "initial_points"),
    ],
)
def test_another_search_is_refused_by_name(path, options, name):
    make(path).fit(X, y)
    path.write_bytes(path.read_bytes()[:-5])  # even a torn record must stay
    assert_refused(make(path).set_params(**options), rf"different {name}\.", X, y)


def test_other_labels_and_weights_are_refused_by_name(path):
    search = make(path, cv=KFold(2)).fit(X, y)
    shuffled = np.random.default_rng(0).permutation(y)
    assert_refused(search, r"different data \(y\)\.", X, shuffled)
    assert_refused(search, r"data \(sample_weight", X, y, sample_weight=y + 1)


@pytest.mark.parametrize(
    "convert",
    [
        np.asfortranarray,
        np.ndarray.tolist,
        sparse.csc_array,
        pl.DataFrame,
        lambda X: pd.DataFrame(X).astype({0: "Float64", 1: str}),
        lambda X: pd.DataFrame(X).astype("category"),
    ],
)
def test_data_is_known_by_its_content(path, convert):
    make(path).fit(convert(X), y)
    assert_same(make(path).fit(convert(X.copy()), y), make(None).fit(convert(X), y))
    changed = X.copy()
    changed[30, 1] += 1e-9
    assert_refused(make(path), r"different data \(X\)\.", convert(changed), y)


def scaled(factor):
    calls = []
    return lambda model, X, y: calls.append(1) or factor * model.score(X, y)


def priced(prices):
    return lambda model, X, y: prices["hit"] * model.score(X, y)


@pytest.mark.parametrize(
    "scoring, other",
    [
        (priced({"hit": 1}), priced({"hit": 2})),
        (scaled(1), scaled(2)),
        (lambda m, X, y: m.score(X, y), lambda m, X, y: -m.score(X, y)),
        (make_scorer(fbeta_score, beta=1), make_scorer(fbeta_score, beta=2)),
    ],
)
def test_a_scorer_is_known_by_what_it_does(path, scoring, other):
    make(path, scoring=scoring).fit(X, y)
    make(path, scoring=scoring).fit(X, y)
    assert_refused(make(path, scoring=other), r"different scoring\.", X, y)


@pytest.mark.parametrize(
    "edit, message",
    [
        (lambda text: "my thesis", "not a HyperoptSearchCV checkpoint"),
        (lambda text: text.replace('"version": 3', '"version": 4'), "version 4"),
        (lambda text: text.replace('"version": 3', '"version": 1'), "at line 1"),
        (lambda text: text.replace('"seed": 0', '"seed": 1'), "at line 1"),
        (lambda text: text.replace('"test": 0.', '"test": 8.'), "at line 2"),
        (lambda text: text.replace('"trial": 2', '"trial": 3'), "at line 4"),
        (lambda text: text.replace('{"trial": 1', "oops"), "damaged at line 3"),
        (lambda text: text + "[]\n", "damaged at line 5"),
    ],
)
def test_a_foreign_newer_or_damaged_file_is_refused(path, edit, message):
    make(path).fit(X, y)
    path.write_text(edit(path.read_text()))
    assert_refused(make(path), message, X, y)


def test_a_line_from_another_searchs_file_is_refused(path):
    other = path.with_name("other")
    make(other, scoring="f1").fit(X, y)
    make(path, n_iter=2).fit(X, y)
    path.write_text(path.read_text() + other.read_text().splitlines(True)[-1])
    assert_refused(make(path), "damaged at line 4", X, y)


def stored_file(version):
    """Never regenerate a stored file: users have files like it."""
    return Path(__file__).with_name(f"search_checkpoint_v{version}.jsonl")


def damaged(value):
    """Yield a JSON value with each of its parts in turn lost or of another type."""
    if isinstance(value, dict):
        for key in value:
            yield {other: value[other] for other in value if other != key}
            yield from (value | {key: part} for part in damaged(value[key]))
    elif isinstance(value, list):
        yield value[1:]
        yield from ([part, *value[1:]] for part in damaged(value[0]))
    yield from (other for other in [None, "oops", [], {}] if other != value)


@pytest.mark.parametrize("version", [1, 2, 3])
def test_a_line_that_has_lost_any_part_is_refused(path, version):
    lines = stored_file(version).read_text().splitlines(keepends=True)
    record = json.loads(lines[1])
    others = [{"trial": 1}, {"trial": -1}, {"draw": record["draw"] | {"depth": 3.0}}]
    for edited in [*damaged(record), *(record | other for other in others)]:
        path.write_text("".join([lines[0], json.dumps(edited) + "\n", *lines[2:]]))
        assert_refused(make(path), "damaged at line [23]", X, y)


@pytest.mark.parametrize("newline", [b"\r\n", b"\r"])
def test_other_line_endings_do_no_harm(path, fits, newline):
    path.write_bytes(stored_file(2).read_bytes().replace(b"\n", newline))
    for _ in range(2):
        make(path, n_iter=13).fit(X, y)
    assert len(fits) == 2


def test_lines_added_to_a_version_1_file_have_checksums(path):
    shutil.copy(stored_file(1), path)
    for _ in range(2):
        make(path, n_iter=13).fit(X, y)
    head, _, tail = path.read_text().rpartition('"fit_time": ')
    path.write_text(f'{head}"fit_time": -{tail}')
    assert_refused(make(path), "damaged at line 14", X, y)


@pytest.mark.parametrize("version", [1, 2, 3])
def test_a_stored_file_still_opens(path, fits, version):
    shutil.copy(stored_file(version), path)
    stored = records(path)
    results = make(path, n_iter=len(stored) + 1).fit(X, y).cv_results_
    assert len(fits) == 2
    assert results["params"][:-1] == [record["params"] for record in stored]
    assert_array_equal(
        results["split1_test_score"][:-1],
        [record["folds"][1].get("test", np.nan) for record in stored],
    )


PRICE = 1.0


def by_a_global(model, X, y):
    return PRICE * model.score(X, y)


@pytest.mark.parametrize(
    "estimator",
    [DecisionTreeClassifier(random_state=0), skdtx.PChanceForestClassifier(2)],
)
def test_scores_do_not_outlive_a_global_that_the_scorer_reads(
    path, monkeypatch, estimator
):
    options = {"estimator": estimator, "space": {"max_depth": [1, 2, 3]}}
    first = make(path, scoring=by_a_global, **options).fit(X, y)
    assert_same(make(path, scoring=by_a_global, **options).fit(X, y), first)
    monkeypatch.setitem(globals(), "PRICE", 2.0)
    assert_refused(make(path, scoring=by_a_global, **options), "not score as", X, y)


def test_a_scorer_that_is_random_resumes(path):
    def noisy(model, X, y):
        return np.random.default_rng().random()

    assert_same(*(make(path, scoring=noisy).fit(X, y) for _ in range(2)))


def test_each_function_of_a_space_is_tried_again(path):
    def search(*rates):
        booster = skdtx.ResidualBoostClassifier(n_estimators=2)
        space = {"learning_rate": [lambda _, k=k: rates[k] for k in range(3)]}
        return make(path, estimator=booster, space=space, scoring="neg_log_loss")

    search(0.1, 0.2, 0.3).fit(X, y)
    search(0.1, 0.2, 0.3).fit(X, y)
    for rates in (0.9, 0.2, 0.3), (0.1, 0.9, 0.3), (0.1, 0.2, 0.9):
        assert_refused(search(*rates), "not score as", X, y)


def test_a_released_checkpoint_resumes_with_the_old_defaults_alone(path, monkeypatch):
    """It was written by release 0.1.0, with the defaults of both steps."""
    shutil.copy(Path(__file__).with_name("search_checkpoint_v2_defaults.jsonl"), path)
    monkeypatch.setattr(by_a_global, "__module__", "test_search_checkpoint")
    stored = records(path)
    model = make_pipeline(skdtx.SupervisedBinarizer(), skdtx.PChanceTreeClassifier())
    search = make(
        path,
        estimator=model,
        space={"pchancetreeclassifier__max_depth": [1, 2, 3, 4]},
        scoring=by_a_global,
        n_iter=4,
    )
    assert_refused(search, r"different estimator \(steps\)", X, y)
    model[0].set_params(maxpchance=1.0, correction=None)
    model[1].set_params(shrinkage=0, weight_kind="frequency")
    scores = search.fit(X, y).cv_results_["split0_test_score"]
    assert scores[:3].tolist() == [record["folds"][0]["test"] for record in stored]
    assert len(records(path)) == 4


def test_every_changed_default_is_on_record():
    released = json.loads(
        Path(__file__).with_name("released_defaults.json").read_text()
    )
    for name, defaults in released.items():
        today = inspect.signature(getattr(skdtx, name)).parameters
        changed = {
            key: old
            for key, old in defaults.items()
            if key in today and today[key].default != old
        }
        assert changed.items() <= FIRST_DEFAULTS.get(f"skdtx.{name}", {}).items(), name
