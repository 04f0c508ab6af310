Ensembles
---------

``python benchmarks/ensemble_accuracy.py DATA`` (about 20 minutes) gives the mean five-fold
score in points, at default settings. skdtx reads each table as it is; scikit-learn gets it
one-hot encoded, and its boosters get medians in the gaps.

========================================== ===== ============
Model and score                            skdtx scikit-learn
========================================== ===== ============
Boosted stumps, accuracy on 14 tables      84.66 84.81
Gradient boosting, accuracy on 14 tables   92.29 92.26
Forest, accuracy on 14 tables              92.78 92.65
Gradient boosting, R² on 6 tables          74.30 74.07
Forest, R² on 6 tables                     77.35 77.44
========================================== ===== ============

``python benchmarks/ensemble_stopping.py DATA`` (about 6 minutes) compares ways to stop
gradient boosting, of 1,000 rounds at most. These are the mean score and the mean rounds;
letter, with its 26 classes, is left out. Stopping by significance gives smaller models,
and costs accuracy.

======================= =================== ============
Rule                    Accuracy, 13 tables R², 6 tables
======================= =================== ============
``n_iter_no_change=10`` 92.31 in 106        75.04 in 186
``maxpchance=0.5``      91.84 in 65         73.41 in 79
``maxpchance=0.05``     91.34 in 57         72.37 in 68
======================= =================== ============

``python benchmarks/ensemble_election.py DATA`` searches 400, 600 and 800 trees and four
values of ``max_features`` out of bag, on the county election data of Harvard's CS109A.

========================== ============= ======= ============
Forest                     Out-of-bag R² Test R² Top column
========================== ============= ======= ============
``PChanceForestRegressor`` 0.772         0.787   ``minority``
``RandomForestRegressor``  0.771         0.787   ``minority``
========================== ============= ======= ============

``python benchmarks/ensemble_speed.py`` (about 3 minutes) fits 100,000 rows of 20 columns, on
one thread unless it says otherwise. The factors say how many times faster each model is
than the first of its group.

================== ================================== =========== ========== ==============
Work               Model                              Fit seconds Fit factor Predict factor
================== ================================== =========== ========== ==============
100 stumps         ``AdaBoostClassifier``             34.9        1          1
100 stumps         skdtx                              1.33        26.3       8.6
100 stumps         skdtx, ``n_jobs=2``                1.41        24.8       6.7
50 rounds, depth 3 ``GradientBoostingClassifier``     44.6        1          1
50 rounds, depth 3 skdtx                              1.57        28.5       4.3
50 rounds, depth 3 skdtx, ``n_jobs=2``                1.37        32.5       2.8
50 rounds, depth 3 xgboost, exact                     6.71        6.6        1.3
50 rounds, depth 3 xgboost, hist                      0.69        64.2       2.2
50 rounds, depth 3 ``HistGradientBoostingClassifier`` 0.76        59.0       0.3
Forest of 40       ``RandomForestClassifier``         24.2        1          1
Forest of 40       skdtx                              3.53        6.9        1.2
Forest of 40       skdtx, ``n_jobs=2``                1.86        13.0       2.2
================== ================================== =========== ========== ==============

skdtx tries every cut, so the histogram boosters, which do not, fit twice as fast. A second
thread helps forests, but hardly helps a booster's small trees.
