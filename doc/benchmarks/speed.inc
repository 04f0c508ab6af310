Speed on real tables
--------------------

``python benchmarks/real_speed.py DATA`` (about 4 minutes; it needs ``lightgbm``) says how many times
as fast as a peer skdtx fits, on one thread and after compiling. Both start from the raw DataFrame,
whose text columns the peer gets as integer codes. Of MNIST, 10,000 rows are used.

- The peer of both trees is scikit-learn 1.9's unpruned tree, with the same criterion. A full tree
  has ``maxpchance=1, select_by="criterion"``.
- The forest has 30 trees, as does its peer, scikit-learn's random forest.
- The booster has ``max_bins=255``, and its peer is LightGBM 4.7. Both grow 100 rounds of depth 5, or
  20 rounds if there are more than two classes.

============== ============ ========= ====== =======
Table          Default tree Full tree Forest Booster
============== ============ ========= ====== =======
adult          17.77        9.85      2.53   0.99
bank_marketing 12.79        5.78      2.31   1.29
breast_w       2.27         2.10      5.20   0.85
car            3.14         3.03      3.90   1.39
credit_g       4.66         2.61      2.68   0.83
house_votes    2.27         2.37      4.85   0.96
hypothyroid    2.80         2.93      4.66   1.22
ionosphere     4.58         4.39      5.52   1.24
letter         4.36         6.66      3.03   0.99
mammography    10.62        7.94      4.63   1.76
mushroom       2.77         3.25      5.99   1.15
phoneme        7.20         7.39      5.04   1.76
segment        4.68         6.41      5.02   1.33
titanic        3.28         2.34      3.62   1.36
abalone        5.40         2.73      3.11   1.32
auto_mpg       1.74         1.31      2.50   0.75
california     12.17        3.35      3.83   1.15
concrete       2.38         1.79      2.35   0.96
diamonds       6.82         1.95      2.22   0.92
wine_quality   7.16         4.87      4.96   1.20
mnist          4.33         3.84      1.24   0.95
Geometric mean 4.77         3.58      3.51   1.13
Worst table    1.74         1.31      1.24   0.75
============== ============ ========= ====== =======

``python benchmarks/binned_accuracy.py DATA`` (under a minute) shows what the bins cost the booster.
On the 14 tables that have a column of more than 255 values, its mean five-fold score is 84.00 points
with them and 83.95 without. The largest loss on a table is 0.16 points.
