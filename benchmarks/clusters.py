"""False splits and power on clustered rows, at ``maxpchance=0.05``."""

import itertools
import zlib

import numpy as np
import pandas as pd
from _common import data_parser, show
from _roots import RUNS_A_TABLE, Root, stump
from scipy import special

N_COLUMNS = 5
DESIGNS = [(20, 25), (60, 10), (300, 3)]  # clusters, and their mean size
TARGETS = {
    "numeric": lambda latent: latent,
    "binary": lambda latent: latent > 0.0,
    "rare": lambda latent: latent > 1.8,
    "three classes": lambda latent: np.digitize(latent, [-0.6, 0.6]),
}
# The share of a column's variance that is drawn once for each cluster.
SHARED = {"subject": 1.0, "mixed": 0.5, "row": 0.0}
LEVELS = [0, 6, 30]  # the number of categories; 0 is a numeric column
NULLS = [
    *((kind, levels, "intercepts") for levels in LEVELS for kind in SHARED),
    *((kind, 0, "slopes") for kind in ("mixed", "row")),
    ("row", 6, "slopes"),
    ("row", 0, "curves"),
    ("subject", 0, "weights"),
    ("subject", 0, "strong intercepts"),
]


def draw_table(rng, design, kind, levels):
    """Return columns as quantiles, those that the tree sees, and each row's cluster."""
    n_clusters, size = design
    sizes = np.maximum(np.rint(size * rng.lognormal(-0.25, 0.7, n_clusters)), 1)
    clusters = np.repeat(np.arange(n_clusters), sizes.astype(int))
    shared = rng.normal(size=(n_clusters, N_COLUMNS))[clusters]
    own = rng.normal(size=shared.shape)
    U = special.ndtr(SHARED[kind] ** 0.5 * shared + (1 - SHARED[kind]) ** 0.5 * own)
    return U, np.floor(U * levels) if levels else U, clusters


def draw_noise(rng, U, clusters, variation="intercepts"):
    """Return a latent target. Intercepts have 1 or 9 times the variance of the errors.

    Slopes and curves act on every column, and leave the target's spread the same along
    each. A slope is a step at the median, and a curve a wave of random phase.
    """
    n_clusters = clusters.max() + 1
    shared = rng.normal(size=n_clusters)[clusters]
    if variation == "strong intercepts":
        shared *= 3
    elif variation == "slopes":
        slopes = rng.normal(0, 0.7, (n_clusters, N_COLUMNS))[clusters]
        shared += (slopes * np.sign(U - 0.5)).sum(axis=1)
    elif variation == "curves":
        phases = rng.random((n_clusters, N_COLUMNS))[clusters]
        shared += np.sin(2 * np.pi * (U + phases)).sum(axis=1)
    return shared + rng.normal(size=len(U))


def start(target, levels, *setting):
    """Return a setting's own random numbers, and a stump for it."""
    rng = np.random.default_rng(zlib.crc32(repr((target, levels, *setting)).encode()))
    return rng, stump(target != "numeric", levels > 0, N_COLUMNS)


def false_splits(design, kind, levels, variation, target, runs):
    (rng, model), splits = start(target, levels, design, kind, variation), 0
    for run in range(runs):
        if run % RUNS_A_TABLE == 0:
            U, X, clusters = draw_table(rng, design, kind, levels)
            root = Root(model, X, clusters)
        y = TARGETS[target](draw_noise(rng, U, clusters, variation))
        weight = rng.lognormal(size=len(y)) if variation == "weights" else None
        splits += root.splits(y, weight)
    return 100 * splits / runs


def power(design, kind, levels, target, runs):
    """Return the power with clusters, and that of one row a subject or of all rows."""
    (rng, model), splits = start(target, levels, design, kind), np.zeros(2)
    effect = 10 / design[0] ** 0.5 if kind == "subject" else 14 / np.prod(design) ** 0.5
    for run in range(runs):
        if run % RUNS_A_TABLE == 0:
            U, X, clusters = draw_table(rng, design, kind, levels)
            firsts = np.unique(clusters, return_index=True)[1]
            kept = firsts if kind == "subject" else slice(None)
            root, peer = Root(model, X, clusters), Root(model, X[kept])
        latent = draw_noise(rng, U, clusters) + effect * ((U[:, 0] > 0.5) - 0.5)
        y = TARGETS[target](latent)
        splits += root.splits(y), peer.splits(y[kept])
    return "{:.0f} / {:.0f}".format(*100 * splits / runs)


def real_table(path, runs):
    """Return the false splits of a real target on noise drawn once for each subject."""
    table, rng, splits = pd.read_csv(path), np.random.default_rng(0), np.zeros(2)
    clusters, y = pd.factorize(table["group"])[0], table["target"].to_numpy()
    model = stump(y.dtype.kind != "f")
    for _ in range(runs):
        X = rng.normal(size=(clusters.max() + 1, N_COLUMNS))[clusters]
        splits += [Root(model, X, given).splits(y) for given in (clusters, None)]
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
        {"design": design, "effect": kind, "levels": k}
        | {t: power(design, kind, k, t, runs // 4) for t in TARGETS if t != "rare"}
        for kind, k, design in itertools.product(["subject", "row"], LEVELS, DESIGNS)
    )
    show(real_table(p, runs) for p in sorted(arguments.data.glob("clustered/*.csv.gz")))
