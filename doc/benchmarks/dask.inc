.. _dask_benchmark:

Trees on Dask
-------------

``python benchmarks/dask_scale.py`` fits a tree of depth 8 with ``max_bins=255`` to 5,000,000 rows of
20 synthetic columns, in Parquet files of 500,000 rows. It starts two workers of one thread and 2 GB
each. The peer is one tree of ``xgboost.dask``, of the same depth and bins. Those times are medians of
three runs, and the scores of the two on new rows differ by at most 0.004. ``--rows 50000000 --alone``,
which needs 9 GB of disk, gives the last three columns.

========== ============== ======= =============== ============= ===============
Model      5,000,000 rows xgboost 50,000,000 rows Client's peak A worker's peak
========== ============== ======= =============== ============= ===============
Classifier 8.1 s          16.0 s  70 s            0.33 GB       1.4 GB
Regressor  13.1 s         16.3 s  129 s           0.61 GB       1.8 GB
========== ============== ======= =============== ============= ===============
