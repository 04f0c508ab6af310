"""The engine among processes: a shared or damaged cache, Ctrl-C, and no compiler."""

import os
import pickle
import subprocess
import sys

import numpy as np
import pytest
from sklearn.base import clone

from skdtx import PChanceTreeClassifier, PChanceTreeRegressor

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and limits")

PREDICT = """
import pickle, sys, numpy as np
model, X, y = pickle.load(open(sys.argv[1], "rb"))
print(*(model.score(np.array(X, order=order), y) for order in sys.argv[2]))
"""
# Each call is as a new process's first: a new entry, which has only the files to go by.
FIRST_CALL = """
import os, pathlib, numpy as np
from numba.core.event import install_recorder
from skdtx._engine import compiling, midpoints

def compiles():
    below = np.ones(1)
    with install_recorder("numba:compile") as compilations:
        compiling.entry(midpoints._move_to_midpoints.function)(below, below + 1, 1)
    assert below[0] == 1.5
    return bool(compilations.buffer)

def files(pattern):
    return list(pathlib.Path(os.environ["NUMBA_CACHE_DIR"]).rglob(pattern))
"""
DAMAGE = """
assert compiles() and not compiles()
for pattern in "*.nbc", "*.nbi":
    for share in 0, 0.5:
        [file] = files(pattern)
        os.truncate(file, int(file.stat().st_size * share))
        assert compiles() and not compiles()
"""
NO_ROOM = """
import resource
limits = resource.getrlimit(resource.RLIMIT_FSIZE)
resource.setrlimit(resource.RLIMIT_FSIZE, (2048, limits[1]))
assert compiles() and compiles()
resource.setrlimit(resource.RLIMIT_FSIZE, limits)
assert compiles() and not compiles()
"""
INTERRUPT = """
import collections, signal, threading, numpy as np, skdtx
rng = np.random.default_rng(0)
X, y = rng.normal(size=(3000, 5)), rng.integers(0, 3, 3000)
forest = skdtx.PChanceForestClassifier(n_estimators=2).fit(X, y)
signal.signal(signal.SIGALRM, signal.default_int_handler)
heard = collections.Counter()
for n_jobs in [1] * 100 + [2] * 20:
    try:
        # The signal comes again, as Python drops one that lands in a finalizer.
        signal.setitimer(signal.ITIMER_REAL, rng.uniform(0.001, 0.02), 5)
        forest.set_params(n_estimators=10_000, n_jobs=n_jobs).fit(X, y)
    except BaseException as error:
        signal.setitimer(signal.ITIMER_REAL, 0)
        heard[type(error).__name__] += 1
for thread in set(threading.enumerate()) - {threading.current_thread()}:
    thread.join()
print(dict(heard))
"""
REFIT = """
import pickle, sys
models, X, y = pickle.load(open(sys.argv[1], "rb"))
trees = [model.fit(X, y).tree_ for model in models]
pickle.dump(trees, file := open(sys.argv[1], "wb"))
file.close()
"""


def start(code, *arguments, **environment):
    return subprocess.Popen(
        [sys.executable, "-c", code, *map(str, arguments)],
        env=os.environ | {name: str(value) for name, value in environment.items()},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def output(process):
    printed, errors = process.communicate()
    assert process.returncode == 0, errors
    return printed.strip()


def test_two_first_processes_at_once_leave_a_sound_cache(tmp_path):
    X = np.random.default_rng(0).normal(size=(200, 4))
    model = PChanceTreeClassifier(maxpchance=1.0).fit(X, y := X[:, 1] > X[:, 2])
    (file := tmp_path / "model").write_bytes(pickle.dumps((model, X, y)))
    first = [start(PREDICT, file, order, NUMBA_CACHE_DIR=tmp_path) for order in "CF"]
    assert list(map(output, first)) == ["1.0", "1.0"]
    assert list(tmp_path.rglob("*.nbc"))
    assert output(start(PREDICT, file, "CF", NUMBA_CACHE_DIR=tmp_path)) == "1.0 1.0"


@pytest.mark.parametrize(
    "trouble", [DAMAGE, pytest.param(NO_ROOM, marks=posix)], ids=["damage", "no room"]
)
def test_trouble_with_the_cache_costs_only_a_compilation(trouble, tmp_path):
    assert (
        output(start(FIRST_CALL + trouble + "print('sound')", NUMBA_CACHE_DIR=tmp_path))
        == "sound"
    )


@posix
def test_an_interrupt_is_always_a_keyboard_interrupt():
    assert output(start(INTERRUPT)) == "{'KeyboardInterrupt': 120}"


def test_the_uncompiled_engine_grows_the_same_trees(
    tmp_path, make_case, assert_same_tree
):
    case = make_case("gini", 0, 80)
    X, y, shared = case.values, case.sample.y, {"categorical_features": [6, 7]}
    models = [
        PChanceTreeClassifier(maxpchance=1.0, **shared),
        PChanceTreeClassifier(maxpchance=1.0, max_features=3, random_state=0),
        PChanceTreeRegressor(maxpchance=1.0, max_bins=8, **shared),
    ]
    (file := tmp_path / "models").write_bytes(pickle.dumps((models, X, y)))
    output(start(REFIT, file, NUMBA_DISABLE_JIT=1))
    for model, tree in zip(models, pickle.loads(file.read_bytes()), strict=True):
        assert tree.n_leaves > 3
        assert_same_tree(tree, clone(model).fit(X, y).tree_)
