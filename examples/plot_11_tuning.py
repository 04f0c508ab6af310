"""
Tuning xgboost, and checking the result
=======================================

:class:`~skdtx.model_selection.HyperoptSearchCV` takes the place of
``RandomizedSearchCV``, and learns from its earlier trials where to look next; see
:ref:`tuning`.

The data are Alpaydin and Kaynak's handwritten digits, which come with scikit-learn.
"""

# %%
# The search
# ----------
# :func:`~skdtx.model_selection.xgboost_space` covers six parameters. The initial point
# ``{}`` makes the defaults the first trial. To be quick, we search on a quarter of the
# rows, with at most 20 rounds.

import matplotlib.pyplot as plt
from sklearn.datasets import load_digits
from sklearn.model_selection import StratifiedKFold, train_test_split

from skdtx import EarlyStoppingXGBClassifier, HyperoptSearchCV
from skdtx.model_selection import boosting_cv, xgboost_space
from skdtx.plotting import BoostingDisplay, SearchDisplay

X, y = load_digits(return_X_y=True)
X_search, X_rest, y_search, y_rest = train_test_split(
    X, y, train_size=0.25, stratify=y, random_state=0
)
default = EarlyStoppingXGBClassifier(n_estimators=20, random_state=0, n_jobs=1)
search = HyperoptSearchCV(
    default, xgboost_space(), n_iter=24, cv=3, initial_points=[{}], random_state=0
).fit(X_search, y_search)

print(f"default accuracy: {search.cv_results_['mean_test_score'][0]:.3f}")
print(f"best accuracy:    {search.best_score_:.3f}")
for name, value in search.best_params_.items():
    print(f"  {name} = {value:.3g}")

# %%
# The first panel shows the search's progress, and the others which parameters matter.

SearchDisplay.from_estimator(search)
plt.show()

# %%
# Is the gain real?
# -----------------
# The best of many scores is too optimistic, because it is partly luck. So we
# cross-validate both models again, on the rows that the search never saw.
# :func:`~skdtx.model_selection.boosting_cv` gives the error after each round. Here the
# two models differ by less than the spread over the folds, so the gain that this short
# search reported is not confirmed.

folds = StratifiedKFold(5, shuffle=True, random_state=0)
fig, axes = plt.subplots(1, 2, figsize=(9, 4), sharey=True, layout="constrained")
for ax, name, model in zip(
    axes, ["default", "tuned"], [default, search.best_estimator_], strict=True
):
    errors = boosting_cv(model, X_rest, y_rest, cv=folds)
    mean, std = errors.iloc[-1][["test_error_mean", "test_error_std"]]
    print(f"{name:>7}: test error {mean:.3f} ± {std:.3f}")
    BoostingDisplay.from_cv_results(errors, ax=ax)
    ax.set_title(name)
plt.show()

# sphinx_gallery_thumbnail_number = 2
