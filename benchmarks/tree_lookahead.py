"""How often lookahead finds XOR and splits noise, and what it costs."""

from functools import partial

import numpy as np
from _common import seconds, show

from skdtx import PChanceTreeClassifier

N_RUNS = 2000


def xor(seed, flipped, n_rows=500, n_columns=10):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, n_columns))
    return X, (X[:, 3] > 0) ^ (X[:, 7] > 0) ^ (rng.random(n_rows) < flipped)


def rates(lookahead):
    model, clean = PChanceTreeClassifier(lookahead=lookahead), xor(N_RUNS, 0.0)
    scores = [model.fit(*xor(seed, 0.1)).score(*clean) for seed in range(N_RUNS)]
    leaves = [model.fit(*xor(seed, 0.5)).get_n_leaves() for seed in range(N_RUNS)]
    return {
        "lookahead": lookahead,
        "XOR found": np.mean(np.array(scores) > 0.85),
        "noise split": np.mean(np.array(leaves) > 1),
    }


def cost(n_columns):
    X, y = xor(0, 0.5, 5000, n_columns)
    plain, ahead = (
        seconds(partial(PChanceTreeClassifier(lookahead=lookahead).fit, X, y))
        for lookahead in (False, True)
    )
    return {"columns": n_columns, "time, over that without lookahead": ahead / plain}


if __name__ == "__main__":
    show([rates(False), rates(True)])
    show([cost(n_columns) for n_columns in (10, 100, 1000)])
