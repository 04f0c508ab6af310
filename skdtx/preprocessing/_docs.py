"""The parts of the transformers' docstrings that they share."""

from skdtx._core.docs import DASK_VERBOSE

CRITERION = """criterion : str, Criterion or callable, default=None
        How splits are scored: a name from :mod:`skdtx.criteria`, or a plugin. By
        default ``"entropy"`` for classes and ``"squared_error"`` for numbers."""

ALWAYS_CUT = """maxpchance : float, default=1.0
        A column whose pchance is above it stays whole; 1.0 always cuts. A column that
        says nothing about the target is cut at most this share of the time."""

MIN_SAMPLES_BIN = """min_samples_bin : int or float, default=1
        The fewest rows in a bin. A float is a share of all rows."""

FIXED = """fixed_thresholds : dict, default=None
        Cuts to make whatever the target says, by column name or position and in the
        column's own terms: ``{"cylinders": 6}`` parts 6 and fewer from more."""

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
        criterion is for regression; say ``"continuous"`` for counts or prices.
    categorical_features : "from_dtype" or array-like, default="from_dtype"
        The columns whose values have no order: by default text, boolean and unordered
        category columns; or names, indices or a mask. Text is always categorical.
    weight_kind : {"auto", "frequency", "importance"}, default="auto"
        Whether ``sample_weight`` counts repeats of a row, or is only relative (tests
        then use the effective sample size). ``"auto"`` reads whole numbers as counts.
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
        Their names, if X had text names."""
