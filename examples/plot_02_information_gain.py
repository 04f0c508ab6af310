"""
Working out information gain by hand
====================================

A tree first asks the question that tells it most about the target. We find that
question by hand in Quinlan's Play Tennis table, and then in Fisher's irises.
"""

# %%
# Entropy
# -------
# Entropy, :math:`H = -\sum_k p_k \log_2 p_k`, measures our doubt about a label, in
# bits. Play went ahead on 9 of 14 days, which is nearly as uncertain as a coin's 1 bit.

import matplotlib.pyplot as plt
import pandas as pd
from sklearn.datasets import load_iris

from skdtx.criteria import (
    best_thresholds,
    entropy,
    information_gain,
    label_distribution,
)
from skdtx.datasets import load_play_tennis
from skdtx.plotting import ThresholdDisplay
from skdtx.pruning import pchance

X, y = load_play_tennis(return_X_y=True)
before = entropy(label_distribution(y))
print(f"H(play) = {before:.3f} bits")

# %%
# Information gain
# ----------------
# Once we know the outlook there is less doubt, and on overcast days there is none.

counts = pd.crosstab(X["outlook"], y)
branches = counts.assign(
    share=counts.sum(axis=1) / len(y), entropy=counts.apply(entropy, axis=1)
)
branches.round(3)

# %%
# The gain is the entropy before the split, minus the weighted mean entropy of the
# branches.

after = (branches["share"] * branches["entropy"]).sum()
print(f"gain = {before:.5f} - {after:.5f} = {before - after:.5f} bits")

# %%
# :func:`~skdtx.criteria.information_gain` does the same in one call, and finds that
# the outlook tells most. But 14 days are little evidence: by the chi-square test of
# :func:`~skdtx.pruning.pchance`, no column is significant at 0.05.

pd.DataFrame(
    {
        "gain": {name: information_gain(X[name], y) for name in X},
        "pchance": {name: pchance(pd.crosstab(X[name], y)) for name in X},
    }
).round(3)

# %%
# Numeric columns
# ---------------
# A number needs a threshold, and each threshold has its own gain.
# :func:`~skdtx.criteria.best_thresholds` tries them all.

iris = load_iris(as_frame=True)
X, y = iris.data, iris.target_names[iris.target]
best_thresholds(X, y)[["threshold", "gain"]].round(3)

# %%
# The two petal columns tie, because each separates setosa from the rest without an
# error. The gain curve has a second, lower peak between the other two species.

ThresholdDisplay.from_data(X, y, "petal length (cm)")
plt.show()
