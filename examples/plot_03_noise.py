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
# A valid test splits a share of at most ``maxpchance`` of such tables, so its curve
# lies on or under the diagonal, apart from sampling error. We take the pchance of the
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
# Columns that matter only together
# ---------------------------------
# Two switches work one lamp. Neither says anything alone, so the first split looks like
# noise and the default tree stops at its root. There are two remedies.
# ``lookahead=True`` also tests pairs of columns. Pruning from the bottom keeps a weak
# split if there is a significant one below it.

X = pd.DataFrame(rng.choice(["up", "down"], size=(400, 2)), columns=["hall", "landing"])
y = np.where(X["hall"] == X["landing"], "dark", "lit")
for name, parameters in {
    "default": {},
    "bottom up": {"prune_direction": "bottom_up"},
    "lookahead": {"lookahead": True},
}.items():
    tree = PChanceTreeClassifier(**parameters).fit(X, y)
    print(f"{name:>9}: accuracy {tree.score(X, y):.2f}, leaves {tree.get_n_leaves()}")

TreeDisplay.from_estimator(tree)
plt.show()

# %%
# Prefer :ref:`lookahead <lookahead>`, which splits noise no more often than
# ``maxpchance`` allows. Pruning from the bottom has no such guarantee, because one
# lucky deep split protects all the splits above it.
