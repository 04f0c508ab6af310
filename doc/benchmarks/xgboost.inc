xgboost on MNIST
----------------

``python benchmarks/xgboost_mnist.py DATA`` (about 4 minutes) splits the 70,000 digits
75/25 at random, and boosts for 10 rounds without early stopping. These figures are from
xgboost 3.2.0 on one thread.

With balanced class weights and a rate of ``0.5 * 0.95**round``, test accuracy is 0.9394
and macro F1 is 0.9391. The script also prints the confusion matrix and each digit's F1.

With ``colsample_bytree=0.7, learning_rate=0.4825, gamma=0.5067, max_depth=10,
min_child_weight=2, subsample=0.9``:

============================== ========== ===========
Model                          Test error CPU seconds
============================== ========== ===========
``EarlyStoppingXGBClassifier`` 0.0437     46
``xgboost.train``              0.0437     44
============================== ========== ===========

On 6,000 of the training rows, in three folds, ``boosting_cv`` gives those parameters a
test error that falls from 0.220 ± 0.003 after one round to 0.090 ± 0.004 after ten.

A 30-trial search of ``xgboost_space()`` runs on 3,000 of the training rows, in three
folds, with ``max_bin=16``. Both models are then fitted to those 3,000 rows.

========== =========== =============
Parameters CV accuracy Test accuracy
========== =========== =============
Default    0.869       0.886
Searched   0.887       0.901
========== =========== =============
