.. _dask_benchmark:

Trees on Dask
-------------

``python benchmarks/dask_scale.py`` fits a tree of depth 8 with ``max_bins=255`` to 5,000,000 rows of
20 synthetic columns, in Parquet files of 500,000 rows, on two workers of one thread each. The peer is
one tree of ``xgboost.dask``, of the same depth and bins. The scores of the two on new rows differ by
about 0.001. ``--rows 50000000 --alone`` (about 5 minutes) limits each worker to 2 GB, needs 9 GB of
disk, and gives the last three columns.

========== ============== ======= =============== ============= ===============
Model      5,000,000 rows xgboost 50,000,000 rows Client's peak A worker's peak
========== ============== ======= =============== ============= ===============
Classifier 8.0 s          12.6 s  93 s            0.29 GB       1.1 GB
Regressor  11.3 s         15.3 s  125 s           0.49 GB       1.8 GB
========== ============== ======= =============== ============= ===============
