Ensembles
---------

``python benchmarks/booster_accuracy.py DATA`` (about 10 minutes; it needs ``catboost`` and
``lightgbm``) sets the default gradient booster beside the defaults of CatBoost 1.2 and LightGBM 4.7,
on three folds of at most 10,000 rows. Each figure is ours over the peer's, as a geometric mean with
the worst table in brackets. The booster's constants were chosen on these tables and 17 others.

=============== ================== ================== ==================
Tables          Loss over CatBoost Time over CatBoost Time over LightGBM
=============== ================== ================== ==================
14, by log loss 1.002 (1.33)       0.03 (0.27)        1.3 (3.1)
6, by RMSE      1.020 (1.04)       0.05 (0.10)        1.5 (2.4)
=============== ================== ================== ==================

Our loss is lower than CatBoost's on 7 of the 20 tables, and lowest on car (0.60). It is worst on
mushroom, where both are below 0.003, and then on hypothyroid (1.19).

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

``python benchmarks/ensemble_election.py DATA`` (about a minute) searches 400, 600 and 800 trees and
four values of ``max_features`` out of bag, on the county election data of Harvard's CS109A. Our
forest and scikit-learn's both reach an R² of 0.77 out of bag, and 0.787 on the test rows.

``python benchmarks/ensemble_speed.py`` (under a minute) says how many times as fast as
scikit-learn skdtx is, on 30,000 synthetic rows of 20 columns and one thread.

================== ================================== === =======
Work               Peer                               Fit Predict
================== ================================== === =======
100 stumps         ``AdaBoostClassifier``             36  6.7
50 rounds, depth 3 ``GradientBoostingClassifier``     35  5.4
The same           ``HistGradientBoostingClassifier`` 0.6 11
Forest of 40       ``RandomForestClassifier``         8.0 1.1
================== ================================== === =======

skdtx runs the textbook method here, and tries every cut, which the histogram booster does not.
