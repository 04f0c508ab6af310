Binning speed
-------------

``python benchmarks/preprocessing_speed.py`` (under a minute; it needs ``optbinning``) fits
100,000 synthetic rows of 20 columns on one thread. The peers, a scikit-learn stump and
optbinning 1.0, are fitted once for each column. The table says how many times faster skdtx is.

=========== ================== ======= =======
Transformer Peer               Classes Numbers
=========== ================== ======= =======
Binarizer   Stumps             5.6     2.8
Binarizer   optbinning, 2 bins 25      22
Trinarizer  optbinning, 3 bins 9.2     8.7
=========== ================== ======= =======

Binning noise
-------------

``python benchmarks/noise_binning.py DATA`` (about 3 minutes) puts default transformers before a
default tree. The table gives the percentage of 200 runs in which the tree splits 500 rows of
noise or a real table with a shuffled target, or splits one true step further. The standard error
is about 1.5.

=================== ========= ========== =========== ========= ===================== ========
Table               Binarizer Trinarizer Discretizer Collapser Collapser, trinarizer All four
=================== ========= ========== =========== ========= ===================== ========
10 normal columns   5.5       4.5        5.5         5.5       4.5                   5.5
All text            3.0       3.0        3.0         3.0       3.0                   3.0
Mixed, 20% missing  4.5       4.5        4.5         6.0       5.5                   7.0
breast_w, shuffled  5.5       5.5        5.5         7.0       5.5                   2.0
credit_g, shuffled  2.5       2.5        2.5         2.5       0.0                   0.0
titanic, shuffled   5.0       5.0        5.0         6.0       3.0                   1.0
A step, 1 column    0.0       3.5        4.5         7.0       3.5                   0.0
A step, 10 columns  4.5       3.5        6.0         6.0       3.5                   4.5
=================== ========= ========== =========== ========= ===================== ========

Beside the textbook cuts and uncorrected tests, mean accuracy on 14 real tables changes by between
-0.0012 (collapser) and +0.0018 (trinarizer). The worst case is the collapser on car, -0.016.

``python benchmarks/preprocessing_noise.py`` (about 6 minutes) gives the percentage of 2,000
noise columns that keep more than one bin at ``maxpchance=0.05``, before Holm's correction.
Twenty columns share each draw of the target, and the standard error is about 0.5. The
collapser sees a continuous column as ten categories, and has no limit on the size of a bin.

==== ========== =========== =============== ========= ========== =========== =========
Rows Target     Column      With            Binarizer Trinarizer Discretizer Collapser
==== ========== =========== =============== ========= ========== =========== =========
500  balanced   continuous                  4.20      2.85       4.20        2.15
40   balanced   continuous                  4.20      3.00       4.20        3.75
5000 balanced   continuous                  4.20      2.90       4.20        2.65
500  balanced   2 values                    4.85      4.85       4.85        4.85
500  balanced   5 values                    4.90      4.70       4.90        4.90
500  balanced   50 values                   4.45      3.60       4.45        4.55
500  balanced   long tail                   4.20      3.25       4.20        3.75
500  balanced   30% missing                 4.90      2.80       4.90        2.95
500  balanced   continuous  uneven weights  1.20      0.55       1.20        0.95
500  balanced   continuous  weights of 0.05 4.20      2.85       4.20        2.15
500  balanced   continuous  bins of 10%     4.70      3.10       4.70        2.15
500  balanced   continuous  bins of 30%     5.30      4.50       5.30        2.15
500  5% class   continuous                  3.70      2.60       3.70        1.55
500  1% class   continuous                  1.75      1.50       1.75        0.60
500  10 classes continuous                  2.95      1.85       2.95        2.20
40   10 classes 5 values                    1.85      0.70       1.85        0.90
500  normal     continuous                  3.25      2.25       3.25        1.75
40   normal     continuous                  3.30      1.80       3.30        4.30
500  normal     continuous  uneven weights  1.05      0.45       1.05        0.90
500  log-normal continuous                  1.60      0.90       1.60        0.75
500  log-normal 50 values                   1.40      1.10       1.40        3.80
500  90% zeros  continuous                  1.50      1.05       1.50        0.40
==== ========== =========== =============== ========= ========== =========== =========
