.. _memory_benchmark:

Memory
------

``python benchmarks/memory.py`` (about 2 minutes) gives the most bytes that a classifier's fit holds
on one thread, besides X itself, on 100,000 synthetic rows. The first three columns are for each cell
of an array, or each stored cell of a sparse matrix.

======= ========== ========== ====== =====================
Model   Continuous Few values Sparse For each row, at most
======= ========== ========== ====== =====================
Tree    8          1          36     90
CV tree 16         3          36     135
Forest  12         2          36     140
Booster 9          10         44     200
======= ========== ========== ====== =====================

An X that is not float64 takes 8 more for each cell. A node of the model takes 74, and 8 for each class,
or 16 if the tree is shrunken.
