"""
Recognising digits with xgboost
===============================

:class:`~skdtx.ensemble.EarlyStoppingXGBClassifier` gives xgboost class weights, a
learning-rate schedule and early stopping, all as plain parameters; see :ref:`xgboost`.

The data are Alpaydin and Kaynak's handwritten digits, which come with scikit-learn.
"""

# %%
# Rare classes
# ------------
# To make the task harder, we throw away most of the training rows of 3 and 8.

import matplotlib.pyplot as plt
import numpy as np
from sklearn.datasets import load_digits
from sklearn.metrics import ConfusionMatrixDisplay, recall_score
from sklearn.model_selection import train_test_split

from skdtx import EarlyStoppingXGBClassifier
from skdtx.plotting import BoostingDisplay

X, y = load_digits(return_X_y=True)
X_train, X_test, y_train, y_test = train_test_split(
    X, y, test_size=0.4, stratify=y, random_state=0
)
rare = [3, 8]
keep = ~np.isin(y_train, rare) | (np.random.default_rng(0).random(len(y_train)) < 0.2)
X_train, y_train = X_train[keep], y_train[keep]
print("rows of each digit:", np.bincount(y_train))

# %%
# Balanced class weights help the model to recognise more of the rare digits. The
# learning rate starts high, and falls by 2% a round.


def learning_rate(i):
    return 0.4 * 0.98**i


for class_weight in None, "balanced":
    model = EarlyStoppingXGBClassifier(
        class_weight=class_weight,
        learning_rate=learning_rate,
        max_depth=3,
        validation_fraction=0.2,
        random_state=0,
    ).fit(X_train, y_train)
    predicted = model.predict(X_test)
    recall = recall_score(y_test, predicted, labels=rare, average="macro")
    print(
        f"class_weight={class_weight}: accuracy {model.score(X_test, y_test):.3f},",
        f"recall of 3 and 8 {recall:.3f}",
    )

# %%
# Early stopping
# --------------
# ``fit`` held out a fifth of each class, stopped when ten rounds had brought no lower
# loss on those rows, and kept the best round.

BoostingDisplay.from_estimator(model)
plt.show()

# %%
# Which digits are confused?
# --------------------------
# The rare digits are still the ones most often missed.

ConfusionMatrixDisplay.from_predictions(y_test, predicted, cmap="Blues", colorbar=False)
plt.show()

# sphinx_gallery_thumbnail_number = 2
