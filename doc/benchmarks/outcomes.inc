Survival and uplift
-------------------

``python benchmarks/outcomes.py DATA`` (under 2 minutes) gives the default survival tree's mean
Harrell's C and mean leaves over five folds. ctree's, on the same folds, are read from
``baselines_outcomes.csv`` in ``DATA``. The time is relative to that of the default regressor,
fitted to the same columns and the times.

======= ===== ========= ====== ============== ====
Table   C     ctree's C Leaves ctree's leaves Time
======= ===== ========= ====== ============== ====
flchain 0.785 0.787     21.0   20.6           2.6
gbsg2   0.642 0.645     4.4    4.2            2.0
pbc     0.757 0.766     5.2    6.0            1.9
Mean    0.728 0.733     10.2   10.3
======= ===== ========= ====== ============== ====

The difference in mean C is about as large as another draw of the folds makes. The Kaplan–Meier
curves equal SciPy's to 1e-15.

The same command gives the percentage of 2,000 tables whose root splits at ``maxpchance=0.05``. Each
has 500 rows and ten numeric and categorical columns. In the uplift trials, the treatment has the
same effect for all.

========================================================= ============
Target                                                    False splits
========================================================= ============
Survival, 10% censored                                    2.80
Survival, 50% censored                                    3.20
Survival, 90% censored                                    3.10
The same three, with only five distinct times             3.15 to 3.80
Survival, where the follow-up depends on a column         3.60
Uplift, 50% treated                                       2.65
Uplift, 50% treated, where a column predicts the response 2.35
Uplift, 20% treated, where a column predicts the response 5.20
Uplift of a rare binary response                          1.75
The same, where a column predicts the response            2.20
========================================================= ============

If the effect doubles in half of the rows, the uplift tree finds that in 96% of the tables.

Counts and several outputs
--------------------------

``python benchmarks/tree_counts.py DATA`` (under a minute) gives the mean five-fold D² of Poisson
deviance, with ``criterion="poisson"``. The peer is scikit-learn's tree with a cross-validated
``ccp_alpha``, from ``baselines_outcomes.csv``.

============== ======= ===== =================== ============
Table          Default CV    CV, ``shrinkage=4`` scikit-learn
============== ======= ===== =================== ============
doctor_visits  0.245   0.246 0.250               0.235
singapore_auto 0.017   0.017 0.023               0.014
============== ======= ===== =================== ============

It also gives the percentage of 2,000 noise tables, of 500 rows and ten columns, that get a split.
Uneven exposure makes the test very conservative, as uneven weights do.

===================================================== ============
Counts                                                False splits
===================================================== ============
Poisson                                               3.60
Overdispersed                                         2.10
95% zeros                                             2.60
Uneven exposure                                       0.00
All three                                             0.35
Overdispersed, where the exposure depends on a column 0.40
===================================================== ============

``python benchmarks/tree_outputs.py`` (about a minute) does the same for five outputs, which are
numbers or classes with a correlation of 0.3 or 0.9. Between 0.9% and 2.8% of the tables get a split.
