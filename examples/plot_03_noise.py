"""
Keeping noise out of a tree
===========================

A tree picks the best of thousands of cuts, so a textbook test of the winner nearly
always calls it significant. The corrected test allows for that search; see
:ref:`method`.
"""

# %%
# A table of pure noise
# ---------------------
# The target is a coin toss, so the right tree is a single leaf. The textbook rule,
# which prunes from the bottom by Pearson's chi-square, keeps most of the leaves.

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from skdtx import PChanceTreeClassifier
from skdtx.plotting import TreeDisplay

rng = np.random.default_rng(0)


def noise(n_rows):
    return rng.normal(size=(n_rows, 10)), rng.integers(2, size=n_rows)


X, y = noise(2000)
for name, parameters in {
    "unpruned": {"maxpchance": 1.0},
    "textbook": {"pchance_test": "textbook", "prune_direction": "bottom_up"},
    "corrected": {},
}.items():
    tree = PChanceTreeClassifier(**parameters).fit(X, y)
    print(f"leaves, {name}: {tree.get_n_leaves()}")

# %%
# How often is noise split?
# -------------------------
# An honest test splits noise at most ``maxpchance`` of the time, so its curve is on
# or under the diagonal, give or take the luck of the draw. We take the pchance of the
# first split in 1,000 tables of noise.

tables = [noise(300) for _ in range(1000)]
fig, ax = plt.subplots(layout="constrained")
for test in "textbook", "corrected":
    stump = PChanceTreeClassifier(maxpchance=1.0, pchance_test=test, max_depth=1)
    pchances = np.array([stump.fit(X, y).tree_.pchance[0] for X, y in tables])
    print(f"{test}: {np.mean(pchances <= 0.05):.1%} are split at maxpchance=0.05")
    ax.ecdf(pchances, label=test)
ax.axline((0, 0), slope=1, color="grey", linestyle=":", label="the promise")
ax.set(xlabel="maxpchance", ylabel="share of noise tables split", ylim=(0, 1.02))
ax.legend()
plt.show()

# %%
# When to prune from the bottom
# -----------------------------
# In XOR, neither switch says anything alone, yet together they decide the lamp.
# Pruning from the top stops at the first split, which looks like noise. Pruning from
# the bottom keeps it, for the sake of the splits under it.

X = pd.DataFrame(rng.choice(["up", "down"], size=(400, 2)), columns=["hall", "landing"])
y = np.where(X["hall"] == X["landing"], "dark", "lit")
for direction in "top_down", "bottom_up":
    tree = PChanceTreeClassifier(prune_direction=direction).fit(X, y)
    print(f"{direction}: accuracy {tree.score(X, y):.2f}, leaves {tree.get_n_leaves()}")

TreeDisplay.from_estimator(tree)
plt.show()

# %%
# The price is the promise: one lucky deep split now protects all its ancestors. Prune
# from the bottom when you expect such interactions, and check the tree on new rows.
