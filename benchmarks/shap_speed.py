"""Time ``shap_values`` against shap's ``TreeExplainer`` on the very same forest."""

import time

import numpy as np
import shap
from _common import data_parser, seconds, show, tables

from skdtx.ensemble import PChanceForestClassifier, PChanceForestRegressor
from skdtx.export import to_sklearn
from skdtx.inspection import shap_values

TABLES = {"clf": ["breast_w", "phoneme", "letter"], "reg": ["concrete", "california"]}
FORESTS = {"clf": PChanceForestClassifier, "reg": PChanceForestRegressor}


def compare(name, task, X, y, max_depth):
    X = X.select_dtypes("number").astype(np.float32).astype(float)  # as shap reads them
    forest = FORESTS[task](10, max_depth=max_depth, random_state=0).fit(X, y)
    explainer, rows = shap.TreeExplainer(to_sklearn(forest, X)), X[:100]

    def theirs(rows=rows):
        return explainer.shap_values(rows, check_additivity=False)

    def ours(rows=rows):
        return shap_values(forest, rows).values

    difference = np.abs(ours(rows[:9]) - theirs(rows[:9])).max()
    times = seconds(theirs, 1, time.process_time), seconds(ours, 3, time.process_time)
    return {
        "table": name,
        "max_depth": str(max_depth),
        "shap (s)": times[0],
        "skdtx (s)": times[1],
        "speed-up": times[0] / times[1],
        "difference": difference / np.abs(ours()).max(),
    }


if __name__ == "__main__":
    folder = data_parser(__doc__).parse_args().data
    show(
        [
            compare(name, task, X, y, max_depth)
            for task, names in TABLES.items()
            for name, X, y in tables(folder, task)
            if name in names
            for max_depth in (6, None)
        ]
    )
