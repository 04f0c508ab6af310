"""The parts of the ensembles' docstrings that they share."""

TEST = """pchance_test : {"corrected", "textbook"}, default="corrected"
        The test of a split, as in :class:`~skdtx.tree.PChanceTreeClassifier`.
    prune_direction : {"top_down", "bottom_up"}, default="top_down"
        From the top, a split goes with all that lies under it. From the bottom, it goes
        only once both its children are leaves.
    select_by : {"auto", "criterion", "pchance"}, default="auto"
        Columns compete by score, as in CART; or by corrected pchance, which is slower
        but lets no column win by having many values. ``"auto"`` takes pchance if a
        column has more categories than 10 and than the square root of the rows."""

READING = """categorical_features : "from_dtype" or array-like, default="from_dtype"
        The columns to split by subset: by default text, category and boolean columns;
        or names, indices or a mask. Text is always categorical.
    weight_kind : {"auto", "frequency", "importance"}, default="auto"
        Whether ``sample_weight`` counts repeats of a row, or is only relative (tests
        then use the effective sample size). By default whole numbers are counts."""

STOPPING = """n_iter_no_change : int, default=None
        Hold rows out, stop once their score has not improved for this many rounds, and
        keep the rounds up to the best. By default no row is held out.
    validation_fraction : float, default=0.1
        The share of the rows or clusters to hold out, from each class alike."""

RUNNING = """random_state : int, RandomState or None, default=None
        Seeds every draw of rows and columns.
    n_jobs : int, default=None
        The number of threads. The result does not depend on it.
    verbose : int, default=0
        1 shows a progress bar. For other reports, see ``set_callbacks``."""

COLUMNS = """feature_importances_ : ndarray of shape (n_features,)
        Each column's share of the decrease in impurity, over all members.
    n_features_in_ : int
        The number of columns.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if X had text names."""
