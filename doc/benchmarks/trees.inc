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
CV      J48           Accuracy 14     0.9064 0.9049 31.9       48.8
CV      ``ccp_alpha`` Accuracy 12     0.9106 0.9115 29.1       29.7
Default ctree         R²       6      0.6885 0.6737 91.6       78.8
CV      ctree         R²       6      0.6964 0.6737 192.8      78.8
CV      ``ccp_alpha`` R²       4      0.6110 0.6024 77.1       43.3
======= ============= ======== ====== ====== ====== ========== =============

Some of the test's allowances were chosen with these tables in view, so do not read the difference
from ctree as a lead. On ten other tables, which nothing was tuned on and which this script does not
cover, the two tied. The difference from ``ccp_alpha`` in accuracy is a tie too: it is less than
other inner folds (``--seed``) make.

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
R², default regressor                       0.689           0.693
R², CV regressor                            0.696           0.712
=========================================== =============== ===============
