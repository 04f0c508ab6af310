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

Binning noise
-------------

``python benchmarks/preprocessing_noise.py`` (about 10 minutes) gives the percentage of 2,000
noise columns that keep more than one bin at ``maxpchance=0.05``. Twenty columns share each
draw of the target, and the standard error is about 0.5. The collapser sees a continuous
column as ten categories, and has no limit on the size of a bin.

==== ========== =========== =============== ========= ========== =========== =========
Rows Target     Column      With            Binarizer Trinarizer Discretizer Collapser
==== ========== =========== =============== ========= ========== =========== =========
500  balanced   continuous                  4.35      2.85       4.35        1.60
40   balanced   continuous                  5.00      3.20       5.00        2.70
5000 balanced   continuous                  4.20      2.90       4.20        2.00
500  balanced   2 values                    4.85      4.85       4.85        4.85
500  balanced   5 values                    5.15      4.90       5.15        4.40
500  balanced   50 values                   4.75      3.65       4.75        0.00
500  balanced   long tail                   4.20      3.25       4.20        0.15
500  balanced   30% missing                 4.90      2.85       4.90        2.20
500  balanced   continuous  uneven weights  1.20      0.55       1.20        0.65
500  balanced   continuous  weights of 0.05 4.35      2.85       4.35        1.60
500  balanced   continuous  bins of 10%     5.00      3.15       5.00        1.60
500  balanced   continuous  bins of 30%     6.15      4.85       6.15        1.60
500  5% class   continuous                  3.80      2.75       3.80        1.20
500  1% class   continuous                  2.30      1.50       2.30        0.10
500  10 classes continuous                  3.00      1.85       3.00        1.60
40   10 classes 5 values                    3.25      1.80       3.25        1.70
500  normal     continuous                  3.65      2.35       3.65        1.35
40   normal     continuous                  3.15      1.50       3.15        3.05
500  normal     continuous  uneven weights  0.95      0.45       0.95        0.50
500  log-normal continuous                  1.20      0.55       1.20        0.40
500  log-normal 50 values                   1.05      0.30       1.05        0.00
500  90% zeros  continuous                  0.85      0.45       0.85        0.30
==== ========== =========== =============== ========= ========== =========== =========
