"""Time and memory at a million rows, and the cost of starting up."""

import os
import subprocess
import sys
import tempfile

from _common import peak_bytes, seconds, show, synthetic

from skdtx import PChanceTreeClassifier, PChanceTreeRegressor

FULL = {"maxpchance": 1.0, "select_by": "criterion"}
SMALL_FIT = """
from sklearn.datasets import load_iris
from {} import {} as Model
X, y = load_iris(return_X_y=True)
Model().fit(X, y).predict(X)
"""


def scaling(name, task, model):
    small, large = synthetic(task), synthetic(task, 1_000_000)
    turns = [  # so that a slow spell of the machine falls on both sizes
        (seconds(lambda: model.fit(*small), 3), seconds(lambda: model.fit(*large), 1))
        for _ in range(4)
    ]
    base, took = map(min, zip(*turns, strict=True))
    peak = peak_bytes(lambda: model.fit(*large))
    return {
        "model": name,
        "seconds at 1,000,000": took,
        "times 100,000": took / base,
        "extra memory / input": peak / large[0].nbytes,
    }


def start_up():
    with tempfile.TemporaryDirectory() as cache:

        def process(module, model, repeats):
            command = [sys.executable, "-c", SMALL_FIT.format(module, model)]
            environment = os.environ | {"NUMBA_CACHE_DIR": cache}
            return seconds(
                lambda: subprocess.run(command, env=environment, check=True), repeats
            )

        return {
            "first ever": process("skdtx", "PChanceTreeClassifier", 1),
            "later": process("skdtx", "PChanceTreeClassifier", 3),
            "scikit-learn": process("sklearn.tree", "DecisionTreeClassifier", 3),
        }


if __name__ == "__main__":
    show([start_up()])
    show(
        [
            scaling("default classifier", "clf", PChanceTreeClassifier()),
            scaling("full entropy tree", "clf", PChanceTreeClassifier(**FULL)),
            scaling("default regressor", "reg", PChanceTreeRegressor()),
            scaling("full squared-error tree", "reg", PChanceTreeRegressor(**FULL)),
        ]
    )
