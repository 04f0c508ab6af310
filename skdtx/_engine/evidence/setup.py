"""The kernels and buffers that the test of a fit needs."""

import numpy as np

from skdtx._core.sample import Sample
from skdtx._engine.compiling import Compiled
from skdtx._engine.evidence import (
    categories,
    classes,
    clustered_categories,
    clusters,
    numbers,
    selection,
)
from skdtx._engine.evidence.cramer import HISTOGRAM_SIZE
from skdtx._engine.evidence.layout import MAX_LISTED, CategorySums, ClusterSums
from skdtx._engine.layout import Workspace

# What the search of a column writes, and threads that share a node must so share.
BY_COLUMN = ("shares",)


def evidence_steps(classify: bool, sample: Sample) -> dict[str, Compiled]:
    """Return the steps that test a cut."""
    if classify:
        quick, full = classes.quick_class_statistic, classes.class_statistic
    else:
        quick, full = numbers.quick_number_statistic, numbers.number_statistic
    return {
        "quick_statistic": quick,
        "statistic": full,
        "choose_cut": selection.choose_cut,
    }


def add_evidence_buffers(work: Workspace, sample: Sample) -> None:
    """Give a thread its room. It serves all samples of these rows and clusters."""
    work.allocate(shares=int(work.table.n_columns) * MAX_LISTED)
    work.histogram = np.zeros(HISTOGRAM_SIZE)
    # Even for few categories, so that a sample compiles all that its table needs.
    if n_categories := len(work.is_left):
        work.by_category = CategorySums.array(n_categories)
        work.table_bound = categories.table_bound
    if sample.clusters is not None:
        work.update(cluster=sample.clusters, n_clusters=sample.clusters.max() + 1)
        work.by_cluster = ClusterSums.array(work.n_clusters)
        work.cluster_bound = clusters.cluster_bound
        work.allocate(node_clusters=int(work.n_clusters) + 1)
        if n_categories:
            n_rows, size = len(sample.y), clustered_categories.PRODUCTS_SIZE
            work.allocate(row_weights=n_rows, row_terms=n_rows, products=size)
            work.clustered_table_bound = clustered_categories.clustered_table_bound
