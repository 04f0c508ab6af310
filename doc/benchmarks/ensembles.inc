Ensembles
---------

``python benchmarks/booster_accuracy.py DATA --skip letter mushroom`` sets the default gradient
booster beside its peers' defaults, on three folds of at most 10,000 rows. Each figure is ours over
the peer's, as a geometric mean with the worst table in brackets. CatBoost takes 30 to 40 times as
long as LightGBM. The booster's constants were chosen on these tables and 17 others.

===================== =================== ===================
Tables                Loss over CatBoost  Time over LightGBM
===================== =================== ===================
12, by log loss       0.974 (1.19)        1.4 (3.5)
6, by RMSE            1.020 (1.04)        1.7 (2.8)
===================== =================== ===================

``python benchmarks/ensemble_accuracy.py DATA`` (about 6 minutes) gives the mean five-fold
score in points, at default settings. skdtx reads each table as it is; scikit-learn gets it
one-hot encoded, and its AdaBoost gets medians in the gaps.

========================================== ===== ============
Model and score                            skdtx scikit-learn
========================================== ===== ============
Boosted stumps, accuracy on 14 tables      84.66 84.81
Forest, accuracy on 14 tables              92.78 92.65
Forest, R² on 6 tables                     77.35 77.44
========================================== ===== ============

``python benchmarks/noise_ensembles.py DATA`` (about a minute) adds a normal, a uniform and a
ten-category column of noise to up to 2,000 rows of each table. Together they take this much of
``feature_importances_``, over the 14 classification or 6 regression tables.

================= ================ ===============
Mean (worst)      Classification   Regression
================= ================ ===============
Forest            0.47% (1.44%)    0.04% (0.11%)
Gradient boosting 0.26% (1.17%)    0.09% (0.25%)
Boosted stumps    0% (0%)
xgboost           0.04% (0.52%)    0.00% (0.01%)
================= ================ ===============

``python benchmarks/ensemble_election.py DATA`` (under a minute) searches 400, 600 and 800 trees and
four values of ``max_features`` out of bag, on the county election data of Harvard's CS109A. Our
forest and scikit-learn's both reach an R² of 0.77 out of bag, and 0.787 on the test rows.

``python benchmarks/ensemble_speed.py`` (about 3 minutes) fits 100,000 synthetic rows of 20
columns, on one thread unless it says otherwise. The factors say how many times as fast each
model is as the first of its group.

==================  ==================================  ===========  ==========  ==============
Work                Model                               Fit seconds  Fit factor  Predict factor
==================  ==================================  ===========  ==========  ==============
100 stumps          ``AdaBoostClassifier``              37.1         1           1
100 stumps          skdtx                               0.84         43.9        7.3
100 stumps          skdtx, ``n_jobs=2``                 0.80         46.5        7.1
50 rounds, depth 3  ``GradientBoostingClassifier``      43.6         1           1
50 rounds, depth 3  skdtx                               1.30         33.5        3.4
50 rounds, depth 3  skdtx, ``n_jobs=2``                 1.28         34.0        5.4
50 rounds, depth 3  xgboost, exact                      6.02         7.2         2.3
50 rounds, depth 3  xgboost, hist                       0.75         58.2        2.3
50 rounds, depth 3  ``HistGradientBoostingClassifier``  0.59         74.2        0.5
Forest of 40        ``RandomForestClassifier``          21.6         1           1
Forest of 40        skdtx                               2.74         7.9         1.1
Forest of 40        skdtx, ``n_jobs=2``                 1.26         17.2        2.3
==================  ==================================  ===========  ==========  ==============

skdtx runs the textbook method here, and tries every cut. The histogram boosters do not, and fit
twice as fast. At this size, a second thread helps a forest to fit, but not a booster.
