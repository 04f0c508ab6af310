Parameter search
----------------

``python benchmarks/search_quality.py DATA`` (about 6 minutes; it needs ``optuna``) gives the best
cross-validated score after 50 trials, as a mean over 10 seeds. Each search tunes six
parameters of a 20-round xgboost model, over the same distributions and the same three
folds. Higher is better. The lead is over ``RandomizedSearchCV``, with its standard error.
``HyperoptSearchCV``'s TPE settings were chosen on other tables.

======== ========= ======= ======= ======= =============== =========
Table    Score     skdtx   Random  Optuna  Lead            Seeds won
======== ========= ======= ======= ======= =============== =========
breast_w -log loss -0.1000 -0.1042 -0.1010 0.0042 ± 0.0012 9 of 10
credit_g -log loss -0.4884 -0.4976 -0.4877 0.0092 ± 0.0018 10 of 10
titanic  -log loss -0.4297 -0.4351 -0.4280 0.0054 ± 0.0013 8 of 10
auto_mpg R²        0.8623  0.8581  0.8649  0.0042 ± 0.0013 8 of 10
concrete R²        0.9026  0.8961  0.9042  0.0065 ± 0.0020 9 of 10
======== ========= ======= ======= ======= =============== =========

Optuna 5.1's TPE, run one trial at a time, is slightly ahead on four of the five tables.

``python benchmarks/noise_ensembles.py DATA`` also scores 100 subjects of five like rows, whose
labels are random, so that 0.5 is the true accuracy. These are means of 10 runs.

============================== ================ =============
Accuracy by                    Without clusters With clusters
============================== ================ =============
``HyperoptSearchCV``           0.99             0.49
``OOBGridSearch``              0.98             0.49
``boosting_cv``                1.00             0.50
A forest's ``oob_score_``      0.98             0.47
Early stopping's held-out rows 0.75             0.41
============================== ================ =============

On 200 rows of 100 noise columns, ``OOBGridSearch`` gives an AUC of 0.51 after
``SupervisedBinarizer(maxpchance=1.0)``, and 0.53 after ``SelectKBest``.
