Exports
-------

``python benchmarks/export_agreement.py DATA`` (about a minute) fits a tree, a forest, the
boosters, a binned linear model and, for two classes, a scorecard to at most 2,000 rows of each
of the 20 tables: 104 small models. It runs each on 200 rows, with missing cells, unseen
categories and values on the tree's thresholds, in SQLite, DuckDB, PostgreSQL, MariaDB and
onnxruntime. No label differs from ``predict`` in any of them. The largest difference in the last
class's probability, or in a number relative to the largest prediction, is 2.4e-13.

.. _sql_benchmark:

Large models in SQL
-------------------

``python benchmarks/export_size.py DATA`` times one query of ``adult``, for a probability, under each
database's default settings. For 100 rows, nearly all of that time goes into reading the expression.

==================================== ====== ====== ====== ========== =======
Model                                Rows   SQL    SQLite PostgreSQL DuckDB
==================================== ====== ====== ====== ========== =======
Default booster, 4,000 leaves        100    0.4 MB 0.09 s 0.19 s     3.6 s
The same                             12,000 0.4 MB 1.5 s  1.8 s      Not run
Unpruned forest of 10, 23,000 leaves 100    2 MB   0.8 s  0.8 s      16 s
==================================== ====== ====== ====== ========== =======

SHAP values
-----------

``python benchmarks/shap_speed.py DATA`` (under a minute) explains 100 rows with a forest of 10
trees, on the numeric columns and one thread. shap 0.51's ``TreeExplainer`` gets the same forest
from ``to_sklearn``, and is timed without its set-up. The values agree to 1e-14 of the largest.
``shap_values`` is this many times as fast:

========== ======= ========
Table      Depth 6 Unpruned
========== ======= ========
breast_w   2.8     2.8
letter     2.5     4.0
phoneme    3.7     14
california 3.4     20
concrete   5.1     20
========== ======= ========
