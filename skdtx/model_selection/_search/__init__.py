"""The parts of HyperoptSearchCV.

A *candidate* is a dict of parameter values, as the user sees it. A *draw* is the same
point as hyperopt sees it: a number for each active label. A *trial* is a candidate
with its results on every fold.

``nodes``, ``space`` and ``proposer`` import hyperopt, so ``fit`` imports them late.
"""
