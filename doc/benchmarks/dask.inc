.. _dask_benchmark:

Trees on Dask
-------------

``python benchmarks/dask_scale.py`` (about 7 minutes, and 9 GB of disk) fits a tree of depth 8 with
``max_bins=255`` to Parquet files of 500,000 rows and 20 synthetic columns. It starts two workers of
one thread and 2 GB each. The peer is one tree of ``xgboost.dask``, of the same depth and bins, on the
smaller table. Its times and ours there are medians of three fits. The scores of the two on new rows
differ by at most 0.004.

========== ============== ======= =============== ============= ===============
Model      5,000,000 rows xgboost 50,000,000 rows Client's peak A worker's peak
========== ============== ======= =============== ============= ===============
Classifier 8.1 s          16.0 s  70 s            0.33 GB       1.4 GB
Regressor  13.1 s         16.3 s  129 s           0.61 GB       1.8 GB
========== ============== ======= =============== ============= ===============

A fit makes ten passes. The first two read the files, and the others read the bins that the workers
keep. The table gives the cost of each on 50,000,000 rows. *Sums* is the size of the result that
reaches the client, and *sent* is all that the workers sent.

======= ============= ======== ======== ============ ======== ========
Pass    Classifier, s Sums, MB Sent, MB Regressor, s Sums, MB Sent, MB
======= ============= ======== ======== ============ ======== ========
Survey  27.9          5.24     299      24.6         5.51     385
Depth 0 27.6          0.04     57       23.8         0.65     83
Depth 1 1.4           0.04     35       3.5          1.31     102
Depth 2 1.4           0.08     4        4.0          2.61     126
Depth 3 1.4           0.16     8        4.3          5.22     277
Depth 4 1.7           0.33     26       4.3          10.4     554
Depth 5 1.8           0.65     35       5.9          20.9     1,044
Depth 6 2.2           1.31     67       9.7          41.8     2,228
Depth 7 2.4           2.61     112      42.0         83.6     4,429
Leaves  1.8           0.26     13       6.8          8.36     449
======= ============= ======== ======== ============ ======== ========

**An estimate, not a measurement:** a billion rows on 50 such workers would take about 4 minutes and
send 21 GB for the classifier, and about 7 minutes and 360 GB for the regressor. It assumes that the
workers share their time evenly, that each file's sums cross a link of 1 Gbit/s once, and that all the
client's time grows with the number of files. The client and its scheduler are then 70 to 80% of the
time, so larger partitions would help more than further workers.
