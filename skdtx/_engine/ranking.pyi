from typing import Any

from skdtx._data.sample import Sample
from skdtx._data.schema import Schema
from skdtx._engine.table import Table

def rank_table(
    values: Any,
    schema: Schema,
    *,
    presort: bool = True,
    bundle: bool = False,
    max_depth: int | None = None,
    max_bins: int | None = None,
    sample: Sample | None = None,
    n_jobs: int | None = None,
    single_use: bool = False,
) -> Table: ...
