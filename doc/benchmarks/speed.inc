Speed on real tables
--------------------

``python benchmarks/real_speed.py DATA`` (about 4 minutes; it needs ``lightgbm``) says how many times
as fast as a peer skdtx fits, on one thread. Both start from the raw DataFrame,
whose text columns the peer gets as integer codes. Of MNIST, 10,000 rows are used.

- The peer of both trees is scikit-learn 1.9's unpruned tree, with the same criterion. A full tree
  has ``maxpchance=1, select_by="criterion"``.
- The forest has 30 trees, as do its peers: scikit-learn's random forest and, if it is installed,
  scikit-learn-intelex's. That one is as slow as scikit-learn's on tables with missing numbers.
- The booster is the textbook one with ``max_bins=255``, and its peer is LightGBM 4.7. Both grow
  100 rounds of depth 5, or 20 rounds if there are more than two classes.

============== ============ ========= ====== =============== =======
Table          Default tree Full tree Forest Against intelex Booster
============== ============ ========= ====== =============== =======
adult          15.84        6.52      2.62   1.52            1.38
bank_marketing 15.20        5.75      2.39   1.50            1.64
breast_w       3.13         3.21      7.14   7.13            1.34
car            3.43         3.66      4.49   1.24            1.76
credit_g       4.29         3.22      3.62   1.12            1.12
house_votes    3.02         2.96      6.38   1.29            1.21
hypothyroid    3.70         3.84      5.14   5.24            1.18
ionosphere     6.19         6.48      7.69   1.33            1.42
letter         4.28         6.17      2.42   1.13            1.42
mammography    13.03        10.06     5.29   1.67            1.58
mushroom       3.35         3.36      5.16   2.99            1.35
phoneme        11.64        10.21     5.08   1.35            1.62
segment        6.66         8.72      5.07   1.48            1.51
titanic        4.17         3.15      4.11   4.20            1.41
abalone        8.02         2.86      3.78   1.27            1.33
auto_mpg       2.72         1.80      3.15   3.23            1.14
california     10.43        3.48      4.63   4.53            1.36
concrete       2.98         1.80      2.82   1.14            1.05
diamonds       6.19         2.39      2.76   1.05            1.37
wine_quality   8.82         4.79      5.59   1.33            1.36
mnist          3.40         5.40      1.85   1.97            0.96
Geometric mean 5.63         4.20      4.05   1.88            1.34
Worst table    2.72         1.80      1.85   1.05            0.96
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
Default classifier           0.099    4.37            43.9
The same, ``n_jobs=2``       0.060    4.37            72.9
Full tree, entropy           0.123    4.37            35.6
The same, ``n_jobs=2``       0.072    4.37            61.0
Full tree, Gini              0.182    4.65            25.6
Full tree, Gini as a plugin  1.39     4.65            3.3
One xgboost tree, exact      1.96     4.37            2.2
One xgboost tree, hist       2.26     4.37            1.9
Default regressor            0.200    2.72            13.6
Full tree, squared error     0.358    2.72            7.6
CV classifier, 20,000 rows   0.138    26.0            188
``predict``, full tree       0.011    0.014           1.3
===========================  =======  ==============  =============

``python benchmarks/tree_scale.py`` (about 2 minutes) fits 1,000,000 rows. Memory is the most that the
fit holds at once besides X, as a multiple of the size of X.

========================  =======  =============================  ======
Model                     Seconds  Times as long as 100,000 rows  Memory
========================  =======  =============================  ======
Default classifier        1.4      14.9                           1.49
Full tree, entropy        1.9      16.3                           1.56
Default regressor         2.5      12.6                           1.48
Full tree, squared error  4.4      12.2                           2.65
========================  =======  =============================  ======

It also times the first fit and prediction of iris in a new process with an empty home folder:
10 ms, as for scikit-learn's tree.

Sparse input, single rows and threads
-------------------------------------

``python benchmarks/engine_shapes.py`` (about 2 minutes) measures all of this section, on synthetic
data. The sparse matrix has 20,000 rows and 40,000 columns, and stores 0.1% of its cells.

===================  =======  =============================  ==========
Sparse fit           Seconds  Times as fast as scikit-learn  Memory, MB
===================  =======  =============================  ==========
Full tree, depth 50  1.1      3.2                            43
Forest of 3          1.1      1.2                            45
===================  =======  =============================  ==========

On a DataFrame of one row, ``predict`` is this many times as fast as scikit-learn's:

=======  ====  ======  =======
Columns  Tree  Forest  Booster
=======  ====  ======  =======
20       10    56      8
200      10    38      8
2,000    15    24      15
=======  ====  ======  =======

A second thread helps least in a binned booster, whose rounds have steps that run on one.

======================================  =====================  ====================
Fit of 1,000,000 rows                   Seconds on one thread  Times as fast on two
======================================  =====================  ====================
Default tree                            1.4                    1.78
The same, ``max_bins=255``              1.1                    1.69
Booster, 20 rounds of depth 3           6.8                    1.70
The same, ``max_bins=255``              1.3                    1.56
The same, ``max_bins=255`` and depth 6  2.1                    1.55
======================================  =====================  ====================

A stump under ``criterion="absolute_error"`` takes 1.8 seconds on 1,000,000 rows, which is 19 times
as long as on 100,000.
