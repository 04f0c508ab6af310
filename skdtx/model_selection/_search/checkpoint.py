"""The checkpoint file: a line of JSON for the search, then one for each trial."""

import json
import math
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from skdtx._base.validation import require
from skdtx.model_selection._metadata import Problem
from skdtx.model_selection._search.describe import (
    FIRST_DEFAULTS,
    REDEFINED,
    describe,
    digest,
    has_own_code,
    without_bytecode,
)
from skdtx.model_selection._search.folds import Fold, as_scores
from skdtx.model_selection._search.trial import Candidate, Draw, FoldResult, Trial

if TYPE_CHECKING:
    from skdtx.model_selection._search.space import Space

_FORMAT = "skdtx.HyperoptSearchCV"
_VERSION = 3  # 1 has no checksums; 1 and 2 hash functions' bytecode, and seed no fits
_OPENING = json.dumps({"format": _FORMAT})[:-1].encode()

Record = dict[str, Any]
_expect = partial(require, fault="The line is not as it was written.")


class Checkpoint:
    """A search's file. Nothing is written to it until ``claim`` has accepted it."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).expanduser().absolute()
        self.seed: int | None = None
        self.trials: dict[int, Trial] = {}
        self._header: Record | None = None
        self._unchecked: dict[int, Trial] = {}  # those without a checksum, by line
        self._whole_bytes = 0
        if self.path.exists():
            self._read(self.path.read_bytes())

    @property
    def seeds_fits(self) -> bool:
        """Whether trials are seeded, so that they can be scored again."""
        return self._header is None or self._header["version"] >= 3

    def claim(
        self,
        search: dict[str, Any],
        seed: int,
        n_folds: int,
        rebuild: Callable[[int, Draw], Candidate],
        scores_alike: Callable[[Trial], bool],
    ) -> None:
        """Check that the file belongs to this search, and make it ready to append.

        ``rebuild`` gives a trial's candidate from its number and its draw.
        """
        stored, own = self._header["search"] if self._header else search, search
        if not self.seeds_fits:  # leave out what the formats differ in
            stored, own = without_bytecode(stored), _as_stored(search, stored)
        if changes := _changes(stored, own):
            raise self._refusal(f"is from a search with different {changes}")
        metrics: set[frozenset[str]] = set()
        for line, trial in self._unchecked.items():
            with self._reading(line):
                _check_params(trial, rebuild(trial.number, trial.draw))
                _check_folds(trial, n_folds, search["return_train_score"], metrics)
        for trial in self._witnesses(search, rebuild):
            if not scores_alike(trial):
                raise self._refusal(
                    "is from a search with different scoring. Its trial "
                    f"{trial.number} does not score as it did, so the scorer, the "
                    "estimator or something that they read has changed"
                )
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self.path.open("ab") as file:
            if file.tell() > self._whole_bytes:
                file.truncate(self._whole_bytes)
        if self._header is None:
            header = {"format": _FORMAT, "version": _VERSION, "seed": seed}
            header["search"] = search
            self._write(header)
            self._header = header

    def _witnesses(
        self, search: Record, rebuild: Callable[[int, Draw], Candidate]
    ) -> Iterator[Trial]:
        """Yield stored trials that, between them, run all code that may have changed.

        Middling ones come first: the best and the worst may score alike by any rule.
        """
        scored = [t for t in self.trials.values() if not math.isnan(t.score(None))]
        scored.sort(key=lambda trial: trial.score(None))
        half = len(scored) // 2
        trials = scored[half:] + scored[:half] or list(self.trials.values())
        shared = [search["estimator"], search["scoring"]]
        ours_may_differ = not self.seeds_fits and '"skdtx.' in json.dumps(search)
        first = has_own_code(shared) or ours_may_differ
        seen: list[Any] = []
        for trial in trials:
            candidate = rebuild(trial.number, trial.draw)
            own = [v for v in candidate.values() if has_own_code(describe(v))]
            new = [v for v in own if not any(v is other for other in seen)]
            if first or new:
                first, seen = False, seen + new
                yield replace(trial, candidate=candidate)

    def append(self, trial: Trial) -> None:
        """Store a finished trial."""
        folds = [
            {key: value for key, value in vars(fold).items() if value is not None}
            for fold in trial.folds
        ]
        record = {"trial": trial.number, "params": trial.candidate, "draw": trial.draw}
        self._write(describe(record | {"folds": folds}))

    def _checksum(self, record: Record) -> str:
        """Cover the header too, so that a line from another search's file fails."""
        return digest(json.dumps([self._header, record]))

    def _write(self, record: Record) -> None:
        record = record | {"checksum": self._checksum(record)}
        with self.path.open("ab") as file:
            file.write(json.dumps(record, allow_nan=False).encode() + b"\n")
            file.flush()
            os.fsync(file.fileno())

    def _read(self, content: bytes) -> None:
        if not _OPENING.startswith(content[: len(_OPENING)]):
            raise self._refusal("is not a HyperoptSearchCV checkpoint")
        lines = content.splitlines(keepends=True)
        if lines and _is_torn(lines[-1], is_header=len(lines) == 1):
            lines.pop()
        if lines:
            self._read_header(lines[0])
        for number, line in enumerate(lines[1:], start=2):
            self._read_trial(line, number)
        self._whole_bytes = sum(map(len, lines))

    def _read_header(self, line: bytes) -> None:
        with self._reading(1):
            header = json.loads(line)
            version = header["version"]
        if version not in range(1, _VERSION + 1):
            raise self._refusal(
                f"has format version {version!r}, and this skdtx reads up to version "
                f"{_VERSION}; upgrade skdtx to open it"
            )
        with self._reading(1):
            self._remove_checksum(header, version)
            _expect(_is_count(header["seed"]) and isinstance(header["search"], dict))
        self._header, self.seed = header, header["seed"]

    def _read_trial(self, line: bytes, number: int) -> None:
        assert self._header is not None
        with self._reading(number):
            record = json.loads(line)
            checked = self._remove_checksum(record, self._header["version"])
            trial = _trial(record)
            _expect(self.trials.get(trial.number, trial).draw == trial.draw)
        self.trials[trial.number] = trial
        if not checked:
            self._unchecked[number] = trial

    def _remove_checksum(self, record: Record, version: int) -> bool:
        """Verify a record's checksum, and say whether it had one."""
        if version == 1 and "checksum" not in record:
            return False
        stored = record.pop("checksum")
        _expect(stored == self._checksum(record))
        return True

    @contextmanager
    def _reading(self, line: int) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # a value of the wrong type can fail in any way
            raise self._refusal(f"is damaged at line {line}") from error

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


def _as_stored(new: Any, old: Any) -> Any:
    """Drop the settings that may restore what a default meant in format 1 or 2."""
    if isinstance(new, list) and isinstance(old, list) and len(new) == len(old):
        return list(map(_as_stored, new, old))
    if not (isinstance(new, dict) and isinstance(old, dict)):
        return new
    free = REDEFINED if str(new.get("class")).startswith("skdtx.") else ()
    first = FIRST_DEFAULTS.get(str(new.get("class")), {})  # typed as 0, say, for 0.0
    return {
        key: _as_stored(part, old.get(key))
        for key, part in new.items()
        if key in old or not (key in free or (key, part) in first.items())
    }


def _is_torn(last_line: bytes, is_header: bool) -> bool:
    """Say whether a line was half written. A power cut may leave only its two ends."""
    if not last_line.endswith((b"\n", b"\r")):
        return True
    try:
        json.loads(last_line)
    except ValueError:
        return not is_header
    return False


def _trial(record: Record) -> Trial:
    folds = [
        FoldResult(
            float(fold["fit_time"]),
            float(fold["score_time"]),
            as_scores(fold.get("test")),
            as_scores(fold.get("train")),
            fold.get("error"),
        )
        for fold in record["folds"]
    ]
    _expect(_is_count(record["trial"]))
    return Trial(record["trial"], record["params"], record["draw"], folds)


def _check_params(trial: Trial, rebuilt: Candidate) -> None:
    """Check a trial's draw against the values that were stored beside it."""
    _expect(all(map(math.isfinite, trial.draw.values())))
    _expect(trial.candidate.keys() == rebuilt.keys())
    for name, value in describe(rebuilt).items():
        stored = trial.candidate[name]
        if isinstance(value, float):  # whose last digit depends on the platform
            _expect(math.isclose(stored, value))
        elif not isinstance(value, dict | list):
            _expect(stored == value)


def _check_folds(
    trial: Trial, n_folds: int, has_train: bool, metrics: set[frozenset[str]]
) -> None:
    """Check that a trial is whole. ``metrics`` gathers the names of all the trials'."""
    _expect(len(trial.folds) == n_folds)
    for fold in trial.folds:
        if fold.error is not None:
            _expect(isinstance(fold.error, str) and fold.test is None)
            continue
        _expect(fold.test is not None and (fold.train is not None) == has_train)
        for scores in fold.test, fold.train:
            if isinstance(scores, dict):
                _expect(len(scores) > 0)
                metrics.add(frozenset(scores))
            elif scores is not None and not math.isnan(scores):
                metrics.add(frozenset())
    _expect(len(metrics) <= 1)


def _is_count(value: Any) -> bool:
    return type(value) is int and value >= 0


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
