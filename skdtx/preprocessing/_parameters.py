"""The parameters that the binners share, and the docs of their attributes."""

from numbers import Real
from typing import Any

from skdtx._base.declared import declared, parameter
from skdtx._base.docs import FEATURES, WEIGHT_KIND
from skdtx._base.sklearn_private import Interval
from skdtx._fit.settings import as_in_trees, constraints, one_of

_OF_TREES = constraints("criterion", "min_samples_leaf")
ROWS = _OF_TREES["min_samples_leaf"]  # a number of rows, or a share of them


@declared()
class BinnerParameters:
    """What a binner takes.

    Parameters
    ----------
    maxpchance : float
        A column or a bin is split only if the evidence passes a test at this level.
        1.0 is the textbook method, which always splits.
    correction : {"holm"} or None
        With Holm's correction over all the columns of X, ``maxpchance`` limits the
        chance that any column of noise is split. With None, it does so for each.
    refine_pchance : float
        A higher level for the further splits of a column whose first has passed. Finer
        bins suit a linear model, but a later tree would take them for evidence.
    criterion : str, Criterion or callable
        How splits are scored: a name from :mod:`skdtx.criteria`, or a plugin. By
        default ``"entropy"`` for classes and ``"squared_error"`` for numbers.
    min_samples_bin : int or float
        The minimum number of rows in a bin. A float is a fraction of all rows.
    fixed_thresholds : dict
        Cuts to use without a search, by column name or position and in the column's own
        units: ``{"cylinders": 6}`` separates values up to 6 from higher ones.
        Give a list for several cuts.
    encode : {"ordinal", "onehot", "label", "woe"}
        ``"ordinal"`` gives a bin's number from 0, and -2, -3, ... for special
        values. A missing cell gets -1 or, if ``fit`` saw none, the number of the bin
        with the most rows. ``"onehot"`` gives a column for each bin, and for missing
        cells if ``fit`` saw any. ``"label"`` gives the bin's label, or ``"missing"``.
        ``"woe"``, for two classes, gives its weight of evidence: ln(share of
        non-events / share of events). That is 0 for a bin without rows, and for a
        missing or special one that does not differ significantly from the rest.
        Labels stay categories, so a later step does not cut them.
    pos_label : int, float, bool or str
        Which of two classes is the event; by default the second in sorted order.
    special_values : dict
        Codes that each get a bin of their own, however few their rows, by column name
        or position: ``{"income": [-999, -1]}``. Columns that pass through ignore it.
    target_type : {"auto", "continuous", "binary", "multiclass"}
        The kind of target. ``"auto"`` reads numbers as continuous if some are not
        whole, if the criterion is for regression, or if they have many distinct
        values: over 30, or over 10 and more than half the number of rows.
    categorical_features : "from_dtype" or array-like
        The columns whose values have no order: by default text, boolean and unordered
        category columns; or names, indices or a mask. Text is always categorical.
    n_jobs : int
        The number of threads that fit columns. The result does not depend on it.
    verbose : int
        If positive, a fit on a Dask DataFrame prints a line for each pass.
    """

    maxpchance: float = as_in_trees("maxpchance")
    correction: str | None = parameter(one_of("holm"), None, default="holm")
    refine_pchance: float | None = parameter(
        Interval(Real, 0, 1, closed="both"), None, default=None
    )
    criterion: Any = parameter(*_OF_TREES["criterion"], None, default=None)
    min_samples_bin: float = parameter(*ROWS, default=1)
    fixed_thresholds: dict[Any, Any] | None = parameter(dict, None, default=None)
    encode: str = parameter(
        one_of("ordinal", "onehot", "label", "woe"), default="ordinal"
    )
    pos_label: Any = parameter(default=None)
    special_values: dict[Any, Any] | None = parameter(dict, None, default=None)
    target_type: str = parameter(
        one_of("auto", "continuous", "binary", "multiclass"), default="auto"
    )
    categorical_features: Any = as_in_trees("categorical_features")
    weight_kind: str = as_in_trees("weight_kind")
    n_jobs: int | None = as_in_trees("n_jobs")
    verbose: int = parameter("verbose", default=0)


FITTED = f"""target_type_ : str
        The kind of target.
    encode_ : str
        The encoding that ``transform`` uses: ``encode``, as it was in ``fit``.
    classes_ : ndarray of shape (n_classes,) or None
        The sorted labels; None for a numeric target.
    {WEIGHT_KIND}
    {FEATURES}"""
