Trees on noise
--------------

``python benchmarks/promise.py --jobs 2`` (about 15 minutes) gives the percentage of 2,000
tables of pure noise whose root splits at ``maxpchance=0.05``. The standard error is about
0.5. The first four targets are classes: two even ones, a rare one of 5% or 1%, and ten
even ones. The last four are numbers. Tied columns have five values.

==== ======= ============================= ==== ==== ==== ==== ====== ========== ========= ======
Rows Columns Kind                          Even 5%   1%   Ten  Normal Log-normal 90% zeros 0 or 1
==== ======= ============================= ==== ==== ==== ==== ====== ========== ========= ======
40   10      continuous                    3.90 0.00 0.00 0.30 1.55   0.55       0.35      3.95
200  10      continuous                    4.75 3.50 1.10 1.80 3.60   0.85       0.35      2.60
1000 10      continuous                    5.00 4.00 2.00 2.90 4.05   0.45       0.80      3.65
5000 10      continuous                    4.05 3.15 2.80 3.05 3.90   0.60       0.80      3.75
40   1       continuous                    3.70 2.85 0.00 0.85 3.45   1.05       0.80      3.75
1000 1       continuous                    5.15 3.45 2.75 2.25 4.00   0.75       0.80      3.80
40   100     continuous                    4.05 0.00 0.00 0.00 0.65   0.10       0.15      3.85
500  100     continuous                    3.50 4.00 1.75 1.85 3.70   0.20       0.30      2.45
40   1       tied                          3.85 2.50 0.10 2.30 3.85   2.15       1.30      4.60
40   10      tied                          5.70 0.10 0.00 0.80 3.35   1.00       0.95      5.75
500  5       tied                          4.35 4.10 2.95 3.45 4.85   1.60       2.35      5.00
40   1       binary                        4.40 0.05 0.00 4.50 5.55   2.75       1.35      4.45
40   10      binary                        5.20 0.00 0.00 2.75 3.85   0.85       0.15      6.20
500  5       binary                        5.10 5.20 0.15 4.95 5.05   2.50       2.85      5.45
40   1       30% missing                   3.75 1.80 0.00 1.05 2.10   1.15       0.75      4.40
40   10      30% missing                   3.75 0.00 0.00 0.30 1.55   0.25       0.35      4.55
500  5       30% missing                   4.35 3.15 1.05 2.05 4.20   0.75       0.50      2.95
40   1       5 levels                      3.60 0.30 0.00 1.45 3.95   1.55       1.40      4.55
40   10      5 levels                      2.35 0.00 0.00 0.60 2.70   0.45       0.30      5.50
500  5       5 levels                      5.60 3.50 0.85 3.65 4.25   1.10       1.20      5.55
40   1       50 levels                     0.25 0.00 0.00 0.00 0.00   0.00       0.00      2.50
40   10      50 levels                     0.40 0.00 0.00 0.00 0.00   0.00       0.00      2.70
500  5       50 levels                     0.00 0.00 0.00 0.00 0.00   0.00       0.00      0.00
40   1       unique text                   0.00 0.00 0.00 0.00 0.00   0.00       0.00      0.00
40   10      unique text                   0.00 0.00 0.00 0.00 0.00   0.00       0.00      0.00
500  5       unique text                   0.00 0.00 0.00 0.00 0.00   0.00       0.00      0.00
40   10      continuous, class weights     3.75 0.00 0.00 0.40
1000 10      continuous, class weights     4.60 3.20 2.25 1.90
40   10      continuous, uneven weights    0.45 0.00 0.00 0.00 0.00   0.00       0.00      0.55
1000 10      continuous, uneven weights    0.95 2.30 1.75 0.20 0.55   0.00       0.00      0.40
40   10      continuous, weights by column 2.20 0.00 0.00 0.05 0.05   0.05       0.05      0.20
1000 10      continuous, weights by column 1.60 5.65 4.30 1.55 0.65   0.00       0.05      1.15
==== ======= ============================= ==== ==== ==== ==== ====== ========== ========= ======

The test is cautious with rare classes in small tables, skewed targets, uneven weights and
columns of many categories.

Tree accuracy
-------------

``python benchmarks/tree_accuracy.py DATA`` (under a minute) gives the mean five-fold score
of the default and the CV trees, and the geometric mean of their leaves. Each comparison is
over the tables that the peer finished. The peers' scores, on the same folds, are read from
``baselines.csv`` in ``DATA``. They are ctree (R's partykit 1.2.16) and J48 (Weka 3.6.14) at
their defaults, and scikit-learn's tree with a cross-validated ``ccp_alpha``.

======= ============= ======== ====== ====== ====== ========== =============
skdtx   Peer          Score    Tables Ours   Peer's Our leaves Peer's leaves
======= ============= ======== ====== ====== ====== ========== =============
Default ctree         Accuracy 13     0.9074 0.9021 16.0       17.0
CV      J48           Accuracy 14     0.9064 0.9049 32.0       48.8
CV      ``ccp_alpha`` Accuracy 12     0.9106 0.9115 29.1       29.7
Default ctree         R²       6      0.6859 0.6737 84.2       78.8
CV      ctree         R²       6      0.6975 0.6737 192.5      78.8
CV      ``ccp_alpha`` R²       4      0.6132 0.6024 76.5       43.3
======= ============= ======== ====== ====== ====== ========== =============

The test's allowances were chosen with these tables in view, so the lead over ctree may be
smaller on others. The CV trees' own folds matter too: with ``--seed`` from 0 to 9, the
accuracy on the 12 tables runs from 0.9090 to 0.9129, with a mean of 0.9116. That is a
tie with ``ccp_alpha``.

Tree speed
----------

``python benchmarks/tree_speed.py`` (about 2 minutes) times warm fits on 100,000 rows of 20
columns, from ``make_classification`` and ``make_regression``, on one thread unless it says
otherwise. A full tree has ``maxpchance=1, select_by="criterion"``. The peer is
scikit-learn 1.9's unpruned tree with the same criterion: entropy, for the xgboost trees.
The CV classifier's peer is a five-fold ``GridSearchCV`` over ten values of ``ccp_alpha``.

================================ ======= ============== ============
Work                             Seconds scikit-learn's Times faster
================================ ======= ============== ============
Full entropy tree                0.161   4.15           25.8
Full entropy tree, ``n_jobs=2``  0.135   4.15           30.9
Default classifier               0.113   4.15           36.8
Default classifier, ``n_jobs=2`` 0.121   4.15           34.3
Full gini tree                   0.201   4.56           22.7
Full tree, plugin gini           1.35    4.56           3.4
One xgboost tree, exact          2.10    4.15           2.0
One xgboost tree, hist           2.55    4.15           1.6
Full squared-error tree          0.337   2.45           7.3
Default regressor                0.208   2.45           11.8
CV classifier, 20,000 rows       0.177   24.9           140.6
Predict, full tree               0.00818 0.0130         1.6
================================ ======= ============== ============

``python benchmarks/tree_scale.py`` (about 2 minutes) fits 1,000,000 rows. Time grows faster
than the rows, because the tree gets deeper and its columns no longer fit in the cache.

======================= ======= ================== ====================
Model                   Seconds Times 100,000 rows Extra memory / input
======================= ======= ================== ====================
Default classifier      1.6     16.2               1.7
Full entropy tree       2.2     19.4               1.8
Default regressor       2.9     13.4               1.7
Full squared-error tree 5.7     16.7               2.8
======================= ======= ================== ====================

It also times a new process that imports the package and fits iris. That takes 13.4 seconds
the first time, when the engine compiles, and 2.6 after that; scikit-learn's takes 1.5.

Shrinkage
---------

``python benchmarks/tree_shrinkage.py DATA`` scores five shuffled folds of the 14
classification and 6 regression tables. Each figure is a mean over the tables, but for the
count of rows.

=========================================== =============== ===============
Held-out rows                               ``shrinkage=0`` ``shrinkage=4``
=========================================== =============== ===============
Log loss, default classifier                0.530           0.252
Rows whose class gets probability 0, in all 1,374           0
Accuracy, default classifier                0.904           0.905
R², default regressor                       0.686           0.691
R², CV regressor                            0.698           0.713
=========================================== =============== ===============
