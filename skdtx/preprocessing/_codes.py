"""Tell exports and plots what the transformers' outputs stand for."""

from dataclasses import replace

import numpy as np

from skdtx._core.wrappers import output_names
from skdtx._model.bins import Coded, Codes, Source, Steps, follow
from skdtx.preprocessing._base import BaseBinner
from skdtx.preprocessing._bins import Bins, Intervals


@follow.register
def _binner(step: BaseBinner, before: Steps, coded: Coded) -> Coded:
    names = None if hasattr(step, "feature_names_in_") else output_names(list(before))
    outputs: list[Codes | None] = []
    for j in range(step.n_features_in_):
        if (bins := step._bins.get(j)) is None:
            outputs.append(coded.get(j))
            continue
        if j in coded:  # an earlier step's bins are binned again
            source, values = coded[j].source, _reread(coded[j], bins)
        else:
            column = (
                bins.column if names is None else replace(bins.column, name=names[j])
            )
            cuts = bins.thresholds if isinstance(bins, Intervals) else np.empty(0)
            source = Source(column, cuts, before, j)
            values = source.examples()
        columns = step._encoded(j, bins.assign(values))
        outputs += [Codes(source, cells.tolist()) for cells in columns]
    return {j: codes for j, codes in enumerate(outputs) if codes is not None}


def _reread(codes: Codes, bins: Bins) -> np.ndarray:
    """Encode codes for binning. None is missing, so a NaN is an unseen level."""
    values = codes.encoded_by(bins.column)
    if isinstance(bins, Intervals):
        return values
    return np.nan_to_num(values, nan=len(bins.column.levels))
