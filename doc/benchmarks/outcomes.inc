Survival
--------

``python benchmarks/outcomes.py DATA`` (under a minute) gives the default survival tree's mean
Harrell's C and mean leaves over five folds. ctree's, on the same folds, are read from
``baselines_outcomes.csv`` in ``DATA``. The time is relative to that of the default regressor,
fitted to the same columns and the times.

======= ===== ========= ====== ============== ====
Table   C     ctree's C Leaves ctree's leaves Time
======= ===== ========= ====== ============== ====
flchain 0.786 0.787     18.8   20.6           14
gbsg2   0.641 0.645     4.2    4.2            9
pbc     0.758 0.766     5.2    6.0            7
Mean    0.729 0.733     9.4    10.3
======= ===== ========= ====== ============== ====

The difference in mean C is about as large as another draw of the folds makes. With late entry,
the Kaplan–Meier curves equal statsmodels' to 1e-15.

The same command gives the percentage of nodes with nothing to find that are split at
``maxpchance=0.05``, in 500 tables of 500 rows and ten numeric and categorical columns.

============================================== ============
Target                                         False splits
============================================== ============
10%, 50% or 90% censored                       1.8 to 2.0
Only five distinct times                       2.2
A column sets the follow-up, or the entry      2.6, 2.0
The same two, in the nodes below a true split  2.8, 2.4
============================================== ============

Treatment effects
-----------------

``python benchmarks/effects.py DATA`` (about 7 minutes) fits the default effect tree to 100 draws of
each case, so a percentage near 5 or 95 has a standard error of about 2. Unless a case says
otherwise, it has 600 rows and ten columns, three of which predict the response. "Covered" is the
percentage of the leaves' 95% intervals that hold the true effect.

============================================================= ============ =========
The effect is constant                                        False splits Covered
============================================================= ============ =========
Randomised: 10%, 50% or 90% treated                           0 to 2       97 to 98
Stratified, or confounded by a column, a step or a wave       1 to 4       95 to 99
Confounded, 10,000 rows                                       1            89
Confounded by a square and an interaction, 2,000 rows         1            90
Skewed, uneven noise; weights                                 0, 1         99, 99
A rare response, 10% to 90% treated, 2,000 rows               0 to 3       94 to 99
60 clusters, treated by row or whole                          0            96, 94
2,000 rows of five real tables, 10% to 90% treated (15 cases) 0 to 3       90 to 99
The same, confounded (5 cases)                                0 to 2       93 to 100
============================================================= ============ =========

More ``--runs`` put low cases at 93%, with a standard error of about 1: 92.9 for 10,000 rows (500),
93.1 for the square and the interaction (400), and 93.1 for bank_marketing, half treated (600).

======================================================= ===== =============== =========
The effect has one step, in standard deviations         Found A further split Covered
======================================================= ===== =============== =========
0.8                                                     96    4               100
0.8, in a column that predicts the response             91    2               100
0.8, in three of six categories                         89    2               100
2: randomised, confounded, with weights, with clusters  100   0 to 5          100
======================================================= ===== =============== =========

On 100,000 rows of 20 columns, a fit takes 0.3 to 0.45 times as long as the default booster's.

``--parts econml --runs 40`` (about 7 minutes; it needs ``econml``) fits EconML 0.17's default
``CausalForestDML`` to the same draws, and has ``SingleTreeCateInterpreter`` make one split. That has
no test, and always splits. So a subgroup counts only if the two leaves' intervals are apart, which
is our rule, and a strict one. The error is the root mean square, over the rows' true effects.

==================================== ================= ======== ===== ========
The effect                           Subgroup found, % EconML's Error EconML's
==================================== ================= ======== ===== ========
Constant, randomised                 2.5               0        0.082 0.092
Constant, confounded                 2.5               0        0.091 0.100
A step of 0.8                        100               0        0.188 0.238
The same, in a predictive column     90                0        0.229 0.231
In three of six categories           92.5              0        0.193 0.398
==================================== ================= ======== ===== ========
