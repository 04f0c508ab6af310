"""Each column's best single cut."""

from numbers import Integral
from typing import Any

import pandas as pd
from numpy.typing import ArrayLike

from skdtx._base.parameters import checked
from skdtx._base.sklearn_private import Interval
from skdtx._data.schema import learn_columns
from skdtx._engine import Criterion, GrowthRules, resolve_criterion
from skdtx._fit.stumps import best_cut, column_table
from skdtx._target import BY_TASK


@checked(
    criterion=[str, Criterion, callable],
    n_thresholds=[Interval(Integral, 1, 10000000, closed="both"), None],
)
def best_thresholds(
    X: Any, y: ArrayLike, *, criterion: Any = "entropy", n_thresholds: int | None = None
) -> pd.DataFrame:
    """Find the most informative cut of each column.

    Parameters
    ----------
    X : array-like or DataFrame of shape (n_samples, n_features)
        The columns.
    y : array-like of shape (n_samples,)
        Class labels, or numbers if the criterion is for regression.
    criterion : str, Criterion or callable, default="entropy"
        How cuts are scored.
    n_thresholds : int, default=None
        Try this many evenly spaced points strictly inside each column's range. By
        default every cut is tried.

    Returns
    -------
    pandas.DataFrame
        A row for each column: its ``threshold``, the criterion's ``gain``, and the
        ``pchance``, corrected for the cuts tried in that column. A nominal column gives
        its best subset's gain and no threshold; a constant column gives NaN.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from skdtx.criteria import best_thresholds
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> best_thresholds(X, y)[["threshold", "gain"]].round(3).rename_axis(None)
                       threshold   gain
    sepal length (cm)       5.55  0.557
    sepal width (cm)        3.35  0.283
    petal length (cm)       2.45  0.918
    petal width (cm)        0.80  0.918
    """
    rules = GrowthRules(resolve_criterion(criterion, None))
    values, schema = learn_columns(None, X)
    sample = BY_TASK[rules.criterion.task].read(y, None, len(values))
    rows = []
    for j, column in enumerate(schema):
        cut = best_cut(column_table(values[:, j], column), sample, rules, n_thresholds)
        rows.append(cut._replace(threshold=column.decode(cut.threshold)))
    names = X.columns if isinstance(X, pd.DataFrame) else [c.name for c in schema]
    return pd.DataFrame(rows, index=pd.Index(names, name="feature"))
