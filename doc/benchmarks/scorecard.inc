Scorecards
----------

``python benchmarks/scorecard.py DATA`` (about 2 minutes; it needs ``optbinning``) compares
the default ``ScorecardClassifier`` with optbinning 1.0's ``BinningProcess`` at its defaults,
followed by ``LogisticRegression``. AUC is the mean of five folds. Speed is the ratio of the
median processor times of those fits, on one thread; it varies by about a fifth from run to
run on a busy machine.

============== ====== ================ ============
Table          AUC    optbinning's AUC Times faster
============== ====== ================ ============
adult          0.9109 0.9045           6.7
bank_marketing 0.7886 0.7833           5.9
credit_g       0.7901 0.7972           10.7
titanic        0.8479 0.8446           7.2
Mean           0.8344 0.8324
============== ====== ================ ============

The defaults were chosen with these four tables in view, so read the difference in AUC as a
tie.

The next table gives the information value of ``PChanceDiscretizer(monotonic="auto")`` over
that of optbinning's ``"auto_asc_desc"`` bins, each summed over the numeric columns. Both
need 5% of the rows in a bin, and neither tests its cuts (``maxpchance=1.0``).

============== ====== ====== ========
Table          3 bins 5 bins No limit
============== ====== ====== ========
adult          1.002  1.004  1.003
bank_marketing 1.000  1.000  1.000
credit_g       1.000  1.000  1.000
titanic        1.000  1.005  1.005
============== ====== ====== ========

At ``maxpchance=0.05``, this percentage of 2,000 noise columns gets more than one monotone
bin. The standard error is about 0.5.

==== ========== ========== ===============
Rows Event rate ``"auto"`` ``"ascending"``
==== ========== ========== ===============
500  50%        3.75       2.40
2000 5%         4.65       2.25
==== ========== ========== ===============
