"""How often the root splits on 1,000 rows, with and without an effect of one column."""

import argparse

import numpy as np
from _common import show
from _roots import RUNS_A_TABLE, Root, stump

N_ROWS = 1000

# Each target takes a shift, which is the effect in half of the rows and else 0.
TARGETS = {
    "two classes": (0.2, lambda rng, shift: rng.random(N_ROWS) < 0.4 + shift),
    "normal": (0.3, lambda rng, shift: rng.normal(shift)),
    "log-normal": (0.3, lambda rng, shift: rng.lognormal(shift)),
    "exponential": (0.3, lambda rng, shift: rng.exponential(np.exp(shift))),
}
SETTINGS = [
    ("50 levels", "two classes", False),
    ("50 levels", "normal", False),
    ("50 levels", "log-normal", False),
    ("continuous", "normal", False),
    ("continuous", "log-normal", False),
    ("continuous", "exponential", False),
    ("continuous", "two classes", True),
    ("continuous", "normal", True),
]


def row(kind, target, uneven, runs):
    rng, nominal = np.random.default_rng(0), kind == "50 levels"
    model, (effect, draw) = stump(target == "two classes", nominal, 5), TARGETS[target]
    splits = np.zeros(2)
    for run in range(runs):
        if run % RUNS_A_TABLE == 0:
            X = (
                rng.integers(50, size=(N_ROWS, 5))
                if nominal
                else rng.normal(size=(N_ROWS, 10))
            )
            root, half = Root(model, X), X[:, 0] % 2 if nominal else X[:, 0] > 0
        weight = rng.lognormal(size=N_ROWS) if uneven else None
        splits += [root.splits(draw(rng, size * half), weight) for size in (0, effect)]
    level, power = 100 * splits / runs
    setting = {"columns": kind, "target": target, "uneven weights": uneven}
    return setting | {"level": level, "power": power}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=2000)
    runs = parser.parse_args().runs
    show([row(*setting, runs) for setting in SETTINGS])
