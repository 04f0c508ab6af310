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
Default ctree         Accuracy 13     0.9076 0.9021 16.0       17.0
CV      J48           Accuracy 14     0.9073 0.9049 30.2       48.8
CV      ``ccp_alpha`` Accuracy 12     0.9114 0.9115 23.8       29.7
Default ctree         R²       6      0.6931 0.6737 91.6       78.8
CV      ctree         R²       6      0.7069 0.6737 244.3      78.8
CV      ``ccp_alpha`` R²       4      0.6223 0.6024 91.9       43.3
======= ============= ======== ====== ====== ====== ========== =============

Some of the test's allowances were chosen with these tables in view, so do not read the difference
from ctree as a lead. The difference from ``ccp_alpha`` in accuracy is a tie: it is less than
other inner folds (``--seed``) make.

Shrinkage
---------

``python benchmarks/tree_shrinkage.py DATA`` scores five shuffled folds of the 14
classification and 6 regression tables. Each figure is a mean over the tables, but for the
count of rows.

=========================================== =============== ======= =======
Held-out rows                               ``shrinkage=0`` Default CV tree
=========================================== =============== ======= =======
Log loss                                    0.530           0.252   0.245
Rows whose class gets probability 0, in all 1,374           0       0
Accuracy                                    0.904           0.905   0.907
R²                                          0.689           0.693   0.707
=========================================== =============== ======= =======

``python benchmarks/noise_trees.py`` fits the CV trees to 500 tables of noise, of 500 rows and ten
columns. They split 7.2% with two classes, 3.6% with a rare class, 5.2% with four classes and 7.4%
with a numeric target.

Counts and several outputs
--------------------------

``python benchmarks/tree_counts.py DATA`` (under a minute) gives the mean five-fold D² of Poisson
deviance, with ``criterion="poisson"``. The peer is scikit-learn's tree with a cross-validated
``ccp_alpha``, from ``baselines_outcomes.csv``.

============== ======= ===== ============
Table          Default CV    scikit-learn
============== ======= ===== ============
doctor_visits  0.247   0.251 0.235
singapore_auto 0.018   0.022 0.014
============== ======= ===== ============

It also gives the percentage of 2,000 noise tables, of 500 rows and ten columns, that get a split.

===================================================== ============
Counts                                                False splits
===================================================== ============
Poisson                                               3.60
Overdispersed                                         2.10
95% zeros                                             2.60
Uneven exposure                                       2.55
All three                                             2.00
Overdispersed, where the exposure depends on a column 2.65
===================================================== ============

``python benchmarks/tree_outputs.py`` (about a minute) does the same for five outputs, which are
numbers or classes with a correlation of 0.3 or 0.9. Between 0.9% and 2.8% of the tables get a split.

Sparse growth
-------------

``python benchmarks/sparse_growth.py`` (about a minute) fits sparse tables of 2,000 and 20,000 rows
under 28 settings. Ten times the rows take 4 to 17 times as long. Most of those fits take under
a fifth of a second, so the ratios are rough.
