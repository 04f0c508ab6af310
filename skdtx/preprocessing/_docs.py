"""The parts of the transformers' docstrings that they share."""

from skdtx._core.docs import DASK_VERBOSE

CRITERION = """criterion : str, Criterion or callable, default=None
        How splits are scored: a name from :mod:`skdtx.criteria`, or a plugin. By
        default ``"entropy"`` for classes and ``"squared_error"`` for numbers."""

ALWAYS_CUT = """maxpchance : float, default=1.0
        A column is cut only if its pchance is at most this, so 1.0 always cuts. A
        column that is unrelated to the target is cut with at most this probability."""

MIN_SAMPLES_BIN = """min_samples_bin : int or float, default=1
        The minimum number of rows in a bin. A float is a fraction of all rows."""

FIXED = """fixed_thresholds : dict, default=None
        Cuts to use without a search, by column name or position and in the column's own
        units: ``{"cylinders": 6}`` separates values up to 6 from higher ones."""

ENCODE = """``"ordinal"`` gives a bin's number from 0, -1 for missing cells, and -2,
        -3, ... for special values. ``"onehot"`` gives a column for each bin, and for
        missing cells if ``fit`` saw any. ``"label"`` gives the bin's label, or
        ``"missing"``. ``"woe"``, for two classes, gives its weight of evidence:
        ln(share of non-events / share of events), and 0 if it had no rows."""

ENCODE_ORDINAL = f"""encode : {{"ordinal", "onehot", "label", "woe"}}, default="ordinal"
        {ENCODE}"""

READING = (
    """\
pos_label : int, float, bool or str, default=None
        Which of two classes is the event; by default the second in sorted order.
    special_values : dict, default=None
        Codes that each get a bin of their own, however few their rows, by column name
        or position: ``{"income": [-999, -1]}``. Columns that pass through ignore it.
    target_type : {"auto", "continuous", "binary", "multiclass"}, default="auto"
        The kind of target. ``"auto"`` reads whole numbers as classes, unless the
        criterion is for regression; pass ``"continuous"`` for counts or prices.
    categorical_features : "from_dtype" or array-like, default="from_dtype"
        The columns whose values have no order: by default text, boolean and unordered
        category columns; or names, indices or a mask. Text is always categorical.
    weight_kind : {"auto", "frequency", "importance"}, default="auto"
        Whether ``sample_weight`` holds frequency weights or relative ones, for which
        the tests use the effective sample size. ``"auto"`` reads whole numbers as
        frequency weights.
    n_jobs : int, default=None
        The number of threads that fit columns. The result does not depend on it.
    """
    + DASK_VERBOSE
)

THRESHOLDS = """thresholds_ : list of ndarray
        For each column, its cuts in increasing order, as numbers, dates or categories.
        A value equal to a cut is in the lower bin. Empty if the column is not cut."""

FITTED = """target_type_ : str
        The kind of target.
    classes_ : ndarray of shape (n_classes,) or None
        The sorted labels; None for a numeric target.
    n_features_in_ : int
        The number of columns.
    feature_names_in_ : ndarray of shape (n_features,)
        The column names, if they were all strings."""
