"""The parts of the trees' docstrings that they share."""

from skdtx._core.docs import LOOKAHEAD, MAX_BINS, MONOTONIC, N_OUTPUTS, SHRINKAGE, SIZES

MAXPCHANCE = """maxpchance : float, default=0.05
        Splits whose pchance is above it are deleted; 1.0 keeps all. With the corrected
        test, pruning from the top, a node whose columns say nothing about the target is
        split at most this share of the time."""

SEARCH = """maxpchances : array-like of float, default=None
        The values to try. By default 20, from 1e-12 to 1.
    cv : int, splitter or iterable, default=None
        The folds, as in :class:`~sklearn.model_selection.GridSearchCV`. By default five
        shuffled ones, which are the same in every fit unless ``random_state`` differs.
        With ``clusters``, None or a number shuffles whole clusters into the folds.
    scoring : str or callable, default=None
        The score to maximise. By default accuracy, in which ``class_weight`` counts,
        or R² in regression, or D² of the deviance with ``criterion="poisson"``.
    one_se : bool, default=False
        Take the smallest value whose score is within one standard error of the best."""

TEST = f"""pchance_test : {{"corrected", "textbook"}}, default="corrected"
        The corrected test allows for the search among cuts and columns. The textbook
        one (Pearson's chi-square; in regression, the F test) does not, and keeps noise.
    prune_direction : {{"top_down", "bottom_up"}}, default="top_down"
        From the top, a split goes with all that lies under it. From the bottom, it goes
        only once both its children are leaves: that can keep an interaction such as
        XOR, but gives up the promise about noise.
    select_by : {{"pchance", "criterion", "auto"}}, default="pchance"
        The criterion picks each column's cut. Columns then compete by corrected
        pchance, so that none wins by having many values; or by score, as in CART,
        which is quicker. ``"auto"`` goes by score, unless a column has more categories
        than 10 and than the square root of the rows.
    {LOOKAHEAD}
    {SHRINKAGE}"""

CLASSIFICATION_CRITERION = """criterion : str or Criterion, default="entropy"
        ``"entropy"`` (or ``"log_loss"``), ``"gini"``, ``"gain_ratio"``, ``"chi2"``, or
        a plugin."""

GROWTH = f"""pruner : str or Pruner, default=None
        A further pruner, applied after ``maxpchance``.
    categorical_features : "from_dtype" or array-like, default="from_dtype"
        The columns to split by subset: by default text, category and boolean columns;
        or names, indices or a mask. Text is always categorical.
    max_depth : int, default=None
        The most splits on a path.
    {SIZES}
    max_features : int, float, {"sqrt", "log2"}, default=None
        How many columns, drawn at random, each node tries. By default all.
    {MAX_BINS}
    {MONOTONIC}"""

CLASS_WEIGHT = """class_weight : dict, list of dict or "balanced", default=None
        Weights of the classes. They steer the tree, and add no evidence. A list has a
        dict for each output, and their weights multiply."""

RUNNING = """weight_kind : {"auto", "frequency", "importance"}, default="auto"
        Whether ``sample_weight`` counts repeats of a row, or is only relative (tests
        then use the effective sample size). ``"auto"`` reads whole numbers as counts.
    random_state : int, RandomState or None, default=None
        Seeds ``max_features``, and the choice of any rows that are held out.
    n_jobs : int, default=None
        The number of threads. The result does not depend on it."""

FITTED = f"""tree_ : Tree
        The nodes, with each split's ``pchance``.
    feature_importances_ : ndarray of shape (n_features,)
        Each column's share of the decrease in impurity.
    {N_OUTPUTS}
    n_features_in_ : int
        The number of columns.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if X had text names."""

SEARCHED = """maxpchance_ : float
        The chosen value. Of equal scores, the smallest value wins.
    best_score_ : float
        Its mean score.
    cv_results_ : dict of ndarray
        For each value, in increasing order: ``param_maxpchance``, ``params``,
        ``split<k>_test_score``, ``mean_test_score``, ``std_test_score``,
        ``rank_test_score`` and ``mean_n_leaves``."""
