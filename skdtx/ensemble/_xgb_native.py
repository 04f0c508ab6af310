"""Every call into xgboost, which is optional and so is imported on first use."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from types import ModuleType
from typing import Any, Self

import numpy as np

from skdtx._base.state import VersionedRecord
from skdtx._data.sample import Sample
from skdtx._data.schema import Schema
from skdtx.ensemble._xgb_metrics import BestRound, prepare_metrics

_FLOAT32_MAX = float(np.finfo(np.float32).max)
_MANY_CATEGORIES = 32
_N_KNOTS = 1024  # four for each of the 256 bins that xgboost makes by default
_DROPOUT_KEY = b"weight_drop["  # in a stored model, where no column's name holds "["
# A tree of shuffled residuals has up to 15 tries at a high gain, for each score.
_SHUFFLED = {"max_depth": 4, "max_leaves": 0, "gamma": 0.0, "learning_rate": 1.0}
_MARGIN = 1.5  # over that gain, as a model has many more splits than 15
_MOST_ROWS = 5000  # what chance gains hardly depends on the number of rows


def import_xgboost() -> ModuleType:
    """Return the xgboost module, or say how to install it."""
    try:
        import xgboost
    except ModuleNotFoundError as error:
        if error.name != "xgboost":
            raise
        raise ModuleNotFoundError(
            "This estimator needs xgboost. Install it with `pip install xgboost`; on "
            "Linux and Windows, `pip install xgboost-cpu` is a far smaller download.",
            name="xgboost",
        ) from error
    return xgboost


@dataclass(frozen=True)
class Recoding(VersionedRecord):
    """How encoded columns become xgboost's float32 without losing a distinction.

    A nominal column is renumbered by the ``categories`` that training can learn, and
    any other is missing. A column too fine or too large for float32, such as time
    stamps a second apart, becomes its position among ``knots``, which keeps its order.
    """

    categories: dict[int, np.ndarray]
    knots: dict[int, np.ndarray]
    names: list[str] | None

    @classmethod
    def learn(
        cls,
        values: np.ndarray,
        sample: Sample,
        schema: Schema,
        *,
        named: bool,
        as_numbers: set[int],
    ) -> Self:
        """Learn from the rows that a sample weighs. ``as_numbers`` keep their codes."""
        rows, categories, knots = sample.weight > 0, {}, {}
        for j, column in enumerate(schema):
            cells = values[rows, j]
            if column.kind == "nominal" and j not in as_numbers:
                categories[j] = _learnable(cells, sample.repeats[rows])
                continue
            distinct = np.unique(cells[~np.isnan(cells)])
            places = np.linspace(0, len(distinct) - 1, min(len(distinct), _N_KNOTS))
            spaced = distinct[places.round().astype(int)]
            if not np.diff(_narrow(spaced).astype(float)).all():
                knots[j] = spaced
        names = [column.name for column in schema]
        refused = set("[]<").intersection("".join(names))  # by xgboost
        return cls(categories, knots, names if named and not refused else None)

    def dmatrix(
        self, values: np.ndarray, sample: Sample | None = None, *, n_threads: int
    ) -> Any:
        """Return a ``DMatrix`` of the rows; given a sample, of those that it weighs."""
        targets = {}
        if sample is not None:
            rows = sample.weight > 0
            values = values if rows.all() else values[rows]
            targets = {"label": sample.y[rows], "weight": sample.weight[rows]}
        data = _narrow(values)
        for j, seen in self.categories.items():
            cells = values[:, j]
            data[:, j] = np.where(
                np.isin(cells, seen), seen.searchsorted(cells), np.nan
            )
        for j, knots in self.knots.items():
            data[:, j] = np.interp(values[:, j], knots, np.arange(len(knots)))
        types = ["c" if j in self.categories else "q" for j in range(data.shape[1])]
        return import_xgboost().DMatrix(
            data,
            feature_names=self.names,
            feature_types=types,
            enable_categorical=True,
            nthread=n_threads,
            **targets,
        )


def _learnable(codes: np.ndarray, repeats: np.ndarray) -> np.ndarray:
    """Return the categories seen; among many, only those seen more than once.

    xgboost would learn a column of names or IDs by heart, and gain nothing from it.
    """
    known = ~np.isnan(codes)
    counts = np.bincount(codes[known].astype(np.intp), repeats[known])
    many = np.count_nonzero(counts) > _MANY_CATEGORIES
    return np.flatnonzero(counts > (1 if many else 0))


def _narrow(values: np.ndarray) -> np.ndarray:
    """Return float32 values, with room above them for the last cut of xgboost."""
    narrow = np.empty(values.shape, dtype=np.float32)
    return np.clip(values, -_FLOAT32_MAX / 4, _FLOAT32_MAX / 4, out=narrow)


def drops_trees(params: dict[str, Any]) -> bool:
    """Say whether there is dropout, by which each round rescales earlier trees."""
    off = None, 0, "0", "0.0", "false"
    return any(params.get(name) not in off for name in ("rate_drop", "one_drop"))


def load_booster(stored: bytes, params: dict[str, Any]) -> Any:
    """Return the booster that ``save_raw("ubj")`` stored."""
    xgboost = import_xgboost()
    booster = xgboost.Booster(params, model_file=bytearray(stored))
    # xgboost 3.2 silently skips the trees' weights where later versions keep them.
    if _DROPOUT_KEY in stored and _DROPOUT_KEY not in booster.save_raw("ubj"):
        raise ValueError(
            "This model was fitted with dropout by a later xgboost, and xgboost "
            f"{xgboost.__version__} would misread it. Upgrade xgboost to open it."
        )
    return booster


@contextmanager
def explaining_refusals(params: dict[str, Any]) -> Iterator[None]:
    """Give xgboost's reason for a refusal, less its source file and stack trace."""
    try:
        yield
    except import_xgboost().core.XGBoostError as error:
        reason = str(error).partition("Stack trace:")[0]
        reason = re.sub(r"^\[[\d:]+\] \S+:\d+: ", "", reason).strip()
        raise ValueError(
            f"xgboost refuses objective={params['objective']!r} with this y, "
            f"eval_metric and xgb_params: {reason}"
        ) from error


def train(
    params: dict[str, Any],
    matrices: dict[str, Any],
    *,
    n_rounds: int,
    rate_of: Callable[[int], float],
    best: BestRound | None,
    must_use: set[str],
    verbose: int,
) -> tuple[Any, dict[str, dict[str, list[float]]]]:
    """Return a booster that ends at the best round, and the metrics of every round.

    It learns from ``matrices["train"]``. Given ``best``, it stops early by
    ``matrices["validation"]``.
    """
    xgboost, dropout = import_xgboost(), drops_trees(params)

    class Steering(xgboost.callback.TrainingCallback):  # type: ignore[name-defined]
        def before_training(self, model: Any) -> Any:
            _check_used(must_use, model)
            return model

        # xgboost's own scheduler sets a rate after each round, so it misses round 0.
        def before_iteration(self, model: Any, epoch: int, evals_log: Any) -> bool:
            model.set_param("learning_rate", rate_of(epoch))
            return False

        def after_iteration(self, model: Any, epoch: int, evals_log: Any) -> bool:
            if best is None:
                return False
            best.update(evals_log.get("validation", {}))
            if dropout and best.number == epoch:
                self.stored = model.save_raw("ubj")
            return best.is_out_of_patience()

    metrics = prepare_metrics(params["eval_metric"], list(matrices.values()))
    history: dict[str, dict[str, list[float]]] = {}
    booster = xgboost.train(
        {**params, "eval_metric": metrics},
        matrices["train"],
        n_rounds,
        evals=[(matrix, name) for name, matrix in matrices.items()],
        evals_result=history,
        verbose_eval=verbose,
        callbacks=[(steering := Steering())],
    )
    if best is not None:
        best.check_found()
        if dropout:
            booster.load_model(steering.stored)
        else:
            booster = booster[: best.number + 1]
        booster.best_iteration, booster.best_score = best.number, best.score
    return booster, {name: dict(metrics) for name, metrics in history.items()}


def _check_used(names: set[str], booster: Any) -> None:
    """Refuse a misspelt parameter, about which xgboost would only warn."""
    known = {*_keys(json.loads(booster.save_config())), *import_xgboost().get_config()}
    if unused := sorted(names - known):
        raise ValueError(
            f"xgb_params holds {unused}, which xgboost does not use with these "
            "settings. Check the spelling."
        )


def _keys(config: Any) -> Iterator[str]:
    if isinstance(config, dict):
        yield from config
        config = list(config.values())
    if isinstance(config, list):
        for part in config:
            yield from _keys(part)


def gains_by_chance(booster: Any, params: dict[str, Any], matrix: Any) -> np.ndarray:
    """Return, for each round, a gain that splits of noise seldom pass.

    It is measured in rounds 0, 7, 63 and so on, and in the last, by a tree of that
    round's residuals in shuffled order.
    """
    n_rounds, random = booster.num_boosted_rounds(), np.random.RandomState(0)
    rounds = np.unique(np.minimum(8 ** np.arange(10) - 1, n_rounds - 1))
    matrix = matrix.slice(random.permutation(matrix.num_row())[:_MOST_ROWS])
    order = random.permutation(matrix.num_row())
    margins = [
        booster.predict(matrix, output_margin=True, iteration_range=(0, stop))[order]
        for stop in rounds[1:].tolist()
    ]
    rows = {"label": matrix.get_label(), "weight": matrix.get_weight()}
    matrix.set_info(**{name: own[order] for name, own in rows.items() if len(own)})
    highest = []
    for margin in [None, *margins]:
        matrix.set_info(base_margin=margin)
        shuffled = import_xgboost().train(params | _SHUFFLED, matrix, 1)
        highest.append(_splits(shuffled)[2].max(initial=0.0))
    falling = np.maximum.accumulate(highest[::-1])[::-1]  # as the residuals are
    return _MARGIN * np.interp(np.arange(n_rounds), rounds, falling)


def gains_above(by_chance: np.ndarray, booster: Any) -> np.ndarray:
    """Return each column's total gain, less what chance gains in each split."""
    rounds, columns, gains = _splits(booster)
    excess = np.maximum(gains - by_chance[rounds], 0.0)
    return np.bincount(columns, excess, booster.num_features()) * 1.0


def _splits(booster: Any) -> tuple[np.ndarray, ...]:
    """Return the round, the column and the gain of each split."""
    model = json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]
    model = model.get("gbtree", model)["model"]
    trees, n_trees = model["trees"], np.diff(model["iteration_indptr"])
    left, columns, gains = (
        np.concatenate([tree[key] for tree in trees])
        for key in ("left_children", "split_indices", "loss_changes")
    )
    n_nodes = [len(tree["left_children"]) for tree in trees]
    rounds = np.arange(len(n_trees)).repeat(n_trees).repeat(n_nodes)
    return rounds[left >= 0], columns[left >= 0], gains[left >= 0]
