Trees on noise
--------------

``python benchmarks/promise.py --jobs 2`` (about 15 minutes) gives the percentage of 2,000
tables of pure noise whose root splits at ``maxpchance=0.05``. The standard error is about
0.5. The first four targets are classes: two even ones, a rare one of 5% or 1%, and ten
even ones. The last four are numbers. Tied columns have five values.

==== ======= ============================= ==== ==== ==== ==== ====== ========== ========= ======
Rows Columns Kind                          Even 5%   1%   Ten  Normal Log-normal 90% zeros 0 or 1
==== ======= ============================= ==== ==== ==== ==== ====== ========== ========= ======
40   10      continuous                    3.90 0.00 0.00 0.30 1.55   0.55       0.35      3.95
200  10      continuous                    4.75 3.50 1.10 1.80 3.60   0.85       0.35      2.60
1000 10      continuous                    5.00 4.00 2.00 2.90 4.05   0.45       0.80      3.65
5000 10      continuous                    4.05 3.15 2.80 3.05 3.90   0.60       0.80      3.75
40   1       continuous                    3.70 2.85 0.00 0.85 3.45   1.05       0.80      3.75
1000 1       continuous                    5.15 3.45 2.75 2.25 4.00   0.75       0.80      3.80
40   100     continuous                    4.05 0.00 0.00 0.00 0.65   0.10       0.15      3.85
500  100     continuous                    3.50 4.00 1.75 1.85 3.70   0.20       0.30      2.45
40   1       tied                          3.85 2.50 0.10 2.30 3.85   2.15       1.30      4.60
40   10      tied                          5.70 0.10 0.00 0.80 3.35   1.00       0.95      5.75
500  5       tied                          4.35 4.10 2.95 3.45 4.85   1.60       2.35      5.00
40   1       binary                        4.40 0.05 0.00 4.50 5.55   2.75       1.35      4.45
40   10      binary                        5.20 0.00 0.00 2.75 3.85   0.85       0.15      6.20
500  5       binary                        5.10 5.20 0.15 4.95 5.05   2.50       2.85      5.45
40   1       30% missing                   3.75 1.80 0.00 1.05 2.10   1.15       0.75      4.40
40   10      30% missing                   3.75 0.00 0.00 0.30 1.55   0.25       0.35      4.55
500  5       30% missing                   4.35 3.15 1.05 2.05 4.20   0.75       0.50      2.95
40   1       5 levels                      3.60 0.30 0.00 1.45 3.95   1.55       1.40      4.55
40   10      5 levels                      2.35 0.00 0.00 0.60 2.70   0.45       0.30      5.50
500  5       5 levels                      5.60 3.50 0.85 3.65 4.25   1.10       1.20      5.55
40   1       50 levels                     0.25 0.00 0.00 0.00 0.00   0.00       0.00      2.50
40   10      50 levels                     0.40 0.00 0.00 0.00 0.00   0.00       0.00      2.70
500  5       50 levels                     0.00 0.00 0.00 0.00 0.00   0.00       0.00      0.00
40   1       unique text                   0.00 0.00 0.00 0.00 0.00   0.00       0.00      0.00
40   10      unique text                   0.00 0.00 0.00 0.00 0.00   0.00       0.00      0.00
500  5       unique text                   0.00 0.00 0.00 0.00 0.00   0.00       0.00      0.00
40   10      continuous, class weights     3.75 0.00 0.00 0.40
1000 10      continuous, class weights     4.60 3.20 2.25 1.90
40   10      continuous, uneven weights    0.45 0.00 0.00 0.00 0.00   0.00       0.00      0.55
1000 10      continuous, uneven weights    0.95 2.30 1.75 0.20 0.55   0.00       0.00      0.40
40   10      continuous, weights by column 2.20 0.00 0.00 0.05 0.05   0.05       0.05      0.20
1000 10      continuous, weights by column 1.60 5.65 4.30 1.55 0.65   0.00       0.05      1.15
==== ======= ============================= ==== ==== ==== ==== ====== ========== ========= ======

The test is cautious with rare classes in small tables, skewed targets, uneven weights and
columns of many categories.
