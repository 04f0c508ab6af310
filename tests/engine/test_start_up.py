"""What a new process needs in order to import the package and fit."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import skdtx

FIT = """
import sys, skdtx
model = skdtx.PChanceTreeClassifier(maxpchance=1.0).fit([[1], [2]], ["a", "b"])
print(*model.predict([[2], [1]]))
"""


def run(code, **options):
    done = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, **options
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


def test_a_later_process_compiles_nothing_and_loads_no_optional_package():
    skdtx.PChanceTreeClassifier(maxpchance=1.0).fit([[1], [2]], [0, 1]).predict([[1]])
    watched = f"""
from numba.core.event import install_recorder
with install_recorder("numba:compile") as compilations:
    exec({FIT!r})
print(len(compilations.buffer))
print(sorted({{"xgboost", "hyperopt", "matplotlib", "dask"}} & set(sys.modules)))
"""
    assert run(watched) == ["b a", "0", "[]"]


def test_more_categories_need_no_further_kernel():
    code = """
import gc, numpy as np, skdtx
from skdtx._engine.compiling import Compiled
model, rows = skdtx.PChanceTreeClassifier(categorical_features=[0]), np.arange(600)
kernels = [thing for thing in gc.get_objects() if type(thing).__base__ is Compiled]
for n_categories in 2, 20:
    model.fit(np.c_[rows % n_categories], rows % 2, clusters=rows % 41)
    print(sum("_result" in vars(kernel) for kernel in kernels))
"""
    few, many = map(int, run(code))
    assert few == many > 0


def test_it_works_where_no_cache_can_be_written(tmp_path):
    package = shutil.copytree(
        Path(skdtx.__file__).parent,
        tmp_path / "skdtx",
        ignore=shutil.ignore_patterns("__pycache__"),
    )
    # Files in the place of folders stop even root, whom permissions do not.
    for module in package.rglob("__init__.py"):
        module.with_name("__pycache__").touch()
    (home := tmp_path / "home").touch()
    homes = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(home))
    lines = run(FIT + "print(skdtx.__file__)", cwd=tmp_path, env=os.environ | homes)
    assert lines == ["b a", str(package / "__init__.py")]
    assert not list(tmp_path.rglob("*.nbi"))
