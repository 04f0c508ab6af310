"""False splits and power on clustered rows, at ``maxpchance=0.05``."""

import itertools
import zlib

import numpy as np
import pandas as pd
from _common import data_parser, show
from _roots import RUNS_A_TABLE, Root, stump

N_COLUMNS = 5
DESIGNS = [(20, 25), (60, 10), (300, 3)]  # clusters, and their mean size
TARGETS = {
    "numeric": lambda latent: latent,
    "binary": lambda latent: latent > 0.0,
    "rare": lambda latent: latent > 1.8,
    "three classes": lambda latent: np.digitize(latent, [-0.6, 0.6]),
}
# The share of a column's variance that is drawn once for each cluster.
COLUMNS = {"subject": 1.0, "mixed": 0.5, "row": 0.0, "5 levels": 1.0}
NULLS = [
    *((kind, "intercepts") for kind in COLUMNS),
    ("mixed", "slopes"),
    ("row", "slopes"),
    ("subject", "weights"),
    ("subject", "strong intercepts"),
]


def draw_table(rng, design, kind):
    """Return the columns and each row's cluster. Sizes are log-normal."""
    n_clusters, size = design
    sizes = np.maximum(np.rint(size * rng.lognormal(-0.25, 0.7, n_clusters)), 1)
    clusters = np.repeat(np.arange(n_clusters), sizes.astype(int))
    if kind == "5 levels":
        return rng.integers(5, size=(n_clusters, N_COLUMNS))[clusters], clusters
    shared = rng.normal(size=(n_clusters, N_COLUMNS))[clusters]
    own = rng.normal(size=shared.shape)
    return COLUMNS[kind] ** 0.5 * shared + (1 - COLUMNS[kind]) ** 0.5 * own, clusters


def draw_noise(rng, X, clusters, variation="intercepts"):
    """Return a latent target, of which the intercepts are 50% or 90% of the variance.

    A slope acts on a column's sign, so that the target's spread does not follow it.
    """
    intercept, slope = rng.normal(size=(2, clusters.max() + 1))[:, clusters]
    shared = intercept * (3 if variation == "strong intercepts" else 1)
    shared += (variation == "slopes") * slope * np.sign(X[:, 0])
    return shared + rng.normal(size=len(X))


def start(design, kind, *more):
    """Return a setting's own random numbers, and a stump for it."""
    rng = np.random.default_rng(zlib.crc32(repr((design, kind, *more)).encode()))
    return rng, stump(more[-1] != "numeric", kind == "5 levels", N_COLUMNS)


def false_splits(design, kind, variation, target, runs):
    (rng, model), splits = start(design, kind, variation, target), 0
    for run in range(runs):
        if run % RUNS_A_TABLE == 0:
            X, clusters = draw_table(rng, design, kind)
            root = Root(model, X)
        y = TARGETS[target](draw_noise(rng, X, clusters, variation))
        weight = rng.lognormal(size=len(y)) if variation == "weights" else None
        splits += root.splits(y, weight, clusters)
    return 100 * splits / runs


def power(design, kind, target, runs):
    """Return the power with clusters, and that of one row a subject or of all rows."""
    (rng, model), splits = start(design, kind, target), np.zeros(2)
    effect = 10 / design[0] ** 0.5 if kind == "subject" else 14 / np.prod(design) ** 0.5
    for run in range(runs):
        if run % RUNS_A_TABLE == 0:
            X, clusters = draw_table(rng, design, kind)
            firsts = np.unique(clusters, return_index=True)[1]
            kept = firsts if kind == "subject" else slice(None)
            root, peer = Root(model, X), Root(model, X[kept])
        y = TARGETS[target](
            draw_noise(rng, X, clusters) + effect * ((X[:, 0] > 0) - 0.5)
        )
        splits += root.splits(y, None, clusters), peer.splits(y[kept])
    return 100 * splits / runs


def real_table(path, runs):
    """Return the false splits of a real target on noise drawn once for each subject."""
    table, rng, splits = pd.read_csv(path), np.random.default_rng(0), np.zeros(2)
    clusters, y = pd.factorize(table["group"])[0], table["target"].to_numpy()
    model = stump(y.dtype.kind != "f")
    for _ in range(runs):
        root = Root(model, rng.normal(size=(clusters.max() + 1, N_COLUMNS))[clusters])
        splits += root.splits(y, None, clusters), root.splits(y)
    aware, plain = 100 * splits / runs
    return {"table": path.name, "with clusters": aware, "without": plain}


if __name__ == "__main__":
    parser = data_parser(__doc__)
    parser.add_argument("--runs", type=int, default=2000)
    arguments = parser.parse_args()
    runs = arguments.runs
    show(
        {"design": design, "null": null}
        | {target: false_splits(design, *null, target, runs) for target in TARGETS}
        for design, null in itertools.product(DESIGNS, NULLS)
    )
    show(
        {"design": design, "effect": kind}
        | {t: power(design, kind, t, runs // 4) for t in TARGETS if t != "rare"}
        for kind, design in itertools.product(["subject", "row"], DESIGNS)
    )
    show(real_table(p, runs) for p in sorted(arguments.data.glob("clustered/*.csv.gz")))
