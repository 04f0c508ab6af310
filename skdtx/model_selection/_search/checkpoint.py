"""The checkpoint file: a line of JSON for the search, then one for each trial."""

import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from skdtx.model_selection._search.describe import describe, digest
from skdtx.model_selection._search.folds import Fold, Problem, as_scores
from skdtx.model_selection._search.trial import Candidate, FoldResult, Trial

if TYPE_CHECKING:
    from skdtx.model_selection._search.space import Space

_FORMAT = "skdtx.HyperoptSearchCV"
_VERSION = 1
_OPENING = json.dumps({"format": _FORMAT})[:-1].encode()


class Checkpoint:
    """A search's file. Nothing is written to it until ``claim`` has accepted it."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).expanduser().absolute()
        self.seed: int | None = None
        self.trials: dict[int, Trial] = {}
        self._search: dict[str, Any] | None = None
        self._whole_bytes = 0
        if self.path.exists():
            self._read(self.path.read_bytes())

    def claim(self, search: dict[str, Any], seed: int) -> None:
        """Check that the file belongs to this search, and make it ready to append."""
        if self._search is not None and (changes := _changes(self._search, search)):
            raise self._refusal(f"is from a search with different {changes}")
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self.path.open("ab") as file:
            if file.tell() > self._whole_bytes:
                file.truncate(self._whole_bytes)
        if self._search is None:
            header = {"format": _FORMAT, "version": _VERSION, "seed": seed}
            self._write(header | {"search": search})

    def append(self, trial: Trial) -> None:
        """Store a finished trial."""
        folds = [
            {key: value for key, value in vars(fold).items() if value is not None}
            for fold in trial.folds
        ]
        record = {"trial": trial.number, "params": trial.candidate, "draw": trial.draw}
        self._write(describe(record | {"folds": folds}))

    def _write(self, record: dict[str, Any]) -> None:
        with self.path.open("ab") as file:
            file.write(json.dumps(record, allow_nan=False).encode() + b"\n")
            file.flush()
            os.fsync(file.fileno())

    def _read(self, content: bytes) -> None:
        if not _OPENING.startswith(content[: len(_OPENING)]):
            raise self._refusal("is not a HyperoptSearchCV checkpoint")
        *lines, _unfinished = content.split(b"\n")
        for number, line in enumerate(lines, start=1):
            try:
                record = json.loads(line)
                if number > 1:
                    trial = _trial(record)
                    self.trials[trial.number] = trial
                elif (version := record["version"]) == _VERSION:
                    self.seed = int(record["seed"])
                    self._search = dict(record["search"])
            except (KeyError, TypeError, ValueError) as error:
                torn = isinstance(error, json.JSONDecodeError | UnicodeDecodeError)
                if torn and 1 < number == len(lines):
                    return
                raise self._refusal(f"is damaged at line {number}") from error
            if version != _VERSION:
                raise self._refusal(
                    f"has format version {version!r}, and this skdtx reads version "
                    f"{_VERSION}; upgrade skdtx to open it"
                )
            self._whole_bytes += len(line) + 1

    def _refusal(self, reason: str) -> ValueError:
        return ValueError(
            f"The file {str(self.path)!r} {reason}. It has been left as it was. "
            "To start afresh, give checkpoint another path."
        )


def identify(
    problem: Problem,
    folds: list[Fold],
    space: "Space",
    scoring: Any,
    initial_points: list[Candidate],
) -> dict[str, Any]:
    """Describe all that must be the same for stored trials to be valid."""
    data = {"X": problem.X, "y": problem.y, **problem.fit_params}
    data |= {f"scorer's {name}": v for name, v in problem.score_params.items()}
    return {
        "data": {name: digest(value) for name, value in data.items()},
        "folds": digest(folds),
        "estimator": describe(problem.estimator),
        "space": space.root.describe(),
        "initial_points": describe(initial_points),
        "scoring": describe(scoring),
        "return_train_score": bool(problem.return_train_score),
    }


def _trial(record: dict[str, Any]) -> Trial:
    folds = [
        FoldResult(
            float(fold["fit_time"]),
            float(fold["score_time"]),
            as_scores(None if "error" in fold else fold["test"]),
            as_scores(fold.get("train")),
            fold.get("error"),
        )
        for fold in record["folds"]
    ]
    return Trial(int(record["trial"]), record["params"], dict(record["draw"]), folds)


def _changes(old: dict[str, Any], new: dict[str, Any]) -> str:
    """Name the parts that differ, as in ``data (y), estimator (max_depth)``."""
    names = []
    for part in _differing(old, new):
        if part in ("data", "estimator") and isinstance(old.get(part), dict):
            part += f" ({', '.join(_differing(old[part], new[part]))})"
        names.append(part)
    return ", ".join(names)


def _differing(old: dict[str, Any], new: dict[str, Any]) -> list[str]:
    return [
        key
        for key in old | new
        if key not in old or key not in new or digest(old[key]) != digest(new[key])
    ]
