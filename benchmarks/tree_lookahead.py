"""How often lookahead finds XOR and splits noise, and what it costs."""

import time
from functools import partial

import numpy as np
from _common import seconds, show

from skdtx import PChanceTreeClassifier

N_RUNS = 2000


def xor(seed, flipped, binary=False, n_rows=500, n_columns=10):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, n_columns))
    y = (X[:, 3] > 0) ^ (X[:, 7] > 0) ^ (rng.random(n_rows) < flipped)
    return np.sign(X) if binary else X, y


def rates(lookahead, binary):
    model, seeds = PChanceTreeClassifier(lookahead=lookahead), range(N_RUNS)
    clean = xor(N_RUNS, 0.0, binary)
    scores = [model.fit(*xor(seed, 0.1, binary)).score(*clean) for seed in seeds]
    leaves = [model.fit(*xor(seed, 0.5, binary)).get_n_leaves() for seed in seeds]
    return {
        "lookahead": lookahead,
        "columns": "binary" if binary else "normal",
        "% XOR found": 100 * np.mean(np.array(scores) > 0.85),
        "% noise split": 100 * np.mean(np.array(leaves) > 1),
    }


def cost(n_columns):
    X, y = xor(0, 0.5, n_rows=5000, n_columns=n_columns)
    plain, ahead = (
        seconds(
            partial(PChanceTreeClassifier(lookahead=lookahead).fit, X, y),
            10,
            time.process_time,
        )
        for lookahead in (False, True)
    )
    return {"columns": n_columns, "time, over that without lookahead": ahead / plain}


if __name__ == "__main__":
    show([rates(False, False), rates(True, False), rates(True, True)])
    show([cost(n_columns) for n_columns in (10, 50, 100, 1000)])
