Inspection
----------

``python benchmarks/inspection.py DATA`` (about 4 minutes) measures how often a 95% interval
of ``node_table`` holds a leaf's true rate. Each of 300 runs fits a tree with
``min_samples_leaf=20`` on 1,000 simulated rows, and gives ``node_table`` 1,000 new ones. The
true rates come from 100,000 more. Clusters are of uneven size, and share one column and 36%
of the noise's variance. Random weights are log-normal.

======================== ============= ======== ============= ========
Rows                     Two classes            A number
------------------------ ---------------------- ----------------------
..                       Training rows New rows Training rows New rows
======================== ============= ======== ============= ========
Independent              69.9%         94.9%    77.0%         94.8%
Random weights           71.0%         94.9%    79.1%         94.4%
Weights by target        77.5%         95.0%    74.2%         94.3%
200 clusters             63.8%         96.0%    68.3%         94.7%
50 clusters              51.0%         95.9%    51.9%         94.8%
50 clusters, and weights 54.9%         95.5%    55.2%         94.5%
======================== ============= ======== ============= ========

With 50 clusters, 2 to 7% of the leaves get new rows from at most one cluster. They have no
interval, and are not counted.

The same command adds a column of noise to ``credit_g`` and fits a default forest, 100 times.
The column's ``oob_importance`` averages -0.0001 ± 0.0002 of accuracy. It is within two
``importances_se`` of 0 in 96 runs, and within two standard errors taken over the trees alone
in 90. Its median rank among the 21 columns is 20th, and 3rd by ``feature_importances_``.
