"""The most memory that a fit holds besides X, for each cell and for each row.

Each model is fitted to 20 and to 60 columns of the same rows. The difference gives the
bytes of a cell, and what is left those of a row.
"""

from functools import partial

import numpy as np
from _common import peak_bytes, show
from scipy import sparse

import skdtx

N_ROWS, NARROW, WIDE = 100_000, 20, 60
MODELS = {
    "tree": skdtx.PChanceTreeClassifier(),
    "CV tree": skdtx.PChanceTreeClassifierCV(max_depth=8),
    "forest": skdtx.PChanceForestClassifier(2, max_depth=8, random_state=0),
    "booster": skdtx.ResidualBoostClassifier(n_estimators=5),
}


def scattered(cells):
    """Return a sparse matrix of 100 times the columns, that stores these cells."""
    rows, columns = np.indices(cells.shape, np.int32)
    columns = 100 * columns + np.random.default_rng(0).integers(100, size=cells.shape)
    return sparse.csr_array((cells.ravel(), (rows.ravel(), columns.ravel())))


FORMS = {
    "continuous": np.ascontiguousarray,
    "few values": np.round,
    "float32": np.float32,
    "sparse": scattered,
}


def measure(model, form, X, y):
    narrow, wide = (
        peak_bytes(partial(model.fit, form(X[:, :n]), y)) / N_ROWS
        for n in (NARROW, WIDE)
    )
    a_cell = (wide - narrow) / (WIDE - NARROW)
    return {"bytes a cell": a_cell, "bytes a row": narrow - NARROW * a_cell}


def node_bytes(X, n_classes):
    """Return the size of a full tree's arrays, for each node."""
    y = np.random.default_rng(0).integers(n_classes, size=len(X))
    tree = skdtx.PChanceTreeClassifier(maxpchance=1.0).fit(X, y).tree_
    arrays = (array for array in vars(tree).values() if isinstance(array, np.ndarray))
    return sum(array.nbytes for array in arrays) / tree.node_count


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    X = rng.normal(size=(N_ROWS, WIDE))
    y = X[:, :5].sum(axis=1) + rng.normal(size=N_ROWS) > 0
    show(
        {"model": name, "X": kind, **measure(model, form, X, y)}
        for name, model in MODELS.items()
        for kind, form in FORMS.items()
    )
    show({"classes": k, "bytes a node": node_bytes(X[:5000], k)} for k in (2, 12))
