"""Fit a tree estimator on a Dask DataFrame, by its public parameters."""

from typing import Any

import numpy as np

from skdtx._data.monotonic import constrained_columns
from skdtx._data.sample import Sample
from skdtx._data.schema import Schema
from skdtx._engine import Growth, usual_name
from skdtx._fit.dask.levels import Levels
from skdtx._fit.dask.partitions import Partitions, refuse
from skdtx._fit.dask.ranked import Coding, Scale, rank_partitions
from skdtx._fit.dask.survey import Questions, declare_columns, take_survey
from skdtx._fit.fitter import draw_seed
from skdtx._fit.full_tree import FullTree
from skdtx._fit.settings import TreeSettings
from skdtx._tree.pruner import Pruner, resolve_pruner

_SKETCH_ROOM = 2**14  # up to so many distinct values, bins are just those in memory


def grow_on_partitions(
    estimator: Any, X: Any, y: Any, sample_weight: Any, exposure: Any
) -> tuple[FullTree, np.ndarray | None]:
    """Return all that the estimator's ``maxpchance`` could keep, and the classes.

    The columns are noted on the estimator.
    """
    settings = TreeSettings.of(estimator)
    target = settings.target
    target.check_exposure(exposure)
    partitions = Partitions.of(
        X, y, estimator.verbose, sample_weight=sample_weight, exposure=exposure
    )
    declared = declare_columns(estimator, X)
    pruner = None if settings.pruner is None else resolve_pruner(settings.pruner)
    _check(settings, declared, pruner)

    asked = Questions(
        settings.categorical_features,
        settings.weight_kind,
        target.read_part,
        max(settings.max_bins or 0, _SKETCH_ROOM),
        ordered=constrained_columns(settings),
    )
    survey = take_survey(partitions, asked)
    _check(settings, survey.schema, pruner)  # now that the objects' kinds are known
    estimator.weight_kind_ = None
    if sample_weight is not None:
        estimator.weight_kind_ = "frequency" if survey.counted else "importance"
    summing = survey.summing(target)
    scales = [
        Scale.of(j, survey.schema[j], sketch, settings.max_bins)
        for j, sketch in enumerate(survey.sized_sketches)
    ]
    coding = Coding.of(survey, scales, summing)
    ranked = rank_partitions(partitions, coding, survey).kept()
    levels = Levels(ranked, coding, survey)

    sample = levels.root().of_column(0)[1]
    rules = settings.rules(survey.schema, survey.size)
    target.check_training(sample)
    if rules.monotonic:
        target.check_monotonic(sample)
    draws = rules.max_features != len(scales)
    seed = draw_seed(settings.random_state) if draws else None
    tree = levels.grow(target, rules, _class_factors(settings, sample), seed)
    if survey.exposed:
        total_exposure = tree.weighted_n_node_samples[0]
        estimator.mean_exposure_ = float(total_exposure / survey.weight)
        sample = sample.but(mean_exposure=estimator.mean_exposure_)
    tree = settings.within_limits(target.with_values(tree, sample))
    finish = settings.prune_direction, settings.shrinkage, rules.monotonic
    growth = Growth(tree, np.empty(0, np.int32))
    rows = pruner and target.rows_of_leaves(tree)
    return FullTree(growth, *finish, pruner, rows), summing.classes


def _check(settings: TreeSettings, schema: Schema, pruner: Pruner | None) -> None:
    """Raise all that can be known to be wrong before a row is read."""
    rules = settings.rules(schema, 1.0)
    of_medians = usual_name(rules.criterion) == "absolute_error"
    holds_out = pruner and type(pruner).hold_out is not Pruner.hold_out
    named = f"A pruner that holds rows out, as {type(pruner).__name__} does,"
    asked = {"criterion='absolute_error'": of_medians, "lookahead": rules.lookahead}
    refuse(asked | {named: holds_out})
    for column in schema if settings.max_bins is None else ():
        if column.kind not in ("nominal", "ordinal"):
            raise ValueError(
                f"On a Dask DataFrame, the {column.kind}s of column {column.name!r} "
                "are counted in bins, so max_bins must be set. 255 suits most tables."
            )


def _class_factors(settings: TreeSettings, sample: Sample) -> np.ndarray:
    totals = np.bincount(sample.strata, sample.weight)
    classes = Sample(np.arange(len(totals)), totals, totals, sample.classes)
    return classes.class_weighted(settings.class_weight).weight / totals
