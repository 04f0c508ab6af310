"""Each column of a Dask DataFrame by itself, as a few heavy rows."""

import numpy as np

from skdtx._data.sample import Sample
from skdtx._fit.dask.levels import Levels
from skdtx._fit.dask.partitions import Partitions
from skdtx._fit.dask.ranked import Coding, Scale, rank_partitions
from skdtx._fit.dask.survey import Survey
from skdtx._target.sums import Summing


def summed_columns(
    partitions: Partitions,
    survey: Survey,
    summing: Summing,
    wanted: dict[int, tuple[np.ndarray, np.ndarray]],
) -> dict[int, tuple[np.ndarray, Sample]]:
    """Return the values and sample of some columns, by position, from one pass.

    A cell counts as the nearest value of its column's sketch. For each column,
    ``wanted`` has the thresholds that it must not cross, and values that stay apart.
    """
    if not wanted:
        return {}
    scales = [_scale(survey, j, *kept) for j, kept in wanted.items()]
    coding = Coding.of(survey, scales, summing)
    ranked = rank_partitions(partitions, coding, survey)
    points = Levels(ranked, coding, survey).root()
    found = zip(scales, map(points.of_column, range(len(scales))), strict=True)
    return {s.position: (s.values[ranks], sample) for s, (ranks, sample) in found}


def _scale(survey: Survey, j: int, thresholds: np.ndarray, apart: np.ndarray) -> Scale:
    scale = Scale.of(j, survey.schema[j], survey.sized_sketches[j], None)
    if survey.schema[j].kind == "nominal":
        return scale
    with np.errstate(over="ignore"):  # the column may be of single precision
        apart = np.union1d(apart, apart.astype(np.float32))
    beside = np.append(thresholds, np.nextafter(thresholds, np.inf))
    values = np.setdiff1d(np.append(scale.lowest, beside), apart)
    return scale._replace(lowest=values, highest=values, apart=apart)
