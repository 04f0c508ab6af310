Inspection
----------

``python benchmarks/inspection.py DATA`` (about a minute) measures how often a 95% interval of
``node_table`` holds a leaf's true value. Each run fits a tree on 1,000 simulated rows, and gives
``node_table`` 1,000 new ones. The true values come from 60,000 more. Clusters are of uneven size,
and share one column and 36% of the noise's variance. Random weights are log-normal. Each figure is
a mean over six targets, with 30 runs of each: two classes, a rare class, a number, a skewed number,
a count and, for training rows, a median.

========================= ============= ========
Rows                      Training rows New rows
========================= ============= ========
Independent               99%           95%
A column of 30 categories 100%          96%
Random weights            100%          96%
Weights by target         99%           96%
200 clusters              100%          97%
50 clusters               100%          95%
50 clusters, and weights  100%          94%
``maxpchance=0.5``        99%           95%
========================= ============= ========

The lowest figure of one target on new rows is 90%, for counts with weights by target and for a rare
class with 50 clusters and weights; so few runs leave it uncertain by several points. A leaf that
gets one new row, or rows of one cluster, has no interval and is not counted: 3% of the leaves at
``maxpchance=0.5``, and otherwise almost none.

The same command adds a column of noise to ``credit_g`` and fits a default forest, 100 times.
The column's ``oob_importance`` averages -0.0001 ± 0.0002 of accuracy. It is within two
``importances_se`` of 0 in 96 runs.
