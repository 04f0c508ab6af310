"""How often trees of five correlated outputs split noise."""

import numpy as np
from _common import show

from skdtx import PChanceTreeClassifier, PChanceTreeRegressor

N_RUNS = 2000
TARGETS = {
    "normal": (PChanceTreeRegressor(), lambda z: z),
    "log-normal": (PChanceTreeRegressor(), np.exp),
    "two classes": (PChanceTreeClassifier(), lambda z: z > 0),
    "three classes": (PChanceTreeClassifier(), lambda z: np.digitize(z, [0, 1])),
}


def false_splits(model, target, correlation):
    rng, n_split = np.random.default_rng(0), 0
    mixing = np.linalg.cholesky(correlation + (1 - correlation) * np.eye(5))
    for _ in range(N_RUNS):
        y = target(rng.normal(size=(500, 5)) @ mixing.T)
        n_split += model.fit(rng.normal(size=(500, 10)), y).get_n_leaves() > 1
    return 100 * n_split / N_RUNS


if __name__ == "__main__":
    show(
        {"outputs": name, **{f"r = {r}": false_splits(*kind, r) for r in (0.3, 0.9)}}
        for name, kind in TARGETS.items()
    )
