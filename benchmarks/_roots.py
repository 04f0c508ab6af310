"""Fit the root of a tree to many targets, and read and sort its table only once."""

import numpy as np
from sklearn.base import is_classifier

from skdtx import PChanceTreeClassifier, PChanceTreeRegressor
from skdtx._core.sample import read_sample
from skdtx._engine.fitting import TreeFitter, read_training_rows

RUNS_A_TABLE = 10


def stump(classify, nominal=False, n_columns=0):
    """Return a default tree of one split."""
    model = (PChanceTreeClassifier if classify else PChanceTreeRegressor)(max_depth=1)
    if nominal:
        model.set_params(categorical_features=list(range(n_columns)))
    return model


class Root:
    """Does for one table what the model's ``fit`` does."""

    def __init__(self, model, X):
        self.model, self.X, self.table, self.fitters = model, X, None, {}

    def splits(self, y, weight=None, clusters=None):
        """Say whether the root is split."""
        model, n_rows = self.model, len(y)
        if self.table is None:
            self.table, _ = read_training_rows(model, self.X, y, None, single_use=False)
        classify = is_classifier(model)
        sample = read_sample(y, weight, n_rows, classify=classify, clusters=clusters)
        # A fitter's buffers suit one number of classes, and one set of clusters.
        key = np.size(sample.classes), id(clusters)
        if key not in self.fitters:
            self.fitters[key] = TreeFitter(model, self.table, n_rows, model.maxpchance)
        return self.fitters[key].fit(sample, None).tree.node_count > 1
