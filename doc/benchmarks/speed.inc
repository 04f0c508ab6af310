Speed on real tables
--------------------

``python benchmarks/real_speed.py DATA`` (about 4 minutes; it needs ``lightgbm``) says how many times
as fast as a peer skdtx fits, on one thread. Both start from the raw DataFrame,
whose text columns the peer gets as integer codes. The two take three turns, and each one's least
processor time counts. Of MNIST, 10,000 rows are used.

- The peer of both trees is scikit-learn 1.9's unpruned tree, with the same criterion. A full tree
  has ``maxpchance=1, select_by="criterion"``.
- The forest has 30 trees, as do its peers: scikit-learn's random forest and, if it is installed,
  scikit-learn-intelex's. That one is as slow as scikit-learn's on tables with missing numbers.
- The booster is the textbook one with ``max_bins=255``, and its peer is LightGBM 4.7. Both grow
  100 rounds of depth 5, or 20 rounds if there are more than two classes.

============== ============ ========= ====== =============== =======
Table          Default tree Full tree Forest Against intelex Booster
============== ============ ========= ====== =============== =======
adult          21.67        8.15      3.26   1.80            2.15
bank_marketing 20.71        6.47      3.05   1.93            2.50
breast_w       4.26         4.37      11.09  11.23           2.40
car            5.54         5.82      6.50   1.76            2.65
credit_g       7.05         4.09      4.84   1.53            2.13
house_votes    5.90         5.55      10.23  2.14            2.06
hypothyroid    6.00         5.90      7.39   7.08            2.23
ionosphere     7.61         6.86      9.92   1.77            1.73
letter         4.64         6.51      3.34   1.60            2.13
mammography    16.14        11.16     6.15   1.98            2.05
mushroom       5.65         5.69      7.76   4.34            2.58
phoneme        14.41        11.20     6.11   1.66            2.10
segment        8.14         9.54      6.05   1.78            2.10
titanic        6.54         3.82      4.87   5.05            2.08
abalone        9.38         3.40      5.05   1.64            1.84
auto_mpg       3.25         2.14      4.69   4.61            1.97
california     11.05        4.26      5.71   5.96            1.78
concrete       3.94         2.13      3.93   1.38            1.77
diamonds       7.08         2.84      3.73   1.68            1.92
wine_quality   9.02         5.24      6.19   1.62            1.84
mnist          4.72         5.48      2.57   2.78            1.70
Geometric mean 7.53         5.21      5.39   2.52            2.07
Worst table    3.25         2.13      2.57   1.38            1.70
============== ============ ========= ====== =============== =======

Speed on synthetic tables
-------------------------

These tables have 20 continuous columns, from scikit-learn's ``make_classification`` and
``make_regression``. They suit skdtx better than real ones do, so take the factors as a best case.

``python benchmarks/tree_speed.py`` (about 2 minutes) fits 100,000 rows, on one thread unless it says
otherwise. The peer is scikit-learn's unpruned tree with the same criterion, and with entropy for
xgboost. The peer of the CV tree is a five-fold ``GridSearchCV`` over ten values of ``ccp_alpha``.

===========================  =======  ==============  =============
Work                         Seconds  Peer's seconds  Times as fast
===========================  =======  ==============  =============
Default classifier           0.16     4.74            30
The same, ``n_jobs=2``       0.087    4.74            55
Full tree, entropy           0.15     4.74            31
The same, ``n_jobs=2``       0.094    4.74            51
Full tree, Gini              0.20     5.06            25
Full tree, Gini as a plugin  1.21     5.06            4.2
One xgboost tree, exact      2.30     4.74            2.1
One xgboost tree, hist       3.24     4.74            1.5
Default regressor            0.21     3.06            15
Full tree, squared error     0.41     3.06            7.4
CV classifier, 20,000 rows   0.15     30.5            206
``predict``, full tree       0.015    0.016           1.1
===========================  =======  ==============  =============

``python benchmarks/tree_scale.py`` (about a minute) fits 1,000,000 rows. Memory is the most that the
fit holds at once besides X, as a multiple of the size of X.

========================  =======  =============================  ======
Model                     Seconds  Times as long as 100,000 rows  Memory
========================  =======  =============================  ======
Default classifier        1.8      16                             1.44
Full tree, entropy        2.9      16                             1.51
Default regressor         3.7      14                             1.43
Full tree, squared error  5.0      14                             2.60
========================  =======  =============================  ======

It also times the first fit and prediction of iris in a new process with an empty home folder:
4 ms, and 23 for scikit-learn's tree.

Sparse input, single rows and threads
-------------------------------------

``python benchmarks/engine_shapes.py`` (about 2 minutes) measures all of this section, on synthetic
data. The sparse matrix has 20,000 rows and 40,000 columns, and stores 0.1% of its cells.

===================  =======  =============================  ==========
Sparse fit           Seconds  Times as fast as scikit-learn  Memory, MB
===================  =======  =============================  ==========
Full tree, depth 50  1.3      3.4                            43
Forest of 3          1.6      1.2                            45
===================  =======  =============================  ==========

On a DataFrame of one row, ``predict`` is this many times as fast as scikit-learn's:

=======  ====  ======  =======
Columns  Tree  Forest  Booster
=======  ====  ======  =======
20       11    75      9
200      12    44      11
2,000    18    20      13
=======  ====  ======  =======

A tree takes 0.6 to 0.9 times as long on such a row from polars as on one from pandas.

A second thread helps least in a binned booster, whose rounds have steps that run on one. These
boosters are textbook ones, with no subsample.

======================================  =====================  ====================
Fit of 1,000,000 rows                   Seconds on one thread  Times as fast on two
======================================  =====================  ====================
Default tree                            1.8                    1.50
The same, ``max_bins=255``              1.4                    1.37
Booster, 20 rounds of depth 3           9.9                    1.75
The same, ``max_bins=255``              1.6                    1.64
The same, ``max_bins=255`` and depth 6  2.5                    1.44
======================================  =====================  ====================

A stump under ``criterion="absolute_error"`` takes 2.5 seconds on 1,000,000 rows, which is 24 times
as long as on 100,000.
