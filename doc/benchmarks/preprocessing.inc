Binning speed
-------------

``python benchmarks/preprocessing_speed.py`` (about 2 minutes; it needs ``optbinning``) fits
100,000 rows of 20 columns on one thread. The peers, a scikit-learn stump and optbinning
1.0, are fitted once for each column. The table says how many times faster skdtx is, in CPU
time on a shared machine.

=========== ================== ======= =======
Transformer Peer               Classes Numbers
=========== ================== ======= =======
Binarizer   Stumps             3.8     2.4
Binarizer   optbinning, 2 bins 23      16
Trinarizer  optbinning, 3 bins 8.6     8.5
=========== ================== ======= =======

It also gives the factor by which the time grows for ten times the rows, with classes /
numbers as the target:

=========== ========= ========== ============
Transformer To 10,000 To 100,000 To 1,000,000
=========== ========= ========== ============
Binarizer   1.2 / 1.4 3.3 / 3.7  9.5 / 10.4
Trinarizer  1.4 / 1.6 2.7 / 2.6  7.0 / 8.3
Discretizer 1.8 / 1.6 3.9 / 4.3  8.5 / 11.3
Collapser   1.4 / 1.2 3.9 / 5.1  11.9 / 9.3
=========== ========= ========== ============
