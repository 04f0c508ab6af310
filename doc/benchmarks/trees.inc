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
